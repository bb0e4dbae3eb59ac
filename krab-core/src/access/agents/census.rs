//! Head counts, births and deaths, kept by the framework so that models need no counters of their own.

use bevy_ecs::system::SystemParam;
use rand::Rng;

use super::Agents;
use crate::base::{Error, below, fail, suggest};
use crate::lifecycle::Turnover;
use crate::storage::{AgentId, Kind};

/// The ids of a kind's living, in order.
pub(crate) struct IdList {
    first: u64,
    len: usize,
    /// Empty if they simply count up from `first`.
    listed: Vec<AgentId>,
}

impl IdList {
    fn of<K: Kind>(agents: &Agents<'_, K>) -> Self {
        agents
            .population
            .context
            .ranks()
            .require_whole("`random_agent`, which draws from all agents", "");
        let (mut first, mut last, len) = (u64::MAX, 0, agents.len());
        for chunk in 0..agents.rows.chunk_count() {
            let note = |_, id: AgentId, ()| (first, last) = (first.min(id.0), last.max(id.0));
            agents.rows.each_in_chunk(chunk, note);
        }
        let has_gaps = len > 0 && last - first >= len as u64;
        Self { first, len, listed: if has_gaps { agents.ids() } else { Vec::new() } }
    }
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

    /// How many of those are awake.
    pub fn awake(&self) -> usize {
        self.population() - self.agents.population.asleep(self.agents.kind)
    }

    /// Any one of those that were alive when the phase first asked, each with the same chance;
    /// `None` if there are none. It may be the caller itself. After the first, it takes constant time.
    #[inline]
    pub fn random_agent(&self, rng: &mut impl Rng) -> Option<AgentId> {
        let ids = self.agents.id_list.get_or_init(|| IdList::of(&self.agents));
        let nth = (ids.len > 0).then(|| below(rng, ids.len))?;
        Some(ids.listed.get(nth).copied().unwrap_or(AgentId(ids.first + nth as u64)))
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
        &self.agents.population.counts[self.agents.kind].last_step
    }
}
