//! Births and deaths, counted by the framework so that models need no counters of their own.

use bevy_ecs::system::SystemParam;

use super::kind::Kind;
use super::param::Agents;
use crate::error::{Error, fail, suggest};

/// The births and deaths of one kind in one step.
#[derive(Default)]
pub(crate) struct Turnover {
    pub(crate) births: usize,
    /// By phase.
    pub(crate) deaths: Vec<usize>,
}

/// The head count of kind `K`, and its births and deaths in the last whole step (0 before the first).
///
/// A phase or a metric asks for it as a parameter.
#[derive(SystemParam)]
pub struct Census<'w, K: Kind> {
    agents: Agents<'w, K>,
}

impl<K: Kind> Census<'_, K> {
    /// How many are alive now.
    pub fn population(&self) -> usize {
        self.agents.len()
    }

    /// How many were born or spawned.
    pub fn births(&self) -> usize {
        self.turnover().births
    }

    /// How many died.
    pub fn deaths(&self) -> usize {
        self.turnover().deaths.iter().sum()
    }

    /// How many died in the phase of this name.
    pub fn deaths_in(&self, phase: &str) -> usize {
        let names = &self.agents.population.phase_names;
        let Some(index) = names.iter().position(|name| name == phase) else {
            let hint = suggest(phase, names.iter().map(String::as_str));
            fail(Error::model(format!("it counts deaths in `{phase}`, which is no phase; {hint}")));
        };
        self.turnover().deaths.get(index).copied().unwrap_or(0)
    }

    fn turnover(&self) -> &Turnover {
        &self.agents.rows.roster.last_step
    }
}
