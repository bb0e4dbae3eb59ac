//! Writes `series.csv`: each run's metrics over time.

use krab_core::Error;
use krab_core::plugin::state::Shape;
use krab_io::plugin::tables::{AtomicTable, Column, Datum};

use super::tables::{number_cells, unique_names};
use super::{RunLookup, Study};

const WHOLE: Shape = Shape::Integer { bits: 64, signed: true };

/// A model that stops itself may be given a STEPS that no run could reach. The series end with the
/// longest run if STEPS lies more rows than this beyond it.
const MAX_ROWS_AFTER_ALL: u64 = 10_000;

impl Study<'_> {
    /// A run that has stopped itself keeps its last values. Otherwise an average over the runs at a late
    /// step would be one over those that lasted.
    pub(super) fn write_series(
        &mut self,
        runs: u64,
        lookup: RunLookup<'_>,
        every: u64,
    ) -> Result<(), Error> {
        let (mut table, mut longest) = (self.series_table()?, 0);
        for run in 0..runs {
            let outcome = self.journal.outcome(&lookup(run).1)?.unwrap_or_default();
            longest = longest.max(outcome.series.last().map_or(0, |row| row.0));
        }
        let runner = &self.setup.runner;
        for run in 0..runs {
            let spec = lookup(run).1;
            let Some(outcome) = self.journal.outcome(&spec)? else { continue };
            let mut push = |step: u64, values, is_after_stop| {
                let first = [run, step].map(|whole| Datum::Integer(whole.into()));
                let metrics = number_cells(values, runner.measures.metrics.len(), &runner.measures);
                table.push(&Vec::from_iter(
                    first.into_iter().chain(metrics).chain([Datum::Flag(is_after_stop)]),
                ))
            };
            outcome.series.iter().try_for_each(|(step, values)| push(*step, values, false))?;
            if let Some((stop, values)) = outcome.series.last().filter(|_| outcome.stopped_early) {
                let steps = runner.steps_of(&spec)?;
                let end = if steps.saturating_sub(longest) / every > MAX_ROWS_AFTER_ALL {
                    longest
                } else {
                    steps
                };
                let due = (stop / every + 1..=end.saturating_sub(1) / every).map(|nth| nth * every);
                due.chain((end > *stop).then_some(end))
                    .try_for_each(|step| push(step, values, true))?;
            }
        }
        table.finish()
    }

    fn series_table(&mut self) -> Result<AtomicTable, Error> {
        let (measures, format, ours) =
            (&self.setup.runner.measures, self.setup.experiment.format, ["run", "step"]);
        let names = unique_names(measures.metrics.iter().map(String::as_str), "metric_", &ours);
        let mark = unique_names(
            ["after_stop"].into_iter(),
            "is_",
            &Vec::from_iter(names.iter().map(String::as_str)),
        );
        let metrics = names.iter().zip(&measures.is_whole);
        let metrics = metrics
            .map(|(name, &is_whole)| Column::new(name, if is_whole { WHOLE } else { Shape::F64 }));
        let columns = ours.map(|name| Column::new(name, WHOLE)).into_iter().chain(metrics);
        let columns = Vec::from_iter(columns.chain([Column::new(&mark[0], Shape::Flag)]));
        self.typed_table(&format!("series.{}", format.extension()), format, &columns)
    }
}
