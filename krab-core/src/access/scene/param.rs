//! `Scene` as a bevy system parameter.
#![expect(unsafe_code, reason = "bevy's `SystemParam` is an unsafe trait")]

use std::cell::Cell;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::system::{ResMut, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::World;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::{FullAccess, Scene, SceneState};
use crate::base::fail;
use crate::lifecycle::{Population, PopulationResource, scene_conflict};
use crate::storage::{DirectAccess, Directory};

// SAFETY: `init_access` registers a write of the two resources, and all that `DirectAccess` requires.
unsafe impl SystemParam for Scene<'_> {
    /// The ids of the `PopulationResource` and the `SceneState`.
    type State = [ComponentId; 2];
    type Item<'w, 's> = Scene<'w>;

    fn init_state(world: &mut World) -> Self::State {
        [ResMut::<PopulationResource>::init_state(world), ResMut::<SceneState>::init_state(world)]
    }

    fn init_access(
        [population, state]: &Self::State,
        meta: &mut SystemMeta,
        access: &mut SystemAccess,
        world: &mut World,
    ) {
        PopulationResource::register(*population, true, access);
        if access.try_add(DirectAccess::required_access(&Population::of(world).store)).is_err() {
            fail(scene_conflict());
        }
        ResMut::<SceneState>::init_access(state, meta, access, world);
    }

    unsafe fn get_param<'w, 's>(
        [population, state]: &'s mut Self::State,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: both writes are registered.
        let (population, state) = unsafe {
            (
                ResMut::<PopulationResource>::get_param(population, meta, world, tick)?,
                ResMut::<SceneState>::get_param(state, meta, world, tick)?,
            )
        };
        let Population { context, store, counts, requests, .. } = population.into_inner().get_mut();
        let SceneState { directory, indexes, spare_order, agent_lists, spare_buffers } =
            state.into_inner();
        context.require_phase();
        indexes.begin_scene(store.kinds());
        // SAFETY: the access is registered, and the store and the directory are this world's own.
        // The write of a resource rules out `&mut World`.
        let agents = unsafe {
            DirectAccess::new(store, directory.get_or_insert_with(Directory::new), world)
        };
        Ok(Scene::new(FullAccess {
            agents,
            agent_lists: Cell::from_mut(agent_lists),
            spare_buffers,
            counts,
            requests,
            context,
            indexes,
            spare_order,
            acting: None,
            may_skip_turns: false,
        }))
    }
}
