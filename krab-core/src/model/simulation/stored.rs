//! What tables and checkpoints take from a simulation between steps.

use bevy_ecs::world::World;

use super::Simulation;
use super::initializer::Progress;
use super::ranks::Command;
use crate::base::{Calendar, Data, Error, catch};
use crate::encoding::Sink;
use crate::lifecycle::Population;
use crate::messaging::last_rows;
use crate::snapshot::StateTable;

/// The tables that the model declares, in the order declared.
pub fn tables(sim: &Simulation) -> Vec<StateTable> {
    sim.registry.tables(&sim.world)
}

/// Gives `sink` the rows of the table with this index among [`tables`]: for a log, the rows of the
/// last step.
pub fn save(sim: &mut Simulation, table: usize, sink: &mut Sink<'_>) -> Result<(), Error> {
    sim.in_pool(|sim| {
        sim.broadcast(|| Command::Save(table))?;
        if sim.registry.adapter(table).is_kind() {
            sim.warn_of_agents_outside();
        }
        catch(|| {
            sim.registry.adapter(table).save(&sim.world, sink);
            Ok(())
        })
    })
}

/// How far the run has come. An error if the world holds state that is in no table.
pub fn progress(sim: &Simulation) -> Result<Progress, Error> {
    sim.failure.clone().map_or(Ok(()), Err)?;
    let population = Population::of(&sim.world);
    sim.registry.refuse_undeclared(&sim.world)?;
    Ok(Progress {
        step: sim.steps_done(),
        next_id: population.store.next_id,
        agent_steps: sim.agent_steps,
    })
}

/// The world, for reading its constants. Unlike a [view](super::view_of), it is there in a split world too.
pub fn constants_of(sim: &Simulation) -> &World {
    &sim.world
}

/// The run's calendar, if it has a start date.
pub fn calendar_of(sim: &Simulation) -> Option<Calendar> {
    sim.context.calendar()
}

/// The name of each metric, and whether its values are whole numbers.
pub fn metric_columns(sim: &Simulation) -> Vec<(String, bool)> {
    sim.metrics.iter().map(|(name, is_whole, _)| (name.clone(), *is_whole)).collect()
}

impl Simulation {
    /// Makes the logs keep each step's rows until the next step, for [`logged`](Self::logged).
    pub fn keep_logs(&mut self) -> Result<(), Error> {
        self.in_pool(|sim| {
            sim.context.keep_logs();
            sim.broadcast(|| Command::KeepLogs)
        })
    }

    /// The rows that the last step, or the set-up, has added to the log of `T`.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// #[derive(Data, Debug, PartialEq)]
    /// struct Tick(u64);
    ///
    /// let tick = |mut log: Log<Tick>, clock: Res<Clock>| log.push(Tick(clock.step()));
    /// let mut sim = Model::new("clock", move |sim, _: &NoParams| {
    ///     sim.log::<Tick>("ticks").phase("tick", tick);
    /// })
    /// .build()?;
    /// sim.keep_logs()?;
    /// sim.run(3)?;
    /// assert!(sim.logged::<Tick>()?.eq([&Tick(3)]));
    /// # Ok::<(), krab::Error>(())
    /// ```
    pub fn logged<T: Data>(&self) -> Result<impl ExactSizeIterator<Item = &T>, Error> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.require_single_process()?;
        last_rows(&self.world)
    }
}

/// Adds to [`Simulation::warnings`].
pub fn warn(sim: &mut Simulation, warning: String) {
    sim.warnings.push(warning);
}

/// Whether the model reads its sizes. If it does not, NUM_AGENTS has no effect.
pub fn reads_size(sim: &Simulation) -> bool {
    sim.reads_size
}
