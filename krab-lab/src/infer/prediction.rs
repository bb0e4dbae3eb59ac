//! What the posterior predicts: `bands.csv`, and its fan chart over the data.

use krab_core::Error;
use krab_core::plugin::random::stream;
use krab_io::plugin::plots::{
    COLOURS, LegendEntry, Mark, Panel, PlotAxis, Point, Series, StepAxis,
};

use super::posterior::Posterior;
use super::sampler::resample;
use crate::loss::Loss;
use crate::study::{BandTable, Ensemble, RunLookup, Study, fan, fan_legend};

/// How many runs are drawn from the posterior, each with noise of its own.
const DRAWS: usize = 1000;
const MAX_DOTS: usize = 5000;
const DATA_COLOUR: usize = COLOURS.len() - 1;

/// With a likelihood, the bands of the fitted metrics include its noise, so that they compare with the data.
pub(super) fn write(
    study: &mut Study<'_>,
    posterior: &Posterior<'_>,
    loss: &Loss,
    lookup: RunLookup<'_>,
) -> Result<(), Error> {
    let (measures, likelihood) = (&study.setup.runner.measures, study.setup.experiment.likelihood);
    let (names, steps) = (measures.metrics.clone(), StepAxis(measures.calendar));
    let column_of = Vec::from_iter(
        names.iter().map(|name| loss.columns.iter().position(|column| column.name == *name)),
    );
    let (mut ensemble, mut rng) = (Ensemble::default(), stream(study.seed, "prediction", 0));
    let longest = study.longest_run(study.tally.planned, lookup)?;
    for index in resample(posterior.draws.iter().map(|draw| draw.weight), DRAWS) {
        let spec = lookup(posterior.draws[index].run).1;
        let outcome = study.outcome(&spec)?;
        let mut observe = |metric: usize, value| match likelihood.zip(column_of[metric]) {
            Some((likelihood, column)) => {
                let estimate =
                    loss.noise_outputs.get(column).and_then(|&output| outcome.value(output));
                likelihood.observe(value, estimate, &mut rng)
            }
            None => value,
        };
        ensemble.add(study, (&spec, &outcome), longest, &mut observe)?;
    }
    let (bands, mut table) = (ensemble.bands(names.len()), BandTable::begin(study, 0)?);
    table.push(study, &[], &bands)?;
    table.finish()?;

    let is_whole = &study.setup.runner.measures.is_whole;
    let panels = names.iter().enumerate().map(|(metric, name)| {
        let mut series = Vec::from(fan(&bands[metric], steps, 0));
        let observed = column_of[metric].map(|column| &loss.columns[column]);
        series.extend(observed.map(|column| {
            let all = column
                .steps
                .iter()
                .zip(&column.values)
                .step_by(column.steps.len().div_ceil(MAX_DOTS));
            let points = all.map(|(&step, &value)| Point::at(steps.x(step), Some(value))).collect();
            Series { mark: Mark::Dots, colour: DATA_COLOUR, points }
        }));
        // Normal noise may take a count below 0.
        let is_count = is_whole[metric]
            && observed.is_some_and(|column| column.values.iter().all(|&value| value >= 0.0));
        Panel::chart(
            name,
            &steps.axis(),
            &PlotAxis { ends_at_zero: is_count, ..PlotAxis::numbers(name) },
            &series,
        )
    });
    let legend =
        [LegendEntry::new("data", Mark::Dots, DATA_COLOUR)].into_iter().chain(fan_legend(Some(0)));
    let subtitle = if likelihood.is_some() { "predicted observations" } else { "predicted runs" };
    study.plot("bands.svg", subtitle, &Vec::from_iter(legend), &Vec::from_iter(panels), None)
}
