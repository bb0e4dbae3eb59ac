//! Which agents are in which groups, apart from the groups' data.

use krab_core::plugin::agents::upcoming_after;
use krab_core::plugin::errors::fail;
use krab_core::plugin::memory::{FixedMap, prefetch};
use krab_core::plugin::tasks::reduce_tasks;
use krab_core::{AgentId, Error, ErrorKind};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::GroupId;
use super::arena::{Arena, Span};
use super::memberships::{GroupsOf, Memberships, SEVERAL};
use crate::graph::sorted_list::ListRef;

/// How many groups one parallel task handles.
pub(super) const GROUPS_PER_TASK: usize = 512;

/// The id in the record of a slot that is free.
const NO_GROUP: GroupId = GroupId(u64::MAX);

pub(super) struct Record {
    pub(super) id: GroupId,
    members: Span,
}

/// Each group has a *slot* for life: an index that a later group may reuse. No result may depend on slots.
#[derive(Default)]
pub(super) struct GroupTable {
    records: Vec<Record>,
    free_slots: Vec<u32>,
    /// The slot of each group whose slot differs from its id.
    slots: FixedMap<GroupId, u32>,
    members: Arena<AgentId>,
    memberships: Memberships,
    membership_count: usize,
}

impl GroupTable {
    pub(super) fn group_count(&self) -> usize {
        self.records.len() - self.free_slots.len()
    }

    pub(super) fn membership_count(&self) -> usize {
        self.membership_count
    }

    #[inline]
    pub(super) fn slot_of(&self, group: GroupId) -> Option<usize> {
        slot_of(&self.records, &self.slots, group)
    }

    #[inline]
    pub(super) fn id_in(&self, slot: usize) -> GroupId {
        self.records[slot].id
    }

    #[inline(always)]
    pub(super) fn members_in(&self, slot: usize) -> ListRef<'_, AgentId> {
        self.members.get(self.records[slot].members)
    }

    #[inline]
    pub(super) fn members(&self, group: GroupId) -> ListRef<'_, AgentId> {
        self.slot_of(group).map_or(ListRef::EMPTY, |slot| self.members_in(slot))
    }

    #[inline(always)]
    pub(super) fn groups_of(&self, agent: AgentId) -> GroupsOf<'_> {
        if let Some(upcoming) = upcoming_after(agent) {
            self.prefetch(upcoming);
        }
        self.memberships.get(agent)
    }

    /// An agent's entry leads to its group's record, and that to the members. Each was asked for at an earlier call.
    #[inline]
    fn prefetch(&self, [first, second, third]: [AgentId; 3]) {
        self.memberships.prefetch(third);
        prefetch(&self.records, self.memberships.only_slot(second));
        if let Some(record) = self.records.get(self.memberships.only_slot(first)) {
            self.members.prefetch(record.members);
        }
    }

    #[inline]
    pub(super) fn ids_of_groups_of(&self, agent: AgentId) -> &[GroupId] {
        match self.groups_of(agent) {
            GroupsOf::One(slot) => std::slice::from_ref(&self.records[slot].id),
            GroupsOf::Listed(groups) => groups,
        }
    }

    /// Stores the members of a new group, who may be in any order and repeat. [`create`](Self::create) or
    /// [`create_all`](Self::create_all) must follow.
    #[inline]
    pub(super) fn stage(&mut self, members: impl Iterator<Item = AgentId>) -> (Span, usize) {
        let span = self.members.add(members);
        (span, self.members.get(span).len())
    }

    /// Gives a group a slot, and no members yet.
    pub(super) fn add_record(&mut self, id: GroupId) -> usize {
        let record = Record { id, members: Span::default() };
        let slot = self.free_slots.pop().map_or(self.records.len(), |slot| slot as usize);
        match self.records.get_mut(slot) {
            Some(free) => *free = record,
            None if slot < SEVERAL as usize - 1 => self.records.push(record),
            None => fail(Error::new(
                ErrorKind::Capacity,
                format!("{slot} groups are the limit for one type; use fewer"),
            )),
        }
        if id.0 != slot as u64 {
            self.slots.insert(id, slot as u32);
        }
        slot
    }

    /// Gives the group in `slot` its staged members.
    pub(super) fn create(&mut self, slot: usize, mut staged: Span) {
        self.members.sort(&mut staged);
        self.records[slot].members = staged;
        let members = self.members.get(staged).as_slice();
        self.membership_count += members.len();
        members.last().inspect(|&&last| self.memberships.make_room(last, self.membership_count));
        members.iter().for_each(|&agent| _ = self.memberships.add(agent, slot, &self.records));
    }

    /// Like [`create`](Self::create) for each of `slots`, in parallel.
    pub(super) fn create_all(&mut self, slots: &[u32], mut staged: Vec<Span>) {
        self.members.sort_last(&mut staged);
        let mut last_agent = AgentId::default();
        for (&slot, span) in slots.iter().zip(staged) {
            self.records[slot as usize].members = span;
            let members = self.members.get(span).as_slice();
            self.membership_count += members.len();
            last_agent = members.last().map_or(last_agent, |&last| last.max(last_agent));
        }
        self.memberships.make_room(last_agent, self.membership_count);
        // Which of an agent's groups is entered first makes no difference.
        let others = self.filter_members(
            slots,
            |members| members.iter().for_each(|&agent| self.memberships.prefetch(agent)),
            |agent, slot| !self.memberships.try_add_first(agent, slot),
        );
        others
            .into_iter()
            .for_each(|(agent, slot)| _ = self.memberships.add(agent, slot, &self.records));
    }

    /// Those members of the groups in `slots` that pass `test`, each with its slot. It runs in parallel, and calls
    /// `prefetch` with the first members of the next group.
    pub(super) fn filter_members(
        &self,
        slots: &[u32],
        prefetch: impl Fn(&[AgentId]) + Sync,
        test: impl Fn(AgentId, usize) -> bool + Sync,
    ) -> Vec<(AgentId, usize)> {
        const MAX_PREFETCHED: usize = 32;
        let filter = |_, slots: &[u32]| {
            let members = |&slot: &u32| self.members_in(slot as usize).as_slice();
            let mut found = Vec::new();
            for (nth, slot) in slots.iter().enumerate() {
                slots
                    .get(nth + 1)
                    .map(members)
                    .inspect(|next| prefetch(&next[..next.len().min(MAX_PREFETCHED)]));
                let all = members(slot).iter().map(|&agent| (agent, *slot as usize));
                found.extend(all.filter(|&(agent, slot)| test(agent, slot)));
            }
            found
        };
        let concatenate = |mut all: Vec<_>, more| {
            all.extend(more);
            all
        };
        reduce_tasks("link", slots.par_chunks(GROUPS_PER_TASK), filter, concatenate)
    }

    pub(super) fn dissolve(&mut self, slot: usize) {
        let Self { records, slots, members, memberships, .. } = self;
        let Record { id, members: span } = records[slot];
        let former = members.get(span).as_slice();
        let slot_of = |group| slot_of(records, slots, group).expect(HAS_SLOT);
        former.iter().for_each(|&agent| memberships.remove(agent, id, slot_of));
        self.membership_count -= former.len();
        members.free(span);
        slots.remove(&id);
        records[slot] = Record { id: NO_GROUP, members: Span::default() };
        self.free_slots.push(slot as u32);
        self.compact();
    }

    /// `None` if the agent was a member already, and otherwise whether this is its first group.
    pub(super) fn join(&mut self, agent: AgentId, slot: usize) -> Option<bool> {
        self.members.insert(&mut self.records[slot].members, agent).then(|| {
            self.membership_count += 1;
            self.compact();
            self.memberships.make_room(agent, self.membership_count);
            self.memberships.add(agent, slot, &self.records)
        })
    }

    /// Says whether the agent was a member.
    pub(super) fn leave(&mut self, agent: AgentId, slot: usize) -> bool {
        let Self { records, slots, members, memberships, .. } = self;
        let was_member = members.remove(&mut records[slot].members, agent);
        if was_member {
            memberships.remove(agent, records[slot].id, |group| {
                slot_of(records, slots, group).expect(HAS_SLOT)
            });
            self.membership_count -= 1;
            self.compact();
        }
        was_member
    }

    pub(super) fn leave_all_groups(&mut self, agent: AgentId) {
        for group in SmallVec::<[GroupId; 4]>::from_slice(self.ids_of_groups_of(agent)) {
            self.leave(agent, self.slot_of(group).expect(HAS_SLOT));
        }
    }

    fn compact(&mut self) {
        self.members
            .compact(self.records.len(), self.records.iter_mut().map(|record| &mut record.members));
    }
}

const HAS_SLOT: &str = "a group with members has a slot";

#[inline]
fn slot_of(records: &[Record], slots: &FixedMap<GroupId, u32>, group: GroupId) -> Option<usize> {
    match records.get(group.0 as usize) {
        Some(record) if record.id == group => Some(group.0 as usize),
        _ => slots.get(&group).map(|&slot| slot as usize),
    }
}
