// The picture of the world, with its pan and zoom.

import { contextOf, find, onKeys, part } from "./dom.js";
import { paintFrame } from "./paint.js";
import { paintScaleBar } from "./scalebar.js";
/** @import {Frame, Place, Rect} from "./frame.js" */

/** In pixels. */
const KEY_PAN = 60;
const CLICK_SLACK = 4;
const PICK_REACH = 10;

export class Stage {
  canvas = find("stage", HTMLCanvasElement);
  /** @type {Rect} */
  bounds = [0, 0, 1, 1];
  /** @type {Place} */
  middle = [0.5, 0.5];
  /** At 1, the whole world fits the canvas. */
  magnification = 1;
  /** @type {Frame | null} */
  frame = null;
  isRedrawPending = false;
  /** Called after each drawing. */
  onDrawn = () => {};
  /** @type {(place: Place, reach: number) => void} */
  onPick = () => {};

  constructor() {
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    const offset = (/** @type {MouseEvent} */ event) => /** @type {Place} */ ([event.offsetX, event.offsetY]);
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), 100) / 400), offset(event));
    });
    let travelled = 0;
    this.canvas.onpointerdown = (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      travelled = 0;
    };
    this.canvas.onpointermove = (event) => {
      if (!this.canvas.hasPointerCapture(event.pointerId)) return;
      travelled += Math.hypot(event.movementX, event.movementY);
      if (travelled > CLICK_SLACK) this.panBy(-event.movementX, event.movementY);
    };
    this.canvas.onclick = (event) => {
      if (travelled <= CLICK_SLACK) this.onPick(this.placeAt(offset(event)), PICK_REACH / this.zoom);
    };
    const [closer, further, fit] = [() => this.zoomBy(1.5), () => this.zoomBy(1 / 1.5), () => this.fit()];
    [part("zoom-in").onclick, part("zoom-out").onclick, part("fit").onclick] = [closer, further, fit];
    onKeys({
      "+": closer,
      "=": closer,
      "-": further,
      0: fit,
      ArrowLeft: () => this.panBy(-KEY_PAN, 0),
      ArrowRight: () => this.panBy(KEY_PAN, 0),
      ArrowUp: () => this.panBy(0, KEY_PAN),
      ArrowDown: () => this.panBy(0, -KEY_PAN),
      Enter: () => this.onPick(this.middle, KEY_PAN / this.zoom),
    });
  }

  /** @returns {Place} */
  get size() {
    return [Math.max(this.canvas.clientWidth, 1), Math.max(this.canvas.clientHeight, 1)];
  }

  /** Pixels to a unit. */
  get zoom() {
    const [[width, height], [left, bottom, right, top]] = [this.size, this.bounds];
    return 0.96 * this.magnification * Math.min(width / (right - left), height / (top - bottom));
  }

  get viewport() {
    const [width, height] = this.size;
    return { rect: [...this.placeAt([0, height]), ...this.placeAt([width, 0])], pixels: this.size };
  }

  /** @type {(pixel: Place) => Place} */
  placeAt = ([x, y]) => [this.middle[0] + (x - this.size[0] / 2) / this.zoom, this.middle[1] - (y - this.size[1] / 2) / this.zoom];

  /** @type {(place: Place) => Place} */
  pixelOf = ([x, y]) => [this.size[0] / 2 + (x - this.middle[0]) * this.zoom, this.size[1] / 2 - (y - this.middle[1]) * this.zoom];

  /** @param {Rect} bounds */
  setBounds(bounds) {
    if (bounds.every((end, i) => end === this.bounds[i])) return;
    this.bounds = bounds;
    this.fit();
  }

  fit() {
    const [left, bottom, right, top] = this.bounds;
    this.magnification = 1;
    this.moveTo([(left + right) / 2, (bottom + top) / 2]);
  }

  /** @param {Place} place the new middle, clamped so that the world stays in view */
  moveTo([x, y]) {
    const [left, bottom, right, top] = this.bounds;
    this.middle = [Math.min(Math.max(x, left), right), Math.min(Math.max(y, bottom), top)];
    this.redraw();
  }

  /** @type {(right: number, up: number) => void} */
  panBy = (right, up) => this.moveTo([this.middle[0] + right / this.zoom, this.middle[1] + up / this.zoom]);

  /**
   * @param {number} factor
   * @param {Place} [pixel] the pixel that stays fixed while zooming
   */
  zoomBy(factor, pixel = [this.size[0] / 2, this.size[1] / 2]) {
    const before = this.placeAt(pixel);
    this.magnification = Math.min(Math.max(this.magnification * factor, 0.5), 1e9);
    const after = this.placeAt(pixel);
    this.moveTo([this.middle[0] + before[0] - after[0], this.middle[1] + before[1] - after[1]]);
  }

  /** @param {Frame} frame */
  show(frame) {
    this.frame = frame;
    part("dense").hidden = !frame.dense;
    this.redraw();
  }

  /** Where the selected agent is, if it has a place. */
  get selectedPlace() {
    const [x, y] = this.frame?.agent?.place ?? [null, null];
    return x === null || y === null ? null : /** @type {Place} */ ([x, y]);
  }

  redraw() {
    if (this.isRedrawPending) return;
    this.isRedrawPending = true;
    requestAnimationFrame(() => {
      this.isRedrawPending = false;
      this.draw();
      this.onDrawn();
    });
  }

  draw() {
    const [context, style, [left, bottom, right, top]] = [contextOf(this.canvas), getComputedStyle(this.canvas), this.bounds];
    const [[x, y], zoom] = [this.pixelOf([left, top]), this.zoom];
    context.save();
    context.rect(x, y, (right - left) * zoom, (top - bottom) * zoom);
    context.fillStyle = style.borderColor;
    context.fill();
    context.clip();
    if (this.frame) paintFrame(context, this.frame, this.pixelOf(this.frame.origin), zoom);
    context.restore();
    if (this.frame?.metres) paintScaleBar(context, this.size[1], zoom, { ink: style.color, ground: style.borderColor });
    if (!this.selectedPlace) return;
    context.beginPath();
    context.arc(...this.pixelOf(this.selectedPlace), 13, 0, 2 * Math.PI);
    for (const [colour, width] of /** @type {const} */ ([[style.borderColor, 5], [style.color, 2]])) {
      [context.strokeStyle, context.lineWidth] = [colour, width];
      context.stroke();
    }
  }
}
