//! Checkpoints, which hold all state of a run in one file: saving them, and resuming from them.
//! `docs/file-formats.md` describes the format.

mod changes;
mod envelope;
mod matching;
mod recording_state;
mod resume;
mod save;

use krab_core::plugin::front_end::Progress;
use krab_core::plugin::state::{Attributes, Role};
use serde::{Deserialize, Serialize};

pub use self::changes::add_changes;
pub(crate) use self::changes::state_label;
pub(crate) use self::recording_state::{RecordedTable, RecordingOptions, RecordingState};
pub use self::resume::Resumed;
pub(crate) use self::resume::own_checkpoint;
pub(crate) use self::save::{Saver, write_checkpoint};
use crate::maps::Geography;
use crate::recipe::Recipe;

/// The first value of the body. The blocks of each state table follow, with a nil after each table.
#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) recipe: Recipe,
    pub(crate) progress: Progress,
    /// The saved state tables, in the order of their blocks. Field names are part of the format.
    pieces: Vec<SavedTable>,
    /// The id and the name of each agent that the input files name.
    pub(crate) names: Vec<(u64, String)>,
    /// How far the run's output tables had been written.
    pub(crate) ledger: Option<RecordingState>,
    /// The maps, and the place of the layers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    geography: Option<Geography>,
}

#[derive(Serialize, Deserialize)]
struct SavedTable {
    name: String,
    role: Role,
    parts: Vec<SavedPart>,
    #[serde(rename = "facts")]
    attributes: Attributes,
}

#[derive(Serialize, Deserialize)]
struct SavedPart {
    name: String,
    /// Whether the name is that of a Rust type.
    is_type: bool,
}
