//! A simulation before its start, while files may take the place of its set-up.

use std::any::Any;

use rayon::slice::ParallelSliceMut;

use super::stored::pieces;
use super::{Simulation, Watcher};
use crate::base::{Error, catch};
use crate::context::{Size, Split};
use crate::encoding::Blocks;
use crate::lifecycle::{Population, Settler};
use crate::schedule::Phase;
use crate::snapshot::{Facts, Piece, Role};
use crate::storage::{AgentId, listed};

/// Gives a model its first state.
pub trait Origin: Any + Send + Sync {
    /// Loads what it has, and runs the set-up if it should.
    fn start(&self, draft: &mut Draft<'_, '_>) -> Result<(), Error>;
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
pub struct Draft<'a, 'w> {
    pub(crate) sim: &'a mut Simulation,
    pub(crate) setups: std::vec::IntoIter<Phase>,
    pub(crate) watcher: &'a mut Watcher<'w>,
    /// The agents that have been loaded have lower ids.
    pub(crate) first_new_id: u64,
}

impl Draft<'_, '_> {
    /// All that the model declares.
    pub fn pieces(&self) -> Vec<Piece> {
        pieces(self.sim)
    }

    /// The sizes it was asked for.
    pub fn size(&self) -> Size {
        *self.sim.world.resource()
    }

    /// The id of the next newborn.
    pub fn next_id(&self) -> u64 {
        Population::of(&self.sim.world).next_id
    }

    /// Adds to [`Simulation::warnings`].
    pub fn warn(&mut self, warning: String) {
        self.sim.warnings.push(warning);
    }

    /// Moves the clock and the counters on. It comes before any load.
    pub fn skip_to(&mut self, Progress { step, next_id, agent_steps }: Progress) {
        self.sim.context.skip_to(step);
        self.sim.agent_steps = agent_steps;
        Population::of_mut(&mut self.sim.world).next_id = next_id;
        self.first_new_id = next_id;
    }

    /// Fills the piece at this place among [`pieces`](Self::pieces). A kind is filled once, before
    /// the set-up, which then adds none to it.
    pub fn load(
        &mut self,
        piece: usize,
        facts: &Facts,
        blocks: &mut Blocks<'_>,
    ) -> Result<(), Error> {
        if let Some(migration) = &mut self.sim.migration {
            migration.is_scattered = true;
        }
        let (name, keeper) = &self.sim.resources.keepers[piece];
        let world = &mut self.sim.world;
        if keeper.describe(world).0 == Role::Agents {
            let rosters = &mut Population::of_mut(world).rosters;
            rosters.iter_mut().for_each(|roster| roster.is_given |= roster.name == *name);
        }
        catch(|| {
            keeper.load(world, facts, blocks);
            Ok(())
        })
    }

    /// Checks what has been loaded against each other, and makes it ready to be read.
    pub fn tie_up(&mut self) -> Result<(), Error> {
        let world = &mut self.sim.world;
        let rosters = Population::of(world).rosters.iter();
        let mut ids: Vec<_> = rosters.flat_map(|one| listed(one, world)).map(|one| one.0).collect();
        ids.par_sort_unstable();
        if let Some(twins) = ids.array_windows().find(|[a, b]| a == b) {
            return Err(Error::input(format!("two agents have the id {}", twins[0])));
        }
        self.sim.upkeep.run_clerks(world)
    }

    /// Builds all spaces now, so that an agent which fits none is found before the run.
    pub fn check_spaces(&mut self) -> Result<(), Error> {
        self.sim.migrate(true)?;
        let Simulation { world, upkeep, .. } = &mut *self.sim;
        upkeep.indexes.iter_mut().try_for_each(|index| index.refresh(world))
    }

    /// The name of the next set-up phase, and the fields that it may write.
    pub fn next_writes(&self) -> Option<(&str, Vec<Piece>)> {
        let (next, world) = (self.setups.as_slice().first()?, &self.sim.world);
        let fields = self.sim.resources.keepers.iter().map(|(_, keeper)| keeper.field(world));
        let are_written = fields.map(|id| id.is_some_and(|id| next.task.may_write(id)));
        let pieces = self.pieces().into_iter().zip(are_written);
        Some((&next.name, pieces.filter_map(|(piece, is)| is.then_some(piece)).collect()))
    }

    /// Runs the next set-up phase, and says whether there was one.
    pub fn set_up_next(&mut self) -> Result<bool, Error> {
        let Some(mut setup) = self.setups.next() else { return Ok(false) };
        self.sim.set_up(&mut setup, self.watcher)?;
        self.remove_additions()?;
        Ok(true)
    }

    /// A `Spawner` adds none to a kind that was loaded, but a scene or a parent does.
    fn remove_additions(&mut self) -> Result<(), Error> {
        let world = &mut self.sim.world;
        let population = Population::of(world);
        let given = population.rosters.iter().filter(|roster| roster.is_given);
        let ids = given.flat_map(|roster| listed(roster, world)).map(|(id, _)| id);
        let added: Vec<AgentId> = ids.filter(|id| id.0 >= self.first_new_id).collect();
        if !catch(|| Ok(Split::vote(population.context.split(), !added.is_empty())))? {
            return Ok(());
        }
        population.doom(added);
        Population::end_phase(world);
        self.sim.upkeep.run_clerks(world)?;
        let population = Population::of_mut(world);
        population.departed.clear();
        population.stage.forget_after(|_| false, |_| true);
        self.sim.settle(Settler::settle_setup)
    }
}
