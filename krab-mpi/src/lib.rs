//! Joins the processes that `mpiexec` or `srun` has started into one job.
//!
//! Models turn on the feature `mpi` of `krab-sim`, whose command line does the rest. How a world is
//! split is the business of the other crates; this crate only carries their bytes.
#![doc(hidden)]

#[cfg(feature = "mpi")]
mod transport;

use std::sync::Arc;

use krab_core::Error;
use krab_core::plugin::ranks::Communicator;

/// The environment variables in which launchers give a process its rank: those of MPICH and Slurm's
/// PMI, of Open MPI, and of any launcher with PMIx.
const RANK_VARIABLES: [&str; 3] = ["PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK"];

/// This process's membership of an MPI job. Dropping it waits for the other ranks, and ends MPI.
pub struct Job {
    /// The connection to the job's other ranks.
    pub communicator: Arc<Communicator>,
    #[cfg(feature = "mpi")]
    _universe: mpi::environment::Universe,
}

/// The rank that a launcher has given this process, or `None` if no launcher started it.
pub fn launched_as() -> Option<usize> {
    RANK_VARIABLES.into_iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}

impl Job {
    /// Starts MPI, or returns `None` if no launcher started this process. Call it once, from the
    /// main thread.
    #[cfg(feature = "mpi")]
    pub fn join() -> Result<Option<Self>, Error> {
        use krab_core::ErrorKind;
        use mpi::Threading;

        if launched_as().is_none() {
            return Ok(None);
        }
        let refuse = |message| Err(Error::new(ErrorKind::Input, message));
        match mpi::initialize_with_threading(Threading::Serialized) {
            None => refuse("MPI has been started already; leave that to `krab::run`"),
            Some((_, level)) if level < Threading::Serialized => refuse(
                "this MPI cannot be called from a second thread; use one that has MPI_THREAD_SERIALIZED",
            ),
            Some((universe, _)) => Ok(Some(Self {
                communicator: Communicator::new(transport::MpiTransport::new()).into(),
                _universe: universe,
            })),
        }
    }

    /// Always `None`, as the feature `mpi` is off.
    #[cfg(not(feature = "mpi"))]
    pub fn join() -> Result<Option<Self>, Error> {
        Ok(None)
    }
}
