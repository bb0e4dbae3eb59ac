//! An index from id to row. It is built on first use, and its size follows the number of agents,
//! not the number of ids ever given out.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use super::column::IdColumns;
use super::id::AgentId;
use super::kind_table::{KindTable, TableSpan};
use crate::base::{CHUNK, Error, each_task, fail, lock, mix, prefetch};

/// If the range of ids is at most this many times the number of agents, each id gets a slot of its
/// own, and no hashing is needed.
const MAX_SLOTS_PER_AGENT: u64 = 4;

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
        // A task of a pass may be the first to ask, so this builds on one thread. In a parallel
        // build, this thread could steal another task of the same pass, which would then wait for
        // the build forever.
        let table = self.kind_table.id_index.table.get_or_init(|| self.build(false));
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

    /// Builds the index for [`find`](Self::find) on all threads. Not for use inside a pass.
    #[inline]
    pub(crate) fn index_in_parallel(self) {
        self.kind_table.id_index.table.get_or_init(|| self.build(true));
    }

    #[cold]
    fn build(self, in_parallel: bool) -> IdTable {
        let (rows, chunks) = (self.kind_table.occupied(), 0..self.kind_table.chunk_count());
        let main = self.columns.of(self.kind_table, self.kind_table.main());
        if let Some(first) = main.first().filter(|_| main.len() == rows)
            && main.iter().zip(first.0..).all(|(id, next)| id.0 == next)
        {
            return IdTable { first: Some(first.0), is_in_order: true, slots: Vec::new() };
        }
        let all = chunks.clone().flat_map(|chunk| self.in_chunk(chunk));
        let (least, most) = all.fold((u64::MAX, 0), |(a, b), id| (a.min(id.0), b.max(id.0)));
        let span = (most + 1).saturating_sub(least);
        let first = (span <= MAX_SLOTS_PER_AGENT * rows as u64).then_some(least);
        let len = if first.is_some() { span as usize } else { (2 * rows + 1).next_power_of_two() };

        let mut slots = std::mem::take(&mut *lock(&self.kind_table.id_index.spare));
        slots.clear();
        slots.resize_with(len, AtomicU32::default);
        let table = IdTable { first, is_in_order: false, slots };
        let fill = |chunk: usize| {
            (chunk * CHUNK..)
                .zip(self.in_chunk(chunk))
                .for_each(|(row, &id)| table.insert(id, row));
        };
        if in_parallel {
            each_task("index", chunks, |_, chunk| fill(chunk));
        } else {
            chunks.for_each(fill);
        }
        table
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
