// The bar that shows distances on a map. `src/paint/scale_bar.rs` draws the same for files.

/** In pixels. */
const MAX_BAR_LENGTH = 140;
const BAR_MARGIN = 6;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {DOMRect} box the part of the canvas that shows the world
 * @param {number} zoom pixels to a metre
 * @param {{ink: string, ground: string}} colours
 */
export function paintScaleBar(context, box, zoom, { ink, ground }) {
  const most = MAX_BAR_LENGTH / zoom;
  const power = 10 ** Math.floor(Math.log10(most));
  const metres = Number(([5 * power, 2 * power].find((length) => length <= most) ?? power).toPrecision(1));
  const label = metres >= 1000 ? `${metres / 1000} km` : `${metres} m`;
  const [left, bottom, length] = [box.left + 2 * BAR_MARGIN, box.bottom - 2 * BAR_MARGIN, Math.round(metres * zoom)];
  context.save();
  [context.font, context.fillStyle, context.globalAlpha] = ["13px system-ui, sans-serif", ground, 0.85];
  context.fillRect(left - BAR_MARGIN, bottom - 16, length + context.measureText(label).width + 3 * BAR_MARGIN, 16 + BAR_MARGIN);
  [context.fillStyle, context.globalAlpha] = [ink, 1];
  context.fillRect(left, bottom - 2, length, 2);
  for (const x of [left, left + length - 2]) context.fillRect(x, bottom - 8, 2, 8);
  context.fillText(label, left + length + BAR_MARGIN, bottom);
  context.restore();
}
