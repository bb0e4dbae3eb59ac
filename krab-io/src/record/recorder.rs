//! Takes a run's rows at the steps they are due.

use std::path::{Path, PathBuf};

use krab_core::plugin::errors::fail;
use krab_core::plugin::front_end::{metric_columns, save, warn};
use krab_core::plugin::state::{Block, pack};
use krab_core::{Error, Metric, Simulation, StateHash};
use krab_fields::Cell;

use super::folder::Folder;
use super::plan::{Planned, Subject, plan};
use super::writer_thread::Scribe;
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

pub(crate) struct Recorder {
    // It comes first, so that the files are closed before the folder is let go.
    scribe: Scribe,
    folder: Folder,
    plan: Vec<Planned>,
    ledger: Ledger,
    is_whole: Vec<bool>,
}

impl Recorder {
    /// Continues the resumed run's tables if the folder has them, and begins new ones otherwise.
    pub(crate) fn start(sim: &mut Simulation, from: &Beginning<'_>) -> Result<Self, Error> {
        let folder = Folder::open(from.folder)?;
        let saved = from.resumed.and_then(|resumed| resumed.header.ledger.as_ref());
        let saved = saved.filter(|ledger| folder.belongs_to(ledger));
        let (ledger, plan) = match saved {
            Some(ledger) => (ledger.clone(), from.go_on(sim, &folder, ledger)?),
            None => (
                Ledger::new(from.recipe, sim.steps_done(), from.options),
                from.make_way(sim, &folder)?,
            ),
        };
        folder.describe(from.recipe, &ledger, &plan, None)?;
        let mark_of =
            |name: &str| ledger.tables.get(name).map(|one| one.mark.clone()).unwrap_or_default();
        let scribe =
            Scribe::start(&folder.path, ledger.options.format.unwrap_or_default(), &plan, mark_of)?;
        let is_whole = metric_columns(sim).into_iter().map(|(_, is_whole)| is_whole).collect();
        sim.keep_logs()?;
        let mut recorder = Self { scribe, folder, plan, ledger, is_whole };
        if saved.is_none() {
            if let Some(file) = recorder.plan.iter().position(|file| file.subject == Subject::Names)
            {
                let (ids, names): (Vec<_>, Vec<_>) = from.names.iter().cloned().unzip();
                recorder.scribe.write(
                    file,
                    0,
                    Block { rows: ids.len(), parts: vec![pack(ids), pack(names)] },
                )?;
            }
            recorder.record(sim)?;
        }
        Ok(recorder)
    }

    /// Takes the rows that are due at this step.
    pub(crate) fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        self.take(sim, true)?;
        self.scribe.end_step()
    }

    /// Waits until the rows so far are on the disk.
    pub(crate) fn ledger(&mut self) -> Result<Ledger, Error> {
        let tables = self.plan.iter().filter(|file| !file.is_raster()).zip(self.scribe.mark()?);
        let tables = tables.map(|(file, mark)| {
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
        self.take(sim, false)?;
        let end = (sim.steps_done(), sim.state_hash()?);
        self.scribe.finish()?;
        self.folder.describe(recipe, &self.ledger, &self.plan, Some(end)).map(|()| end.1)
    }

    fn take(&mut self, sim: &mut Simulation, wanted: bool) -> Result<(), Error> {
        let (step, scribe) = (sim.steps_done(), &mut self.scribe);
        let is_due = |file: &Planned| step % file.every == 0 || step == self.ledger.first_step;
        for (file, planned) in
            self.plan.iter().enumerate().filter(|(_, file)| is_due(file) == wanted)
        {
            let mut write =
                |block| scribe.write(file, step, block).unwrap_or_else(|error| fail(error));
            match planned.subject {
                Subject::Names => {}
                Subject::Metrics => scribe.write(file, step, metrics(sim, &self.is_whole)?)?,
                Subject::Rows(piece) | Subject::Raster(piece, _) => save(sim, piece, &mut write)?,
                Subject::Cells(piece, width) => {
                    let mut cells = (0..)
                        .map(|index| Cell::new((index % width) as i32, (index / width) as i32));
                    save(sim, piece, &mut |mut block| {
                        block.parts.insert(0, pack(cells.by_ref().take(block.rows)));
                        write(block);
                    })?;
                }
            }
        }
        Ok(())
    }
}

fn metrics(sim: &mut Simulation, is_whole: &[bool]) -> Result<Block, Error> {
    let parts =
        sim.metrics()?.into_iter().zip(is_whole).map(|((_, metric), is_whole)| match metric {
            Metric::Integer(number @ ..0) if *is_whole => pack([number as i64]),
            Metric::Integer(number) if *is_whole => pack([number as u64]),
            other => pack([other.to_f64()]),
        });
    Ok(Block { rows: 1, parts: parts.collect() })
}

impl Beginning<'_> {
    fn go_on(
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
            (plan(sim, &ledger.options, !self.names.is_empty())?, sim.steps_done());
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

    fn make_way(&self, sim: &Simulation, folder: &Folder) -> Result<Vec<Planned>, Error> {
        let plan = plan(sim, &self.options, !self.names.is_empty())?;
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
