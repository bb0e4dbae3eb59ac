//! All agents of a simulation: the roster of each kind, and the births and deaths that wait.

use std::any::TypeId;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use bevy_ecs::component::ComponentId;
use bevy_ecs::world::World;
use rayon::prelude::*;

use super::batch::{BATCHES_PER_TASK, Batch, Origin, Pending};
use super::column::Column;
use super::id::AgentId;
use super::kind::Kind;
use super::roster::Roster;
use super::rows::Rows;
use crate::context::Context;
use crate::error::{Error, short_name};
use crate::parallel::{CHUNK, each_task, lock, reduce_tasks};

pub(crate) struct Population {
    pub(crate) context: Arc<Context>,
    pub(crate) rosters: Vec<Roster>,
    /// Components that an agent of any kind may gain.
    pub(crate) optional: Vec<(String, Column)>,
    pub(crate) phase_names: Vec<String>,
    pub(crate) next_id: u64,
    /// The buffers that hold newborns, in the order their passes ran.
    pub(crate) pending: Mutex<Vec<Pending>>,
    /// How many of the newborns have no parent.
    pub(crate) parentless: AtomicUsize,
    /// Who is to die at the end of the phase.
    pub(crate) doomed: Mutex<Vec<AgentId>>,
    pub(crate) spare_spawner_batches: Mutex<Vec<Vec<Batch>>>,
}

/// Where phases find the population. Phases only ever read this resource.
#[derive(bevy_ecs::resource::Resource)]
pub(crate) struct Books(Option<Box<Population>>);

impl Books {
    pub(crate) fn get(&self) -> &Population {
        self.0.as_ref().expect("no phase runs while the population is being settled")
    }
}

impl Population {
    pub(crate) fn install(world: &mut World, context: Arc<Context>) {
        world.insert_resource(Books(Some(Box::new(Self {
            context,
            rosters: Vec::new(),
            optional: Vec::new(),
            phase_names: Vec::new(),
            next_id: 0,
            pending: Mutex::default(),
            parentless: AtomicUsize::new(0),
            doomed: Mutex::default(),
            spare_spawner_batches: Mutex::default(),
        }))));
    }

    pub(crate) fn of(world: &World) -> &Self {
        world.resource::<Books>().get()
    }

    /// Lends out the population beside its world.
    pub(crate) fn edit<T>(world: &mut World, work: impl FnOnce(&mut Self, &mut World) -> T) -> T {
        let taken = world.resource_mut::<Books>().0.take();
        let mut population = taken.expect("edits of the population do not nest");
        let outcome = work(&mut population, world);
        world.resource_mut::<Books>().0 = Some(population);
        outcome
    }

    pub(crate) fn position(&self, kind: TypeId) -> Option<usize> {
        self.rosters.iter().position(|roster| roster.kind == kind)
    }

    /// The place of `K` among the rosters.
    pub(crate) fn declared<K: Kind>(&self) -> Result<usize, Error> {
        self.position(TypeId::of::<K>()).ok_or_else(|| undeclared(&short_name::<K>()))
    }

    /// The markers of all kinds but one.
    pub(crate) fn rivals(&self, kind: usize) -> Vec<ComponentId> {
        let others = self.rosters.iter().enumerate().filter(|&(other, _)| other != kind);
        others.map(|(_, roster)| roster.id_column.id).collect()
    }

    pub(crate) fn living(&self) -> usize {
        self.rosters.iter().map(Roster::living).sum()
    }

    pub(crate) fn spare_batches(&self, origin: Origin) -> &Mutex<Vec<Vec<Batch>>> {
        match origin {
            Origin::Pass { kind } => &self.rosters[kind].spare_batches,
            Origin::Spawner => &self.spare_spawner_batches,
        }
    }

    /// At least `tasks` empty buffers.
    pub(crate) fn take_batches(&self, origin: Origin, tasks: usize) -> Vec<Batch> {
        let mut batches = lock(self.spare_batches(origin)).pop().unwrap_or_default();
        batches.resize_with(batches.len().max(tasks), || Batch::new(self.context.clone()));
        batches
    }

    /// Takes in what the first `tasks` of a pass over `kind` have put in their buffers.
    pub(crate) fn end_pass(
        &self,
        kind: usize,
        mut batches: Vec<Batch>,
        tasks: usize,
    ) -> Result<(), Error> {
        let roster = &self.rosters[kind];
        // All births, and those of the pass's own kind.
        let take_in = |(all, own): (usize, usize), batch: &mut Batch| {
            roster.dead.insert_all(&batch.deaths);
            batch.deaths.clear();
            if !batch.doomed.is_empty() {
                lock(&self.doomed).append(&mut batch.doomed);
            }
            (all + batch.parents.len(), own + batch.litter_len(roster.kind))
        };
        let groups = batches[..tasks].par_chunks_mut(BATCHES_PER_TASK);
        let take_in_group = |_, group: &mut [Batch]| group.iter_mut().fold((0, 0), take_in);
        let (all, own) =
            reduce_tasks("settle", groups, take_in_group, |a, b| (a.0 + b.0, a.1 + b.1));
        let origin = Origin::Pass { kind };
        if all == 0 {
            lock(self.spare_batches(origin)).push(batches);
            return Ok(());
        }
        if all == own {
            roster.expect_births(own, &self.context.memory)?;
        } else {
            self.expect_births_of_any_kind(&batches)?;
        }
        let only_kind = (all == own).then_some(roster.kind);
        lock(&self.pending).push(Pending { origin, only_kind, batches });
        Ok(())
    }

    fn expect_births_of_any_kind(&self, batches: &[Batch]) -> Result<(), Error> {
        let mut litters = batches.iter().flat_map(Batch::litters);
        if let Some((_, stray)) = litters.find(|&(kind, _)| self.position(kind).is_none()) {
            return Err(undeclared(&stray.kind_name()));
        }
        self.rosters.iter().try_for_each(|roster| {
            let births = batches.iter().map(|batch| batch.litter_len(roster.kind)).sum();
            roster.expect_births(births, &self.context.memory)
        })
    }

    /// Carries out the phase's `me.kill(id)` calls.
    pub(crate) fn kill_the_doomed(&self, world: &World) {
        let mut doomed = std::mem::take(&mut *lock(&self.doomed));
        for kind in 0..self.rosters.len() {
            self.kill_by_id(world, kind, &doomed);
        }
        doomed.clear();
        *lock(&self.doomed) = doomed;
    }

    fn kill_by_id(&self, world: &World, kind: usize, ids: &[AgentId]) {
        if ids.is_empty() {
            return;
        }
        let roster = &self.rosters[kind];
        let rows = Rows::bare(roster, world);
        rows.index_in_parallel();
        each_task("settle", ids.par_chunks(CHUNK), |_, ids| {
            ids.iter().filter_map(|&id| rows.find(id)).for_each(|row| _ = roster.dead.insert(row));
        });
    }

    /// Runs `change`, which may move any entity, and then finds the rows and the dead again.
    pub(crate) fn across_raw_changes<T>(
        world: &mut World,
        change: impl FnOnce(&mut World) -> T,
    ) -> T {
        let dead_ids = |roster: &Roster| -> Vec<AgentId> {
            let rows = Rows::bare(roster, world);
            roster.dead.among(0..roster.row_count()).filter_map(|row| rows.id(row)).collect()
        };
        let dead: Vec<_> = Self::of(world).rosters.iter().map(dead_ids).collect();
        // A pass in there would mark rows that are about to be numbered afresh.
        Self::of(world).context.end_phase();
        let outcome = change(world);
        world.flush();
        Self::edit(world, |population, world| {
            for (kind, dead) in dead.iter().enumerate() {
                let rivals = population.rivals(kind);
                let roster = &mut population.rosters[kind];
                roster.find_tables(world, &rivals);
                roster.renumber(world);
                population.kill_by_id(world, kind, dead);
            }
        });
        outcome
    }
}

fn undeclared(kind: &str) -> Error {
    Error::model(format!(
        "the kind `{kind}` is not declared; call `sim.agents::<{kind}>(\"name\")` first in the \
         model's build function"
    ))
}
