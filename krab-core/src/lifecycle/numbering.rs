//! Gives a step's newborns their ids, in an order that does not depend on threads or rows.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::buffer::{FilledBuffers, TaskBuffer};
use crate::base::{Keyed, Sorter, bits_for, grown_to, reduce_pieces};
use crate::context::{Ranks, fail_unsplittable};
use crate::storage::AgentId;

/// Sorts a step's births to give them their ids, and keeps its buffers between steps.
#[derive(Default)]
pub(super) struct BirthNumbering {
    by_parent: Sorter<u32>,
    /// For each birth, its id minus the step's first new id.
    id_offsets: Vec<AtomicU32>,
    /// How many births there had been each time agents moved between ranks in this step.
    pub(super) migrations: Vec<usize>,
}

/// The ids of one step's newborns.
#[derive(Default)]
pub(super) struct NewIds<'a> {
    first: u64,
    /// How many of the newborns have parents.
    births: usize,
    id_offsets: &'a [AtomicU32],
}

impl BirthNumbering {
    /// Orders births by (parent id, phase, pass, birth order), with the parentless last.
    ///
    /// `pending` is in the order of phase and pass, and a parent's births in one pass lie in one
    /// buffer in order, so a stable sort by parent does it all.
    pub(super) fn number(
        &mut self,
        pending: &mut [FilledBuffers],
        parentless: usize,
        next_id: &mut u64,
        ranks: &Ranks,
    ) -> NewIds<'_> {
        let mut births = 0;
        for buffer in pending.iter_mut().flat_map(|pending| &mut pending.buffers) {
            buffer.first_birth = births;
            births += buffer.parents.len();
        }
        let first = *next_id;
        let records = self.by_parent.records(births);
        let ranges = pending.iter().map(|pending| list_births(&pending.buffers, first, records));
        let range = ranges.max().unwrap_or(0);
        let sorted = self.by_parent.sort("number", u32::MAX - range, bits_for(range.into()));
        let oldest = sorted.partition_point(|record| record.key == 0);
        if oldest > 1 {
            sorted[..oldest].par_sort_by_key(|record| parent_of(pending, record.value as usize));
        }

        let id_offsets = &*grown_to(&mut self.id_offsets, births);
        let sorted = &*sorted;
        let keys = || keys_among_ranks(sorted, pending, first, &self.migrations);
        let take = |nth: usize, id_offset| {
            id_offsets[sorted[nth].value as usize].store(id_offset, Relaxed)
        };
        let births = ranks.merge_keys(births, keys, take);
        self.migrations.clear();
        *next_id += (births + parentless) as u64;
        NewIds { first, births, id_offsets }
    }
}

/// Writes the sort records of one pass's births, and returns `u32::MAX` minus the least key.
///
/// A key is `u32::MAX` minus the distance from the parent's id to the `first` new id. Parents too
/// old for 32 bits all get the key 0.
fn list_births(buffers: &[TaskBuffer], first: u64, records: &mut [Keyed<u32>]) -> u32 {
    let list = |task: usize, records: &mut [Keyed<u32>]| {
        let (buffer, mut least) = (&buffers[task], u32::MAX);
        for (birth, (parent, record)) in
            (buffer.first_birth..).zip(buffer.parents.iter().zip(records))
        {
            let key = u64::from(u32::MAX).saturating_sub(first - parent.0) as u32;
            *record = Keyed { key, value: birth as u32 };
            least = least.min(key);
        }
        u32::MAX - least
    };
    let births =
        |tasks: Range<usize>| buffers[tasks.end].first_birth - buffers[tasks.start].first_birth;
    let ours = &mut records[buffers[0].first_birth..];
    reduce_pieces(
        "number",
        0..buffers.len(),
        ours,
        &|records, tasks| records.split_at_mut(births(tasks)),
        &list,
        &u32::max,
    )
}

/// The keys by which the births of all ranks are merged. The high bits are the parent's id. The low
/// bits count the migrations in this step before the birth.
fn keys_among_ranks(
    sorted: &[Keyed<u32>],
    pending: &[FilledBuffers],
    first: u64,
    migrations: &[usize],
) -> Vec<u64> {
    let shift = bits_for(migrations.len() as u64);
    if bits_for(first) + shift >= u64::BITS {
        fail_unsplittable("its ids are too large", "number its agents from 0");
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

fn parent_of(pending: &[FilledBuffers], birth: usize) -> AgentId {
    let buffers =
        &pending[pending.partition_point(|pass| pass.buffers[0].first_birth <= birth) - 1].buffers;
    let buffer = &buffers[buffers.partition_point(|buffer| buffer.first_birth <= birth) - 1];
    buffer.parents[birth - buffer.first_birth]
}

impl NewIds<'_> {
    /// The id and the parent of the newborn that has `spawn_index` in a buffer with these
    /// `parents`.
    #[inline]
    pub(super) fn of(
        &self,
        parents: &[AgentId],
        first_birth: usize,
        spawn_index: u32,
    ) -> (AgentId, Option<AgentId>) {
        let spawn_index = spawn_index as usize;
        let parent = parents.get(spawn_index).copied();
        let id_offset = match parent {
            Some(_) => self.id_offsets[first_birth + spawn_index].load(Relaxed) as usize,
            None => self.births + spawn_index,
        };
        (AgentId(self.first + id_offset as u64), parent)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::RngExt;

    use super::*;
    use crate::base::{Key, Memory};
    use crate::context::Context;
    use crate::lifecycle::buffer::BufferSource;

    #[test]
    fn parents_of_any_age_come_in_order() {
        let (first, mut rng) = (1 << 50, Key::new(0).stream(0));
        let context = Arc::new(Context::new(0, None, Memory::new(None, 1), Ranks::new(None)));
        let mut buffer = |births| {
            let mut parent = || {
                let age = [1, 1 << 20, u64::from(u32::MAX) - 50, 1 << 45][rng.random_range(0..4)];
                AgentId(first - age - rng.random_range(0..100))
            };
            let mut buffer = TaskBuffer::new(context.clone());
            buffer.parents.resize_with(births, &mut parent);
            buffer
        };
        let buffers = vec![buffer(500), buffer(0), buffer(1), buffer(3000)];
        let mut pending =
            [FilledBuffers { source: BufferSource::Pass { kind: 0 }, only_kind: None, buffers }];
        let (mut numbering, mut next_id) = (BirthNumbering::default(), first);
        let ids = numbering.number(&mut pending, 2, &mut next_id, context.ranks());

        let mut births = Vec::new();
        for buffer in &pending[0].buffers {
            let spawn_indices = 0..buffer.parents.len() as u32;
            births.extend(
                spawn_indices
                    .map(|spawn_index| ids.of(&buffer.parents, buffer.first_birth, spawn_index)),
            );
        }
        births.sort_by_key(|&(_, parent)| parent);
        assert!(births.iter().map(|(id, _)| id.0).eq(first..first + 3501));
        assert_eq!(next_id, first + 3503);
    }
}
