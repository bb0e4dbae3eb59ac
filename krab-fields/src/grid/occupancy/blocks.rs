//! A neighbourhood as blocks: words in which each bit stands for a cell.
//!
//! Up to a radius of 2 the whole neighbourhood is one block. Up to 7 a block has four of its rows. For
//! a greater radius, and at the edges, a block is one segment of a row.

use std::ops::Range;

use krab_core::plugin::agents::PLACEHOLDER;
use krab_core::{Kinds, Member};

use super::bitmap::{self, ROW_BITS};
use super::occupants::Occupants;
use super::row_bits::{self, SEGMENT_CELLS, SQUARE_ROW_BITS, SQUARE_WORDS};
use crate::grid::geometry::{Cell, Neighbourhood, Segment, Segments, require_within};

/// The wanted cells of a rectangle, row by row.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) bits: u64,
    /// The cell of bit 0, and its index in a dense array.
    corner: Cell,
    corner_index: u32,
    /// Keeps the part of a bit's number that counts whole rows.
    row_mask: u32,
    /// What each bit in those rows adds to the index beyond 1, in sixteenths.
    extra_per_bit: i64,
    /// On a sparse grid a block is one cell, and this is its agent.
    pub(super) sparse_occupant: Member,
}

impl Block {
    /// How many cells are wanted.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.bits.count_ones() as usize
    }

    /// The index in a dense array of the cell of `bit`.
    #[inline(always)]
    pub(super) fn index(&self, bit: usize) -> usize {
        // A multiplication, because a shift by a variable amount is slower on many processors.
        let extra = (i64::from(bit as u32 & self.row_mask) * self.extra_per_bit) >> 4;
        self.corner_index.wrapping_add(bit as u32).wrapping_add(extra as u32) as usize
    }

    #[inline(always)]
    pub(super) fn cell(&self, bit: usize) -> Cell {
        let row = bit >> self.row_mask.trailing_zeros();
        Cell::new(self.corner.x + (bit as u32 & !self.row_mask) as i32, self.corner.y + row as i32)
    }
}

/// The blocks that follow the first.
pub(super) struct Blocks<'a, Ks> {
    occupants: &'a Occupants<Ks>,
    wants_empty: bool,
    source: Source,
}

enum Source {
    /// The words of a square, which of them are left, and the square's corner.
    Square([u64; SQUARE_WORDS], Range<u8>, Cell),
    Segments(Segments),
}

impl<Ks: Kinds> Occupants<Ks> {
    /// The occupied or the empty cells around `cell`: the first block, and the rest.
    #[inline(always)]
    #[track_caller]
    pub(super) fn blocks(
        &self,
        cell: Cell,
        shape: Neighbourhood,
        wants_empty: bool,
    ) -> (Block, Option<Blocks<'_, Ks>>) {
        const MARGIN: i32 = bitmap::MAX_RADIUS as i32;
        let (grid, radius) = (self.grid, shape.radius());
        grid.check(cell);
        grid.check_shape(shape);
        require_within(self.limit.as_ref(), cell, radius);
        let is_inside =
            |at: i32, side: u32| (radius..i64::from(side) - radius).contains(&at.into());
        let is_inside = [is_inside(cell.x, grid.width()), is_inside(cell.y, grid.height())];
        // Beyond an edge the window shows empty cells.
        let suits_window =
            |axis: usize| is_inside[axis] | !(wants_empty | grid.edges().wraps(axis));
        let (corner, is_dense) =
            (Cell::new(cell.x - MARGIN, cell.y - MARGIN), !self.dense.is_empty());
        if radius <= MARGIN.into() && suits_window(0) & suits_window(1) & is_dense {
            return (
                self.block(self.occupied.window(cell, shape, wants_empty), corner, ROW_BITS),
                None,
            );
        }
        let suits_square =
            radius <= row_bits::MAX_RADIUS as i64 && is_inside == [true; 2] && is_dense;
        (
            self.block(0, corner, ROW_BITS),
            Some(self.wide_blocks(cell, shape, wants_empty, suits_square)),
        )
    }

    #[inline(always)]
    fn wide_blocks(
        &self,
        cell: Cell,
        shape: Neighbourhood,
        wants_empty: bool,
        suits_square: bool,
    ) -> Blocks<'_, Ks> {
        let source = if suits_square {
            let (words, radius) =
                (self.row_bits.square(cell, shape, wants_empty), shape.radius() as i32);
            Source::Square(
                words,
                0..radius as u8 / 2 + 1,
                Cell::new(cell.x - radius, cell.y - radius),
            )
        } else {
            Source::Segments(self.segments(cell, shape))
        };
        Blocks { occupants: self, wants_empty, source }
    }

    #[inline(never)]
    fn segments(&self, cell: Cell, shape: Neighbourhood) -> Segments {
        self.grid.segments(cell, shape, if self.dense.is_empty() { 1 } else { SEGMENT_CELLS })
    }

    /// `row_bits` is a power of two, and at most 16 unless the block has only one row.
    #[inline(always)]
    fn block(&self, bits: u64, corner: Cell, row_bits: usize) -> Block {
        let extra_per_bit =
            (i64::from(self.grid.width()) - row_bits as i64) * (16 / row_bits) as i64;
        let (corner_index, row_mask) = (self.grid.index_unchecked(corner), !(row_bits as u32 - 1));
        Block { bits, corner, corner_index, row_mask, extra_per_bit, sparse_occupant: PLACEHOLDER }
    }

    /// The wanted bits of the next segment, its first cell, and its agent on a sparse grid.
    #[inline(never)]
    fn next_segment(
        &self,
        segments: &mut Segments,
        wants_empty: bool,
    ) -> Option<(u64, Cell, Member)> {
        let Segment { first, len } = segments.next()?;
        let sparse_occupant = if self.dense.is_empty() { self.find(first) } else { None };
        let occupied = if self.dense.is_empty() {
            sparse_occupant.is_some().into()
        } else {
            self.row_bits.load(first)
        };
        let bits = if wants_empty { !occupied } else { occupied } & ((1 << len) - 1);
        Some((bits.into(), first, sparse_occupant.unwrap_or(PLACEHOLDER)))
    }
}

impl<Ks> Blocks<'_, Ks> {
    /// How many cells are wanted in all, if that is quick to tell.
    #[inline(always)]
    pub(super) fn known_len(&self) -> Option<usize> {
        let Source::Square(words, left, _) = &self.source else { return None };
        Some(words[left.start.into()..].iter().map(|word| word.count_ones() as usize).sum())
    }
}

impl<Ks: Kinds> Iterator for Blocks<'_, Ks> {
    type Item = Block;

    #[inline(always)]
    fn next(&mut self) -> Option<Block> {
        match &mut self.source {
            Source::Square(words, left, corner) => {
                let nth = usize::from(left.next()?);
                let corner = Cell::new(
                    corner.x,
                    corner.y + (nth * u64::BITS as usize / SQUARE_ROW_BITS) as i32,
                );
                Some(self.occupants.block(words[nth % SQUARE_WORDS], corner, SQUARE_ROW_BITS))
            }
            Source::Segments(segments) => {
                // The block is built here, so that the blocks of a square too can stay in registers.
                let (bits, first, sparse_occupant) =
                    self.occupants.next_segment(segments, self.wants_empty)?;
                Some(Block {
                    sparse_occupant,
                    ..self.occupants.block(bits, first, u64::BITS as usize)
                })
            }
        }
    }
}
