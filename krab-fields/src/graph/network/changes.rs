//! How a network changes.

use krab_core::plugin::state::Hasher;
use krab_core::plugin::tasks::{each_task, in_parallel, sum_tasks};
use krab_core::{AgentId, Data, Lookup, Stream, Summable};
use rayon::prelude::*;

use super::ends::{End, copy_count, insert_end, remove_end};
use super::{Direction, Network, NetworkView};
use crate::graph::by_id::ListsById;

/// The edge whose turn it is in a pass over a network.
#[doc(alias = "link")]
pub struct Edge {
    from: AgentId,
    to: AgentId,
    rng: Stream,
}

impl Edge {
    /// The agents that the edge leads from and to. For an undirected edge, the lower id comes
    /// first.
    #[doc(alias("both-ends", "end1", "end2"))]
    pub fn ends(&self) -> (AgentId, AgentId) {
        (self.from, self.to)
    }

    /// Its own random stream, fresh in every pass.
    pub fn rng(&mut self) -> &mut Stream {
        &mut self.rng
    }
}

impl<E: Data + Clone> Network<E> {
    /// Adds an edge at once. If the edge exists, this replaces its data and gives the old data.
    ///
    /// An id that no agent has had by the end of the phase ends the run with an error.
    #[doc(alias("create-link-with", "create-link-to", "add_edge", "addEdge"))]
    pub fn link(&mut self, from: impl Lookup, to: impl Lookup, data: E) -> Option<E> {
        let (from, to) = (from.agent_id(), to.agent_id());
        self.reserve(1);
        let old = at_both_ends(self.direction, (from, to, data), |is_incoming, owner, end| {
            let lists = if is_incoming { &mut self.incoming } else { &mut self.outgoing };
            let ends = &mut lists.entry(owner);
            if ends.is_empty() {
                self.unchecked_agents.push(owner);
                self.context.note_pending_work();
            }
            insert_end(ends, end)
        });
        self.edge_count += usize::from(old.is_none());
        old
    }

    /// Removes an edge at once, and gives its data if there was one.
    #[doc(alias("remove_edge", "removeEdge"))]
    pub fn unlink(&mut self, from: impl Lookup, to: impl Lookup) -> Option<E> {
        let (from, to) = (from.agent_id(), to.agent_id());
        let remove = |lists: &mut ListsById<End<E>>, owner, other| {
            lists.shrink(owner, |ends| remove_end(ends, other)).flatten()
        };
        let data = remove(&mut self.outgoing, from, to)?;
        remove(self.reverse_lists(), to, from);
        self.edge_count -= 1;
        Some(data)
    }

    /// Moves the edge that leads from `from` to `old`, with its data, so that it leads to `new`. Says whether it did.
    ///
    /// It changes nothing if there is no such edge, or if `new` is `from` or is its neighbour already. So it
    /// never changes the number of edges.
    pub fn rewire(&mut self, from: impl Lookup, old: impl Lookup, new: impl Lookup) -> bool {
        NetworkView::from(self).rewire(from, old, new)
    }

    /// Removes all edges from and to `agent` at once.
    pub fn isolate(&mut self, agent: impl Lookup) {
        let agent = agent.agent_id();
        for (to, _) in self.outgoing.take(agent) {
            self.reverse_lists().shrink(to, |ends| remove_end(ends, agent));
            self.edge_count -= 1;
        }
        for (from, _) in self.incoming.take(agent) {
            self.outgoing.shrink(from, |ends| remove_end(ends, agent));
            self.edge_count -= 1;
        }
    }

    /// A pass: calls `act` for every edge, in parallel. Gives the total of what the calls return.
    pub fn par_each<S: Summable>(
        &mut self,
        act: impl Fn(&mut Edge, &mut E) -> S + Sync,
    ) -> S::Total {
        let (streams, direction) = (self.context.next_pass(), self.direction);
        let total = sum_tasks::<_, S>("pass", self.outgoing.tasks_mut(), |_, lists, sum| {
            for (from, ends) in lists {
                let copies = copy_count(direction, from, ends);
                for (to, data) in &mut ends[copies..] {
                    let rng = streams.of(Hasher::of(from.get(), to));
                    act(&mut Edge { from, to: *to, rng }, data).add_to(sum);
                }
            }
        });
        if size_of::<E>() > 0 {
            self.update_copies();
        }
        total
    }

    /// After a pass has changed one copy of each edge's data, updates the copy at the other end.
    fn update_copies(&mut self) {
        let (direction, is_directed) = (self.direction, self.is_directed());
        let stale_count = |to, ends: &[End<E>]| {
            if is_directed { ends.len() } else { copy_count(direction, to, ends) }
        };
        let lists = if is_directed { &self.incoming } else { &self.outgoing };
        let read = |lists: Vec<(AgentId, &[End<E>])>| -> Vec<E> {
            let ends = lists.into_iter().flat_map(|(to, ends)| {
                ends[..stale_count(to, ends)].iter().map(move |end| (end.0, to))
            });
            ends.map(|(from, to)| self.edge(from, to).expect("both ends list it").clone()).collect()
        };
        let fresh: Vec<_> = in_parallel(lists.slot_count(), || lists.tasks().map(read).collect());
        each_task("pass", self.reverse_lists().tasks_mut().zip(fresh), |_, (lists, fresh)| {
            let copies = lists.into_iter().flat_map(|(to, ends)| {
                let count = stale_count(to, ends);
                &mut ends[..count]
            });
            copies.zip(fresh).for_each(|(copy, data)| copy.1 = data);
        });
    }

    /// Fails the phase unless `more` edges fit in memory.
    #[inline]
    pub(super) fn reserve(&mut self, more: usize) {
        // An edge is in two lists, which have room to spare. While many are added, it is also in two lists that wait.
        let (count, bytes) = (self.edge_count.saturating_add(more), 5 * size_of::<End<E>>() + 8);
        self.reservation.cover(self.context.memory(), count, bytes, "edges of a network");
    }

    /// The lists that hold each edge at its `to` end.
    fn reverse_lists(&mut self) -> &mut ListsById<End<E>> {
        if self.is_directed() { &mut self.incoming } else { &mut self.outgoing }
    }
}

/// Calls `add` for each list that holds an edge, with whether it is a list of incoming edges, its owner,
/// and the end to add. Gives the result for the list of `from`.
#[inline]
pub(super) fn at_both_ends<E: Clone, R>(
    direction: Direction,
    (from, to, data): (AgentId, AgentId, E),
    mut add: impl FnMut(bool, AgentId, End<E>) -> R,
) -> R {
    let is_directed = direction == Direction::Directed;
    if is_directed || from != to {
        add(is_directed, to, (from, data.clone()));
    }
    add(false, from, (to, data))
}
