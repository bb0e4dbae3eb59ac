//! Reads the `run.json` that an earlier run has left in its folder.

use std::path::Path;

use serde::Deserialize;

pub(crate) const RUN_FILE: &str = "run.json";

/// What is needed from a `run.json`.
#[derive(Deserialize)]
pub(crate) struct PreviousRun {
    pub(crate) run_id: String,
    pub(crate) steps: Option<u64>,
    /// `None` unless the run has ended.
    pub(crate) last_step: Option<u64>,
    /// Whether a run that has not ended has saved a checkpoint.
    #[serde(default)]
    pub(crate) has_checkpoint: bool,
    pub(crate) tables: Vec<String>,
    pub(crate) rasters: Vec<String>,
    #[serde(default)]
    pub(crate) maps: Vec<String>,
}

impl PreviousRun {
    pub(crate) fn in_folder(folder: &Path) -> Option<Self> {
        let path = Some(folder.join(RUN_FILE)).filter(|path| path.is_file())?;
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    /// The run that wrote this table, if the table is still in that run's folder.
    pub(crate) fn of_table(table: &Path) -> Option<Self> {
        let name = table.file_name()?;
        Self::in_folder(table.parent()?).filter(|run| run.tables.iter().any(|one| name == &**one))
    }
}
