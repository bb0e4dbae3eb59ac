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

/// Those in which the launchers give the number of processes. Slurm's comes last, as the others may
/// run within it.
const COUNT_VARIABLES: [&str; 3] = ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];

/// This process's membership of an MPI job. Dropping it waits for the other ranks, and ends MPI.
pub struct Job {
    /// The connection to the job's other ranks.
    pub communicator: Arc<Communicator>,
    #[cfg(feature = "mpi")]
    _universe: mpi::environment::Universe,
}

/// The name and the value of the first of `variables` that holds a number.
fn first_number(variables: [&'static str; 3]) -> Option<(&'static str, usize)> {
    variables.into_iter().find_map(|name| Some((name, std::env::var(name).ok()?.parse().ok()?)))
}

/// For a process that has joined no job: a warning if a launcher has started others like it.
pub fn unjoined_warning() -> Option<String> {
    let is_one_of_several = first_number(COUNT_VARIABLES).is_some_and(|(_, count)| count > 1)
        || first_number(RANK_VARIABLES).is_some_and(|(_, rank)| rank > 0);
    let cause = match cfg!(feature = "mpi") {
        true => {
            "the launcher has not connected them; give `srun` the option `--mpi=pmi2` or `--mpi=pmix`"
        }
        false => "this program was built without `--features mpi`",
    };
    is_one_of_several.then(|| format!("each process runs on its own, as {cause}"))
}

impl Job {
    /// Starts MPI, or returns `None` if no launcher started this process. Call it once, from the
    /// main thread.
    #[cfg(feature = "mpi")]
    pub fn join() -> Result<Option<Self>, Error> {
        use krab_core::ErrorKind;
        use mpi::Threading;

        if first_number(RANK_VARIABLES).is_none() {
            return Ok(None);
        }
        let refuse = |message: &str| Err(Error::new(ErrorKind::Input, message));
        match mpi::initialize_with_threading(Threading::Serialized) {
            None => refuse("MPI has been started already; leave that to `krab::run`"),
            Some((_, level)) if level < Threading::Serialized => refuse(
                "this MPI cannot be called from a second thread; use one that has MPI_THREAD_SERIALIZED",
            ),
            Some((universe, _)) => {
                let communicator = Communicator::new(transport::MpiTransport::new());
                let ranks = communicator.ranks();
                match first_number(COUNT_VARIABLES).filter(|&(_, count)| count > 1 && ranks == 1) {
                    Some((variable, count)) => refuse(&format!(
                        "the launcher has started {count} processes ({variable}), and MPI knows of only this one; \
                         use the `mpiexec` of the MPI that the program was built with, or another `--mpi` for `srun`"
                    )),
                    None => {
                        Ok(Some(Self { communicator: communicator.into(), _universe: universe }))
                    }
                }
            }
        }
    }

    /// Always `None`, as the feature `mpi` is off.
    #[cfg(not(feature = "mpi"))]
    pub fn join() -> Result<Option<Self>, Error> {
        Ok(None)
    }
}
