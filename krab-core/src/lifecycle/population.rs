//! All agents of a simulation: the roster of each kind, and the births and deaths that wait.

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use bevy_ecs::component::ComponentId;
use bevy_ecs::query::FilteredAccess;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::system::SystemAccess;
use bevy_ecs::world::World;
use rayon::prelude::*;

use super::buffer::{BATCHES_PER_TASK, Batch, BufferSource, Pending};
use super::optional::Optional;
use super::requests::{Request, Requested, Trays};
use crate::access::Stage;
use crate::base::{CHUNK, Error, each_task, fail, lock, reduce_tasks, short_name};
use crate::context::Context;
use crate::storage::{AgentId, Directory, IdColumns, Ids, Kind, Member, Roster};

pub(crate) struct Population {
    pub(crate) context: Arc<Context>,
    pub(crate) rosters: Vec<Roster>,
    /// Components that an agent of any kind may gain.
    pub(crate) optional: Vec<Optional>,
    pub(crate) phase_names: Vec<String>,
    pub(crate) next_id: u64,
    /// The buffers that hold newborns, in the order their passes ran.
    pub(crate) pending: Mutex<Vec<Pending>>,
    /// How many of the newborns have no parent.
    pub(crate) parentless: AtomicUsize,
    /// Who is to die at the end of the phase.
    pub(crate) doomed: Mutex<Vec<AgentId>>,
    /// Who is to wake then.
    pub(crate) roused: Mutex<Vec<AgentId>>,
    /// Whether any rank has some of those.
    pub(crate) any_has_requests: AtomicBool,
    /// Who has died in the phase, of the kinds that keep obituaries.
    pub(crate) departed: Vec<AgentId>,
    pub(crate) trays: Trays,
    pub(crate) stage: Stage,
    pub(crate) spare_spawner_batches: Mutex<Vec<Vec<Batch>>>,
}

/// Where phases find the population. Only a scene writes this resource.
#[derive(bevy_ecs::resource::Resource)]
pub(crate) struct Books {
    pub(crate) population: Option<Box<Population>>,
    /// Made for the first scene.
    pub(crate) directory: Option<Box<Directory>>,
}

impl Books {
    pub(crate) fn get(&self) -> &Population {
        self.population.as_ref().expect("no phase runs while the population is being settled")
    }

    pub(crate) fn get_mut(&mut self) -> &mut Population {
        self.population.as_mut().expect("no phase runs while the population is being settled")
    }

    /// Registers what `Res` or `ResMut` would for the books, whose id is `books`, with an error
    /// that a model's author can act on.
    pub(crate) fn register(books: ComponentId, writes: bool, access: &mut SystemAccess) {
        let mut ours = FilteredAccess::default();
        if writes {
            ours.add_write(books)
        } else {
            ours.add_read(books)
        }
        ours.and_with(IS_RESOURCE);
        if access.try_add(ours).is_err() {
            fail(scene_conflict());
        }
    }
}

pub(crate) fn scene_conflict() -> Error {
    Error::model(
        "a `Scene` holds all agents, so it cannot stand beside another parameter that uses them, \
         such as `Agents`, `Spawner`, `Census`, `BagGrid` or a `Query`; use the scene's own \
         methods, or split the phase in two",
    )
}

impl Population {
    pub(crate) fn install(world: &mut World, context: Arc<Context>) {
        let population = Some(Box::new(Self {
            context,
            rosters: Vec::new(),
            optional: Vec::new(),
            phase_names: Vec::new(),
            next_id: 0,
            pending: Mutex::default(),
            parentless: AtomicUsize::new(0),
            doomed: Mutex::default(),
            roused: Mutex::default(),
            any_has_requests: AtomicBool::new(false),
            departed: Vec::new(),
            trays: Trays::default(),
            stage: Stage::default(),
            spare_spawner_batches: Mutex::default(),
        }));
        world.insert_resource(Books { population, directory: None });
    }

    pub(crate) fn of(world: &World) -> &Self {
        world.resource::<Books>().get()
    }

    /// `None` once settling has failed.
    pub(crate) fn if_whole(world: &World) -> Option<&Self> {
        world.get_resource::<Books>()?.population.as_deref()
    }

    pub(crate) fn of_mut(world: &mut World) -> &mut Self {
        world.resource_mut::<Books>().into_inner().get_mut()
    }

    /// Lends out the population beside its world.
    pub(crate) fn edit<T>(world: &mut World, work: impl FnOnce(&mut Self, &mut World) -> T) -> T {
        let taken = world.resource_mut::<Books>().population.take();
        let mut population = taken.expect("edits of the population do not nest");
        let outcome = work(&mut population, world);
        // A world that has been leaked has no books.
        if let Some(mut books) = world.get_resource_mut::<Books>() {
            books.population = Some(population);
        }
        outcome
    }

    #[inline]
    pub(crate) fn position(&self, kind: TypeId) -> Option<usize> {
        self.rosters.iter().position(|roster| roster.kind == kind)
    }

    /// The place of `K` among the rosters.
    #[inline]
    pub(crate) fn declared<K: Kind>(&self) -> Result<usize, Error> {
        self.position(TypeId::of::<K>()).ok_or_else(|| undeclared_kind(&short_name::<K>()))
    }

    /// The markers of all kinds but one.
    pub(crate) fn rivals(&self, kind: usize) -> Vec<ComponentId> {
        let others = self.rosters.iter().enumerate().filter(|&(other, _)| other != kind);
        others.map(|(_, roster)| roster.id_column.id).collect()
    }

    pub(crate) fn living(&self) -> usize {
        self.rosters.iter().map(Roster::living_everywhere).sum()
    }

    pub(crate) fn spare_batches(&self, origin: BufferSource) -> &Mutex<Vec<Vec<Batch>>> {
        match origin {
            BufferSource::Pass { kind } => &self.rosters[kind].spare_batches,
            BufferSource::Spawner => &self.spare_spawner_batches,
        }
    }

    /// At least `tasks` empty buffers.
    pub(crate) fn take_batches(&self, origin: BufferSource, tasks: usize) -> Vec<Batch> {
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
            roster.asleep.insert_all(&batch.sleepers);
            batch.sleepers.clear();
            roster.dead.insert_all(&batch.deaths);
            roster.bury(&batch.deaths);
            batch.deaths.clear();
            for (ours, all) in
                [(&mut batch.doomed, &self.doomed), (&mut batch.roused, &self.roused)]
            {
                if !ours.is_empty() {
                    lock(all).append(ours);
                }
            }
            if batch.has_parcels() {
                batch.hand_in_parcels(&self.trays, self.context.passes());
            }
            (all + batch.parents.len(), own + batch.litter_len(roster.kind))
        };
        let groups = batches[..tasks].par_chunks_mut(BATCHES_PER_TASK);
        let take_in_group = |_, group: &mut [Batch]| group.iter_mut().fold((0, 0), take_in);
        let (all, own) =
            reduce_tasks("settle", groups, take_in_group, |a, b| (a.0 + b.0, a.1 + b.1));
        self.recount();
        let origin = BufferSource::Pass { kind };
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
            return Err(undeclared_kind(&stray.kind_name()));
        }
        self.rosters.iter().try_for_each(|roster| {
            let births = batches.iter().map(|batch| batch.litter_len(roster.kind)).sum();
            roster.expect_births(births, &self.context.memory)
        })
    }

    /// The agent of any kind that has this id, dead or alive.
    #[inline]
    pub(crate) fn find(&self, columns: IdColumns<'_>, id: AgentId) -> Option<Member> {
        self.rosters.iter().find_map(|roster| {
            let row = Ids { roster, columns }.find(id)?;
            Some(Member { id, kind: roster.index, row: row as u32 })
        })
    }

    #[inline]
    pub(crate) fn find_living(&self, columns: IdColumns<'_>, id: AgentId) -> Option<Member> {
        self.find(columns, id).filter(|&member| self.is_alive(member))
    }

    #[inline]
    pub(crate) fn is_alive(&self, member: Member) -> bool {
        !self.rosters[member.kind as usize].dead.contains(member.row as usize)
    }

    /// They die when the phase ends.
    pub(crate) fn doom(&self, agents: Vec<AgentId>) {
        lock(&self.doomed).extend(agents);
    }

    /// Leaves a request from outside a pass.
    pub(crate) fn request<T: Requested>(&self, from: AgentId, body: T) {
        let pass = self.context.passes();
        self.trays.with(|tray| tray.push(Request { pass, from, body }));
    }

    /// Carries out the phase's `me.kill` and `me.wake` calls, and lists its dead.
    pub(crate) fn end_phase(world: &mut World) {
        let are_shared = Self::of(world).share_requests();
        let Self { doomed, roused, rosters, .. } = Self::of_mut(world);
        let is_empty =
            |ids: &mut Mutex<Vec<AgentId>>| ids.get_mut().is_ok_and(|ids| ids.is_empty());
        let has_news = |roster: &mut Roster| {
            roster
                .obituaries
                .as_mut()
                .is_some_and(|rows| rows.get_mut().is_ok_and(|rows| !rows.is_empty()))
        };
        if !(is_empty(doomed) && is_empty(roused)) || rosters.iter_mut().any(has_news) {
            Self::edit(world, |population, world| population.kill_and_wake(world));
        }
        if are_shared {
            Self::of(world).recount();
        }
    }

    fn kill_and_wake(&mut self, world: &World) {
        let (mut doomed, mut roused) = (lock(&self.doomed), lock(&self.roused));
        for roster in &self.rosters {
            let ids = roster.ids(world);
            each_row(ids, &doomed, |row| _ = roster.kill(row));
            if roster.asleep.count() > 0 {
                each_row(ids, &roused, |row| _ = roster.asleep.remove(row));
            }
            if let Some(obituaries) = &roster.obituaries {
                self.departed
                    .extend(lock(obituaries).drain(..).filter_map(|row| ids.at(row as usize)));
            }
        }
        doomed.clear();
        roused.clear();
    }
}

/// Calls `visit`, in parallel, with the row of each of `wanted` that is among `ids`.
fn each_row(ids: Ids<'_>, wanted: &[AgentId], visit: impl Fn(usize) + Sync) {
    if !wanted.is_empty() {
        ids.index_in_parallel();
        each_task("settle", wanted.par_chunks(CHUNK), |_, wanted| {
            wanted.iter().filter_map(|&id| ids.find(id)).for_each(&visit);
        });
    }
}

pub(crate) fn undeclared_kind(kind: &str) -> Error {
    Error::model(format!(
        "the kind `{kind}` is not declared; call `sim.agents::<{kind}>(\"name\")` first in the \
         model's build function"
    ))
}
