//! The simulation that the live page shows, with its metrics and speed. Only a small share of the
//! run's time goes into measuring it.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use krab_core::plugin::front_end::AnyModel;
use krab_core::{Error, Simulation, StateHash};
use serde_json::{Value, json};

use crate::draw::{FrameBuilder, Picked};
use crate::frame::Viewport;
use crate::history::{History, metric_values};

const MAX_POINTS: usize = 400;

/// Steps per second and the time per phase are means over at least this long.
const PACE_WINDOW: Duration = Duration::from_millis(500);

/// Metrics that take less time than this ignore their time budget. The history asks for them ever
/// more rarely, so their total cost stays small.
const NEGLIGIBLE_COST: Duration = Duration::from_micros(500);

/// Limits a recurring task to `1 / divisor` of the time: the next turn is due after `divisor` times
/// the duration of the last.
pub(super) struct TimeBudget {
    divisor: u32,
    next: Instant,
    cost: Duration,
}

impl TimeBudget {
    pub(super) fn new(divisor: u32) -> Self {
        Self { divisor, next: Instant::now(), cost: Duration::ZERO }
    }

    pub(super) fn is_due(&self) -> bool {
        Instant::now() >= self.next
    }

    /// Whether the task is due, or was too quick last time to matter.
    fn is_due_or_negligible(&self) -> bool {
        self.cost < NEGLIGIBLE_COST || self.is_due()
    }

    pub(super) fn spend<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        self.cost = start.elapsed();
        self.next = start + self.cost * self.divisor;
        outcome
    }
}

/// The time, step and phase timings at the start of a measurement of speed.
struct SpeedBaseline {
    start: Instant,
    step: u64,
    phases: Vec<(String, Duration)>,
}

impl SpeedBaseline {
    fn of(sim: &Simulation) -> Self {
        Self { start: Instant::now(), step: sim.steps_done(), phases: sim.profile() }
    }
}

pub(super) struct Run {
    pub(super) sim: Simulation,
    pub(super) frame_builder: FrameBuilder,
    history: History,
    metrics_budget: TimeBudget,
    baseline: SpeedBaseline,
    /// The last measured speed, as JSON: steps per second, and seconds per step for each phase.
    pace: Value,
    /// The cached state hash and its step, so that panning a paused run does not hash the whole
    /// state again.
    hash: Option<(u64, StateHash)>,
}

impl Run {
    pub(super) fn new(model: &AnyModel) -> Result<Self, Error> {
        let mut sim = model.build()?;
        let (frame_builder, mut history) =
            (FrameBuilder::new(model, &mut sim)?, History::new(&sim, MAX_POINTS));
        history.record(&mut sim, false)?;
        Ok(Self {
            baseline: SpeedBaseline::of(&sim),
            sim,
            frame_builder,
            history,
            metrics_budget: TimeBudget::new(40),
            pace: Value::Null,
            hash: None,
        })
    }

    /// Makes as many steps as fit in `time_slice`, and at least one, but stops at the step `end`.
    pub(super) fn advance(&mut self, time_slice: Duration, end: u64) -> Result<(), Error> {
        let (start, Self { sim, history, metrics_budget, .. }) = (Instant::now(), &mut *self);
        // Steps run in batches, as entering the thread pool takes longer than a small step.
        let mut batch = 1;
        loop {
            sim.run_with(batch.min(end - sim.steps_done()), |sim| {
                if history.rows.wants(sim.steps_done(), false)
                    && (time_slice.is_zero() || metrics_budget.is_due_or_negligible())
                {
                    metrics_budget.spend(|| history.record(sim, false))?;
                }
                Ok(ControlFlow::Continue(()))
            })?;
            batch *= 2;
            if 2 * start.elapsed() >= time_slice || sim.is_stopped() || sim.steps_done() == end {
                break;
            }
        }
        if self.baseline.start.elapsed() >= PACE_WINDOW {
            self.update_pace();
        }
        Ok(())
    }

    pub(super) fn state_hash(&mut self) -> Result<StateHash, Error> {
        let step = self.sim.steps_done();
        match self.hash {
            Some((known, hash)) if known == step => Ok(hash),
            _ => Ok(self.hash.insert((step, self.sim.state_hash()?)).1),
        }
    }

    pub(super) fn start_timing(&mut self) {
        self.baseline = SpeedBaseline::of(&self.sim);
    }

    /// Sets `pace` from the steps made since the baseline, and starts a new measurement.
    pub(super) fn update_pace(&mut self) {
        let (before, now) =
            (std::mem::replace(&mut self.baseline, SpeedBaseline::of(&self.sim)), &self.baseline);
        let steps = (now.step - before.step) as f64;
        let phases = now.phases.iter().map(|(name, spent)| {
            let earlier = before.phases.iter().find(|phase| phase.0 == *name).map(|phase| phase.1);
            (name, (*spent - earlier.unwrap_or_default()).as_secs_f64() / steps)
        });
        if steps > 0.0 {
            self.pace = json!({ "rate": steps / (now.start - before.start).as_secs_f64(), "phases": Vec::from_iter(phases) });
        }
    }

    /// An encoded frame. The step, metrics, speed and selected agent are added to `header`.
    pub(super) fn frame(
        &mut self,
        viewport: Viewport,
        selected: Option<&Picked>,
        mut header: Value,
    ) -> Result<Vec<u8>, Error> {
        let frame = self.frame_builder.frame(&mut self.sim, viewport)?;
        header["step"] = json!(self.sim.steps_done());
        header["metrics"] = json!(metric_values(&mut self.sim)?);
        header["history"] = self.history.json();
        header["pace"] = self.pace.clone();
        header["agent"] =
            json!(selected.map(|id| self.frame_builder.describe(&mut self.sim, id)).transpose()?);
        Ok(frame.encode(header))
    }
}
