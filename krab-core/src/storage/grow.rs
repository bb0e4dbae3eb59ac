//! Adds rows to a table. bevy does that on one thread, so the new memory is first mapped on all
//! threads.
#![expect(unsafe_code, reason = "bevy shows where a column lies only through unsafe methods")]

use bevy_ecs::world::World;

use super::id::AgentId;
use super::kind::{Is, Kind};
use super::kind_table::KindTable;
use crate::base::{prefault, prepare_bytes, release};

/// Fewer new rows than this are not worth preparing for.
const MIN_TO_PREPARE: usize = 1 << 15;

/// A large batch is cut into pieces of this many rows, so that their change ticks never take much memory at once.
const BATCH_LEN: usize = 1 << 17;

/// A type-erased iterator of newborns, for code that is not worth compiling for each type of
/// iterator.
pub(super) type AnyNewborns<'a, K> =
    &'a mut dyn Iterator<Item = (AgentId, <K as Kind>::Components)>;

/// Makes bevy create the main table of `K`.
pub(super) fn create_main_table<K: Kind>(world: &mut World) {
    let mut none: AnyNewborns<'_, K> = &mut std::iter::empty();
    spawn_batch::<K>(world, 0, &mut none);
}

/// Adds `count` of the `newborns` to the end of the kind's main table.
pub(super) fn spawn_rows<K: Kind>(
    world: &mut World,
    kind_table: &KindTable,
    count: usize,
    mut newborns: impl Iterator<Item = (AgentId, K::Components)>,
) {
    grow(world, kind_table, count, &mut |world, batch_len| {
        spawn_batch::<K>(world, batch_len, &mut newborns)
    });
}

fn spawn_batch<K: Kind>(
    world: &mut World,
    count: usize,
    newborns: &mut impl Iterator<Item = (AgentId, K::Components)>,
) {
    // Mapping a range gives an exact length, which tells bevy how much to reserve.
    world.spawn_batch((0..count).map(|_| {
        let (id, components) = newborns.next().expect("they were counted");
        (Is::<K>::new(id), components)
    }));
}

/// Has `spawn` add `count` rows, in as many batches as it takes to prepare their memory.
fn grow(
    world: &mut World,
    kind_table: &KindTable,
    mut count: usize,
    spawn: &mut dyn FnMut(&mut World, usize),
) {
    while count > 0 {
        let table = &world.storages().tables[kind_table.main().table];
        let free_capacity = table.capacity() - table.entity_count() as usize;
        let batch_len = match free_capacity {
            _ if count < MIN_TO_PREPARE => count,
            // bevy has no way to reserve rows, but one row beyond the capacity makes the table
            // double.
            ..MIN_TO_PREPARE => free_capacity + 1,
            _ if count.min(free_capacity) < 2 * BATCH_LEN => count.min(free_capacity),
            _ => BATCH_LEN,
        };
        let prepared = (MIN_TO_PREPARE..=free_capacity).contains(&batch_len);
        if prepared {
            prepare_rows(world, kind_table, batch_len);
        }
        spawn(world, batch_len);
        if prepared {
            release_ticks(world, kind_table, batch_len);
        }
        count -= batch_len;
    }
}

fn prepare_rows(world: &World, kind_table: &KindTable, count: usize) {
    let table = &world.storages().tables[kind_table.main().table];
    let len = table.entity_count() as usize;
    let new_rows = || len..len + count;
    prefault(table.entities().as_ptr(), new_rows());
    // The archetype's list of entities doubles along with the table.
    prefault(world.archetypes()[kind_table.main_archetype].entities().as_ptr(), new_rows());
    for declared in kind_table.main_columns() {
        let found = declared.start_in(table).zip(table.get_column(declared.id));
        let (start, column) = found.expect("the main table has all of the kind's columns");
        prepare_bytes(start.at(0).addr(), declared.bytes, new_rows());
        // SAFETY: `len` is the column's length.
        unsafe {
            prefault(column.get_added_ticks_slice(len).as_ptr(), new_rows());
            prefault(column.get_changed_ticks_slice(len).as_ptr(), new_rows());
        }
    }
}

/// Frees the memory of the change ticks in the `last_rows` of the main table.
///
/// bevy stores two ticks with every value, a third of a small agent's memory. They mean nothing for
/// agents, whose rows are recycled and whose passes do not update them.
fn release_ticks(world: &mut World, kind_table: &KindTable, last_rows: usize) {
    let table = &world.storages().tables[kind_table.main().table];
    let len = table.entity_count() as usize;
    for column in table.iter_columns() {
        // SAFETY: `len` is the columns' length, the world is borrowed exclusively, and a tick is
        // any `u32`.
        unsafe {
            release(&column.get_added_ticks_slice(len)[len - last_rows..]);
            release(&column.get_changed_ticks_slice(len)[len - last_rows..]);
        }
    }
}
