//! What a checkpoint knows of its run's tables, so that a resumed run can continue them.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use krab_core::plugin::state::Hasher;
use serde::{Deserialize, Serialize};

use crate::base::SyncPoint;
use crate::recipe::Recipe;
use crate::write::Format;

/// How often each sort of table is recorded, and in which format. `None` means not asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordingOptions {
    pub(crate) every: Option<NonZeroU64>,
    pub(crate) agents_every: Option<NonZeroU64>,
    pub(crate) fields_every: Option<NonZeroU64>,
    pub(crate) format: Option<Format>,
}

/// How a run's tables are recorded and how far they have been written, as a checkpoint stores it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RecordingState {
    /// Ties the checkpoint to a folder, whose `run.json` holds the same id.
    pub(crate) run_id: String,
    pub(crate) first_step: u64,
    pub(crate) options: RecordingOptions,
    /// By file name.
    pub(crate) tables: BTreeMap<String, RecordedTable>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RecordedTable {
    pub(crate) columns: Vec<String>,
    /// How far the file had been written. Field names are part of the format.
    pub(crate) mark: SyncPoint,
}

impl RecordingState {
    /// The state of a recording that has written no tables yet.
    pub(crate) fn new(recipe: &Recipe, first_step: u64, options: RecordingOptions) -> Self {
        let (every, format) =
            (options.every.or(Some(NonZeroU64::MIN)), options.format.or(Some(Format::Csv)));
        let options = RecordingOptions { every, format, ..options };
        let run_id = format!("{:016x}", Hasher::of(first_step, &(recipe, options)));
        Self { run_id, first_step, options, tables: BTreeMap::new() }
    }

    /// Whether every option that `asked` sets has the saved value.
    pub(crate) fn agrees_with(&self, asked: RecordingOptions) -> bool {
        let saved = self.options;
        saved
            == RecordingOptions {
                every: asked.every.or(saved.every),
                agents_every: asked.agents_every.or(saved.agents_every),
                fields_every: asked.fields_every.or(saved.fields_every),
                format: asked.format.or(saved.format),
            }
    }
}
