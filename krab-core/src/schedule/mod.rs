//! Runs a model's phases in order, and keeps the spaces they read up to date.

mod index;
mod order;
mod remedy;
mod rule;
mod task;

use std::time::Duration;

use bevy_ecs::world::World;

pub(crate) use self::index::{Index, IndexPlan};
pub(crate) use self::order::{PhasePlan, Placement, in_running_order};
pub(crate) use self::rule::heeded;
pub use self::rule::{Outcome, Rule};
pub(crate) use self::task::{Observer, Task, timed};
use crate::base::{Error, Key, first_of};
use crate::context::Context;
use crate::lifecycle::{Books, Population};
use crate::model::Steps;
use crate::storage::Roster;

/// The framework's own systems, which run before and after those of the model.
pub(crate) struct Upkeep {
    pub(crate) indexes: Vec<Index>,
    /// They deal with the requests and the dead of each phase.
    pub(crate) clerks: Vec<Task<()>>,
    /// The time that the clerks and changes of components have taken.
    pub(crate) spent: Duration,
}

/// What profiles call the work of the clerks.
pub(crate) const REQUESTS: &str = "deliver requests";

/// A named system that may change the state: a phase, or the handler of an event.
pub(crate) struct Phase {
    pub(crate) name: String,
    key: Key,
    pub(crate) steps: Steps,
    pub(crate) task: Task<()>,
    has_scene: bool,
    /// The indexes it reads.
    needs: Vec<usize>,
    /// The indexes whose sources it may write.
    outdates: Vec<usize>,
    pub(crate) spent: Duration,
    /// For each kind when the phase began: its head count, less the births of scenes.
    tallies: Vec<usize>,
}

impl Phase {
    pub(crate) fn new(
        plan: PhasePlan,
        world: &mut World,
        indexes: &[Index],
    ) -> Result<Self, Error> {
        let task = Task::new(plan.system, world)
            .map_err(|e| e.within(format!("phase `{}`", plan.name)))?;
        let outdates = (0..indexes.len()).filter(|&i| indexes[i].is_outdated_by(&task)).collect();
        Ok(Self {
            key: Key::new(0).then_name(&plan.name),
            name: plan.name,
            steps: plan.steps,
            has_scene: !task.access.is_exclusive()
                && task.may_write(world.register_component::<Books>()),
            needs: Index::read_by(&task, indexes),
            outdates,
            task,
            spent: Duration::ZERO,
            tallies: Vec::new(),
        })
    }

    /// Runs it as the phase numbered `place`, or as the handler of the event numbered `sequence`.
    pub(crate) fn run(
        &mut self,
        place: usize,
        sequence: Option<u64>,
        world: &mut World,
        context: &Context,
        upkeep: &mut Upkeep,
    ) -> Result<(), Error> {
        let key = sequence.map_or(self.key, |sequence| self.key.then(sequence));
        let outcome = self.prepare(world, &mut upkeep.indexes).and_then(|()| {
            context.begin_phase(key);
            timed(&self.name, &mut self.spent, || self.task.run_as_phase(world))
        });
        context.end_phase();
        let outcome = outcome.and_then(|()| upkeep.run_clerks(world));
        outcome.map_err(|error| match sequence {
            None => error.within(format!("phase `{}` {}", self.name, moment(context))),
            Some(_) => error.within(format!("event `{}` at time {}", self.name, context.time())),
        })?;
        self.count_deaths(place, Population::of_mut(world));
        self.outdates.iter().for_each(|&i| upkeep.indexes[i].outdate(&self.name));
        Ok(())
    }

    fn prepare(&mut self, world: &mut World, indexes: &mut [Index]) -> Result<(), Error> {
        if !self.has_scene || !self.needs.is_empty() {
            Population::empty_cradles(world);
        }
        self.needs.iter().try_for_each(|&i| indexes[i].refresh(world))?;
        self.tallies.clear();
        self.tallies.extend(Population::of(world).rosters.iter().map(tally));
        Ok(())
    }

    fn count_deaths(&mut self, place: usize, population: &mut Population) {
        for (roster, deaths) in population.rosters.iter_mut().zip(&mut self.tallies) {
            // An agent that is put together by hand would make this negative.
            *deaths = (deaths.wrapping_sub(tally(roster)) as isize).max(0) as usize;
            first_of(&mut roster.this_step.deaths, place + 1)[place] += *deaths;
        }
        population.departed.clear();
        if !self.has_scene {
            population
                .stage
                .forget_after(|id| self.task.may_write(id), |kind| self.tallies[kind] > 0);
        }
    }
}

/// A number that only deaths change during a phase.
fn tally(roster: &Roster) -> usize {
    roster.living().wrapping_sub(roster.this_step.births)
}

impl Upkeep {
    pub(crate) fn run_clerks(&mut self, world: &mut World) -> Result<(), Error> {
        if self.clerks.is_empty() {
            return Ok(());
        }
        let run_all = || self.clerks.iter_mut().try_for_each(|clerk| clerk.run(world).map(drop));
        timed(REQUESTS, &mut self.spent, run_all)
    }
}

/// When something happened, for messages.
pub(crate) fn moment(context: &Context) -> String {
    match context.step() {
        0 => "in set-up".to_owned(),
        step => format!("at step {step}"),
    }
}
