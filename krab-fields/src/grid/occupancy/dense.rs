//! The agent in each cell of a dense grid. Ids, kinds and rows are in separate arrays, because many
//! rules need only the rows.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the arrays")]

use std::marker::PhantomData;

use krab_core::plugin::agents::{kind_of_member, member_from_parts, row_of_member};
use krab_core::plugin::memory::grown_to;
use krab_core::{AgentId, Kinds, Member};

use crate::base::AliasedVec;

pub(super) struct DenseOccupants<Ks> {
    pub(super) ids: AliasedVec<AgentId>,
    /// Empty if `Ks` is a single kind, which is then in `only_kind`.
    pub(super) kinds: AliasedVec<u32>,
    pub(super) rows: AliasedVec<u32>,
    pub(super) only_kind: u32,
    marker: PhantomData<Ks>,
}

impl<Ks: Kinds> DenseOccupants<Ks> {
    pub(super) fn new() -> Self {
        let (ids, kinds, rows, only_kind, marker) = Default::default();
        Self { ids, kinds, rows, only_kind, marker }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn grow(&mut self, cells: usize) {
        self.ids.edit(|ids| _ = grown_to(ids, cells));
        self.kinds.edit(|kinds| _ = grown_to(kinds, if Ks::COUNT == 1 { 0 } else { cells }));
        self.rows.edit(|rows| _ = grown_to(rows, cells));
    }

    /// # Safety
    /// Cells are used as [`AliasedVec::alias`] requires.
    pub(super) unsafe fn alias(&self) -> Self {
        // SAFETY: passed on to the caller.
        unsafe {
            Self {
                ids: self.ids.alias(),
                kinds: self.kinds.alias(),
                rows: self.rows.alias(),
                ..*self
            }
        }
    }

    /// Prefetches what most rules read of the agent at `index`.
    #[inline(always)]
    pub(super) fn prefetch(&self, index: usize) {
        self.rows.prefetch(index);
        if Ks::COUNT > 1 {
            self.kinds.prefetch(index);
        }
    }

    /// The last agent to occupy the cell at `index`, or `otherwise` if there is no such cell. This never
    /// panics, so the compiler can drop the loads that the caller does not use.
    #[inline(always)]
    pub(super) fn get_or(&self, index: usize, otherwise: Member) -> Member {
        let kind = if Ks::COUNT == 1 {
            self.only_kind
        } else {
            *self.kinds.get(index).unwrap_or(&kind_of_member(otherwise))
        };
        let row = self.rows.get(index).copied().unwrap_or(row_of_member(otherwise) as u32);
        member_from_parts(self.ids.get(index).copied().unwrap_or(otherwise.id()), kind, row)
    }

    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, member: Member) {
        (self.ids[index], self.rows[index]) = (member.id(), row_of_member(member) as u32);
        let kind = if Ks::COUNT == 1 { &mut self.only_kind } else { &mut self.kinds[index] };
        *kind = kind_of_member(member);
    }
}
