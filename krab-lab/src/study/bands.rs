//! The quantiles of each metric at each step over an ensemble of runs: as `bands.csv`, and as a fan chart.

use std::collections::BTreeMap;

use krab_core::plugin::dates::Calendar;
use krab_core::{Error, Quantiles};
use krab_io::plugin::plots::{COLOURS, LegendEntry, Mark, Point, Series, StepAxis};
use krab_io::plugin::tables::{AtomicTable, Datum, StepDate};

use super::Study;
use super::run::{Outcome, RunSpec};
use super::tables::{real, value_cells};

const SHARES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];
const COLUMNS: [&str; 7] = ["metric", "n", "q05", "q25", "median", "q75", "q95"];

/// A longer series is drawn at every nth step.
const MAX_DRAWN_STEPS: usize = 1000;
const OUTER_OPACITY: f64 = 0.15;
const INNER_OPACITY: f64 = 0.25;

/// One metric at one step.
pub(crate) struct Band {
    step: u64,
    /// How many runs have a value.
    count: usize,
    /// One for each of [`SHARES`].
    quantiles: Option<[f64; 5]>,
}

impl Band {
    pub(crate) fn extremes(&self) -> impl Iterator<Item = f64> {
        self.quantiles.into_iter().flat_map(|[low, .., high]| [low, high])
    }
}

/// For each step, the values of each recorded metric in some runs.
#[derive(Default)]
pub(crate) struct Ensemble(BTreeMap<u64, Vec<Vec<f64>>>);

impl Ensemble {
    /// Adds a run, unless it has failed. `observe` gets a metric's index and its value, and gives the
    /// value that counts.
    pub(crate) fn add(
        &mut self,
        study: &Study<'_>,
        (spec, outcome): (&RunSpec, &Outcome),
        longest: u64,
        observe: &mut dyn FnMut(usize, f64) -> f64,
    ) -> Result<(), Error> {
        let (steps, measures) = (study.series_steps(spec, longest)?, &study.setup.runner.measures);
        // The step at which a run stopped would have no values from the other runs.
        let is_shared = |step: u64| {
            step == measures.steps[0] || step == steps.end || step.is_multiple_of(steps.every)
        };
        for (step, values, _) in
            steps.rows(outcome).filter(|row| outcome.error.is_none() && is_shared(row.0))
        {
            let lists =
                self.0.entry(step).or_insert_with(|| vec![Vec::new(); measures.metrics.len()]);
            for (metric, (list, value)) in lists.iter_mut().zip(values).enumerate() {
                list.extend(value.map(|value| observe(metric, value.to_f64())));
            }
        }
        Ok(())
    }

    /// The bands of each of so many `metrics`.
    pub(crate) fn bands(self, metrics: usize) -> Vec<Vec<Band>> {
        let mut all = Vec::from_iter((0..metrics).map(|_| Vec::new()));
        for (step, lists) in self.0 {
            for (bands, list) in all.iter_mut().zip(lists) {
                let (count, quantiles) = (list.len(), Quantiles::of(&SHARES, list));
                let quantiles = quantiles.iter().copied().collect::<Option<Vec<_>>>();
                bands.push(Band {
                    step,
                    count,
                    quantiles: quantiles.and_then(|all| all.try_into().ok()),
                });
            }
        }
        all
    }
}

/// `bands.csv` while it is written.
pub(crate) struct BandTable {
    table: AtomicTable,
    calendar: Option<Calendar>,
}

impl BandTable {
    /// Begins the table, with a column for each of the first so many `factors`.
    pub(crate) fn begin(study: &mut Study<'_>, factors: usize) -> Result<Self, Error> {
        let calendar = study.setup.runner.measures.calendar;
        let own =
            Vec::from_iter(["step"].into_iter().chain(calendar.map(|_| "date")).chain(COLUMNS));
        let names = study.factor_columns(&own);
        let table =
            study.table("bands.csv", names[..factors].iter().map(String::as_str).chain(own))?;
        Ok(Self { table, calendar })
    }

    /// Adds the `bands` of each metric, at the point with these `values`.
    pub(crate) fn push(
        &mut self,
        study: &Study<'_>,
        values: &[String],
        bands: &[Vec<Band>],
    ) -> Result<(), Error> {
        let runner = &study.setup.runner;
        for nth in 0..bands.first().map_or(0, Vec::len) {
            let date = self.calendar.map(|calendar| StepDate::new(calendar, bands[0][nth].step));
            for (name, Band { step, count, quantiles }) in
                runner.measures.metrics.iter().zip(bands.iter().map(|all| &all[nth]))
            {
                let mut row = Vec::from_iter(value_cells(&runner.factors, values));
                row.push(Datum::Integer((*step).into()));
                row.extend(date.as_ref().map(|date| StepDate::cell(date.as_ref())));
                row.extend([Datum::Text(name), Datum::Integer(*count as i128)]);
                row.extend(quantiles.map_or([None; 5], |all| all.map(Some)).map(real));
                self.table.push(&row)?;
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<(), Error> {
        self.table.finish()
    }
}

/// The outer band, the inner band and the median.
pub(crate) fn fan(bands: &[Band], steps: StepAxis, colour: usize) -> [Series; 3] {
    let stride = bands.len().div_ceil(MAX_DRAWN_STEPS).max(1);
    let series = |mark, ends: Option<[usize; 2]>| {
        let point = |band: &Band| Point {
            x: steps.x(band.step),
            y: band.quantiles.map(|all| all[2]),
            interval: band.quantiles.zip(ends).map(|(all, ends)| ends.map(|end| all[end])),
        };
        Series {
            mark,
            colour,
            points: bands.iter().step_by(stride).chain(bands.last()).map(point).collect(),
        }
    };
    [
        series(Mark::Band(OUTER_OPACITY), Some([0, 4])),
        series(Mark::Band(INNER_OPACITY), Some([1, 3])),
        series(Mark::Line, None),
    ]
}

/// What the parts of a [`fan`] mean. Without a `colour`, they are black.
pub(crate) fn fan_legend(colour: Option<usize>) -> [LegendEntry; 3] {
    let overlaid = 1.0 - (1.0 - OUTER_OPACITY) * (1.0 - INNER_OPACITY);
    [
        ("median", Mark::Line),
        ("25 to 75%", Mark::Band(overlaid)),
        ("5 to 95%", Mark::Band(OUTER_OPACITY)),
    ]
    .map(|(label, mark)| LegendEntry::new(label, mark, colour.unwrap_or(COLOURS.len() - 1)))
}
