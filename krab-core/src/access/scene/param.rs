//! `Scene` as a bevy system parameter.
#![expect(unsafe_code, reason = "bevy's `SystemParam` is an unsafe trait")]

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::query::FilteredAccess;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::system::{ResMut, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::World;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::Scene;
use crate::base::fail;
use crate::lifecycle::{Books, Population, scene_conflict};
use crate::storage::Directory;

// SAFETY: `init_access` registers a write of the books, and of every column of every kind and of
// every optional component. A scene touches nothing else but ids, which are immutable.
unsafe impl SystemParam for Scene<'_> {
    type State = ComponentId;
    type Item<'w, 's> = Scene<'w>;

    fn init_state(world: &mut World) -> ComponentId {
        ResMut::<Books>::init_state(world)
    }

    fn init_access(
        books: &ComponentId,
        _: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        Books::register(*books, true, access);
        let population = Population::of(world);
        let own = population.rosters.iter().flat_map(|roster| &roster.columns);
        let optional = population.optional.iter().map(|optional| &optional.column);
        let mut ours = FilteredAccess::default();
        ours.and_without(IS_RESOURCE);
        own.chain(optional).for_each(|column| ours.access_mut().add_write(column.id));
        if access.try_add(ours).is_err() {
            fail(scene_conflict());
        }
    }

    unsafe fn get_param<'w, 's>(
        books: &'s mut ComponentId,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: as for the trait.
        let (books, storages) =
            unsafe { (ResMut::<Books>::get_param(books, meta, world, tick)?, world.storages()) };
        let (Books { population, directory }, tables) = (books.into_inner(), &storages.tables);
        let population = population.as_mut().expect("no phase runs while it is being settled");
        population.context.require_phase();
        population.stage.ready_followers(&population.rosters);
        let directory = directory.get_or_insert_with(Directory::new);
        directory.update(population, tables);
        Ok(Scene { population, directory, tables, acting: None, has_dropouts: false })
    }
}
