//! Records a run as it goes: its tables, rasters, `run.json` and checkpoints.

mod folder;
mod memory;
mod outputs;
mod plan;
mod recorder;
mod recording;
mod sampler;
mod writer_thread;

pub use self::outputs::Outputs;
pub use self::recording::{Recorded, Recording};
