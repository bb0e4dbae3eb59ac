//! Makes one run of an experiment.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::plugin::errors::catch;
use krab_core::plugin::front_end::{AnyModel, has_counters, metric_columns, with_counters_at_zero};
use krab_core::{Error, ErrorKind, Metric, Simulation};
use krab_io::plugin::runs::{KeepOptions, TableKeeper};
use krab_io::plugin::tables::StoredNumber;

use super::run::{MadeRun, Outcome, RunSpec, TOO_LARGE, ValueRow};
use crate::factor::{Factor, with_values};
use crate::finished_run::{FinishedRun, Trace};
use crate::output::Measures;

/// Makes single runs. It holds what all runs of an experiment have in common.
pub(crate) struct Runner {
    pub(crate) model: AnyModel,
    pub(crate) factors: Vec<Factor>,
    pub(crate) measures: Measures,
    pub(crate) series_every: Option<u64>,
    pub(super) keep: KeepOptions,
    pub(super) agent_limit: Option<usize>,
    /// For each declared metric, whether a custom output has asked for its series.
    pub(super) is_asked_for: Vec<AtomicBool>,
    /// The warnings of the first run that was set up. They are about input files, which all runs
    /// share.
    pub(super) warnings: OnceLock<Vec<String>>,
    /// Those of the first run that ended with any others. Each run words them a little differently.
    pub(super) later_warnings: OnceLock<Vec<String>>,
}

type Observer<'a> = dyn FnMut(&mut Simulation) -> Result<(), Error> + Send + 'a;

/// The metrics that one run has, as parameters may decide which there are.
struct OwnMetrics(Vec<(String, bool)>);

impl OwnMetrics {
    fn value(&self, sim: &mut Simulation, name: &str) -> Result<Metric, Error> {
        if self.0.iter().any(|one| one.0 == name) {
            sim.metric(name)
        } else {
            Ok(Metric::Undefined)
        }
    }

    fn row(&self, sim: &mut Simulation, names: &[String]) -> Result<ValueRow, Error> {
        names.iter().map(|name| self.value(sim, name).map(number)).collect()
    }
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
    ) -> Option<MadeRun> {
        let mut series = Vec::new();
        let made = catch(|| self.try_execute(spec, memory, cancelled, &mut series));
        let (error, series) = match made {
            _ if cancelled.load(Relaxed) => return None,
            Ok(MadeRun { outcome, tables }) => {
                return Some(MadeRun { outcome: Outcome { series, ..outcome }, tables });
            }
            Err(error) if error.kind() == ErrorKind::Capacity => (TOO_LARGE.to_owned(), Vec::new()),
            Err(error) => (error.to_string(), series),
        };
        Some(MadeRun {
            outcome: Outcome { error: Some(error), series, ..Outcome::default() },
            tables: Vec::new(),
        })
    }

    fn try_execute(
        &self,
        spec: &RunSpec,
        memory: u64,
        cancelled: &AtomicBool,
        series: &mut Vec<(u64, ValueRow)>,
    ) -> Result<MadeRun, Error> {
        let Measures { declared, metrics, outputs, .. } = &self.measures;
        let mut model = with_values(&self.model, &self.factors, &spec.values)?;
        model.settings.seed = spec.seed;
        let memory = *model.settings.memory_limit.get_or_insert(memory);
        let mut sim = model.build()?;
        let usual_warnings = self.warnings.get_or_init(|| sim.warnings().to_vec());
        let (first_step, steps, own) =
            (sim.steps_done(), model.settings.steps, OwnMetrics(metric_columns(&sim)));
        let keeps = self.keep != KeepOptions::default();
        let mut keeper = keeps
            .then(|| TableKeeper::new(&mut sim, self.keep, self.series_every, memory))
            .transpose()?;
        let mut observe = |sim: &mut Simulation| {
            let step = sim.steps_done();
            let is_end = step == first_step || step == steps || sim.is_stopped();
            if self.series_every.is_some_and(|every| is_end || step.is_multiple_of(every)) {
                series.push((step, own.row(sim, metrics)?));
            }
            keeper.as_mut().map_or(Ok(()), |keeper| keeper.record(sim))
        };
        let is_needed = |&index: &usize| {
            self.is_asked_for[index].load(Relaxed)
                || outputs.iter().any(|one| one.traced_metrics.contains(&index))
        };
        let traced = Vec::from_iter((0..declared.len()).filter(is_needed));
        let traces = Vec::from_iter(declared.iter().map(|_| OnceLock::new()));
        for (&index, trace) in traced.iter().zip(self.run_and_trace(
            &mut sim,
            steps,
            &traced,
            cancelled,
            &mut observe,
        )?) {
            _ = traces[index].set(trace);
        }

        let (mut values, state_hash) =
            (own.row(&mut sim, metrics)?, Some(sim.state_hash()?.to_string()));
        let tables = keeper.map(|keeper| keeper.finish(&mut sim)).transpose()?.unwrap_or_default();
        if sim.warnings().iter().any(|warning| !usual_warnings.contains(warning)) {
            self.later_warnings.get_or_init(|| sim.warnings().to_vec());
        }
        let stopped_early = sim.steps_done() < steps;
        let after_stop = match stopped_early && self.series_every.is_some() && has_counters(&sim) {
            true => with_counters_at_zero(&mut sim, |sim| own.row(sim, metrics))?,
            false => Vec::new(),
        };
        let retrace = |index: usize| {
            self.is_asked_for[index].store(true, Relaxed);
            Ok(self
                .run_and_trace(&mut model.build()?, steps, &[index], cancelled, &mut |_| Ok(()))?
                .remove(0))
        };
        let mut run = FinishedRun {
            sim: &mut sim,
            metrics: declared,
            traces,
            retrace: &retrace,
            first_step,
            steps,
        };
        for output in outputs {
            values.push(StoredNumber::real((output.measure)(&mut run)?));
        }
        Ok(MadeRun {
            outcome: Outcome {
                values,
                state_hash,
                stopped_early,
                after_stop,
                ..Outcome::default()
            },
            tables,
        })
    }

    /// Runs `sim` up to `steps`, and gives a trace for each of the `traced` among the declared metrics.
    /// `observe` sees the first step and every later one.
    fn run_and_trace(
        &self,
        sim: &mut Simulation,
        steps: u64,
        traced: &[usize],
        cancelled: &AtomicBool,
        observe: &mut Observer<'_>,
    ) -> Result<Vec<Trace>, Error> {
        let own = OwnMetrics(metric_columns(sim));
        let value = |sim: &mut Simulation, index: usize| {
            own.value(sim, &self.measures.declared[index]).map(Metric::to_f64)
        };
        let mut traces = Vec::from_iter(traced.iter().map(|_| Trace::default()));
        let mut after_step = |sim: &mut Simulation| {
            self.require_within_limit(sim)?;
            for (trace, &index) in traces.iter_mut().zip(traced) {
                trace.values.push(value(sim, index)?);
            }
            observe(sim)?;
            match cancelled.load(Relaxed) {
                true => Err(Error::new(ErrorKind::Model, "the experiment was ended")),
                false => Ok(ControlFlow::Continue(())),
            }
        };
        _ = after_step(sim)?;
        sim.run_with(steps.saturating_sub(sim.steps_done()), after_step)?;
        if sim.steps_done() < steps && has_counters(sim) {
            for (trace, &index) in traces.iter_mut().zip(traced) {
                let later = with_counters_at_zero(sim, |sim| value(sim, index))?;
                trace.after_stop = Some(later).filter(|later| Some(later) != trace.values.last());
            }
        }
        Ok(traces)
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
