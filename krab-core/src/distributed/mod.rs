//! Runs one world split over several processes, called ranks. Each rank holds a band of the world.
//!
//! Every rank runs every phase. Outside its passes a phase sees only totals over all ranks, so it
//! does the same on each. A model that cannot be given the right answer this way is refused.

mod checks;
mod communicator;
mod gather;
mod merge_keys;
mod migration;
mod plan;

pub use self::communicator::{Communicator, Transport};
pub(crate) use self::migration::Migration;
pub(crate) use self::plan::SplitPlan;
