//! Settling, which ends each step: newborns get ids and rows, and the dead give up their rows.

use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::world::World;

use super::buffer::BufferSource;
use super::newborns::{BufferedNewborns, SpawnSteps};
use super::numbering::{BirthNumbering, NewIds};
use super::population::{Population, Turnover};
use crate::base::{Error, catch, lock};
use crate::storage::{Kind, RowRecycler};

/// Settles births and deaths, and keeps the scratch space for it between steps.
#[derive(Default)]
pub(crate) struct Settler {
    numbering: BirthNumbering,
    /// One for each kind, in the order declared.
    kinds: Vec<(RowRecycler, SpawnSteps)>,
}

impl Settler {
    pub(crate) fn add_kind<K: Kind>(&mut self) {
        self.kinds.push((RowRecycler::default(), SpawnSteps::of::<K>()));
    }

    pub(crate) fn settle(&mut self, world: &mut World) -> Result<(), Error> {
        Population::flush_staged_spawns(world);
        // Caught here, so that a birth hook that panics leaves the population in its world.
        Population::edit(world, |population, world| {
            catch(|| {
                self.recycle_rows(population, world);
                // bevy logs each despawn until it is told to forget.
                world.clear_trackers();
                population.share_turnover();
                Ok(())
            })
        })
    }

    fn recycle_rows(&mut self, population: &mut Population, world: &mut World) {
        let Population { context, store, counts, births, .. } = population;
        let mut pending = std::mem::take(&mut *lock(&births.filled));
        let parentless = births.parentless.swap(0, Relaxed);
        let ids =
            &self.numbering.number(&mut pending, parentless, &mut store.next_id, context.ranks());
        for (((recycler, steps), kind_table), counts) in
            self.kinds.iter_mut().zip(store.kinds_mut()).zip(counts)
        {
            let count = std::mem::take(counts.pending_births.get_mut());
            if count > 0 || kind_table.dead().count() > 0 {
                let mut newborns =
                    BufferedNewborns { steps: *steps, count, pending: &mut pending, ids };
                recycler.recycle(world, kind_table, &mut newborns);
            }
            counts.this_step.births += count;
            std::mem::swap(&mut counts.this_step, &mut counts.last_step);
            counts.this_step.births = 0;
            counts.this_step.deaths.clear();
        }
        // In reverse, so that each pass of the next step gets the buffers it has grown.
        for mut emptied in pending.drain(..).rev() {
            emptied.buffers.iter_mut().for_each(|buffer| buffer.parents.clear());
            lock(births.spare_buffers(emptied.source)).push(emptied.buffers);
        }
        *lock(&births.filled) = pending;
    }

    /// Frees the rows that are flagged as dead, in the middle of a step. Newborns go on waiting.
    pub(crate) fn remove_dead_rows(&mut self, world: &mut World) {
        Population::edit(world, |population, world| {
            for ((recycler, steps), kind_table) in
                self.kinds.iter_mut().zip(population.store.kinds_mut())
            {
                if kind_table.dead().count() > 0 {
                    let ids = &NewIds::default();
                    let mut none =
                        BufferedNewborns { steps: *steps, count: 0, pending: &mut [], ids };
                    recycler.recycle(world, kind_table, &mut none);
                }
            }
        });
        world.clear_trackers();
    }

    /// Notes that agents have changed ranks. A parent's later births in this step must get later
    /// ids than its earlier births, though the later ones wait on another rank.
    pub(crate) fn note_migration(&mut self, population: &Population) {
        let pending = lock(&population.births.filled);
        let births =
            pending.iter().flat_map(|pass| &pass.buffers).map(|buffer| buffer.parents.len());
        self.numbering.migrations.push(births.sum());
    }

    /// Settles a set-up phase, which counts as no step and whose buffers no step will need.
    pub(crate) fn settle_setup(&mut self, world: &mut World) -> Result<(), Error> {
        self.settle(world)?;
        let population = Population::of_mut(world);
        lock(population.births.spare_buffers(BufferSource::Spawner)).clear();
        population.counts.iter_mut().for_each(|counts| counts.last_step = Turnover::default());
        Ok(())
    }
}
