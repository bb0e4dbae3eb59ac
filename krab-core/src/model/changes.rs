//! Changes of parameters in mid-run.
//!
//! The build function reads the parameters too. So a change declares the model again, and loads the run's state into it.

use std::sync::Arc;

use super::erased::AnyModel;
use super::simulation::{NextChange, Simulation};
use crate::base::Error;

/// A new value of one parameter, as `--set-at` gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParamChange {
    /// The last step that is made with the old value.
    pub step: u64,
    /// The parameter.
    pub name: String,
    /// The new value, as `--set` takes it.
    pub value: String,
}

/// Makes a model start from the present state of a simulation. It needs checkpoints, which a higher crate has.
pub type CopyState = fn(&mut Simulation, &mut AnyModel) -> Result<(), Error>;

/// The changes that lie ahead of a model's settings, in order of step.
#[derive(Clone, Default)]
pub(super) struct Changes {
    list: Vec<ParamChange>,
    copy_state: Option<CopyState>,
    may_declare: bool,
}

impl Changes {
    /// Given the names of all that the model declares before and after a change.
    fn check_declarations(&self, before: &[String], after: &[String]) -> Result<(), Error> {
        if self.may_declare || before == after {
            return Ok(());
        }
        Err(Error::input(
            "the model would declare other data or metrics, which its tables cannot follow; leave out --out, or make the change with --resume and --set",
        ))
    }
}

impl AnyModel {
    /// The changes that a run of this model makes, in order of step.
    pub fn changes(&self) -> &[ParamChange] {
        &self.definition.changes.list
    }

    /// Replaces its changes. Of two at the same step, the later in `list` wins.
    pub fn set_changes(&mut self, mut list: Vec<ParamChange>, copy_state: CopyState) {
        list.sort_by_key(|change| change.step);
        (self.definition.changes.list, self.definition.changes.copy_state) =
            (list, Some(copy_state));
    }

    /// Lets a change declare other tables and metrics. The front end must then watch
    /// [`declaration_version`](super::declaration_version).
    pub fn let_changes_declare(&mut self) {
        self.definition.changes.may_declare = true;
    }

    /// Moves the changes up to `step`, that step included, into the settings.
    pub fn apply_changes_up_to(&mut self, step: u64) -> Result<(), Error> {
        let (list, params) = (&mut self.definition.changes.list, &mut self.settings.params);
        let due = list.partition_point(|change| change.step <= step);
        list.drain(..due).try_for_each(|change| params.set(&change.name, &change.value))
    }

    /// Refuses now any change that the model's build function would refuse in mid-run.
    pub fn check_changes(&self) -> Result<(), Error> {
        let mut later = self.clone();
        while let Some(step) = later.changes().first().map(|change| change.step) {
            let before = later.declared_names()?;
            let after = later.apply_changes_up_to(step).and_then(|()| later.declared_names());
            after
                .and_then(|after| self.definition.changes.check_declarations(&before, &after))
                .map_err(|error| error.within(describe_change(step)))?;
        }
        Ok(())
    }

    /// Its first change, for a simulation that has just been built.
    pub(super) fn next_change(&self) -> Option<NextChange> {
        let (step, mut model) = (self.changes().first()?.step, self.clone());
        model.clear_initial_state();
        Some((
            step,
            Arc::new(move |sim| {
                continue_as(sim, model.clone()).map_err(|error| error.within(describe_change(step)))
            }),
        ))
    }
}

/// Gives `sim` the parameters that `model` has after the present step, and the later changes of `model`.
/// If that fails, `sim` stays as it was.
pub fn continue_as(sim: &mut Simulation, mut model: AnyModel) -> Result<(), Error> {
    let copy_state =
        model.definition.changes.copy_state.expect("only a model with changes is continued");
    model.apply_changes_up_to(sim.steps_done())?;
    // The new simulation is built inside the pool of the old one.
    model.settings.threads = None;
    sim.in_pool(|old| {
        copy_state(old, &mut model)?;
        let new = model.build()?;
        model
            .definition
            .changes
            .check_declarations(&old.declared_names(), &new.declared_names())?;
        old.replace_with(new);
        Ok(())
    })
}

fn describe_change(step: u64) -> String {
    format!("the change at step {step}")
}
