//! The effects of a phase that are handled after it: its agents' requests, and its deaths.
#![expect(unsafe_code, reason = "bevy's `SystemParam` is an unsafe trait")]

use std::marker::PhantomData;
use std::sync::MutexGuard;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::system::{Res, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::World;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::population::{Population, PopulationResource};
use super::requests::{Request, RequestBody};
use crate::base::CHUNK;
use crate::storage::{AgentId, IdColumns};

/// The requests and deaths of the phase that has just run. It is the parameter of a *request
/// handler*: a system that runs after every phase.
pub struct PhaseEffects<'w> {
    pub(crate) population: &'w Population,
    ids: IdColumns<'w>,
    /// Keeps a `Spawner` on its phase's thread, as the order of its calls decides ids.
    not_send: PhantomData<MutexGuard<'w, ()>>,
}

impl PhaseEffects<'_> {
    /// Calls `work` with the phase's requests of type `T`, which `work` must drain. The requests of
    /// one agent are in the order of its calls.
    pub fn requests<T: RequestBody, R>(&self, work: impl FnOnce(&mut Vec<Request<T>>) -> R) -> R {
        self.population.requests.with(work)
    }

    /// The agents that died in the phase, in no fixed order. An id may appear twice.
    pub fn deaths(&self) -> &[AgentId] {
        &self.population.deaths
    }

    /// Whether an agent of any kind has this id and lives.
    #[inline]
    pub fn is_alive(&self, id: AgentId) -> bool {
        self.population.store.find_living(self.ids, id).is_some()
    }

    /// [`is_alive`](Self::is_alive) as a function that tasks can share, and that is quicker for many `calls`.
    #[inline]
    pub fn liveness(&self, calls: usize) -> impl Fn(AgentId) -> bool + Sync {
        let (store, ids) = (&self.population.store, self.ids);
        let all_alive = if calls >= CHUNK { store.longest_living_range(ids) } else { 0..0 };
        move |id| all_alive.contains(&id.0) || store.find_living(ids, id).is_some()
    }

    /// Whether the id has been given out yet.
    pub fn was_born(&self, id: AgentId) -> bool {
        id.0 < self.population.store.next_id
    }
}

// SAFETY: `init_access` registers the read of the population, and the parameter reads only id
// columns. Only `&mut World` can change ids, and that read rules out `&mut World`.
unsafe impl SystemParam for PhaseEffects<'_> {
    type State = ComponentId;
    type Item<'w, 's> = PhaseEffects<'w>;

    fn init_state(world: &mut World) -> ComponentId {
        Res::<PopulationResource>::init_state(world)
    }

    fn init_access(
        resource: &ComponentId,
        _: &mut SystemMeta,
        access: &mut SystemAccess,
        _: &mut World,
    ) {
        PopulationResource::register(*resource, false, access);
    }

    unsafe fn get_param<'w, 's>(
        resource: &'s mut ComponentId,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: as for the trait.
        let (resource, ids) = unsafe {
            (
                Res::<PopulationResource>::get_param(resource, meta, world, tick)?,
                IdColumns::of_system(world),
            )
        };
        Ok(PhaseEffects { population: resource.into_inner().get(), ids, not_send: PhantomData })
    }
}
