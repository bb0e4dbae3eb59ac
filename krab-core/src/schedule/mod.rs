//! Runs a model's phases in order, and keeps the spaces they read up to date.

mod index;
mod order;
mod task;

use std::time::Duration;

use bevy_ecs::world::World;

pub(crate) use self::index::{Index, IndexPlan};
pub(crate) use self::order::{PhasePlan, Placement, in_running_order};
pub(crate) use self::task::{Observer, Task, timed};
use crate::agents::population::Population;
use crate::agents::roster::Roster;
use crate::context::Context;
use crate::error::Error;
use crate::parallel::first_of;
use crate::random::Key;

/// A named system that may change the state.
pub(crate) struct Phase {
    pub(crate) name: String,
    key: Key,
    pub(crate) every: u64,
    task: Task<()>,
    /// The indexes it reads.
    needs: Vec<usize>,
    /// The indexes whose sources it may write.
    outdates: Vec<usize>,
    pub(crate) spent: Duration,
    /// Each kind's head count when the phase began.
    living_before: Vec<usize>,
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
            every: plan.every,
            needs: Index::read_by(&task, indexes),
            outdates,
            task,
            spent: Duration::ZERO,
            living_before: Vec::new(),
        })
    }

    /// Runs it as the phase numbered `place`.
    pub(crate) fn run(
        &mut self,
        place: usize,
        world: &mut World,
        context: &Context,
        indexes: &mut [Index],
    ) -> Result<(), Error> {
        let outcome =
            self.needs.iter().try_for_each(|&i| indexes[i].refresh(world)).and_then(|()| {
                self.living_before.clear();
                self.living_before.extend(Population::of(world).rosters.iter().map(Roster::living));
                context.begin_phase(self.key);
                timed(&self.name, &mut self.spent, || self.task.run_as_phase(world))
            });
        context.end_phase();
        outcome
            .map_err(|error| error.within(format!("phase `{}` {}", self.name, moment(context))))?;

        Population::edit(world, |population, _| {
            for (roster, before) in population.rosters.iter_mut().zip(&self.living_before) {
                let deaths = before.saturating_sub(roster.living());
                first_of(&mut roster.this_step.deaths, place + 1)[place] = deaths;
            }
        });
        self.outdates.iter().for_each(|&i| indexes[i].outdate(&self.name));
        Ok(())
    }
}

/// When something happened, for messages.
pub(crate) fn moment(context: &Context) -> String {
    match context.step() {
        0 => "in set-up".to_owned(),
        step => format!("at step {step}"),
    }
}
