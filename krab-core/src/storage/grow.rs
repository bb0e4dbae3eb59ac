//! Adds rows to a table. bevy does that on one thread, so the memory is fetched first on all.
#![expect(unsafe_code, reason = "bevy shows where a column lies only through unsafe methods")]

use bevy_ecs::bundle::{Bundle, NoBundleEffect};
use bevy_ecs::world::World;

use super::kind_table::Roster;
use crate::base::{prepare, prepare_bytes, release};

/// Fewer new rows than this are not worth preparing for.
const FEWEST_TO_PREPARE: usize = 1 << 15;

/// Spawns `count` of `bundles`, which belong in the kind's home table.
pub(crate) fn spawn_rows<B: Bundle<Effect: NoBundleEffect>>(
    world: &mut World,
    roster: &Roster,
    mut count: usize,
    mut bundles: impl Iterator<Item = B>,
) {
    while count > 0 {
        let table = &world.storages().tables[roster.home().table];
        let room = table.capacity() - table.entity_count() as usize;
        let now = match room {
            _ if count < FEWEST_TO_PREPARE => count,
            // There is no way to reserve, but one row too many makes the table double.
            ..FEWEST_TO_PREPARE => room + 1,
            _ => count.min(room),
        };
        let prepared = (FEWEST_TO_PREPARE..=room).contains(&now);
        if prepared {
            prepare_rows(world, roster, now);
        }
        // Counting them out tells bevy how much to reserve.
        world.spawn_batch((0..now).map(|_| bundles.next().expect("they were counted")));
        if prepared {
            release_ticks(world, roster, now);
        }
        count -= now;
    }
}

fn prepare_rows(world: &World, roster: &Roster, count: usize) {
    let table = &world.storages().tables[roster.home().table];
    let len = table.entity_count() as usize;
    let soon = || len..len + count;
    prepare(table.entities().as_ptr(), soon());
    // It doubles along with the table.
    prepare(world.archetypes()[roster.home_archetype].entities().as_ptr(), soon());
    for ours in roster.home_columns() {
        let found = ours.start_in(table).zip(table.get_column(ours.id));
        let (start, column) = found.expect("the home table has all of the kind's columns");
        prepare_bytes(start.at(0).addr(), ours.bytes, soon());
        // SAFETY: that is the column's length.
        unsafe {
            prepare(column.get_added_ticks_slice(len).as_ptr(), soon());
            prepare(column.get_changed_ticks_slice(len).as_ptr(), soon());
        }
    }
}

/// bevy stamps every value with two ticks, a third of a small agent's memory. They mean nothing
/// for agents, whose rows are recycled and whose passes do not update them.
fn release_ticks(world: &mut World, roster: &Roster, last_rows: usize) {
    let table = &world.storages().tables[roster.home().table];
    let len = table.entity_count() as usize;
    for column in table.iter_columns() {
        // SAFETY: that is the columns' length, the world is ours alone, and a tick is any `u32`.
        unsafe {
            release(&column.get_added_ticks_slice(len)[len - last_rows..]);
            release(&column.get_changed_ticks_slice(len)[len - last_rows..]);
        }
    }
}
