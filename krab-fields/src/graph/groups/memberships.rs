//! The groups of each agent. Most agents are in one group of a type, and that takes four bytes.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::AgentId;
use krab_core::plugin::memory::{FixedMap, grown_to, prefetch};
use slab::Slab;

use super::GroupId;
use super::arena::{Arena, Span};
use super::table::Record;
use crate::graph::sorted_list::ListItem;

/// The array may cover this many ids for each membership, and [`MIN_DENSE_IDS`] more.
const MAX_IDS_PER_MEMBERSHIP: usize = 8;
const MIN_DENSE_IDS: usize = 1024;

/// An *entry* is 0 for no group, a group's slot plus one, or this bit and a key in `several`.
pub(super) const SEVERAL: u32 = 1 << 31;

impl ListItem for GroupId {
    #[inline(always)]
    fn key(&self) -> u64 {
        self.0
    }
}

#[derive(Default)]
pub(super) struct Memberships {
    /// The entry of each id from 0.
    dense: Vec<AtomicU32>,
    /// The entries of the ids beyond `dense`, where they are not 0.
    sparse: FixedMap<AgentId, u32>,
    /// The lists of the agents that are in several groups.
    several: Slab<Span>,
    lists: Arena<GroupId>,
}

/// The groups of one agent.
pub(super) enum GroupsOf<'a> {
    /// The group's slot.
    One(usize),
    /// None or several, in order of id.
    Listed(&'a [GroupId]),
}

impl Memberships {
    #[inline(always)]
    fn entry(&self, agent: AgentId) -> u32 {
        let in_map = || self.sparse.get(&agent).copied().unwrap_or(0);
        self.dense.get(agent.get() as usize).map_or_else(in_map, |entry| entry.load(Relaxed))
    }

    #[inline]
    fn set_entry(&mut self, agent: AgentId, entry: u32) {
        match self.dense.get_mut(agent.get() as usize) {
            Some(stored) => *stored.get_mut() = entry,
            None if entry == 0 => _ = self.sparse.remove(&agent),
            None => _ = self.sparse.insert(agent, entry),
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, agent: AgentId) -> GroupsOf<'_> {
        match self.entry(agent) {
            0 => GroupsOf::Listed(&[]),
            entry @ 1..SEVERAL => GroupsOf::One(entry as usize - 1),
            entry => GroupsOf::Listed(
                self.lists.get(self.several[(entry - SEVERAL) as usize]).as_slice(),
            ),
        }
    }

    /// The slot of the agent's only group, if the array says it. Otherwise a number that is no slot.
    #[inline(always)]
    pub(super) fn only_slot(&self, agent: AgentId) -> usize {
        self.dense.get(agent.get() as usize).map_or(0, |entry| entry.load(Relaxed)).wrapping_sub(1)
            as usize
    }

    /// Makes the array reach `agent`, unless most of it would be unused by so many `memberships`.
    #[inline]
    pub(super) fn make_room(&mut self, agent: AgentId, memberships: usize) {
        if agent.get() >= self.dense.len() as u64 {
            self.grow(agent, memberships);
        }
    }

    fn grow(&mut self, agent: AgentId, memberships: usize) {
        // It grows by a share of its length, because each time it goes through the whole map.
        let len =
            agent.get().saturating_add(1).max((self.dense.len() + self.dense.len() / 8) as u64);
        if len <= (MAX_IDS_PER_MEMBERSHIP * memberships + MIN_DENSE_IDS) as u64 {
            let dense = grown_to(&mut self.dense, len as usize);
            let covered = self.sparse.extract_if(|agent, _| agent.get() < len);
            covered.for_each(|(agent, entry)| *dense[agent.get() as usize].get_mut() = entry);
            self.sparse.shrink_to_fit();
        }
    }

    /// Makes the group in `slot` the first of `agent`, as one of many tasks. Gives `false` if that needs [`add`](Self::add).
    #[inline]
    pub(super) fn try_add_first(&self, agent: AgentId, slot: usize) -> bool {
        let entry = self.dense.get(agent.get() as usize);
        entry.is_some_and(|entry| {
            entry.compare_exchange(0, slot as u32 + 1, Relaxed, Relaxed).is_ok()
        })
    }

    /// Asks for an agent's entry to be brought into the cache.
    #[inline]
    pub(super) fn prefetch(&self, agent: AgentId) {
        prefetch(&self.dense, agent.get() as usize);
    }

    /// Adds the group in `slot`, which `agent` is not in yet. Says whether it is the agent's first.
    #[inline]
    pub(super) fn add(&mut self, agent: AgentId, slot: usize, records: &[Record]) -> bool {
        let (entry, group) = (self.entry(agent), records[slot].id);
        match entry {
            0 => self.set_entry(agent, slot as u32 + 1),
            1..SEVERAL => {
                let other = records[entry as usize - 1].id;
                let key = self.several.insert(self.lists.add([group.min(other), group.max(other)]));
                self.set_entry(agent, SEVERAL + key as u32);
            }
            _ => {
                self.lists.insert(&mut self.several[(entry - SEVERAL) as usize], group);
                self.compact();
            }
        }
        entry == 0
    }

    /// Removes a group that `agent` is in. `slot_of` finds the group that is left, if only one is.
    pub(super) fn remove(
        &mut self,
        agent: AgentId,
        group: GroupId,
        slot_of: impl Fn(GroupId) -> usize,
    ) {
        let Some(key) = self.entry(agent).checked_sub(SEVERAL) else {
            return self.set_entry(agent, 0);
        };
        let span = &mut self.several[key as usize];
        self.lists.remove(span, group);
        let left = self.lists.get(*span);
        if left.len() == 1 {
            self.set_entry(agent, slot_of(left.as_slice()[0]) as u32 + 1);
            self.lists.free(self.several.remove(key as usize));
        }
        self.compact();
    }

    fn compact(&mut self) {
        let slots = self.several.capacity();
        self.lists.compact(slots, self.several.iter_mut().map(|(_, span)| span));
    }
}
