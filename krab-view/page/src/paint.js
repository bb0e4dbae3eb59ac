// Paints a frame on a canvas. `src/paint/mod.rs` does the same for files.

/** @import {Frame, Glyph, Place, Stroke} from "./frame.js" */

/** @type {Record<Exclude<Glyph, "circle">, Place[]>} */
const OUTLINES = {
  square: [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]],
  triangle: [[0, 0.55], [-0.55, -0.45], [0.55, -0.45]],
  arrow: [[0.6, 0], [-0.45, 0.36], [-0.22, 0], [-0.45, -0.36]],
  hexagon: [[0, 0.577], [-0.5, 0.289], [-0.5, -0.289], [0, -0.577], [0.5, -0.289], [0.5, 0.289]],
};

/** No mark is narrower than this. */
const MIN_MARK_PIXELS = 1.5;
/** Narrower marks are painted as squares, as their shape could not be seen. */
const MIN_SHAPE_PIXELS = 3;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Glyph} glyph
 * @param {number} x
 * @param {number} y
 * @param {number} size
 */
export function fillGlyph(context, glyph, x, y, size, angle = 0) {
  context.beginPath();
  if (glyph === "circle") {
    context.arc(x, y, size / 2, 0, 2 * Math.PI);
  } else {
    const [cos, sin] = [size * Math.cos(angle), size * Math.sin(angle)];
    for (const [along, across] of OUTLINES[glyph]) {
      context.lineTo(x + along * cos - across * sin, y - along * sin - across * cos);
    }
  }
  context.fill();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {Place} corner where the frame's origin lies on the canvas
 * @param {number} zoom pixels to a unit
 */
export function paintFrame(context, frame, [left, bottom], zoom) {
  const atX = (/** @type {number} */ x) => left + x * zoom;
  const atY = (/** @type {number} */ y) => bottom - y * zoom;
  for (const stroke of frame.strokes) {
    if (stroke.type === "image") {
      const [[x0, y0], [x1, y1]] = stroke.corners;
      context.save();
      context.imageSmoothingEnabled = (x1 - x0) * zoom < stroke.width;
      context.translate(atX(x0), atY(y0));
      context.scale(1, -1);
      context.drawImage(imageOf(frame, stroke), 0, 0, (x1 - x0) * zoom, (y1 - y0) * zoom);
      context.restore();
      continue;
    }
    if (stroke.type === "paths") {
      paintPaths(context, frame, stroke, atX, atY);
      continue;
    }
    const reals = new Float32Array(frame.bytes, stroke.start, 4 * stroke.count);
    if (stroke.type === "lines") {
      context.strokeStyle = `rgb(128 128 128 / ${stroke.opacity})`;
      for (let i = 0; i < reals.length; i += 4) {
        context.beginPath();
        context.moveTo(atX(reals[i]), atY(reals[i + 1]));
        context.lineTo(atX(reals[i + 2]), atY(reals[i + 3]));
        context.stroke();
      }
      continue;
    }
    const view = new DataView(frame.bytes, stroke.start);
    const size = Math.max(stroke.size * zoom, MIN_MARK_PIXELS);
    for (let i = 0, last = -1; i < reals.length; i += 4) {
      const [x, y, colour] = [atX(reals[i]), atY(reals[i + 1]), view.getUint32(4 * i + 12)];
      if (colour !== last) context.fillStyle = cssColour(colour);
      last = colour;
      if (stroke.glyph === "square") {
        // On whole pixels, or there would be seams between cells.
        const [x0, y0] = [Math.round(x - size / 2), Math.round(y - size / 2)];
        context.fillRect(x0, y0, Math.round(x + size / 2) - x0, Math.round(y + size / 2) - y0);
      } else if (size < MIN_SHAPE_PIXELS) {
        context.fillRect(x - size / 2, y - size / 2, size, size);
      } else {
        fillGlyph(context, stroke.glyph, x, y, size, stroke.glyph === "arrow" ? reals[i + 2] : 0);
      }
    }
  }
}

/**
 * @param {Frame} frame
 * @param {Stroke & {type: "image"}} stroke
 */
function imageOf(frame, { start, count, width }) {
  const image = new OffscreenCanvas(width, count / width);
  image.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(frame.bytes, start, 4 * count), width), 0, 0);
  return image;
}

/** @param {number} rgba */
function cssColour(rgba) {
  return `#${rgba.toString(16).padStart(8, "0")}`;
}

/**
 * Each path starts with its number of points, which is negative for a hole, and its colour.
 * @param {CanvasRenderingContext2D} context
 * @param {Frame} frame
 * @param {Stroke & {type: "paths"}} stroke
 * @param {(x: number) => number} atX
 * @param {(y: number) => number} atY
 */
function paintPaths(context, frame, { start, count, width }, atX, atY) {
  const [reals, view] = [new Float32Array(frame.bytes, start, 2 * count), new DataView(frame.bytes, start)];
  context.save();
  [context.lineWidth, context.lineJoin] = [width ?? 1, "bevel"];
  context.beginPath();
  for (let i = 0; i < reals.length; ) {
    const end = i + 2 + 2 * Math.abs(reals[i]);
    context.fillStyle = context.strokeStyle = cssColour(view.getUint32(4 * i + 4));
    context.moveTo(atX(reals[i + 2]), atY(reals[i + 3]));
    for (i += 4; i < end; i += 2) context.lineTo(atX(reals[i]), atY(reals[i + 1]));
    if (reals[end] < 0) continue;
    if (width === null) context.fill("evenodd");
    else context.stroke();
    context.beginPath();
  }
  context.restore();
}
