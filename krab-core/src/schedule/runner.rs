//! A bevy system, with its failures turned into errors that say what to do.

use bevy_ecs::component::ComponentId;
use bevy_ecs::query::FilteredAccess;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::system::{RunSystemError, SystemAccess, SystemParamValidationError};
use bevy_ecs::world::World;

use super::index::Index;
use super::system::BoxedSystem;
use super::undeclared::undeclared;
use crate::base::{Error, catch, fail};
use crate::lifecycle::Population;

/// An initialised system, and the data that it accesses.
pub(crate) struct SystemRunner<Out: 'static> {
    system: BoxedSystem<Out>,
    pub(crate) access: SystemAccess,
}

impl<Out> SystemRunner<Out> {
    /// Fails if the system's parameters conflict or name something that is not declared.
    pub(crate) fn new(mut system: BoxedSystem<Out>, world: &mut World) -> Result<Self, Error> {
        let access = catch(|| Ok(system.initialize(world)))?;
        Ok(Self { system, access })
    }

    pub(crate) fn has_commands(&self) -> bool {
        self.system.has_deferred()
    }

    pub(crate) fn may_write(&self, component: ComponentId) -> bool {
        self.access.to_filtered_access_set().combined_access().has_write(component)
    }

    /// How many of its parameters may move or kill agents. `population` is the id that marks the access of `Agents`.
    pub(crate) fn agent_writers(&self, population: ComponentId) -> usize {
        let set = self.access.to_filtered_access_set();
        let writes_agents = |one: &&FilteredAccess| {
            one.with_filters().all(|id| id != IS_RESOURCE)
                && (one.access().has_any_write()
                    || one.without_filters().any(|id| id == population))
        };
        set.filtered_accesses().iter().filter(writes_agents).count()
    }

    /// Whether it can write agents' components other than through `Agents`, whose access `population` marks.
    pub(crate) fn writes_without_agents(&self, population: ComponentId) -> bool {
        let set = self.access.to_filtered_access_set();
        let is_raw_write = |one: &FilteredAccess| {
            one.access().has_any_write()
                && one.with_filters().all(|id| id != IS_RESOURCE)
                && one.without_filters().all(|id| id != population)
        };
        self.access.is_exclusive()
            || self.has_commands()
            || set.filtered_accesses().iter().any(is_raw_write)
    }

    /// Runs the system. `None` if a parameter such as bevy's `If` asked to skip it.
    pub(crate) fn run(&mut self, world: &mut World) -> Result<Option<Out>, Error> {
        catch(|| match self.system.run(world) {
            Ok(out) => Ok(Some(out)),
            Err(RunSystemError::Skipped(_)) => Ok(None),
            Err(RunSystemError::Failed(cause)) => Err(match cause.downcast_ref() {
                Some(SystemParamValidationError { param, message, .. }) => {
                    undeclared(param, &message.to_lowercase(), world)
                }
                None => Error::model(cause.to_string().trim_end()),
            }),
        })
    }
}

impl SystemRunner<()> {
    /// Runs the system, and then applies its kills, its wakes and its `Commands`.
    pub(crate) fn run_as_phase(&mut self, world: &mut World) -> Result<(), Error> {
        if self.access.is_exclusive() {
            let run = |world: &mut World| _ = self.run(world).unwrap_or_else(|error| fail(error));
            Population::apply_raw_changes(world, run);
        } else {
            self.run(world)?;
        }
        Population::end_phase(world);
        if self.system.has_deferred() {
            Population::flush_staged_spawns(world);
            let apply = |world: &mut World| self.system.apply_deferred(world);
            Population::apply_raw_changes(world, apply);
        }
        Ok(())
    }
}

/// A system that only reads: a metric, a stop condition or an inspection.
pub(crate) struct ReadOnlyRunner<Out: 'static> {
    pub(crate) runner: SystemRunner<Out>,
    indexes_read: Vec<usize>,
}

impl<Out> ReadOnlyRunner<Out> {
    pub(crate) fn new(
        system: BoxedSystem<Out>,
        world: &mut World,
        indexes: &[Index],
    ) -> Result<Self, Error> {
        let runner = SystemRunner::new(system, world)?;
        if runner.access.to_filtered_access_set().combined_access().has_any_write()
            || runner.system.has_deferred()
        {
            return Err(Error::model(
                "it may only read, so that looking never changes a run; ask for `&` and `Res`, and \
                 leave `&mut`, `ResMut`, `ModelRng` and `Commands` to phases",
            ));
        }
        Ok(Self { indexes_read: Index::read_by(&runner, indexes), runner })
    }

    pub(crate) fn run(
        &mut self,
        world: &mut World,
        indexes: &mut [Index],
    ) -> Result<Option<Out>, Error> {
        self.refresh_indexes(world, indexes)?;
        self.runner.run(world)
    }

    pub(crate) fn refresh_indexes(
        &self,
        world: &mut World,
        indexes: &mut [Index],
    ) -> Result<(), Error> {
        self.indexes_read.iter().try_for_each(|&i| indexes[i].refresh(world))
    }
}
