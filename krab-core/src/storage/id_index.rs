//! An index from id to row. It is built on first use, and its size follows the number of agents,
//! not the number of ids ever given out.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;

use super::column::IdColumns;
use super::id::AgentId;
use super::kind_table::{KindTable, TableSpan};
use crate::base::{
    CHUNK, Error, each_task, fail, in_parallel, lock, mix, prefetch, prefetched, reduce_tasks,
    reserve_prefaulted,
};

/// If the range of ids is at most this many times the number of agents, each id gets a slot of its
/// own, and no hashing is needed.
const MAX_SLOTS_PER_AGENT: u64 = 4;

/// How many slots or rows one task takes, where there is little work for each.
const PER_TASK: usize = 8 * CHUNK;

/// The threads that may build something. Code that holds a lock, as in `OnceLock::get_or_init`, must keep
/// to its own: while it waited for others it could steal a task that wants the same lock.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Threads {
    Own,
    All,
}

impl Threads {
    fn reduce<T: Default + Send>(
        self,
        tasks: usize,
        work: impl Fn(usize) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync + Send,
    ) -> T {
        match self {
            Self::Own => (0..tasks).map(work).reduce(merge).unwrap_or_default(),
            Self::All => reduce_tasks("index", 0..tasks, |task, _| work(task), merge),
        }
    }
}

#[derive(Default)]
pub(super) struct IdIndex {
    table: OnceLock<IdTable>,
    spare: Mutex<Vec<AtomicU32>>,
}

/// The slots of an [`IdIndex`]. Each holds a row plus one, or 0 if it is empty.
struct IdTable {
    /// The id of the first slot, if ids have a slot each. Otherwise ids are hashed, and a look-up
    /// compares the id in each candidate row.
    first: Option<u64>,
    /// Whether the ids count up from `first`, row by row. Then `slots` is empty.
    is_in_order: bool,
    slots: Vec<AtomicU32>,
}

impl IdIndex {
    /// Discards the table because rows have changed, and keeps its memory for the next one.
    pub(super) fn reset(&mut self) {
        if let Some(table) = self.table.take() {
            *lock(&self.spare) = table.slots;
        }
    }

    /// Takes the table out if each id has a slot, so that it can follow a few changes of rows.
    pub(super) fn take_slots(&mut self) -> Option<IdSlots> {
        let first = self.table.get().filter(|table| !table.is_in_order)?.first?;
        Some(IdSlots { first, slots: self.table.take()?.slots })
    }

    pub(super) fn has_slots(&self) -> bool {
        self.table.get().is_some_and(|table| !table.is_in_order && table.first.is_some())
    }

    pub(super) fn restore(&mut self, IdSlots { first, slots }: IdSlots) {
        self.table = IdTable { first: Some(first), is_in_order: false, slots }.into();
    }
}

/// An [`IdTable`] in which each id has a slot, while it is being updated.
pub(super) struct IdSlots {
    first: u64,
    slots: Vec<AtomicU32>,
}

impl IdSlots {
    pub(super) fn remove(&mut self, id: AgentId) {
        *self.slots[(id.0 - self.first) as usize].get_mut() = 0;
    }

    /// Gives `false` if the ids have become too far apart for a table of so many `agents`.
    pub(super) fn insert(&mut self, id: AgentId, row: usize, agents: usize) -> bool {
        let slot = id.0.wrapping_sub(self.first);
        let fits = slot < MAX_SLOTS_PER_AGENT * agents as u64;
        if fits {
            self.slots.resize_with(self.slots.len().max(slot as usize + 1), AtomicU32::default);
            *self.slots[slot as usize].get_mut() = row as u32 + 1;
        }
        fits
    }
}

/// The part of a built index that finds an id in a few instructions. The default finds none.
#[derive(Clone, Copy, Default)]
pub(crate) struct DirectIds<'w> {
    first: u64,
    /// How many ids from `first` on have the rows from 0 on.
    in_order: u64,
    slots: &'w [AtomicU32],
}

impl DirectIds<'_> {
    /// The row of `id`. If it is `None`, ask [`Ids::find`].
    #[inline(always)]
    pub(crate) fn find(&self, id: AgentId) -> Option<usize> {
        let offset = id.0.wrapping_sub(self.first);
        if offset < self.in_order {
            return Some(offset as usize);
        }
        (self.slots.get(usize::try_from(offset).ok()?)?.load(Relaxed) as usize).checked_sub(1)
    }
}

/// The ids of one kind, dead or alive.
#[derive(Clone, Copy)]
pub(crate) struct Ids<'w> {
    pub(super) kind_table: &'w KindTable,
    pub(super) columns: IdColumns<'w>,
}

impl<'w> Ids<'w> {
    /// The ids from `row` to the end of its table.
    #[inline]
    fn ids_from(self, row: usize) -> &'w [AgentId] {
        let span = self.kind_table.span_of(row);
        span.map_or(&[], |span| &self.columns.of(self.kind_table, span)[row - span.start..])
    }

    /// The ids in one chunk of rows.
    #[inline]
    pub(crate) fn in_chunk(self, chunk: usize) -> &'w [AgentId] {
        let ids = self.ids_from(chunk * CHUNK);
        &ids[..ids.len().min(CHUNK)]
    }

    /// Every id in the tables with its row, in an order that may change at any step.
    pub(crate) fn with_rows(self) -> impl Iterator<Item = (AgentId, u32)> + 'w {
        let in_table = move |&span: &TableSpan| {
            self.columns.of(self.kind_table, span).iter().copied().zip(span.start as u32..)
        };
        self.kind_table.spans.iter().flat_map(in_table)
    }

    /// The id in each of `rows`.
    #[inline]
    pub(crate) fn in_rows(self, rows: &[u32]) -> impl Iterator<Item = AgentId> {
        let main = self.ids_from(0);
        prefetched(rows, main)
            .map(move |row| main.get(row).copied().unwrap_or_else(|| self.ids_from(row)[0]))
    }

    /// The id in `row`, which may be a staged newborn's row.
    #[inline]
    pub(crate) fn at(self, row: usize) -> Option<AgentId> {
        match row.checked_sub(self.kind_table.row_count()) {
            Some(newborn) => self.kind_table.staged_ids.get(newborn).copied(),
            None => self.ids_from(row).first().copied(),
        }
    }

    /// Fails unless `row` holds `id`. It may hold another id if a member was kept beyond its phase.
    #[inline]
    pub(crate) fn require_in(self, row: usize, id: AgentId) {
        #[cold]
        fn refuse(id: AgentId) -> ! {
            let message =
                format!("the `Member` of agent {id} has outlived its phase; keep its `id()`");
            fail(Error::model(message))
        }
        if self.at(row) != Some(id) {
            refuse(id);
        }
    }

    /// The row of `id`.
    #[inline(always)]
    pub(crate) fn find(self, id: AgentId) -> Option<usize> {
        let row = self.first_in_order().map(|first| id.0.wrapping_sub(first));
        let row = row.filter(|&row| row < self.kind_table.main_len() as u64);
        row.map_or_else(|| self.search(id), |row| Some(row as usize))
    }

    #[inline]
    fn search(self, id: AgentId) -> Option<usize> {
        let table = self.table(Threads::Own);
        let row_in = |slot: &AtomicU32| (slot.load(Relaxed) as usize).checked_sub(1);
        let found = match table.first {
            Some(first) if table.is_in_order => Some(id.0.wrapping_sub(first))
                .filter(|&row| row < self.kind_table.main_len() as u64)
                .map(|row| row as usize),
            Some(first) => table.slots.get(id.0.wrapping_sub(first) as usize).and_then(row_in),
            None => table.probe(id).map_while(row_in).find(|&row| self.at(row) == Some(id)),
        };
        found.or_else(|| {
            Some(self.kind_table.staged_ids.binary_search(&id).ok()? + self.kind_table.row_count())
        })
    }

    pub(crate) fn direct(self) -> DirectIds<'w> {
        let Some(IdTable { first: Some(first), is_in_order, slots }) =
            self.kind_table.id_index.table.get()
        else {
            return DirectIds::default();
        };
        DirectIds {
            first: *first,
            in_order: if *is_in_order { self.kind_table.main_len() as u64 } else { 0 },
            slots,
        }
    }

    /// The id in row 0 of the main table, if the index is built and the ids count up from there.
    #[inline]
    pub(super) fn first_in_order(self) -> Option<u64> {
        self.kind_table.id_index.table.get().filter(|table| table.is_in_order)?.first
    }

    /// Asks for what [`find`](Self::find) reads first to be brought into the cache.
    #[inline]
    pub(crate) fn prefetch(self, ids: &[AgentId]) {
        if let Some(IdTable { first, is_in_order: false, slots }) =
            self.kind_table.id_index.table.get()
        {
            for id in ids {
                let hashed = || mix(id.0) as usize & (slots.len() - 1);
                prefetch(
                    slots,
                    first.map_or_else(hashed, |first| id.0.wrapping_sub(first) as usize),
                );
            }
        }
    }

    /// Builds the index for [`find`](Self::find) on all threads, unless it is there.
    #[inline]
    pub(crate) fn index_in_parallel(self) {
        self.table(Threads::All);
    }

    #[inline]
    fn table(self, threads: Threads) -> &'w IdTable {
        self.kind_table.id_index.table.get().unwrap_or_else(|| self.build_once(threads))
    }

    #[cold]
    fn build_once(self, threads: Threads) -> &'w IdTable {
        let built = (threads == Threads::All).then(|| self.build(threads));
        self.kind_table.id_index.table.get_or_init(|| built.unwrap_or_else(|| self.build(threads)))
    }

    fn build(self, threads: Threads) -> IdTable {
        let (rows, chunks) = (self.kind_table.occupied(), self.kind_table.chunk_count());
        let first_id = self.at(0).unwrap_or_default().0;
        // The least id, the greatest, and whether they count up row by row.
        let survey = |chunk: usize| {
            let ids = self.in_chunk(chunk);
            let expected = first_id.wrapping_add((chunk * CHUNK) as u64);
            let is_in_order = (0..).zip(ids).all(|(nth, id)| id.0 == expected.wrapping_add(nth));
            let (least, most) =
                ids.iter().fold((u64::MAX, 0), |(a, b), id| (a.min(id.0), b.max(id.0)));
            (least, most, is_in_order)
        };
        let (least, most, is_in_order) =
            threads.reduce(chunks, survey, |a, b| (a.0.min(b.0), a.1.max(b.1), a.2 && b.2));
        if is_in_order && self.kind_table.main_len() == rows {
            return IdTable { first: Some(least), is_in_order, slots: Vec::new() };
        }
        let span = (most + 1).saturating_sub(least);
        let first = (span <= MAX_SLOTS_PER_AGENT * rows as u64).then_some(least);
        let len = if first.is_some() { span as usize } else { (2 * rows + 1).next_power_of_two() };

        let mut slots = std::mem::take(&mut *lock(&self.kind_table.id_index.spare));
        slots.truncate(len);
        if threads == Threads::All {
            each_task("index", slots.par_chunks_mut(PER_TASK), |_, slots| {
                slots.fill_with(AtomicU32::default)
            });
            reserve_prefaulted(&mut slots, len);
        } else {
            slots.clear();
        }
        slots.resize_with(len, AtomicU32::default);
        let table = IdTable { first, is_in_order: false, slots };
        let fill = |chunk: usize| {
            (chunk * CHUNK..)
                .zip(self.in_chunk(chunk))
                .for_each(|(row, &id)| table.insert(id, row));
        };
        threads.reduce(chunks, fill, |(), ()| ());
        table
    }

    /// Two numbers that stay the same for as long as the same agents live in the tables.
    pub(crate) fn version(self) -> (u64, usize) {
        (self.kind_table.layout_version(), self.kind_table.dead.count())
    }

    /// The ids of the staged newborns that live, ascending.
    pub(crate) fn living_staged(self) -> impl Iterator<Item = AgentId> {
        let rows = self.kind_table.staged_ids.iter().zip(self.kind_table.row_count()..);
        rows.filter(move |&(_, row)| !self.kind_table.dead.contains(row)).map(|(&id, _)| id)
    }

    /// The ids of the living agents in the tables, if they count up row by row.
    pub(crate) fn living_range(self, threads: Threads) -> Option<Range<u64>> {
        let table = self.table(threads);
        let first = table.first.filter(|_| table.is_in_order && self.kind_table.dead.is_empty())?;
        Some(first..first + self.kind_table.main_len() as u64)
    }

    /// The ids of the living agents in the tables, ascending.
    pub(crate) fn living(self, threads: Threads) -> Vec<AgentId> {
        let mut all = Vec::new();
        if threads == Threads::All {
            reserve_prefaulted(&mut all, self.kind_table.living());
        }
        if let Some(range) = self.living_range(threads) {
            all.extend(range.map(AgentId));
            return all;
        }
        let (table, dead) = (self.table(threads), &self.kind_table.dead);
        let all_live = dead.is_empty();
        let is_alive = |row: usize| all_live || !dead.contains(row);
        // Slots are in order of id, which saves sorting.
        let Some(first) = table.first.filter(|_| !table.is_in_order) else {
            all.extend(
                self.with_rows().filter(|&(_, row)| is_alive(row as usize)).map(|one| one.0),
            );
            match threads {
                Threads::Own => all.sort_unstable(),
                Threads::All => in_parallel(all.len(), || all.par_sort_unstable()),
            }
            return all;
        };
        let list = |task: usize| {
            let slots = table.slots.chunks(PER_TASK).nth(task).unwrap_or_default();
            // Written without a branch, as about every other slot may be empty.
            let (mut ids, mut count) = (vec![AgentId(0); slots.len()], 0);
            for (id, slot) in (first + (task * PER_TASK) as u64..).zip(slots) {
                let slot = slot.load(Relaxed) as usize;
                ids[count] = AgentId(id);
                count += usize::from((slot > 0) & is_alive(slot.saturating_sub(1)));
            }
            ids.truncate(count);
            vec![ids]
        };
        let concatenate = |mut a: Vec<_>, b| {
            a.extend(b);
            a
        };
        let parts = threads.reduce(table.slots.len().div_ceil(PER_TASK), list, concatenate);
        parts.into_iter().for_each(|part| all.extend(part));
        all
    }
}

impl IdTable {
    #[inline]
    fn probe(&self, id: AgentId) -> impl Iterator<Item = &AtomicU32> {
        let mask = self.slots.len() - 1;
        let first = mix(id.0) as usize & mask;
        (first..).map(move |slot| &self.slots[slot & mask])
    }

    fn insert(&self, id: AgentId, row: usize) {
        let value = row as u32 + 1;
        let take = |slot: &&AtomicU32| {
            slot.load(Relaxed) == 0 && slot.compare_exchange(0, value, Relaxed, Relaxed).is_ok()
        };
        match self.first {
            Some(first) => self.slots[(id.0 - first) as usize].store(value, Relaxed),
            None => _ = self.probe(id).find(take),
        }
    }
}
