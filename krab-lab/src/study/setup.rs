//! Checks what all kinds of experiment ask for, before anything is run or written.

use std::sync::OnceLock;

use krab_core::Error;
use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::random::stream;
use krab_core::plugin::tasks::Pool;
use krab_io::plugin::errors::input_error;
use krab_io::plugin::provenance::{Resumed, recipe_of};
use rand::{Rng, RngExt};

use super::local_workers::LocalWorkers;
use super::param_files::ParamFiles;
use super::runner::Runner;
use crate::axis::{Axis, values_at};
use crate::experiment::Experiment;
use crate::factor::{Factor, with_values};
use crate::output::{Measures, OutputRequest};

/// More runs would take weeks, and are likely a typo.
pub const MAX_RUNS: u64 = 10_000_000;

/// At how many points of a design the model is declared, to learn which metrics it has.
pub(crate) const MAX_PROBES: u64 = 64;

/// Declaring a model allocates its layers, so beyond this many cells only one point is probed.
const MAX_CELLS_TO_PROBE: u64 = 1 << 24;

/// The batch sizes allowed. Smaller batches leave the methods nothing to rank, and larger ones are
/// likely a typo.
const BATCHES: std::ops::RangeInclusive<usize> = 4..=10_000;

/// An experiment whose options have been checked, and that is ready to run.
pub(crate) struct Setup<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(crate) runner: Runner,
    /// The outputs that were asked for, as indices into [`Measures::names`].
    pub(crate) asked: Vec<usize>,
    pub(crate) warnings: Vec<String>,
    pub(crate) pool: Pool,
    pub(super) param_files: ParamFiles,
    pub(super) local_workers: LocalWorkers,
}

impl Experiment {
    pub(crate) fn check_batch(&self) -> Result<(), Error> {
        let (least, most) = BATCHES.into_inner();
        match self.batch.filter(|batch| !BATCHES.contains(batch)) {
            Some(batch) => {
                Err(input_error(format!("--batch cannot be {batch}; give {least} to {most}")))
            }
            None => Ok(()),
        }
    }
    /// The number of runs for this many `points`. `None` stands for a count that has overflowed.
    pub(crate) fn runs_for(&self, points: Option<u64>) -> Result<u64, Error> {
        match points.and_then(|points| points.checked_mul(self.replicates)) {
            Some(0) => Err(input_error("--replicates cannot be 0; give 1 or more")),
            Some(runs @ ..=MAX_RUNS) => Ok(runs),
            runs => {
                let runs = runs.map_or("more than 10^19".to_owned(), |runs| runs.to_string());
                Err(input_error(format!(
                    "the experiment would take {runs} runs, over the limit of {MAX_RUNS}; give fewer values, samples or replicates"
                )))
            }
        }
    }
}

/// The seed of a replicate. It has at most 15 digits, which is all that spreadsheets keep.
pub(crate) fn derived_seed(seed: u64, replicate: u64) -> u64 {
    stream(seed, "replicate", replicate).next_u64() >> 16
}

impl<'a> Setup<'a> {
    /// For an experiment that draws its points from anywhere along `axes`.
    pub(crate) fn drawing_from(experiment: &'a Experiment, axes: &[Axis]) -> Result<Self, Error> {
        if axes.is_empty() {
            return Err(input_error("nothing is varied; add `--vary NAME=FROM:TO`"));
        }
        let mut rng = stream(0, "probes", 0);
        let probes = (0..MAX_PROBES).map(|nth| {
            let coordinates = axes.iter().map(|_| if nth < 2 { nth as f64 } else { rng.random() });
            values_at(axes, &Vec::from_iter(coordinates))
        });
        let factors = axes.iter().map(|axis| axis.factor.clone()).collect();
        let listed = axes
            .iter()
            .enumerate()
            .flat_map(|(index, axis)| axis.listed().iter().map(move |value| (index, value)));
        Self::new(experiment, factors, probes, axes.iter().map(Axis::extremes), listed)
    }

    /// `probes` are some of the experiment's points. `extremes` has an item for each factor: its
    /// least and greatest value, if it is a size. `listed` has the values that were given one by one,
    /// each with the index of its factor.
    pub(crate) fn new<'b>(
        experiment: &'a Experiment,
        factors: Vec<Factor>,
        probes: impl Iterator<Item = Vec<String>>,
        extremes: impl Iterator<Item = Option<[String; 2]>>,
        listed: impl Iterator<Item = (usize, &'b String)>,
    ) -> Result<Self, Error> {
        let &Experiment { ref model, series_every, keep, agent_limit, .. } = experiment;
        if series_every == Some(0) {
            return Err(input_error("--every cannot be 0; give 1 or more"));
        }
        experiment.format.require()?;
        let (calendar, param_files) =
            (model.settings.calendar()?, ParamFiles::new(model, &factors, listed)?);
        let pool = Pool::new(model.settings.threads)?;
        let models = probes
            .map(|values| with_values(model, &factors, &values))
            .collect::<Result<Vec<_>, _>>()?;
        let (sizes, ends): (Vec<_>, Vec<_>) = factors
            .iter()
            .zip(extremes)
            .filter_map(|(factor, ends)| Some((factor.clone(), ends?)))
            .unzip();
        let [least, most] = [0, 1].map(|end| {
            let values = Vec::from_iter(ends.iter().map(|ends| ends[end].clone()));
            with_values(model, &sizes, &values).map(|model| recipe_of(&model))
        });
        let (least, most) = (least?, most?);
        let (steps, agents) = ([least.steps, most.steps], most.agents as u64);
        let cells = u64::from(most.dim) * u64::from(most.dim_y);
        let saved = model.initial_state::<Resumed>().map(Resumed::step);
        if let Some(saved) = saved.filter(|&saved| saved >= steps[0]) {
            return Err(input_error(format!(
                "the checkpoint is at step {saved}, and STEPS is {}; STEPS counts from the first start, so give --steps above {saved}",
                steps[0]
            )));
        }
        let (metrics, is_whole): (Vec<_>, _) =
            pool.enter(|| metrics_of(&models, cells))?.into_iter().unzip();
        let is_asked_for = metrics.iter().map(|_| false.into()).collect();
        let measures = Measures {
            declared: metrics.clone(),
            metrics,
            is_whole,
            outputs: Vec::new(),
            steps: [saved.unwrap_or(0), steps[1]],
            least_steps: steps[0],
            calendar,
        };
        let runner = Runner {
            keep,
            is_asked_for,
            model: model.clone(),
            factors,
            measures,
            series_every,
            agent_limit,
            warnings: OnceLock::new(),
            later_warnings: OnceLock::new(),
        };
        let local_workers = LocalWorkers::new(
            &pool,
            experiment
                .communicator
                .as_ref()
                .map_or(1, |communicator| communicator.transport().ranks_on_host()),
            agents,
            cells,
        );
        let (asked, warnings) = Default::default();
        let mut setup =
            Self { experiment, runner, asked, warnings, pool, param_files, local_workers };
        setup.request_outputs().map(|()| setup)
    }

    fn request_outputs(&mut self) -> Result<(), Error> {
        self.asked.clear();
        self.runner.measures.outputs.clear();
        for request in &self.experiment.outputs {
            let index = self.runner.measures.request(request)?;
            self.asked.extend((!self.asked.contains(&index)).then_some(index));
        }
        Ok(())
    }

    /// Whether an output is this metric, or a statistic of it.
    pub(crate) fn is_named(&self, metric: &str) -> bool {
        let names_it = |request: &OutputRequest| matches!(request, OutputRequest::Named(text) if text.trim().split(':').next() == Some(metric));
        self.experiment.outputs.iter().any(names_it)
    }

    /// Stops recording the metrics that no output names, but for the `fitted` ones. It changes the
    /// indices of all outputs, so call it before adding any.
    pub(crate) fn record_only_outputs(&mut self, fitted: &[String]) -> Result<(), Error> {
        if fitted.is_empty() && self.experiment.outputs.is_empty() {
            return Err(input_error(
                "--only-outputs would leave out every metric; name some with --metric",
            ));
        }
        let Measures { metrics, is_whole, .. } = &self.runner.measures;
        let all = metrics.iter().cloned().zip(is_whole.iter().copied());
        let kept = all.filter(|(name, _)| self.is_named(name) || fitted.contains(name)).unzip();
        (self.runner.measures.metrics, self.runner.measures.is_whole) = kept;
        self.request_outputs()
    }

    /// The index and the name of each output to study: the ones asked for, or else all metrics.
    pub(crate) fn studied(&self) -> Vec<(usize, String)> {
        let all: Vec<_> = self.runner.measures.names().map(str::to_owned).enumerate().collect();
        if self.asked.is_empty() {
            all
        } else {
            self.asked.iter().map(|&index| all[index].clone()).collect()
        }
    }
}

/// The metrics that any of `models` has, and whether each is a whole number. A model that cannot be
/// declared is skipped, as its runs will report the error, unless all fail.
fn metrics_of(models: &[AnyModel], cells: u64) -> Result<Vec<(String, bool)>, Error> {
    let (mut all, mut refusals) = (Vec::<(String, bool)>::new(), Vec::new());
    for declared in models.iter().map(|model| model.metric_columns()) {
        for (name, is_whole) in declared.map_err(|error| refusals.push(error)).unwrap_or_default() {
            match all.iter_mut().find(|known| known.0 == name) {
                Some(known) => known.1 &= is_whole,
                None => all.push((name, is_whole)),
            }
        }
        if cells > MAX_CELLS_TO_PROBE && !all.is_empty() {
            break;
        }
    }
    let are_all_refused = refusals.len() == models.len();
    refusals.into_iter().find(|_| are_all_refused).map_or(Ok(all), Err)
}
