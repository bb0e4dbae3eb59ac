//! The agent in each cell of a dense grid. Ids, kinds and rows are in separate arrays, because many
//! rules need only the rows.

use std::marker::PhantomData;

use krab_core::plugin::agents::{kind_of_member, member_from_parts, row_of_member};
use krab_core::plugin::memory::grown_to;
use krab_core::{AgentId, Kinds, Member};

pub(super) struct DenseOccupants<Ks> {
    pub(super) ids: Vec<AgentId>,
    /// Empty if `Ks` is a single kind, which is then in `only_kind`.
    pub(super) kinds: Vec<u32>,
    pub(super) rows: Vec<u32>,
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
        grown_to(&mut self.ids, cells);
        grown_to(&mut self.kinds, if Ks::COUNT == 1 { 0 } else { cells });
        grown_to(&mut self.rows, cells);
    }

    /// The last agent to occupy the cell at `index`. This never panics, so the compiler can drop
    /// the loads that the caller does not use.
    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> Member {
        let number = |all: &[u32]| *all.get(index).unwrap_or(&0);
        let kind = if Ks::COUNT == 1 { self.only_kind } else { number(&self.kinds) };
        member_from_parts(
            self.ids.get(index).copied().unwrap_or_default(),
            kind,
            number(&self.rows),
        )
    }

    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, member: Member) {
        (self.ids[index], self.rows[index]) = (member.id(), row_of_member(member) as u32);
        let kind = if Ks::COUNT == 1 { &mut self.only_kind } else { &mut self.kinds[index] };
        *kind = kind_of_member(member);
    }
}
