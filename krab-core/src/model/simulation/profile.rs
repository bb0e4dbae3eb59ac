//! Where a simulation's time has gone.

use std::ops::Add;
use std::time::Duration;

use super::ranks::MIGRATE;
use super::{SORT_ROWS, Simulation};
use crate::base::TimeSpent;
use crate::schedule::{REQUESTS, SETTLE};

/// What profiles call the stop conditions.
pub(super) const STOP_CONDITIONS: &str = "stop conditions";

/// What profiles call finding the next event, and preparing its handler.
const EVENT_QUEUE: &str = "event queue";

/// The times that no phase or index keeps.
#[derive(Default)]
pub(super) struct Times {
    pub(super) setups: Vec<(String, TimeSpent)>,
    pub(super) whole_setup: TimeSpent,
    pub(super) settle: TimeSpent,
    pub(super) sort: TimeSpent,
    pub(super) migration: TimeSpent,
    pub(super) event_queue: TimeSpent,
    pub(super) stop_conditions: TimeSpent,
    pub(super) hash: TimeSpent,
    pub(super) in_pool: TimeSpent,
}

/// The times of a simulation so far.
pub struct Profile {
    /// Each set-up phase, with its requests and births.
    pub setups: Vec<(String, TimeSpent)>,
    /// The set-up phases and all else before the first step, such as reading files.
    pub whole_setup: TimeSpent,
    /// Each phase of the steps, and then the framework's own work in them.
    pub steps: Vec<(String, TimeSpent)>,
    /// Computing the state hash.
    pub hash: TimeSpent,
    /// All that the simulation has done since its set-up.
    pub since_setup: TimeSpent,
}

/// Like [`Simulation::profile`], with the set-up and the time that ran in parallel.
pub fn profile_of(sim: &Simulation) -> Profile {
    let Times { setups, whole_setup, event_queue, stop_conditions, hash, in_pool, .. } = &sim.times;
    let mut steps = sim.step_times();
    if !sim.handlers.is_empty() {
        steps.push((EVENT_QUEUE.to_owned(), *event_queue));
    }
    if !sim.stop_conditions.is_empty() {
        steps.push((STOP_CONDITIONS.to_owned(), *stop_conditions));
    }
    let (setups, whole_setup) = (setups.clone(), *whole_setup);
    Profile { setups, whole_setup, steps, hash: *hash, since_setup: *in_pool }
}

impl Simulation {
    /// The time the steps have spent in each phase, and then in the framework's own work.
    pub fn profile(&self) -> Vec<(String, Duration)> {
        self.step_times().into_iter().map(|(name, time)| (name, time.total)).collect()
    }

    fn step_times(&self) -> Vec<(String, TimeSpent)> {
        let phases = self.handlers.iter().chain(&self.phases);
        let phases = phases.map(|phase| (phase.name.as_str(), phase.time_spent));
        let indexes =
            self.maintenance.indexes.iter().map(|index| (index.name.as_str(), index.time_spent));
        let rest = [
            (REQUESTS, self.maintenance.time_spent),
            (SETTLE, self.times.settle),
            (SORT_ROWS, self.times.sort),
            (MIGRATE, self.times.migration),
        ];
        let maintenance = indexes.chain(rest).filter(|(_, time)| !time.total.is_zero());
        phases.chain(maintenance).map(|(name, time)| (name.to_owned(), time)).collect()
    }

    /// The time of all rows that events add to, apart from the queue's.
    pub(super) fn time_in_handlers(&self) -> TimeSpent {
        let indexes = self.maintenance.indexes.iter().map(|index| index.time_spent);
        let handlers = self.handlers.iter().map(|handler| handler.time_spent);
        handlers.chain(indexes).fold(self.maintenance.time_spent, Add::add)
    }

    /// Goes on counting from the times of the `old` simulation that this one replaces.
    pub(super) fn take_times_of(&mut self, old: &mut Self) {
        let earlier = old.step_times();
        let of = |name: &str| {
            earlier.iter().find(|row| row.0 == name).map(|row| row.1).unwrap_or_default()
        };
        self.phases
            .iter_mut()
            .chain(&mut self.handlers)
            .for_each(|phase| phase.time_spent = of(&phase.name));
        self.maintenance.indexes.iter_mut().for_each(|index| index.time_spent = of(&index.name));
        (self.maintenance.time_spent, self.times) =
            (old.maintenance.time_spent, std::mem::take(&mut old.times));
    }

    /// Clears the times of the steps, so that they leave out the set-up, which took `whole_setup`.
    pub(super) fn start_timing_steps(&mut self, whole_setup: TimeSpent) {
        let setups = std::mem::take(&mut self.times.setups);
        self.times = Times { setups, whole_setup, ..Times::default() };
        self.maintenance.time_spent = TimeSpent::default();
        self.maintenance
            .indexes
            .iter_mut()
            .for_each(|index| index.time_spent = TimeSpent::default());
    }
}
