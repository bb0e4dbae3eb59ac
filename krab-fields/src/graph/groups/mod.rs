//! Groups of agents, such as households and workplaces: their storage, queries and changes.

mod requests;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use krab_core::plugin::memory::{FixedMap, Reservation};
use krab_core::plugin::random::below;
use krab_core::plugin::space::{Context, context, declare_state};
use krab_core::plugin::state::{
    Attributes, Blocks, Hasher, Part, PartKind, Role, Sink, State, attributes, damaged, pack,
    pack_rows,
};
use krab_core::plugin::tasks::{reduce_tasks, sum_tasks};
use krab_core::{AgentId, Builder, Data, Lookup, Stream, Summable};
use rand::Rng;
use rayon::prelude::*;
use smallvec::SmallVec;

pub(super) use self::requests::MembershipRequest;
use self::requests::declare_groups_handler;
use super::by_id::ListsById;
use super::packed_lists::ListMut;
use crate::base::misuse;

/// How many groups one parallel task handles.
const GROUPS_PER_TASK: usize = 512;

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
    pub(super) name: String,
    context: Arc<Context>,
    /// Their order must not affect results.
    groups: Vec<StoredGroup<G>>,
    /// Each group's index in `groups`.
    indices: FixedMap<GroupId, usize>,
    next_id: u64,
    /// Each agent's groups, in order of id.
    memberships: ListsById<GroupId>,
    membership_count: usize,
    /// Agents that joined their first group in this phase. Whether they are alive is checked when
    /// the phase ends.
    pub(super) unchecked_agents: Vec<AgentId>,
    reservation: Reservation,
}

struct StoredGroup<G> {
    id: GroupId,
    /// In order of id.
    members: Vec<AgentId>,
    data: G,
}

/// The group whose turn it is in a pass over [`Groups`].
pub struct Group<'a> {
    id: GroupId,
    members: &'a [AgentId],
    rng: Stream,
}

impl<'a> Group<'a> {
    /// Its id.
    pub fn id(&self) -> GroupId {
        self.id
    }

    /// Its members, in order of id.
    pub fn members(&self) -> &'a [AgentId] {
        self.members
    }

    /// Its own random stream, fresh in every pass.
    pub fn rng(&mut self) -> &mut Stream {
        &mut self.rng
    }
}

pub(crate) fn declare_groups<G: Data>(builder: &mut Builder, name: &str) {
    let (groups, indices, next_id, memberships, membership_count, unchecked_agents, reservation) =
        Default::default();
    let (owned, context) = (name.to_owned(), context(builder));
    let all = Groups::<G> {
        name: owned,
        context,
        groups,
        indices,
        next_id,
        memberships,
        membership_count,
        unchecked_agents,
        reservation,
    };
    declare_state(builder, name, all);
    declare_groups_handler::<G>(builder);
}

impl<G: Data> Groups<G> {
    /// How many groups there are.
    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    /// The group's index in `groups`. Until a group is dissolved, each index equals the group's id.
    #[inline]
    fn index_of(&self, group: GroupId) -> Option<usize> {
        let own = group.0 as usize;
        match self.groups.get(own) {
            Some(stored) if stored.id == group => Some(own),
            _ => self.indices.get(&group).copied(),
        }
    }

    /// A group's data; `None` if there is no such group.
    pub fn get(&self, group: GroupId) -> Option<&G> {
        self.index_of(group).map(|index| &self.groups[index].data)
    }

    /// Like [`get`](Self::get), for changing it.
    pub fn get_mut(&mut self, group: GroupId) -> Option<&mut G> {
        self.index_of(group).map(|index| &mut self.groups[index].data)
    }

    /// A group's members, in order of id; none if there is no such group.
    #[inline]
    pub fn members(&self, group: GroupId) -> &[AgentId] {
        self.index_of(group).map_or(&[], |index| &self.groups[index].members)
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
        self.memberships.get(agent.agent_id())
    }

    /// The other agents that share a group with `agent`, each once, in order of id.
    #[doc(alias = "neighbors")]
    pub fn neighbours(&self, agent: impl Lookup) -> impl ExactSizeIterator<Item = AgentId> {
        let (groups, mut others) = (self.groups_of(agent), SmallVec::<[AgentId; 16]>::new());
        groups.iter().for_each(|&group| others.extend_from_slice(self.members(group)));
        if groups.len() > 1 {
            others.sort_unstable();
            others.dedup();
        }
        others.retain(|id| *id != agent.agent_id());
        others.into_iter()
    }

    /// Any one of the [`neighbours`](Self::neighbours), each with the same chance. For an agent in
    /// one group, this does not build the list of neighbours.
    #[doc(alias = "random_neighbor")]
    #[inline]
    pub fn random_neighbour(&self, agent: impl Lookup, rng: &mut impl Rng) -> Option<AgentId> {
        if let &[group] = self.groups_of(agent) {
            let members = self.members(group);
            let nth = below(rng, members.len() - 1);
            return members.get(nth + usize::from(members[nth] >= agent.agent_id())).copied();
        }
        let mut others = self.neighbours(agent);
        others.nth(below(rng, others.len()))
    }

    /// The ids of all groups, in order.
    pub fn ids(&self) -> Vec<GroupId> {
        self.iter().map(|(id, ..)| id).collect()
    }

    /// The groups, in order of id, each with its members and its data. Each call sorts the groups.
    pub fn iter(&self) -> impl Iterator<Item = (GroupId, &[AgentId], &G)> {
        let mut all: Vec<_> = self.groups.iter().collect();
        all.sort_unstable_by_key(|group| group.id);
        all.into_iter().map(|group| (group.id, &group.members[..], &group.data))
    }

    /// A pass: calls `act` for every group, in parallel. Gives the total of what the calls return.
    pub fn par_each<S: Summable>(
        &mut self,
        act: impl Fn(&mut Group<'_>, &mut G) -> S + Sync,
    ) -> S::Total {
        let streams = self.context.next_pass();
        sum_tasks::<_, S>("pass", self.groups.par_chunks_mut(GROUPS_PER_TASK), |_, groups, sum| {
            for StoredGroup { id, members, data } in groups {
                act(&mut Group { id: *id, members, rng: streams.of(id.0) }, data).add_to(sum);
            }
        })
    }

    /// The total of `term` over all groups, taken in parallel and exactly.
    pub fn sum<S: Summable>(&self, term: impl Fn(&[AgentId], &G) -> S + Sync) -> S::Total {
        sum_tasks::<_, S>("sum", self.groups.par_chunks(GROUPS_PER_TASK), |_, groups, sum| {
            groups.iter().for_each(|group| term(&group.members, &group.data).add_to(sum));
        })
    }

    /// How many groups `test` holds for.
    pub fn count(&self, test: impl Fn(&[AgentId], &G) -> bool + Sync) -> usize {
        self.sum(test)
    }

    /// Adds a group at once.
    pub fn create(&mut self, members: impl IntoIterator<Item: Lookup>, data: G) -> GroupId {
        let id = GroupId(self.next_id);
        self.next_id += 1;
        self.indices.insert(id, self.groups.len());
        self.groups.push(StoredGroup { id, members: Vec::new(), data });
        self.reserve();
        let mut members: Vec<_> = members.into_iter().map(Lookup::agent_id).collect();
        members.sort_unstable();
        members.into_iter().for_each(|agent| _ = self.join(agent, id));
        id
    }

    /// Adds a group for each key that `agents` have, such as a household's number, in order of key.
    pub fn create_by_key<K: Ord>(
        &mut self,
        agents: impl IntoIterator<Item = (AgentId, K)>,
        mut data: impl FnMut(&K) -> G,
    ) {
        let mut agents: Vec<_> = agents.into_iter().collect();
        agents.sort_by(|a, b| a.1.cmp(&b.1));
        for members in agents.chunk_by(|a, b| a.1 == b.1) {
            self.create(members.iter().map(|&(id, _)| id), data(&members[0].1));
        }
    }

    /// Removes a group at once, and gives its data if there was one.
    pub fn dissolve(&mut self, group: GroupId) -> Option<G> {
        let index = self.indices.remove(&group)?;
        let StoredGroup { members, data, .. } = self.groups.swap_remove(index);
        if let Some(moved) = self.groups.get(index) {
            self.indices.insert(moved.id, index);
        }
        self.membership_count -= members.len();
        members
            .into_iter()
            .for_each(|id| _ = self.memberships.shrink(id, |all| remove(all, group)));
        Some(data)
    }

    /// Puts an agent in a group at once. Gives `false` if the agent was already a member, or the
    /// group has been dissolved. An id that no group or agent has had ends the run with an error.
    pub fn join(&mut self, agent: impl Lookup, group: GroupId) -> bool {
        if group.0 >= self.next_id {
            let (name, number) = (&self.name, group.0);
            misuse(format!(
                "`{name}` has no group {number}; make one with `create` before any joins it"
            ));
        }
        let (agent, Some(&index)) = (agent.agent_id(), self.indices.get(&group)) else {
            return false;
        };
        let Err(slot) = self.groups[index].members.binary_search(&agent) else { return false };
        self.groups[index].members.insert(slot, agent);
        let mut groups = self.memberships.entry(agent);
        if groups.is_empty() {
            self.unchecked_agents.push(agent);
        }
        groups.insert(groups.partition_point(|&other| other < group), group);
        self.membership_count += 1;
        self.reserve();
        true
    }

    /// Takes an agent out of a group at once, and says whether it was a member.
    pub fn leave(&mut self, agent: impl Lookup, group: GroupId) -> bool {
        let was_in =
            self.memberships.shrink(agent.agent_id(), |all| remove(all, group)) == Some(true);
        if was_in {
            remove(&mut (&mut self.groups[self.indices[&group]].members).into(), agent.agent_id());
            self.membership_count -= 1;
        }
        was_in
    }

    /// Takes `agents` out of all their groups. `agents` must be sorted, without duplicates. Each
    /// group is scanned once, however many members leave it.
    pub(super) fn leave_all(&mut self, agents: &[AgentId]) {
        let mut groups: Vec<_> = agents.iter().flat_map(|&id| self.memberships.take(id)).collect();
        self.membership_count -= groups.len();
        groups.sort_unstable();
        groups.dedup();
        for group in groups {
            self.groups[self.indices[&group]]
                .members
                .retain(|id| agents.binary_search(id).is_err());
        }
    }

    /// Fails the phase unless the groups fit the memory budget.
    fn reserve(&mut self) {
        let (count, bytes) = (self.groups.len() + self.membership_count, 96 + size_of::<G>());
        self.reservation.cover(self.context.memory(), count, bytes, "groups and their members");
    }
}

const NEXT_ID: &str = "next_id";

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

#[doc(hidden)]
impl<G: Data> State for Groups<G> {
    const ROLE: Role = Role::Hypergraph;

    fn parts() -> Vec<Part> {
        let id = Part::named::<GroupId>("id", PartKind::Key);
        vec![id, Part::named::<Vec<AgentId>>("members", PartKind::Key), Part::value::<G>()]
    }

    fn attributes(&self) -> Attributes {
        attributes(&[(NEXT_ID, self.next_id)])
    }

    fn save(&self, sink: &mut Sink<'_>) {
        pack_rows(sink, self.iter(), |all| {
            let (ids, members) = (all.iter().map(|one| one.0), all.iter().map(|one| one.1));
            vec![pack(ids), pack(members), pack(all.iter().map(|one| one.2))]
        });
    }

    fn load(&mut self, attributes: &Attributes, blocks: &mut Blocks<'_>) {
        let end = attributes.get(NEXT_ID).copied().filter(|&end| end < 1 << 62).unwrap_or(0);
        for block in blocks {
            let groups = block.unpack::<GroupId>(0).zip(block.unpack::<Vec<AgentId>>(1));
            for ((id, members), data) in groups.zip(block.unpack(2)) {
                if !(self.next_id..end).contains(&id.0) {
                    damaged("its groups are out of order");
                }
                self.next_id = id.0;
                self.create(members, data);
            }
        }
        self.next_id = end;
    }

    fn hash(&self) -> u64 {
        let hash_groups = |_, groups: &[StoredGroup<G>]| {
            let hash =
                |group: &StoredGroup<G>| Hasher::of(group.id.0, &(&group.members, &group.data));
            groups.iter().map(hash).fold(0, u64::wrapping_add)
        };
        let sum = reduce_tasks(
            "hash",
            self.groups.par_chunks(GROUPS_PER_TASK),
            hash_groups,
            u64::wrapping_add,
        );
        Hasher::of(sum, &self.next_id)
    }
}

fn remove<T: Ord + Clone>(sorted: &mut ListMut<'_, T>, item: T) -> bool {
    sorted.binary_search(&item).map(|index| sorted.remove(index)).is_ok()
}
