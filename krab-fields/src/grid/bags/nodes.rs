//! The nodes of the linked lists in a scene's bag grid: one for each row of the kind.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the nodes")]

use std::hint::select_unpredictable;
use std::ops::{Index, IndexMut};

use krab_core::Member;
use krab_core::plugin::agents::{PLACEHOLDER, row_of_member};
use krab_core::plugin::rounds::FIRST_PROVISIONAL_ROW;

use crate::base::AliasedVec;
use crate::grid::geometry::Cell;

/// A link is a row plus one. This link ends a list, and points to a spare node so that linking
/// needs no branch.
pub(super) const NO_LINK: u32 = 0;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) member: Member,
    pub(super) cell: Cell,
    pub(super) previous: u32,
    pub(super) next: u32,
}

impl Default for Node {
    fn default() -> Self {
        Self { member: PLACEHOLDER, cell: Cell::default(), previous: 0, next: 0 }
    }
}

/// The nodes, by link.
#[derive(Default)]
pub(super) struct Nodes {
    by_link: AliasedVec<Node>,
    /// The nodes of the newborns of a parallel round. Each alias has its own.
    provisional: Vec<Node>,
    /// Takes what is written to [`NO_LINK`], as aliases may not write the same node.
    spare: Node,
}

#[inline(always)]
pub(super) fn link_to(member: Member) -> u32 {
    row_of_member(member) as u32 + 1
}

impl Nodes {
    /// The cells of all agents that have been in a bag.
    pub(super) fn cells(&mut self) -> impl Iterator<Item = Cell> {
        self.by_link.as_mut_slice().iter().map(|node| node.cell)
    }

    /// Makes sure that there is a node for `link`.
    #[inline(always)]
    pub(super) fn make_room(&mut self, link: u32) {
        if link as usize >= self.by_link.len() {
            self.grow(link);
        }
    }

    #[inline(never)]
    fn grow(&mut self, link: u32) {
        match link.checked_sub(FIRST_PROVISIONAL_ROW) {
            Some(nth) => self
                .provisional
                .resize(self.provisional.len().max(nth as usize + 1), Node::default()),
            None => self
                .by_link
                .edit(|nodes| nodes.resize((link + link / 4 + 1) as usize, Node::default())),
        }
    }

    #[inline]
    pub(super) fn prefetch(&self, link: u32) {
        self.by_link.prefetch(link as usize);
    }

    /// The node, or the spare one for [`NO_LINK`].
    #[inline(always)]
    pub(super) fn or_spare(&mut self, link: u32) -> &mut Node {
        let Some(node) = self.by_link.address(link as usize) else {
            return &mut self.provisional[(link - FIRST_PROVISIONAL_ROW) as usize];
        };
        // SAFETY: the spare node is this handle's own, and any other node is in a bag that only it uses.
        unsafe { &mut *select_unpredictable(link == NO_LINK, &raw mut self.spare, node) }
    }

    /// # Safety
    /// As for [`AliasedVec::alias`]. The node of [`NO_LINK`] is never changed.
    pub(super) unsafe fn alias(&self) -> Self {
        // SAFETY: passed on to the caller.
        Self { by_link: unsafe { self.by_link.alias() }, ..Self::default() }
    }
}

impl Index<u32> for Nodes {
    type Output = Node;

    #[inline(always)]
    fn index(&self, link: u32) -> &Node {
        self.by_link
            .get(link as usize)
            .unwrap_or_else(|| &self.provisional[(link - FIRST_PROVISIONAL_ROW) as usize])
    }
}

impl IndexMut<u32> for Nodes {
    #[inline(always)]
    fn index_mut(&mut self, link: u32) -> &mut Node {
        self.by_link
            .get_mut(link as usize)
            .unwrap_or_else(|| &mut self.provisional[(link - FIRST_PROVISIONAL_ROW) as usize])
    }
}
