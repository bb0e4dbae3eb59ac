//! The command line of the krab simulation framework.
//!
//! Models depend on `krab-sim`, whose `run` calls [`main`]. Other front ends give their arguments to
//! [`Call`], and so have the same options and the same messages.

mod args;
mod call;
mod data;
mod experiment;
mod experiment_options;
mod findings;
mod interrupt;
mod output;
mod panics;
mod pictures;
mod profile;
mod program;
mod ranks;
mod report;
#[cfg(feature = "trace_tracy")]
mod tracy;

pub use self::call::{Call, FinishedCall};
pub use self::program::main;
#[cfg(feature = "trace_tracy")]
pub use self::tracy::Tracy;
