//! A simulation that is split over ranks. Rank 0 is used like any other simulation, and tells the
//! rest what it is about to do, so that they do their part of it.

use std::ops::ControlFlow;

use bevy_ecs::system::SystemAccess;
use serde::{Deserialize, Serialize};

use super::Simulation;
use super::stored::save;
use crate::base::{Error, catch, timed};
use crate::context::{Topic, fail_unsplittable};
use crate::distributed::{Communicator, Migration, SplitPlan};
use crate::schedule::{Phase, describe_step};

/// What profiles call the moving of agents and bands.
pub(super) const MIGRATE: &str = "migrate";

/// What rank 0 tells the other ranks to do next.
#[derive(Serialize, Deserialize)]
pub(super) enum Command {
    Step,
    Metric(String),
    Distribution(usize),
    Hash,
    Save(usize),
    KeepLogs,
    /// Sent by the other ranks while they wait for a command, with whether they have been
    /// interrupted.
    Waiting(bool),
}

/// Makes a rank other than 0 do whatever rank 0 broadcasts, until rank 0 concludes the job.
///
/// If `interrupt` returns `Break`, rank 0 ends its run after a step.
pub fn follow(
    sim: &mut Simulation,
    communicator: &Communicator,
    interrupt: impl Fn() -> ControlFlow<()> + Sync,
) -> Result<(), Error> {
    let context = sim.context.clone();
    assert!(context.ranks().is_split(), "only a split simulation has followers");
    let outcome = sim.in_pool(|sim| {
        loop {
            let waiting = Command::Waiting(interrupt().is_break());
            match catch(|| Ok(context.ranks().all_gather(Topic::Command, waiting).swap_remove(0)))?
            {
                Command::Step => sim.step_watched(&mut |_, _| Ok(()))?,
                Command::Metric(name) => _ = sim.metric(&name)?,
                Command::Distribution(index) => _ = sim.distribution_at(index)?,
                Command::Hash => _ = sim.state_hash()?,
                Command::Save(table) => save(sim, table, &mut drop)?,
                Command::KeepLogs => sim.keep_logs()?,
                Command::Waiting(_) => {
                    return Err(Error::model("rank 0 must lead, and not follow"));
                }
            }
        }
    });
    communicator.conclusion().cloned().unwrap_or(outcome)
}

impl Simulation {
    /// Refuses a model that cannot be split, given the systems of its set-up.
    pub(super) fn prepare_split(&mut self, plan: SplitPlan, setups: &[Phase]) -> Result<(), Error> {
        let ranks = self.context.ranks();
        if !ranks.is_split() {
            return Ok(());
        }
        catch(|| {
            let indexes = self.maintenance.indexes.iter().map(|index| index.resource).collect();
            let migration = Migration::new(plan, ranks, indexes, &self.registry, &mut self.world);
            for phase in setups.iter().chain(&self.phases) {
                migration.require_splittable(
                    &format!("its phase `{}`", phase.name),
                    &phase.runner.access,
                    phase.runner.has_commands(),
                );
            }
            let metrics = self
                .metrics
                .iter()
                .map(|(name, _, metric)| (format!("its metric `{name}`"), &metric.runner.access));
            let distributions = self.distributions.iter().map(|(name, kind, rule)| {
                (format!("its {} `{name}`", kind.noun()), &rule.runner.access)
            });
            let conditions = self
                .stop_conditions
                .iter()
                .map(|one| ("its stop condition".to_owned(), &one.runner.access));
            metrics
                .chain(distributions)
                .chain(conditions)
                .for_each(|(name, access)| migration.require_splittable(&name, access, false));
            migration.fit_layers(&mut self.world, &ranks.bands());
            self.migration = Some(migration);
            Ok(())
        })
    }

    /// Computes each metric once, so that a metric that cannot be split fails now and not at the
    /// end of the run.
    pub(super) fn try_metrics_if_split(&mut self) -> Result<(), Error> {
        if self.migration.is_none() {
            return Ok(());
        }
        let tried = (0..self.metrics.len()).try_for_each(|index| self.metric_at(index).map(drop));
        let tried = tried.and_then(|()| {
            (0..self.distributions.len())
                .try_for_each(|index| self.distribution_at(index).map(drop))
        });
        tried.map_err(|error| error.within("a split run tries its metrics at the start"))
    }

    /// On rank 0 of a split simulation, tells the others what comes next.
    pub(super) fn broadcast(&mut self, command: impl FnOnce() -> Command) -> Result<(), Error> {
        let ranks = self.context.ranks();
        if !ranks.is_split() || ranks.rank() > 0 {
            return Ok(());
        }
        let replies = catch(|| Ok(ranks.all_gather(Topic::Command, command())))?;
        self.is_interrupted |= replies.iter().any(|reply| matches!(reply, Command::Waiting(true)));
        Ok(())
    }

    /// An error if the world is split, because the other ranks cannot be told to run a closure.
    pub(super) fn require_single_process(&self) -> Result<(), Error> {
        catch(|| {
            self.migration
                .as_ref()
                .map_or(Ok(()), |_| fail_unsplittable("it is inspected or drawn", ""))
        })
    }

    /// Moves agents between ranks, if the system with this `access` needs each agent on the rank
    /// that holds its position.
    #[inline]
    pub(super) fn migrate_for(
        &mut self,
        access: impl Fn(&Self) -> &SystemAccess,
    ) -> Result<(), Error> {
        match &self.migration {
            Some(migration) if migration.is_due_before(access(self)) => self.migrate(false),
            _ => Ok(()),
        }
    }

    pub(super) fn migrate(&mut self, may_rebalance: bool) -> Result<(), Error> {
        let Some(migration) = &mut self.migration else { return Ok(()) };
        let ranks = self.context.ranks();
        let moved = timed(MIGRATE, &mut self.times.migration, || {
            if may_rebalance && migration.rebalance(ranks, &mut self.world) {
                self.maintenance.indexes.iter_mut().for_each(|index| index.invalidate());
            }
            migration.migrate(ranks, &mut self.world, &mut self.settler);
            Ok(())
        });
        moved.map_err(|error| {
            error.within(format!("moving agents between ranks {}", describe_step(&self.context)))
        })
    }

    /// Like [`migrate_for`](Self::migrate_for) for a set-up phase, before which the bands may move too.
    pub(super) fn migrate_before_setup(&mut self, access: &SystemAccess) -> Result<(), Error> {
        match &self.migration {
            Some(migration) if migration.is_due_before(access) => self.migrate(true),
            _ => Ok(()),
        }
    }

    /// Notes that the phase with this index has run, and may have moved agents out of their bands.
    pub(super) fn note_moves_by(&mut self, phase: usize) {
        if let Some(migration) = &mut self.migration {
            migration.note_moves_by(&self.phases[phase].runner.access);
        }
    }

    /// Notes that agents have been added, and may be outside their bands.
    pub(super) fn note_new_agents(&mut self) {
        if let Some(migration) = &mut self.migration {
            migration.needs_migration = true;
        }
    }
}
