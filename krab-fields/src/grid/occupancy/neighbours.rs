//! The occupants and the empty cells around a cell.
//!
//! These loop over the set bits of a bitmap, which avoids a branch on each cell that the processor
//! would often mispredict.

use krab_core::plugin::memory::set_bits;
use krab_core::{Kinds, Member};

use super::blocks::{Block, Blocks};
use super::occupants::Occupants;
use crate::grid::geometry::{Cell, Neighbourhood};

impl<Ks: Kinds> Occupants<Ks> {
    /// The agents in the cells around `cell`, in the order of [`Grid::neighbours`](crate::Grid::neighbours).
    ///
    /// `count`, `fold`, `for_each` and [`random_one`](crate::QueryResults::random_one) are quicker than a
    /// `for` loop, and radii up to 7 are quickest.
    #[doc(alias("neighbors", "get_neighbors", "iter_neighbors", "getMooreNeighbors"))]
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = Member> {
        let (block, rest) = self.blocks(cell, shape, false);
        let item = |block: &Block, bit| self.dense.get_or(block.index(bit), block.sparse_occupant);
        SetBits { block, rest, item }
    }

    /// How many agents are in the cells around `cell`.
    #[doc(alias = "count_neighbors")]
    #[inline(always)]
    #[track_caller]
    pub fn count_neighbours(&self, cell: Cell, shape: Neighbourhood) -> usize {
        self.neighbours(cell, shape).count()
    }

    /// The empty cells around `cell`, in the order of [`Grid::neighbours`](crate::Grid::neighbours).
    #[doc(alias("empty_neighbors", "empties"))]
    #[inline(always)]
    #[track_caller]
    pub fn empty_neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = Cell> {
        let (block, rest) = self.blocks(cell, shape, true);
        SetBits { block, rest, item: Block::cell }
    }
}

/// An `item` for each set bit of some blocks.
struct SetBits<'a, Ks, F> {
    /// The bits of the current block that have not been yielded yet.
    block: Block,
    rest: Option<Blocks<'a, Ks>>,
    item: F,
}

impl<Ks: Kinds, Item, F: Fn(&Block, usize) -> Item> Iterator for SetBits<'_, Ks, F> {
    type Item = Item;

    #[inline(always)]
    fn next(&mut self) -> Option<Item> {
        loop {
            if let Some(bit) = set_bits(self.block.bits).next() {
                self.block.bits &= self.block.bits - 1;
                return Some((self.item)(&self.block, bit));
            }
            self.block = self.rest.as_mut()?.next()?;
        }
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let (first, rest) =
            (self.block.len(), self.rest.as_ref().map_or(Some(0), Blocks::known_len));
        (first + rest.unwrap_or(0), rest.map(|rest| first + rest))
    }

    #[inline(always)]
    fn nth(&mut self, mut nth: usize) -> Option<Item> {
        while let Some(beyond) = nth.checked_sub(self.block.len()) {
            self.block.bits = 0;
            (nth, self.block) = (beyond, self.rest.as_mut()?.next()?);
        }
        (0..nth).for_each(|_| self.block.bits &= self.block.bits - 1);
        self.next()
    }

    // With a single call of `add`, the compiler inlines a model's closure whatever its size.
    #[inline(always)]
    fn fold<T, A: FnMut(T, Item) -> T>(self, mut total: T, mut add: A) -> T {
        let Self { mut block, mut rest, item } = self;
        loop {
            for bit in set_bits(block.bits) {
                total = add(total, item(&block, bit));
            }
            match rest.as_mut().and_then(Iterator::next) {
                Some(next) => block = next,
                None => return total,
            }
        }
    }

    #[inline]
    fn count(self) -> usize {
        let blocks = std::iter::once(self.block).chain(self.rest.into_iter().flatten());
        blocks.map(|block| block.len()).sum()
    }
}
