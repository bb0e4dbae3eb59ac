//! A run's folder: which run it belongs to, what may be removed from it, and its `run.json`.

use std::path::{Path, PathBuf};

use krab_core::{Error, StateHash};
use serde_json::{Value, json};

use super::plan::PlannedTable;
use crate::base::{Claim, PreviousRun, RUN_FILE, file_error};
use crate::checkpoint::RecordingState;
use crate::recipe::Recipe;
use crate::write::FileSeries;

const RUN_FILE_VERSION: u32 = 1;

/// How far a run has come, as its `run.json` says.
#[derive(Clone, Copy)]
pub(super) enum RunStage {
    Started,
    /// A checkpoint depends on its tables.
    Saved,
    Ended(u64, StateHash),
}

/// A folder that no other run is writing to.
pub(super) struct RunFolder {
    pub(super) claim: Claim,
    earlier: Option<PreviousRun>,
}

impl RunFolder {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self { claim: Claim::folder(path)?, earlier: PreviousRun::in_folder(path) })
    }

    pub(super) fn path(&self) -> &Path {
        self.claim.path()
    }

    /// Whether the folder holds an earlier try of this very run, which never ended.
    pub(super) fn holds_unfinished(
        &self,
        state: &RecordingState,
        steps: u64,
        plan: &[PlannedTable],
    ) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| {
            self.belongs_to(state)
                && (earlier.steps, earlier.last_step) == (Some(steps), None)
                && names(plan, None).eq(&earlier.tables)
                && FileSeries::ALL
                    .into_iter()
                    .all(|series| names(plan, Some(series)).eq(names_in(earlier, series)))
        })
    }

    /// Whether the previous run was cut off after it had saved a checkpoint.
    pub(super) fn has_checkpoint(&self) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| earlier.has_checkpoint)
    }

    pub(super) fn belongs_to(&self, state: &RecordingState) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| earlier.run_id == state.run_id)
    }

    /// The step at which the previous run ended, if it ended.
    pub(super) fn last_step(&self) -> Option<u64> {
        self.earlier.as_ref()?.last_step
    }

    /// The files of an earlier run, and any others that this one would replace.
    pub(super) fn conflicting_files(&self, plan: &[PlannedTable]) -> Vec<PathBuf> {
        let earlier = self.earlier.as_ref();
        let tables = earlier.into_iter().flat_map(|run| &run.tables).map(String::as_str);
        // A `run.json` that was edited must not lead out of the folder.
        let is_plain =
            |name: &&str| Path::new(name).file_name().is_some_and(|plain| plain == *name);
        let tables = tables
            .filter(is_plain)
            .chain(names(plan, None))
            .chain([RUN_FILE])
            .map(|name| self.path().join(name));
        let step_files = FileSeries::ALL.into_iter().flat_map(|series| {
            let of_earlier = earlier
                .into_iter()
                .flat_map(move |run| names_in(run, series))
                .map(String::as_str)
                .filter(is_plain);
            of_earlier
                .chain(names(plan, Some(series)))
                .flat_map(move |name| series.written(self.path(), name))
        });
        step_files
            .map(|(_, path)| path)
            .chain(tables)
            .filter(|path| path.symlink_metadata().is_ok())
            .collect()
    }

    /// Refuses tables that are not as they were when `state` was saved.
    pub(super) fn require_intact(
        &self,
        state: &RecordingState,
        plan: &[PlannedTable],
    ) -> Result<(), Error> {
        let tables = || plan.iter().filter(|file| file.series().is_none());
        for file in tables() {
            let (path, names) =
                (self.path().join(&file.name), file.layout.columns.iter().map(|one| &one.name));
            let cause = match state.tables.get(&file.name) {
                Some(table) if !names.eq(&table.columns) => {
                    "the model now has other columns for it"
                }
                Some(table) if !table.mark.matches_file(&path) => {
                    "it has changed since the checkpoint"
                }
                Some(_) => continue,
                None => "the saved run did not write it",
            };
            return Err(file_error(
                &path,
                format!("{cause}, so it cannot be continued; give another folder"),
            ));
        }
        Ok(())
    }

    pub(super) fn write_run_json(
        &self,
        recipe: &Recipe,
        state: &RecordingState,
        plan: &[PlannedTable],
        stage: RunStage,
    ) -> Result<(), Error> {
        let end = if let RunStage::Ended(step, hash) = stage { Some((step, hash)) } else { None };
        let mut run = json!({ "version": RUN_FILE_VERSION, "krab": env!("CARGO_PKG_VERSION") });
        let rest = json!({
            "arguments": recipe.repeating_arguments(state.first_step),
            "run_id": state.run_id,
            "first_step": state.first_step,
            "last_step": end.map(|end| end.0),
            "state_hash": end.map(|end| end.1.to_string()),
            "recording": state.options,
            "tables": Value::from_iter(names(plan, None)),
            "rasters": Value::from_iter(names(plan, Some(FileSeries::Rasters))),
        });
        for (name, value) in [json!(recipe), rest].iter().filter_map(Value::as_object).flatten() {
            run[name] = value.clone();
        }
        if names(plan, Some(FileSeries::Maps)).next().is_some() {
            run["maps"] = Value::from_iter(names(plan, Some(FileSeries::Maps)));
        }
        if let RunStage::Saved = stage {
            run["has_checkpoint"] = true.into();
        }
        self.claim.replace(&self.path().join(RUN_FILE), format!("{run:#}\n").as_bytes())
    }
}

/// The names of the plan's files of one series, or of its tables.
fn names(plan: &[PlannedTable], series: Option<FileSeries>) -> impl Iterator<Item = &str> {
    plan.iter().filter(move |file| file.series() == series).map(|file| &*file.name)
}

fn names_in(run: &PreviousRun, series: FileSeries) -> &[String] {
    match series {
        FileSeries::Rasters => &run.rasters,
        FileSeries::Maps => &run.maps,
    }
}
