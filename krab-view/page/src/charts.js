// A small chart for each metric, as their ranges differ.

import { contextOf, make, part, readable } from "./dom.js";
/** @import {Frame, History} from "./frame.js" */

const MARGIN = 4;

/**
 * @param {History} history
 * @param {Frame} frame whose step is marked, or added at the end
 */
export function showCharts({ names, rows }, frame) {
  const charts = part("charts");
  if (charts.children.length !== names.length) {
    const chart = () => make("figure", "chart", make("figcaption", ""), make("canvas", ""));
    charts.replaceChildren(...names.map(chart));
  }
  /** @type {History["rows"]} */
  const all = rows.some(([step]) => step >= frame.step) ? rows : [...rows, [frame.step, frame.metrics]];
  names.forEach((name, i) => {
    const [caption, canvas] = charts.children[i].children;
    caption.replaceChildren(make("span", "", name), make("strong", "", readable(frame.metrics[i])));
    drawChart(/** @type {HTMLCanvasElement} */ (canvas), all.map(([step, values]) => [step, values[i]]), frame.step);
  });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {[number, number | null][]} points
 * @param {number} now
 */
function drawChart(canvas, points, now) {
  const [context, style, width, height] = [contextOf(canvas), getComputedStyle(canvas), canvas.clientWidth, canvas.clientHeight];
  const values = points.flatMap(([, value]) => value ?? []);
  if (!values.length) return;
  const [least, most, first, last] = [Math.min(...values), Math.max(...values), points[0][0], points[points.length - 1][0]];
  const left = 46;
  const atX = (/** @type {number} */ step) => left + ((width - left - MARGIN) * (step - first)) / (last - first || 1);
  const atY = (/** @type {number} */ value) => (most > least ? MARGIN + ((height - 2 * MARGIN) * (most - value)) / (most - least) : height / 2);
  context.font = "10px system-ui, sans-serif";
  context.textAlign = "right";
  context.fillStyle = style.borderColor;
  for (const [value, y] of most > least ? [[most, 12], [least, height - MARGIN]] : [[most, height / 2 + 3]]) {
    context.fillText(readable(value), left - 5, y, left - 8);
  }
  if (now < last) context.fillRect(atX(now), 0, 1, height);
  [context.strokeStyle, context.lineWidth, context.lineCap, context.lineJoin] = [style.color, 1.5, "round", "round"];
  points.forEach(([step, value], i) => {
    if (value === null) return;
    // An undefined value breaks the line.
    if ((points[i - 1]?.[1] ?? null) === null) context.moveTo(atX(step) - 0.1, atY(value));
    context.lineTo(atX(step), atY(value));
  });
  context.stroke();
}
