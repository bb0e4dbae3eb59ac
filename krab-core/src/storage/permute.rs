//! Sorts the rows of a kind's main table. No result depends on their order.
#![expect(unsafe_code, reason = "values move between rows as bytes")]

use std::mem::MaybeUninit;

use bevy_ecs::component::Component;
use bevy_ecs::storage::TableId;
use bevy_ecs::world::World;
use rayon::prelude::*;

use super::column::values_mut;
use super::fetch::ColumnPtr;
use super::kind_table::KindTable;
use crate::base::{CHUNK, DIGIT_BITS, Keyed, Sorter, each_task, reserve_prefaulted};

/// The rows of one copying task. Copying is cheap, so a task takes several chunks.
const ROWS_PER_TASK: usize = 4 * CHUNK;

/// A function that writes the sort key of each row in one chunk of a kind's rows.
pub(crate) type WriteKeys = dyn Fn(&World, &KindTable, usize, &mut [u32]) + Send + Sync;

/// Sorts rows, and keeps its buffers between uses.
#[derive(Default)]
pub(crate) struct RowSorter {
    order: Sorter<u32>,
    /// Holds a copy of a column's values while they change rows.
    scratch: Vec<MaybeUninit<u8>>,
}

impl RowSorter {
    /// Sorts the main table by the leading bits of its keys. No row may be flagged as dead.
    pub(crate) fn sort(
        &mut self,
        world: &mut World,
        kind_table: &mut KindTable,
        write_keys: &WriteKeys,
    ) {
        if !kind_table.rows_can_move(world) {
            return;
        }
        let main = kind_table.main();
        // Rows need only be near their neighbours, so one round of sorting serves millions.
        let bits = if main.len >> DIGIT_BITS <= 2 * CHUNK { DIGIT_BITS } else { 2 * DIGIT_BITS };
        each_task("sort", self.order.records(main.len).par_chunks_mut(CHUNK), |chunk, records| {
            let mut keys = [0; CHUNK];
            write_keys(world, kind_table, chunk, &mut keys[..records.len()]);
            for (row, (record, key)) in (chunk * CHUNK..).zip(records.iter_mut().zip(keys)) {
                *record = Keyed { key: key >> (u32::BITS - bits), value: row as u32 };
            }
        });
        // If the rows are in order, as for agents that never move, leave them, so that their spaces
        // need no rebuild.
        if self.order.records(main.len).is_sorted_by_key(|record| record.key) {
            return;
        }
        let order = self.order.sort("sort", 0, bits);
        for column in kind_table.main_columns() {
            // SAFETY: each row was listed once above, and sorting only rearranges the list.
            unsafe { column.gather.apply(world, main.table, order, &mut self.scratch) };
        }
        kind_table.asleep.permute(order.iter().map(|record| record.value as usize));
        kind_table.renumber(world);
    }
}

/// The two steps of reordering a column that depend on its type.
pub(super) struct Gather {
    /// The column as bytes, and how many values it has.
    bytes: fn(&mut World, TableId) -> (ColumnPtr<u8>, usize),
    /// Copies the values in the listed rows of a column to consecutive addresses.
    copy: unsafe fn(ColumnPtr<u8>, &[Keyed<u32>], *mut u8),
    size: usize,
}

impl Gather {
    pub(super) fn of<C: Component>() -> Self {
        /// # Safety
        /// `column` has a `C` in each of the `rows`, and `to` has room for as many.
        unsafe fn copy<C>(column: ColumnPtr<u8>, rows: &[Keyed<u32>], to: *mut u8) {
            for (nth, row) in rows.iter().enumerate() {
                let value = column.at(row.value as usize * size_of::<C>());
                // SAFETY: passed on to the caller.
                unsafe {
                    to.add(nth * size_of::<C>()).copy_from_nonoverlapping(value, size_of::<C>())
                };
            }
        }
        let bytes = |world: &mut World, table| {
            let values = values_mut::<C>(world, table);
            (ColumnPtr::new(values.as_mut_ptr().cast()), values.len())
        };
        Self { bytes, copy: copy::<C>, size: size_of::<C>() }
    }

    /// Moves the value in row `order[i].value` to row `i`.
    ///
    /// # Safety
    /// The values of `order` must be the rows of the table, each once.
    unsafe fn apply(
        &self,
        world: &mut World,
        table: TableId,
        order: &[Keyed<u32>],
        scratch: &mut Vec<MaybeUninit<u8>>,
    ) {
        let (column, len) = (self.bytes)(world, table);
        assert_eq!(len, order.len());
        if self.size == 0 {
            return;
        }
        let (all_bytes, task_bytes) = (len * self.size, ROWS_PER_TASK * self.size);
        reserve_prefaulted(scratch, all_bytes);
        scratch.resize(scratch.len().max(all_bytes), MaybeUninit::uninit());
        let scratch = &mut scratch[..all_bytes];

        let tasks = (order.par_chunks(ROWS_PER_TASK), scratch.par_chunks_mut(task_bytes));
        each_task("sort", tasks, |_, (rows, scratch)| {
            // SAFETY: the caller vouches for the rows, and `scratch` has room for these. The copy is
            // only bytes: the column still owns the values, also if a panic ends here.
            unsafe { (self.copy)(column, rows, scratch.as_mut_ptr().cast()) };
        });

        // Unwinding now would leave some values in two rows. Only a tracing subscriber could panic.
        let abort_on_unwind = AbortOnDrop;
        each_task("sort", scratch.par_chunks(task_bytes), |task, scratch| {
            // SAFETY: these bytes were written above, the world is borrowed exclusively, and each
            // task writes different rows. As `order` is a permutation, each value ends up in
            // exactly one row, so none is dropped twice or never.
            unsafe {
                scratch
                    .as_ptr()
                    .copy_to_nonoverlapping(column.at(task * task_bytes).cast(), scratch.len())
            };
        });
        std::mem::forget(abort_on_unwind);
    }
}

struct AbortOnDrop;

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        std::process::abort();
    }
}
