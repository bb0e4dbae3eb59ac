//! What front ends build on. `krab-sim` does not export it, and it may change in any version.

use std::path::PathBuf;
use std::sync::Arc;

use krab_core::plugin::ranks::Communicator;
use krab_io::plugin::inputs::GivenTable;

use crate::experiment::Experiment;
pub use crate::study::MAX_RUNS;

/// Shares the runs of `experiment` among the ranks of `communicator`. Every rank must start the
/// experiment, and only rank 0 gets results.
pub fn share_among(mut experiment: Experiment, communicator: Arc<Communicator>) -> Experiment {
    experiment.communicator = (communicator.ranks() > 1).then_some(communicator);
    experiment
}

/// Keeps `experiment` from overwriting a `file` that its settings came from.
pub fn protect_settings_file(mut experiment: Experiment, file: PathBuf) -> Experiment {
    experiment.settings_files.push(file);
    experiment
}

/// Puts each of `tables` in place of the design, target or posterior whose path is its label.
pub fn with_tables(experiment: Experiment, tables: &[GivenTable]) -> Experiment {
    Experiment { tables: tables.to_vec(), ..experiment }
}
