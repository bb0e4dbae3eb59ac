//! How groups change.

use krab_core::plugin::tasks::sum_tasks;
use krab_core::{AgentId, Data, Lookup, Stream, Summable};
use rayon::prelude::*;

use super::table::GROUPS_PER_TASK;
use super::{GroupId, Groups};
use crate::base::misuse;

/// The memory of a group or a membership, with the room that its arrays may leave unused.
const BYTES_EACH: usize = 32;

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

impl<G: Data> Groups<G> {
    /// A pass: calls `act` for every group, in parallel. Gives the total of what the calls return.
    pub fn par_each<S: Summable>(
        &mut self,
        act: impl Fn(&mut Group<'_>, &mut G) -> S + Sync,
    ) -> S::Total {
        let (streams, table) = (self.context.next_pass(), &self.table);
        sum_tasks::<_, S>("pass", self.data.par_chunks_mut(GROUPS_PER_TASK), |task, all, sum| {
            for (slot, data) in (task * GROUPS_PER_TASK..).zip(all) {
                if let Some(data) = data {
                    let (id, members) = (table.id_in(slot), table.members_in(slot).as_slice());
                    act(&mut Group { id, members, rng: streams.of(id.0) }, data).add_to(sum);
                }
            }
        })
    }

    /// Adds a group at once.
    ///
    /// For many groups, [`create_all`](Self::create_all) is quicker.
    pub fn create(&mut self, members: impl IntoIterator<Item: Lookup>, data: G) -> GroupId {
        self.set_loaded_groups_aside();
        let (id, (staged, _)) =
            (GroupId(self.next_id), self.table.stage(members.into_iter().map(Lookup::agent_id)));
        let slot = self.add_group(id, data);
        self.table.create(slot, staged);
        self.reserve(0);
        id
    }

    /// Like [`create`](Self::create) for each of `groups` in turn, and quicker for many, as it indexes them on all threads.
    pub fn create_all<M: IntoIterator<Item: Lookup>>(
        &mut self,
        groups: impl IntoIterator<Item = (M, G)>,
    ) {
        self.set_loaded_groups_aside();
        let numbered = (self.next_id..).map(GroupId).zip(groups);
        self.create_with_ids(numbered.map(|(id, (members, data))| (id, members, data)));
    }

    /// A set-up that makes groups gets the ids that it would get without a file. The file's groups are
    /// loaded again when its phase ends.
    fn set_loaded_groups_aside(&mut self) {
        if let Some(next_id) = self.next_id_of_setup.take().filter(|_| self.context.step() == 0) {
            self.clear(next_id);
        }
    }

    pub(super) fn clear(&mut self, next_id: u64) {
        (self.table, self.data, self.unchecked_agents, self.unchecked_slots) = Default::default();
        self.next_id = next_id;
    }

    /// The ids must ascend, from the next id or above.
    pub(super) fn create_with_ids<M: IntoIterator<Item: Lookup>>(
        &mut self,
        groups: impl Iterator<Item = (GroupId, M, G)>,
    ) {
        let (first, mut staged, mut member_count) = (self.unchecked_slots.len(), Vec::new(), 0);
        for (id, members, data) in groups {
            let (span, len) = self.table.stage(members.into_iter().map(Lookup::agent_id));
            staged.push(span);
            member_count += len;
            self.add_group(id, data);
            self.reserve(member_count);
        }
        self.table.create_all(&self.unchecked_slots[first..], staged);
    }

    /// Adds a group for each key that `agents` have, such as a household's number, in order of key.
    ///
    /// `None` is a key like any other. To leave out agents without one, such as those who have no
    /// workplace, use [`create_by_optional_key`](Self::create_by_optional_key).
    pub fn create_by_key<K: Ord>(
        &mut self,
        agents: impl IntoIterator<Item = (AgentId, K)>,
        mut data: impl FnMut(&K) -> G,
    ) {
        let mut agents: Vec<_> = agents.into_iter().collect();
        agents.sort_by(|a, b| a.1.cmp(&b.1));
        let groups = agents.chunk_by(|a, b| a.1 == b.1);
        self.create_all(
            groups.map(|members| (members.iter().map(|&(id, _)| id), data(&members[0].1))),
        );
    }

    /// Like [`create_by_key`](Self::create_by_key), and puts agents whose key is `None` in no group.
    pub fn create_by_optional_key<K: Ord>(
        &mut self,
        agents: impl IntoIterator<Item = (AgentId, Option<K>)>,
        data: impl FnMut(&K) -> G,
    ) {
        self.create_by_key(agents.into_iter().filter_map(|(id, key)| Some((id, key?))), data);
    }

    /// Gives a group without members its slot.
    fn add_group(&mut self, id: GroupId, data: G) -> usize {
        let slot = self.table.add_record(id);
        self.data.resize_with(self.data.len().max(slot + 1), || None);
        (self.data[slot], self.next_id) = (Some(data), id.0 + 1);
        self.unchecked_slots.push(slot as u32);
        self.context.note_pending_work();
        slot
    }

    /// Removes a group at once, and gives its data if there was one.
    pub fn dissolve(&mut self, group: GroupId) -> Option<G> {
        let slot = self.table.slot_of(group)?;
        self.table.dissolve(slot);
        self.data[slot].take()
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
        let (agent, slot) = (agent.agent_id(), self.table.slot_of(group));
        let Some(is_first) = slot.and_then(|slot| self.table.join(agent, slot)) else {
            return false;
        };
        // Its other group may be new, and may lose it before that group is checked.
        if is_first || !self.unchecked_slots.is_empty() {
            self.unchecked_agents.push(agent);
            self.context.note_pending_work();
        }
        self.reserve(0);
        true
    }

    /// Takes an agent out of a group at once, and says whether it was a member.
    pub fn leave(&mut self, agent: impl Lookup, group: GroupId) -> bool {
        self.table.slot_of(group).is_some_and(|slot| self.table.leave(agent.agent_id(), slot))
    }

    /// Fails the phase unless the groups fit the memory budget, with `more` members.
    #[inline]
    fn reserve(&mut self, more: usize) {
        let count = self.table.group_count() + self.table.membership_count() + more;
        self.reservation.cover(
            self.context.memory(),
            count,
            BYTES_EACH + size_of::<G>(),
            "groups and their members",
        );
    }
}
