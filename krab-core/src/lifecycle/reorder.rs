//! Changes the order of rows, which no result depends on: by position for speed, or at random to
//! show that a model does not depend on the order.

use bevy_ecs::world::World;

use super::population::Population;
use crate::base::{CHUNK, Key};
use crate::storage::{Component, KindTable, RowSorter, WriteKeys};

/// Smaller populations stay in the cache in any order.
const MIN_ROWS_TO_SORT: usize = 2 * CHUNK;

/// Sorts or shuffles the rows of each kind.
#[derive(Default)]
pub(crate) struct Reorderer {
    /// Each kind that has a position, and the function that gives its sort keys.
    sort_keys: Vec<(usize, Box<WriteKeys>)>,
    sorter: RowSorter,
}

impl Reorderer {
    /// Sorts `kind` by `key` from now on, unless it has a key already.
    pub(crate) fn add_sort_key<C: Component>(
        &mut self,
        kind: usize,
        key: impl Fn(&C) -> u32 + Send + Sync + 'static,
    ) {
        if self.sort_keys.iter().all(|&(known, _)| known != kind) {
            let write: Box<WriteKeys> = Box::new(move |world, kind_table, chunk, keys| {
                let places = kind_table.chunk_of::<C>(world, chunk);
                keys.iter_mut().zip(places).for_each(|(slot, place)| *slot = key(place));
            });
            self.sort_keys.push((kind, write));
        }
    }

    pub(crate) fn sort_by_place(&mut self, world: &mut World) {
        Population::edit(world, |population, world| {
            for (kind, write_keys) in &self.sort_keys {
                let kind_table = &mut population.store.kinds_mut()[*kind];
                if kind_table.main_len() >= MIN_ROWS_TO_SORT {
                    self.sorter.sort(world, kind_table, write_keys);
                }
            }
        });
    }

    pub(crate) fn shuffle(&mut self, world: &mut World, key: Key) {
        let write_keys = move |_: &World, _: &KindTable, chunk: usize, keys: &mut [u32]| {
            let rows = (chunk * CHUNK) as u64..;
            rows.zip(keys).for_each(|(row, slot)| *slot = key.ticket(row) as u32);
        };
        Population::edit(world, |population, world| {
            for kind_table in population.store.kinds_mut() {
                self.sorter.sort(world, kind_table, &write_keys);
            }
        });
    }
}
