//! A bit for each cell, row by row, so that one load gives a segment of a row. Wide neighbourhoods
//! use this, and narrow ones the squares of `bitmap`.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the bytes")]

use krab_core::plugin::memory::grown_to;
use krab_core::plugin::tasks::each_task;
use rayon::prelude::*;

use crate::base::AliasedVec;
use crate::grid::geometry::{Cell, Grid, Neighbourhood};

/// How many cells one load covers, at most.
pub(super) const LOAD_BITS: u32 = u32::BITS;
const LOAD_BYTES: usize = size_of::<u32>();
/// How many cells one load always gives.
pub(super) const SEGMENT_CELLS: u16 = 25;

/// The greatest radius of a [`square`](RowBits::square).
pub(super) const MAX_RADIUS: usize = 7;
/// The bits from one row of a square to the next.
pub(super) const SQUARE_ROW_BITS: usize = 16;
pub(super) const SQUARE_WORDS: usize = 4;
const ROWS_PER_WORD: usize = u64::BITS as usize / SQUARE_ROW_BITS;

#[derive(Default)]
pub(super) struct RowBits {
    bytes: AliasedVec<u8>,
    /// The bytes of one row. They end in spare ones, so that no load reaches the next row.
    width: usize,
}

impl RowBits {
    /// Resizes the bitmap for `grid`, with every cell empty. Spare rows let a square end in a whole word.
    pub(super) fn reset(&mut self, grid: Grid) {
        self.width = grid.width() as usize / 8 + LOAD_BYTES;
        self.bytes.edit(|bytes| {
            grown_to(bytes, self.width * (grid.height() as usize + ROWS_PER_WORD)).fill(0)
        });
    }

    /// # Safety
    /// As for [`AliasedVec::alias`]. Using a cell touches the bytes of cells under [`LOAD_BITS`] columns or rows away.
    pub(super) unsafe fn alias(&self) -> Self {
        // SAFETY: passed on to the caller.
        Self { bytes: unsafe { self.bytes.alias() }, ..*self }
    }

    #[inline(always)]
    fn byte_of(&self, cell: Cell) -> usize {
        cell.y as usize * self.width + cell.x as usize / 8
    }

    /// Flips a cell between empty and occupied.
    #[inline(always)]
    pub(super) fn toggle(&mut self, cell: Cell) {
        let byte = self.byte_of(cell);
        self.bytes[byte] ^= 1 << (cell.x & 7);
    }

    /// The bits of [`SEGMENT_CELLS`] cells or more, from `first` on.
    #[inline(always)]
    pub(super) fn load(&self, first: Cell) -> u32 {
        self.load_bytes(self.byte_of(first)) >> (first.x & 7)
    }

    #[inline(always)]
    fn load_bytes(&self, first: usize) -> u32 {
        u32::from_le_bytes(
            *self.bytes.slice(first, LOAD_BYTES).first_chunk().expect("it has four bytes"),
        )
    }

    /// A bit for each occupied or each empty cell in `shape`, which must lie inside the grid. Bit 0 is the
    /// cell that lies one radius before `centre` in both columns and rows.
    #[inline(never)]
    pub(super) fn square(
        &self,
        centre: Cell,
        shape: Neighbourhood,
        wants_empty: bool,
    ) -> [u64; SQUARE_WORDS] {
        let radius = shape.radius() as usize;
        let mut words = MASKS[shape.family(centre.y)][radius];
        let corner = Cell::new(centre.x - radius as i32, centre.y - radius as i32);
        let (first, flip) = (self.byte_of(corner), if wants_empty { u64::MAX } else { 0 });
        for (nth, word) in words.iter_mut().enumerate().take(radius / 2 + 1) {
            let row = |row: usize| {
                let bits = self.load_bytes(first + (nth * ROWS_PER_WORD + row) * self.width)
                    >> (corner.x & 7);
                u64::from(bits as u16) << (row * SQUARE_ROW_BITS)
            };
            *word &= (row(0) | row(1) | row(2) | row(3)) ^ flip;
        }
        words
    }

    /// Writes every cell's bit. `run(index)` gives the bits of the cells from that index of the dense array on.
    pub(super) fn fill(&mut self, grid: Grid, run: impl Fn(usize) -> u64 + Sync) {
        let (cells, width) = (grid.width() as usize, self.width);
        let rows_per_task = (1 << 16) / width + 1;
        each_task(
            "fill",
            self.bytes.as_mut_slice()[..width * grid.height() as usize]
                .par_chunks_mut(rows_per_task * width),
            |task, rows| {
                for (y, row) in (task * rows_per_task..).zip(rows.chunks_mut(width)) {
                    for (x, bytes) in (0..cells).step_by(64).zip(row.chunks_mut(8)) {
                        let bits =
                            run(y * cells + x) & u64::MAX >> 64usize.saturating_sub(cells - x);
                        bytes
                            .iter_mut()
                            .zip(bits.to_le_bytes())
                            .for_each(|(byte, bits)| *byte = bits);
                    }
                }
            },
        );
    }
}

/// The bits of a square that are in each shape, by [family](Neighbourhood::family) and radius.
static MASKS: [[[u64; SQUARE_WORDS]; MAX_RADIUS + 1]; 4] = {
    let (mut masks, mut i) = ([[[0; SQUARE_WORDS]; MAX_RADIUS + 1]; 4], 0);
    while i < 4 * (MAX_RADIUS + 1) {
        let (family, radius) = (i / (MAX_RADIUS + 1), i % (MAX_RADIUS + 1));
        masks[family][radius] = Neighbourhood::mask(family, radius, radius, SQUARE_ROW_BITS);
        i += 1;
    }
    masks
};
