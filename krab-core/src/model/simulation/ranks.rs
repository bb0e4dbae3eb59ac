//! A simulation that is split over ranks. Rank 0 is used like any other simulation, and tells the
//! rest what it is about to do, so that they do their part of it.

use std::ops::ControlFlow;
use std::sync::Arc;

use bevy_ecs::system::SystemAccess;
use serde::{Deserialize, Serialize};

use super::{Simulation, stored};
use crate::base::{Error, catch};
use crate::context::{Split, unsplittable};
use crate::distributed::{Migration, Plan, Topic};
use crate::schedule::{Phase, moment, timed};

/// What profiles call the moving of agents and bands.
pub(crate) const MIGRATE: &str = "migrate";

#[derive(Serialize, Deserialize)]
pub(crate) enum Command {
    Step,
    Metric(String),
    Hash,
    Save(usize),
    KeepLogs,
    /// From the others, who wait for a command: whether they wish the run to end.
    Waiting(bool),
}

/// Does on a rank other than 0 whatever that one does, until it concludes the job.
///
/// If `wish` breaks, rank 0 breaks its run off after a step.
pub fn follow(
    sim: &mut Simulation,
    wish: impl Fn() -> ControlFlow<()> + Sync,
) -> Result<(), Error> {
    let context = sim.context.clone();
    let split = context.split().expect("only a split simulation has followers");
    let outcome = sim.in_pool(|sim| {
        loop {
            let waiting = Command::Waiting(wish().is_break());
            match catch(|| Ok(split.share(Topic::Command, &waiting).swap_remove(0)))? {
                Command::Step => sim.step_watched(&mut |_, _| Ok(()))?,
                Command::Metric(name) => _ = sim.metric(&name)?,
                Command::Hash => _ = sim.state_hash()?,
                Command::Save(piece) => stored::save(sim, piece, &mut drop)?,
                Command::KeepLogs => sim.keep_logs()?,
                Command::Waiting(_) => {
                    return Err(Error::model("rank 0 must lead, and not follow"));
                }
            }
        }
    });
    split.team.verdict().cloned().unwrap_or(outcome)
}

impl Simulation {
    /// Refuses a model that cannot be split, given the systems of its set-up.
    pub(crate) fn prepare_split(&mut self, plan: Plan, setups: &[Phase]) -> Result<(), Error> {
        let Some(split) = self.context.split() else { return Ok(()) };
        catch(|| {
            let indexes = self.upkeep.indexes.iter().map(|index| index.resource).collect();
            let migration = Migration::new(plan, split, indexes, &self.resources, &mut self.world);
            for phase in setups.iter().chain(&self.phases) {
                migration.require_splittable(
                    &format!("its phase `{}`", phase.name),
                    &phase.task.access,
                    phase.task.has_commands(),
                );
            }
            let metrics = self
                .metrics
                .iter()
                .map(|(name, _, metric)| (format!("its metric `{name}`"), &metric.task.access));
            let conditions = self
                .stop_conditions
                .iter()
                .map(|one| ("its stop condition".to_owned(), &one.task.access));
            metrics
                .chain(conditions)
                .for_each(|(name, access)| migration.require_splittable(&name, access, false));
            migration.fit_layers(&mut self.world, &split.bands());
            self.migration = Some(migration);
            Ok(())
        })
    }

    /// A metric that cannot be split must not wait for the end of the run to say so.
    pub(crate) fn try_metrics_if_split(&mut self) -> Result<(), Error> {
        let count = if self.migration.is_some() { self.metrics.len() } else { 0 };
        let tried = (0..count).try_for_each(|place| self.metric_at(place).map(drop));
        tried.map_err(|error| error.within("a split run tries its metrics at the start"))
    }

    /// On rank 0 of a split simulation, tells the others what comes next.
    pub(crate) fn announce(&mut self, command: impl FnOnce() -> Command) -> Result<(), Error> {
        let Some(split) = self.context.split().filter(|split| split.rank() == 0) else {
            return Ok(());
        };
        let replies = catch(|| Ok(split.share(Topic::Command, &command())))?;
        self.is_asked_to_end |= replies.iter().any(|reply| matches!(reply, Command::Waiting(true)));
        Ok(())
    }

    /// The other ranks cannot be told to run a closure.
    pub(crate) fn require_whole(&self) -> Result<(), Error> {
        catch(|| {
            self.migration.as_ref().map_or(Ok(()), |_| unsplittable("it is inspected or drawn", ""))
        })
    }

    /// Moves agents between ranks, if the system with this `access` needs them at home.
    #[inline]
    pub(crate) fn migrate_for(
        &mut self,
        access: impl Fn(&Self) -> &SystemAccess,
    ) -> Result<(), Error> {
        match &self.migration {
            Some(migration) if migration.is_due_before(access(self)) => self.migrate(false),
            _ => Ok(()),
        }
    }

    pub(crate) fn migrate(&mut self, may_rebalance: bool) -> Result<(), Error> {
        let context = Arc::clone(&self.context);
        let Some((migration, split)) = self.migration.as_mut().zip(context.split()) else {
            return Ok(());
        };
        let moved = timed(MIGRATE, &mut self.migrating, || {
            if may_rebalance && migration.rebalance(split, &mut self.world) {
                self.upkeep.indexes.iter_mut().for_each(|index| index.forget());
            }
            migration.bring_home(split, &mut self.world, &self.resources, &mut self.settler);
            Ok(())
        });
        moved.map_err(|error| {
            error.within(format!("moving agents between ranks {}", moment(&context)))
        })
    }

    pub(crate) fn split(&self) -> Option<&Split> {
        self.context.split()
    }
}
