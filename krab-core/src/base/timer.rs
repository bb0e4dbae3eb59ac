//! The only use of the system's clock in this crate. No result depends on it.

use std::time::{Duration, Instant};

use super::error::{Error, catch};

/// Runs `work` in a profiler zone, adds its time to `time_spent`, and turns its panics into errors.
pub(crate) fn timed(
    zone: &str,
    time_spent: &mut Duration,
    work: impl FnOnce() -> Result<(), Error>,
) -> Result<(), Error> {
    let _zone = tracing::info_span!(target: "krab", "phase", zone).entered();
    let start = Instant::now();
    let outcome = catch(work);
    *time_spent += start.elapsed();
    outcome
}
