//! Lots: a fair random order among the agents that share a cell.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::plugin::agents::{row_of, rows};
use krab_core::plugin::errors::short_name;
use krab_core::plugin::memory::grown_to;
use krab_core::plugin::random::Key;
use krab_core::plugin::tasks::{CHUNK, Padded, each_task, lock};
use krab_core::{AgentId, Kind, Me};
use rayon::prelude::*;

use super::BagGrid;
use super::store::Bags;
use crate::base::misuse;

/// A sort key, and the row that it belongs to.
pub(super) type Ticket = (u64, u32);

/// Lists `rows` in the order of the lot, leaving out the rows that have no `id`.
#[inline(always)]
pub(super) fn order_by_lot(
    lot: Key,
    rows: impl Iterator<Item = u32>,
    id: impl Fn(usize) -> Option<AgentId>,
    order: &mut Vec<Ticket>,
) {
    order.clear();
    rows.filter(|&row| id(row as usize).is_some()).for_each(|row| order.push((0, row)));
    // A single row needs no ticket, and reading its id would likely miss the cache.
    if order.len() > 1 {
        for (ticket, row) in order.iter_mut() {
            *ticket = id(*row as usize).map_or(0, |id| lot.ticket(id.get()));
        }
        sort_tickets(order);
    }
}

/// Sorts by key. Most shared bags hold two agents, in a random order that a branch would often
/// mispredict.
#[inline]
pub(super) fn sort_tickets(tickets: &mut [Ticket]) {
    if let [a, b] = tickets {
        (*a, *b) = std::hint::select_unpredictable(a.0 < b.0, (*a, *b), (*b, *a));
    } else {
        tickets.sort_unstable_by_key(|&(ticket, _)| ticket);
    }
}

/// A lot is a random order of the agents of one kind in each cell, for breaking ties fairly.
/// [`BagGrid::lot`] draws one.
#[doc(alias("tie-break", "shuffle"))]
pub struct Lot<'a, K> {
    buffers: LotBuffers,
    bags: &'a Bags,
    marker: PhantomData<K>,
}

#[derive(Default)]
pub(super) struct LotBuffers {
    /// Each row's place in the order of its cell.
    places: Vec<AtomicU32>,
    /// A buffer for each task to sort in.
    orders: Vec<Padded<Vec<Ticket>>>,
}

impl<K: Kind> BagGrid<'_, K> {
    /// Puts each cell's agents in a random order, in which ids give no advantage.
    ///
    /// In one phase and step, lots of the same name give the same order: here, in
    /// [`pair`](Self::pair) and in [`Layer::claim`](crate::Layer::claim).
    pub fn lot(&self, name: &str) -> Lot<'_, K> {
        let bags = self.bags();
        let lot = bags.context.lot(name);
        let mut buffers = lock(&bags.spare_lots).pop().unwrap_or_default();
        let places = grown_to(&mut buffers.places, bags.row_count());
        each_task("lot", places.par_chunks_mut(8 * CHUNK), |_, places| {
            places.fill_with(AtomicU32::default)
        });
        each_task(
            "lot",
            grown_to(&mut buffers.orders, bags.chunk_count()),
            |chunk, Padded(order)| {
                for (_, shared_rows) in bags.shared_bags(chunk, |_, _| {}) {
                    order_by_lot(lot, shared_rows, |row| rows(&self.agents).id(row), order);
                    (0..)
                        .zip(&*order)
                        .for_each(|(place, &(_, row))| places[row as usize].store(place, Relaxed));
                }
            },
        );
        Lot { buffers, bags, marker: PhantomData }
    }
}

impl<K: Kind> Lot<'_, K> {
    /// How many agents in the same cell come before `me`, in constant time. The winner has place 0.
    #[inline]
    pub fn place(&self, me: &Me<'_>) -> usize {
        let row = row_of::<K>(me).unwrap_or_else(|| {
            let (id, kind) = (me.id(), short_name::<K>());
            misuse(format!("agent {id} is no `{kind}`; draw its lot from its own kind's `BagGrid`"))
        });
        self.buffers.places[row].load(Relaxed) as usize
    }
}

impl<K> Drop for Lot<'_, K> {
    fn drop(&mut self) {
        lock(&self.bags.spare_lots).push(std::mem::take(&mut self.buffers));
    }
}
