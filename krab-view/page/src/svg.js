// A chart as an SVG file, with the ranges and the ticks that are on the screen.

import { loneRows, tickLabels } from "./plot.js";
/** @import {PlotData} from "./plot.js" */

const SVG_WIDTH = 720;
/** Left, top, right and bottom. */
const SVG_FRAME = [80, 40, 690, 340];
/** Roughly, in pixels. */
const LETTER_WIDTH = 7;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * @param {PlotData} data
 * @param {[number, number]} yRange
 * @param {[number[], number[]]} ticks
 */
export function chartSvg({ title, isHistogram, x, range, lines }, yRange, [xTicks, yTicks]) {
  const [left, top, right, bottom] = SVG_FRAME;
  /** @type {(ends: [number, number], from: number, to: number) => (value: number) => string} */
  const scale = ([least, most], from, to) => (value) => (from + ((to - from) * (value - least)) / (most - least)).toFixed(2);
  const [atX, atY] = [scale(range, left, right), scale(yRange, bottom, top)];
  /** @type {(words: string, x: string | number, y: string | number, anchor?: string) => Element} */
  const text = (words, x, y, anchor = "start") => svgElement("text", { x, y, dy: "0.35em", "text-anchor": anchor }, words);
  /** @type {(d: string, stroke: string, more?: object) => Element} */
  const path = (d, stroke, more) => svgElement("path", { d, stroke, fill: "none", ...more });

  const parts = [
    svgElement("text", { x: left, y: 24, "font-size": 15, "font-weight": "bold" }, title),
    path(yTicks.map((tick) => `M${left} ${atY(tick)}H${right}`).join(""), "#e2e2e2"),
    path(`M${left} ${top}V${bottom}H${right}${xTicks.map((tick) => `M${atX(tick)} ${bottom}v5`).join("")}`, "#555"),
    ...tickLabels(xTicks).map((label, i) => text(label, atX(xTicks[i]), bottom + 15, "middle")),
    ...tickLabels(yTicks).map((label, i) => text(label, left - 7, atY(yTicks[i]), "end")),
    text(isHistogram ? lines[0].name : "step", (left + right) / 2, bottom + 34, "middle"),
  ];
  const [first, end] = [x.findIndex((at) => at >= range[0]), x.findLastIndex((at) => at <= range[1]) + 1];
  let [keyX, keyY] = [left, bottom + 58];
  for (const { name, colour, values } of lines) {
    const shown = values.slice(first, end);
    const place = (/** @type {number} */ i) => `${atX(x[first + i])} ${atY(shown[i] ?? 0)}`;
    const moves = shown.map((value, i) => (value === null ? "" : `${(shown[i - 1] ?? null) === null ? "M" : "L"}${place(i)}`));
    parts.push(path(moves.join(""), colour, { class: "series", "stroke-width": 1.5, "stroke-linejoin": "round", ...(isHistogram && { fill: colour, "fill-opacity": 0.4 }) }));
    parts.push(path(loneRows(shown).map((i) => `M${place(i)}h0`).join(""), colour, { "stroke-width": 4, "stroke-linecap": "round" }));
    if (isHistogram || (lines.length === 1 && title === name)) continue;
    const room = 38 + LETTER_WIDTH * name.length;
    if (keyX > left && keyX + room > right) [keyX, keyY] = [left, keyY + 18];
    parts.push(path(`M${keyX} ${keyY}h16`, colour, { "stroke-width": 2.5 }), text(name, keyX + 21, keyY));
    keyX += room;
  }
  const height = keyY + 18;
  const whole = { width: SVG_WIDTH, height, viewBox: `0 0 ${SVG_WIDTH} ${height}`, "font-family": "sans-serif", "font-size": 12, fill: "#222" };
  return new XMLSerializer().serializeToString(svgElement("svg", whole, svgElement("rect", { width: SVG_WIDTH, height, fill: "#fff" }), ...parts));
}
