//! Neighbours as handles.

use krab_core::{AgentId, AgentSource, Member};

/// The processor would drop further requests.
const MAX_PREFETCHED: usize = 32;

/// Those `neighbours` that are among `agents`, as members.
#[inline]
pub(super) fn among<T>(
    neighbours: impl Iterator<Item = (AgentId, T)> + Clone,
    agents: &impl AgentSource,
) -> impl Iterator<Item = (Member, T)> {
    // The model's loop may branch on each neighbour's state, and would then wait for them one by one.
    neighbours.clone().take(MAX_PREFETCHED).for_each(|(id, _)| agents.prefetch(id));
    neighbours.filter_map(|(id, data)| Some((agents.member(id)?, data)))
}
