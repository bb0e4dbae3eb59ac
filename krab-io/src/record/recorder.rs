//! Records a run's tables in a folder, anew or from where a checkpoint left them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use krab_core::plugin::front_end::warn;
use krab_core::{Error, Simulation, StateHash};

use super::folder::{RunFolder, RunStage};
use super::open_files::OpenFiles;
use super::plan::{OutputTarget, PlannedTable, plan};
use super::sampler::Sampler;
use super::writer_thread::WriterThread;
use crate::base::{file_error, is_same_file};
use crate::checkpoint::{RecordedTable, RecordingOptions, RecordingState, Resumed};
use crate::recipe::Recipe;

/// What a [`FolderRecorder`] starts from.
pub(crate) struct FolderSetup<'a> {
    /// If the run's checkpoint exists, the id of the tables that go with it.
    pub(crate) saved_run_id: Option<String>,
    pub(crate) options: RecordingOptions,
    pub(crate) overwrite: bool,
    pub(crate) recipe: Recipe,
    pub(crate) resumed: Option<&'a Resumed>,
    /// The id and the name of each agent that the input files name.
    pub(crate) names: Vec<(u64, String)>,
}

pub(crate) struct FolderRecorder {
    // Dropped first, so that the files are closed before the folder is unlocked.
    writer: WriterThread,
    folder: RunFolder,
    sampler: Sampler,
    state: RecordingState,
    stage: RunStage,
}

impl FolderRecorder {
    /// Continues the resumed run's tables if the folder has them, and begins new ones otherwise.
    pub(super) fn start(
        sim: &mut Simulation,
        folder: RunFolder,
        setup: &FolderSetup<'_>,
    ) -> Result<Self, Error> {
        let saved = setup.resumed.and_then(|resumed| resumed.header.ledger.as_ref());
        let saved = saved.filter(|state| folder.belongs_to(state));
        let (state, plan) = match saved {
            Some(state) => (state.clone(), setup.continue_tables(sim, &folder, state)?),
            None => {
                let state = RecordingState::new(&setup.recipe, sim.steps_done(), setup.options);
                let plan = setup.clear_folder(sim, &folder, &state)?;
                (state, plan)
            }
        };
        let stage = if saved.is_some() { RunStage::Saved } else { RunStage::Started };
        folder.write_run_json(&setup.recipe, &state, &plan, stage)?;
        let sync_point_of =
            |name: &str| state.tables.get(name).map(|one| one.mark.clone()).unwrap_or_default();
        let format = state.options.format.unwrap_or_default();
        let mut writer =
            WriterThread::start(OpenFiles::open(&folder.claim, format, &plan, sync_point_of)?)?;
        let sampler = Sampler::new(sim, plan, state.first_step)?;
        if saved.is_none() {
            sampler.take_names(&setup.names, &mut writer.destination())?;
            sampler.take_due(sim, &mut writer.destination())?;
            writer.end_step()?;
        }
        Ok(Self { writer, folder, sampler, state, stage })
    }

    /// Takes the rows that are due at this step.
    pub(crate) fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        self.sampler.take_due(sim, &mut self.writer.destination())?;
        self.writer.end_step()
    }

    /// Waits until the rows so far are on the disk, and gives the state for a checkpoint to store.
    pub(crate) fn sync(&mut self) -> Result<RecordingState, Error> {
        let tables = self.sampler.plan.iter().filter(|file| file.series().is_none());
        let tables = tables.zip(self.writer.sync()?).map(|(file, mark)| {
            let columns = file.layout.columns.iter().map(|column| column.name.clone()).collect();
            (file.name.clone(), RecordedTable { columns, mark })
        });
        let mut state = RecordingState { tables: BTreeMap::new(), ..self.state.clone() };
        state.tables.extend(tables);
        Ok(state)
    }

    /// Notes in the folder that a checkpoint now depends on its tables, so that no restart removes them.
    pub(crate) fn note_checkpoint(&mut self, recipe: &Recipe) -> Result<(), Error> {
        match std::mem::replace(&mut self.stage, RunStage::Saved) {
            RunStage::Started => {
                self.folder.write_run_json(recipe, &self.state, &self.sampler.plan, self.stage)
            }
            _ => Ok(()),
        }
    }

    /// Adds the last step to the tables that were not due at it, and gives the final state hash. No
    /// checkpoint counts those rows, so a resumed run drops them and matches an uninterrupted run.
    pub(crate) fn finish(
        mut self,
        sim: &mut Simulation,
        recipe: &Recipe,
    ) -> Result<StateHash, Error> {
        self.sampler.take_last(sim, &mut self.writer.destination())?;
        let hash = sim.state_hash()?;
        let end = RunStage::Ended(sim.steps_done(), hash);
        self.writer.finish()?;
        self.folder.write_run_json(recipe, &self.state, &self.sampler.plan, end).map(|()| hash)
    }
}

impl FolderSetup<'_> {
    fn continue_tables(
        &self,
        sim: &mut Simulation,
        folder: &RunFolder,
        state: &RecordingState,
    ) -> Result<Vec<PlannedTable>, Error> {
        if self.resumed.is_some_and(|resumed| resumed.is_branched_by(&self.recipe)) {
            return Err(file_error(
                folder.path(),
                "it holds the run that this one branches from; give another folder",
            ));
        }
        if !state.agrees_with(self.options) {
            let cause = "its tables have other intervals or another format; leave those options out, or give another folder";
            return Err(file_error(folder.path(), cause));
        }
        state.options.format.unwrap_or_default().require()?;
        let (plan, saved_step) = (
            plan(sim, &state.options, OutputTarget::Folder, !self.names.is_empty())?,
            sim.steps_done(),
        );
        folder.require_intact(state, &plan)?;
        if let Some(last) = folder.last_step().filter(|&last| last > self.recipe.steps) {
            let (path, steps) = (folder.path().display(), self.recipe.steps);
            warn(sim, format!("{path}: its tables went to step {last}, and now end at {steps}"));
        }
        for (file, series) in plan.iter().filter_map(|file| Some((file, file.series()?))) {
            let is_kept = |step: u64| {
                step <= saved_step && (step % file.every == 0 || step == state.first_step)
            };
            let later =
                series.written(folder.path(), &file.name).into_iter().filter(|one| !is_kept(one.0));
            folder.claim.remove(later.map(|(_, path)| path))?;
        }
        Ok(plan)
    }

    fn clear_folder(
        &self,
        sim: &mut Simulation,
        folder: &RunFolder,
        state: &RecordingState,
    ) -> Result<Vec<PlannedTable>, Error> {
        let plan = plan(sim, &self.options, OutputTarget::Folder, !self.names.is_empty())?;
        let conflicting_files = folder.conflicting_files(&plan);
        if let Some(file) = conflicting_files.last().filter(|_| !self.overwrite) {
            let (path, name) = (folder.path(), file.file_name().unwrap_or_default().display());
            if !folder.holds_unfinished(state, self.recipe.steps, &plan) {
                let cause = format!(
                    "it holds a `{name}`, from another run or from elsewhere; give another folder, or --overwrite"
                );
                return Err(file_error(path, cause));
            }
            // A run may also have been killed between saving and noting that.
            if folder.has_checkpoint() || self.saved_run_id.as_ref() == Some(&state.run_id) {
                let cause = "it holds this run, which was cut off after a checkpoint; give that file to --resume, or --overwrite";
                return Err(file_error(path, cause));
            }
            warn(
                sim,
                format!(
                    "{}: it held this run, which had not ended and starts again",
                    path.display()
                ),
            );
        }
        let is_input = |file: &&PathBuf| {
            self.recipe.inputs.iter().any(|one| is_same_file(file, one.path.as_ref()))
        };
        if let Some(input) = conflicting_files.iter().find(is_input) {
            return Err(file_error(
                input,
                "this run starts from it, and would overwrite it; give another folder",
            ));
        }
        folder.claim.remove(conflicting_files).map(|()| plan)
    }
}
