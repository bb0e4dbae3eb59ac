//! Groups of agents, such as households and workplaces. This file has the type and its queries.

mod arena;
mod changes;
mod memberships;
mod neighbours;
mod requests;
mod stored;
mod table;

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use krab_core::plugin::memory::Reservation;
use krab_core::plugin::random::below;
use krab_core::plugin::space::{Context, context, declare_state};
use krab_core::plugin::tasks::{Binned, Gathered, histogram_from, quantiles_from, sum_tasks};
use krab_core::{
    AgentId, AgentSource, Bins, Builder, Data, Histogram, Lookup, Member, Number, Quantiles,
    Summable,
};
use rand::Rng;

pub use self::changes::Group;
use self::neighbours::Neighbours;
pub(super) use self::requests::MembershipRequest;
use self::requests::declare_groups_handler;
use self::table::{GROUPS_PER_TASK, GroupTable};
use super::among::among;

const NO_SUCH_GROUP: &str = "there is no such group; use `get` for one that may be dissolved";

/// The id of a group in [`Groups`]. Ids count up from 0 for each `G`, and are never reused.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[serde(transparent)]
pub struct GroupId(u64);

impl GroupId {
    /// The id with this number, whether or not a group has it.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

/// Groups of agents of any kinds, each group with data of type `G`. The type `G` identifies this
/// set of groups. Together the groups form a hypergraph.
///
/// Declare it with [`Fields::groups`](crate::Fields::groups), and use it as `Res<Groups<G>>`, also
/// inside a pass, or `ResMut<Groups<G>>`. An agent may be in any number of groups. A dead agent
/// leaves its groups when the phase ends, and an empty group stays.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Kind)]
/// struct Person;
///
/// #[derive(Data)]
/// struct Household;
///
/// fn move_in(people: Agents<Person>, mut households: ResMut<Groups<Household>>) {
///     for family in people.ids().chunks(4) {
///         households.create(family, Household);
///     }
/// }
///
/// let mut sim = Model::new("village", |sim, _: &NoParams| {
///     sim.agents::<Person>("people").groups::<Household>("households");
///     sim.setup("populate", |mut spawner: Spawner| spawner.spawn_n(10, |_| Person)).setup("move_in", move_in);
/// })
/// .build()?;
/// let with_last = |households: Res<Groups<Household>>| Vec::from_iter(households.neighbours(AgentId::new(9)));
/// assert_eq!(sim.inspect(with_last)?, [AgentId::new(8)]);
/// # Ok::<(), krab::Error>(())
/// ```
#[derive(bevy_ecs::resource::Resource)]
#[doc(alias = "hypergraph")]
pub struct Groups<G: Data> {
    name: String,
    context: Arc<Context>,
    table: GroupTable,
    /// The data of the group in each of the table's slots; `None` for a free slot.
    data: Vec<Option<G>>,
    next_id: u64,
    /// The agents that may have joined their first group in this phase, and the slots of the groups that were created. Whether
    /// those agents and members are alive is checked when the phase ends.
    unchecked_agents: Vec<AgentId>,
    unchecked_slots: Vec<u32>,
    reservation: Reservation,
    /// While it holds the groups of a file, the id that the set-up would give its own next group.
    next_id_of_setup: Option<u64>,
}

pub(crate) fn declare_groups<G: Data>(builder: &mut Builder, name: &str) {
    let all = Groups::<G> {
        name: name.to_owned(),
        context: context(builder),
        table: GroupTable::default(),
        data: Vec::new(),
        next_id: 0,
        unchecked_agents: Vec::new(),
        unchecked_slots: Vec::new(),
        reservation: Reservation::default(),
        next_id_of_setup: None,
    };
    declare_state(builder, name, all);
    declare_groups_handler::<G>(builder);
}

impl<G: Data> Groups<G> {
    /// How many groups there are.
    pub fn group_count(&self) -> usize {
        self.table.group_count()
    }

    /// A group's data; `None` if there is no such group.
    #[inline]
    pub fn get(&self, group: GroupId) -> Option<&G> {
        self.data[self.table.slot_of(group)?].as_ref()
    }

    /// Like [`get`](Self::get), for changing it.
    pub fn get_mut(&mut self, group: GroupId) -> Option<&mut G> {
        self.data[self.table.slot_of(group)?].as_mut()
    }

    /// A group's members, in order of id; none if there is no such group.
    #[inline]
    pub fn members(&self, group: GroupId) -> &[AgentId] {
        self.table.members(group).as_slice()
    }

    /// How many [`members`](Self::members) a group has. Between changes to a huge group, this is quicker than listing them.
    #[inline]
    pub fn member_count(&self, group: GroupId) -> usize {
        self.table.members(group).len()
    }

    /// Any one of a group's members, each with the same chance, in constant time.
    #[inline]
    pub fn random_member(&self, group: GroupId, rng: &mut impl Rng) -> Option<AgentId> {
        let members = self.members(group);
        members.get(below(rng, members.len())).copied()
    }

    /// The groups that `agent` is in, in order of id.
    #[inline]
    pub fn groups_of(&self, agent: impl Lookup) -> &[GroupId] {
        self.table.ids_of_groups_of(agent.agent_id())
    }

    /// The other agents that share a group with `agent`, each once, in order of id. For an agent in several of these groups, it
    /// first merges their members into a list.
    ///
    /// To read their components, [`neighbours_among`](Self::neighbours_among) is quicker.
    #[doc(alias = "neighbors")]
    #[inline(always)]
    pub fn neighbours(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = AgentId> {
        Neighbours::of(agent.agent_id(), &self.table)
    }

    /// Those [`neighbours`](Self::neighbours) that are alive and among `agents`, as in
    /// [`Network::neighbours_among`](crate::Network::neighbours_among).
    #[doc(alias = "neighbors_among")]
    #[inline]
    pub fn neighbours_among(
        &self,
        agent: impl Lookup,
        agents: &impl AgentSource,
    ) -> impl Iterator<Item = Member> {
        let neighbours = Neighbours::of(agent.agent_id(), &self.table);
        among(neighbours.map(|id| (id, ())), agents).map(|(member, ())| member)
    }

    /// Any one of the [`neighbours`](Self::neighbours), each with the same chance. For an agent in
    /// one group, this takes constant time.
    #[doc(alias = "random_neighbor")]
    #[inline]
    pub fn random_neighbour(&self, agent: impl Lookup, rng: &mut impl Rng) -> Option<AgentId> {
        let mut others = self.neighbours(agent);
        others.nth(below(rng, others.len()))
    }

    /// The ids of all groups, in order.
    pub fn ids(&self) -> Vec<GroupId> {
        self.iter().map(|(id, ..)| id).collect()
    }

    /// The groups, in order of id, each with its members and its data. Each call sorts the groups.
    pub fn iter(&self) -> impl Iterator<Item = (GroupId, &[AgentId], &G)> {
        let mut all: Vec<_> = self.tasks().flat_map(|task| self.in_task(task)).collect();
        all.sort_unstable_by_key(|&(id, ..)| id);
        all.into_iter()
    }

    /// The total of `term` over all groups, taken in parallel and exactly.
    pub fn sum<S: Summable>(&self, term: impl Fn(&[AgentId], &G) -> S + Sync) -> S::Total {
        sum_tasks::<_, S>("sum", self.tasks(), |task, _, sum| {
            self.in_task(task).for_each(|(_, members, data)| term(members, data).add_to(sum));
        })
    }

    /// How many groups `test` holds for.
    pub fn count(&self, test: impl Fn(&[AgentId], &G) -> bool + Sync) -> usize {
        self.sum(test)
    }

    /// How many groups have a `term` in each of `bins`, counted in parallel.
    pub fn histogram<N: Number>(
        &self,
        bins: &Bins,
        term: impl Fn(&[AgentId], &G) -> N + Sync,
    ) -> Histogram {
        histogram_from(bins, self.sum(|members, group| Binned::new(bins, term(members, group))))
    }

    /// The exact quantiles of `term` over the groups, at these `shares` from 0 to 1.
    pub fn quantiles<N: Number>(
        &self,
        shares: &[f64],
        term: impl Fn(&[AgentId], &G) -> N + Sync,
    ) -> Quantiles {
        let gather = || self.sum(|members, group| Gathered::new(term(members, group)));
        quantiles_from(shares, self.context.memory(), self.group_count(), gather)
    }

    /// The parallel tasks that cover all groups.
    fn tasks(&self) -> Range<usize> {
        0..self.data.len().div_ceil(GROUPS_PER_TASK)
    }

    #[inline]
    fn in_task(&self, task: usize) -> impl Iterator<Item = (GroupId, &[AgentId], &G)> {
        let slots = self.data.iter().enumerate().skip(task * GROUPS_PER_TASK).take(GROUPS_PER_TASK);
        slots.filter_map(|(slot, data)| {
            let data = data.as_ref()?;
            Some((self.table.id_in(slot), self.table.members_in(slot).as_slice(), data))
        })
    }
}

/// Panics if there is no such group.
impl<G: Data> Index<GroupId> for Groups<G> {
    type Output = G;

    #[inline]
    #[track_caller]
    fn index(&self, group: GroupId) -> &G {
        self.get(group).expect(NO_SUCH_GROUP)
    }
}

impl<G: Data> IndexMut<GroupId> for Groups<G> {
    #[track_caller]
    fn index_mut(&mut self, group: GroupId) -> &mut G {
        self.get_mut(group).expect(NO_SUCH_GROUP)
    }
}
