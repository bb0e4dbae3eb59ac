//! Keeps the population consistent across changes that go through bevy, such as `Commands`.

use bevy_ecs::world::World;

use super::population::Population;
use crate::storage::{IdColumns, leak_world_on_panic};

impl Population {
    /// Runs `change`, which may move any entity, and then finds the rows and their flags again.
    pub(super) fn preserving_flags(world: &mut World, change: impl FnOnce(&mut World)) {
        let population = Self::of(world);
        let flags = population.store.save_flags(world);
        // Forbids passes inside `change`: they would flag rows that are about to be numbered
        // afresh.
        population.context.end_phase();
        change(world);
        world.flush();
        Self::edit(world, |population, world| population.store.restore_flags(world, flags));
    }

    /// Runs a model's own `change`, which may move any entity, and may despawn agents by hand.
    pub(crate) fn apply_raw_changes(world: &mut World, change: impl FnOnce(&mut World)) {
        let tracked = Self::of(world).store.kinds().iter().filter(|one| one.tracks_deaths());
        let mut gone: Vec<_> =
            tracked.flat_map(|one| one.ids(world).with_rows()).map(|one| one.0).collect();
        Self::preserving_flags(world, |world| leak_world_on_panic(world, change));
        Self::edit(world, |population, world| {
            gone.retain(|&id| population.store.find(IdColumns::new(world), id).is_none());
            population.deaths.append(&mut gone);
        });
    }
}
