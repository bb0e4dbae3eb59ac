//! Changes of parameters in mid-run, which pass the state through a checkpoint in memory.

use std::io::Cursor;
use std::path::PathBuf;

use krab_core::plugin::front_end::{AnyModel, ParamChange};
use krab_core::{Error, Simulation};

use super::resume::Resumed;
use super::save::{Saver, write_checkpoint};
use crate::base::file_error;
use crate::recipe::{Recipe, params_json};

/// Adds to the changes that a run of `model` makes.
///
/// A resumed run has already made those before its checkpoint, which a job script gives again. They are checked
/// against the saved run, and become part of the settings.
pub fn add_changes(model: &mut AnyModel, changes: Vec<ParamChange>) -> Result<(), Error> {
    model.set_changes([model.changes(), &changes].concat(), copy_state);
    let Some(resumed) = model.initial_state::<Resumed>() else { return Ok(()) };
    let (mut past, saved_step) = (model.clone(), resumed.step());
    while let Some(step) =
        past.changes().first().map(|change| change.step).filter(|&step| step < saved_step)
    {
        let before = params_json(&past.settings.params);
        past.apply_changes_up_to(step)?;
        let (now, saved) =
            (params_json(&past.settings.params), resumed.header.recipe.params_after(step));
        if now.iter().any(|(name, value)| before[name] != *value && saved.get(name) != Some(value))
        {
            let cause = format!(
                "it is at step {saved_step}, and its run did not make the change at step {step}; give --set-at a step from {saved_step} on"
            );
            return Err(file_error(&resumed.path, cause));
        }
    }
    model.apply_changes_up_to(saved_step)
}

/// What messages call a checkpoint in memory.
pub(crate) fn state_label(sim: &Simulation) -> PathBuf {
    format!("the state at step {}", sim.steps_done()).into()
}

pub(super) fn copy_state(sim: &mut Simulation, model: &mut AnyModel) -> Result<(), Error> {
    Saver::require_savable(sim)?;
    let (label, mut bytes) = (state_label(sim), Cursor::new(Vec::new()));
    // The model keeps its maps, with all that has been prepared for them.
    write_checkpoint(&label, &mut bytes, sim, Recipe::of_settings(model), &[], None, false)?;
    let resumed = Resumed::from_bytes(&label, bytes.into_inner(), &mut model.clone())?;
    model.set_initial_state(resumed);
    Ok(())
}
