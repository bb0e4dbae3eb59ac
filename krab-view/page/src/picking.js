// Finds the agents that a frame has drawn at a place.

/** @import {Frame, Place} from "./frame.js" */

/** More would not fit in a message. */
const MAX_PICKED = 500;

/**
 * The ids of the agents whose marks cover `place`, the top one first. If there are none, those within `reach`, the nearest first.
 * @param {Frame} frame
 * @param {Place} place
 * @param {number} reach
 */
export function agentsAt(frame, place, reach) {
  const [x, y] = place.map((along, axis) => along - frame.origin[axis]);
  /** @type {[number[], [number, number][]]} */
  const [covering, near] = [[], []];
  const bytes = new DataView(frame.bytes);
  for (const stroke of frame.strokes) {
    if (stroke.type !== "marks") continue;
    const reals = new Float32Array(frame.bytes, stroke.start, 4 * stroke.count);
    for (let i = 0; i < stroke.ids; i++) {
      const [across, up] = [Math.abs(reals[4 * i] - x), Math.abs(reals[4 * i + 1] - y)];
      const outside = (stroke.glyph === "square" ? Math.max(across, up) : Math.hypot(across, up)) - stroke.size / 2;
      if (outside > reach) continue;
      const id = Number(bytes.getBigUint64(stroke.idsStart + 8 * i, true));
      if (outside <= 0) covering.push(id);
      else near.push([outside, id]);
    }
  }
  const all = covering.length ? covering.reverse() : near.reverse().sort((a, b) => a[0] - b[0]).map(([, id]) => id);
  return all.slice(0, MAX_PICKED);
}
