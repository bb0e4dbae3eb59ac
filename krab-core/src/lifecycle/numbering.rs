//! Gives a step's newborns their ids, in an order that no thread or row has a say in.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::buffer::{Batch, Pending};
use crate::base::{CHUNK, Keyed, Sorter, bits_for, each_task, first_of, reduce_pieces};
use crate::context::{Split, unsplittable};
use crate::storage::AgentId;

#[derive(Default)]
pub(crate) struct Numbering {
    by_parent: Sorter<u32>,
    /// Each birth's place in the order of ids.
    ranks: Vec<AtomicU32>,
    /// How many births there had been each time agents moved between processes in this step.
    pub(crate) migrations: Vec<usize>,
}

/// The ids of one step's newborns.
#[derive(Default)]
pub(crate) struct NewIds<'a> {
    first: u64,
    /// How many of them have parents.
    births: usize,
    ranks: &'a [AtomicU32],
}

impl Numbering {
    /// Orders births by (parent id, phase, pass, birth order), with the parentless last.
    ///
    /// `pending` is in the order of phase and pass, and a parent's births in one pass lie in one
    /// batch in order, so a stable sort by parent does it all.
    pub(crate) fn number(
        &mut self,
        pending: &mut [Pending],
        parentless: usize,
        next_id: &mut u64,
        split: Option<&Split>,
    ) -> NewIds<'_> {
        let mut births = 0;
        for batch in pending.iter_mut().flat_map(|pending| &mut pending.batches) {
            batch.first_birth = births;
            births += batch.parents.len();
        }
        let first = *next_id;
        if births == 0 && split.is_none() {
            *next_id += parentless as u64;
            return NewIds { first, ..NewIds::default() };
        }

        let records = self.by_parent.records(births);
        let ranges = pending.iter().map(|pending| list_births(&pending.batches, first, records));
        let range = ranges.max().unwrap_or(0);
        let sorted = self.by_parent.sort("number", u32::MAX - range, bits_for(range.into()));
        let ancient = sorted.partition_point(|record| record.key == 0);
        sorted[..ancient].par_sort_by_key(|record| parent_of(pending, record.value as usize));

        let ranks = &*first_of(&mut self.ranks, births);
        let place =
            |record: &Keyed<u32>, rank: u32| ranks[record.value as usize].store(rank, Relaxed);
        if let Some(split) = split {
            let keys =
                keys_among_processes(sorted, pending, first, &std::mem::take(&mut self.migrations));
            births = split.order_births(&keys, |nth, rank| place(&sorted[nth], rank));
        } else {
            each_task("number", sorted.par_chunks(2 * CHUNK), |chunk, sorted| {
                (chunk as u32 * 2 * CHUNK as u32..)
                    .zip(sorted)
                    .for_each(|(rank, record)| place(record, rank));
            });
        }
        *next_id += (births + parentless) as u64;
        NewIds { first, births, ranks }
    }
}

/// Writes the records of one pass's births, and gives how far below `u32::MAX` their keys reach.
///
/// Keys count back from the `first` new id. Parents too old for 32 bits all get 0.
fn list_births(batches: &[Batch], first: u64, records: &mut [Keyed<u32>]) -> u32 {
    let list = |task: usize, records: &mut [Keyed<u32>]| {
        let (batch, mut least) = (&batches[task], u32::MAX);
        for (birth, (parent, record)) in
            (batch.first_birth..).zip(batch.parents.iter().zip(records))
        {
            let key = u64::from(u32::MAX).saturating_sub(first - parent.0) as u32;
            *record = Keyed { key, value: birth as u32 };
            least = least.min(key);
        }
        u32::MAX - least
    };
    let births =
        |tasks: Range<usize>| batches[tasks.end].first_birth - batches[tasks.start].first_birth;
    let ours = &mut records[batches[0].first_birth..];
    reduce_pieces(
        "number",
        0..batches.len(),
        ours,
        &|records, tasks| records.split_at_mut(births(tasks)),
        &list,
        &u32::max,
    )
}

/// Each birth's parent, and below that how often agents had moved between processes before it.
fn keys_among_processes(
    sorted: &[Keyed<u32>],
    pending: &[Pending],
    first: u64,
    migrations: &[usize],
) -> Vec<u64> {
    let shift = bits_for(migrations.len() as u64);
    if bits_for(first) + shift >= u64::BITS {
        unsplittable("its ids are too large", "number its agents from 0");
    }
    let key = |&Keyed { key, value: birth }: &Keyed<u32>| {
        let parent = match key {
            0 => parent_of(pending, birth as usize).0,
            _ => first - u64::from(u32::MAX - key),
        };
        parent << shift
            | migrations.iter().filter(|&&before| before <= birth as usize).count() as u64
    };
    sorted.iter().map(key).collect()
}

fn parent_of(pending: &[Pending], birth: usize) -> AgentId {
    let batches =
        &pending[pending.partition_point(|pass| pass.batches[0].first_birth <= birth) - 1].batches;
    let batch = &batches[batches.partition_point(|batch| batch.first_birth <= birth) - 1];
    batch.parents[birth - batch.first_birth]
}

impl NewIds<'_> {
    /// The id and the parent of the newborn that holds `ticket` in a batch with these `parents`.
    #[inline]
    pub(crate) fn of(
        &self,
        parents: &[AgentId],
        first_birth: usize,
        ticket: u32,
    ) -> (AgentId, Option<AgentId>) {
        let ticket = ticket as usize;
        let parent = parents.get(ticket).copied();
        let rank = match parent {
            Some(_) => self.ranks[first_birth + ticket].load(Relaxed) as usize,
            None => self.births + ticket,
        };
        (AgentId(self.first + rank as u64), parent)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::RngExt;

    use super::*;
    use crate::base::Key;
    use crate::base::Memory;
    use crate::context::Context;
    use crate::lifecycle::buffer::BufferSource;

    #[test]
    fn parents_of_any_age_come_in_order() {
        let (first, mut rng) = (1 << 50, Key::new(0).stream(0));
        let context = Arc::new(Context::new(0, Memory::new(None)));
        let mut batch = |births| {
            let mut parent = || {
                let age = [1, 1 << 20, u64::from(u32::MAX) - 50, 1 << 45][rng.random_range(0..4)];
                AgentId(first - age - rng.random_range(0..100))
            };
            let mut batch = Batch::new(context.clone());
            batch.parents.resize_with(births, &mut parent);
            batch
        };
        let batches = vec![batch(500), batch(0), batch(1), batch(3000)];
        let mut pending =
            [Pending { origin: BufferSource::Pass { kind: 0 }, only_kind: None, batches }];
        let (mut numbering, mut next_id) = (Numbering::default(), first);
        let ids = numbering.number(&mut pending, 2, &mut next_id, None);

        let mut births = Vec::new();
        for batch in &pending[0].batches {
            let tickets = 0..batch.parents.len() as u32;
            births.extend(tickets.map(|ticket| ids.of(&batch.parents, batch.first_birth, ticket)));
        }
        births.sort_by_key(|&(_, parent)| parent);
        assert!(births.iter().map(|(id, _)| id.0).eq(first..first + 3501));
        assert_eq!(next_id, first + 3503);
    }
}
