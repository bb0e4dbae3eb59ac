//! The mean of each output over the replicates of each point.

use krab_core::Error;
use krab_io::plugin::tables::Datum;

use super::design::Points;
use crate::statistics::{golden_share, interval_of_mean, mean, standard_deviation};
use crate::study::{Study, real, value_cells};

const COLUMNS: [&str; 6] = ["metric", "n", "mean", "sd", "low", "high"];

/// The plots of a larger design show about this many of its points.
const MAX_POINTS: u64 = 40_000;

/// One point of the design.
pub(super) struct PointSummary {
    pub(super) index: u64,
    pub(super) values: Vec<String>,
    /// One for each output that is studied.
    pub(super) outputs: Vec<OutputSummary>,
}

#[derive(Clone, Copy)]
pub(super) struct OutputSummary {
    pub(super) mean: Option<f64>,
    pub(super) interval: Option<[f64; 2]>,
    pub(super) is_ever_negative: bool,
}

/// Whether the point with this `index` is among about so many `wanted` of all `points`.
pub(super) fn is_sampled(index: u64, wanted: u64, points: &Points<'_>) -> bool {
    golden_share(index) < wanted as f64 / points.count as f64
}

/// Writes `summary.csv`, and gives the points to plot.
pub(super) fn write(
    study: &mut Study<'_>,
    points: &Points<'_>,
) -> Result<Vec<PointSummary>, Error> {
    let columns = study.factor_columns(&COLUMNS);
    let mut table = study.table(
        "summary.csv",
        columns[..points.factors.len()].iter().map(String::as_str).chain(COLUMNS),
    )?;
    let (names, studied) =
        (Vec::from_iter(study.setup.runner.measures.names()), study.setup.studied());
    let mut plotted = Vec::new();
    for index in 0..points.count {
        let (values, mut samples) = (points.values(index), vec![Vec::new(); names.len()]);
        for replicate in 0..study.setup.experiment.replicates {
            let outcome = study.outcome(&points.run(index, replicate))?;
            samples
                .iter_mut()
                .enumerate()
                .for_each(|(output, all)| all.extend(outcome.value(output)));
        }
        let summaries = Vec::from_iter(samples.iter().map(|all| OutputSummary {
            mean: mean(all),
            interval: interval_of_mean(all),
            is_ever_negative: all.iter().any(|&value| value < 0.0),
        }));
        for ((name, all), summary) in names.iter().zip(&samples).zip(&summaries) {
            let [low, high] = [0, 1].map(|end| summary.interval.map(|ends| ends[end]));
            let numbers = [summary.mean, standard_deviation(all), low, high].map(real);
            let row = value_cells(&points.factors, &values)
                .chain([Datum::Text(name), Datum::Integer(all.len() as i128)]);
            table.push(&Vec::from_iter(row.chain(numbers)))?;
        }
        if is_sampled(index, MAX_POINTS, points) {
            let outputs = studied.iter().map(|&(output, _)| summaries[output]).collect();
            plotted.push(PointSummary { index, values, outputs });
        }
    }
    table.finish().map(|()| plotted)
}
