//! All agents of a simulation: the roster of each kind, and the births and deaths that wait.

use std::any::TypeId;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use bevy_ecs::component::ComponentId;
use bevy_ecs::world::World;
use rayon::prelude::*;

use super::batch::{Batch, Origin, Pending};
use super::column::Column;
use super::id::AgentId;
use super::kind::Kind;
use super::roster::Roster;
use super::rows::Rows;
use crate::context::Context;
use crate::error::{Error, short_name};
use crate::parallel::{CHUNK, each_task, lock};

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

    /// Keeps the buffers until the end of the step if they hold newborns, or else for the next pass.
    pub(crate) fn hand_in(&self, origin: Origin, batches: Vec<Batch>) {
        if batches.iter().any(Batch::has_newborns) {
            lock(&self.pending).push(Pending { origin, batches });
        } else {
            lock(self.spare_batches(origin)).push(batches);
        }
    }

    /// Books the newborns of a pass, by kind.
    pub(crate) fn expect_births(&self, batches: &[Batch]) -> Result<(), Error> {
        let litters = || batches.iter().flat_map(Batch::litters);
        if let Some(stray) = litters().find(|litter| self.position(litter.kind()).is_none()) {
            return Err(undeclared(&stray.kind_name()));
        }
        self.rosters.iter().try_for_each(|roster| {
            let ours = litters().filter(|litter| litter.kind() == roster.kind);
            roster.expect_births(ours.map(|litter| litter.len()).sum(), &self.context.memory)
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
