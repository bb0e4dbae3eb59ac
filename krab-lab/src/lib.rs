//! Many runs of one model in the krab simulation framework: sweeps, sensitivity analysis and
//! calibration.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab::experiments`.

mod axis;
mod calibrate;
mod experiment;
mod factor;
mod output;
pub mod plugin;
mod sensitivity;
mod statistics;
mod study;
mod sweep;

pub use self::calibrate::{Calibration, Goal, Search};
pub use self::experiment::{Experiment, Tally};
pub use self::output::FinishedRun;
pub use self::sensitivity::{Analysis, Influence, Sensitivity, Variation};
pub use self::statistics::Estimate;
pub use self::sweep::Design;
