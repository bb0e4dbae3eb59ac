//! How fast the run goes, and how much of its time watching may take.

use std::time::{Duration, Instant};

use krab_core::Simulation;
use serde_json::{Value, json};

/// Steps per second and the time per phase are means over at least this long.
const PACE_WINDOW: Duration = Duration::from_millis(500);

/// Limits a recurring task to `1 / divisor` of the time: the next turn is due after `divisor` times
/// the duration of the last.
pub(super) struct TimeBudget {
    divisor: u32,
    next: Instant,
}

impl TimeBudget {
    pub(super) fn new(divisor: u32) -> Self {
        Self { divisor, next: Instant::now() }
    }

    pub(super) fn is_due(&self) -> bool {
        Instant::now() >= self.next
    }

    /// Puts the next turn off until `wait` from now, unless it is later anyway.
    pub(super) fn wait_at_least(&mut self, wait: Duration) {
        self.next = self.next.max(Instant::now() + wait);
    }

    pub(super) fn spend<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        self.next = start + start.elapsed() * self.divisor;
        outcome
    }
}

/// Measures the speed of a run.
pub(super) struct Pace {
    /// The time, step and phase timings at the start of the measurement.
    start: Instant,
    step: u64,
    phases: Vec<(String, Duration)>,
    /// The last result: steps per second, and seconds per step for each phase.
    pub(super) json: Value,
}

impl Pace {
    pub(super) fn new(sim: &Simulation) -> Self {
        Self {
            start: Instant::now(),
            step: sim.steps_done(),
            phases: sim.profile(),
            json: Value::Null,
        }
    }

    pub(super) fn restart(&mut self, sim: &Simulation) {
        *self = Self { json: self.json.take(), ..Self::new(sim) };
    }

    pub(super) fn is_due(&self) -> bool {
        self.start.elapsed() >= PACE_WINDOW
    }

    /// Takes the result from the steps made so far, and starts a new measurement.
    pub(super) fn update(&mut self, sim: &Simulation) {
        let steps = (sim.steps_done() - self.step) as f64;
        let phases = sim.profile().into_iter().map(|(name, spent)| {
            let earlier = self.phases.iter().find(|phase| phase.0 == name).map(|phase| phase.1);
            (name, spent.saturating_sub(earlier.unwrap_or_default()).as_secs_f64() / steps)
        });
        if steps > 0.0 {
            self.json = json!({ "rate": steps / self.start.elapsed().as_secs_f64(), "phases": Vec::from_iter(phases) });
        }
        self.restart(sim);
    }
}
