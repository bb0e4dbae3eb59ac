//! Many runs of one model in the krab simulation framework: sweeps, sensitivity analysis,
//! calibration and inference.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab::experiments`.
//!
//! The source is laid out as follows:
//!
//! - `experiment.rs`: the options of an [`Experiment`], and its progress.
//! - `factor.rs`, `axis.rs`: what can be varied, and over which values.
//! - `factor_axis.rs`: those values along the axis of a plot.
//! - `finished_run.rs`, `output.rs`: the numbers that are taken from each run.
//! - `target.rs`, `likelihood.rs`, `loss.rs`: data to fit, and how far a run is from them.
//! - `statistics.rs`: means and confidence intervals.
//! - `study`: makes the runs and keeps their outcomes, for all kinds of experiment.
//! - `sweep`: runs each point of a design.
//! - `sensitivity`: Sobol's and Morris's methods.
//! - `calibrate`: searches for the parameters with the least loss.
//! - `infer`: samples the posterior of the parameters.
//! - `plugin.rs`: what the command line uses.

mod axis;
mod calibrate;
mod experiment;
mod factor;
mod factor_axis;
mod finished_run;
mod infer;
mod likelihood;
mod loss;
mod output;
pub mod plugin;
mod sensitivity;
mod statistics;
mod study;
mod sweep;
mod target;

pub use self::calibrate::{Calibration, Goal, Search};
pub use self::experiment::{Experiment, Tally};
pub use self::finished_run::FinishedRun;
pub use self::infer::{Inference, Marginal};
pub use self::likelihood::Likelihood;
pub use self::sensitivity::{Analysis, Influence, Sensitivity, Variation};
pub use self::statistics::Estimate;
pub use self::sweep::Design;
