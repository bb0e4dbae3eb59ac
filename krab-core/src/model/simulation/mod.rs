//! A built model: step it, and look at it.

mod build;
mod changes;
mod initializer;
mod look_input;
mod profile;
mod ranks;
mod reports;
mod step;
mod stored;
mod view;
mod warnings;

use std::any::{Any, TypeId};
use std::ops::ControlFlow;
use std::sync::Arc;

use bevy_ecs::world::World;

pub(crate) use self::changes::NextChange;
pub use self::changes::declaration_version;
pub use self::initializer::{InitialState, Initializer, Progress};
pub use self::look_input::{Awake, LookInput};
use self::profile::Times;
pub use self::profile::{Profile, profile_of};
use self::ranks::Command;
pub use self::ranks::follow;
pub use self::reports::{
    distribution_names, distribution_rows, distribution_tables, has_counters, with_counters_at_zero,
};
pub use self::stored::{
    calendar_of, constants_of, metric_columns, progress, reads_size, save, tables, warn,
};
pub use self::view::{SimulationView, view_of};
use self::warnings::PositionsChecked;
use super::distribution::{Distribution, DistributionKind};
use crate::base::{Error, Metric, Pool, Stopwatch, catch, suggest};
use crate::context::Context;
use crate::distributed::Migration;
use crate::encoding::{Hasher, StateHash};
use crate::lifecycle::{Population, Reorderer, Settler};
use crate::messaging::DueEvent;
use crate::schedule::{
    BoxedSystem, Maintenance, Phase, ReadOnlyRunner, Rule, SystemRunner, boxed_with, describe_step,
};
use crate::snapshot::StateRegistry;
use crate::storage::Kind;

/// What profiles call the sorting of rows by position.
const SORT_ROWS: &str = "sort rows";

/// A callback that gets the name of each phase that has run, and may ask for the state hash.
pub(crate) type PhaseWatcher<'a> =
    dyn FnMut(&str, &mut HashNow<'_>) -> Result<(), Error> + Send + 'a;
/// Computes the state hash.
pub(crate) type HashNow<'a> = dyn FnMut() -> Result<StateHash, Error> + 'a;

type AfterStep<'a> = dyn FnMut(&mut Simulation) -> Result<ControlFlow<()>, Error> + Send + 'a;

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
#[doc(alias = "SimState")]
pub struct Simulation {
    world: World,
    context: Arc<Context>,
    pool: Pool,
    phases: Vec<Phase>,
    handlers: Vec<Phase>,
    /// Finds the next event, if the model has any.
    next_due: Option<SystemRunner<Option<DueEvent>>>,
    maintenance: Maintenance,
    metrics: Vec<(String, bool, ReadOnlyRunner<Metric>)>,
    distributions: Vec<(String, DistributionKind, ReadOnlyRunner<Distribution>)>,
    stop_conditions: Vec<ReadOnlyRunner<bool>>,
    registry: StateRegistry,
    settler: Settler,
    reorderer: Reorderer,
    /// Whether rows are shuffled after each step, for `--check`, in place of the periodic sort.
    shuffles_rows: bool,
    times: Times,
    /// `None` unless the world is split over ranks.
    migration: Option<Migration>,
    /// Whether another rank has asked for the run to be broken off.
    is_interrupted: bool,
    agent_steps: u64,
    stopped: bool,
    failure: Option<Error>,
    warnings: Vec<String>,
    positions_checked: PositionsChecked,
    pub(super) next_change: Option<NextChange>,
    declaration_version: u64,
    reads_size: bool,
}

impl Simulation {
    /// Makes one step, unless the model has stopped itself.
    #[doc(alias("go", "tick"))]
    pub fn step(&mut self) -> Result<(), Error> {
        self.run(1)
    }

    /// Makes `steps` more steps, or fewer if the model stops itself.
    #[doc(alias("run_model", "doLoop"))]
    pub fn run(&mut self, steps: u64) -> Result<(), Error> {
        self.run_with(steps, |_| Ok(ControlFlow::Continue(())))
    }

    /// Like [`run`](Self::run), and calls `after_step` after each step. If `after_step` returns
    /// `Break`, the run ends there.
    pub fn run_with(
        &mut self,
        steps: u64,
        mut after_step: impl FnMut(&mut Self) -> Result<ControlFlow<()>, Error> + Send,
    ) -> Result<(), Error> {
        self.run_steps(steps, &mut after_step)
    }

    /// Not generic, so that it is not compiled with each model.
    fn run_steps(&mut self, steps: u64, after_step: &mut AfterStep<'_>) -> Result<(), Error> {
        self.in_pool(|sim| {
            for _ in 0..steps {
                sim.make_due_changes()?;
                if sim.stopped {
                    break;
                }
                sim.step_watched(&mut |_, _| Ok(()))?;
                if after_step(sim)?.is_break() || sim.is_interrupted {
                    break;
                }
            }
            Ok(())
        })
    }

    /// How many steps have been made.
    #[doc(alias("ticks", "getSteps"))]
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

    /// Warnings about data that was left out, merged or filled in when the initial files were read, and
    /// about likely mistakes in the model. Steps, state hashes and written tables may add to them.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// How many threads it runs on.
    pub fn threads(&self) -> usize {
        self.pool.threads()
    }

    /// How many agents are alive, of all kinds.
    pub fn agent_count(&self) -> usize {
        Population::try_of(&self.world).map_or(0, Population::all_living)
    }

    /// How many agents of kind `K` are alive; 0 if the model has no such kind.
    #[doc(alias = "count")]
    pub fn population<K: Kind>(&self) -> usize {
        let Some(population) = Population::try_of(&self.world) else { return 0 };
        population.store.position(TypeId::of::<K>()).map_or(0, |kind| population.living(kind))
    }

    /// Runs a function that takes the same parameters as a phase but only reads, and gives its result.
    /// A closure must own what it captures.
    pub fn inspect<T: Send + 'static, M>(
        &mut self,
        rule: impl Rule<M, Output = T>,
    ) -> Result<T, Error> {
        // The result is boxed, so that the rest need not be compiled for each `T`.
        let result = self.inspect_any(boxed_with(rule.system(), |result| {
            Box::new(result) as Box<dyn Any + Send>
        }))?;
        Ok(*result.downcast().expect("it was boxed above"))
    }

    fn inspect_any(
        &mut self,
        system: BoxedSystem<Box<dyn Any + Send>>,
    ) -> Result<Box<dyn Any + Send>, Error> {
        self.require_single_process()?;
        self.in_pool(|Self { world, maintenance, context, .. }| {
            let observer = ReadOnlyRunner::new(system, world, &maintenance.indexes);
            let result =
                observer.and_then(|mut observer| observer.run(world, &mut maintenance.indexes));
            let result = result
                .and_then(|result| result.ok_or_else(|| Error::model("a parameter skipped it")));
            result
                .map_err(|error| error.within(format!("the inspection {}", describe_step(context))))
        })
    }

    /// Computes the metric of this name.
    #[doc(alias = "reporter")]
    pub fn metric(&mut self, name: &str) -> Result<Metric, Error> {
        self.in_pool(|sim| {
            let Some(index) = sim.metrics.iter().position(|(known, ..)| known == name) else {
                let hint = suggest(name, sim.metrics.iter().map(|(name, ..)| name.as_str()));
                return Err(Error::input(format!("there is no metric `{name}`; {hint}")));
            };
            sim.broadcast(|| Command::Metric(name.to_owned()))?;
            sim.metric_at(index)
        })
    }

    fn metric_at(&mut self, index: usize) -> Result<Metric, Error> {
        self.migrate_for(|sim| &sim.metrics[index].2.runner.access)?;
        let (name, _, metric) = &mut self.metrics[index];
        let value = metric
            .run(&mut self.world, &mut self.maintenance.indexes)
            .map(|value| value.unwrap_or(Metric::Undefined));
        let value = value.and_then(|value| {
            self.context
                .ranks()
                .require_agreement(&|| Hasher::of(0, &value.to_string()))
                .map(|()| value)
        });
        value.map_err(|error| {
            error.within(format!("metric `{name}` {}", describe_step(&self.context)))
        })
    }

    /// Computes all metrics, in the order declared.
    pub fn metrics(&mut self) -> Result<Vec<(String, Metric)>, Error> {
        let names: Vec<_> = self.metrics.iter().map(|(name, ..)| name.clone()).collect();
        self.in_pool(|sim| try_map(names, |name| sim.metric(&name).map(|value| (name, value))))
    }

    /// A hash of all state: the step, the agents with their ids, the layers, networks,
    /// resources and counters, and the mail and events that wait.
    pub fn state_hash(&mut self) -> Result<StateHash, Error> {
        self.in_pool(|sim| {
            let stopwatch = Stopwatch::start();
            sim.broadcast(|| Command::Hash)?;
            let hash = hash_now(&mut sim.world, &sim.registry);
            sim.warn_of_agents_outside();
            sim.times.hash = sim.times.hash + stopwatch.elapsed();
            hash
        })
    }

    pub(crate) fn in_pool<T: Send>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None => self.pool.clone().enter(|| {
                // Assigning the sum, and not adding to it, counts nested calls once.
                let (before, stopwatch) = (self.times.in_pool, Stopwatch::start());
                let outcome = work(self);
                self.times.in_pool = before + stopwatch.elapsed();
                outcome
            }),
        }
    }
}

fn hash_now(world: &mut World, registry: &StateRegistry) -> Result<StateHash, Error> {
    catch(|| {
        Population::flush_staged_spawns(world);
        registry.hash(world)
    })
}

fn try_map<A, B>(
    items: Vec<A>,
    convert: impl FnMut(A) -> Result<B, Error>,
) -> Result<Vec<B>, Error> {
    items.into_iter().map(convert).collect()
}
