//! Each run's metrics over time, and `series.csv`, which lists them.

use krab_core::Error;
use krab_core::plugin::state::Shape;
use krab_io::plugin::tables::{Column, Datum};

use super::run::{Outcome, RunSpec, ValueRow};
use super::step_table::{StepTable, WHOLE};
use super::tables::{number_cells, unique_names};
use super::{RunLookup, Study};

/// A model that stops itself may be given a STEPS that no run could reach. The series end with the
/// longest run if STEPS lies more rows than this beyond it.
const MAX_ROWS_AFTER_ALL: u64 = 10_000;

/// The steps that a run's series has.
#[derive(Clone, Copy)]
pub(super) struct SeriesSteps {
    pub(super) every: u64,
    pub(super) end: u64,
}

impl SeriesSteps {
    /// Each row of `outcome`: its step, its values, and whether the run had stopped by then.
    ///
    /// A run that has stopped itself keeps its last values, with its counters at 0. Otherwise an average
    /// over the runs at a late step would be one over those that lasted.
    pub(super) fn rows(self, outcome: &Outcome) -> impl Iterator<Item = (u64, &ValueRow, bool)> {
        let Self { every, end } = self;
        let stop = outcome.series.last().filter(|_| outcome.stopped_early);
        let later = stop.into_iter().flat_map(move |(stop, last)| {
            let values = if outcome.after_stop.is_empty() { last } else { &outcome.after_stop };
            let due =
                (stop / every + 1..=end.saturating_sub(1) / every).map(move |nth| nth * every);
            due.chain((end > *stop).then_some(end)).map(move |step| (step, values, true))
        });
        outcome.series.iter().map(|(step, values)| (*step, values, false)).chain(later)
    }
}

impl Study<'_> {
    /// The last step that any of the first `runs` has reached.
    pub(crate) fn longest_run(&self, runs: u64, lookup: RunLookup<'_>) -> Result<u64, Error> {
        (0..runs).try_fold(0, |longest, run| {
            let outcome = self.records.outcomes.get(&lookup(run).1)?.unwrap_or_default();
            Ok(longest.max(outcome.series.last().map_or(0, |row| row.0)))
        })
    }

    pub(super) fn series_steps(&self, spec: &RunSpec, longest: u64) -> Result<SeriesSteps, Error> {
        let runner = &self.setup.runner;
        let (every, steps) =
            (runner.series_every.expect("the runs have series"), runner.steps_of(spec)?);
        let is_out_of_reach = steps.saturating_sub(longest) / every > MAX_ROWS_AFTER_ALL;
        Ok(SeriesSteps { every, end: if is_out_of_reach { longest } else { steps } })
    }

    pub(super) fn write_series(&mut self, runs: u64, lookup: RunLookup<'_>) -> Result<(), Error> {
        let measures = &self.setup.runner.measures;
        let names = Vec::from_iter(measures.metrics.iter().map(String::as_str));
        let mark = unique_names(["after_stop"].into_iter(), "is_", &names).remove(0);
        let metrics = names.iter().zip(&measures.is_whole);
        let metrics = metrics
            .map(|(name, &is_whole)| Column::new(name, if is_whole { WHOLE } else { Shape::F64 }));
        let columns = Vec::from_iter(metrics.chain([Column::new(&mark, Shape::Flag)]));
        let mut table = StepTable::begin(self, "series", &columns, "metric_")?;
        let (measures, longest) = (&self.setup.runner.measures, self.longest_run(runs, lookup)?);
        for run in 0..runs {
            let spec = lookup(run).1;
            let Some(outcome) = self.records.outcomes.get(&spec)? else { continue };
            for (step, values, is_after_stop) in self.series_steps(&spec, longest)?.rows(&outcome) {
                let metrics = number_cells(values, measures.metrics.len(), measures);
                table.push((run, &spec), step, metrics.chain([Datum::Flag(is_after_stop)]))?;
            }
        }
        table.finish()
    }
}
