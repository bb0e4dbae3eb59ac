//! What identifies one run of an experiment, and what comes of it.

use krab_core::plugin::state::Hasher;
use krab_io::plugin::runs::KeptTable;
use krab_io::plugin::tables::StoredNumber;
use serde::{Deserialize, Serialize};

/// The error of a run that did not fit. It names neither sizes nor the step, which depend on what
/// else the machine was doing.
pub(super) const TOO_LARGE: &str = "it outgrew the memory or a limit; repeat it alone to see where, \
                         or end such runs early with --agent-limit";

/// What identifies one run of an experiment: its seed and its values.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RunSpec {
    pub(crate) seed: u64,
    /// One for each factor.
    pub(crate) values: Vec<String>,
}

impl RunSpec {
    pub(super) fn key(&self) -> [u64; 2] {
        [0, 1].map(|half| Hasher::of(half, self))
    }
}

pub(crate) type ValueRow = Vec<Option<StoredNumber>>;

/// The result of one run, as the journal stores it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// One value for each of [`Measures::names`], unless the run has failed.
    pub(crate) values: ValueRow,
    pub(crate) state_hash: Option<String>,
    pub(crate) error: Option<String>,
    pub(crate) stopped_early: bool,
    /// Each recorded step, with the values of the recorded metrics.
    pub(crate) series: Vec<(u64, ValueRow)>,
    /// Those metrics with all counters at 0, if the run has a series and counters and has stopped early.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) after_stop: ValueRow,
}

impl Outcome {
    pub(crate) fn value(&self, index: usize) -> Option<f64> {
        self.values.get(index)?.map(StoredNumber::to_f64)
    }

    pub(super) fn is_too_large(&self) -> bool {
        self.error.as_deref() == Some(TOO_LARGE)
    }
}

/// All that a worker gives for one run.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct MadeRun {
    pub(super) outcome: Outcome,
    pub(super) tables: Vec<KeptTable>,
}
