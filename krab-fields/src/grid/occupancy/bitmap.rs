//! A bit for each cell, laid out so that one load gives the square around any cell.
//!
//! The grid is cut into upright strips that are eight cells wide and start four apart, so each cell
//! is in two. A strip's rows are consecutive bytes. A margin of clear bits lies around the grid.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the bytes")]

use krab_core::plugin::memory::{grown_to, set_bits};
use krab_core::plugin::tasks::each_task;
use rayon::prelude::*;

use crate::base::AliasedVec;
use crate::grid::geometry::{Cell, Grid, Neighbourhood};

/// The greatest radius of a window, the square that one load gives. It is also the margin's width.
pub(super) const MAX_RADIUS: usize = 2;
/// The bits from one row of a window to the next.
pub(super) const ROW_BITS: usize = 8;
/// How many cells apart the strips start.
const STRIP_STRIDE: usize = 4;

#[derive(Default)]
pub(super) struct OccupiedBitmap {
    bytes: AliasedVec<u8>,
    /// The bytes of one strip.
    height: usize,
}

impl OccupiedBitmap {
    /// Resizes the bitmap for `grid`, with every cell empty.
    pub(super) fn reset(&mut self, grid: Grid) {
        self.height = (grid.height() as usize).next_multiple_of(ROW_BITS) + ROW_BITS;
        let strips = (grid.width() as usize + MAX_RADIUS).div_ceil(STRIP_STRIDE) + 1;
        self.bytes.edit(|bytes| grown_to(bytes, strips * self.height).fill(0));
    }

    /// # Safety
    /// As for [`AliasedVec::alias`]. Using a cell or its window touches the bytes of cells up to 7 away.
    pub(super) unsafe fn alias(&self) -> Self {
        // SAFETY: passed on to the caller.
        Self { bytes: unsafe { self.bytes.alias() }, ..*self }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, centre: Cell) {
        self.bytes
            .prefetch((centre.x as usize / STRIP_STRIDE + 1) * self.height + centre.y as usize);
    }

    /// The byte and the bit of a cell, in the strip that has the cell in its first half. Strip 0
    /// starts half a strip before the margin, so the preceding strip always exists.
    #[inline(always)]
    fn bit_position(&self, x: usize, y: usize) -> (usize, usize) {
        (
            ((x + MAX_RADIUS) / STRIP_STRIDE + 1) * self.height + y + MAX_RADIUS,
            (x + MAX_RADIUS) % STRIP_STRIDE,
        )
    }

    #[inline(always)]
    pub(super) fn contains(&self, cell: Cell) -> bool {
        let (byte, bit) = self.bit_position(cell.x as usize, cell.y as usize);
        self.bytes[byte] >> bit & 1 != 0
    }

    /// Flips a cell between empty and occupied, in both its strips.
    #[inline(always)]
    pub(super) fn toggle(&mut self, cell: Cell) {
        let (byte, bit) = self.bit_position(cell.x as usize, cell.y as usize);
        self.bytes[byte] ^= 1 << bit;
        self.bytes[byte - self.height] ^= 1 << (bit + STRIP_STRIDE);
    }

    /// Writes every cell's bit. `run(index)` gives the bits of the cells from that index of the
    /// dense array on.
    pub(super) fn fill(&mut self, grid: Grid, run: impl Fn(usize) -> u64 + Sync) {
        let (width, height) = (grid.width() as usize, self.height);
        let strips_per_task = (1 << 16) / height + 1;
        each_task(
            "fill",
            self.bytes.as_mut_slice().par_chunks_mut(strips_per_task * height),
            |task, strips| {
                for (strip, rows) in (task * strips_per_task..).zip(strips.chunks_mut(height)) {
                    let outside = (STRIP_STRIDE + MAX_RADIUS).saturating_sub(strip * STRIP_STRIDE);
                    let x = strip * STRIP_STRIDE + outside - STRIP_STRIDE - MAX_RADIUS;
                    let inside = (1 << (width - x).min(ROW_BITS)) - 1;
                    for (y, row) in
                        rows[MAX_RADIUS..][..grid.height() as usize].iter_mut().enumerate()
                    {
                        *row = ((run(y * width + x) & inside) << outside) as u8;
                    }
                }
            },
        );
    }

    /// A bit for each occupied or each empty cell in `shape`. Bit 0 is the cell [`MAX_RADIUS`] columns and rows
    /// before `centre`. The window does not wrap around a torus.
    #[inline(always)]
    pub(super) fn window(&self, centre: Cell, shape: Neighbourhood, wants_empty: bool) -> u64 {
        let (x, y) = (centre.x as usize, centre.y as usize);
        let rows =
            self.bytes.slice((x / STRIP_STRIDE + 1) * self.height + y, ROW_BITS).first_chunk();
        let occupied = u64::from_le_bytes(*rows.expect("it has eight rows")) >> (x % STRIP_STRIDE);
        MASKS[shape.family(centre.y)][shape.radius() as usize]
            & if wants_empty { !occupied } else { occupied }
    }

    /// The empty cells, in no order.
    pub(super) fn empty_cells(&self, grid: Grid) -> Vec<Cell> {
        const FIRST_HALVES: u64 = 0x0F0F_0F0F_0F0F_0F0F;
        let mut cells = Vec::new();
        for (strip, rows) in
            self.bytes.slice(0, self.bytes.len()).chunks(self.height).skip(1).enumerate()
        {
            for (block, &rows) in rows[MAX_RADIUS..].as_chunks().0.iter().enumerate() {
                let cell = |bit: usize| {
                    let x = (strip * STRIP_STRIDE + bit % ROW_BITS) as i32 - MAX_RADIUS as i32;
                    Cell::new(x, (block * ROW_BITS + bit / ROW_BITS) as i32)
                };
                let empty = set_bits(!u64::from_le_bytes(rows) & FIRST_HALVES).map(cell);
                cells.extend(empty.filter(|&cell| grid.contains(cell)));
            }
        }
        cells
    }
}

/// The bits of a window that are in each shape, by [family](Neighbourhood::family) and radius.
const MASKS: [[u64; MAX_RADIUS + 1]; 4] = {
    let (mut masks, mut i) = ([[0; MAX_RADIUS + 1]; 4], 0);
    while i < 4 * (MAX_RADIUS + 1) {
        let (family, radius) = (i / (MAX_RADIUS + 1), i % (MAX_RADIUS + 1));
        [masks[family][radius]] = Neighbourhood::mask(family, radius, MAX_RADIUS, ROW_BITS);
        i += 1;
    }
    masks
};
