//! A network of agents, stored as a sorted adjacency list for each agent. This file has the type
//! and its queries.

mod blocks;
mod bulk;
mod changes;
#[cfg(feature = "petgraph")]
mod conversion;
mod ends;
mod erdos_renyi;
mod generate;
mod measures;
mod paths;
mod requests;
mod stored;
mod view;

use std::sync::Arc;

use krab_core::plugin::memory::Reservation;
use krab_core::plugin::space::{Context, context, declare_state};
use krab_core::plugin::tasks::{Binned, Gathered, histogram_from, quantiles_from, sum_tasks};
use krab_core::{
    AgentId, AgentSource, Bins, Builder, Data, Histogram, Lookup, Member, Number, Quantiles,
    Summable,
};
use rand::Rng;

pub use self::changes::Edge;
use self::ends::{End, data_of, listed, own_ends, random_end};
pub use self::generate::Topology;
pub(super) use self::requests::EdgeRequest;
use self::requests::declare_network_handler;
pub use self::view::NetworkView;
use super::among::among;
use super::by_id::ListsById;
use super::sorted_list::ListRef;

/// Whether the edges of a [`Network`] lead one way or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("directed-link-breed", "undirected-link-breed"))]
pub enum Direction {
    /// An edge leads from one agent to another.
    Directed,
    /// An edge joins two agents alike.
    Undirected,
}

/// Edges between agents of any kinds, each edge with data of type `E`. The type `E` identifies the
/// network.
///
/// Declare it with [`Fields::network`](crate::Fields::network), and use it as `Res<Network<E>>`,
/// also inside a pass, or `ResMut<Network<E>>`. There is at most one edge from one agent to another
/// or to itself. A dead agent's edges are removed when the phase ends.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Kind)]
/// struct Person;
///
/// #[derive(Data, Clone, Default)]
/// struct Friendship;
///
/// fn meet(people: Agents<Person>, mut friends: ResMut<Network<Friendship>>, mut rng: ModelRng) {
///     friends.generate(&people.ids(), Topology::WattsStrogatz { degree: 4, rewire: 0.0 }, &mut rng);
/// }
///
/// let mut sim = Model::new("ring", |sim, _: &NoParams| {
///     sim.agents::<Person>("people").network::<Friendship>("friends", Direction::Undirected);
///     sim.setup("populate", |mut spawner: Spawner| spawner.spawn_n(10, |_| Person)).setup("meet", meet);
/// })
/// .build()?;
/// let of_first = |friends: Res<Network<Friendship>>| {
///     friends.neighbours(AgentId::new(0)).map(|(id, _)| id.get()).collect::<Vec<_>>()
/// };
/// assert_eq!(sim.inspect(of_first)?, [1, 2, 8, 9]);
/// # Ok::<(), krab::Error>(())
/// ```
#[derive(bevy_ecs::resource::Resource)]
#[doc(alias("NetworkGrid", "links", "graph"))]
pub struct Network<E: Data + Clone> {
    name: String,
    direction: Direction,
    context: Arc<Context>,
    /// Each agent's adjacency list. An edge is listed at both its ends, each with a copy of the
    /// data, so that a read needs only one list.
    outgoing: ListsById<End<E>>,
    /// Empty if the network is undirected.
    incoming: ListsById<End<E>>,
    edge_count: usize,
    /// Agents that got their first edge in this phase. Whether they are alive is checked when the
    /// phase ends.
    unchecked_agents: Vec<AgentId>,
    /// Whether the edges were loaded from a file, in which case `generate` does nothing during
    /// set-up.
    is_loaded: bool,
    reservation: Reservation,
}

pub(crate) fn declare_network<E: Data + Clone>(
    builder: &mut Builder,
    name: &str,
    direction: Direction,
) {
    let (outgoing, incoming, unchecked_agents, reservation) = Default::default();
    let (name, context) = (name.to_owned(), context(builder));
    let network = Network::<E> {
        name: name.clone(),
        direction,
        context,
        outgoing,
        incoming,
        edge_count: 0,
        unchecked_agents,
        is_loaded: false,
        reservation,
    };
    declare_state(builder, &name, network);
    declare_network_handler::<E>(builder);
}

impl<E: Data + Clone> Network<E> {
    /// Whether its edges lead one way or both.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// How many edges it has.
    pub fn edge_count(&self) -> usize {
        self.edge_count
    }

    /// The agents that `agent` has an edge to, in order of id, each with the edge's data.
    ///
    /// To read their components, [`neighbours_among`](Self::neighbours_among) is quicker.
    #[doc(alias("neighbors", "link-neighbors", "out-link-neighbors", "getEdgesOut"))]
    #[inline]
    pub fn neighbours(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &E)> {
        listed(self.outgoing.get_in_turn(agent.agent_id()))
    }

    /// Those [`neighbours`](Self::neighbours) that are alive and among `agents`: an `Agents`, a `Past` or a `Scene`. Each comes as
    /// a [`Member`], whose components are read without a search and are already on their way from memory.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Component, Clone)] struct Heat(f64);
    /// # #[derive(Kind)] struct Room(Heat);
    /// # #[derive(Data, Clone, Default)] struct Door;
    /// fn mix(mut rooms: Agents<Room, &mut Heat>, past: Past<Room, Heat>, doors: Res<Network<Door>>) {
    ///     rooms.par_each(|me, heat| {
    ///         let next_door = doors.neighbours_among(me.id(), &past).filter_map(|(room, _)| past.get(room));
    ///         heat.0 += 0.25 * next_door.map(|other| other.0 - heat.0).sum::<f64>();
    ///     });
    /// }
    /// # let mut sim = Model::new("house", |sim, _: &NoParams| {
    /// #     sim.agents::<Room>("rooms").double_buffer::<Room, Heat>().network::<Door>("doors", Direction::Undirected);
    /// #     sim.setup("build", |mut s: Spawner| s.spawn_n(2, |me| Room(Heat(4.0 * me.index() as f64)))).phase("mix", mix);
    /// #     sim.setup("open", |mut doors: ResMut<Network<Door>>| _ = doors.link(AgentId::new(0), AgentId::new(1), Door));
    /// # }).build()?;
    /// # sim.step()?;
    /// # assert_eq!(sim.inspect(|rooms: Agents<Room, &Heat>| rooms.max(|heat| heat.0))?, Some(3.0));
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[doc(alias = "neighbors_among")]
    #[inline]
    pub fn neighbours_among(
        &self,
        agent: impl Lookup,
        agents: &impl AgentSource,
    ) -> impl Iterator<Item = (Member, &E)> {
        among(listed(self.outgoing.get_in_turn(agent.agent_id())), agents)
    }

    /// The agents that have an edge to `agent`. In an undirected network, these are its neighbours.
    #[doc(alias("in-link-neighbors", "getEdgesIn"))]
    #[inline]
    pub fn incoming(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &E)> {
        listed(self.ends(agent.agent_id(), true))
    }

    /// How many neighbours `agent` has.
    #[inline]
    pub fn degree(&self, agent: impl Lookup) -> usize {
        self.outgoing.get(agent.agent_id()).len()
    }

    /// Any one of the neighbours, each with the same chance, in constant time.
    #[doc(alias = "random_neighbor")]
    #[inline]
    pub fn random_neighbour(
        &self,
        agent: impl Lookup,
        rng: &mut impl Rng,
    ) -> Option<(AgentId, &E)> {
        random_end(self.outgoing.get_in_turn(agent.agent_id()), rng)
    }

    /// The data of the edge from one agent to another, if there is one.
    #[doc(alias("link-with", "out-link-to", "getEdge"))]
    #[inline]
    pub fn edge(&self, from: impl Lookup, to: impl Lookup) -> Option<&E> {
        data_of(self.outgoing.get(from.agent_id()), to.agent_id())
    }

    /// All edges, in order of their ids. An undirected edge comes once, with its lower id first.
    pub fn edges(&self) -> impl Iterator<Item = (AgentId, AgentId, &E)> {
        self.outgoing.iter().flat_map(|(from, ends)| {
            own_ends(self.direction, from, ends).iter().map(move |(to, data)| (from, *to, data))
        })
    }

    /// The total of `term` over all edges, taken in parallel and exactly.
    pub fn sum<S: Summable>(&self, term: impl Fn(AgentId, AgentId, &E) -> S + Sync) -> S::Total {
        sum_tasks::<_, S>("sum", self.outgoing.tasks(), |_, lists, sum| {
            for (from, ends) in lists {
                let own = own_ends(self.direction, from, ends);
                own.iter().for_each(|(to, data)| term(from, *to, data).add_to(sum));
            }
        })
    }

    /// How many edges have a `term` in each of `bins`, counted in parallel.
    pub fn histogram<N: Number>(
        &self,
        bins: &Bins,
        term: impl Fn(AgentId, AgentId, &E) -> N + Sync,
    ) -> Histogram {
        histogram_from(bins, self.sum(|from, to, edge| Binned::new(bins, term(from, to, edge))))
    }

    /// The exact quantiles of `term` over the edges, at these `shares` from 0 to 1.
    pub fn quantiles<N: Number>(
        &self,
        shares: &[f64],
        term: impl Fn(AgentId, AgentId, &E) -> N + Sync,
    ) -> Quantiles {
        let gather = || self.sum(|from, to, edge| Gathered::new(term(from, to, edge)));
        quantiles_from(shares, self.context.memory(), self.edge_count(), gather)
    }

    /// The list of the edges from `agent` or, if `are_incoming`, to it.
    #[inline]
    fn ends(&self, agent: AgentId, are_incoming: bool) -> ListRef<'_, End<E>> {
        if are_incoming && self.is_directed() { &self.incoming } else { &self.outgoing }.get(agent)
    }

    fn is_directed(&self) -> bool {
        self.direction == Direction::Directed
    }
}
