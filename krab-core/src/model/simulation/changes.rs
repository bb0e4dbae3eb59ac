//! Replaces a simulation with one that has the same state and other parameters.

use std::sync::Arc;

use super::Simulation;
use super::stored::tables;
use crate::base::Error;

/// The step after which the parameters change next, and what makes that change.
pub(crate) type NextChange = (u64, Arc<dyn Fn(&mut Simulation) -> Result<(), Error> + Send + Sync>);

impl Simulation {
    /// Makes the changes that are due before the next step.
    pub(crate) fn make_due_changes(&mut self) -> Result<(), Error> {
        let now = self.steps_done();
        let Some((_, change)) = self.next_change.take_if(|(step, _)| *step <= now) else {
            return Ok(());
        };
        change(self).inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// The names of its tables, metrics, histograms and quantiles.
    pub(crate) fn declared_names(&self) -> Vec<String> {
        let reports = self
            .metrics
            .iter()
            .map(|one| &one.0)
            .chain(self.distributions.iter().map(|one| &one.0));
        tables(self).into_iter().map(|table| table.name).chain(reports.cloned()).collect()
    }

    /// `new` takes over the pool, the times and the warnings.
    pub(crate) fn replace_with(&mut self, mut new: Self) {
        if self.context.keeps_logs() {
            new.context.keep_logs();
        }
        new.declaration_version =
            self.declaration_version + u64::from(self.declared_names() != new.declared_names());
        new.take_times_of(self);
        new.warnings.retain(|warning| !self.warnings.contains(warning));
        new.warnings.splice(0..0, self.warnings.drain(..));
        (new.pool, new.shuffles_rows) = (self.pool.clone(), self.shuffles_rows);
        *self = new;
    }
}

/// How many changes of parameters have declared other tables or metrics.
pub fn declaration_version(sim: &Simulation) -> u64 {
    sim.declaration_version
}
