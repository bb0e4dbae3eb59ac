//! A space's copy of its agents, packed into one array in the order (bin, id).
#![expect(
    unsafe_code,
    reason = "a task changes the agents of its own entries, whatever their rows"
)]

use std::ops::Range;

use krab_core::plugin::agents::{GHOST_ROW, JoinedRows, RowNumbering, pass, rows};
use krab_core::plugin::errors::short_name;
use krab_core::plugin::memory::{bits_for, grown_to, in_stages, prefetch, resize_in_parallel};
use krab_core::plugin::ranks::Ranks;
use krab_core::plugin::tasks::{CHUNK, DIGIT_BITS, Keyed, Sorter, each_task, reduce_pieces};
use krab_core::{AgentId, Agents, Carried, Fetch, Kind, Kinds, Me, Member, Summable};
use rayon::prelude::*;

use super::bins::Bins;
use super::halo::{BinsInUse, HaloExtent};
use super::kd_tree::LazyKdTree;
use super::lanes::LANES;
use super::point::{Point, Position};
use super::query::Geometry;
use super::region::Region;
use crate::base::misuse;

/// A bucket is an entry of the index `starts`. With more bins per agent than this, several bins
/// share a bucket, so that cost grows with the agents and not with the region.
const MAX_BUCKETS_PER_AGENT: usize = 4;
/// The average size of a partition, which is one task in the second stage of the sort.
const AGENTS_PER_PARTITION: usize = 1024;
/// Fuller buckets are sorted in n log n.
const MAX_FOR_INSERTION_SORT: u32 = 24;

/// What neighbours read of an agent.
#[derive(Clone, Copy)]
pub(super) struct Entry<C, P = Point> {
    pub(super) point: P,
    pub(super) carried: C,
}

/// The bin and the agent of an entry. The fields are in the order of sorting.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EntryKey {
    pub(super) bin: u32,
    pub(super) id: AgentId,
    pub(super) row: u32,
}

pub(super) struct PackedAgents<Ks, C, P: Position = Point> {
    pub(super) geometry: Geometry<P>,
    numbering: RowNumbering<Ks>,
    pub(super) entries: Vec<Entry<C, P>>,
    /// One for each entry. No two have the same row, unless that is `GHOST_ROW`.
    keys: Vec<EntryKey>,
    /// Only if the world is split over ranks.
    pub(super) halo_extent: Option<HaloExtent>,
    in_use: BinsInUse,
    /// A bin's bucket is its number among the bins in use, shifted right by this.
    bucket_shift: u32,
    /// Where each bucket starts among the entries.
    starts: Vec<u32>,
    sorter: Sorter<u32>,
    pub(super) kd_tree: LazyKdTree<P>,
}

/// The parts of the arrays that belong to a range of partitions.
struct PartitionSlices<'a, C, P> {
    entries: &'a mut [Entry<C, P>],
    keys: &'a mut [EntryKey],
    starts: &'a mut [u32],
}

impl<C, P> PartitionSlices<'_, C, P> {
    fn split_at(self, agents: usize, buckets: usize) -> (Self, Self) {
        let (entries, keys) = (self.entries.split_at_mut(agents), self.keys.split_at_mut(agents));
        let starts = self.starts.split_at_mut(buckets);
        (
            Self { entries: entries.0, keys: keys.0, starts: starts.0 },
            Self { entries: entries.1, keys: keys.1, starts: starts.1 },
        )
    }
}

impl<Ks: Kinds, C: Carried, P: Position> PackedAgents<Ks, C, P> {
    pub(super) const BYTES_PER_AGENT: usize =
        size_of::<Entry<C, P>>() + size_of::<EntryKey>() + 4 * MAX_BUCKETS_PER_AGENT + 16;

    pub(super) fn new(region: Region<P>, radius: P::Real) -> Self {
        let geometry = Geometry::new(region, radius, Bins::<P>::COLUMNS_PER_RADIUS);
        Self {
            geometry,
            halo_extent: None,
            in_use: BinsInUse::all(geometry.bins.count()),
            numbering: RowNumbering::default(),
            entries: Vec::new(),
            keys: Vec::new(),
            bucket_shift: 0,
            starts: Vec::new(),
            sorter: Sorter::default(),
            kd_tree: LazyKdTree::new(),
        }
    }

    /// A counting sort in two stages, both parallel: into partitions of consecutive buckets, then
    /// within each partition.
    pub(super) fn rebuild(&mut self, agents: &JoinedRows<'_, Ks, (&P, C::Source)>, ranks: &Ranks) {
        let (Geometry { region, bins, .. }, row_count) = (self.geometry, agents.row_count());
        (self.numbering, self.kd_tree) = (agents.numbering(), LazyKdTree::new());
        // Ghosts are numbered after this rank's own rows.
        let mut ghosts = Vec::new();
        self.halo_extent = HaloExtent::new(&self.geometry, ranks);
        if let Some(halo_extent) = &self.halo_extent {
            ghosts = halo_extent.ghosts::<Ks, C, P>(ranks, &region, agents);
            self.in_use = halo_extent.bins_in_use(&bins);
        }
        let in_use = self.in_use.clone();
        let ghost = |row: u32| ghosts[row as usize - row_count];
        let shift_for = |groups: usize| bits_for(u64::from(in_use.count()) / groups.max(1) as u64);
        let bucket_shift = shift_for(MAX_BUCKETS_PER_AGENT * row_count).min(31);
        let partition_shift =
            shift_for((row_count / AGENTS_PER_PARTITION).min(1 << (DIGIT_BITS - 1))).min(31);
        let partition_count = ((in_use.count() - 1) >> partition_shift) as usize + 1;

        // Dead rows go to a partition of their own, after the last.
        let dead_record = Keyed {
            key: u32::try_from(partition_count << partition_shift)
                .expect("a bin's number fits 31 bits"),
            value: 0,
        };
        let (records, ghost_records) =
            self.sorter.records(row_count + ghosts.len()).split_at_mut(row_count);
        for (record, (row, (_, entry))) in
            ghost_records.iter_mut().zip((row_count as u32..).zip(&ghosts))
        {
            *record = Keyed { key: in_use.before(bins.of(entry.point)), value: row };
        }
        each_task("fill", records.par_chunks_mut(CHUNK), |chunk, records| {
            records.fill(dead_record);
            let (rows, own_chunk) = agents.locate_chunk(chunk);
            rows.each_in_chunk(own_chunk, |offset, id, (&point, _)| {
                if !region.contains(point) {
                    region.fail_outside(id, rows.kind_name(), point);
                }
                records[offset] = Keyed {
                    key: in_use.before(bins.of(point)),
                    value: (chunk * CHUNK + offset) as u32,
                };
            });
        });
        let (records, partition_starts) =
            self.sorter.partition("fill", 0, partition_shift, bits_for(partition_count as u64));
        let (partition_starts, living) =
            (&partition_starts[..=partition_count], partition_starts[partition_count] as usize);

        let any_entry = |row| Self::entry_in(agents, row).unwrap_or_else(|| ghost(row).1);
        if living > 0 {
            resize_in_parallel(&mut self.entries, living, any_entry(records[0].value));
        }
        self.entries.truncate(living);
        resize_in_parallel(&mut self.keys, living, EntryKey::default());
        self.bucket_shift = bucket_shift;
        let bucket_count = ((in_use.count() - 1) >> bucket_shift) as usize + 1;
        let (end, starts) =
            grown_to(&mut self.starts, bucket_count + 1).split_last_mut().expect("one is spare");
        *end = living as u32;

        let buckets_per_partition = 1 << (partition_shift - bucket_shift);
        let pack_partition =
            |partition: usize,
             PartitionSlices { entries, keys, starts }: PartitionSlices<'_, C, P>| {
                let records = &records[partition_starts[partition] as usize..][..keys.len()];
                let bucket =
                    |bin: u32| (bin >> bucket_shift) as usize - partition * buckets_per_partition;
                sort_partition(
                    records,
                    partition_starts[partition],
                    bucket,
                    agents,
                    |row| ghost(row).0,
                    starts,
                    keys,
                );
                for (slot, key) in entries.iter_mut().zip(keys) {
                    *slot = Self::entry_in(agents, key.row).unwrap_or_else(|| ghost(key.row).1);
                    key.bin = in_use.nth(key.bin);
                    key.row = if (key.row as usize) < row_count { key.row } else { GHOST_ROW };
                }
            };
        let whole = PartitionSlices { entries: &mut self.entries, keys: &mut self.keys, starts };
        let agents_in = |partitions: &Range<usize>| {
            (partition_starts[partitions.end] - partition_starts[partitions.start]) as usize
        };
        reduce_pieces(
            "pack",
            0..partition_count,
            whole,
            &|whole, first| whole.split_at(agents_in(&first), first.len() * buckets_per_partition),
            &pack_partition,
            &|(), ()| (),
        );
    }

    #[inline(always)]
    fn entry_in(agents: &JoinedRows<'_, Ks, (&P, C::Source)>, row: u32) -> Option<Entry<C, P>> {
        let (rows, own_row) = agents.locate(row as usize);
        rows.get(own_row)
            .map(|(_, (&point, carried))| Entry { point, carried: C::copy_from(carried) })
    }

    #[inline(always)]
    pub(super) fn keys(&self) -> &[EntryKey] {
        &self.keys
    }

    /// The agent that the entry at `place` is a copy of.
    #[inline(always)]
    pub(super) fn member(&self, place: usize) -> Member {
        self.numbering.member(self.keys[place].id, self.keys[place].row)
    }

    /// The largest radius that a query may have.
    pub(super) fn visible_radius(&self) -> f64 {
        self.halo_extent.as_ref().map_or(f64::INFINITY, |halo_extent| halo_extent.radius)
    }

    /// Where the entries of a run of bins are.
    #[inline(always)]
    pub(super) fn places(&self, bins: Range<u32>) -> Range<usize> {
        if self.bucket_shift == 0 {
            let start = |bin| self.starts[self.in_use.before(bin) as usize] as usize;
            start(bins.start)..start(bins.end)
        } else {
            self.search(bins.start)..self.search(bins.end)
        }
    }

    /// The first entry in `bin` or later, where bins share buckets.
    fn search(&self, bin: u32) -> usize {
        let nth = self.in_use.before(bin);
        if nth == self.in_use.count() {
            return self.keys.len();
        }
        let bucket = (nth >> self.bucket_shift) as usize;
        let (start, end) = (self.starts[bucket] as usize, self.starts[bucket + 1] as usize);
        start + self.keys[start..end].partition_point(|key| key.bin < bin)
    }
}

/// Sorts one partition's `records` into `keys`, which begin at `first` among all entries.
#[inline]
fn sort_partition<Ks: Kinds, D: Fetch>(
    records: &[Keyed<u32>],
    first: u32,
    bucket: impl Fn(u32) -> usize,
    agents: &JoinedRows<'_, Ks, D>,
    ghost_id: impl Fn(u32) -> AgentId,
    starts: &mut [u32],
    keys: &mut [EntryKey],
) {
    starts.fill(0);
    // Each stage prefetches what the next will access at random. If all were prefetched at once,
    // the processor would drop many of the requests.
    let mut place = 0;
    let look_ahead = |record: &Keyed<u32>| {
        let (rows, row) = agents.locate(record.value as usize);
        rows.prefetch_id(row);
        prefetch(keys, place);
        place += 1;
        bucket(record.key)
    };
    in_stages(records, look_ahead, |bucket| starts[bucket] += 1, drop);
    let (mut end, mut fullest) = (first, 0);
    for start in starts.iter_mut() {
        fullest = fullest.max(*start);
        end += *start;
        *start = end;
    }
    // Each bucket is filled from its end, so `starts` finishes with the buckets' starts.
    let key = |&Keyed { key: bin, value: row }: &Keyed<u32>| {
        let (rows, own_row) = agents.locate(row as usize);
        rows.prefetch(own_row);
        EntryKey { bin, id: rows.id(own_row).unwrap_or_else(|| ghost_id(row)), row }
    };
    let take_last_place = |key: EntryKey| {
        let start = &mut starts[bucket(key.bin)];
        *start -= 1;
        (*start - first, key)
    };
    in_stages(records, key, take_last_place, |(place, key)| keys[place as usize] = key);
    let order = |key: &EntryKey| u128::from(key.bin) << 64 | u128::from(key.id.get());
    if fullest > MAX_FOR_INSERTION_SORT {
        return keys.sort_unstable_by_key(order);
    }
    for unsorted in 1..keys.len() {
        let mut place = unsorted;
        while place > 0 && order(&keys[place]) < order(&keys[place - 1]) {
            keys.swap(place, place - 1);
            place -= 1;
        }
    }
}

/// For [`PackedAgents::visit_batches`]. An entry is far more work than an agent in a plain pass.
const ENTRIES_PER_TASK: usize = 256;

impl<Ks: Kinds, C: Carried> PackedAgents<Ks, C> {
    /// A pass over `agents` in the order of their entries, in batches of up to `lanes` entries of
    /// one strip.
    ///
    /// `prepare` is called once for each batch. Then `act` is called for each agent of the batch,
    /// with the result of `prepare` and the agent's lane.
    #[inline]
    pub(super) fn visit_batches<K: Kind, D: Fetch, G, S: Summable>(
        &self,
        agents: &mut Agents<'_, K, D>,
        lanes: usize,
        prepare: impl Fn(Range<usize>) -> G + Sync,
        act: impl Fn(&G, usize, &mut Me<'_>, D::Item<'_>) -> S + Sync,
    ) -> S::Total {
        let first_row = self.numbering.start_of(rows(agents)).unwrap_or_else(|| {
            let (kind, kinds) = (short_name::<K>(), short_name::<Ks>());
            misuse(format!("a space of `{kinds}` does not hold `{kind}`; use its `neighbours`"))
        });
        // The rows of other kinds and of ghosts map to numbers beyond this kind's rows.
        let own_row = |row: u32| (row as usize).wrapping_sub(first_row);
        pass(agents, self.keys.len().div_ceil(ENTRIES_PER_TASK), |rows, buffers| {
            rows.sum_tasks::<_, S>("pass", buffers, |task, buffer, total| {
                let mut rest =
                    task * ENTRIES_PER_TASK..self.keys.len().min((task + 1) * ENTRIES_PER_TASK);
                while !rest.is_empty() {
                    let batch = self.take_batch(&mut rest, lanes);
                    let keys = &self.keys[batch.clone()];
                    // The rows load while the batch is being prepared.
                    keys.iter().for_each(|key| rows.prefetch(own_row(key.row)));
                    let prepared = prepare(batch);
                    for (lane, key) in keys.iter().enumerate().take(LANES) {
                        // SAFETY: a row has one entry, and an entry is in one task's range.
                        let turn = unsafe { rows.visit(own_row(key.row), buffer) };
                        if let Some((mut me, item)) = turn {
                            act(&prepared, lane, &mut me, item).add_to(total);
                        }
                    }
                }
            })
        })
    }

    /// Takes up to `lanes` entries of one strip from the front of `rest`.
    #[inline(always)]
    fn take_batch(&self, rest: &mut Range<usize>, lanes: usize) -> Range<usize> {
        let (first, mut end) = (rest.start, rest.end.min(rest.start + lanes));
        let end_of_strip = self.geometry.bins.end_of_strip(self.keys[first].bin);
        while self.keys[end - 1].bin >= end_of_strip {
            end -= 1;
        }
        rest.start = end;
        first..end
    }
}
