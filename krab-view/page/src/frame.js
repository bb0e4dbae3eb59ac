// Reads the bytes that `src/frame.rs` writes.

/**
 * @typedef {[number, number]} Place
 * @typedef {[number, number, number, number]} Rect left, bottom, right and top
 * @typedef {"circle" | "square" | "triangle" | "arrow" | "hexagon"} Glyph
 * @typedef {{count: number, start: number} & (
 *   {type: "image", corners: [Place, Place], width: number} | {type: "lines", opacity: number} |
 *   {type: "paths", width: number | null} | {type: "marks", glyph: Glyph, size: number, ids: number, idsStart: number}
 * )} Stroke
 * @typedef {{name: string, colours: string[], glyph?: Glyph | null, range?: [number | null, number | null]}} LegendEntry
 * @typedef {{name: string, edges: number[], counts: number[], outside: number}} Histogram
 * @typedef {{id: number, kind?: string, place?: [number | null, number | null] | null, fields?: [string, string][]}} Agent
 * @typedef {object} Frame
 * @property {ArrayBuffer} bytes
 * @property {number} step
 * @property {Place} origin the point that the strokes' places are relative to
 * @property {Stroke[]} strokes
 * @property {LegendEntry[]} legend
 * @property {boolean} dense
 * @property {boolean} metres whether it shows a map
 * @property {(number | null)[]} values of each series of the history
 * @property {Histogram[]} histograms
 * @property {import("./history.js").Update} [update]
 * @property {Agent | null} [agent]
 * @property {{rate: number, phases: [string, number][]} | null} [pace]
 * @property {string} [command]
 * @property {string | null} [hash]
 */

const BYTES_EACH = { image: 4, lines: 16, paths: 8, marks: 16 };

/**
 * @param {ArrayBuffer} bytes
 * @returns {Frame}
 */
export function decodeFrame(bytes) {
  const length = new DataView(bytes).getUint32(0, true);
  /** @type {Frame} */
  const frame = { ...JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, length))), bytes };
  let start = 4 + length;
  for (const stroke of frame.strokes) {
    stroke.start = start;
    start += stroke.count * BYTES_EACH[stroke.type];
  }
  for (const stroke of frame.strokes.filter((one) => one.type === "marks")) {
    stroke.idsStart = start;
    start += 8 * stroke.ids;
  }
  return frame;
}
