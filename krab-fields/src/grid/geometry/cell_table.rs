//! Numbers the few cells in use of a vast grid, from many threads at once.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::plugin::memory::grown_to;
use krab_core::plugin::tasks::{CHUNK, each_task};
use rayon::prelude::*;

use super::Cell;

/// No cell of a grid has these bits.
const VACANT: u64 = u64::MAX;

/// A hash table that gives each cell a slot, by open addressing. Which slot a cell gets depends on
/// thread timing, and must not affect results.
#[derive(Default)]
pub(crate) struct CellTable {
    keys: Vec<AtomicU64>,
    /// The number of slots is two to this power.
    bits: u32,
}

impl CellTable {
    /// Empties the table, with room for `cells`. Gives the number of slots.
    pub(crate) fn reset(&mut self, cells: usize) -> usize {
        let slots = (2 * cells + 2).next_power_of_two();
        self.bits = slots.ilog2();
        each_task(
            "clear",
            grown_to(&mut self.keys, slots).par_chunks_mut(16 * CHUNK),
            |_, keys| {
                keys.fill_with(|| AtomicU64::new(VACANT));
            },
        );
        slots
    }

    /// The slot of `cell`, which must be in the grid. A new cell is given a free slot.
    #[inline]
    pub(crate) fn insert(&self, cell: Cell) -> usize {
        let (key, mut slots) = self.probe(cell);
        let takes = |&slot: &usize| match self.keys[slot].load(Relaxed) {
            VACANT => self.keys[slot]
                .compare_exchange(VACANT, key, Relaxed, Relaxed)
                .map_or_else(|other_key| other_key == key, |_| true),
            held => held == key,
        };
        slots.find(takes).expect("the probe is endless")
    }

    #[inline]
    pub(crate) fn find(&self, cell: Cell) -> Option<usize> {
        let (key, slots) = self.probe(cell);
        let held = slots.map(|slot| (slot, self.keys[slot].load(Relaxed)));
        held.take_while(|&(_, held)| held != VACANT).find(|&(_, held)| held == key).map(|hit| hit.0)
    }

    /// The cell that has `slot`.
    #[inline]
    pub(crate) fn cell(&self, slot: usize) -> Option<Cell> {
        let key = self.keys[..1 << self.bits].get(slot)?.load(Relaxed);
        (key != VACANT).then_some(Cell::new(key as i32, (key >> u32::BITS) as i32))
    }

    #[inline]
    fn probe(&self, cell: Cell) -> (u64, impl Iterator<Item = usize> + use<>) {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let key = (cell.y as u64) << u32::BITS | u64::from(cell.x as u32);
        let spread = key.wrapping_mul(ODD);
        let first = (spread ^ spread >> u32::BITS).wrapping_mul(ODD) >> (u64::BITS - self.bits);
        let mask = (1 << self.bits) - 1;
        (key, (first as usize..).map(move |slot| slot & mask))
    }
}
