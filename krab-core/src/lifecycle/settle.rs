//! The end of a step: newborns get ids and rows, and the dead give theirs up.

use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::world::World;

use super::numbering::{NewIds, Numbering};
use super::population::Population;
use crate::base::{Error, catch, lock};
use crate::storage::AnyNursery;

/// Settles births and deaths, and keeps the scratch space for it between steps.
#[derive(Default)]
pub(crate) struct Settler {
    numbering: Numbering,
    /// One for each kind, in the order of the rosters.
    pub(crate) nurseries: Vec<Box<dyn AnyNursery>>,
}

impl Settler {
    pub(crate) fn settle(&mut self, world: &mut World) -> Result<(), Error> {
        Population::empty_cradles(world);
        // Caught here, so that a birth hook that panics leaves the population in its world.
        Population::edit(world, |population, world| {
            catch(|| {
                let mut pending = std::mem::take(&mut *lock(&population.pending));
                let parentless = population.parentless.swap(0, Relaxed);
                let ids = self.numbering.number(
                    &mut pending,
                    parentless,
                    &mut population.next_id,
                    population.context.split(),
                );
                for (nursery, roster) in self.nurseries.iter_mut().zip(&mut population.rosters) {
                    let births = std::mem::take(roster.expected.get_mut());
                    if births > 0 || roster.dead.count() > 0 {
                        nursery.settle(world, roster, births, &mut pending, &ids);
                    }
                    roster.this_step.births += births;
                    std::mem::swap(&mut roster.this_step, &mut roster.last_step);
                    roster.this_step.births = 0;
                    roster.this_step.deaths.clear();
                }
                // In reverse, so that each pass of the next step gets the buffers it has grown.
                for mut emptied in pending.drain(..).rev() {
                    emptied.batches.iter_mut().for_each(|batch| batch.parents.clear());
                    lock(population.spare_batches(emptied.origin)).push(emptied.batches);
                }
                *lock(&population.pending) = pending;
                // bevy logs each despawn until it is told to forget.
                world.clear_trackers();
                population.add_up_turnover();
                Ok(())
            })
        })
    }

    /// Frees the rows that are marked dead, in the middle of a step. Newborns go on waiting.
    pub(crate) fn remove_the_dead(&mut self, world: &mut World) {
        Population::edit(world, |population, world| {
            for (nursery, roster) in self.nurseries.iter_mut().zip(&mut population.rosters) {
                if roster.dead.count() > 0 {
                    nursery.settle(world, roster, 0, &mut [], &NewIds::default());
                }
            }
        });
        world.clear_trackers();
    }

    /// From here on, a parent may give birth on another rank than earlier in the step.
    pub(crate) fn note_migration(&mut self, population: &Population) {
        let pending = lock(&population.pending);
        let births = pending.iter().flat_map(|pass| &pass.batches).map(|batch| batch.parents.len());
        self.numbering.migrations.push(births.sum());
    }

    /// Settles a set-up phase, which counts as no step and whose buffers no step will need.
    pub(crate) fn settle_setup(&mut self, world: &mut World) -> Result<(), Error> {
        self.settle(world)?;
        Population::edit(world, |population, _| {
            lock(&population.spare_spawner_batches).clear();
            population.rosters.iter_mut().for_each(|roster| roster.last_step = Default::default());
        });
        Ok(())
    }
}
