//! All agents of a simulation, with the births, deaths and requests that wait.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use bevy_ecs::component::ComponentId;
use bevy_ecs::query::FilteredAccess;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::system::SystemAccess;
use bevy_ecs::world::World;

use super::optional::ComponentChangeHandler;
use super::pending::PendingBirths;
use super::requests::RequestQueues;
use crate::base::{Error, fail};
use crate::context::Context;
use crate::storage::{AgentId, AgentStore, Kind};

/// The agents, and all changes to them that have not reached the tables yet.
pub(crate) struct Population {
    pub(crate) context: Arc<Context>,
    pub(crate) store: AgentStore,
    /// One for each kind, in the order declared.
    pub(crate) counts: Vec<KindCounts>,
    pub(crate) requests: RequestQueues,
    /// The names of the phases and the event handlers, by which deaths are counted.
    pub(crate) phase_names: Vec<String>,
    pub(super) births: PendingBirths,
    /// One for each optional component.
    pub(super) component_changes: Vec<ComponentChangeHandler>,
    /// The agents to kill at the end of the phase.
    pub(super) pending_kills: Mutex<Vec<AgentId>>,
    /// The agents to wake at the end of the phase.
    pub(super) pending_wakes: Mutex<Vec<AgentId>>,
    /// Whether any rank has pending kills or wakes.
    pub(super) any_rank_has_pending: AtomicBool,
    /// The agents that have died in the phase, if the model tracks deaths.
    pub(super) deaths: Vec<AgentId>,
    /// Scratch space for a list of dead rows.
    holes: Vec<u32>,
}

/// The counts of one kind that its table does not hold.
#[derive(Default)]
pub(crate) struct KindCounts {
    pub(crate) this_step: Turnover,
    pub(crate) last_step: Turnover,
    /// Whether a file has given the kind its agents, so that the set-up must add none.
    pub(crate) is_loaded: bool,
    /// How many newborns wait for the end of the step.
    pub(super) pending_births: AtomicUsize,
    /// How many live on other ranks.
    pub(super) living_elsewhere: AtomicUsize,
    /// How many sleep on other ranks.
    pub(super) asleep_elsewhere: AtomicUsize,
}

/// The births and deaths of one kind in one step.
#[derive(Default)]
pub(crate) struct Turnover {
    pub(crate) births: usize,
    /// The deaths in each phase, indexed as [`Population::phase_names`] is.
    pub(crate) deaths: Vec<usize>,
}

/// The resource in which systems find the population. Only a scene writes it.
///
/// It is empty while [`Population::edit`] has taken the population out.
#[derive(bevy_ecs::resource::Resource)]
pub(crate) struct PopulationResource(Option<Box<Population>>);

impl PopulationResource {
    pub(crate) fn get(&self) -> &Population {
        self.0.as_ref().expect("no phase runs while the population is being edited")
    }

    pub(crate) fn get_mut(&mut self) -> &mut Population {
        self.0.as_mut().expect("no phase runs while the population is being edited")
    }

    /// Registers what `Res` or `ResMut` would for this resource, whose id is `id`. A conflict gives
    /// an error that a model's author can act on.
    pub(crate) fn register(id: ComponentId, writes: bool, access: &mut SystemAccess) {
        let mut ours = FilteredAccess::default();
        if writes {
            ours.add_write(id)
        } else {
            ours.add_read(id)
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
    /// Adds an empty population to `world`.
    pub(crate) fn install(world: &mut World, context: Arc<Context>) {
        world.insert_resource(PopulationResource(Some(Box::new(Self {
            context,
            store: AgentStore::default(),
            counts: Vec::new(),
            requests: RequestQueues::default(),
            phase_names: Vec::new(),
            births: PendingBirths::default(),
            component_changes: Vec::new(),
            pending_kills: Mutex::default(),
            pending_wakes: Mutex::default(),
            any_rank_has_pending: AtomicBool::new(false),
            deaths: Vec::new(),
            holes: Vec::new(),
        }))));
    }

    pub(crate) fn of(world: &World) -> &Self {
        world.resource::<PopulationResource>().get()
    }

    /// Like [`of`](Self::of), but `None` if a failure in settling has lost the population.
    pub(crate) fn try_of(world: &World) -> Option<&Self> {
        world.get_resource::<PopulationResource>()?.0.as_deref()
    }

    pub(crate) fn of_mut(world: &mut World) -> &mut Self {
        world.resource_mut::<PopulationResource>().into_inner().get_mut()
    }

    /// Takes the population out of `world` while `work` runs, so that `work` can change both.
    pub(crate) fn edit<T>(world: &mut World, work: impl FnOnce(&mut Self, &mut World) -> T) -> T {
        let mut population = Self::take_from(world);
        let outcome = work(&mut population, world);
        population.return_to(world);
        outcome
    }

    fn take_from(world: &mut World) -> Box<Self> {
        world
            .resource_mut::<PopulationResource>()
            .0
            .take()
            .expect("edits of the population do not nest")
    }

    fn return_to(self: Box<Self>, world: &mut World) {
        // A world that has been leaked has no resources.
        if let Some(mut resource) = world.get_resource_mut::<PopulationResource>() {
            resource.0 = Some(self);
        }
    }

    pub(crate) fn add_kind<K: Kind>(&mut self, name: &str, world: &mut World) {
        self.store.add_kind::<K>(name, world);
        self.counts.push(KindCounts::default());
        self.births.add_kind();
    }

    /// How many of a kind are alive, on all ranks.
    pub(crate) fn living(&self, kind: usize) -> usize {
        self.store.kinds()[kind].living() + self.counts[kind].living_elsewhere.load(Relaxed)
    }

    /// How many of a kind are asleep, on all ranks.
    pub(crate) fn asleep(&self, kind: usize) -> usize {
        self.store.kinds()[kind].asleep().count() + self.counts[kind].asleep_elsewhere.load(Relaxed)
    }

    /// How many agents are alive, of all kinds and on all ranks.
    pub(crate) fn all_living(&self) -> usize {
        (0..self.counts.len()).map(|kind| self.living(kind)).sum()
    }

    /// Gives the newborns of scenes their rows in the tables. No result depends on when this is
    /// called.
    #[inline]
    pub(crate) fn flush_staged_spawns(world: &mut World) {
        if Self::of(world).store.kinds().iter().any(|kind_table| kind_table.staged_count() > 0) {
            Self::edit(world, |Self { store, holes, .. }, world| {
                let waiting = store.kinds_mut().iter_mut().filter(|one| one.staged_count() > 0);
                waiting.for_each(|kind_table| kind_table.flush_staged(world, holes));
            });
        }
    }
}
