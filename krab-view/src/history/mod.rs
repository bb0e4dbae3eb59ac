//! What a model has reported in each step, for the page's charts and the SVG plot.

mod export;
mod peaks;
mod reports;

use std::sync::Arc;
use std::time::{Duration, Instant};

use krab_core::plugin::dates::{Calendar, calendar_of};
use krab_core::plugin::front_end::{AnyModel, declaration_version};
use krab_core::{Error, Simulation};

pub(crate) use self::export::KnownRows;
use self::peaks::rows_to_keep;
use self::reports::Report;
pub(crate) use self::reports::histograms;
use crate::looks::{Looks, looks_error};

/// A longer history is thinned to half as many rows.
const MAX_ROWS: usize = 100_000;

/// What one column holds: a metric, or a part of another report.
struct Series {
    report: String,
    /// Empty for a metric.
    part: String,
}

/// A table with a row for each step, and a column for each series.
pub(crate) struct History {
    reports: Vec<Report>,
    /// The reports that the last row lacks, by index.
    unread: Vec<usize>,
    has_parts: bool,
    declaration_version: u64,
    looks: Option<Arc<Looks>>,
    calendar: Option<Calendar>,
    steps: Vec<u64>,
    series: Vec<Series>,
    /// NaN where a value is undefined, or was not read.
    columns: Vec<Vec<f64>>,
    /// Goes up whenever earlier rows change.
    pub(crate) revision: u64,
    /// Above 1 once the table has been thinned: the steps of which only the extremes are left.
    interval: u64,
    has_unread_rows: bool,
}

impl History {
    /// A history of all that the page draws, which starts with the present step.
    pub(crate) fn of_reports(model: &AnyModel, sim: &mut Simulation) -> Result<Self, Error> {
        let history = Self { looks: model.attachment(), ..Self::new(sim, true)? };
        let mut charted =
            history.looks.iter().flat_map(|looks| &looks.charts).flat_map(|chart| &chart.1);
        if let Some(name) = charted.find(|name| history.column_of(name, "").is_none()) {
            return Err(looks_error(&format!(
                "chart `{name}`, which is no metric; declare it, or take it out of the chart"
            )));
        }
        Ok(history)
    }

    /// A history of the metrics alone.
    pub(crate) fn of_metrics(sim: &mut Simulation) -> Result<Self, Error> {
        Self::new(sim, false)
    }

    fn new(sim: &mut Simulation, has_parts: bool) -> Result<Self, Error> {
        let mut history = Self {
            reports: Report::all(sim, has_parts),
            unread: Vec::new(),
            has_parts,
            declaration_version: declaration_version(sim),
            looks: None,
            calendar: calendar_of(sim),
            steps: Vec::new(),
            series: Vec::new(),
            columns: Vec::new(),
            revision: 0,
            interval: 1,
            has_unread_rows: false,
        };
        history.record(sim).map(|()| history)
    }

    /// Makes the row of the present step whole.
    pub(crate) fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        self.record_within(sim, Duration::MAX)
    }

    /// Like [`record`](Self::record), but leaves a gap for each report that took longer than `limit` last time.
    pub(crate) fn record_within(
        &mut self,
        sim: &mut Simulation,
        limit: Duration,
    ) -> Result<(), Error> {
        if self.declaration_version != declaration_version(sim) {
            (self.reports, self.declaration_version) =
                (Report::all(sim, self.has_parts), declaration_version(sim));
            self.unread.clear();
        }
        if self.steps.last() != Some(&sim.steps_done()) {
            self.add_row(sim.steps_done());
        }
        let mut reports = std::mem::take(&mut self.reports);
        let outcome = std::mem::take(&mut self.unread).into_iter().try_for_each(|index| {
            let (report, start) = (&mut reports[index], Instant::now());
            // A counter's new column has 0 in all earlier rows, which is only true if none was skipped.
            let (name, is_counter) = (report.name.clone(), report.is_counter());
            if report.cost > limit && !is_counter {
                self.unread.push(index);
                return Ok(());
            }
            report.read(sim, &mut |part, value| {
                self.put(&name, part, value, if is_counter { 0.0 } else { f64::NAN })
            })?;
            report.cost = start.elapsed();
            Ok(())
        });
        self.reports = reports;
        outcome
    }

    fn add_row(&mut self, step: u64) {
        if self.steps.len() >= MAX_ROWS {
            let (kept, interval) = rows_to_keep(&self.steps, &self.columns, MAX_ROWS / 2);
            self.steps = kept.iter().map(|&row| self.steps[row]).collect();
            self.columns
                .iter_mut()
                .for_each(|column| *column = kept.iter().map(|&row| column[row]).collect());
            (self.interval, self.revision) = (self.interval.max(interval), self.revision + 1);
        }
        self.has_unread_rows |= !self.unread.is_empty();
        self.unread = (0..self.reports.len()).collect();
        self.steps.push(step);
        self.columns.iter_mut().for_each(|column| column.push(f64::NAN));
    }

    /// Sets a value of the last row. If its column is new, the rows before get the value `earlier`.
    fn put(&mut self, report: &str, part: &str, value: f64, earlier: f64) {
        let column = self.column_of(report, part).unwrap_or_else(|| {
            self.series.push(Series { report: report.to_owned(), part: part.to_owned() });
            self.columns.push(vec![earlier; self.steps.len()]);
            self.revision += 1;
            self.columns.len() - 1
        });
        self.columns[column][self.steps.len() - 1] =
            if value.is_finite() { value } else { f64::NAN };
    }

    fn column_of(&self, report: &str, part: &str) -> Option<usize> {
        self.series.iter().position(|series| series.report == report && series.part == part)
    }
}
