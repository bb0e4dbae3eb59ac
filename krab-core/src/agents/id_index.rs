//! Finds a row from an id. It is built when first asked for, and sized by the living.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::id::AgentId;
use crate::parallel::lock;
use crate::random::mix;

#[derive(Default)]
pub(crate) struct IdIndex {
    table: OnceLock<IdTable>,
    spare: Mutex<Vec<AtomicU32>>,
}

/// Open addressing. A slot holds a row plus one, and the row's id settles whether it is the one.
pub(crate) struct IdTable(Vec<AtomicU32>);

impl IdIndex {
    /// Forgets the table, as rows have changed.
    pub(crate) fn reset(&mut self) {
        if let Some(table) = self.table.take() {
            *lock(&self.spare) = table.0;
        }
    }

    /// The table, which `fill` must give its `rows` if it has to be built.
    #[inline]
    pub(crate) fn table(&self, rows: usize, fill: impl FnOnce(&IdTable)) -> &IdTable {
        self.table.get_or_init(|| {
            let mut slots = std::mem::take(&mut *lock(&self.spare));
            slots.clear();
            slots.resize_with((2 * rows + 1).next_power_of_two(), AtomicU32::default);
            let table = IdTable(slots);
            fill(&table);
            table
        })
    }
}

impl IdTable {
    #[inline]
    fn probe(&self, id: AgentId) -> impl Iterator<Item = &AtomicU32> {
        let mask = self.0.len() - 1;
        let first = mix(id.0) as usize & mask;
        (first..).map(move |slot| &self.0[slot & mask])
    }

    pub(crate) fn insert(&self, id: AgentId, row: usize) {
        let take = |slot: &&AtomicU32| {
            slot.load(Relaxed) == 0
                && slot.compare_exchange(0, row as u32 + 1, Relaxed, Relaxed).is_ok()
        };
        self.probe(id).find(take);
    }

    /// The rows that may hold `id`.
    #[inline]
    pub(crate) fn candidates(&self, id: AgentId) -> impl Iterator<Item = usize> {
        self.probe(id).map_while(|slot| (slot.load(Relaxed) as usize).checked_sub(1))
    }
}
