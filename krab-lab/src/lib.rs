//! Many runs of one model in the krab simulation framework: sweeps, sensitivity analysis and
//! calibration.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab::experiments`.
//!
//! The source is laid out as follows:
//!
//! - `experiment.rs`: the options of an [`Experiment`], and its progress.
//! - `factor.rs`, `axis.rs`: what can be varied, and over which values.
//! - `output.rs`: the numbers that are taken from each run.
//! - `statistics.rs`: means and confidence intervals.
//! - `study`: makes the runs and keeps their outcomes, for all three kinds of experiment.
//! - `sweep`: runs each point of a design.
//! - `sensitivity`: Sobol's and Morris's methods.
//! - `calibrate`: searches for the parameters with the least loss.
//! - `plugin.rs`: what the command line uses.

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
