//! What the command line does differently when this process is one of several MPI ranks.

use std::path::PathBuf;
use std::sync::Arc;

use clap::ArgMatches;
use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::ranks::{Communicator, follow};
use krab_core::{Error, ErrorKind};

use super::args::Request;
use super::interrupt::Interrupt;
use super::output::{BAD_ARGUMENTS, Failure, INTERRUPTED, warn};

/// The options that need the whole world in one process.
pub(super) const NEED_ONE_PROCESS: [&str; 6] = ["check", "set-at", "view", "png", "gif", "replay"];

/// The ranks, if there are several.
pub(super) type Ranks<'a> = Option<&'a Arc<Communicator>>;

/// Whether this process prints the results: it is rank 0, or the only process.
pub(super) fn is_leader(ranks: Ranks<'_>) -> bool {
    ranks.is_none_or(|communicator| communicator.rank() == 0)
}

/// Refuses a pipe as an input of several ranks. Only one rank would get its data, and the others
/// would wait for ever.
pub(super) fn require_files(ranks: Ranks<'_>, matches: &ArgMatches) -> Result<(), Failure> {
    let matches = matches.subcommand().map_or(matches, |(_, own)| own);
    let given = ["params", "design", "target"]
        .into_iter()
        .filter_map(|name| matches.try_get_many::<PathBuf>(name).ok()?);
    match given.flatten().find(|path| ranks.is_some() && path.exists() && !path.is_file()) {
        Some(path) => {
            let message = format!("{}: every rank must read it; give a plain file", path.display());
            Err(Failure { code: BAD_ARGUMENTS, message })
        }
        None => Ok(()),
    }
}

/// If the settings ask for all cores, divides the cores among the ranks that share them.
pub(super) fn share_cores(mut model: AnyModel, ranks: Ranks<'_>) -> AnyModel {
    if let Some(communicator) = ranks.filter(|_| model.settings.threads == Some(0)) {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        model.settings.threads = Some((cores / communicator.transport().ranks_on_cores()).max(1));
    }
    model
}

/// What a rank other than 0 does in a run: it builds the model, and follows rank 0.
pub(super) fn run_follower(request: &Request, communicator: &Communicator) -> Result<(), Failure> {
    let (mut sim, interrupt) =
        (request.model.build().map_err(Failure::before_the_run)?, Interrupt::default());
    if request.writes {
        interrupt.listen().map_err(Failure::new)?;
    }
    let at_start = sim.warnings().len();
    follow(&mut sim, communicator, || interrupt.control_flow()).map_err(Failure::new)?;
    // Rank 0 has the same warnings at the start, but sees only its own agents later.
    warn(&sim.warnings()[at_start..]);
    Ok(())
}

/// Passes the failure of any rank to rank 0, which alone reports it.
pub(super) fn conclude(
    communicator: &Communicator,
    outcome: Result<(), Failure>,
) -> Result<(), Failure> {
    let failure = outcome.as_ref().err().filter(|failure| failure.code != INTERRUPTED);
    // The error's kind is chosen to give rank 0 the same exit code.
    let kind = |code| if code == BAD_ARGUMENTS { ErrorKind::Input } else { ErrorKind::Model };
    let own =
        failure.map_or(Ok(()), |failure| Err(Error::new(kind(failure.code), &failure.message)));
    match (communicator.conclude(own), outcome) {
        _ if communicator.rank() > 0 => Ok(()),
        (Err(first), Err(failure)) => Err(Failure { message: first.to_string(), ..failure }),
        (Err(first), Ok(())) => Err(Failure::new(first)),
        (Ok(()), outcome) => outcome,
    }
}
