//! Sensitivity analysis: which parameters an output depends on, by Sobol's or Morris's method.
//!
//! The seed counts as one more factor, after the varied ones. So every sample measures the noise,
//! even with one replicate.

mod morris;
mod report;
mod sobol;

use krab_core::Error;
use krab_core::plugin::random::stream;
use krab_io::plugin::errors::input_error;
use serde_json::json;

use crate::axis::{Axis, values_at};
use crate::experiment::{Experiment, Tally};
use crate::statistics::{Estimate, bootstrap, mean};
use crate::study::{RunLookup, RunSpec, Setup, Study, StudySpec, derived_seed};

/// A method of sensitivity analysis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Analysis {
    /// Shares of the variance: the indices `first_order` and `total`.
    #[default]
    Sobol,
    /// Screening by elementary effects, with fewer runs: the indices `mu_star`, `sigma` and `mu`.
    Morris,
}

/// What [`Experiment::sensitivity`] has found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sensitivity {
    /// The counts of its runs, its warnings and its files.
    pub tally: Tally,
    /// One for each output. It is empty if the analysis was interrupted.
    pub outputs: Vec<Variation>,
}

/// The sensitivity of one output: its variance, and how much each parameter contributes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variation {
    /// The output's name.
    pub output: String,
    /// How many samples it rests on.
    pub samples: u64,
    /// How many more were left out, as one of their runs failed or gave no value.
    pub left_out: u64,
    /// The output's mean.
    pub mean: Option<Estimate>,
    /// Its variance.
    pub variance: Option<Estimate>,
    /// The share of the variance that would remain with all parameters fixed.
    pub seed_share: Option<Estimate>,
    /// One for each parameter, and then one for `seed`.
    pub influences: Vec<Influence>,
}

/// The sensitivity indices of one parameter, for one output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Influence {
    /// The parameter's name.
    pub parameter: String,
    /// The indices that the [`Analysis`] names, in that order.
    pub indices: Vec<(&'static str, Option<Estimate>)>,
}

impl Influence {
    /// The index of this name, if it could be estimated.
    pub fn index(&self, name: &str) -> Option<Estimate> {
        self.indices.iter().find(|index| index.0 == name)?.1
    }
}

/// A method of analysis. It works in samples: a few points each, whose outputs are compared.
trait Method {
    fn name(&self) -> &'static str;

    /// The names of its indices. The first two are plotted.
    fn index_names(&self) -> &'static [&'static str];

    fn points_per_sample(&self) -> usize;

    /// The `nth` point of a sample, in the unit cube, and whether it runs with the sample's second
    /// seed.
    fn point(&self, sample: u64, nth: usize) -> (Vec<f64>, bool);

    /// Picks from a sample's `outputs` the ones that estimate the overall variance, and the pair
    /// whose points differ only in their seed.
    fn variance_points_and_seed_pair(&self, outputs: &[f64]) -> (Vec<f64>, [f64; 2]);

    /// What one sample adds to the means that the indices follow from.
    fn terms(&self, sample: u64, outputs: &[f64]) -> Vec<f64>;

    /// The indices, factor by factor, from the `means` of the terms over this many `samples`.
    fn indices(&self, means: &[f64], variance: f64, samples: f64) -> Vec<f64>;
}

impl Experiment {
    /// Estimates how much each varied parameter, and the seed, matters to each output. Writes
    /// `runs.csv`, `indices.csv`, `variance.csv` and `plot.svg`.
    ///
    /// With k parameters, a sample takes k + 3 runs for Sobol and k + 2 for Morris, for each replicate.
    pub fn sensitivity(&self, analysis: Analysis, samples: u64) -> Result<Sensitivity, Error> {
        let (axes, seed) = (Axis::all(&self.model, &self.varied)?, self.model.settings.seed);
        if samples < 2 {
            return Err(input_error(format!("--samples cannot be {samples}; give 2 or more")));
        }
        let method: Box<dyn Method + '_> = match analysis {
            Analysis::Sobol => Box::new(sobol::Sobol::new(axes.len(), samples, seed)?),
            Analysis::Morris => Box::new(morris::Morris { axes: &axes, seed }),
        };
        let width = method.points_per_sample() as u64;
        let runs = self.runs_for(samples.checked_mul(width))?;
        let study_spec = StudySpec {
            command: "sensitivity",
            axes: &axes,
            method: json!({ "method": method.name() }),
            files: Vec::new(),
            extent: Some(("samples", samples)),
            runs,
        };
        let mut setup = Setup::drawing_from(self, &axes)?;
        if self.only_outputs {
            setup.record_only_outputs(&[])?;
        }
        let Some(mut study) = Study::open(setup, study_spec)? else {
            return Ok(Sensitivity::default());
        };
        let lookup = |run: u64| {
            let (point, replicate) = (run / self.replicates, run % self.replicates);
            let (coordinates, is_second) = method.point(point / width, (point % width) as usize);
            let seed = derived_seed(
                derived_seed(seed, replicate),
                2 * (point / width) + u64::from(is_second),
            );
            (replicate, RunSpec { seed, values: values_at(&axes, &coordinates) })
        };
        if study.run_missing(0..runs, &lookup)?.is_break() {
            return Ok(Sensitivity { tally: study.break_off(runs, &lookup)?, outputs: Vec::new() });
        }
        let studied = study.setup.studied();
        let values = point_means(&study, &studied, samples * width, &lookup)?;
        let factors: Vec<_> =
            study.factor_columns(&["seed"]).into_iter().chain(["seed".to_owned()]).collect();
        let outputs = studied.into_iter().zip(values);
        let outputs: Vec<_> = outputs
            .map(|((_, name), values)| analyse(&*method, name, &values, &factors, seed))
            .collect();
        report::write(&mut study, method.index_names(), &outputs)?;
        Ok(Sensitivity { tally: study.finish(&lookup)?, outputs })
    }
}

/// For each output, its mean at each point. That is NaN if a replicate has no value.
fn point_means(
    study: &Study<'_>,
    studied: &[(usize, String)],
    points: u64,
    lookup: RunLookup<'_>,
) -> Result<Vec<Vec<f64>>, Error> {
    let replicates = study.setup.experiment.replicates;
    let mut means = vec![vec![0.0; points as usize]; studied.len()];
    for run in 0..points * replicates {
        let outcome = study.outcome(&lookup(run).1)?;
        for (means, (index, _)) in means.iter_mut().zip(studied) {
            means[(run / replicates) as usize] +=
                outcome.value(*index).unwrap_or(f64::NAN) / replicates as f64;
        }
    }
    Ok(means)
}

fn analyse(
    method: &dyn Method,
    output: String,
    values: &[f64],
    factors: &[String],
    seed: u64,
) -> Variation {
    let all = (0..).zip(values.chunks(method.points_per_sample()));
    let complete: Vec<_> =
        all.clone().filter(|(_, sample)| sample.iter().all(|value| value.is_finite())).collect();
    // Products of values far from 0 would drown their differences.
    let centre =
        mean(&Vec::from_iter(complete.iter().flat_map(|(_, sample)| sample.iter().copied())))
            .unwrap_or(0.0);
    let rows = complete.iter().map(|&(sample, outputs)| {
        let outputs: Vec<_> = outputs.iter().map(|value| value - centre).collect();
        let (spread, [one, reseeded]) = method.variance_points_and_seed_pair(&outputs);
        let moment = |power| {
            spread.iter().map(|value| libm::pow(*value, power)).sum::<f64>() / spread.len() as f64
        };
        [
            vec![moment(1.0), moment(2.0), (one - reseeded) * (one - reseeded) / 2.0],
            method.terms(sample, &outputs),
        ]
        .concat()
    });
    let statistics = |means: &[f64]| {
        let variance = (means[1] - means[0] * means[0]).max(0.0);
        let indices = method.indices(&means[3..], variance, complete.len() as f64);
        [vec![centre + means[0], variance, means[2] / variance], indices].concat()
    };
    let estimates = match complete.len() {
        0 | 1 => Vec::new(),
        _ => bootstrap(&Vec::from_iter(rows), &mut stream(seed, "bootstrap", 0), statistics),
    };
    let mut estimates = estimates.into_iter();
    let mut next = || estimates.next().flatten();
    let (mean, variance, seed_share) = (next(), next(), next());
    let influences = factors.iter().map(|factor| Influence {
        parameter: factor.clone(),
        indices: method.index_names().iter().map(|&name| (name, next())).collect(),
    });
    let (samples, left_out) = (complete.len() as u64, (all.count() - complete.len()) as u64);
    Variation {
        output,
        samples,
        left_out,
        mean,
        variance,
        seed_share,
        influences: influences.collect(),
    }
}
