//! Gives a step's newborns their ids, in an order that no thread or row has a say in.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::agents::batch::{Batch, Pending};
use crate::agents::id::AgentId;
use crate::parallel::{CHUNK, cut, each_task, first_of, reduce_tasks};
use crate::radix::{Keyed, Sorter, bits_for};

#[derive(Default)]
pub(super) struct Numbering {
    by_parent: Sorter<u64, u32>,
    /// Each birth's place in the order of ids.
    ranks: Vec<AtomicU32>,
}

/// The ids of one step's newborns.
pub(crate) struct NewIds<'a> {
    first: u64,
    ranks: &'a [AtomicU32],
}

impl Numbering {
    /// Orders births by (parent id, phase, pass, birth order), with the parentless last.
    ///
    /// `pending` is in the order of phase and pass, and a parent's births in one pass lie in one
    /// batch in order, so a stable sort by parent does it all.
    pub(super) fn number(
        &mut self,
        pending: &mut [Pending],
        parentless: usize,
        next_id: &mut u64,
    ) -> NewIds<'_> {
        let mut births = 0;
        let mut lists = Vec::new();
        for batch in pending.iter_mut().flat_map(|pending| &mut pending.batches) {
            batch.first_birth = births;
            births += batch.parents.len();
            if !batch.parents.is_empty() {
                lists.push(&*batch);
            }
        }
        let first = *next_id;
        *next_id += (births + parentless) as u64;

        // Only the range of the parents' ids counts, which stays small unless one is very old.
        let records =
            cut(self.by_parent.records(births), lists.iter().map(|batch| batch.parents.len()));
        let list_births = |_, (batch, records): (&Batch, &mut [Keyed<u64, u32>])| {
            let mut oldest = 0;
            for (birth, (parent, record)) in
                (batch.first_birth..).zip(batch.parents.iter().zip(records))
            {
                *record = Keyed { key: parent.0, value: birth as u32 };
                oldest = oldest.max(first - parent.0);
            }
            oldest
        };
        let oldest = reduce_tasks("number", (lists, records), list_births, u64::max);
        let sorted = self.by_parent.sort("number", first - oldest, bits_for(oldest));

        let ranks = &*first_of(&mut self.ranks, births);
        each_task("number", sorted.par_chunks(2 * CHUNK), |chunk, sorted| {
            for (rank, record) in (chunk * 2 * CHUNK..).zip(sorted) {
                ranks[record.value as usize].store(rank as u32, Relaxed);
            }
        });
        NewIds { first, ranks }
    }
}

impl NewIds<'_> {
    /// The id and the parent of the newborn that holds `ticket` in a batch with these `parents`.
    #[inline]
    pub(super) fn of(
        &self,
        parents: &[AgentId],
        first_birth: usize,
        ticket: u32,
    ) -> (AgentId, Option<AgentId>) {
        let ticket = ticket as usize;
        let parent = parents.get(ticket).copied();
        let rank = match parent {
            Some(_) => self.ranks[first_birth + ticket].load(Relaxed) as usize,
            None => self.ranks.len() + ticket,
        };
        (AgentId(self.first + rank as u64), parent)
    }
}
