//! The results of a run, as a text summary and as JSON.

use std::sync::Arc;
use std::time::Duration;

use krab_core::plugin::front_end::{AnyModel, profile_of};
use krab_core::plugin::ranks::Communicator;
use krab_core::{Check, Error, Metric, Simulation, StateHash};
use krab_io::plugin::provenance::params_json;
use serde_json::{Map, Number, Value, json};

use super::profile::RunTimes;

/// The counters before this process made its first step. A resumed run starts with those of its
/// checkpoint.
pub(super) struct RunStart {
    setup: Duration,
    step: u64,
    agents: usize,
    agent_steps: u64,
    /// The ranks, if there are several, and the bytes that this rank had sent so far.
    communicator: Option<(Arc<Communicator>, u64)>,
}

impl RunStart {
    pub(super) fn of(
        sim: &Simulation,
        setup: Duration,
        communicator: Option<Arc<Communicator>>,
    ) -> Self {
        Self {
            setup,
            step: sim.steps_done(),
            agents: sim.agent_count(),
            agent_steps: sim.agent_steps(),
            communicator: communicator
                .map(|communicator| (communicator.clone(), communicator.bytes_sent())),
        }
    }
}

pub(super) struct Report<'a> {
    /// With the parameters that the run has ended with.
    model: AnyModel,
    sim: &'a Simulation,
    start: RunStart,
    stepping: Duration,
    state_hash: StateHash,
    metrics: Vec<(String, Metric)>,
    times: RunTimes,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        model: &AnyModel,
        sim: &'a mut Simulation,
        known_hash: Option<StateHash>,
        start: RunStart,
        stepping: Duration,
    ) -> Result<Self, Error> {
        let state_hash = known_hash.map_or_else(|| sim.state_hash(), Ok)?;
        let before_metrics = profile_of(sim);
        let metrics = sim.metrics()?;
        let times = RunTimes::new(
            start.setup,
            stepping,
            before_metrics,
            profile_of(sim).since_setup,
            known_hash.is_some(),
        );
        let mut model = model.clone();
        model.apply_changes_up_to(sim.steps_done())?;
        Ok(Self { model, sim, start, stepping, state_hash, metrics, times })
    }

    pub(super) fn json(&self) -> String {
        let settings = &self.model.settings;
        let metrics =
            self.metrics.iter().map(|(name, metric)| (name.clone(), metric_json(*metric)));
        let phases =
            self.sim.profile().into_iter().map(|(name, spent)| (name, spent.as_secs_f64().into()));
        json!({
            "model": self.model.name(),
            "seed": settings.seed,
            "threads": self.sim.threads(),
            "ranks": self.start.communicator.as_ref().map_or(1, |(communicator, _)| communicator.ranks()),
            "bytes_sent": self.start.communicator.as_ref().map_or(0, |(communicator, before)| communicator.bytes_sent() - before),
            "steps": self.sim.steps_done(),
            "agent_steps": self.sim.agent_steps(),
            "setup_seconds": self.start.setup.as_secs_f64(),
            "step_seconds": self.stepping.as_secs_f64(),
            "state_hash": self.state_hash.to_string(),
            "params": params_json(&settings.params),
            "metrics": Map::from_iter(metrics),
            "phases": Map::from_iter(phases),
        })
        .to_string()
    }

    pub(super) fn summary(&self, with_profile: bool) -> String {
        let (settings, steps) = (&self.model.settings, self.sim.steps_done() - self.start.step);
        let seconds = self.stepping.as_secs_f64();
        let rate = |count: u64| rounded(if count == 0 { 0.0 } else { count as f64 / seconds });
        let mut lines = vec![
            format!(
                "{}: {} at {}, {} by {}, seed {}, {}{}",
                self.model.name(),
                counted(self.start.agents as u64, "agent"),
                if self.start.step == 0 {
                    "the start".to_owned()
                } else {
                    format!("step {}", self.start.step)
                },
                settings.dim,
                settings.dim_y.unwrap_or(settings.dim),
                settings.seed,
                self.start
                    .communicator
                    .as_ref()
                    .map(|(communicator, _)| format!("{} ranks of ", communicator.ranks()))
                    .unwrap_or_default(),
                counted(self.sim.threads() as u64, "thread"),
            ),
            format!(
                "{} in {seconds:.3} s, after {:.3} s of set-up{}",
                counted(steps, "step"),
                self.start.setup.as_secs_f64(),
                if self.sim.is_stopped() { "; the model stopped itself" } else { "" },
            ),
            format!(
                "{} steps and {} agent-steps per second",
                rate(steps),
                rate(self.sim.agent_steps() - self.start.agent_steps)
            ),
            format!("state hash {}", self.state_hash),
            String::new(),
        ];
        lines.extend(table(
            self.metrics.iter().map(|(name, metric)| (name.clone(), readable(*metric))).collect(),
        ));
        if with_profile {
            lines.push(String::new());
            lines.extend(table(self.times.rows()));
        }
        lines.join("\n").trim_end().to_owned()
    }
}

pub(super) fn check_json(model: &AnyModel, check: &Check) -> String {
    let (name, seed) = (model.name(), model.settings.seed);
    let Check { threads, step, differs_after, .. } = check;
    json!({ "model": name, "seed": seed, "threads": threads, "steps": step, "differs_after": differs_after }).to_string()
}

fn metric_json(metric: Metric) -> Value {
    match metric {
        Metric::Integer(integer) => json!(Number::from_i128(integer)),
        other => json!(other.to_f64()),
    }
}

pub(super) fn readable(metric: Metric) -> String {
    match metric {
        Metric::Real(real) if real != 0.0 && !(1e-3..1e12).contains(&real.abs()) => {
            format!("{real:.4e}")
        }
        other @ Metric::Real(_) => format!("{other:.4}"),
        other => other.to_string(),
    }
}

pub(super) fn counted(count: u64, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

fn rounded(rate: f64) -> String {
    if rate >= 1e6 { format!("{:.1} million", rate / 1e6) } else { format!("{rate:.1}") }
}

/// Names flush left, values flush right.
pub(super) fn table(rows: Vec<(String, String)>) -> Vec<String> {
    let left = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let right = rows.iter().map(|(_, value)| value.len()).max().unwrap_or(0);
    rows.iter().map(|(name, value)| format!("{name:left$}  {value:>right$}")).collect()
}
