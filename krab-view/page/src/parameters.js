// A control for each parameter. The model checks every value, as it does for the command line.

import { make, part } from "./dom.js";

/**
 * @typedef {object} Control
 * @property {string} name
 * @property {string} help
 * @property {string} value
 * @property {"flag" | "integer" | "real" | "choice" | "text"} sort
 * @property {string[]} choices
 * @property {number | null} least
 * @property {number | null} most
 */

/** Each parameter's first value, so that a slider keeps its scale. @type {Map<string, number>} */
const firstValues = new Map();

/**
 * A slider up to a billion would be of no use, so a wide range is cut to the values near the parameter's first value.
 * @param {Control} control
 */
function sliderFor({ name, sort, value, least, most }) {
  if ((sort !== "integer" && sort !== "real") || least === null) return null;
  const first = firstValues.get(name) ?? Number(value);
  firstValues.set(name, first);
  const near = Math.max(least + 4 * Math.max(first - least, 1), Number(value));
  const end = most !== null && most - least <= 25 * (near - least) ? most : near;
  const step = sort === "integer" ? 1 : 10 ** Math.floor(Math.log10((end - least) / 100));
  const slider = make("input", "");
  return Object.assign(slider, { type: "range", min: Math.ceil(least / step) * step, max: end, step }, { value });
}

/**
 * @param {Control} control
 * @param {(name: string, value: string) => void} set
 */
function controlRow(control, set) {
  const { name, help, value, sort, choices } = control;
  const field = sort === "choice" ? make("select", "", ...choices.map((choice) => new Option(choice))) : make("input", "");
  field.id = `parameter-${name}`;
  field.value = value;
  field.onchange = () => set(name, field.value);
  if (sort === "flag" && field instanceof HTMLInputElement) {
    Object.assign(field, { type: "checkbox", checked: value === "true", onchange: () => set(name, String(field.checked)) });
  }
  const row = make("div", "parameter", Object.assign(make("label", "", name), { htmlFor: field.id }), field);
  row.title = help;
  const slider = sliderFor(control);
  if (slider) {
    slider.id = `slider-${name}`;
    slider.ariaLabel = `${name}, by slider`;
    slider.oninput = () => (field.value = slider.value);
    slider.onchange = () => set(name, slider.value);
    row.append(slider);
  }
  return row;
}

/**
 * @param {Control[]} controls
 * @param {(name: string, value: string) => void} set
 */
export function showParameters(controls, set) {
  const focused = document.activeElement?.id;
  part("parameters-section").hidden = !controls.length;
  part("parameters").replaceChildren(...controls.map((control) => controlRow(control, set)));
  if (focused) document.getElementById(focused)?.focus();
}
