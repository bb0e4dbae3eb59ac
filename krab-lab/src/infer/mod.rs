//! Bayesian inference: finds which parameter values are plausible, given data and priors.

mod plot;
mod posterior;
mod prediction;
mod prior;
mod proposal;
mod sampler;
mod tables;

use std::path::Path;

use krab_core::Error;
use krab_core::plugin::random::stream;
use krab_io::plugin::errors::input_error;
use serde_json::{Value, json};

pub use self::posterior::Marginal;
use self::posterior::{Draw, Posterior};
use self::prior::{Prior, normal_cdf};
use self::sampler::Sampler;
use self::tables::Generation;
use crate::axis::{Axis, values_at};
use crate::experiment::{Experiment, Tally};
use crate::loss::Loss;
use crate::study::{RunLookup, RunSpec, Setup, Study, StudySpec, derived_seed};

/// A generation has at least this many runs, and this many for each parameter.
const LEAST_RUNS: u64 = 100;
const RUNS_PER_PARAMETER: u64 = 25;

/// It also has at least the runs so far, divided by this. So a large budget takes few generations.
const GROWTH: u64 = 5;

/// The predicted bands have at most about this many steps, unless a series is asked for.
const MAX_BAND_STEPS: u64 = 500;

/// Above this tolerance, intervals from a likelihood are a tenth or more too wide.
const NOTABLE_TOLERANCE: f64 = 1.2;

/// What [`Experiment::infer`] has found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(alias = "posterior")]
pub struct Inference {
    /// The counts of its runs, its warnings and its files.
    pub tally: Tally,
    /// The posterior of each varied parameter. It is empty if no run has a loss, or if the inference
    /// was interrupted.
    pub marginals: Vec<Marginal>,
    /// How many independent draws the weighted sample is worth.
    pub effective_sample_size: f64,
    /// The greatest loss that a run in the sample may have, so that 0 is exact. With a likelihood, it is
    /// what the log-likelihood was divided by, so that 1 is exact.
    pub tolerance: Option<f64>,
}

impl Experiment {
    /// Samples the posterior of the varied parameters given the data in `target`, with `budget` runs.
    /// It uses sequential Monte Carlo approximate Bayesian computation (ABC-SMC). Each range is a
    /// uniform or log-uniform prior, unless it is given a [`prior`](Self::prior).
    ///
    /// It writes `posterior.csv`, `summary.csv`, `generations.csv`, `bands.csv` and `runs.csv`, and
    /// the plots `plot.svg` and `bands.svg`.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// use krab::experiments::{Experiment, Likelihood};
    ///
    /// #[derive(Parameters, Clone)]
    /// struct Params {
    ///     #[param(default = 1.0)]
    ///     speed: f64,
    /// }
    ///
    /// let model = Model::new("cart", |sim, _: &Params| {
    ///     sim.metric("way", |clock: Res<Clock>, params: Res<Params>| clock.time() * params.speed);
    /// });
    /// # let folder = tempfile::tempdir()?;
    /// # let (data, out) = (folder.path().join("way.csv"), folder.path().join("fit"));
    /// std::fs::write(&data, "step,way\n10,42\n")?;
    /// let experiment = Experiment::new(&model.steps(10), &out).vary("speed", "0:10");
    /// let fit = experiment.likelihood(Likelihood::Normal(Some(2.0))).infer(&data, 1000)?;
    /// let speed = &fit.marginals[0];
    /// assert!((speed.mean - 4.2).abs() < 0.03 && (speed.sd - 0.2).abs() < 0.03);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "ABC", alias = "pyABC")]
    pub fn infer(&self, target: impl AsRef<Path>, budget: u64) -> Result<Inference, Error> {
        let (axes, target) = (Axis::all(&self.model, &self.varied)?, target.as_ref());
        let priors = Prior::all(&axes, &self.priors)?;
        self.check_inference(budget)?;
        let mut setup = Setup::drawing_from(self, &axes)?;
        let loss = Loss::add(target, &mut setup, true)?;
        let [first, last] = setup.runner.measures.steps;
        setup.runner.series_every.get_or_insert((last - first).div_ceil(MAX_BAND_STEPS).max(1));
        let method = json!({
            "fitted": loss.fitted(),
            "likelihood": self.likelihood.map(|likelihood| likelihood.to_string()),
            "priors": Value::from_iter(self.priors.iter().map(|(name, prior)| (name, prior.trim()))),
            "batch": self.batch,
            "particles": self.particles,
        });
        let (files, extent) = (vec![("target", target.to_owned())], Some(("budget", budget)));
        let study_spec =
            StudySpec { command: "infer", axes: &axes, method, files, extent, runs: budget };
        let Some(mut study) = Study::open(setup, study_spec)? else {
            return Ok(Inference::default());
        };

        let seed = study.seed;
        let spec = |tried: &[Vec<f64>], run: u64| {
            (
                0,
                RunSpec {
                    seed: derived_seed(seed, run),
                    values: values_at(&axes, &tried[run as usize]),
                },
            )
        };
        let (mut sampler, mut tried, mut generations) =
            (Sampler::new(self.likelihood.is_some()), Vec::new(), Vec::new());
        while (tried.len() as u64) < budget {
            let (first, proposal) = (tried.len() as u64, sampler.proposal());
            let runs = first..budget.min(first + self.generation_size(first, axes.len()));
            let points = Vec::from_iter(
                runs.clone().map(|run| proposal.draw(axes.len(), &mut stream(seed, "infer", run))),
            );
            let coordinates = |point: &Vec<f64>| {
                priors
                    .iter()
                    .zip(point)
                    .map(|(prior, &score)| prior.quantile(normal_cdf(score)))
                    .collect()
            };
            tried.extend(points.iter().map(coordinates));
            let lookup = |run| spec(&tried, run);
            if study.run_missing(runs.clone(), &lookup)?.is_break() {
                return Ok(Inference {
                    tally: study.break_off(runs.end, &lookup)?,
                    ..Inference::default()
                });
            }
            let made = runs.clone().zip(points).map(|(run, point)| {
                Ok((run, point, study.outcome(&lookup(run).1)?.value(loss.output)))
            });
            let wanted =
                self.particles.map_or(3.0 * (runs.end as f64).sqrt(), |particles| particles as f64);
            sampler.add(proposal, made.collect::<Result<_, Error>>()?, wanted);
            generations.push(Generation {
                runs: runs.end,
                tolerance: sampler.tolerance,
                effective_size: sampler.effective_size(),
            });
        }

        tables::write_generations(&mut study, &generations)?;
        let lookup = |run| spec(&tried, run);
        let draws = sampler.sample().map(|(run, weight)| Draw {
            run,
            coordinates: tried[run as usize].clone(),
            weight,
        });
        let found = report(
            &mut study,
            Posterior::new(&axes, &priors, draws),
            sampler.tolerance,
            &loss,
            &lookup,
        )?;
        Ok(Inference { tally: study.finish(&lookup)?, ..found })
    }

    fn check_inference(&self, budget: u64) -> Result<(), Error> {
        if self.replicates != 1 {
            return Err(input_error(
                "`infer` gives each run values of its own; leave out --replicates, and raise --budget",
            ));
        }
        if budget == 0 {
            return Err(input_error("--budget cannot be 0; give 1 or more"));
        }
        if let Some(particles) =
            self.particles.filter(|&particles| particles < 2 || 2 * particles > budget)
        {
            return Err(input_error(format!(
                "--particles cannot be {particles}; give 2 or more, and at most half of --budget"
            )));
        }
        self.check_batch().and(self.runs_for(Some(budget))).map(drop)
    }

    /// It must not depend on the budget, so that a larger budget goes on from a smaller one.
    fn generation_size(&self, runs_so_far: u64, parameters: usize) -> u64 {
        let usual = LEAST_RUNS.max(RUNS_PER_PARAMETER * parameters as u64);
        self.batch.map_or(usual, |batch| batch as u64).max(runs_so_far / GROWTH)
    }
}

/// Writes the results, and gives all but the tally.
fn report(
    study: &mut Study<'_>,
    posterior: Option<Posterior<'_>>,
    tolerance: f64,
    loss: &Loss,
    lookup: RunLookup<'_>,
) -> Result<Inference, Error> {
    let Some(posterior) = posterior else {
        study
            .tally
            .warnings
            .push("there is no posterior, as no run has a loss; see runs.csv".to_owned());
        return Ok(Inference::default());
    };
    let (marginals, effective_sample_size) = (posterior.marginals(), posterior.effective_size());
    tables::write_sample(study, &posterior)?;
    tables::write_summary(study, &marginals, effective_sample_size)?;
    plot::draw(study, &posterior)?;
    prediction::write(study, &posterior, loss, lookup)?;
    if tolerance.is_infinite() {
        study.tally.warnings.push("too few runs have a loss to choose among them, so the sample follows the prior; raise --budget".to_owned());
    } else if study.setup.experiment.likelihood.is_some() && tolerance > NOTABLE_TOLERANCE {
        study.tally.warnings.push(format!(
            "under the full likelihood the sample would collapse, so the log-likelihood is divided by {tolerance:.1}, which widens the intervals; raise --budget, or give a likelihood that allows more noise"
        ));
    }
    study.tally.warnings.extend(posterior.warnings());
    Ok(Inference {
        tally: Tally::default(),
        marginals,
        effective_sample_size,
        tolerance: Some(tolerance).filter(|size| size.is_finite()),
    })
}
