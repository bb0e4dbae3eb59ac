// The legend, below the picture and in a saved one. `src/paint/legend.rs` paints it for the command line.

import { contextOf, make, part, readable } from "./dom.js";
import { fillGlyph } from "./paint.js";
/** @import {LegendEntry} from "./frame.js" */

/** In pixels. */
const SWATCH_WIDTH = 14;
const RAMP_WIDTH = 72;
const LEGEND_GAP = 6;
const LEGEND_ROW = 22;

/** @param {LegendEntry} entry */
const swatchWidth = (entry) => (entry.range ? RAMP_WIDTH : SWATCH_WIDTH);

/**
 * The texts before and after an entry's swatch.
 * @param {LegendEntry} entry
 */
function textsOf({ name, range }) {
  return range ? [`${name}  ${readable(range[0])}`, readable(range[1])] : ["", name];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {LegendEntry} entry
 * @param {number} left
 * @param {number} middle
 */
function paintSwatch(context, { colours, glyph, range }, left, middle) {
  context.fillStyle = colours[0];
  if (range) {
    const ramp = (context.fillStyle = context.createLinearGradient(left, 0, left + RAMP_WIDTH, 0));
    colours.forEach((colour, i) => ramp.addColorStop(i / (colours.length - 1), colour));
    context.fillRect(left, middle - 5, RAMP_WIDTH, 10);
  } else if (glyph) {
    fillGlyph(context, glyph, left + SWATCH_WIDTH / 2, middle, 11);
  } else {
    context.fillRect(left, middle - 1, SWATCH_WIDTH, 2);
  }
}

/** @param {LegendEntry[]} entries */
export function showLegend(entries) {
  const items = entries.map((entry) => {
    const [swatch, [before, after]] = [make("canvas", entry.range ? "ramp" : ""), textsOf(entry)];
    paintSwatch(contextOf(swatch, swatchWidth(entry), 14), entry, 0, 7);
    return make("li", "", before, swatch, after);
  });
  part("legend").replaceChildren(...items);
}

/**
 * Paints the entries in rows from (0, 0), in the context's font, and gives their height.
 * @param {CanvasRenderingContext2D} context
 * @param {LegendEntry[]} entries
 * @param {number} width
 * @param {string} ink
 */
export function paintLegend(context, entries, width, ink) {
  let [x, y] = [0, LEGEND_ROW / 2];
  context.textBaseline = "middle";
  for (const entry of entries) {
    const texts = textsOf(entry);
    const [before, after] = texts.map((text) => (text ? context.measureText(text).width + LEGEND_GAP : 0));
    if (x > 0 && x + before + swatchWidth(entry) + after > width) [x, y] = [0, y + LEGEND_ROW];
    paintSwatch(context, entry, x + before, y);
    context.fillStyle = ink;
    context.fillText(texts[0], x, y);
    context.fillText(texts[1], x + before + swatchWidth(entry) + LEGEND_GAP, y);
    x += before + swatchWidth(entry) + after + 3 * LEGEND_GAP;
  }
  return y + LEGEND_ROW / 2;
}
