//! The start of a recorded run. All paths are checked and claimed before any file is changed.

use std::num::NonZeroU64;
use std::path::Path;

use krab_core::plugin::front_end::{AnyModel, InitialState, warn};
use krab_core::plugin::memory::Memory;
use krab_core::{Error, Simulation};

use super::folder::RunFolder;
use super::memory::MemoryRecorder;
use super::outputs::Outputs;
use super::plan::OutputTarget;
use super::recorder::{FolderRecorder, FolderSetup};
use super::recording::{Recorder, Recording};
use crate::base::{file_error, is_same_file};
use crate::checkpoint::{Resumed, Saver, own_checkpoint};
use crate::inputs::{agent_names, recipe_of};
use crate::param_files::param_files;
use crate::recipe::Recipe;

/// A run that is built and has claimed its paths, but has changed no file. A caller with outputs of
/// its own claims those now, and then calls [`start`](Self::start).
pub struct PreparedRun<'a> {
    sim: Simulation,
    setup: FolderSetup<'a>,
    target: OutputTarget,
    save_every: Option<NonZeroU64>,
    /// The budget of tables in memory.
    memory: Memory,
    // Dropped before the folder, which may hold the checkpoint's lock.
    saver: Option<Saver>,
    folder: Option<RunFolder>,
}

impl<'a> PreparedRun<'a> {
    /// With [`OutputTarget::Folder`] and no folder, it records no tables.
    pub(super) fn new(
        outputs: &'a Outputs,
        model: &'a AnyModel,
        target: OutputTarget,
    ) -> Result<Self, Error> {
        let (options, save_every) =
            outputs.checked(outputs.folder.is_some() || target == OutputTarget::Memory)?;
        param_files(&model.settings.params).try_for_each(|file| file.map(drop))?;
        let (recipe, resumed) = (recipe_of(model), model.initial_state::<Resumed>());
        let (checkpoint, overwrite) = (outputs.checkpoint.as_deref(), outputs.overwrite);
        if let Some(resumed) = resumed {
            resumed.check(&model.settings)?;
            check_resumed(resumed, &recipe, checkpoint)?;
        }
        let names = agent_names(model);

        let folder = outputs.folder.as_deref().map(RunFolder::open).transpose()?;
        let (mut saver, mut saved_run_id) = (None, None);
        if let Some(path) = checkpoint {
            folder.as_ref().map_or(Ok(()), |folder| require_not_a_table(path, folder.path()))?;
            saver = Some(Saver::new(path, names.clone())?);
            if !overwrite && !resumed.is_some_and(|resumed| is_same_file(path, &resumed.path)) {
                let ledger = own_checkpoint(path, &recipe)?.and_then(|header| header.ledger);
                saved_run_id = ledger.map(|state| state.run_id);
            }
        }

        let mut sim = model.build()?;
        if saver.is_some() || !model.changes().is_empty() {
            Saver::require_savable(&sim)?;
        }
        if saver.is_some() {
            // The next checkpoint would lose track of the resumed run's tables.
            let has_tables =
                |one: &&Resumed| one.header.ledger.is_some() && !one.is_branched_by(&recipe);
            if let Some(resumed) = resumed.filter(has_tables).filter(|_| folder.is_none()) {
                let path = resumed.path.display();
                warn(
                    &mut sim,
                    format!("{path}: its run wrote tables, which go on only with --out"),
                );
            }
        }
        let last_change = model.changes().last().map(|change| change.step);
        if let Some(step) = last_change.filter(|&step| step > recipe.steps && saver.is_none()) {
            warn(
                &mut sim,
                format!("the change at step {step} is never made, as STEPS is {}", recipe.steps),
            );
        }
        let setup = FolderSetup { saved_run_id, options, overwrite, recipe, resumed, names };
        Ok(Self { sim, setup, target, save_every, memory: model.memory_budget(), saver, folder })
    }

    /// The simulation, at its first step.
    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.sim
    }

    /// Opens the files, in place of an earlier run's if that is allowed, and records the first step.
    pub fn start(self) -> Result<Recording, Error> {
        let Self { mut sim, setup, target, save_every, memory, saver, folder } = self;
        let recorder = match (folder, target) {
            (Some(folder), _) => {
                Recorder::Folder(FolderRecorder::start(&mut sim, folder, &setup)?.into())
            }
            (None, OutputTarget::Memory) => Recorder::Memory(MemoryRecorder::start(
                &mut sim,
                &setup.options,
                &setup.names,
                memory,
            )?),
            (None, _) => Recorder::None,
        };
        Ok(Recording { sim, recipe: setup.recipe, recorder, saver, save_every })
    }
}

fn check_resumed(
    resumed: &Resumed,
    recipe: &Recipe,
    checkpoint: Option<&Path>,
) -> Result<(), Error> {
    let (steps, saved) = (recipe.steps, resumed.header.progress.step);
    let is_replaced = checkpoint.is_some_and(|path| is_same_file(path, &resumed.path));
    let cause = if steps < saved {
        format!(
            "it is at step {saved}, and STEPS is {steps}; STEPS counts from the first start, so give {saved} or more"
        )
    } else if is_replaced && resumed.is_branched_by(recipe) {
        "another seed or parameter starts a branch, which would overwrite it; give --checkpoint another file".to_owned()
    } else {
        return Ok(());
    };
    Err(file_error(&resumed.path, cause))
}

fn require_not_a_table(checkpoint: &Path, folder: &Path) -> Result<(), Error> {
    let is_table =
        checkpoint.extension().is_some_and(|end| end == "csv" || end == "parquet" || end == "json");
    if is_table && is_same_file(&checkpoint.with_file_name("."), folder) {
        return Err(file_error(
            checkpoint,
            "it may be one of the run's tables; give a name such as `run.krab`",
        ));
    }
    Ok(())
}
