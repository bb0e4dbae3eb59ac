//! Changes the order of rows, which no result depends on: by place for speed, or at random to
//! show that a model agrees.
#![expect(unsafe_code, reason = "rows move by their bytes")]

use bevy_ecs::component::Component;
use bevy_ecs::storage::TableId;
use bevy_ecs::world::World;
use rayon::prelude::*;

use super::column::{GatherSpace, values};
use super::kind_table::Roster;
use crate::base::{CHUNK, DIGIT_BITS, Key, Keyed, Sorter, each_task};
use crate::lifecycle::Population;

/// Smaller populations stay in the cache in any order.
const FEWEST_WORTH_SORTING: usize = 2 * CHUNK;

/// Sets the keys of a chunk of rows, given the first. It cannot reach the rows' numbers.
type KeyWriter = Box<dyn Fn(&World, TableId, usize, &mut [u32]) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Reorderer {
    /// The kinds that have a place.
    places: Vec<(usize, KeyWriter)>,
    sorter: Sorter<u32>,
    space: GatherSpace,
}

impl Reorderer {
    /// Sorts `kind` by `key` from now on, unless it has a key already.
    pub(crate) fn place<C: Component>(
        &mut self,
        kind: usize,
        key: impl Fn(&C) -> u32 + Send + Sync + 'static,
    ) {
        if self.places.iter().all(|&(placed, _)| placed != kind) {
            let write: KeyWriter = Box::new(move |world, table, first, keys| {
                let places = values::<C>(world, table).iter().skip(first);
                keys.iter_mut().zip(places).for_each(|(slot, place)| *slot = key(place));
            });
            self.places.push((kind, write));
        }
    }

    pub(crate) fn sort_by_place(&mut self, world: &mut World) {
        Population::edit(world, |population, world| {
            for (kind, write_keys) in &self.places {
                let roster = &mut population.rosters[*kind];
                if roster.home().len >= FEWEST_WORTH_SORTING {
                    reorder(world, roster, &mut self.sorter, &mut self.space, write_keys);
                }
            }
        });
    }

    pub(crate) fn shuffle(&mut self, world: &mut World, key: Key) {
        let write_keys = |_: &World, _, first: usize, keys: &mut [u32]| {
            (first as u64..).zip(keys).for_each(|(row, slot)| *slot = key.ticket(row) as u32);
        };
        Population::edit(world, |population, world| {
            for roster in &mut population.rosters {
                reorder(world, roster, &mut self.sorter, &mut self.space, &write_keys);
            }
        });
    }
}

/// Sorts the home table by the leading bits of its keys. No row may be marked dead.
fn reorder(
    world: &mut World,
    roster: &mut Roster,
    sorter: &mut Sorter<u32>,
    space: &mut GatherSpace,
    write_keys: &(dyn Fn(&World, TableId, usize, &mut [u32]) + Send + Sync),
) {
    if !roster.rows_can_move(world) {
        return;
    }
    let home = roster.home();
    // Rows need only be near their neighbours, so one round of sorting serves millions.
    let bits = if home.len >> DIGIT_BITS <= 2 * CHUNK { DIGIT_BITS } else { 2 * DIGIT_BITS };
    each_task("sort", sorter.records(home.len).par_chunks_mut(CHUNK), |chunk, records| {
        let mut keys = [0; CHUNK];
        write_keys(world, home.table, chunk * CHUNK, &mut keys[..records.len()]);
        for (row, (record, key)) in (chunk * CHUNK..).zip(records.iter_mut().zip(keys)) {
            *record = Keyed { key: key >> (u32::BITS - bits), value: row as u32 };
        }
    });
    // Agents that stay put, as trees do, then cost no rebuilding of their spaces.
    if sorter.records(home.len).is_sorted_by_key(|record| record.key) {
        return;
    }
    let order = sorter.sort("sort", 0, bits);
    for column in roster.home_columns() {
        // SAFETY: each row was listed once above, and sorting only rearranges the list.
        unsafe { (column.gather)(world, home.table, order, space) };
    }
    roster.asleep.permute(order.iter().map(|record| record.value as usize));
    roster.renumber(world);
}
