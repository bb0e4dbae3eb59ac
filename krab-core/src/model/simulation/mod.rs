//! A built model: step it, and look at it.

mod initializer;
mod ranks;
mod stored;
mod view;

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bevy_ecs::system::IntoSystem;
use bevy_ecs::world::World;

pub use self::initializer::{Draft, Origin, Progress};
pub use self::ranks::follow;
use self::ranks::{Command, MIGRATE};
pub use self::stored::{metric_columns, pieces, progress, save, warn};
pub use self::view::{Glance, glance};
use super::builder::Builder;
use crate::base::{Error, Hasher, Key, Metric, Pool, StateHash, catch, suggest};
use crate::context::{Context, Split};
use crate::distributed::Migration;
use crate::lifecycle::{Population, Settler};
use crate::messaging::{Due, next_due};
use crate::schedule::{
    Index, Observer, Phase, REQUESTS, Rule, Task, Upkeep, in_running_order, moment, timed,
};
use crate::snapshot::{Resources, state_hash};
use crate::storage::{Kind, Reorderer};

/// What profiles and `--check` call the end of a step.
pub(crate) const SETTLE: &str = "settle";
/// What `--check` calls the events of a step.
const EVENTS: &str = "its events";
const SORT_ROWS: &str = "sort rows";

/// Agents wander and newborns take any free row, so rows are sorted by place again this often.
const STEPS_BETWEEN_SORTS: u64 = 24;

/// Is told the name of each phase that has run, and may ask for the state hash.
pub(crate) type Watcher<'a> = dyn FnMut(&str, &mut HashNow<'_>) -> Result<(), Error> + Send + 'a;
pub(crate) type HashNow<'a> = dyn FnMut() -> Result<StateHash, Error> + 'a;

/// A model that has been set up and can be stepped. [`Model::build`](crate::Model::build) makes one.
///
/// After a step has failed, stepping and inspecting give that same error, and counts may be 0.
///
/// ```
/// # use krab::prelude::*;
/// let model = Model::new("clock", |sim, _: &NoParams| _ = sim.metric("day", |clock: Res<Clock>| clock.step()));
/// let mut sim = model.build()?;
/// sim.run(30)?;
/// assert_eq!(sim.metric("day")?, 30);
/// assert_eq!(sim.inspect(|clock: Res<Clock>| clock.time())?, 30.0);
/// # Ok::<(), krab::Error>(())
/// ```
pub struct Simulation {
    world: World,
    context: Arc<Context>,
    pool: Pool,
    phases: Vec<Phase>,
    handlers: Vec<Phase>,
    /// Finds the next event, if the model has any.
    next_due: Option<Task<Option<Due>>>,
    upkeep: Upkeep,
    metrics: Vec<(String, bool, Observer<Metric>)>,
    stop_conditions: Vec<Observer<bool>>,
    resources: Resources,
    settler: Settler,
    reorderer: Reorderer,
    /// Whether rows are shuffled after each step, where they would now and then be sorted.
    shuffles: bool,
    has_optional: bool,
    settling: Duration,
    sorting: Duration,
    /// Only if it is split over ranks.
    migration: Option<Migration>,
    migrating: Duration,
    /// Whether another rank wishes the run to be broken off.
    is_asked_to_end: bool,
    agent_steps: u64,
    stopped: bool,
    failure: Option<Error>,
    warnings: Vec<String>,
}

impl Simulation {
    pub(crate) fn new(
        builder: Builder,
        pool: Pool,
        shuffles: bool,
        origin: Option<&dyn Origin>,
        watcher: &mut Watcher<'_>,
    ) -> Result<Self, Error> {
        let Builder { mut world, context, mut resources, settler, reorderer, .. } = builder;
        resources.known = world.resource_entities().iter().map(|(id, _)| id).collect();
        let indexes: Vec<_> = try_map(builder.indexes, |plan| Index::new(plan, &mut world))?;
        let mut phase = |plan| Phase::new(plan, &mut world, &indexes);
        let setups = try_map(builder.setups, &mut phase)?;
        let phases = try_map(in_running_order(builder.phases)?, &mut phase)?;
        let handlers = try_map(builder.handlers, phase)?;
        let clerks = try_map(builder.clerks, |clerk| Task::new(clerk, &mut world))?;
        let next_due = (!handlers.is_empty())
            .then(|| Task::new(Box::new(IntoSystem::into_system(next_due)), &mut world))
            .transpose()?;
        let metrics = try_map(builder.metrics, |(name, is_whole, system)| {
            let observer = Observer::new(system, &mut world, &indexes);
            observer
                .map_err(|error| error.within(format!("metric `{name}`")))
                .map(|observer| (name, is_whole, observer))
        })?;
        let stop_conditions = try_map(builder.stop_conditions, |system| {
            Observer::new(system, &mut world, &indexes)
                .map_err(|error| error.within("the stop condition"))
        })?;
        let population = Population::of_mut(&mut world);
        population.phase_names =
            phases.iter().chain(&handlers).map(|one| one.name.clone()).collect();
        for roster in &mut population.rosters {
            roster.obituaries = builder.mourns.then(Mutex::default);
        }
        let has_optional = !population.optional.is_empty();
        let mut sim = Self {
            world,
            context,
            pool,
            phases,
            handlers,
            next_due,
            upkeep: Upkeep { indexes, clerks, spent: Duration::ZERO },
            metrics,
            stop_conditions,
            resources,
            settler,
            reorderer,
            shuffles,
            has_optional,
            settling: Duration::ZERO,
            sorting: Duration::ZERO,
            migration: None,
            migrating: Duration::ZERO,
            is_asked_to_end: false,
            agent_steps: 0,
            stopped: false,
            failure: None,
            warnings: Vec::new(),
        };
        sim.prepare_split(builder.plan, &setups)?;
        let mut draft =
            Draft { sim: &mut sim, setups: setups.into_iter(), watcher, first_new_id: 0 };
        match origin {
            Some(origin) => catch(|| origin.start(&mut draft))?,
            None => while draft.set_up_next()? {},
        }
        Population::of_mut(&mut sim.world).rosters.iter_mut().for_each(|one| one.is_given = false);
        if !sim.steps_done().is_multiple_of(STEPS_BETWEEN_SORTS) {
            sim.migrate(true)?;
            sim.reorderer.sort_by_place(&mut sim.world);
        }
        sim.finish_step()?;
        sim.try_metrics_if_split()?;
        sim.upkeep.indexes.iter_mut().for_each(|index| index.spent = Duration::ZERO);
        (sim.upkeep.spent, sim.settling, sim.sorting, sim.migrating) = Default::default();
        Ok(sim)
    }

    /// Makes one step, unless the model has stopped itself.
    pub fn step(&mut self) -> Result<(), Error> {
        self.run(1)
    }

    /// Makes `steps` more steps, or fewer if the model stops itself.
    pub fn run(&mut self, steps: u64) -> Result<(), Error> {
        self.run_with(steps, |_| Ok(ControlFlow::Continue(())))
    }

    /// Like [`run`](Self::run), and calls `after_step` after each, which may break the run off.
    pub fn run_with(
        &mut self,
        steps: u64,
        mut after_step: impl FnMut(&mut Self) -> Result<ControlFlow<()>, Error> + Send,
    ) -> Result<(), Error> {
        self.in_pool(|sim| {
            for _ in 0..steps {
                if sim.stopped {
                    break;
                }
                sim.step_watched(&mut |_, _| Ok(()))?;
                if after_step(sim)?.is_break() || sim.is_asked_to_end {
                    break;
                }
            }
            Ok(())
        })
    }

    /// How many steps have been made.
    pub fn steps_done(&self) -> u64 {
        self.context.step()
    }

    /// Whether a stop condition has ended the run.
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// The sum, over the steps made, of the agents alive when each began.
    pub fn agent_steps(&self) -> u64 {
        self.agent_steps
    }

    /// What was left out, merged or filled in when its files were opened.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// How many threads it runs on.
    pub fn threads(&self) -> usize {
        self.pool.threads()
    }

    /// How many agents are alive, of all kinds.
    pub fn agent_count(&self) -> usize {
        Population::if_whole(&self.world).map_or(0, Population::living)
    }

    /// How many agents of kind `K` are alive; 0 if the model has no such kind.
    pub fn population<K: Kind>(&self) -> usize {
        let Some(population) = Population::if_whole(&self.world) else { return 0 };
        population.declared::<K>().map_or(0, |kind| population.rosters[kind].living_everywhere())
    }

    /// Runs a function that takes the same parameters as a phase but only reads, and gives its result.
    /// A closure must own what it captures.
    pub fn inspect<T: Send + 'static, M>(
        &mut self,
        rule: impl Rule<M, Output = T>,
    ) -> Result<T, Error> {
        self.require_whole()?;
        let system = Box::new(rule.system());
        self.in_pool(|sim| {
            let observer = Observer::new(system, &mut sim.world, &sim.upkeep.indexes);
            let seen = observer
                .and_then(|mut observer| observer.run(&mut sim.world, &mut sim.upkeep.indexes));
            let seen =
                seen.and_then(|seen| seen.ok_or_else(|| Error::model("a parameter skipped it")));
            seen.map_err(|error| error.within(format!("the inspection {}", moment(&sim.context))))
        })
    }

    /// Computes the metric of this name.
    pub fn metric(&mut self, name: &str) -> Result<Metric, Error> {
        self.in_pool(|sim| {
            let Some(place) = sim.metrics.iter().position(|(known, ..)| known == name) else {
                let hint = suggest(name, sim.metrics.iter().map(|(name, ..)| name.as_str()));
                return Err(Error::input(format!("there is no metric `{name}`; {hint}")));
            };
            sim.announce(|| Command::Metric(name.to_owned()))?;
            sim.metric_at(place)
        })
    }

    fn metric_at(&mut self, place: usize) -> Result<Metric, Error> {
        self.migrate_for(|sim| &sim.metrics[place].2.task.access)?;
        let (name, _, metric) = &mut self.metrics[place];
        let value = metric
            .run(&mut self.world, &mut self.upkeep.indexes)
            .map(|value| value.unwrap_or(Metric::Undefined));
        let value = value.and_then(|value| {
            Split::agreed(self.context.split(), value, |value| Hasher::of(0, &value.to_string()))
        });
        value.map_err(|error| error.within(format!("metric `{name}` {}", moment(&self.context))))
    }

    /// Computes all metrics, in the order declared.
    pub fn metrics(&mut self) -> Result<Vec<(String, Metric)>, Error> {
        let names: Vec<_> = self.metrics.iter().map(|(name, ..)| name.clone()).collect();
        self.in_pool(|sim| try_map(names, |name| sim.metric(&name).map(|value| (name, value))))
    }

    /// A hash of all state: the step, the agents with their ids, the layers, networks and
    /// resources, and the mail and events that wait.
    pub fn state_hash(&mut self) -> Result<StateHash, Error> {
        self.in_pool(|sim| {
            sim.announce(|| Command::Hash).and_then(|()| hash_now(&mut sim.world, &sim.resources))
        })
    }

    /// The time the steps have spent in each phase, and then in the framework's own work.
    pub fn profile(&self) -> Vec<(String, Duration)> {
        let phases = self.handlers.iter().chain(&self.phases);
        let phases = phases.map(|phase| (phase.name.as_str(), phase.spent));
        let indexes = self.upkeep.indexes.iter().map(|index| (index.name.as_str(), index.spent));
        let rest = [
            (REQUESTS, self.upkeep.spent),
            (SETTLE, self.settling),
            (SORT_ROWS, self.sorting),
            (MIGRATE, self.migrating),
        ];
        let upkeep = indexes.chain(rest);
        let rows = phases.chain(upkeep.filter(|(_, spent)| !spent.is_zero()));
        rows.map(|(name, spent)| (name.to_owned(), spent)).collect()
    }

    pub(crate) fn in_pool<T: Send>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None => self.pool.clone().enter(|| work(self)),
        }
    }

    fn set_up(&mut self, setup: &mut Phase, watcher: &mut Watcher<'_>) -> Result<(), Error> {
        if self
            .migration
            .as_ref()
            .is_some_and(|migration| migration.is_due_before(&setup.task.access))
        {
            self.migrate(true)?;
        }
        setup.run(0, None, &mut self.world, &self.context, &mut self.upkeep)?;
        self.change_components()?;
        self.settle(Settler::settle_setup)?;
        if self.shuffles {
            self.reorderer.shuffle(&mut self.world, Key::new(0).then_name(&setup.name));
        }
        watcher(&setup.name, &mut || hash_now(&mut self.world, &self.resources))
    }

    pub(crate) fn step_watched(&mut self, watcher: &mut Watcher<'_>) -> Result<(), Error> {
        self.try_step(watcher).inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn try_step(&mut self, watcher: &mut Watcher<'_>) -> Result<(), Error> {
        self.announce(|| Command::Step)?;
        self.context.begin_step();
        let step = self.context.step();
        self.agent_steps += Population::of(&self.world).living() as u64;
        self.handle_events(watcher)?;
        for place in 0..self.phases.len() {
            if self.phases[place].steps.include(step) {
                self.migrate_for(|sim| &sim.phases[place].task.access)?;
                self.phases[place].run(
                    place,
                    None,
                    &mut self.world,
                    &self.context,
                    &mut self.upkeep,
                )?;
                self.change_components()?;
                if let Some(migration) = &mut self.migration {
                    migration.note_moves_by(&self.phases[place].task.access);
                }
                let name = &self.phases[place].name;
                watcher(name, &mut || hash_now(&mut self.world, &self.resources))?;
            }
        }
        self.settle(Settler::settle)?;
        watcher(SETTLE, &mut || hash_now(&mut self.world, &self.resources))?;
        self.finish_step()
    }

    fn handle_events(&mut self, watcher: &mut Watcher<'_>) -> Result<(), Error> {
        let Some(next_due) = &mut self.next_due else { return Ok(()) };
        let (world, context) = (&mut self.world, &*self.context);
        let when = |error: Error| error.within(moment(context));
        while let Some(Due { handler, sequence }) = next_due.run(world).map_err(when)?.flatten() {
            let place = self.phases.len() + handler;
            self.handlers[handler].run(place, Some(sequence), world, context, &mut self.upkeep)?;
        }
        context.set_time(context.step() as f64);
        // Only now, as it costs time for every agent of the model.
        self.change_components()?;
        watcher(EVENTS, &mut || hash_now(&mut self.world, &self.resources))
    }

    fn change_components(&mut self) -> Result<(), Error> {
        let has_changes =
            || Split::vote(self.split(), Population::of(&self.world).has_component_changes());
        if !(self.has_optional && catch(|| Ok(has_changes()))?) {
            return Ok(());
        }
        self.settle(|_, world| {
            Population::change_components(world);
            Ok(())
        })
    }

    fn settle(
        &mut self,
        how: fn(&mut Settler, &mut World) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some(migration) = &mut self.migration {
            migration.is_scattered = true;
        }
        timed(SETTLE, &mut self.settling, || how(&mut self.settler, &mut self.world)).map_err(
            |error| error.within(format!("settling births and deaths {}", moment(&self.context))),
        )
    }

    fn finish_step(&mut self) -> Result<(), Error> {
        let step = self.context.step();
        if self.shuffles {
            self.reorderer.shuffle(&mut self.world, Key::new(step));
        } else if step.is_multiple_of(STEPS_BETWEEN_SORTS) {
            self.migrate(true)?;
            timed(SORT_ROWS, &mut self.sorting, || {
                self.reorderer.sort_by_place(&mut self.world);
                Ok(())
            })?;
        }
        for nth in 0..self.stop_conditions.len() {
            self.migrate_for(|sim| &sim.stop_conditions[nth].task.access)?;
            let holds = self.stop_conditions[nth].run(&mut self.world, &mut self.upkeep.indexes);
            let holds = holds.and_then(|holds| {
                Split::agreed(self.split(), holds, |&holds| (holds == Some(true)).into())
            });
            let place = || format!("the stop condition {}", moment(&self.context));
            self.stopped |= holds.map_err(|error| error.within(place()))? == Some(true);
        }
        for roster in &Population::of(&self.world).rosters {
            tracing::trace!(target: "krab", plot = roster.name, value = roster.living_everywhere());
        }
        tracing::trace!(target: "krab", frame = step);
        Ok(())
    }
}

fn hash_now(world: &mut World, resources: &Resources) -> Result<StateHash, Error> {
    catch(|| {
        Population::empty_cradles(world);
        state_hash(world, resources)
    })
}

fn try_map<A, B>(
    items: Vec<A>,
    convert: impl FnMut(A) -> Result<B, Error>,
) -> Result<Vec<B>, Error> {
    items.into_iter().map(convert).collect()
}
