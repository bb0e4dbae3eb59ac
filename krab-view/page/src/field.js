// The control of one value. The model checks every value, as it does for the command line.
//
// Its elements last as long as the page. What the model says is not shown while the user is editing, while an
// answer is awaited, or beside a refusal, so no input is lost however slow the connection is.

import { make } from "./dom.js";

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

/**
 * A slider up to a billion would be of no use, so a wide range is cut to the values near the first.
 * @param {Control} control
 */
function sliderFor({ name, sort, value, least, most }) {
  if ((sort !== "integer" && sort !== "real") || least === null || !Number.isFinite(Number(value))) return null;
  const near = least + 4 * Math.max(Number(value) - least, 1);
  const end = most !== null && most - least <= 25 * (near - least) ? most : near;
  const step = sort === "integer" ? 1 : 10 ** Math.floor(Math.log10((end - least) / 100));
  const [min, max] = [Math.ceil(least / step) * step, end].map(String);
  return Object.assign(make("input", ""), { type: "range", min, max, step: String(step), id: `slider-${name}`, ariaLabel: `${name}, by slider` });
}

export class Field {
  /** The value that the model has. */
  accepted = "";
  /** Whether the user has changed the value, and not applied it yet. */
  isEdited = false;
  /** How many values await an answer. */
  unanswered = 0;
  /** Whether the slider has moved on meanwhile. Only its last value is sent, as each may start a run. */
  hasSliderMoved = false;
  refusal = Object.assign(make("p", "refusal"), { role: "alert" });

  /**
   * @param {string} id
   * @param {Control} control
   * @param {(value: string) => Promise<string | null>} send gives the reason for a refusal
   */
  constructor(id, control, send) {
    const { name, help, sort, choices } = control;
    const box = sort === "choice" ? make("select", "", ...choices.map((choice) => new Option(choice))) : make("input", "");
    this.send = send;
    this.box = box;
    Object.assign(box, { id, autocomplete: "off" }, sort === "flag" && { type: "checkbox" });
    this.slider = sliderFor(control);
    this.element = make("div", "parameter", Object.assign(make("label", "", name), { htmlFor: id }), box, this.slider ?? "", this.refusal);
    this.element.title = help;
    this.refusal.id = `${id}-refusal`;
    box.setAttribute("aria-describedby", this.refusal.id);
    box.classList.toggle("takes-spaces", sort === "text");
    this.listen(box);
    if (this.slider) this.listenToSlider(this.slider);
  }

  /** @param {HTMLElement} box */
  listen(box) {
    const applyEdit = () => this.isEdited && this.apply();
    box.oninput = () => (this.isEdited = true);
    box.onchange = box.onblur = applyEdit;
    this.element.onkeydown = (event) => {
      // Space goes on to play the run, which must have the value by then.
      if (event.key === "Enter" || (event.key === " " && !box.matches(".takes-spaces"))) applyEdit();
      if (event.key !== "Escape" || !(this.isEdited || this.refusal.textContent)) return;
      event.stopPropagation();
      this.restore();
    };
  }

  /** @param {HTMLInputElement} slider */
  listenToSlider(slider) {
    slider.oninput = () => ([this.box.value, this.isEdited] = [slider.value, true]);
    // A drag that ends where it began has no `change`.
    slider.onchange = slider.onpointerup = () => {
      if (this.isEdited && this.unanswered) this.hasSliderMoved = true;
      else if (this.isEdited) this.apply();
    };
  }

  async apply() {
    const value = this.box.type === "checkbox" ? String(this.box.matches(":checked")) : this.box.value;
    this.isEdited = this.hasSliderMoved = false;
    this.unanswered++;
    const refusal = await this.send(value);
    if (--this.unanswered) return;
    this.showRefusal(refusal ?? "");
    if (this.hasSliderMoved) this.apply();
    else this.update(this.accepted);
  }

  /** @param {string} value that the model now has */
  update(value) {
    this.accepted = value;
    if (this.isEdited || this.unanswered || this.refusal.textContent) return;
    if (this.box.type === "checkbox") Object.assign(this.box, { checked: value === "true" });
    else if (this.box.value !== value) this.replaceText(value);
    if (!this.slider) return;
    if (Number(value) > Number(this.slider.max)) this.slider.max = value;
    this.slider.value = value;
  }

  /**
   * A new value drops the selection. Someone who was about to type over the old value would then add to the new one.
   * @param {string} value
   */
  replaceText(value) {
    this.box.value = value;
    if (this.box instanceof HTMLInputElement && this.box === document.activeElement) this.box.select();
  }

  /** Drops the user's edit, and shows the model's value. */
  restore() {
    this.isEdited = this.hasSliderMoved = false;
    this.showRefusal("");
    this.update(this.accepted);
  }

  /** @param {string} reason */
  showRefusal(reason) {
    this.refusal.textContent = reason;
    this.box.ariaInvalid = String(Boolean(reason));
  }
}
