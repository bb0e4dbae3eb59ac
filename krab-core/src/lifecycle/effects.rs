//! What a phase leaves to be dealt with: the requests of its agents, and its dead.
#![expect(unsafe_code, reason = "bevy's `SystemParam` is an unsafe trait")]

use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::system::{Res, SystemAccess, SystemMeta, SystemParam, SystemParamValidationError};
use bevy_ecs::world::World;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::population::{Books, Population};
use super::requests::{Request, Requested};
use crate::storage::{AgentId, IdColumns};

/// The parameter of a clerk: a system that runs after every phase.
pub struct Aftermath<'w> {
    pub(crate) population: &'w Population,
    ids: IdColumns<'w>,
}

impl Aftermath<'_> {
    /// Lends out the phase's requests of one type, which `work` must take. Those of one agent
    /// are in the order of its calls.
    pub fn requests<T: Requested, R>(&self, work: impl FnOnce(&mut Vec<Request<T>>) -> R) -> R {
        self.population.trays.with(work)
    }

    /// Who died in the phase, in no order and maybe twice.
    pub fn departed(&self) -> &[AgentId] {
        &self.population.departed
    }

    /// Whether an agent of any kind has this id and lives.
    #[inline]
    pub fn is_alive(&self, id: AgentId) -> bool {
        self.population.find_living(self.ids, id).is_some()
    }

    /// Whether the id has been given out yet.
    pub fn was_born(&self, id: AgentId) -> bool {
        id.0 < self.population.next_id
    }
}

// SAFETY: it registers its read of the books, and reads no column but those of ids. Only `&mut
// World` can change these, which the read of the books rules out.
unsafe impl SystemParam for Aftermath<'_> {
    type State = ComponentId;
    type Item<'w, 's> = Aftermath<'w>;

    fn init_state(world: &mut World) -> ComponentId {
        Res::<Books>::init_state(world)
    }

    fn init_access(
        books: &ComponentId,
        _: &mut SystemMeta,
        access: &mut SystemAccess,
        _: &mut World,
    ) {
        Books::register(*books, false, access);
    }

    unsafe fn get_param<'w, 's>(
        books: &'s mut ComponentId,
        meta: &SystemMeta,
        world: UnsafeWorldCell<'w>,
        tick: Tick,
    ) -> Result<Self::Item<'w, 's>, SystemParamValidationError> {
        // SAFETY: as for the trait.
        let (books, storages) =
            unsafe { (Res::<Books>::get_param(books, meta, world, tick)?, world.storages()) };
        Ok(Aftermath {
            population: books.into_inner().get(),
            ids: IdColumns::new(&storages.tables),
        })
    }
}
