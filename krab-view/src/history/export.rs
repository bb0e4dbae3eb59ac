//! The history as an SVG plot, and as the JSON that `page/src/history.js` reads.

use krab_io::plugin::plots::{LegendEntry, Mark, Panel, PlotAxis, Point, Series, StepAxis, svg};
use serde::Deserialize;
use serde_json::{Value, json};

use super::History;
use super::peaks::rows_to_keep;

/// The most points in the plot of a metric.
const PLOT_POINTS: usize = 2000;
/// The most rows for a client that does not say which it has.
const OVERVIEW_ROWS: usize = 400;

/// The part of the history that a page has.
#[derive(Clone, Copy, Default, Deserialize)]
pub(crate) struct KnownRows {
    revision: u64,
    rows: usize,
}

impl History {
    fn metric_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.series.len()).filter(|&column| self.series[column].part.is_empty())
    }

    pub(crate) fn svg(&self, title: &str) -> String {
        let axis = StepAxis(self.calendar);
        let panels = self.metric_columns().map(|column| {
            let (name, values) = (&self.series[column].report, &self.columns[column]);
            let (rows, _) = rows_to_keep(&self.steps, &self.columns[column..=column], PLOT_POINTS);
            let points = rows.into_iter().map(|row| {
                Point::at(
                    axis.x(self.steps[row]),
                    Some(values[row]).filter(|value| !value.is_nan()),
                )
            });
            Panel::chart(
                name,
                &axis.axis(),
                &PlotAxis::numbers(name),
                &[Series { mark: Mark::Line, colour: 0, points: points.collect() }],
            )
        });
        svg(title, &[LegendEntry::new("this run", Mark::Line, 0)], &Vec::from_iter(panels), None)
    }

    /// The metrics of the last row.
    pub(crate) fn last_metrics(&self) -> Value {
        self.metric_columns().map(|column| self.columns[column][self.steps.len() - 1]).collect()
    }

    /// The last row.
    pub(crate) fn last_values(&self) -> Value {
        self.columns.iter().map(|column| column[self.steps.len() - 1]).collect()
    }

    /// The names of the metrics, and a few hundred rows of them.
    pub(crate) fn overview(&self) -> Value {
        let (rows, _) = rows_to_keep(&self.steps, &self.columns, OVERVIEW_ROWS);
        let row_json = |row: usize| {
            json!([
                self.steps[row],
                Value::from_iter(self.metric_columns().map(|column| self.columns[column][row]))
            ])
        };
        let names = self.metric_columns().map(|column| &*self.series[column].report);
        json!({ "names": Value::from_iter(names), "rows": Value::from_iter(rows.into_iter().map(row_json)) })
    }

    /// All that a page lacks. Its last row comes again, as that may have been completed since.
    pub(crate) fn update(&self, known: KnownRows) -> Value {
        let from = if known.revision == self.revision {
            known.rows.min(self.steps.len()).saturating_sub(1)
        } else {
            0
        };
        let steps = &self.steps[from..];
        let dates = self.calendar.map(|calendar| {
            Value::from_iter(
                steps
                    .iter()
                    .map(|&step| calendar.moment_of(step).map(|moment| calendar.label(moment))),
            )
        });
        json!({
            "revision": self.revision,
            "from": from,
            "steps": steps,
            "dates": dates,
            "columns": Value::from_iter(self.columns.iter().map(|column| &column[from..])),
            "series": Value::from_iter(self.series.iter().map(|series| json!({ "report": series.report, "part": series.part }))),
            "charts": self.looks.as_ref().map_or(&[][..], |looks| &looks.charts),
            "interval": self.interval,
            "skips": self.has_unread_rows,
        })
    }
}
