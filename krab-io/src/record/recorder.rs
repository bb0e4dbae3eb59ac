//! Records a run's tables in a folder, anew or from where a checkpoint left them.

use std::path::{Path, PathBuf};

use krab_core::plugin::front_end::warn;
use krab_core::{Error, Simulation, StateHash};

use super::folder::Folder;
use super::plan::{Planned, Target, plan};
use super::sampler::Sampler;
use super::writer_thread::WriterThread;
use crate::base::{is_same_file, refusal, remove};
use crate::checkpoint::{Ledger, Options, RecordedTable, Resumed};
use crate::recipe::Recipe;
use crate::write::written_rasters;

/// What a recording begins from.
pub(crate) struct Beginning<'a> {
    pub(crate) folder: &'a Path,
    pub(crate) options: Options,
    pub(crate) overwrite: bool,
    pub(crate) recipe: &'a Recipe,
    pub(crate) resumed: Option<&'a Resumed>,
    /// What the input files call the agents.
    pub(crate) names: Vec<(u64, String)>,
}

pub(crate) struct FolderRecorder {
    // Dropped first, so that the files are closed before the folder is unlocked.
    writer: WriterThread,
    folder: Folder,
    sampler: Sampler,
    ledger: Ledger,
}

impl FolderRecorder {
    /// Continues the resumed run's tables if the folder has them, and begins new ones otherwise.
    pub(crate) fn start(sim: &mut Simulation, from: &Beginning<'_>) -> Result<Self, Error> {
        let folder = Folder::open(from.folder)?;
        let saved = from.resumed.and_then(|resumed| resumed.header.ledger.as_ref());
        let saved = saved.filter(|ledger| folder.belongs_to(ledger));
        let (ledger, plan) = match saved {
            Some(ledger) => (ledger.clone(), from.continue_tables(sim, &folder, ledger)?),
            None => (
                Ledger::new(from.recipe, sim.steps_done(), from.options),
                from.clear_folder(sim, &folder)?,
            ),
        };
        folder.describe(from.recipe, &ledger, &plan, None)?;
        let mark_of =
            |name: &str| ledger.tables.get(name).map(|one| one.mark.clone()).unwrap_or_default();
        let format = ledger.options.format.unwrap_or_default();
        let mut writer = WriterThread::start(&folder.path, format, &plan, mark_of)?;
        let sampler = Sampler::new(sim, plan, ledger.first_step)?;
        if saved.is_none() {
            sampler.take_names(&from.names, &mut writer.destination())?;
            sampler.take_due(sim, &mut writer.destination())?;
            writer.end_step()?;
        }
        Ok(Self { writer, folder, sampler, ledger })
    }

    /// Takes the rows that are due at this step.
    pub(crate) fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        self.sampler.take_due(sim, &mut self.writer.destination())?;
        self.writer.end_step()
    }

    /// Waits until the rows so far are on the disk.
    pub(crate) fn ledger(&mut self) -> Result<Ledger, Error> {
        let tables = self.sampler.plan.iter().filter(|file| !file.is_raster());
        let tables = tables.zip(self.writer.mark()?).map(|(file, mark)| {
            let columns = file.layout.columns.iter().map(|column| column.name.clone()).collect();
            (file.name.clone(), RecordedTable { columns, mark })
        });
        Ok(Ledger { tables: tables.collect(), ..self.ledger.clone() })
    }

    /// Adds the last step where it was not due. No checkpoint counts those rows, so a resumed run
    /// drops them, as an unbroken one never had them. Gives the final state hash.
    pub(crate) fn finish(
        mut self,
        sim: &mut Simulation,
        recipe: &Recipe,
    ) -> Result<StateHash, Error> {
        self.sampler.take_last(sim, &mut self.writer.destination())?;
        let end = (sim.steps_done(), sim.state_hash()?);
        self.writer.finish()?;
        self.folder.describe(recipe, &self.ledger, &self.sampler.plan, Some(end)).map(|()| end.1)
    }
}

impl Beginning<'_> {
    fn continue_tables(
        &self,
        sim: &mut Simulation,
        folder: &Folder,
        ledger: &Ledger,
    ) -> Result<Vec<Planned>, Error> {
        if self.resumed.is_some_and(|resumed| resumed.is_branched_by(self.recipe)) {
            return Err(refusal(
                self.folder,
                "it holds the run that this one branches from; give another folder",
            ));
        }
        if !ledger.agrees_with(self.options) {
            let cause = "its tables have other intervals or another format; leave those options out, or give another folder";
            return Err(refusal(self.folder, cause));
        }
        ledger.options.format.unwrap_or_default().require()?;
        let (plan, saved_step) =
            (plan(sim, &ledger.options, Target::Folder, !self.names.is_empty())?, sim.steps_done());
        folder.require_intact(ledger, &plan)?;
        if let Some(last) = folder.last_step().filter(|&last| last > self.recipe.steps) {
            let (path, steps) = (self.folder.display(), self.recipe.steps);
            warn(sim, format!("{path}: its tables went to step {last}, and now end at {steps}"));
        }
        for layer in plan.iter().filter(|file| file.is_raster()) {
            let is_kept = |step: u64| {
                step <= saved_step && (step % layer.every == 0 || step == ledger.first_step)
            };
            let later =
                written_rasters(self.folder, &layer.name).into_iter().filter(|one| !is_kept(one.0));
            remove(later.map(|(_, path)| path))?;
        }
        Ok(plan)
    }

    fn clear_folder(&self, sim: &Simulation, folder: &Folder) -> Result<Vec<Planned>, Error> {
        let plan = plan(sim, &self.options, Target::Folder, !self.names.is_empty())?;
        let in_the_way = folder.in_the_way(&plan);
        if let Some(file) = in_the_way.last().filter(|_| !self.overwrite) {
            let name = file.file_name().unwrap_or_default().display();
            let cause = format!(
                "it holds a `{name}`, from another run or from elsewhere; give another folder, or --overwrite"
            );
            return Err(refusal(self.folder, cause));
        }
        let is_input = |file: &&PathBuf| {
            self.recipe.inputs.iter().any(|one| is_same_file(file, one.path.as_ref()))
        };
        if let Some(input) = in_the_way.iter().find(is_input) {
            return Err(refusal(
                input,
                "this run starts from it, and would overwrite it; give another folder",
            ));
        }
        remove(in_the_way).map(|()| plan)
    }
}
