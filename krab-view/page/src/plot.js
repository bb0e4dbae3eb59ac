// Draws lines over an x axis with uPlot, and reports the pointer and the ranges that the user drags over.

import uPlot from "uplot";

import { readable } from "./dom.js";

/**
 * @typedef {{name: string, colour: string, values: (number | null)[]}} Line
 * @typedef {object} PlotData
 * @property {string} title
 * @property {boolean} isHistogram otherwise x is the step
 * @property {number[]} x
 * @property {[number, number]} range of x
 * @property {Line[]} lines
 * @property {number} [now] the step to mark
 */

const AXIS_FONT = "11px system-ui, sans-serif";
const WHOLE_STEPS = [...Array(16).keys()].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));

/**
 * Labels with as many digits as tell the ticks apart.
 * @param {number[]} ticks
 */
export function tickLabels(ticks) {
  const short = ticks.map(readable);
  return short.every((label, i) => Number(label.replaceAll(",", "")) === ticks[i]) ? short : ticks.map((tick) => String(Number(tick.toPrecision(12))));
}

/**
 * A value between two gaps is on no line, and so needs a dot.
 * @param {ArrayLike<number | null | undefined>} values
 */
export function loneRows(values) {
  const rows = [];
  for (let i = 0; i < values.length; i++) {
    if (values[i] !== null && (values[i - 1] ?? null) === null && (values[i + 1] ?? null) === null) rows.push(i);
  }
  return rows;
}

export class Plot {
  /** @type {uPlot | null} */
  chart = null;
  /** @type {PlotData | null} */
  data = null;
  /** All that uPlot cannot change without starting again. */
  style = "";
  /** The x and the y of the ticks that were last drawn. @type {[number[], number[]]} */
  ticks = [[], []];

  /**
   * @param {HTMLElement} host
   * @param {{onPointer: () => void, onZoom: (range: [number, number] | null) => void}} listeners
   */
  constructor(host, listeners) {
    this.host = host;
    this.listeners = listeners;
    this.observer = new ResizeObserver(() => this.chart?.setSize(this.size));
    this.observer.observe(host);
  }

  get size() {
    return { width: this.host.clientWidth, height: this.host.clientHeight };
  }

  /** The x under the pointer, and the index of the nearest row. */
  get pointer() {
    const { left = -1, idx = null } = this.chart?.cursor ?? {};
    return this.chart && left >= 0 && idx !== null ? { x: this.chart.posToVal(left, "x"), row: idx } : null;
  }

  /** @param {PlotData} data */
  show(data) {
    this.data = data;
    const { color: ink, borderColor: rule } = getComputedStyle(this.host);
    const style = JSON.stringify([ink, rule, data.isHistogram, data.lines.map((line) => line.colour)]);
    /** @type {uPlot.AlignedData} */
    const columns = [data.x, ...data.lines.map((line) => line.values)];
    if (style === this.style) return this.chart?.setData(columns);
    this.chart?.destroy();
    this.style = style;
    this.chart = new uPlot(this.options(data, ink, rule), columns, this.host);
    this.chart.over.addEventListener("dblclick", () => this.listeners.onZoom(null));
  }

  destroy() {
    this.observer.disconnect();
    this.chart?.destroy();
  }

  /**
   * @param {PlotData} data
   * @param {string} ink
   * @param {string} rule
   * @returns {uPlot.Options}
   */
  options({ isHistogram, lines, range }, ink, rule) {
    /** @type {(axis: 0 | 1) => uPlot.Axis} */
    const axisOf = (axis) => ({
      stroke: ink,
      font: AXIS_FONT,
      gap: 2,
      grid: { stroke: rule, width: 1, show: axis === 1 },
      ticks: { stroke: rule, width: 1, size: 4 },
      values: (_, ticks) => tickLabels((this.ticks[axis] = ticks)),
    });
    /** @type {uPlot.Axis.Size} */
    const labelWidth = (_, labels) => 10 + 6.5 * Math.max(3, ...(labels ?? []).map((label) => label.length));
    return {
      ...this.size,
      padding: [7, 18, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: !isHistogram }, drag: { x: !isHistogram, setScale: false, dist: 4 } },
      scales: {
        x: { time: false, range: () => this.data?.range ?? range },
        y: { range: (_, least, most) => (!least && !most ? [0, 1] : uPlot.rangeNum(least, most, 0.05, true)) },
      },
      axes: [
        { ...axisOf(0), size: 20, space: 55, ...(isHistogram ? {} : { incrs: WHOLE_STEPS }) },
        { ...axisOf(1), size: labelWidth, space: this.size.height > 200 ? 45 : 18 },
      ],
      series: [
        {},
        ...lines.map(({ colour }) => ({
          stroke: colour,
          width: 1.5,
          fill: isHistogram ? `${colour}60` : undefined,
          points: { show: false, size: 4, fill: colour, filter: (/** @type {uPlot} */ chart, /** @type {number} */ i) => loneRows(chart.data[i]) },
        })),
      ],
      hooks: { setCursor: [this.listeners.onPointer], setSelect: [(chart) => this.zoomToSelection(chart)], draw: [(chart) => this.markNow(chart, ink)] },
    };
  }

  /** @param {uPlot} chart */
  zoomToSelection(chart) {
    const { left, width } = chart.select;
    if (!width) return;
    chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    this.listeners.onZoom([Math.floor(chart.posToVal(left, "x")), Math.ceil(chart.posToVal(left + width, "x"))]);
  }

  /**
   * @param {uPlot} chart
   * @param {string} ink
   */
  markNow({ ctx, bbox, valToPos }, ink) {
    const { now = NaN, range = [0, 0] } = this.data ?? {};
    if (!(range[0] <= now && now < range[1])) return;
    ctx.save();
    ctx.fillStyle = ink;
    ctx.fillRect(valToPos(now, "x", true), bbox.top, devicePixelRatio, bbox.height);
    ctx.restore();
  }
}
