//! The tables of an inference.

use krab_core::Error;
use krab_io::plugin::tables::Datum;

use super::posterior::{Marginal, Posterior};
use crate::axis::values_at;
use crate::study::{Study, real, value_cells};

/// The state after one generation.
pub(super) struct Generation {
    pub(super) runs: u64,
    pub(super) tolerance: f64,
    pub(super) effective_size: f64,
}

pub(super) fn write_generations(
    study: &mut Study<'_>,
    generations: &[Generation],
) -> Result<(), Error> {
    let mut table = study
        .table("generations.csv", ["generation", "runs", "tolerance", "effective_sample_size"])?;
    for (nth, &Generation { runs, tolerance, effective_size }) in (0..).zip(generations) {
        table.push(&[
            Datum::Integer(nth),
            Datum::Integer(runs.into()),
            real(Some(tolerance)),
            real(Some(effective_size)),
        ])?;
    }
    table.finish()
}

pub(super) fn write_sample(study: &mut Study<'_>, posterior: &Posterior<'_>) -> Result<(), Error> {
    let columns = study.factor_columns(&["weight"]);
    let mut table =
        study.table("posterior.csv", columns.iter().map(String::as_str).chain(["weight"]))?;
    for draw in &posterior.draws {
        let values = values_at(posterior.axes, &draw.coordinates);
        table.push(&Vec::from_iter(
            value_cells(&study.setup.runner.factors, &values).chain([Datum::F64(draw.weight)]),
        ))?;
    }
    table.finish()
}

pub(super) fn write_summary(
    study: &mut Study<'_>,
    marginals: &[Marginal],
    effective_size: f64,
) -> Result<(), Error> {
    let columns = [
        "parameter",
        "median",
        "low_90",
        "high_90",
        "low_95",
        "high_95",
        "mean",
        "sd",
        "effective_sample_size",
    ];
    let mut table = study.table("summary.csv", columns)?;
    for marginal @ &Marginal {
        ref name,
        median,
        interval_90: [low_90, high_90],
        interval_95: [low_95, high_95],
        mean,
        sd,
        ..
    } in marginals
    {
        let places = [median, low_90, high_90, low_95, high_95, mean]
            .map(|number| (number, marginal.date(number).map(|date| date.to_string())));
        let places = places
            .iter()
            .map(|(number, date)| date.as_deref().map_or(real(Some(*number)), Datum::Text));
        let sizes = [sd, effective_size].map(Some).map(real);
        table.push(&Vec::from_iter([Datum::Text(name)].into_iter().chain(places).chain(sizes)))?;
    }
    table.finish()
}
