//! A network as the turns of a parallel round share it.
#![expect(unsafe_code, reason = "tasks change the lists of different agents")]

use krab_core::plugin::rounds::{PrefetchStage, TurnLimits};
use krab_core::plugin::space::Seal;
use krab_core::{AgentId, AgentSource, Data, Lookup, Member, Reach, Shareable};
use rand::Rng;

use super::changes::at_both_ends;
use super::ends::{End, data_of, insert_end, listed, random_end, remove_end};
use super::{Direction, Network};
use crate::graph::among::among;
use crate::graph::lists_view::ListsView;
use crate::graph::sorted_list::ListRef;

/// A [`Network`] as the turns of a parallel round share it. A turn may list the edges of the agents that
/// it may touch, and change the edges between them. Anything else ends the run with an error.
///
/// `NetworkView::from(&mut *network)` gives a view of the whole network, so that one rule can also run in
/// a round on one thread.
pub struct NetworkView<'t, E: Data + Clone>(Access<'t, E>);

#[expect(clippy::large_enum_variant, reason = "a box would cost every query a further read")]
enum Access<'t, E: Data + Clone> {
    Whole(&'t mut Network<E>),
    Turn(TaskNetwork<E>, &'t TurnLimits<'t>),
}

/// One task's lists of a network, and what the task has changed besides.
pub struct TaskNetwork<E> {
    direction: Direction,
    /// The outgoing lists, and the incoming ones.
    lists: [ListsView<End<E>>; 2],
    added_edges: isize,
    unchecked_agents: Vec<AgentId>,
}

impl<E: Data + Clone> NetworkView<'_, E> {
    /// See [`Network::neighbours`].
    #[doc(alias = "neighbors")]
    #[inline]
    pub fn neighbours(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &E)> {
        listed(self.ends(agent.agent_id(), false))
    }

    /// See [`Network::neighbours_among`].
    #[inline]
    pub fn neighbours_among(
        &self,
        agent: impl Lookup,
        agents: &impl AgentSource,
    ) -> impl Iterator<Item = (Member, &E)> {
        among(listed(self.ends(agent.agent_id(), false)), agents)
    }

    /// See [`Network::incoming`].
    #[inline]
    pub fn incoming(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &E)> {
        listed(self.ends(agent.agent_id(), true))
    }

    /// See [`Network::degree`].
    #[inline]
    pub fn degree(&self, agent: impl Lookup) -> usize {
        self.ends(agent.agent_id(), false).len()
    }

    /// See [`Network::random_neighbour`].
    #[doc(alias = "random_neighbor")]
    #[inline]
    pub fn random_neighbour(
        &self,
        agent: impl Lookup,
        rng: &mut impl Rng,
    ) -> Option<(AgentId, &E)> {
        random_end(self.ends(agent.agent_id(), false), rng)
    }

    /// See [`Network::edge`]. The turn need not be able to touch `to`.
    #[inline]
    pub fn edge(&self, from: impl Lookup, to: impl Lookup) -> Option<&E> {
        data_of(self.ends(from.agent_id(), false), to.agent_id())
    }

    /// See [`Network::link`].
    #[inline]
    pub fn link(&mut self, from: impl Lookup, to: impl Lookup, data: E) -> Option<E> {
        let (task, limits) = match &mut self.0 {
            Access::Whole(network) => return network.link(from, to, data),
            Access::Turn(task, limits) => (task, limits),
        };
        let old = at_both_ends(
            task.direction,
            (from.agent_id(), to.agent_id(), data),
            |is_incoming, owner, end| {
                limits.require_agent(owner);
                let ends = &mut task.lists[usize::from(is_incoming)].get_mut(owner);
                if ends.is_empty() {
                    task.unchecked_agents.push(owner);
                }
                insert_end(ends, end)
            },
        );
        task.added_edges += isize::from(old.is_none());
        old
    }

    /// See [`Network::unlink`].
    #[inline]
    pub fn unlink(&mut self, from: impl Lookup, to: impl Lookup) -> Option<E> {
        let (task, limits) = match &mut self.0 {
            Access::Whole(network) => return network.unlink(from, to),
            Access::Turn(task, limits) => (task, limits),
        };
        let (from, to) = (from.agent_id(), to.agent_id());
        limits.require_agent(from);
        limits.require_agent(to);
        let data = remove_end(&mut task.lists[0].get_mut(from), to)?;
        remove_end(
            &mut task.lists[usize::from(task.direction == Direction::Directed)].get_mut(to),
            from,
        );
        task.added_edges -= 1;
        Some(data)
    }

    /// See [`Network::rewire`].
    #[inline]
    pub fn rewire(&mut self, from: impl Lookup, old: impl Lookup, new: impl Lookup) -> bool {
        for agent in [from.agent_id(), old.agent_id(), new.agent_id()] {
            self.prefetch(agent, PrefetchStage::First);
        }
        let is_free = new.agent_id() != from.agent_id() && self.edge(from, new).is_none();
        is_free && self.unlink(from, old).map(|data| self.link(from, new, data)).is_some()
    }

    #[inline]
    fn prefetch(&self, agent: AgentId, stage: PrefetchStage) {
        if let Access::Turn(task, _) = &self.0 {
            let used = 1 + usize::from(task.direction == Direction::Directed);
            task.lists[..used].iter().for_each(|lists| lists.prefetch(agent, stage));
        }
    }

    #[inline]
    fn ends(&self, agent: AgentId, are_incoming: bool) -> ListRef<'_, End<E>> {
        match &self.0 {
            Access::Whole(network) => network.ends(agent, are_incoming),
            Access::Turn(task, limits) => {
                limits.require_agent(agent);
                task.lists[usize::from(are_incoming && task.direction == Direction::Directed)]
                    .get(agent)
            }
        }
    }
}

impl<'t, E: Data + Clone> From<&'t mut Network<E>> for NetworkView<'t, E> {
    fn from(network: &'t mut Network<E>) -> Self {
        Self(Access::Whole(network))
    }
}

impl<E> TaskNetwork<E> {
    fn new(direction: Direction, lists: [ListsView<End<E>>; 2]) -> Self {
        Self { direction, lists, added_edges: 0, unchecked_agents: Vec::new() }
    }
}

impl<E: Data + Clone> Shareable for Network<E> {
    type View<'t> = NetworkView<'t, E>;
    const SEAL: Seal = Seal;
    type Source = TaskNetwork<E>;
    type Changes = Option<TaskNetwork<E>>;

    fn share(&mut self, _: Option<&Reach>) -> TaskNetwork<E> {
        // SAFETY: only `view` uses the source, and its caller vouches for the network.
        TaskNetwork::new(self.direction, unsafe {
            [ListsView::new(&mut self.outgoing), ListsView::new(&mut self.incoming)]
        })
    }

    unsafe fn view<'t>(
        source: &'t TaskNetwork<E>,
        limits: &'t TurnLimits<'t>,
    ) -> NetworkView<'t, E> {
        // SAFETY: a view checks each agent against its limits before it uses that agent's list.
        let lists = source.lists.each_ref().map(|lists| unsafe { lists.alias() });
        NetworkView(Access::Turn(TaskNetwork::new(source.direction, lists), limits))
    }

    fn finish(view: NetworkView<'_, E>) -> Self::Changes {
        let Access::Turn(task, _) = view.0 else { return None };
        Some(task)
    }

    fn apply(&mut self, changes: Self::Changes) {
        let Some(task) = changes else { return };
        for (lists, view) in [&mut self.outgoing, &mut self.incoming].into_iter().zip(task.lists) {
            view.into_copies().for_each(|(id, list)| lists.replace(id, list));
        }
        self.edge_count = self.edge_count.wrapping_add_signed(task.added_edges);
        self.unchecked_agents.extend(task.unchecked_agents);
        self.context.note_pending_work();
        self.reserve(0);
    }

    #[inline]
    unsafe fn prefetch(view: &NetworkView<'_, E>, agent: AgentId, stage: PrefetchStage) {
        view.prefetch(agent, stage);
    }
}
