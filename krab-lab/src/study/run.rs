//! Makes one run of an experiment.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::plugin::errors::catch;
use krab_core::plugin::front_end::{AnyModel, metric_columns};
use krab_core::plugin::state::Hasher;
use krab_core::{Error, ErrorKind, Metric, Simulation};
use krab_io::plugin::tables::StoredNumber;
use serde::{Deserialize, Serialize};

use crate::factor::{Factor, with_values};
use crate::output::{FinishedRun, Measures};

/// The error of a run that did not fit. It names neither sizes nor the step, which depend on what
/// else the machine was doing.
const TOO_LARGE: &str = "it outgrew the memory or a limit; repeat it alone to see where, \
                         or end such runs early with --agent-limit";

/// What identifies one run of an experiment: its seed and its values.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RunSpec {
    pub(crate) seed: u64,
    /// One for each factor.
    pub(crate) values: Vec<String>,
}

impl RunSpec {
    pub(super) fn key(&self) -> [u64; 2] {
        [0, 1].map(|half| Hasher::of(half, self))
    }
}

pub(crate) type ValueRow = Vec<Option<StoredNumber>>;

/// The result of one run, as the journal stores it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// One value for each of [`Measures::names`], unless the run has failed.
    pub(crate) values: ValueRow,
    pub(crate) state_hash: Option<String>,
    pub(crate) error: Option<String>,
    pub(crate) stopped_early: bool,
    /// Each recorded step, with the values of all metrics.
    pub(crate) series: Vec<(u64, ValueRow)>,
}

impl Outcome {
    pub(crate) fn value(&self, index: usize) -> Option<f64> {
        self.values.get(index)?.map(StoredNumber::to_f64)
    }

    pub(super) fn is_too_large(&self) -> bool {
        self.error.as_deref() == Some(TOO_LARGE)
    }
}

/// Makes single runs. It holds what all runs of an experiment have in common.
pub(crate) struct Runner {
    pub(crate) model: AnyModel,
    pub(crate) factors: Vec<Factor>,
    pub(crate) measures: Measures,
    pub(super) series_every: Option<u64>,
    pub(super) agent_limit: Option<usize>,
    /// The warnings of the first run that was set up. They are about input files, which all runs
    /// share.
    pub(super) warnings: OnceLock<Vec<String>>,
    /// Those of the first run that ended with any others. Each run words them a little differently.
    pub(super) later_warnings: OnceLock<Vec<String>>,
}

impl Runner {
    /// The STEPS of a run.
    pub(super) fn steps_of(&self, spec: &RunSpec) -> Result<u64, Error> {
        with_values(&self.model, &self.factors, &spec.values).map(|model| model.settings.steps)
    }

    /// Makes the run on the caller's thread pool. `None` if it was cancelled.
    pub(super) fn execute(
        &self,
        spec: &RunSpec,
        memory: u64,
        cancelled: &AtomicBool,
    ) -> Option<Outcome> {
        let mut series = Vec::new();
        let outcome = match catch(|| self.try_execute(spec, memory, cancelled, &mut series)) {
            Ok(outcome) => Outcome { series, ..outcome? },
            Err(error) if error.kind() == ErrorKind::Capacity => {
                Outcome { error: Some(TOO_LARGE.to_owned()), ..Outcome::default() }
            }
            Err(error) => Outcome { error: Some(error.to_string()), series, ..Outcome::default() },
        };
        Some(outcome)
    }

    fn try_execute(
        &self,
        spec: &RunSpec,
        memory: u64,
        cancelled: &AtomicBool,
        series: &mut Vec<(u64, ValueRow)>,
    ) -> Result<Option<Outcome>, Error> {
        let Measures { metrics, outputs, .. } = &self.measures;
        let mut model = with_values(&self.model, &self.factors, &spec.values)?;
        model.settings.seed = spec.seed;
        model.settings.memory_limit.get_or_insert(memory);
        let mut sim = model.build()?;
        let usual_warnings = self.warnings.get_or_init(|| sim.warnings().to_vec());
        let (first_step, steps) = (sim.steps_done(), model.settings.steps);
        // Parameters may decide which metrics there are.
        let declared = metric_columns(&sim);
        let metric =
            |sim: &mut Simulation, name: &String| match declared.iter().any(|one| one.0 == *name) {
                true => sim.metric(name),
                false => Ok(Metric::Undefined),
            };
        let row = |sim: &mut Simulation| -> Result<ValueRow, Error> {
            metrics.iter().map(|name| metric(sim, name).map(number)).collect()
        };
        let mut traced: Vec<_> =
            outputs.iter().flat_map(|one| one.traced_metrics.clone()).collect();
        traced.sort_unstable();
        traced.dedup();
        let mut traces = vec![Vec::new(); metrics.len()];
        let mut observe = |sim: &mut Simulation| {
            self.require_within_limit(sim)?;
            for &index in &traced {
                traces[index].push(metric(sim, &metrics[index])?.to_f64());
            }
            let step = sim.steps_done();
            let is_end = step == first_step || step == steps || sim.is_stopped();
            if self.series_every.is_some_and(|every| is_end || step.is_multiple_of(every)) {
                series.push((step, row(sim)?));
            }
            Ok(if cancelled.load(Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            })
        };
        if observe(&mut sim)?.is_continue() {
            sim.run_with(steps.saturating_sub(first_step), observe)?;
        }
        if cancelled.load(Relaxed) {
            return Ok(None);
        }
        let (mut values, state_hash) = (row(&mut sim)?, Some(sim.state_hash()?.to_string()));
        if sim.warnings().iter().any(|warning| !usual_warnings.contains(warning)) {
            self.later_warnings.get_or_init(|| sim.warnings().to_vec());
        }
        let stopped_early = sim.steps_done() < steps;
        let mut run = FinishedRun { sim: &mut sim, metrics, traces, first_step, steps };
        for output in outputs {
            values.push(StoredNumber::real((output.measure)(&mut run)?));
        }
        Ok(Some(Outcome { values, state_hash, stopped_early, ..Outcome::default() }))
    }

    fn require_within_limit(&self, sim: &Simulation) -> Result<(), Error> {
        let (agents, step) = (sim.agent_count(), sim.steps_done());
        match self.agent_limit {
            Some(limit) if agents > limit => Err(Error::new(
                ErrorKind::Model,
                format!("it has {agents} agents at step {step}, over the --agent-limit of {limit}"),
            )),
            _ => Ok(()),
        }
    }
}

fn number(metric: Metric) -> Option<StoredNumber> {
    match metric {
        Metric::Integer(integer) => StoredNumber::whole(integer),
        other => StoredNumber::real(other.to_f64()?),
    }
}
