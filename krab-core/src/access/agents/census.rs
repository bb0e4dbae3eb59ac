//! Counts of agents, births and deaths, kept by the framework so that models need no counters of
//! their own.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::system::SystemParam;
use rand::Rng;

use super::Agents;
use crate::access::id_list::IdList;
use crate::base::{Error, fail, suggest};
use crate::lifecycle::Turnover;
use crate::storage::{AgentId, Kind, Threads};

/// The ids of a kind's living agents.
fn list_ids<K: Kind>(agents: &Agents<'_, K>) -> Arc<IdList> {
    agents
        .population
        .context
        .ranks()
        .require_single_process("`random_agent`, which draws from all agents", "");
    agents.last_uses.draws_agents.store(true, Relaxed);
    agents.last_uses.id_list.of_living(agents.rows.ids(), Threads::Own)
}

/// The counts of kind `K`: its living agents, and its births and deaths in the last whole step (0
/// before the first).
///
/// A phase or a metric asks for it as a parameter.
#[doc(alias("count", "get_agent_count"))]
#[derive(SystemParam)]
pub struct Census<'w, K: Kind> {
    agents: Agents<'w, K>,
}

impl<K: Kind> Census<'_, K> {
    /// How many agents are alive now.
    pub fn population(&self) -> usize {
        self.agents.len()
    }

    /// How many of the living agents are awake.
    pub fn awake(&self) -> usize {
        self.population() - self.agents.population.asleep(self.agents.kind)
    }

    /// A random agent, drawn uniformly from those that were alive at the phase's first call; `None`
    /// if there are none. It may be the caller itself. Calls after the first take constant time.
    #[doc(alias = "one-of")]
    #[inline]
    pub fn random_agent(&self, rng: &mut impl Rng) -> Option<AgentId> {
        self.agents.id_list.get_or_init(|| list_ids(&self.agents)).draw(rng)
    }

    /// How many agents were born or spawned in the last whole step.
    pub fn births(&self) -> usize {
        self.turnover().births
    }

    /// How many agents died in the last whole step.
    pub fn deaths(&self) -> usize {
        self.turnover().deaths.iter().sum()
    }

    /// How many agents died in the phase of this name, in the last whole step.
    pub fn deaths_in(&self, phase: &str) -> usize {
        let names = &self.agents.population.phase_names;
        let Some(index) = names.iter().position(|name| name == phase) else {
            let hint = suggest(phase, names.iter().map(String::as_str));
            fail(Error::model(format!("it counts deaths in `{phase}`, which is no phase; {hint}")));
        };
        self.turnover().deaths.get(index).copied().unwrap_or(0)
    }

    fn turnover(&self) -> &Turnover {
        &self.agents.population.counts[self.agents.kind].last_step
    }
}
