//! How far a run is from the target: a distance, or the negative of a log-likelihood.

use std::path::Path;
use std::sync::Arc;

use krab_core::Error;

use crate::finished_run::FinishedRun;
use crate::likelihood::{Likelihood, SeriesLikelihood};
use crate::output::{Measure, Measures, Output};
use crate::statistics::{mean, standard_deviation};
use crate::study::Setup;
use crate::target::{Observed, read_target};

/// The residual, in units of the metric's scale, where the data have a value and the run has none.
const RESIDUAL_IF_UNDEFINED: f64 = 10.0;

/// A target, and the outputs that compare each run with it.
pub(super) struct Loss {
    /// The index of the output `loss`.
    pub(super) output: usize,
    pub(super) columns: Arc<[Observed]>,
    /// If the size of the noise is estimated, the index of its output for each column.
    pub(super) noise_outputs: Vec<usize>,
}

impl Loss {
    /// Reads the target, and adds the outputs. If `only` is true, runs record no other metrics than
    /// those that are fitted or named.
    pub(super) fn add(path: &Path, setup: &mut Setup<'_>, only: bool) -> Result<Self, Error> {
        let columns: Arc<[Observed]> = read_target(path, setup)?.into();
        if only {
            setup.record_only_outputs(&names(&columns))?;
        }
        let measures = &mut setup.runner.measures;
        let (measure, noise_outputs) = match setup.experiment.likelihood {
            Some(likelihood) => negative_log_likelihood(likelihood, &columns, measures)?,
            None => (distance(columns.clone()), Vec::new()),
        };
        let is_taken = measures.names().any(|name| name == "loss");
        let name = if is_taken { "calibration_loss" } else { "loss" }.to_owned();
        let traced_metrics = columns.iter().map(|column| column.metric).collect();
        Ok(Self {
            output: measures.add(Output { name, traced_metrics, measure })?,
            columns,
            noise_outputs,
        })
    }

    /// The names of the metrics that are fitted.
    pub(super) fn fitted(&self) -> Vec<String> {
        names(&self.columns)
    }
}

fn names(columns: &[Observed]) -> Vec<String> {
    columns.iter().map(|column| column.name.clone()).collect()
}

/// The divisor that makes the residuals of different metrics comparable.
fn scale(column: &Observed) -> f64 {
    let sizes = [standard_deviation(&column.values), mean(&column.values).map(f64::abs)];
    sizes.into_iter().flatten().find(|&size| size > 0.0).unwrap_or(1.0)
}

fn mean_square(column: &Observed, run: &FinishedRun<'_>, scale: f64) -> f64 {
    let residuals = column.steps.iter().zip(&column.values).map(|(&step, value)| {
        run.value_at(column.metric, step)
            .map_or(RESIDUAL_IF_UNDEFINED, |made| (made - value) / scale)
    });
    residuals.map(|residual| residual * residual).sum::<f64>() / column.values.len() as f64
}

fn distance(columns: Arc<[Observed]>) -> Arc<Measure> {
    let scales = Vec::from_iter(columns.iter().map(scale));
    Arc::new(move |run| {
        let sum: f64 = columns
            .iter()
            .zip(&scales)
            .map(|(column, &scale)| mean_square(column, run, scale))
            .sum();
        Ok((sum / columns.len() as f64).sqrt())
    })
}

/// Also adds an output for each size of the noise that is estimated, and gives their indices.
fn negative_log_likelihood(
    likelihood: Likelihood,
    columns: &Arc<[Observed]>,
    measures: &mut Measures,
) -> Result<(Arc<Measure>, Vec<usize>), Error> {
    let each = columns.iter().map(|column| {
        SeriesLikelihood::new(likelihood, &column.name, column.values.clone(), scale(column))
    });
    let (each, observed) = (each.collect::<Result<Vec<_>, _>>()?, columns.clone());
    // A run that lacks a value has no likelihood.
    let evaluate = Arc::new(move |run: &FinishedRun<'_>, index: usize| {
        let Observed { metric, steps, .. } = &observed[index];
        let values: Option<Vec<_>> =
            steps.iter().map(|&step| run.value_at(*metric, step)).collect();
        values.map_or((f64::NAN, f64::NAN), |values| each[index].evaluate(&values))
    });
    let mut noise_outputs = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let (Some(unknown), evaluate) = (likelihood.unknown(), evaluate.clone()) else { break };
        let measure = Arc::new(move |run: &mut FinishedRun<'_>| Ok(evaluate(run, index).1));
        let name = format!("{}_{unknown}", column.name);
        noise_outputs.push(measures.add(Output { name, traced_metrics: Vec::new(), measure })?);
    }
    let count = columns.len();
    Ok((
        Arc::new(move |run| Ok((0..count).map(|index| -evaluate(run, index).0).sum())),
        noise_outputs,
    ))
}
