//! A network of agents.

mod changes;
#[cfg(feature = "petgraph")]
mod conversion;
mod generate;
mod requests;
mod stored;

use std::sync::Arc;

use krab_core::plugin::memory::{FixedMap, Reservation};
use krab_core::plugin::random::below;
use krab_core::plugin::space::{Context, context, declare_state};
use krab_core::plugin::tasks::sum_tasks;
use krab_core::{AgentId, Builder, Data, Lookup, Summable};
use rand::Rng;

pub use self::changes::Edge;
pub use self::generate::Topology;
pub(super) use self::requests::EdgeRequest;
use self::requests::declare_network_handler;
use super::by_id::ListsById;

/// Whether the edges of a [`Network`] lead one way or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// An edge leads from one agent to another.
    Directed,
    /// An edge joins two agents alike.
    Undirected,
}

/// Edges between agents of any kinds, each with an `E`. The type `E` names the network.
///
/// Declare it with [`Fields::network`](crate::Fields::network), and use it as `Res<Network<E>>`,
/// also inside a pass, or `ResMut<Network<E>>`. There is at most one edge from one agent to another
/// or to itself. A dead agent's edges go when the phase ends.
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
pub struct Network<E: Data + Clone> {
    name: String,
    direction: Direction,
    context: Arc<Context>,
    /// Both ends of an edge list it, with a copy of its data, so that reading never leaves a list.
    outgoing: ListsById<End<E>>,
    /// Empty if the network is undirected.
    incoming: ListsById<End<E>>,
    edge_count: usize,
    /// Those who have got a first edge in this phase, and may not be alive.
    unchecked_agents: Vec<AgentId>,
    /// Whether its edges have come from a file, so that the set-up generates none.
    is_loaded: bool,
    reservation: Reservation,
}

/// The other end of an edge. Lists of these are in order of id.
type End<E> = (AgentId, E);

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

    /// Those that an edge leads to from `agent`, in order of id, each with the edge's data.
    #[inline]
    pub fn neighbours(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &E)> {
        self.outgoing.get(agent.agent_id()).iter().map(|(other, data)| (*other, data))
    }

    /// Those from whom an edge leads to `agent`. If it is undirected, they are its neighbours.
    #[inline]
    pub fn incoming(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = (AgentId, &E)> {
        let lists = if self.is_directed() { &self.incoming } else { &self.outgoing };
        lists.get(agent.agent_id()).iter().map(|(other, data)| (*other, data))
    }

    /// How many neighbours `agent` has.
    #[inline]
    pub fn degree(&self, agent: impl Lookup) -> usize {
        self.neighbours(agent).len()
    }

    /// Any one of the neighbours, each with the same chance, in constant time.
    #[inline]
    pub fn random_neighbour(
        &self,
        agent: impl Lookup,
        rng: &mut impl Rng,
    ) -> Option<(AgentId, &E)> {
        let ends = self.outgoing.get(agent.agent_id());
        ends.get(below(rng, ends.len())).map(|(other, data)| (*other, data))
    }

    /// The data of the edge from one agent to another, if there is one.
    #[inline]
    pub fn edge(&self, from: impl Lookup, to: impl Lookup) -> Option<&E> {
        let ends = self.outgoing.get(from.agent_id());
        find(ends, to.agent_id()).ok().map(|place| &ends[place].1)
    }

    /// All edges, in order of their ids. An undirected one comes once, with its lower id first.
    pub fn edges(&self) -> impl Iterator<Item = (AgentId, AgentId, &E)> {
        self.outgoing.iter().flat_map(|(from, ends)| {
            own_ends(self.direction, from, ends).iter().map(move |(to, data)| (from, *to, data))
        })
    }

    /// The others that at most `hops` edges lead to from `agent`, each with its fewest hops: the
    /// nearest first, and then in order of id.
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

    /// The total of `term` over all edges, taken in parallel and exactly.
    pub fn sum<S: Summable>(&self, term: impl Fn(AgentId, AgentId, &E) -> S + Sync) -> S::Total {
        sum_tasks::<_, S>("sum", self.outgoing.tasks(), |_, lists, sum| {
            for (from, ends) in lists {
                let own = own_ends(self.direction, from, ends);
                own.iter().for_each(|(to, data)| term(from, *to, data).add_to(sum));
            }
        })
    }

    fn is_directed(&self) -> bool {
        self.direction == Direction::Directed
    }
}

/// The place of `other` in a list, or where it would go.
#[inline]
fn find<E>(ends: &[End<E>], other: AgentId) -> Result<usize, usize> {
    ends.binary_search_by_key(&other, |&(id, _)| id)
}

/// How many of the `ends` of `from` are copies of an edge that a lower id has.
#[inline]
fn copy_count<E>(direction: Direction, from: AgentId, ends: &[End<E>]) -> usize {
    match direction {
        Direction::Directed => 0,
        Direction::Undirected => ends.partition_point(|&(to, _)| to < from),
    }
}

/// The rest, so that each edge is in one list.
#[inline]
fn own_ends<E>(direction: Direction, from: AgentId, ends: &[End<E>]) -> &[End<E>] {
    &ends[copy_count(direction, from, ends)..]
}
