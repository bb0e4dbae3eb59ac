//! The command line that every model gets. [`run`] parses the arguments, and then starts one run, a
//! check, the live page or an experiment.

mod args;
mod data;
mod experiment;
mod experiment_options;
mod findings;
mod interrupt;
mod panics;
mod pictures;
mod profile;
mod ranks;
mod report;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use krab_core::plugin::front_end::AnyModel;
use krab_core::{Error, ErrorKind, Model, Parameters, Simulation};
use krab_io::plugin::provenance::job_identity;
use krab_io::plugin::runs::RecordedRun;
use krab_mpi::Job;
use krab_view::Viewer;

use self::args::Request;
use self::interrupt::Interrupt;
use self::report::{Report, RunStart};

const FAILED: u8 = 1;
const BAD_ARGUMENTS: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Why the program ends early, and with which exit code.
struct Failure {
    code: u8,
    message: String,
}

impl Failure {
    /// An error before the first step. It counts as bad arguments, unless the model or the output
    /// is at fault.
    fn before_the_run(error: Error) -> Self {
        let is_model_or_output = matches!(error.kind(), ErrorKind::Model | ErrorKind::Output);
        let code = if is_model_or_output { FAILED } else { BAD_ARGUMENTS };
        Self { code, message: error.to_string() }
    }

    fn new(cause: impl ToString) -> Self {
        Self { code: FAILED, message: cause.to_string() }
    }
}

/// Runs `model` as the program's arguments say, and prints the results. Return its value from `main`.
///
/// ```text
/// MODEL [NUM_THREADS] [NUM_AGENTS] [DIM_X] [STEPS] [OPTIONS]
/// MODEL sweep|sensitivity|calibrate|infer [OPTIONS]
/// ```
#[doc(alias = "doLoop")]
pub fn run<P: Parameters>(model: Model<P>) -> ExitCode {
    run_any(AnyModel::new(&model))
}

fn run_any(model: AnyModel) -> ExitCode {
    // The job is dropped last, so that no rank exits before rank 0 has printed.
    let job = match Job::join() {
        Ok(job) => job,
        Err(error) => return report_failure(Failure::new(error)),
    };
    warn(krab_mpi::unjoined_warning().filter(|_| job.is_none()).as_slice());
    let ranks =
        job.as_ref().map(|job| &job.communicator).filter(|communicator| communicator.ranks() > 1);
    let matches = match args::command(&model).try_get_matches() {
        Ok(matches) => matches,
        Err(usage) => {
            let code = if usage.use_stderr() { BAD_ARGUMENTS } else { 0 };
            // The other ranks may have accepted their arguments, and must not wait for this rank.
            let message = usage.to_string().trim_start_matches("error: ").trim_end().to_owned();
            _ = ranks
                .map(|communicator| ranks::conclude(communicator, Err(Failure { code, message })));
            if !ranks::is_leader(ranks) {
                return ExitCode::SUCCESS;
            }
            _ = usage.print();
            return ExitCode::from(code);
        }
    };
    let panics = panics::PanicRecorder::start();
    let outcome = ranks::require_files(ranks, &matches).and_then(|()| match matches.subcommand() {
        // Options before the subcommand would be parsed as options of a single run, and ignored.
        Some((command, _)) if std::env::args_os().nth(1).is_none_or(|first| first != command) => {
            let message = format!("`{command}` comes after other arguments; put it first");
            Err(Failure { code: BAD_ARGUMENTS, message })
        }
        Some((command, matches)) => experiment::run(model, command, matches, ranks),
        None => {
            Request::new(model, &matches, ranks).map_err(Failure::before_the_run).and_then(dispatch)
        }
    });
    let mut outcome =
        outcome.map_err(|failure| Failure { message: failure.message + &panics.note(), ..failure });
    if let Some(communicator) = ranks {
        outcome = ranks::conclude(communicator, outcome);
    }
    outcome.map_or_else(report_failure, |()| ExitCode::SUCCESS)
}

fn report_failure(Failure { code, message }: Failure) -> ExitCode {
    let label = if code == INTERRUPTED { "interrupted" } else { "error" };
    _ = writeln!(io::stderr(), "{label}: {message}");
    ExitCode::from(code)
}

/// Carries out a request that is not an experiment.
fn dispatch(request: Request) -> Result<(), Failure> {
    #[cfg(feature = "trace_tracy")]
    let _tracy = crate::Tracy::start();
    if let Some(communicator) = &request.communicator {
        job_identity(&request.model)
            .and_then(|identity| communicator.require_same_job(identity))
            .map_err(Failure::before_the_run)?;
    }
    match request.view {
        Some(port) => view(request, port),
        None if let Some(communicator) =
            request.communicator.as_ref().filter(|communicator| communicator.rank() > 0) =>
        {
            ranks::run_follower(&request, communicator)
        }
        None if request.check => check(&request),
        None => simulate(&request),
    }
}

fn simulate(request: &Request) -> Result<(), Failure> {
    let (model, interrupt) = (&request.model, Interrupt::default());
    let began = Instant::now();
    request.pictures.check().map_err(Failure::before_the_run)?;
    let mut prepared = request.outputs.prepare(model).map_err(Failure::before_the_run)?;
    let filming = request.pictures.start_any(model, prepared.simulation());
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

fn view(request: Request, port: u16) -> Result<(), Failure> {
    let viewer = Viewer::bind(port).map_err(Failure::before_the_run)?;
    let address = viewer.address();
    let ready = |warnings: &[String]| {
        warn(warnings);
        _ = print(&format!("Open http://{address}/ in a browser. Ctrl-C ends the program."));
    };
    viewer.serve(request.model, &request.defaults, ready).map_err(Failure::before_the_run)
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| _ = writeln!(io::stderr(), "warning: {warning}"));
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

/// A progress bar on standard error, which shows only on a terminal.
fn progress_bar(template: &str, count: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{wide_bar}} {template}"));
    ProgressBar::new(count)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}

fn print(text: &str) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` has all it wanted.
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the results to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}
