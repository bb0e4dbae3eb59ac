//! Adds rows to a table. bevy does that on one thread, so the memory is fetched first on all.
#![expect(unsafe_code, reason = "bevy shows where a column lies only through unsafe methods")]

use bevy_ecs::bundle::{Bundle, NoBundleEffect};
use bevy_ecs::world::World;

use crate::agents::roster::Roster;
use crate::pages::{prepare, prepare_bytes};

/// Fewer new rows than this are not worth preparing for.
const FEWEST_TO_PREPARE: usize = 1 << 15;

/// Spawns `count` of `bundles`, which belong in the kind's home table.
pub(super) fn spawn_rows<B: Bundle<Effect: NoBundleEffect>>(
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
        if now >= FEWEST_TO_PREPARE && now <= room {
            prepare_rows(world, roster, now);
        }
        // Counting them out tells bevy how much to reserve.
        world.spawn_batch((0..now).map(|_| bundles.next().expect("they were counted")));
        count -= now;
    }
}

fn prepare_rows(world: &World, roster: &Roster, count: usize) {
    let table = &world.storages().tables[roster.home().table];
    let (len, capacity) = (table.entity_count() as usize, table.capacity());
    let soon = || len..len + count;
    prepare(table.entities().as_ptr(), capacity, soon());
    // It doubles along with the table.
    prepare(world.archetypes()[roster.home_archetype].entities().as_ptr(), capacity, soon());
    let sizes = roster.home_columns().map(|column| (column.id, column.bytes));
    for (id, size) in sizes.chain([(roster.marker, 0)]) {
        let column = table.get_column(id).expect("the home table has all of the kind's columns");
        // SAFETY: the slices are empty, and only their addresses are used.
        unsafe {
            prepare_bytes(column.get_data_slice::<()>(0).as_ptr().addr(), size, capacity, soon());
            prepare(column.get_added_ticks_slice(0).as_ptr(), capacity, soon());
            prepare(column.get_changed_ticks_slice(0).as_ptr(), capacity, soon());
        }
    }
}
