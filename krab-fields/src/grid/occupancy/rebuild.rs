//! Rebuilds the occupants from the agents' cells, in parallel.
#![expect(unsafe_code, reason = "tasks write the cells whose bits they have set")]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::plugin::agents::{JoinedRows, kind_of_member};
use krab_core::plugin::memory::grown_to;
use krab_core::plugin::tasks::{CHUNK, reduce_tasks};
use krab_core::{AgentId, Kinds};

use super::dense::DenseOccupants;
use super::occupants::Occupants;
use crate::base::SharedSlice;
use crate::grid::geometry::Cell;

const WORD_BITS: usize = u64::BITS as usize;

impl<Ks: Kinds> Occupants<Ks> {
    pub(super) fn rebuild(
        &mut self,
        agents: &JoinedRows<'_, Ks, &Cell>,
        claimed_bits: &mut Vec<AtomicU64>,
    ) {
        self.clear(agents.row_count());
        if !self.dense.is_empty() && self.place_in_parallel(agents, claimed_bits) {
            return;
        }
        // The grid is sparse, or an agent could not be placed. Go in order of id, so that an error
        // names the same agents in every run.
        self.clear(agents.row_count());
        let member_and_cell = |row| {
            let (rows, row) = agents.locate(row);
            rows.get(row).map(|(id, &cell)| (rows.member(id, row as u32), cell))
        };
        let mut all: Vec<_> = (0..agents.row_count()).filter_map(member_and_cell).collect();
        all.sort_unstable_by_key(|(member, _)| member.id());
        all.into_iter().for_each(|(member, cell)| self.place_or_fail(member, cell));
    }

    /// Says whether every agent was placed, which fails if one is outside the grid or two share a
    /// cell.
    fn place_in_parallel(
        &mut self,
        agents: &JoinedRows<'_, Ks, &Cell>,
        claimed_bits: &mut Vec<AtomicU64>,
    ) -> bool {
        // A bit for each cell, row by row, and a spare word.
        grown_to(claimed_bits, self.dense.len() / WORD_BITS + 2).fill_with(AtomicU64::default);
        let (grid, claimed_bits, DenseOccupants { ids, kinds, rows, .. }) =
            (self.grid, &*claimed_bits, &mut self.dense);
        let dense = &(
            SharedSlice::new(ids.as_mut_slice()),
            SharedSlice::new(kinds.as_mut_slice()),
            SharedSlice::new(rows.as_mut_slice()),
        );
        let place_chunk = |_, chunk| {
            let ((rows, chunk), mut placed, mut unplaced) = (agents.locate_chunk(chunk), 0, 0);
            rows.each_in_chunk(chunk, |offset, id, &cell| {
                let takes = |&index: &usize| {
                    let bit = 1 << (index % WORD_BITS);
                    claimed_bits[index / WORD_BITS].fetch_or(bit, Relaxed) & bit == 0
                };
                if let Some(index) = grid.index(cell).filter(takes) {
                    let row = (chunk * CHUNK + offset) as u32;
                    // SAFETY: only the one task that set the cell's bit comes here.
                    unsafe {
                        (*dense.0.get(index), *dense.2.get(index)) = (id, row);
                        if Ks::COUNT > 1 {
                            *dense.1.get(index) = kind_of_member(rows.member(id, row));
                        }
                    }
                    placed += 1;
                } else {
                    unplaced += 1;
                }
            });
            (placed, unplaced)
        };
        let chunks = 0..agents.row_count().div_ceil(CHUNK);
        let (placed, unplaced) =
            reduce_tasks("fill", chunks, place_chunk, |a, b| (a.0 + b.0, a.1 + b.1));
        let run = |index: usize| {
            let [low, high] =
                [0, 1].map(|i| u128::from(claimed_bits[index / WORD_BITS + i].load(Relaxed)));
            ((high << WORD_BITS | low) >> (index % WORD_BITS)) as u64
        };
        self.occupied.fill(grid, run);
        self.row_bits.fill(grid, run);
        self.count = placed;
        self.dense.only_kind = kind_of_member(agents.numbering().member(AgentId::default(), 0));
        unplaced == 0
    }
}
