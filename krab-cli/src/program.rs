//! The program's `main`. It parses the arguments, and then starts one run, a check, the live page or an experiment.

use std::ffi::OsString;
use std::time::Instant;

use krab_core::Simulation;
use krab_core::plugin::front_end::AnyModel;
use krab_io::plugin::provenance::job_identity;
use krab_io::plugin::runs::RecordedRun;
use krab_mpi::Job;
use krab_view::Viewer;

use super::args::{self, Request};
use super::interrupt::Interrupt;
use super::output::{
    BAD_ARGUMENTS, Failure, INTERRUPTED, print, progress_bar, report_failure, warn,
};
use super::report::{self, Report, RunStart};
use super::{experiment, panics, ranks};

/// Runs `model` as the `arguments` say, prints the results, and gives the exit code. The first argument is
/// the program's name.
pub fn main(model: AnyModel, arguments: &[OsString]) -> u8 {
    // The job is dropped last, so that no rank exits before rank 0 has printed.
    let job = match Job::join() {
        Ok(job) => job,
        Err(error) => return report_failure(Failure::new(error)),
    };
    warn(krab_mpi::unjoined_warning().filter(|_| job.is_none()).as_slice());
    let ranks =
        job.as_ref().map(|job| &job.communicator).filter(|communicator| communicator.ranks() > 1);
    let matches = match args::command(&model).try_get_matches_from(arguments) {
        Ok(matches) => matches,
        Err(usage) => {
            let code = if usage.use_stderr() { BAD_ARGUMENTS } else { 0 };
            // The other ranks may have accepted their arguments, and must not wait for this rank.
            let message = args::usage_message(&usage);
            _ = ranks
                .map(|communicator| ranks::conclude(communicator, Err(Failure { code, message })));
            if !ranks::is_leader(ranks) {
                return 0;
            }
            _ = usage.print();
            return code;
        }
    };
    let panics = panics::PanicRecorder::start();
    let outcome = ranks::require_files(ranks, &matches).and_then(|()| match matches.subcommand() {
        // Options before the subcommand would be parsed as options of a single run, and ignored.
        Some((command, _)) if arguments.get(1).is_none_or(|first| first != command) => {
            let message = format!("`{command}` comes after other arguments; put it first");
            Err(Failure { code: BAD_ARGUMENTS, message })
        }
        Some((command, matches)) => experiment::run(model, command, matches, ranks),
        None => {
            let request = Request::new(model, &matches, ranks).map_err(Failure::before_the_run)?;
            let program = arguments.first().map(|path| path.display().to_string());
            dispatch(request, &program.unwrap_or_default())
        }
    });
    let mut outcome =
        outcome.map_err(|failure| Failure { message: failure.message + &panics.note(), ..failure });
    if let Some(communicator) = ranks {
        outcome = ranks::conclude(communicator, outcome);
    }
    outcome.map_or_else(report_failure, |()| 0)
}

/// Carries out a request that is not an experiment.
fn dispatch(request: Request, program: &str) -> Result<(), Failure> {
    #[cfg(feature = "trace_tracy")]
    let _tracy = crate::Tracy::start();
    if let Some(communicator) = &request.communicator {
        job_identity(&request.model)
            .and_then(|identity| communicator.require_same_job(identity))
            .map_err(Failure::before_the_run)?;
    }
    match request.view {
        Some(port) => view(request, port, program),
        None if let Some(communicator) =
            request.communicator.as_ref().filter(|communicator| communicator.rank() > 0) =>
        {
            ranks::run_follower(&request, communicator)
        }
        None if request.check => check(&request),
        None => simulate(&request, program),
    }
}

fn simulate(request: &Request, program: &str) -> Result<(), Failure> {
    let (model, interrupt) = (&request.model, Interrupt::default());
    let began = Instant::now();
    request.pictures.check().map_err(Failure::before_the_run)?;
    let mut prepared = request.outputs.prepare(model).map_err(Failure::before_the_run)?;
    let filming = request.pictures.start_any(program, model, prepared.simulation());
    let mut filming = filming.map_err(Failure::before_the_run)?;
    let mut recording = prepared.start().map_err(Failure::before_the_run)?;
    let start = RunStart::of(recording.simulation(), began.elapsed(), request.communicator.clone());
    let mut warnings = NewWarnings::default();
    warnings.print(recording.simulation());
    if request.writes {
        interrupt.listen().map_err(Failure::new)?;
    }

    let progress = progress_bar("step {pos} of {len}, {eta} left", model.settings.steps);
    progress.set_position(recording.simulation().steps_done());
    progress.reset_eta();
    let began = Instant::now();
    let outcome = recording.run_to_end(&mut |sim| {
        progress.inc(1);
        if warnings.any(sim) {
            progress.suspend(|| warnings.print(sim));
        }
        filming.record(sim).map(|()| interrupt.control_flow())
    });
    let stepping = began.elapsed();
    drop(progress);
    let RecordedRun { mut sim, hash, .. } = outcome.map_err(Failure::new)?;
    warn(&filming.finish(&mut sim).map_err(Failure::new)?);
    warnings.print(&sim);
    if sim.steps_done() < model.settings.steps && !sim.is_stopped() {
        let resume_hint = request.checkpoint.as_ref().map(|file| {
            format!("; to go on, give the same command with `--resume {}`", file.display())
        });
        let message = format!("at step {}{}", sim.steps_done(), resume_hint.unwrap_or_default());
        return Err(Failure { code: INTERRUPTED, message });
    }

    let report = Report::new(model, &mut sim, hash, start, stepping).map_err(Failure::new)?;
    let results = if request.json { report.json() } else { report.summary(request.profile) };
    warnings.print(&sim);
    print(&results)
}

fn view(request: Request, port: u16, program: &str) -> Result<(), Failure> {
    let viewer = Viewer::bind(port).map_err(Failure::before_the_run)?;
    let address = viewer.address();
    let ready = |warnings: &[String]| {
        warn(warnings);
        _ = print(&format!("Open http://{address}/ in a browser. Ctrl-C ends the program."));
    };
    viewer.serve(program, request.model, &request.defaults, ready).map_err(Failure::before_the_run)
}

/// Prints each of a simulation's warnings once, as they come.
#[derive(Default)]
struct NewWarnings {
    printed: usize,
}

impl NewWarnings {
    fn any(&self, sim: &Simulation) -> bool {
        sim.warnings().len() > self.printed
    }

    fn print(&mut self, sim: &Simulation) {
        warn(&sim.warnings()[std::mem::replace(&mut self.printed, sim.warnings().len())..]);
    }
}

fn check(request: &Request) -> Result<(), Failure> {
    let model = &request.model;
    // Bad arguments get the exit code they would get without `--check`.
    warn(model.build().map_err(Failure::before_the_run)?.warnings());
    let check = model.check().map_err(Failure::new)?;
    let verdict = format!("{}, seed {}: {check}", model.name(), model.settings.seed);
    if request.json {
        print(&report::check_json(model, &check))?;
    }
    match check.differs_after {
        Some(_) => Err(Failure::new(verdict)),
        None if request.json => Ok(()),
        None => print(&verdict),
    }
}
