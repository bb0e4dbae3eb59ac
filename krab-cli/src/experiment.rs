//! Runs the commands `sweep`, `sensitivity`, `calibrate` and `infer`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use clap::ArgMatches;
use indicatif::HumanDuration;
use krab_core::Error;
use krab_core::plugin::front_end::AnyModel;
use krab_io::plugin::inputs::GivenTable;
use krab_lab::plugin::{share_among, with_tables};
use krab_lab::{Analysis, Experiment, Goal, Tally};

use super::args::{self, number};
use super::data;
use super::experiment_options::{ANALYSES, SEARCHES, design, experiment, method};
use super::findings::Findings;
use super::interrupt::Interrupt;
use super::output::{Failure, INTERRUPTED, print, progress_bar, warn};
use super::ranks::{Ranks, is_leader, share_cores};

/// The arguments may name one of the `tables` in place of a file.
pub(super) fn run_method(
    experiment: Experiment,
    command: &str,
    matches: &ArgMatches,
    tables: &[GivenTable],
) -> Result<Findings, Error> {
    let experiment = with_tables(experiment, tables);
    let target = || matches.get_one::<PathBuf>("target").expect("it is required").clone();
    let budget = || number(matches, &["budget"]).expect("it has a default");
    match command {
        "sweep" => experiment.sweep(&design(matches, tables)?).map(Findings::Sweep),
        "sensitivity" => {
            let analysis = method(&ANALYSES, matches);
            let default_samples = if analysis == Analysis::Sobol { 256 } else { 20 };
            experiment
                .sensitivity(analysis, number(matches, &["samples"]).unwrap_or(default_samples))
                .map(Findings::Sensitivity)
        }
        "calibrate" => experiment
            .calibrate(method(&SEARCHES, matches), &Goal::Target(target()), budget())
            .map(Findings::Calibration),
        _ => experiment.infer(target(), budget()).map(Findings::Inference),
    }
}

pub(super) fn run(
    model: AnyModel,
    command: &str,
    matches: &ArgMatches,
    ranks: Ranks<'_>,
) -> Result<(), Failure> {
    let model = share_cores(
        args::model(model, matches, data::inputs(matches)).map_err(Failure::before_the_run)?,
        ranks,
    );
    let experiment = experiment(&model, matches).map_err(Failure::before_the_run)?;
    let experiment = ranks.cloned().into_iter().fold(experiment, share_among);
    if is_leader(ranks) {
        return run_and_report(experiment, model.name(), command, matches);
    }
    let interrupt = Interrupt::default();
    interrupt.listen_once_polled().map_err(Failure::new)?;
    run_method(experiment.watch(move |_| interrupt.control_flow()), command, matches, &[])
        .map(drop)
        .map_err(Failure::before_the_run)
}

/// Runs the experiment with a progress bar, and prints its findings. Of several ranks, only rank 0
/// does this.
fn run_and_report(
    experiment: Experiment,
    model: &str,
    command: &str,
    matches: &ArgMatches,
) -> Result<(), Failure> {
    #[cfg(feature = "trace_tracy")]
    let _tracy = crate::Tracy::start();
    let (began, interrupt) = (Instant::now(), Interrupt::default());
    interrupt.listen_once_polled().map_err(Failure::new)?;
    let (progress, warned) =
        (progress_bar("run {pos} of {len}{msg}", 0), Arc::new(AtomicUsize::new(0)));
    let warn_new = {
        let progress = progress.clone();
        move |tally: &Tally| {
            let new = &tally.warnings[warned.swap(tally.warnings.len(), Relaxed)..];
            if !new.is_empty() {
                progress.suspend(|| warn(new));
            }
        }
    };
    let watcher = {
        let (progress, warn_new) = (progress.clone(), warn_new.clone());
        move |tally: &Tally| {
            warn_new(tally);
            progress.set_length(tally.planned);
            progress.set_position(tally.finished);
            // Runs that were found in the folder say nothing of the time left.
            if tally.made > 0 {
                let left = began
                    .elapsed()
                    .mul_f64((tally.planned - tally.finished) as f64 / tally.made as f64);
                progress.set_message(format!(", {:#} left", HumanDuration(left)));
            }
            interrupt.control_flow()
        }
    };
    let findings = run_method(experiment.watch(watcher), command, matches, &[]);
    progress.finish_and_clear();
    let findings = findings.map_err(Failure::before_the_run)?;
    let tally @ &Tally { planned, finished, .. } = findings.tally();
    warn_new(tally);
    if tally.is_broken_off {
        let message =
            format!("after {finished} of {planned} runs; to go on, give the same command");
        return Err(Failure { code: INTERRUPTED, message });
    }
    let (title, time) = (format!("{model} {command}"), began.elapsed());
    print(&if matches.get_flag("json") {
        findings.json(model, command, time)
    } else {
        findings.summary(&title, time)
    })?;
    findings.failures().map_or(Ok(()), |message| Err(Failure::new(message)))
}
