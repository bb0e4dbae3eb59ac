//! What the request handlers of networks and groups share.

use krab_core::AgentId;
use krab_core::plugin::space::{PhaseEffects, Request, RequestBody, sort_requests};

use crate::base::misuse;

/// Calls `apply` with the sender and the body of each request, in a fixed order.
pub(super) fn apply_in_order<T: RequestBody>(
    phase: &PhaseEffects<'_>,
    mut apply: impl FnMut(AgentId, T),
) {
    phase.requests(|requests| {
        sort_requests(requests);
        requests.drain(..).for_each(|Request { from, body, .. }| apply(from, body));
    });
}

/// The agents to remove from the network or groups called `name`, in order of id: those that died
/// in the phase, and the `unchecked_agents` that were dead already. Fails for an id that no agent
/// has had.
pub(super) fn dead_agents(
    phase: &PhaseEffects<'_>,
    mut unchecked_agents: Vec<AgentId>,
    name: &str,
) -> Vec<AgentId> {
    let is_alive = phase.liveness(unchecked_agents.len());
    unchecked_agents.retain(|&id| !is_alive(id));
    if let Some(id) = unchecked_agents.iter().filter(|&&id| !phase.was_born(id)).min() {
        misuse(format!(
            "`{name}` is given agent {id}, who has not been born; newborns get their ids when the \
             step or the set-up phase ends, so add them in a later one, or spawn them in a `Scene`"
        ));
    }
    let mut dead = unchecked_agents;
    dead.extend(phase.deaths());
    dead.sort_unstable();
    dead.dedup();
    dead
}
