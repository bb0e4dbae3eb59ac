//! Calibration: searches for the parameters with the least loss. Each method is a [`Searcher`] that
//! proposes batches of points in the unit cube.

#[cfg(feature = "bayes")]
mod bayes;
mod cmaes;
mod genetic;
mod report;
mod space;

use std::path::PathBuf;

use krab_core::Error;
use krab_io::plugin::errors::input_error;
use serde_json::json;

use self::space::{SearchSpace, Searcher, Trial};
use crate::axis::{Axis, values_at};
use crate::experiment::{Experiment, Tally};
use crate::loss::Loss;
use crate::output::OutputRequest;
use crate::study::{RunSpec, Setup, Study, StudySpec, derived_seed};

/// A method of calibration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Search {
    /// The covariance matrix adaptation evolution strategy, with restarts. Best for real numbers.
    #[default]
    Cmaes,
    /// A genetic algorithm. Best with many choices and flags.
    Genetic,
    /// Bayesian optimisation, for few and costly runs. It needs the feature `bayes`.
    Bayes,
    /// Points drawn at random, to compare the others with.
    Random,
}

/// The loss that a calibration minimises.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "objective", alias = "fitness")]
pub enum Goal {
    /// The distance from a table shaped like `metrics.csv` or, with a [likelihood](Experiment::likelihood),
    /// the negative of its log-likelihood.
    Target(PathBuf),
    /// The output of this name, which may be a [custom one](Experiment::custom_output).
    Minimum(String),
}

/// What [`Experiment::calibrate`] has found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Calibration {
    /// The counts of its runs, its warnings and its files.
    pub tally: Tally,
    /// The name of each varied parameter and its best value, as `Parameters::set` takes them. It is
    /// empty if no point has a loss, or if the search was interrupted.
    pub best: Vec<(String, String)>,
    /// The mean loss of the replicates at the best point.
    pub loss: Option<f64>,
}

impl Experiment {
    /// Searches for the parameter values that minimise `goal`. It tries `budget` points, each with
    /// all replicates, and writes `runs.csv`, `best.toml` and `plot.svg`.
    #[doc(alias = "BehaviorSearch")]
    pub fn calibrate(
        &self,
        search: Search,
        goal: &Goal,
        budget: u64,
    ) -> Result<Calibration, Error> {
        let axes = Axis::all(&self.model, &self.varied)?;
        if budget == 0 {
            return Err(input_error("--budget cannot be 0; give 1 or more"));
        }
        let runs = self.runs_for(Some(budget))?;
        let mut setup = Setup::drawing_from(self, &axes)?;
        let space = SearchSpace { axes: &axes, seed: self.model.settings.seed };
        let (name, mut searcher) = self.searcher(search, space)?;
        let (loss, fitted, files) = match goal {
            Goal::Target(path) => {
                let loss = Loss::add(path, &mut setup, self.only_outputs)?;
                (loss.output, loss.fitted(), vec![("target", path.clone())])
            }
            Goal::Minimum(_) if self.likelihood.is_some() => {
                return Err(input_error(
                    "a likelihood needs data; give `Goal::Target`, or leave it out",
                ));
            }
            Goal::Minimum(name) => {
                if self.only_outputs {
                    setup.record_only_outputs(std::slice::from_ref(name))?;
                }
                let loss = setup.runner.measures.request(&OutputRequest::Named(name.clone()))?;
                (loss, vec![name.clone()], Vec::new())
            }
        };
        let mut method = json!({ "method": name, "batch": self.batch, "fitted": fitted });
        if let Some(likelihood) = self.likelihood {
            method["likelihood"] = json!(likelihood.to_string());
        }
        let study_spec = StudySpec {
            command: "calibrate",
            axes: &axes,
            method,
            files,
            extent: Some(("budget", budget)),
            runs,
        };
        let Some(mut study) = Study::open(setup, study_spec)? else {
            return Ok(Calibration::default());
        };

        let lookup = |trials: &[Trial], run: u64| {
            let (point, replicate) = ((run / self.replicates) as usize, run % self.replicates);
            (
                replicate,
                RunSpec {
                    seed: derived_seed(space.seed, replicate),
                    values: values_at(&axes, &trials[point].coordinates),
                },
            )
        };
        let mut trials = Vec::new();
        while trials.len() < budget as usize {
            let (known, batch) =
                (trials.len(), study.setup.pool.enter(|| searcher.propose(&trials)));
            trials.extend(
                batch
                    .into_iter()
                    .take(budget as usize - known)
                    .map(|coordinates| Trial { coordinates, loss: 0.0 }),
            );
            let runs = known as u64 * self.replicates..trials.len() as u64 * self.replicates;
            if study.run_missing(runs.clone(), &|run| lookup(&trials, run))?.is_break() {
                let tally = study.break_off(runs.end, &|run| lookup(&trials, run))?;
                return Ok(Calibration { tally, best: Vec::new(), loss: None });
            }
            for run in runs {
                let loss =
                    study.outcome(&lookup(&trials, run).1)?.value(loss).unwrap_or(f64::INFINITY);
                trials[(run / self.replicates) as usize].loss += loss / self.replicates as f64;
            }
        }
        let (best, loss) = report::write(&mut study, &axes, &trials)?.unzip();
        let tally = study.finish(&|run| lookup(&trials, run))?;
        Ok(Calibration { tally, best: best.unwrap_or_default(), loss })
    }

    fn searcher<'a>(
        &self,
        search: Search,
        space: SearchSpace<'a>,
    ) -> Result<(&'static str, Box<dyn Searcher + 'a>), Error> {
        self.check_batch()?;
        Ok(match search {
            Search::Cmaes => ("cmaes", Box::new(cmaes::Cmaes::new(space, self.batch))),
            Search::Genetic => ("genetic", Box::new(genetic::Genetic::new(space, self.batch))),
            Search::Random => ("random", Box::new(space)),
            #[cfg(feature = "bayes")]
            Search::Bayes => ("bayes", Box::new(bayes::Bayes::new(space, self.batch))),
            #[cfg(not(feature = "bayes"))]
            Search::Bayes => {
                return Err(input_error(
                    "this program cannot do Bayesian optimisation; build it with `--features bayes`",
                ));
            }
        })
    }
}
