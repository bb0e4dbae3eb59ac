// Saves the view as PNG, a chart as SVG and the metrics as CSV. Pictures are always light, as paper is.

import { make, part } from "./dom.js";
import { paintLegend } from "./legend.js";
/** @import {Charts} from "./charts.js" */
/** @import {Stage} from "./stage.js" */

const PAPER = { ink: "#1b1f24", ground: "#fafaf7" };
/** Pixels of the file to a pixel of the screen. */
const SAVED_SHARPNESS = 2;
/** In pixels of the screen. */
const SAVED_MARGIN = 10;
const MIN_SAVED_WIDTH = 380;

/**
 * @param {Stage} stage
 * @param {Charts} charts
 */
export function setUpSaving(stage, charts) {
  /** @type {(what: string, content: Blob) => void} */
  const download = (what, content) => {
    const name = `${part("title").textContent}-${what}`.replace(/[^\p{L}\p{N}_.-]+/gu, "-");
    const link = Object.assign(make("a", ""), { href: URL.createObjectURL(content), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  };
  part("save-png").onclick = () => {
    const step = stage.frame?.step;
    viewWithLegend(stage)?.toBlob((png) => png && download(`step-${step}.png`, png));
  };
  part("save-svg").onclick = () => download(`${charts.largeKey}.svg`, new Blob([charts.large.svg()], { type: "image/svg+xml" }));
  part("save-csv").onclick = () => download("metrics.csv", new Blob([charts.history.csv()], { type: "text/csv" }));
}

/**
 * The part of the world that is in view, with the step and the legend below it.
 * @param {Stage} stage
 */
function viewWithLegend(stage) {
  const { frame, visibleBox: box } = stage;
  if (!frame) return null;
  const [canvas, width] = [make("canvas", ""), Math.max(box.width, MIN_SAVED_WIDTH)];
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const entries = [{ name: `step ${frame.step}`, colours: ["transparent"] }, ...frame.legend];
  const paintBelow = () => {
    context.font = "13px system-ui, sans-serif";
    context.translate(SAVED_MARGIN, box.height + SAVED_MARGIN / 2);
    return paintLegend(context, entries, width - 2 * SAVED_MARGIN, PAPER.ink);
  };
  // The first painting only measures the legend, as resizing clears the canvas.
  const height = box.height + paintBelow() + SAVED_MARGIN;
  [canvas.width, canvas.height] = [width, height].map((side) => Math.round(SAVED_SHARPNESS * side));
  context.scale(SAVED_SHARPNESS, SAVED_SHARPNESS);
  context.fillStyle = PAPER.ground;
  context.fillRect(0, 0, width + 1, height + 1);
  context.save();
  context.translate(-box.left, -box.top);
  stage.paint(context, PAPER);
  context.restore();
  paintBelow();
  return canvas;
}
