// What the model has reported in each step. `src/history/export.rs` sends it.

/**
 * @typedef {{report: string, part: string}} Series a metric, whose `part` is empty, or a part of a counter or of quantiles
 * @typedef {object} Update
 * @property {number} revision
 * @property {number} from the index of its first row
 * @property {number[]} steps
 * @property {(string | null)[] | null} dates
 * @property {(number | null)[][]} columns null is a gap
 * @property {Series[]} series
 * @property {[string, string[]][]} charts the title and the metrics of each chart that the model declares
 * @property {number} interval above 1 if only the extremes of so many steps are left
 * @property {boolean} skips whether slow reports were left out in some steps
 */

/** @param {Series} series */
export const seriesName = ({ report, part }) => (part ? `${report}: ${part}` : report);

export class RunHistory {
  /** @type {Update} */
  table = { revision: 0, from: 0, steps: [], dates: null, columns: [], series: [], charts: [], interval: 1, skips: false };

  /** What to tell the model, so that it sends only the rest. */
  get known() {
    return { revision: this.table.revision, rows: this.table.steps.length };
  }

  /** @param {Update} update */
  add(update) {
    const { steps, dates, columns } = this.table;
    /** @type {<T>(old: T[], more: T[]) => T[]} */
    const continued = (old, more) => {
      if (!update.from) return more;
      old.length = update.from;
      for (const value of more) old.push(value);
      return old;
    };
    this.table = {
      ...update,
      steps: continued(steps, update.steps),
      dates: update.dates && continued(dates ?? [], update.dates),
      columns: update.columns.map((column, i) => continued(columns[i], column)),
    };
  }

  /** @param {number} step */
  dateOf(step) {
    return this.table.dates?.[this.table.steps.lastIndexOf(step)] ?? "";
  }

  /** The declared charts, and then one for each report that is in none of them, with the names of their series. */
  defaultCharts() {
    const { series, charts } = this.table;
    const declared = new Set(charts.flatMap(([, names]) => names));
    const others = series.filter((one) => !declared.has(seriesName(one)));
    const own = [...new Set(others.map((one) => one.report))].map((title) => ({ title, names: others.filter((one) => one.report === title).map(seriesName) }));
    return [...charts.map(([title, names]) => ({ title, names })), ...own];
  }

  /** Says what the table lacks, if anything. */
  get note() {
    const { interval, skips } = this.table;
    return [
      skips ? "At full speed, this large run skips slow metrics in some steps. Those are gaps." : "",
      interval > 1 ? `This long run is thinned: earlier rows keep the least and greatest values of each ${interval} steps.` : "",
    ].join(" ").trim();
  }

  /** The columns of `metrics.csv`. Their names need no quotes, but a spreadsheet would run one that starts with `-`. */
  csv() {
    const { steps, dates, columns, series } = this.table;
    const names = series.flatMap(({ report, part }) => (part ? [] : report.replace(/^-/, "'-")));
    const dateColumn = names.some((name) => name.toLowerCase() === "date") ? "step_date" : "date";
    const all = [steps, ...(dates ? [dates] : []), ...columns.filter((_, i) => !series[i].part)];
    const rows = steps.map((_, row) => all.map((column) => column[row]).join());
    return `${[["step", ...(dates ? [dateColumn] : []), ...names].join(), ...rows].join("\n")}\n`;
  }
}
