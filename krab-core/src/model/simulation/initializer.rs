//! A simulation before its start, while files may take the place of its set-up.

use std::any::Any;

use rayon::slice::ParallelSliceMut;

use super::stored::tables;
use super::{PhaseWatcher, Simulation};
use crate::access::SceneState;
use crate::base::{Error, catch, in_parallel};
use crate::context::Size;
use crate::encoding::Blocks;
use crate::lifecycle::{Population, Settler};
use crate::model::params::AnyParams;
use crate::model::settings::Settings;
use crate::schedule::Phase;
use crate::snapshot::{Attributes, Role, StateTable};
use crate::storage::AgentId;

/// Gives a model its first state.
pub trait InitialState: Any + Send + Sync {
    /// Loads the state, and runs whichever set-up phases are still needed.
    fn start(&self, initializer: &mut Initializer<'_, '_>) -> Result<(), Error>;

    /// An error if a model with these settings cannot start from it. It is called before the model is declared.
    fn check(&self, _settings: &Settings<AnyParams>) -> Result<(), Error> {
        Ok(())
    }

    /// Whether it gives this table its content, as a checkpoint does for all.
    fn fills(&self, _table: &StateTable) -> bool {
        true
    }
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Progress {
    /// The steps made.
    pub step: u64,
    /// The id of the next newborn.
    pub next_id: u64,
    /// The agent-steps made.
    pub agent_steps: u64,
}

/// A declared model that has not started.
pub struct Initializer<'a, 'w> {
    pub(super) sim: &'a mut Simulation,
    pub(super) setups: std::vec::IntoIter<Phase>,
    pub(super) watcher: &'a mut PhaseWatcher<'w>,
    /// The first id after those of the loaded agents.
    pub(super) first_new_id: u64,
}

impl Initializer<'_, '_> {
    /// The tables that the model declares.
    pub fn tables(&self) -> Vec<StateTable> {
        tables(self.sim)
    }

    /// The sizes that the run was asked for.
    pub fn size(&self) -> Size {
        *self.sim.world.resource()
    }

    /// The id of the next newborn.
    pub fn next_id(&self) -> u64 {
        Population::of(&self.sim.world).store.next_id
    }

    /// Adds to [`Simulation::warnings`].
    pub fn warn(&mut self, warning: String) {
        self.sim.warnings.push(warning);
    }

    /// Moves the clock and the counters on. Call it before any load.
    pub fn skip_to(&mut self, Progress { step, next_id, agent_steps }: Progress) {
        self.sim.context.skip_to(step);
        self.sim.agent_steps = agent_steps;
        Population::of_mut(&mut self.sim.world).store.next_id = next_id;
        self.first_new_id = next_id;
    }

    /// Fills the table with this index among [`tables`](Self::tables). A kind is filled once,
    /// before the set-up, which then adds no agents to that kind.
    pub fn load(
        &mut self,
        table: usize,
        attributes: &Attributes,
        blocks: &mut Blocks<'_>,
    ) -> Result<(), Error> {
        self.sim.note_new_agents();
        let Simulation { world, registry, .. } = &mut *self.sim;
        if let StateTable { role: Role::Agents, name, .. } = registry.describe(table, world) {
            let Population { store, counts, .. } = Population::of_mut(world);
            let kinds = store.kinds().iter().zip(counts);
            kinds.for_each(|(kind_table, counts)| counts.is_loaded |= kind_table.name() == name);
        }
        catch(|| {
            registry.adapter(table).load(world, attributes, blocks);
            Ok(())
        })
    }

    /// Checks that no two loaded agents have the same id, and makes the loaded state ready to be
    /// read.
    pub fn finish_loading(&mut self) -> Result<(), Error> {
        let world = &mut self.sim.world;
        let kinds = Population::of(world).store.kinds().iter();
        let mut ids: Vec<_> =
            kinds.flat_map(|one| one.ids(world).with_rows()).map(|one| one.0).collect();
        in_parallel(ids.len(), || ids.par_sort_unstable());
        if let Some(duplicates) = ids.array_windows().find(|[a, b]| a == b) {
            return Err(Error::input(format!("two agents have the id {}", duplicates[0])));
        }
        self.sim.maintenance.run_request_handlers(world, &self.sim.context)
    }

    /// Builds all spaces now, so that an agent that lies outside its space is found before the run.
    pub fn check_spaces(&mut self) -> Result<(), Error> {
        self.sim.migrate(true)?;
        let Simulation { world, maintenance, .. } = &mut *self.sim;
        maintenance.indexes.iter_mut().try_for_each(|index| index.refresh(world))
    }

    /// The name of the next set-up phase, and the tables of the spaces and other
    /// [`State`](crate::snapshot::State) that it may write.
    pub fn next_writes(&self) -> Option<(&str, Vec<StateTable>)> {
        let (next, world) = (self.setups.as_slice().first()?, &self.sim.world);
        let is_written = |table| {
            self.sim
                .registry
                .adapter(table)
                .resource_id(world)
                .is_some_and(|id| next.runner.may_write(id))
        };
        let written = self.tables().into_iter().enumerate().filter(|&(table, _)| is_written(table));
        Some((&next.name, written.map(|(_, table)| table).collect()))
    }

    /// Runs the next set-up phase, and says whether there was one.
    pub fn set_up_next(&mut self) -> Result<bool, Error> {
        let Some(mut setup) = self.setups.next() else { return Ok(false) };
        self.sim.set_up(&mut setup, self.watcher)?;
        self.remove_additions()?;
        Ok(true)
    }

    /// Removes the agents that the set-up has added to loaded kinds. A `Spawner` adds none to such
    /// a kind, but a scene or a parent can.
    fn remove_additions(&mut self) -> Result<(), Error> {
        let world = &mut self.sim.world;
        let population = Population::of(world);
        let loaded =
            population.store.kinds().iter().zip(&population.counts).filter(|one| one.1.is_loaded);
        let ids =
            loaded.flat_map(|(kind_table, _)| kind_table.ids(world).with_rows()).map(|(id, _)| id);
        let added: Vec<AgentId> = ids.filter(|id| id.0 >= self.first_new_id).collect();
        if !catch(|| Ok(population.context.ranks().max_over_ranks(!added.is_empty())))? {
            return Ok(());
        }
        population.kill_later(added);
        Population::end_phase(world);
        self.sim.maintenance.run_request_handlers(world, &self.sim.context)?;
        Population::of_mut(world).clear_deaths();
        world.resource_mut::<SceneState>().indexes.invalidate(|_| false, |_| true);
        self.sim.settle(Settler::settle_setup)
    }
}
