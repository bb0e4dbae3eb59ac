//! What an experiment is asked to do, and how far it has come.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::ranks::Communicator;
use krab_core::{Error, Model, Parameters};
use krab_io::Format;
use krab_io::plugin::errors::input_error;
use krab_io::plugin::inputs::GivenTable;
use krab_io::plugin::runs::KeepOptions;

use crate::finished_run::FinishedRun;
use crate::likelihood::Likelihood;
use crate::output::OutputRequest;

pub(crate) type Watcher = dyn Fn(&Tally) -> ControlFlow<()> + Send + Sync;

/// Many runs of a model, as the commands `sweep`, `sensitivity`, `calibrate` and `infer` ask for them.
///
/// The model's settings hold for all that is not varied. Results go to a folder, and the same
/// experiment on the same folder makes only the runs that are missing.
///
/// ```
/// # use krab::prelude::*;
/// use krab::experiments::{Design, Experiment, Goal, Search};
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
/// # let (swept, fitted) = (folder.path().join("swept"), folder.path().join("fitted"));
/// let speeds = Experiment::new(&model, &swept).vary("speed", "0.5:1.5:0.5");
/// assert_eq!(speeds.replicates(2).sweep(&Design::Product)?.finished, 6);
///
/// let fit = Experiment::new(&model, &fitted)
///     .vary("speed", "0:10")
///     .custom_output("miss", |run| Ok((run.series("way")?[10].unwrap_or(0.0) - 42.0).abs()))
///     .calibrate(Search::Cmaes, &Goal::Minimum("miss".into()), 200)?;
/// assert!((fit.best[0].1.parse::<f64>()? - 4.2).abs() < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
#[doc(alias = "batch_run", alias = "BehaviorSpace")]
pub struct Experiment {
    pub(crate) model: AnyModel,
    pub(crate) folder: PathBuf,
    pub(crate) varied: Vec<(String, String)>,
    pub(crate) replicates: u64,
    pub(crate) outputs: Vec<OutputRequest>,
    pub(crate) series_every: Option<u64>,
    pub(crate) only_outputs: bool,
    pub(crate) varied_columns: bool,
    pub(crate) keep: KeepOptions,
    pub(crate) posterior: Option<PathBuf>,
    pub(crate) likelihood: Option<Likelihood>,
    pub(crate) priors: Vec<(String, String)>,
    pub(crate) particles: Option<u64>,
    pub(crate) format: Format,
    pub(crate) agent_limit: Option<usize>,
    pub(crate) batch: Option<usize>,
    pub(crate) overwrite: bool,
    pub(crate) rebuilt: bool,
    pub(crate) watcher: Arc<Watcher>,
    /// Files that the model's settings came from, and that must not be overwritten.
    pub(crate) settings_files: Vec<PathBuf>,
    /// What stands in for the files whose paths are these tables' labels.
    pub(crate) tables: Vec<GivenTable>,
    /// The ranks that share the runs.
    pub(crate) communicator: Option<Arc<Communicator>>,
}

/// The progress of an experiment, as counts of its runs, with its warnings and files.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(alias = "progress")]
pub struct Tally {
    /// The runs that the whole experiment takes.
    pub planned: u64,
    /// The runs that have an outcome.
    pub finished: u64,
    /// Whether the [watcher](Experiment::watch) has ended the experiment early.
    pub is_broken_off: bool,
    /// The finished runs that were made now, and not found in the folder.
    pub made: u64,
    /// The runs that ended with an error. They are counted when the experiment ends.
    pub failed: u64,
    /// The number and the error of the first run that failed.
    pub first_failure: Option<(u64, String)>,
    /// The runs that the model stopped before STEPS. They are counted when the experiment ends.
    pub stopped_early: u64,
    /// What was left out of files or results. Show it to the user.
    pub warnings: Vec<String>,
    /// The tables and plots that have been written.
    pub files: Vec<PathBuf>,
}

impl Experiment {
    /// An experiment on `model` that keeps its runs and results in `folder`.
    pub fn new<P: Parameters>(model: &Model<P>, folder: impl AsRef<Path>) -> Self {
        Self::on_any(AnyModel::new(model), folder.as_ref())
    }

    /// The table that stands in for the file at `path`, if any does.
    pub(crate) fn table_for(&self, path: &Path) -> Option<&GivenTable> {
        self.tables.iter().find(|table| table.label == path)
    }

    /// [`new`](Self::new) for a model whose type is erased.
    #[doc(hidden)]
    pub fn on_any(model: AnyModel, folder: &Path) -> Self {
        Self {
            model,
            folder: folder.to_owned(),
            varied: Vec::new(),
            replicates: 1,
            outputs: Vec::new(),
            series_every: None,
            only_outputs: false,
            varied_columns: false,
            keep: KeepOptions::default(),
            posterior: None,
            likelihood: None,
            priors: Vec::new(),
            particles: None,
            format: Format::Csv,
            agent_limit: None,
            batch: None,
            overwrite: false,
            rebuilt: false,
            watcher: Arc::new(|_| ControlFlow::Continue(())),
            settings_files: Vec::new(),
            tables: Vec::new(),
            communicator: None,
        }
    }

    /// Varies a parameter, or `agents`, `dim`, `dim-y` or `steps`, as `--vary NAME=VALUES` does.
    ///
    /// `values` is a list `10,20`, a range with a step `0.1:0.3:0.1`, or a range to draw from,
    /// `5:40` or `0.001:1:log`. A range of dates is `2026-03-01:2026-04-01`,
    /// or with a step in days after it. For a flag or a choice it may be empty, which means all its values.
    pub fn vary(mut self, name: &str, values: &str) -> Self {
        self.varied.push((name.to_owned(), values.to_owned()));
        self
    }

    /// Runs each point with this many seeds, which follow from the model's.
    #[doc(alias = "repetitions", alias = "iterations")]
    pub fn replicates(self, replicates: u64) -> Self {
        Self { replicates, ..self }
    }

    /// Names an output to study, as `--metric` does: `sheep`, `sheep:peak` or `sheep:mean:100:200`.
    ///
    /// Without any, the final values of all metrics are studied.
    #[doc(alias = "reporter")]
    pub fn output(mut self, output: &str) -> Self {
        self.outputs.push(OutputRequest::Named(output.to_owned()));
        self
    }

    /// Adds an output that `measure` computes from each finished run. NaN stands for no value.
    pub fn custom_output(
        mut self,
        name: &str,
        measure: impl Fn(&mut FinishedRun<'_>) -> Result<f64, Error> + Send + Sync + 'static,
    ) -> Self {
        self.outputs.push(OutputRequest::Custom(name.to_owned(), Arc::new(measure)));
        self
    }

    /// Leaves the metrics that no [`output`](Self::output) names out of all tables, so that they are
    /// never computed.
    pub fn only_outputs(self) -> Self {
        Self { only_outputs: true, ..self }
    }

    /// Also writes each run's metrics every so many steps, and at its first and last. A sweep then
    /// writes their quantiles over the replicates too.
    #[doc(alias = "data_collection_period")]
    pub fn series_every(self, steps: u64) -> Self {
        Self { series_every: Some(steps), ..self }
    }

    /// Also writes the logs, split counters, histograms and quantiles of all runs, in the folder `tables`.
    pub fn keep_tables(self) -> Self {
        Self { keep: KeepOptions { logs: true, ..self.keep }, ..self }
    }

    /// Also writes the agents of all runs at their last step, in the folder `tables`.
    pub fn keep_agents(self) -> Self {
        Self { keep: KeepOptions { final_agents: true, ..self.keep }, ..self }
    }

    /// Gives the series and the kept tables a column for each varied value.
    pub fn varied_columns(self) -> Self {
        Self { varied_columns: true, ..self }
    }

    /// Makes each replicate of a sweep draw its parameters from a `posterior.csv`, which
    /// [`infer`](Self::infer) has written. A replicate has the same draw at every point.
    pub fn posterior(self, file: impl AsRef<Path>) -> Self {
        Self { posterior: Some(file.as_ref().to_owned()), ..self }
    }

    /// Says how the data of a fit scatter around the model's metrics.
    pub fn likelihood(self, likelihood: Likelihood) -> Self {
        Self { likelihood: Some(likelihood), ..self }
    }

    /// Gives a varied parameter a prior for [`infer`](Self::infer), as `--prior NAME=PRIOR` does:
    /// `normal:MEAN:SD` or `gamma:MEAN:SD`. It is cut to the parameter's range.
    pub fn prior(mut self, name: &str, prior: &str) -> Self {
        self.priors.push((name.to_owned(), prior.to_owned()));
        self
    }

    /// Sets the effective sample size that [`infer`](Self::infer) keeps as it narrows its tolerance. The
    /// default is three times the square root of the runs so far.
    pub fn particles(self, particles: u64) -> Self {
        Self { particles: Some(particles), ..self }
    }

    /// Sets the format of the series and of the kept tables. The other tables are always CSV.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Ends a run with an error once it has more agents than this, long before memory runs out.
    pub fn agent_limit(self, agents: usize) -> Self {
        Self { agent_limit: Some(agents), ..self }
    }

    /// Sets how many points a calibration tries at a time, or an inference at least. More keep more cores busy.
    pub fn batch(self, points: usize) -> Self {
        Self { batch: Some(points), ..self }
    }

    /// An error for any option that `command` would ignore.
    pub(crate) fn require_options_of(&self, command: &str) -> Result<(), Error> {
        let options: [(_, _, &[_]); 4] = [
            ("posterior", self.posterior.is_some(), &["sweep"]),
            ("likelihood", self.likelihood.is_some(), &["calibrate", "infer"]),
            ("prior", !self.priors.is_empty(), &["infer"]),
            ("particles", self.particles.is_some(), &["infer"]),
        ];
        match options
            .into_iter()
            .find(|(_, is_given, commands)| *is_given && !commands.contains(&command))
        {
            Some((option, ..)) => {
                Err(input_error(format!("`{command}` takes no --{option}; leave it out")))
            }
            None => Ok(()),
        }
    }

    /// Replaces another experiment in the folder, which is otherwise refused.
    pub fn overwrite(self) -> Self {
        Self { overwrite: true, ..self }
    }

    /// Accepts the runs that another build of the program left in the folder, if this build repeats
    /// some of them exactly.
    pub fn rebuilt(self) -> Self {
        Self { rebuilt: true, ..self }
    }

    /// Calls `watcher` with the progress several times a second while runs are made. It may return
    /// `Break` to end the experiment early.
    #[doc(alias = "display_progress")]
    pub fn watch(
        self,
        watcher: impl Fn(&Tally) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { watcher: Arc::new(watcher), ..self }
    }
}
