// One chart: its title, its plot, and the values at the present step or under the pointer.

import { exact, make, readable } from "./dom.js";
import { Plot } from "./plot.js";
import { chartSvg } from "./svg.js";
/** @import {Line, PlotData} from "./plot.js" */

/**
 * @typedef {PlotData & {present: (number | null)[], caption: string}} ChartData with each line's present value, and what to say beside the title
 */

export class Chart {
  title = make("strong", "");
  position = make("span", "hint position");
  values = make("ul", "values");
  /** @type {ChartData | null} */
  data = null;

  /**
   * @param {(range: [number, number] | null) => void} onZoom
   * @param {HTMLButtonElement} [button] a large chart has none, and also gives each line's least and greatest value
   */
  constructor(onZoom, button) {
    const host = make("div", "plot");
    this.isLarge = !button;
    this.element = make("figure", "chart", make("figcaption", "", this.title, this.position, button ?? ""), host, this.values);
    this.plot = new Plot(host, { onPointer: () => this.showValues(), onZoom });
  }

  /** @param {ChartData} data */
  show(data) {
    this.data = data;
    this.title.textContent = data.title;
    // The value of a lone line stands beside the title, which names it.
    const isLone = !this.isLarge && data.lines.length === 1 && data.lines[0].name === data.title;
    if (isLone) this.position.after(this.values);
    else this.element.append(this.values);
    this.showValues();
    this.plot.show(data);
  }

  showValues() {
    if (!this.data) return;
    const [{ isHistogram, x, lines, present, caption }, pointer] = [this.data, this.plot.pointer];
    if (isHistogram) {
      const bin = pointer ? x.findLastIndex((edge) => edge <= pointer.x) : -1;
      const isInside = bin >= 0 && bin < x.length - 1;
      this.position.textContent = isInside ? `${readable(x[bin])} to ${readable(x[bin + 1])}: ${exact(lines[0].values[bin])}` : caption;
      return;
    }
    const row = pointer && Math.min(pointer.row, x.length - 1);
    this.position.textContent = row === null ? caption : `step ${exact(x[row])}`;
    this.values.replaceChildren(...lines.map((line, i) => this.valueItem(line, row === null ? present[i] : line.values[row])));
  }

  /**
   * @param {Line} line
   * @param {number | null} value
   */
  valueItem({ name, colour, values }, value) {
    const key = make("span", "key");
    key.style.background = colour;
    const item = make("li", "", key, make("span", "name", name), make("strong", "", this.isLarge ? exact(value) : readable(value)));
    if (this.isLarge && this.data) {
      const { x, range } = this.data;
      let [least, most] = [Infinity, -Infinity];
      values.forEach((one, row) => {
        if (one !== null && range[0] <= x[row] && x[row] <= range[1]) [least, most] = [Math.min(least, one), Math.max(most, one)];
      });
      if (least <= most) item.append(make("span", "hint", `least ${exact(least)}, greatest ${exact(most)}`));
    }
    return item;
  }

  svg() {
    const { min = 0, max = 1 } = this.plot.chart?.scales.y ?? {};
    return this.data ? chartSvg(this.data, [min, max], this.plot.ticks) : "";
  }
}
