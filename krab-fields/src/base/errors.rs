//! The errors that all spaces share.

use krab_core::plugin::errors::fail;
use krab_core::plugin::ranks::fail_unsplittable;
use krab_core::{Error, ErrorKind};

/// Ends the running phase, or the build, because of a fault in the model.
#[cold]
pub(crate) fn misuse(message: String) -> ! {
    fail(Error::new(ErrorKind::Model, message))
}

/// Ends a run that is split over ranks, because an agent read `what` beyond its rank's halo.
#[cold]
pub(crate) fn beyond_the_halo(what: &str) -> ! {
    fail_unsplittable(
        &format!("it reads {what} beyond what its rank can see"),
        "say with `sim.halo(width)` how far from its own place an agent reads, and let a newcomer \
         read only in a phase after its spawning",
    )
}

/// The remedy in the error for a row of a file whose position is outside the world.
pub(crate) const MISPLACED_REMEDY: &str = "mend the row, or give a larger DIM_X";
