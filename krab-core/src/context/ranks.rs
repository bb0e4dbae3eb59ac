//! The processes that share a world, as the rest of the framework sees them.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bands::Bands;
use super::distribution::{
    Distribution, RowKey, Topic, diverged, fail_to_decode, fail_unsplittable, nests_too_deeply,
};
use crate::base::{
    Binned, CHUNK, Error, ExactSum, PartialSum, Summable, add_tasks, catch, each_task, lock,
};
use crate::encoding::{Block, PackRange, Packed, Sink, pack, pack_range, unpack_one};

/// The number of lines in a world without a grid, which sets how finely it can be divided.
const LINES_WITHOUT_A_GRID: u32 = 1 << 20;

/// The ranks of a simulation: one, unless its world is split over several processes.
///
/// With one rank each method works locally, so callers need not ask whether the world is split.
/// With several, all ranks must make the same calls in the same order, outside of passes.
pub struct Ranks {
    distribution: Option<Arc<dyn Distribution>>,
    rank: usize,
    count: usize,
    bands: Mutex<Bands>,
    /// The halo width that the model has declared, in the units of its world.
    halo: Mutex<Option<f64>>,
    /// Whether the tasks of a pass or a sum are running. It is set only in a split world.
    in_pass: AtomicBool,
}

/// Which rank holds which part of the world.
impl Ranks {
    pub(crate) fn new(distribution: Option<Arc<dyn Distribution>>) -> Self {
        let (rank, count) = distribution.as_ref().map_or((0, 1), |all| (all.rank(), all.ranks()));
        let bands = Bands::even(LINES_WITHOUT_A_GRID, count).into();
        Self { distribution, rank, count, bands, halo: Mutex::default(), in_pass: false.into() }
    }

    /// Whether there are several ranks. Only code for halos and migration should need to ask.
    #[inline]
    pub fn is_split(&self) -> bool {
        self.distribution.is_some()
    }

    /// This process's number, from 0.
    #[inline]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// How many ranks there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Which rank holds which lines of the world at present.
    pub fn bands(&self) -> Bands {
        lock(&self.bands).clone()
    }

    /// The lines that this rank holds at present.
    pub fn own_lines(&self) -> Range<u32> {
        lock(&self.bands).of(self.rank)
    }

    pub(crate) fn set_bands(&self, bands: Bands) {
        *lock(&self.bands) = bands;
    }

    /// Cuts the world into as many lines as its grid has `rows`. Call it while the model is declared.
    pub fn set_line_count(&self, rows: u32) {
        Bands::require_room(rows, self.count, 1);
        self.set_bands(Bands::even(rows, self.count));
    }

    /// The width of the halo, if the model has declared one: how far beyond its band a rank must
    /// see.
    pub fn halo(&self) -> Option<f64> {
        *lock(&self.halo)
    }

    pub(crate) fn widen_halo(&self, width: f64) {
        let mut halo = lock(&self.halo);
        *halo = Some(halo.unwrap_or(0.0).max(width));
    }

    /// This rank's share of the numbers below `count`.
    pub(crate) fn own_range(&self, count: usize) -> Range<usize> {
        let end = |rank: usize| (count as u128 * rank as u128 / self.count as u128) as usize;
        end(self.rank)..end(self.rank + 1)
    }

    /// This rank's share of a block that every rank has read.
    pub(crate) fn own_rows_of(&self, block: Block) -> Block {
        let rows = self.own_range(block.rows);
        if rows.len() == block.rows {
            return block;
        }
        let part = |bytes: &Vec<u8>| {
            let mut values = Packed(bytes);
            let [_, ours] = [rows.start, rows.len()]
                .map(|count| values.values(count).unwrap_or_else(|| nests_too_deeply()));
            ours.to_vec()
        };
        Block { rows: rows.len(), parts: block.parts.iter().map(part).collect() }
    }

    /// Whether a call to add something counts on this rank. Inside a pass every call does. Outside
    /// of a pass all ranks make the same calls, so only the calls of rank 0 count.
    #[inline]
    pub fn counts_call(&self) -> bool {
        self.rank == 0 || self.is_in_pass()
    }

    /// Whether the caller is a task of a pass in a split world, and so cannot exchange anything.
    #[inline]
    pub fn is_in_pass(&self) -> bool {
        self.in_pass.load(Relaxed)
    }

    /// Fails if the world is split, because the model `uses` something that needs the whole world
    /// in one process.
    #[inline]
    pub fn require_single_process(&self, uses: &str, remedy: &str) {
        #[cold]
        fn refuse(uses: &str, remedy: &str) -> ! {
            fail_unsplittable(&format!("it uses {uses}"), remedy)
        }
        if self.is_split() {
            refuse(uses, remedy);
        }
    }
}

/// Collective operations, which all ranks must call together.
impl Ranks {
    /// The other ranks, if there are any. Fails inside a pass.
    #[inline]
    pub(crate) fn others(&self) -> Option<&dyn Distribution> {
        let others = self.distribution.as_deref()?;
        if self.is_in_pass() {
            fail_unsplittable("it takes a sum or a count inside a pass", "take it before the pass");
        }
        Some(others)
    }

    /// Runs the `tasks` of a pass, which differ from rank to rank.
    #[inline]
    pub(crate) fn in_pass<T>(&self, tasks: impl FnOnce() -> T) -> T {
        self.begin_pass();
        let outcome = tasks();
        self.end_pass();
        outcome
    }

    fn begin_pass(&self) {
        if self.others().is_some() {
            self.in_pass.store(true, Relaxed);
        }
    }

    fn end_pass(&self) {
        if self.is_split() {
            self.in_pass.store(false, Relaxed);
        }
    }

    /// Runs the tasks, each adding to a sum of its own, and gives the total over all ranks.
    #[inline]
    pub fn sum_tasks<I, T: Summable>(
        &self,
        zone: &'static str,
        tasks: I,
        work: impl Fn(usize, I::Item, &mut T::Sum) + Sync,
    ) -> T::Total
    where
        I: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        self.begin_pass();
        let sum = add_tasks::<I, T>(zone, tasks, work);
        self.end_pass();
        self.total::<T>(sum)
    }

    /// The total of each rank's `sum`.
    pub(crate) fn total<T: Summable>(&self, mut sum: T::Sum) -> T::Total {
        if self.is_split() {
            let mut numbers = Vec::new();
            T::list(&mut sum, &mut numbers);
            self.add_other_ranks(numbers);
        }
        T::total(&sum)
    }

    fn add_other_ranks(&self, mut numbers: Vec<PartialSum<'_>>) {
        if numbers.is_empty() {
            return;
        }
        let words = numbers.iter().map(|number| match number {
            PartialSum::Whole(whole) | PartialSum::Greatest(whole) => vec![**whole],
            PartialSum::Real(real) => real.to_words(),
            PartialSum::Counts(counts) => counts.iter().map(|&count| count.into()).collect(),
            PartialSum::List(items) => items.iter().map(|&item| item.into()).collect(),
        });
        let mut all = self.all_gather(Topic::Sum, Vec::from_iter(words));
        all.swap_remove(self.rank);
        for theirs in all {
            numbers.iter_mut().zip(theirs).for_each(|(number, words)| match number {
                PartialSum::Whole(whole) => **whole += words.iter().sum::<i128>(),
                PartialSum::Greatest(most) => **most = words.into_iter().fold(**most, i128::max),
                PartialSum::Real(real) => real.merge(&ExactSum::from_words(&words)),
                PartialSum::Counts(counts) => {
                    Binned::merge(counts, &words.iter().map(|&word| word as u64).collect())
                }
                PartialSum::List(items) => items.extend(words.iter().map(|&word| word as i64)),
            });
        }
    }

    /// Sends each rank one of the `outgoing` values, and gives the value that each has sent to this one.
    ///
    /// # Panics
    /// Unless the world [is split](Self::is_split).
    pub fn all_to_all<T: Serialize, U: DeserializeOwned>(
        &self,
        topic: Topic,
        outgoing: impl IntoIterator<Item = T>,
    ) -> Vec<U> {
        let others = self.others().expect("only a split world has other ranks");
        let outgoing = outgoing.into_iter().map(|value| pack([&value])).collect();
        let decode =
            |bytes: &Vec<u8>| unpack_one(bytes).unwrap_or_else(|cause| fail_to_decode(&cause));
        others.exchange(topic, outgoing).iter().map(decode).collect()
    }

    /// Sends `value` to all ranks, and gives the value of each, in the order of the ranks.
    pub(crate) fn all_gather<T: Serialize + DeserializeOwned>(
        &self,
        topic: Topic,
        value: T,
    ) -> Vec<T> {
        match self.others() {
            Some(others) => others.all_gather(topic, &value),
            None => vec![value],
        }
    }

    /// The `items` of all ranks, in the order of the ranks.
    pub(crate) fn join_lists<T: Serialize + DeserializeOwned>(
        &self,
        topic: Topic,
        items: Vec<T>,
    ) -> Vec<T> {
        if !self.is_split() {
            return items;
        }
        self.all_to_all::<_, Vec<T>>(topic, vec![&items; self.count])
            .into_iter()
            .flatten()
            .collect()
    }

    /// The greatest `value` of any rank. For a `bool`, that is whether any has `true`.
    pub(crate) fn max_over_ranks<T: Ord + Serialize + DeserializeOwned>(&self, value: T) -> T {
        let all = self.others().map(|others| others.all_gather(Topic::Vote, &value));
        all.and_then(|all| all.into_iter().max()).unwrap_or(value)
    }

    /// The wrapping sum of the `hash` of every rank.
    pub fn add_hashes(&self, hash: u64) -> u64 {
        self.all_gather(Topic::Hash, hash).into_iter().fold(0, u64::wrapping_add)
    }

    /// An error unless `hash` gives the same on all ranks.
    pub(crate) fn require_agreement(&self, hash: &dyn Fn() -> u64) -> Result<(), Error> {
        let Some(others) = &self.distribution else { return Ok(()) };
        let all = catch(|| Ok(others.all_gather(Topic::Hash, &hash())))?;
        if all.iter().all(|&theirs| theirs == all[0]) { Ok(()) } else { Err(diverged()) }
    }

    /// Calls `take` for each of this rank's `count` items, with its index here and its index among
    /// the items of all ranks, sorted by their `keys`. This rank's keys ascend already. Returns the
    /// number of items on all ranks.
    pub(crate) fn merge_keys(
        &self,
        count: usize,
        keys: impl FnOnce() -> Vec<u64>,
        take: impl Fn(usize, u32) + Sync,
    ) -> usize {
        if let Some(others) = self.others() {
            return others.merge_keys(&keys(), &mut |nth, place| take(nth, place));
        }
        each_task("number", 0..count.div_ceil(2 * CHUNK), |task, _| {
            let items = task * 2 * CHUNK..count.min((task + 1) * 2 * CHUNK);
            items.for_each(|nth| take(nth, nth as u32));
        });
        count
    }

    /// Gives rank 0's `sink` the rows of all ranks, by ascending `key`. This rank has `count` rows,
    /// which ascend already.
    pub(crate) fn save_sorted(
        &self,
        sink: &mut Sink<'_>,
        count: usize,
        key: &RowKey<'_>,
        parts: &PackRange<'_>,
    ) {
        match self.others() {
            Some(others) => others.merge_rows(sink, count, key, parts),
            None => pack_range(sink, count, parts),
        }
    }

    /// Gives rank 0's `sink` the rows of rank 0, then those of rank 1, and so on. This rank has
    /// `count` rows.
    pub fn save_in_rank_order(&self, sink: &mut Sink<'_>, count: usize, parts: &PackRange<'_>) {
        match self.others() {
            Some(others) => others.concatenate_rows(sink, count, parts),
            None => pack_range(sink, count, parts),
        }
    }
}
