//! Who can reach whom in a network, and by which way.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use krab_core::plugin::memory::FixedMap;
use krab_core::{AgentId, Data, Lookup};

use super::Network;
use crate::base::misuse;

impl<E: Data + Clone> Network<E> {
    /// The other agents that `agent` can reach over at most `hops` edges, each with its distance in
    /// hops: the nearest first, and then in order of id.
    #[doc(alias = "nw:turtles-in-radius")]
    pub fn within(&self, agent: impl Lookup, hops: u32) -> Vec<(AgentId, u32)> {
        let mut seen = FixedMap::from_iter([(agent.agent_id(), ())]);
        let (mut found, mut frontier) = (vec![(agent.agent_id(), 0)], 0..1);
        for hop in 1..=hops {
            for place in frontier.clone() {
                let others = self.neighbours(found[place].0).map(|(other, _)| (other, hop));
                found.extend(others.filter(|&(other, _)| seen.insert(other, ()).is_none()));
            }
            frontier = frontier.end..found.len();
            found[frontier.clone()].sort_unstable();
            if frontier.is_empty() {
                break;
            }
        }
        found.remove(0);
        found
    }

    /// A path with the fewest edges, as its agents from `from` to `to`; `None` if there is no path.
    #[doc(alias("nw:turtles-on-path-to", "nw:distance-to"))]
    pub fn shortest_path(&self, from: impl Lookup, to: impl Lookup) -> Option<Vec<AgentId>> {
        let (from, to) = (from.agent_id(), to.agent_id());
        let (mut previous, mut frontier) =
            (FixedMap::from_iter([(from, from)]), VecDeque::from([from]));
        while !previous.contains_key(&to) {
            let agent = frontier.pop_front()?;
            let others = self.neighbours(agent).map(|(other, _)| other);
            frontier.extend(others.filter(|&other| previous.try_insert(other, agent).is_ok()));
        }
        Some(path_to(to, |agent| previous[&agent]))
    }

    /// Like [`shortest_path`](Self::shortest_path), for the least total `cost` of the edges. Gives the path and its cost.
    ///
    /// An edge of infinite cost is not used. A cost that is negative or NaN ends the run with an error.
    #[doc(alias("dijkstra", "nw:weighted-distance-to"))]
    pub fn cheapest_path(
        &self,
        from: impl Lookup,
        to: impl Lookup,
        cost: impl Fn(&E) -> f64,
    ) -> Option<(Vec<AgentId>, f64)> {
        let (from, to) = (from.agent_id(), to.agent_id());
        // The least cost known for each agent, and the agent before it on that path.
        let mut best = FixedMap::from_iter([(from, (0.0, from))]);
        // For floats from +0 up, the bits sort as the floats do.
        let mut frontier = BinaryHeap::from([Reverse((0, from))]);
        loop {
            let Reverse((bits, agent)) = frontier.pop()?;
            let so_far = f64::from_bits(bits);
            if agent == to {
                return Some((path_to(to, |agent| best[&agent].1), so_far));
            }
            if so_far > best[&agent].0 {
                continue;
            }
            for (other, data) in self.neighbours(agent) {
                let cost = cost(data);
                if cost < 0.0 || cost.is_nan() {
                    misuse(format!(
                        "the edge from {agent} to {other} costs {cost}; give each a cost of 0 or more"
                    ));
                }
                let total = so_far + cost;
                if total < best.get(&other).map_or(f64::INFINITY, |known| known.0) {
                    best.insert(other, (total, agent));
                    frontier.push(Reverse((total.to_bits(), other)));
                }
            }
        }
    }

    /// Divides `agents` into the sets that their edges with each other connect, whichever way those lead. The largest set
    /// comes first, sets of one size are in order of their least id, and each is in order of id.
    #[doc(alias("nw:weak-component-clusters"))]
    pub fn connected_components(&self, agents: &[AgentId]) -> Vec<Vec<AgentId>> {
        let mut unseen = FixedMap::from_iter(agents.iter().map(|&agent| (agent, ())));
        let mut components = Vec::new();
        for agent in agents {
            let mut found = Vec::from_iter(unseen.remove(agent).map(|()| *agent));
            for next in 0.. {
                let Some(&agent) = found.get(next) else { break };
                let incoming = self.incoming.get(agent).as_slice().iter().map(|end| end.0);
                let others = self.neighbours(agent).map(|(other, _)| other).chain(incoming);
                found.extend(others.filter(|other| unseen.remove(other).is_some()));
            }
            found.sort_unstable();
            components.extend(Some(found).filter(|found| !found.is_empty()));
        }
        components.sort_unstable_by_key(|component| (Reverse(component.len()), component[0]));
        components
    }
}

/// The path that ends at `last`. Its first agent is its own `previous`.
fn path_to(last: AgentId, previous: impl Fn(AgentId) -> AgentId) -> Vec<AgentId> {
    let before = |&agent: &AgentId| Some(previous(agent)).filter(|&before| before != agent);
    let mut path: Vec<_> = std::iter::successors(Some(last), before).collect();
    path.reverse();
    path
}
