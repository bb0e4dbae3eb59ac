//! Records a run as it goes: its tables, rasters, `run.json` and checkpoints. `plan` decides which
//! tables there are, `sampler` takes their rows, and a recorder sends the rows to a folder or to
//! memory.

mod folder;
mod kept;
mod memory;
mod open_files;
mod outputs;
mod plan;
mod prepared;
mod recorder;
mod recording;
mod sampler;
mod writer_thread;

pub use self::kept::{KeepOptions, KeptTable, TableKeeper};
pub(crate) use self::memory::MemoryRecorder;
pub use self::outputs::Outputs;
pub use self::prepared::PreparedRun;
pub use self::recording::{RecordedRun, Recording};
pub(crate) use self::sampler::all_rows;
