//! The spatial indexes of a scene, while it has lent them to a parallel round.
#![expect(unsafe_code, reason = "the types of indexes and positions are erased")]

use std::any::TypeId;

use super::incremental::{AnyIndex, IncrementalIndex};
use super::indexes::SceneIndexes;
use crate::access::reach::{Reach, TurnArea};
use crate::storage::{AgentId, Coordinates, DirectAccess, KindList, Member};

/// An index that is up to date, or an alias of one.
pub(crate) struct LentIndex {
    slot: usize,
    type_id: TypeId,
    kinds: KindList,
    index: Box<dyn AnyIndex>,
}

impl SceneIndexes {
    /// Takes out the indexes whose position is of this type, or all indexes. One that can refuse a move
    /// comes first. The others will be rebuilt when they are next read.
    ///
    /// Every index is built, because a task could not build one while other tasks move agents.
    pub(crate) fn lend(
        &mut self,
        agents: &DirectAccess<'_>,
        position: Option<TypeId>,
    ) -> Vec<LentIndex> {
        // Tasks keep apart only in an index that agrees with the agents' positions.
        let is_broken = std::mem::take(&mut self.unfinished_updates) > 0;
        self.invalidate(|_| is_broken, |_| false);
        let mut lent = Vec::new();
        for place in 0..self.slots.len() {
            if position.is_some_and(|position| position != self.slots[place].place.type_id) {
                self.slots[place].invalidate();
                continue;
            }
            let slot = &mut self.slots[place];
            // An observer or an unusual query can move agents without the scheduler knowing.
            if position.is_some()
                && slot.current.get().is_some_and(|index| !index.agrees_with(agents, &slot.kinds))
            {
                slot.invalidate();
            }
            self.up_to_date(&self.slots[place], agents);
            let slot = &mut self.slots[place];
            let mut index = slot.current.take().expect("it was just built");
            index.begin_phase();
            let index =
                LentIndex { slot: place, type_id: slot.type_id, kinds: slot.kinds.clone(), index };
            lent.insert(if slot.refuses { 0 } else { lent.len() }, index);
        }
        lent
    }

    pub(crate) fn take_back(&mut self, lent: Vec<LentIndex>) {
        for LentIndex { slot, mut index, .. } in lent {
            index.set_limit(None);
            self.slots[slot].current = index.into();
        }
    }

    pub(crate) fn is_declared(&self, index: TypeId) -> bool {
        self.slots.iter().any(|slot| slot.type_id == index)
    }
}

impl LentIndex {
    #[inline]
    pub(crate) fn downcast<I: IncrementalIndex>(&self) -> Option<&I> {
        // SAFETY: `type_id` is the type of the index, as in its slot, and an alias has the same type.
        (self.type_id == TypeId::of::<I>())
            .then(|| unsafe { &*std::ptr::from_ref(&*self.index).cast() })
    }

    pub(crate) fn clearance(&self, reach: &Reach) -> Coordinates {
        self.index.clearance(reach)
    }

    pub(crate) fn set_limit(&mut self, area: TurnArea) {
        self.index.set_limit(Some(area));
    }

    #[inline]
    pub(crate) fn centre_limit_on(&mut self, agent: AgentId, [x, y, z]: Coordinates) {
        self.index.centre_limit_on(agent, x, y, z);
    }

    /// # Safety
    /// The pointer is to a value of the index's `Place`.
    #[inline]
    pub(crate) unsafe fn prefetch(&self, member: Member, place: *const u8) {
        if self.holds(member) {
            // SAFETY: passed on to the caller.
            unsafe { self.index.prefetch(member, place) };
        }
    }

    /// # Safety
    /// As for [`IncrementalIndex::alias`].
    pub(crate) unsafe fn alias(&self) -> Self {
        // SAFETY: passed on to the caller.
        Self { index: unsafe { self.index.alias() }, kinds: self.kinds.clone(), ..*self }
    }

    pub(crate) fn merge(&mut self, alias: Self) {
        self.index.merge(alias.index);
    }

    /// Moves the member if the index holds its kind, and says whether the index allows the move.
    ///
    /// # Safety
    /// Both pointers are to values of the index's `Place`.
    #[inline]
    pub(crate) unsafe fn shift(&mut self, member: Member, from: *const u8, to: *const u8) -> bool {
        // SAFETY: passed on to the caller.
        !self.holds(member) || unsafe { self.index.shift(member, from, to) }
    }

    /// Inserts the member or, if not `is_birth`, removes it, if the index holds its kind.
    ///
    /// # Safety
    /// The pointer is to a value of the index's `Place`.
    #[inline]
    pub(crate) unsafe fn insert_or_remove(
        &mut self,
        member: Member,
        place: *const u8,
        is_birth: bool,
    ) {
        if self.holds(member) {
            // SAFETY: passed on to the caller.
            unsafe { self.index.insert_or_remove(member, place, is_birth) };
        }
    }

    #[inline]
    fn holds(&self, member: Member) -> bool {
        self.kinds.contains(&(member.kind as usize))
    }
}
