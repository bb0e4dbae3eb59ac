// The picture of the world, with its pan and zoom.

import { contextOf, find, onKeys, part } from "./dom.js";
import { paintFrame } from "./paint.js";
import { agentsAt } from "./picking.js";
import { paintScaleBar } from "./scalebar.js";
/** @import {Frame, Place, Rect} from "./frame.js" */

/** @typedef {{place: Place, reach: number, agents?: number[], again: boolean}} Pick */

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
  /** The frame on the screen, which a newer one replaces only at the next drawing. @type {Frame | null} */
  drawnFrame = null;
  /** @type {Place} */
  lastClick = [NaN, NaN];
  isRedrawPending = false;
  /** Called when the user moves the view. */
  onPanned = () => {};
  /** Called after each drawing. */
  onDrawn = () => {};
  /** @type {(pick: Pick) => void} */
  onPick = () => {};

  constructor() {
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    const offset = (/** @type {MouseEvent} */ event) => /** @type {Place} */ ([event.offsetX, event.offsetY]);
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), 100) / 400), offset(event));
    });
    let travelled = 0;
    /** The frame that the user has aimed at. @type {Frame | null} */
    let aimedAt = null;
    this.canvas.onpointerdown = (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      [travelled, aimedAt] = [0, this.drawnFrame];
    };
    this.canvas.onpointermove = (event) => {
      if (!this.canvas.hasPointerCapture(event.pointerId)) return;
      travelled += Math.hypot(event.movementX, event.movementY);
      if (travelled > CLICK_SLACK) this.panBy(-event.movementX, event.movementY);
    };
    this.canvas.onclick = (event) => {
      if (travelled <= CLICK_SLACK) this.pick(aimedAt, offset(event), PICK_REACH);
    };
    const [closer, further] = [() => this.zoomBy(1.5), () => this.zoomBy(1 / 1.5)];
    const fit = () => {
      this.onPanned();
      this.fit();
    };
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
      Enter: () => this.pick(this.drawnFrame, this.pixelOf(this.middle), KEY_PAN),
    });
  }

  /**
   * @param {Frame | null} frame
   * @param {Place} pixel
   * @param {number} reachPixels
   */
  pick(frame, pixel, reachPixels) {
    const [place, reach] = [this.placeAt(pixel), reachPixels / this.zoom];
    const again = Math.hypot(pixel[0] - this.lastClick[0], pixel[1] - this.lastClick[1]) <= CLICK_SLACK;
    this.lastClick = pixel;
    // A density has no marks, so there the model finds the nearest agents.
    this.onPick({ place, reach, again, agents: frame && !frame.dense ? agentsAt(frame, place, reach) : undefined });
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
  panBy(right, up) {
    this.onPanned();
    this.moveTo([this.middle[0] + right / this.zoom, this.middle[1] + up / this.zoom]);
  }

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

  /** The part of the canvas that shows the world. */
  get visibleBox() {
    const [left, bottom, right, top] = this.bounds;
    const [from, to] = [this.pixelOf([left, top]), this.pixelOf([right, bottom])].map((corner) => corner.map((along, axis) => Math.round(Math.min(Math.max(along, 0), this.size[axis]))));
    return new DOMRect(from[0], from[1], to[0] - from[0], to[1] - from[1]);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {{ink: string, ground: string}} colours
   */
  paint(context, colours) {
    const box = this.visibleBox;
    context.save();
    context.beginPath();
    context.rect(box.left, box.top, box.width, box.height);
    context.fillStyle = colours.ground;
    context.fill();
    context.clip();
    if (this.frame) paintFrame(context, this.frame, this.pixelOf(this.frame.origin), this.zoom);
    context.restore();
    if (this.frame?.metres) paintScaleBar(context, box, this.zoom, colours);
  }

  draw() {
    const [context, style] = [contextOf(this.canvas), getComputedStyle(this.canvas)];
    this.paint(context, { ink: style.color, ground: style.borderColor });
    this.drawnFrame = this.frame;
    if (!this.selectedPlace) return;
    context.beginPath();
    context.arc(...this.pixelOf(this.selectedPlace), 13, 0, 2 * Math.PI);
    for (const [colour, width] of /** @type {const} */ ([[style.borderColor, 5], [style.color, 2]])) {
      [context.strokeStyle, context.lineWidth] = [colour, width];
      context.stroke();
    }
  }
}
