//! One step: its events, its phases, settling, and the stop conditions.

use bevy_ecs::world::World;

use super::profile::STOP_CONDITIONS;
use super::ranks::Command;
use super::{PhaseWatcher, SORT_ROWS, Simulation, hash_now};
use crate::base::{Error, Key, Stopwatch, catch, timed};
use crate::lifecycle::{Population, Settler};
use crate::messaging::{DueEvent, Queue};
use crate::schedule::{SETTLE, describe_step};

/// What `--check` calls the events of a step.
const EVENTS: &str = "its events";

/// Agents wander and newborns take any free row, so rows are sorted by position again this often.
pub(super) const STEPS_BETWEEN_SORTS: u64 = 24;

impl Simulation {
    pub(crate) fn step_watched(&mut self, watcher: &mut PhaseWatcher<'_>) -> Result<(), Error> {
        self.try_step(watcher).inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn try_step(&mut self, watcher: &mut PhaseWatcher<'_>) -> Result<(), Error> {
        self.broadcast(|| Command::Step)?;
        self.context.begin_step();
        let step = self.context.step();
        self.agent_steps += Population::of(&self.world).all_living() as u64;
        self.handle_events(watcher)?;
        for phase_index in 0..self.phases.len() {
            if self.phases[phase_index].steps.include(step) {
                self.migrate_for(|sim| &sim.phases[phase_index].runner.access)?;
                self.phases[phase_index].run(
                    phase_index,
                    None,
                    &mut self.world,
                    &self.context,
                    &mut self.maintenance,
                )?;
                self.change_components()?;
                self.note_moves_by(phase_index);
                let name = &self.phases[phase_index].name;
                watcher(name, &mut || hash_now(&mut self.world, &self.registry))?;
            }
        }
        self.settle(Settler::settle)?;
        watcher(SETTLE, &mut || hash_now(&mut self.world, &self.registry))?;
        self.finish_step()
    }

    fn handle_events(&mut self, watcher: &mut PhaseWatcher<'_>) -> Result<(), Error> {
        if self.next_due.is_none() {
            return Ok(());
        }
        let (stopwatch, before) = (Stopwatch::start(), self.time_in_handlers());
        self.run_handlers()?;
        self.warnings.extend(self.world.resource_mut::<Queue>().warning.take());
        self.times.event_queue =
            self.times.event_queue + stopwatch.elapsed() - (self.time_in_handlers() - before);
        // Once after all events and not after each, as it takes time for every agent of the model.
        self.change_components()?;
        watcher(EVENTS, &mut || hash_now(&mut self.world, &self.registry))
    }

    fn run_handlers(&mut self) -> Result<(), Error> {
        let Some(next_due) = &mut self.next_due else { return Ok(()) };
        let (world, context) = (&mut self.world, &*self.context);
        let when = |error: Error| error.within(describe_step(context));
        let mut any_handled = false;
        while let Some(DueEvent { handler, sequence }) =
            next_due.run(world).map_err(when)?.flatten()
        {
            any_handled = true;
            let phase_index = self.phases.len() + handler;
            self.handlers[handler].run(
                phase_index,
                Some(sequence),
                world,
                context,
                &mut self.maintenance,
            )?;
        }
        if any_handled {
            self.maintenance.run_request_handlers(world, context).map_err(when)?;
        }
        context.set_time(context.step() as f64);
        Ok(())
    }

    pub(super) fn change_components(&mut self) -> Result<(), Error> {
        if !catch(|| Ok(Population::of(&self.world).has_component_changes()))? {
            return Ok(());
        }
        self.settle(|_, world| {
            Population::change_components(world);
            Ok(())
        })
    }

    pub(super) fn settle(
        &mut self,
        how: fn(&mut Settler, &mut World) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.note_new_agents();
        timed(SETTLE, &mut self.times.settle, || how(&mut self.settler, &mut self.world)).map_err(
            |error| {
                error.within(format!("settling births and deaths {}", describe_step(&self.context)))
            },
        )
    }

    pub(super) fn finish_step(&mut self) -> Result<(), Error> {
        let step = self.context.step();
        if self.shuffles_rows {
            self.reorderer.shuffle(&mut self.world, Key::new(step));
        } else if step.is_multiple_of(STEPS_BETWEEN_SORTS) {
            self.migrate(true)?;
            timed(SORT_ROWS, &mut self.times.sort, || {
                self.reorderer.sort_by_place(&mut self.world);
                Ok(())
            })?;
        }
        for nth in 0..self.stop_conditions.len() {
            self.migrate_for(|sim| &sim.stop_conditions[nth].runner.access)?;
            let (condition, mut holds) = (&mut self.stop_conditions[nth], false);
            let outcome = condition.refresh_indexes(&mut self.world, &mut self.maintenance.indexes);
            let test =
                || condition.runner.run(&mut self.world).map(|out| holds = out == Some(true));
            let outcome = outcome
                .and_then(|()| timed(STOP_CONDITIONS, &mut self.times.stop_conditions, test))
                .and_then(|()| self.context.ranks().require_agreement(&|| holds.into()));
            let location = || format!("the stop condition {}", describe_step(&self.context));
            outcome.map_err(|error| error.within(location()))?;
            self.stopped |= holds;
        }
        let population = Population::of(&self.world);
        for (kind, kind_table) in population.store.kinds().iter().enumerate() {
            tracing::trace!(target: "krab", plot = kind_table.name(), value = population.living(kind));
        }
        tracing::trace!(target: "krab", frame = step);
        Ok(())
    }
}
