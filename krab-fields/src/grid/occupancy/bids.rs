//! Contests: agents bid for empty cells, and a random draw (a lot) picks one winner for each cell.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use krab_core::plugin::agents::member_of;
use krab_core::plugin::errors::short_name;
use krab_core::plugin::memory::grown_to;
use krab_core::plugin::random::Key;
use krab_core::plugin::tasks::{CHUNK, each_task, lock};
use krab_core::{Kinds, Me};
use rayon::prelude::*;

use super::{Occupancy, OccupantsOf};
use crate::base::misuse;
use crate::grid::geometry::{Cell, CellTable};

/// Markers in `choices`, in place of a slot: the agent has not bid, or has bid for an occupied
/// cell.
const NO_BID: u32 = u32::MAX;
const CELL_OCCUPIED: u32 = u32::MAX - 1;

/// The bids of one contest. Its buffers are reused by the next contest.
#[derive(Default)]
pub(super) struct BidTable {
    /// Gives a slot to each cell that has a bid.
    cells: CellTable,
    /// For each slot, the lowest random number (ticket) that a bidder drew. That bidder wins.
    lowest_tickets: Vec<AtomicU64>,
    /// The slot that each row has bid for.
    choices: Vec<AtomicU32>,
    /// The phase that last held a contest.
    last_phase: Option<u64>,
}

/// A bid is an agent's request for an empty cell. This collects the bids of an
/// [`Occupancy::contest`], from any thread.
pub struct Bids<'a, Ks: Kinds> {
    stored: &'a OccupantsOf<Ks>,
    table: BidTable,
    lot: Key,
}

/// Who has won which cell in an [`Occupancy::contest`].
pub struct Winners<'a, Ks: Kinds> {
    bids: Bids<'a, Ks>,
    /// How many agents bid for each slot, counted when first asked for.
    counts: OnceLock<Vec<u32>>,
}

impl<Ks: Kinds> Occupancy<'_, Ks> {
    /// Lets the passes inside `gather` bid for cells, and gives each empty cell to one bidder, by a
    /// random draw (a lot) that `lot` names.
    ///
    /// The winners may then move there. A winner may breed there instead, if nobody moves later in
    /// the step. A phase holds one contest, in which agents of all the kinds may bid.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Kind)] struct Guest(Cell);
    /// fn rush(mut guests: Agents<Guest, &mut Cell>, chairs: Occupancy<Guest>) {
    ///     let winners = chairs.contest("rush", |bids| guests.par_each(|me, _| bids.bid(me, Cell::new(9, 9))));
    ///     guests.par_each(|me, cell| *cell = winners.cell(me).unwrap_or(*cell));
    /// }
    /// # let mut sim = Model::new("chairs", |sim, _: &NoParams| {
    /// #     sim.grid(Edges::Torus).agents::<Guest>("guests").occupancy::<Guest>().phase("rush", rush);
    /// #     sim.setup("arrive", |mut s: Spawner| s.spawn_n(5, |me| Guest(Cell::new(me.index() as i32, 0))));
    /// # }).build()?;
    /// # sim.run(2)?;
    /// # assert_eq!(sim.inspect(|guests: Agents<Guest, &Cell>| guests.count(|cell| cell.y == 9))?, 1);
    /// # Ok::<(), krab::Error>(())
    /// ```
    pub fn contest(&self, lot: &str, gather: impl FnOnce(&Bids<'_, Ks>)) -> Winners<'_, Ks> {
        let (stored, context) = (&*self.stored, &self.context);
        let (lot, last_phase) = (context.lot(lot), Some(context.phase_stamp()));
        let spare = BidTable { last_phase, ..BidTable::default() };
        let mut table = std::mem::replace(&mut *lock(&stored.spare_bid_table), spare);
        if std::mem::replace(&mut table.last_phase, last_phase) == last_phase {
            misuse(
                "a second contest in one phase could give a cell away twice; let all bid in one, \
                 or hold it in another phase"
                    .to_owned(),
            );
        }
        let rows = stored.numbering.row_count();
        let lowest_tickets = grown_to(&mut table.lowest_tickets, table.cells.reset(rows));
        each_task("lot", lowest_tickets.par_chunks_mut(16 * CHUNK), |_, lowest_tickets| {
            lowest_tickets.fill_with(|| AtomicU64::new(u64::MAX));
        });
        grown_to(&mut table.choices, rows).fill_with(|| AtomicU32::new(NO_BID));
        let bids = Bids { stored, table, lot };
        gather(&bids);
        Winners { bids, counts: OnceLock::new() }
    }
}

impl<Ks: Kinds> Bids<'_, Ks> {
    /// Asks for `cell`. An agent bids once, and a bid for a cell that was occupied when the phase
    /// began loses.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[inline]
    #[track_caller]
    pub fn bid(&self, me: &Me<'_>, cell: Cell) {
        let choice = self.choice(me);
        if choice.load(Relaxed) != NO_BID {
            misuse(format!("agent {} bids twice in one contest; bid once", me.id()));
        }
        let slot = self.stored.occupants.is_empty(cell).then(|| {
            let slot = self.table.cells.insert(cell);
            self.table.lowest_tickets[slot].fetch_min(self.lot.ticket(me.id().get()), Relaxed);
            slot as u32
        });
        choice.store(slot.unwrap_or(CELL_OCCUPIED), Relaxed);
    }

    #[inline]
    fn choice(&self, me: &Me<'_>) -> &AtomicU32 {
        let row = self.stored.numbering.row_of(member_of(me)).unwrap_or_else(|| {
            let (id, kinds) = (me.id(), short_name::<Ks>());
            misuse(format!(
                "agent {id} is no `{kinds}`, and has no part in that contest; declare the \
                 occupancy with a tuple of all the kinds"
            ))
        });
        &self.table.choices[row]
    }
}

impl<Ks: Kinds> Winners<'_, Ks> {
    /// The cell that `me` has won.
    #[inline]
    pub fn cell(&self, me: &Me<'_>) -> Option<Cell> {
        let (Bids { table, lot, .. }, slot) = (&self.bids, self.slot(me)?);
        let wins = table.lowest_tickets[slot].load(Relaxed) == lot.ticket(me.id().get());
        table.cells.cell(slot).filter(|_| wins)
    }

    /// How many others have bid for the empty cell that `me` has bid for; 0 without such a bid.
    pub fn rivals(&self, me: &Me<'_>) -> usize {
        let Bids { table, stored, .. } = &self.bids;
        // Counted on this thread alone. In a parallel count, this thread could steal a task of the
        // pass, and that task would wait for the count.
        let counts = self.counts.get_or_init(|| {
            let mut counts = vec![0; table.lowest_tickets.len()];
            let choices = table.choices[..stored.numbering.row_count()].iter();
            let slots =
                choices.map(|choice| choice.load(Relaxed)).filter(|&slot| slot < CELL_OCCUPIED);
            slots.for_each(|slot| counts[slot as usize] += 1);
            counts
        });
        self.slot(me).map_or(0, |slot| counts[slot] as usize - 1)
    }

    #[inline]
    fn slot(&self, me: &Me<'_>) -> Option<usize> {
        let slot = self.bids.choice(me).load(Relaxed);
        (slot < CELL_OCCUPIED).then_some(slot as usize)
    }
}

impl<Ks: Kinds> Drop for Bids<'_, Ks> {
    fn drop(&mut self) {
        *lock(&self.stored.spare_bid_table) = std::mem::take(&mut self.table);
    }
}
