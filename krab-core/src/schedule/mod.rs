//! The scheduler. It runs each of a model's phases as a bevy system, and keeps the spaces that they
//! read up to date.

mod index;
mod order;
mod rule;
mod runner;
mod system;
mod undeclared;

use bevy_ecs::world::World;

pub(crate) use self::index::{Index, IndexPlan};
pub(crate) use self::order::{PhasePlan, PhasePosition, Steps, in_running_order};
pub use self::rule::{Outcome, Rule};
pub(crate) use self::runner::{ReadOnlyRunner, SystemRunner};
pub(crate) use self::system::{BoxedSystem, boxed, boxed_with, boxed_with_input};
use crate::access::SceneState;
use crate::base::{Error, Key, TimeSpent, grown_to, timed};
use crate::context::Context;
use crate::lifecycle::{Population, PopulationResource};

/// A component that nothing asks for by name.
#[derive(bevy_ecs::component::Component)]
struct Unused;

/// The framework's own systems, which run before and after the model's systems.
pub(crate) struct Maintenance {
    pub(crate) indexes: Vec<Index>,
    /// The systems that handle the requests and deaths of each phase.
    pub(crate) request_handlers: Vec<SystemRunner<()>>,
    /// The time that the request handlers have taken.
    pub(crate) time_spent: TimeSpent,
}

/// What profiles call the work of the request handlers.
pub(crate) const REQUESTS: &str = "deliver requests";

/// A named system that may change the state: a phase, or the handler of an event.
pub(crate) struct Phase {
    pub(crate) name: String,
    key: Key,
    pub(crate) steps: Steps,
    pub(crate) runner: SystemRunner<()>,
    has_scene: bool,
    /// Whether it has a scene and another way to change agents, as a `ParamSet` allows.
    bypasses_scene: bool,
    /// Whether it can write components in a way that the sets of `par_each_in` do not follow.
    bypasses_states: bool,
    /// The indexes it reads.
    indexes_read: Vec<usize>,
    /// The indexes whose sources it may write.
    indexes_invalidated: Vec<usize>,
    pub(crate) time_spent: TimeSpent,
    /// For each kind: [`living_minus_births`] while the phase runs, and afterwards the deaths in
    /// the phase.
    death_counts: Vec<usize>,
}

impl Phase {
    pub(crate) fn new(
        plan: PhasePlan,
        world: &mut World,
        indexes: &[Index],
    ) -> Result<Self, Error> {
        let runner = SystemRunner::new(plan.system, world)
            .map_err(|e| e.within(format!("phase `{}`", plan.name)))?;
        let indexes_invalidated =
            (0..indexes.len()).filter(|&i| indexes[i].is_invalidated_by(&runner)).collect();
        let population = world.register_component::<PopulationResource>();
        // A query of `EntityMut` may write anything, and so would pass for a scene.
        let writes_anything = runner.may_write(world.register_component::<Unused>());
        let has_scene = !runner.access.is_exclusive() && runner.may_write(population);
        Ok(Self {
            key: Key::new(0).then_name(&plan.name),
            name: plan.name,
            steps: plan.steps,
            has_scene,
            bypasses_scene: has_scene && (writes_anything || runner.agent_writers(population) > 1),
            bypasses_states: runner.writes_without_agents(population),
            indexes_read: Index::read_by(&runner, indexes),
            indexes_invalidated,
            runner,
            time_spent: TimeSpent::default(),
            death_counts: Vec::new(),
        })
    }

    /// Runs the phase. Its deaths are counted under `phase_index`. For an event's handler,
    /// `sequence` is the event's sequence number, which keys the random streams.
    pub(crate) fn run(
        &mut self,
        phase_index: usize,
        sequence: Option<u64>,
        world: &mut World,
        context: &Context,
        maintenance: &mut Maintenance,
    ) -> Result<(), Error> {
        let key = sequence.map_or(self.key, |sequence| self.key.then(sequence));
        let outcome = self.prepare(world, &mut maintenance.indexes).and_then(|()| {
            context.begin_phase(key);
            timed(&self.name, &mut self.time_spent, || self.runner.run_as_phase(world))
        });
        context.end_phase();
        // Most events leave the handlers nothing to do, and running them would take as long as the event.
        let outcome = outcome.and_then(|()| match sequence {
            Some(_) if !Population::of(world).has_pending_work() => Ok(()),
            _ => maintenance.run_request_handlers(world, context),
        });
        outcome.map_err(|error| match sequence {
            None => error.within(format!("phase `{}` {}", self.name, describe_step(context))),
            Some(_) => error.within(format!("event `{}` at time {}", self.name, context.time())),
        })?;
        let population = Population::of_mut(world);
        self.set_states_bypassed(population, false);
        self.count_deaths(phase_index, population);
        if !self.has_scene || self.bypasses_scene {
            let (may_write, has_deaths) =
                (|id| self.runner.may_write(id), |kind: usize| self.death_counts[kind] > 0);
            let indexes = &mut world.resource_mut::<SceneState>().indexes;
            indexes.invalidate(may_write, has_deaths);
            indexes.may_miss_changes = false;
        }
        self.indexes_invalidated
            .iter()
            .for_each(|&i| maintenance.indexes[i].invalidate_by(&self.name));
        Ok(())
    }

    fn prepare(&mut self, world: &mut World, indexes: &mut [Index]) -> Result<(), Error> {
        if !self.has_scene || !self.indexes_read.is_empty() {
            Population::flush_staged_spawns(world);
        }
        if self.bypasses_scene {
            world.resource_mut::<SceneState>().indexes.may_miss_changes = true;
        }
        self.indexes_read.iter().try_for_each(|&i| indexes[i].refresh(world))?;
        self.death_counts.clear();
        let population = Population::of(world);
        self.set_states_bypassed(population, true);
        self.death_counts
            .extend((0..population.counts.len()).map(|kind| living_minus_births(population, kind)));
        Ok(())
    }

    fn set_states_bypassed(&self, population: &Population, is_running: bool) {
        if self.bypasses_states {
            population.store.kinds().iter().for_each(|kind| kind.states.set_bypassed(is_running));
        }
    }

    fn count_deaths(&mut self, phase_index: usize, population: &mut Population) {
        for (kind, deaths) in self.death_counts.iter_mut().enumerate() {
            // An agent spawned through bevy directly would make the difference negative.
            *deaths = (deaths.wrapping_sub(living_minus_births(population, kind)) as isize).max(0)
                as usize;
            grown_to(&mut population.counts[kind].this_step.deaths, phase_index + 1)
                [phase_index] += *deaths;
        }
        population.clear_deaths();
    }
}

/// A count that only deaths change during a phase, since a scene's births add to both terms.
fn living_minus_births(population: &Population, kind: usize) -> usize {
    population.store.kinds()[kind].living().wrapping_sub(population.counts[kind].this_step.births)
}

impl Maintenance {
    pub(crate) fn run_request_handlers(
        &mut self,
        world: &mut World,
        context: &Context,
    ) -> Result<(), Error> {
        if self.request_handlers.is_empty() {
            return Ok(());
        }
        let run_all = || {
            self.request_handlers.iter_mut().try_for_each(|handler| handler.run(world).map(drop))
        };
        let outcome = timed(REQUESTS, &mut self.time_spent, run_all);
        context.clear_pending_work();
        outcome
    }
}

/// The current step in words, for error messages.
pub(crate) fn describe_step(context: &Context) -> String {
    match context.step() {
        0 => "in set-up".to_owned(),
        step => format!("at step {step}"),
    }
}

/// What profiles and `--check` call the end of a step.
pub(crate) const SETTLE: &str = "settle";
