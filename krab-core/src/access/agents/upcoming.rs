//! Lets a network or groups prefetch for the agents that a pass is about to visit.
//!
//! A pass over a few agents jumps through memory, and knows where to, but not what its closure will read. It is only a
//! hint: no result depends on it, and a stale one does no harm.

use std::cell::Cell;

use crate::storage::AgentId;

/// How many turns from now each of the upcoming agents comes.
pub(super) const TURNS_AHEAD: [usize; 3] = [2, 4, 6];

thread_local! {
    /// The agent whose turn it is on this thread, and the upcoming ones.
    static HINT: Cell<(AgentId, [AgentId; 3])> = const { Cell::new((AgentId::new(u64::MAX), [AgentId::new(0); 3])) };
}

#[inline(always)]
pub(super) fn announce(current: AgentId, upcoming: [AgentId; 3]) {
    HINT.set((current, upcoming));
}

/// If it is `agent`'s turn in a pass over a few agents, three whose turns come soon, the nearest first. What is read for `agent` is
/// likely to be read for them, and can be prefetched in three stages.
#[inline(always)]
pub fn upcoming_after(agent: AgentId) -> Option<[AgentId; 3]> {
    let (current, upcoming) = HINT.get();
    (current == agent).then_some(upcoming)
}
