//! Seats all agents afresh, in parallel.
#![expect(unsafe_code, reason = "tasks write the cells whose bits they have set")]

use std::sync::atomic::Ordering::Relaxed;

use krab_core::Kinds;
use krab_core::extend::{CHUNK, Joined, reduce_tasks};

use super::Occupants;
use super::occupants::WORD;
use crate::Cell;
use crate::shared_slice::SharedSlice;

impl Occupants {
    pub(super) fn rebuild<Ks: Kinds>(&mut self, agents: &Joined<'_, Ks, &Cell>) {
        self.clear(agents.row_count());
        if !self.seats.is_empty() && self.seat_in_parallel(agents) {
            return;
        }
        // By id, so that an error names the same agents in every run.
        self.clear(agents.row_count());
        let seat = |row| {
            let (rows, row) = agents.locate(row);
            rows.get(row).map(|(id, &cell)| (rows.member(id, row as u32), cell))
        };
        let mut all: Vec<_> = (0..agents.row_count()).filter_map(seat).collect();
        all.sort_unstable_by_key(|(member, _)| member.id());
        all.into_iter().for_each(|(member, cell)| self.seat_or_fail(member, cell));
    }

    /// Says whether everyone has found a seat.
    fn seat_in_parallel<Ks: Kinds>(&mut self, agents: &Joined<'_, Ks, &Cell>) -> bool {
        let (grid, taken, seats) = (self.grid, &self.taken, &SharedSlice::new(&mut self.seats));
        let seat_chunk = |_, chunk| {
            let ((rows, chunk), mut seated, mut standing) = (agents.locate_chunk(chunk), 0, 0);
            rows.each_in_chunk(chunk, |offset, id, &cell| {
                let takes = |&index: &usize| {
                    let bit = 1 << (index % WORD);
                    taken[index / WORD].fetch_or(bit, Relaxed) & bit == 0
                };
                if let Some(index) = grid.index(cell).filter(takes) {
                    // SAFETY: only the one task that set the cell's bit comes here.
                    unsafe { *seats.get(index) = rows.member(id, (chunk * CHUNK + offset) as u32) };
                    seated += 1;
                } else {
                    standing += 1;
                }
            });
            (seated, standing)
        };
        let chunks = 0..agents.row_count().div_ceil(CHUNK);
        let (seated, standing) =
            reduce_tasks("fill", chunks, seat_chunk, |a, b| (a.0 + b.0, a.1 + b.1));
        self.count = seated;
        standing == 0
    }
}
