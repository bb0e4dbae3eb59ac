//! Data in and out of the krab simulation framework: tables, rasters, edge lists, parameter files,
//! checkpoints and experiments, all from a model's declarations.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab`.

mod checkpoint;
mod experiment;
#[doc(hidden)]
pub mod extend;
mod figure;
mod fingerprint;
mod inputs;
mod layout;
mod outputs;
mod plot;
mod read;
mod recipe;
mod recording;
mod write;

pub use self::experiment::{
    Analysis, Calibration, Design, Estimate, Experiment, FinishedRun, Goal, Influence, Search,
    Sensitivity, Tally, Variation,
};
pub use self::inputs::Inputs;
pub use self::outputs::{Format, Outputs};
pub use self::read::{Rows, read_matrix, read_params, read_table};
pub use self::recording::Recording;
