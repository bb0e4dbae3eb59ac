// The list of charts, and the larger view in which the user picks a chart's series.

import { Chart } from "./chart.js";
import { exact, find, make, part } from "./dom.js";
import { RunHistory, seriesName } from "./history.js";
/** @import {ChartData} from "./chart.js" */
/** @import {Frame, Histogram} from "./frame.js" */

/** Okabe and Ito's colours, and then others that differ from those and from both grounds. */
const LINE_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#808080", "#8a5fd0", "#9a6a3a", "#8fa31e", "#e0457b", "#22b8b0"];
/** After drawing, the charts rest this many times as long, so that long ones leave the page responsive. */
const CHART_REST = 4;

export class Charts {
  history = new RunHistory();
  /** @type {Frame | null} */
  frame = null;
  /** The steps that all charts are zoomed to. @type {[number, number] | null} */
  zoom = null;
  /** By key, which is a chart's first title. @type {Map<string, Chart>} */
  small = new Map();
  /** The series that the user has picked, by key. @type {Map<string, string[]>} */
  picked = new Map();
  large = new Chart((range) => this.zoomTo(range));
  largeKey = "";
  dialog = find("large", HTMLDialogElement);
  isPending = false;
  restUntil = 0;

  constructor() {
    part("large-chart").append(this.large.element);
    part("close-large").onclick = () => this.dialog.close();
    part("unzoom").onclick = part("unzoom-large").onclick = () => this.zoomTo(null);
  }

  /** @param {Frame} frame */
  show(frame) {
    this.frame = frame;
    this.redraw();
  }

  /** @param {[number, number] | null} range */
  zoomTo(range) {
    this.zoom = range;
    part("unzoom").hidden = part("unzoom-large").hidden = !range;
    this.redraw();
  }

  redraw() {
    if (this.isPending) return;
    this.isPending = true;
    setTimeout(async () => {
      const start = performance.now();
      this.isPending = false;
      this.draw();
      // uPlot paints in a microtask.
      await null;
      this.restUntil = performance.now() + CHART_REST * (performance.now() - start);
    }, this.restUntil - performance.now());
  }

  draw() {
    const all = this.contents();
    if ([...all.keys()].join() !== [...this.small.keys()].join()) {
      this.small.forEach((chart) => chart.plot.destroy());
      this.small = new Map([...all.keys()].map((key) => [key, this.smallChart(key)]));
      part("charts").replaceChildren(...[...this.small.values()].map((chart) => chart.element));
    }
    all.forEach((data, key) => this.small.get(key)?.show(data));
    const enlarged = all.get(this.largeKey);
    if (this.dialog.open && enlarged) this.large.show(enlarged);
    part("history-note").textContent = this.history.note;
  }

  /** @param {string} key */
  smallChart(key) {
    const button = Object.assign(make("button", "small", "Enlarge"), { title: "Read it more closely, pick its series, or save it" });
    button.onclick = () => this.enlarge(key);
    return new Chart((range) => this.zoomTo(range), button);
  }

  /** @param {string} key */
  enlarge(key) {
    const data = this.contents().get(key);
    const names = data?.isHistogram ? [] : this.history.table.series.map(seriesName);
    const boxes = names.map((name) => Object.assign(make("input", ""), { type: "checkbox", value: name, checked: data?.lines.some((line) => line.name === name) }));
    part("series").replaceChildren(...boxes.map((box) => make("label", "", box, box.value)));
    part("series").onchange = () => {
      this.picked.set(key, boxes.filter((box) => box.checked).map((box) => box.value));
      this.draw();
    };
    part("zoom-hint").style.visibility = data?.isHistogram ? "hidden" : "";
    this.largeKey = key;
    this.large.values.replaceChildren();
    this.dialog.showModal();
    this.draw();
  }

  /** What each chart shows, by key. */
  contents() {
    const overTime = this.history.defaultCharts().map(({ title, names }) => {
      const picked = this.picked.get(title) ?? names;
      const isDefault = picked.length === names.length && picked.every((name) => names.includes(name));
      return /** @type {const} */ ([title, this.overTime(isDefault ? title : picked.join(", "), picked)]);
    });
    const histograms = (this.frame?.histograms ?? []).map((one) => /** @type {const} */ ([`${one.name} histogram`, this.histogram(one)]));
    return new Map([...overTime, ...histograms]);
  }

  /** @type {(title: string, names: string[]) => ChartData} */
  overTime(title, names) {
    const [{ steps, columns, series }, frame] = [this.history.table, this.frame];
    const indices = names.map((name) => series.findIndex((one) => seriesName(one) === name)).filter((index) => index >= 0);
    // A series has the colour that its name has in the picture.
    const own = indices.map((index) => frame?.legend.find((entry) => !entry.range && entry.name === series[index].report && !series[index].part)?.colours[0].slice(0, 7));
    const free = LINE_COLOURS.filter((colour) => !own.includes(colour));
    let taken = 0;
    return {
      title,
      isHistogram: false,
      x: steps,
      range: this.zoom ?? [steps[0], Math.max(steps[steps.length - 1], steps[0] + 1)],
      lines: indices.map((index, i) => ({ name: seriesName(series[index]), colour: own[i] ?? free[taken++ % free.length], values: columns[index] })),
      now: frame?.step,
      present: indices.map((index) => frame?.values[index] ?? null),
      caption: "",
    };
  }

  /** @type {(histogram: Histogram) => ChartData} */
  histogram({ name, edges, counts, outside }) {
    // The outline of the bars.
    const values = [0, ...counts.flatMap((count) => [count, count]), 0];
    return {
      title: `${name} at step ${exact(this.frame?.step ?? 0)}`,
      isHistogram: true,
      x: edges.flatMap((edge) => [edge, edge]),
      range: [edges[0], edges[edges.length - 1]],
      lines: [{ name, colour: LINE_COLOURS[0], values }],
      present: [],
      caption: outside ? `${exact(outside)} outside` : "",
    };
  }
}
