//! One world split over several processes, called ranks. Each holds a band of it.
//!
//! Every rank runs every phase. Outside its passes a phase sees only totals over all ranks, so it
//! does the same on each. A model that cannot be given the right answer this way is refused.

mod births;
mod communicator;
mod gather;
mod migration;

pub use self::communicator::{Link, Team, Topic, diverged};
pub(crate) use self::communicator::{decode, encode};
pub(crate) use self::migration::{Migration, Plan};
