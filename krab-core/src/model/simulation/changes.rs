//! Replaces a simulation with one that has the same state and other parameters.

use super::Simulation;
use super::stored::tables;
use crate::base::Error;
use crate::model::changes::describe_change;
use crate::model::erased::AnyModel;

impl Simulation {
    /// Makes the changes that are due before the next step.
    pub(crate) fn make_due_changes(&mut self) -> Result<(), Error> {
        let step = self.steps_done();
        let is_due =
            |model: &&AnyModel| model.changes().first().is_some_and(|change| change.step <= step);
        let Some(model) = self.changing_model.as_deref().filter(is_due).cloned() else {
            return Ok(());
        };
        let outcome = continue_as(self, model).map_err(|error| error.within(describe_change(step)));
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn declared_names(&self) -> Vec<String> {
        let reports = self
            .metrics
            .iter()
            .map(|one| &one.0)
            .chain(self.distributions.iter().map(|one| &one.0));
        tables(self).into_iter().map(|table| table.name).chain(reports.cloned()).collect()
    }
}

/// Gives `sim` the parameters that `model` has after the present step, and the later changes of `model`.
/// If that fails, `sim` stays as it was.
pub fn continue_as(sim: &mut Simulation, mut model: AnyModel) -> Result<(), Error> {
    let copy_state =
        model.definition.changes.copy_state.expect("only a model with changes is continued");
    model.apply_changes_up_to(sim.steps_done())?;
    // The new simulation is built inside the pool of the old one, and takes it over.
    model.settings.threads = None;
    sim.in_pool(|old| {
        copy_state(old, &mut model)?;
        let mut new = model.build()?;
        let (before, after) = (old.declared_names(), new.declared_names());
        model.definition.changes.check_declarations(&before, &after)?;
        new.declaration_version = old.declaration_version + u64::from(before != after);
        if old.context.keeps_logs() {
            new.context.keep_logs();
        }
        new.take_times_of(old);
        new.warnings.retain(|warning| !old.warnings.contains(warning));
        new.warnings.splice(0..0, old.warnings.drain(..));
        (new.pool, new.shuffles_rows) = (old.pool.clone(), old.shuffles_rows);
        *old = new;
        Ok(())
    })
}

/// How many changes of parameters have declared other tables or metrics.
pub fn declaration_version(sim: &Simulation) -> u64 {
    sim.declaration_version
}
