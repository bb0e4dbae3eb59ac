//! The commands `sweep`, `sensitivity` and `calibrate`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use clap::{Arg, ArgAction, ArgMatches, Command};
use indicatif::HumanDuration;
use krab_core::plugin::front_end::AnyModel;
use krab_core::{Error, ErrorKind};
use krab_lab::plugin::{MAX_RUNS, protect_settings_file, share_among};
use krab_lab::{Analysis, Design, Experiment, Goal, Search, Tally};

use super::args::{self, flag, number, option, path, whole_number};
use super::findings::Findings;
use super::interrupt::Interrupt;
use super::ranks::{Ranks, is_leader, share_cores};
use super::{Failure, INTERRUPTED, data, print, progress_bar, warn};

const ANALYSES: [(&str, Analysis); 2] = [("sobol", Analysis::Sobol), ("morris", Analysis::Morris)];
const SEARCHES: [(&str, Search); 4] = [
    ("cmaes", Search::Cmaes),
    ("genetic", Search::Genetic),
    ("bayes", Search::Bayes),
    ("random", Search::Random),
];

fn count(name: &'static str) -> Arg {
    whole_number(option(name, "N"), 1, u64::MAX)
}

/// A count that the limit on an experiment's runs holds for too.
fn run_count(name: &'static str) -> Arg {
    whole_number(option(name, "N"), 1, MAX_RUNS)
}

pub(super) fn commands(model: &AnyModel) -> [Command; 3] {
    let command = |name: &'static str, about: &'static str, own: Vec<Arg>| {
        let command = args::with_settings(Command::new(name).about(about), model);
        let command = command.override_usage(format!(
            "{} {name} --vary NAME=VALUES --out DIR [OPTIONS]",
            model.name()
        ));
        let command = command.next_help_heading("Inputs").args(data::input_options());
        command.next_help_heading("Experiment").args(own).args(common_options())
    };
    [
        command("sweep", "Runs the model at each point of a design", vec![
            path("design", "DESIGN").help("`product` (the default), `matched`, `latin`, or a CSV file with a column for each parameter"),
            run_count("samples").help("The points of a Latin hypercube"),
        ]),
        command("sensitivity", "Finds which parameters an output depends on", vec![
            option("method", "METHOD").value_parser(ANALYSES.map(|(name, _)| name)).default_value("sobol").help("Shares of the variance, or screening with fewer runs"),
            run_count("samples").help("Each takes a few more runs than there are parameters [default: 256 for sobol, 20 for morris]"),
        ]),
        command("calibrate", "Fits parameters to data", vec![
            path("target", "FILE.csv").required(true).help("The data, shaped like metrics.csv"),
            option("method", "METHOD").value_parser(SEARCHES.map(|(name, _)| name)).default_value("cmaes").help("How to search; `bayes` needs the feature of that name"),
            run_count("budget").default_value("200").help("How many points to try, each with all replicates"),
            count("batch").help("How many points to try at a time; more keep more cores busy"),
        ]),
    ]
}

fn common_options() -> [Arg; 10] {
    [
        option("vary", "NAME=VALUES").action(ArgAction::Append).help(
            "Varies a parameter, or agents, dim, dim-y or steps, over `10,20`, `0.1:0.3:0.1`, `5:40` or `0.001:1:log`",
        ),
        path("out", "DIR").required(true).help("Keeps the runs and results; the same command finishes what is missing"),
        run_count("replicates").default_value("1").help("Seeds to run at each point"),
        option("metric", "OUTPUT").action(ArgAction::Append).help(
            "An output to study: NAME, or NAME:STATISTIC[:FROM:TO] with sum, mean, min, peak, time_of_peak or present [default: all final values]",
        ),
        flag("series").help("Also writes each run's metrics at every step"),
        count("every").help("The same at every Nth step"),
        data::format_option().help("The format of those series; Parquet needs the feature `parquet`"),
        count("agent-limit").help("Ends a run with an error once it has more agents"),
        flag("overwrite").help("Replaces what the folder holds"),
        flag("rebuilt").conflicts_with("overwrite").help("Goes on with the runs of another build, if this one repeats some exactly"),
    ]
}

fn experiment(model: &AnyModel, matches: &ArgMatches) -> Result<Experiment, Error> {
    let (texts, count) = (
        |name| matches.get_many::<String>(name).into_iter().flatten(),
        |name| number(matches, &[name]),
    );
    let mut experiment = Experiment::on_any(
        model.clone(),
        matches.get_one::<PathBuf>("out").expect("it is required"),
    );
    for varied in texts("vary") {
        let (name, values) = varied.split_once('=').unwrap_or((varied, ""));
        if texts("set").any(|set| set.split('=').next().map(str::trim) == Some(name.trim())) {
            return Err(Error::new(
                ErrorKind::Input,
                format!("`{name}` is given by both --set and --vary; keep one"),
            ));
        }
        experiment = experiment.vary(name.trim(), values);
    }
    experiment =
        texts("metric").flat_map(|list| list.split(',')).fold(experiment, Experiment::output);
    experiment = count("replicates").into_iter().fold(experiment, Experiment::replicates);
    let every = count("every").or(matches.get_flag("series").then_some(1));
    experiment = every.into_iter().fold(experiment, Experiment::series_every);
    experiment = data::format(matches).into_iter().fold(experiment, Experiment::format);
    experiment = count("agent-limit")
        .map(|n| n as usize)
        .into_iter()
        .fold(experiment, Experiment::agent_limit);
    experiment = count("batch").map(|n| n as usize).into_iter().fold(experiment, Experiment::batch);
    experiment = matches
        .get_many::<PathBuf>("params")
        .into_iter()
        .flatten()
        .cloned()
        .fold(experiment, protect_settings_file);
    Ok(match (matches.get_flag("overwrite"), matches.get_flag("rebuilt")) {
        (true, _) => experiment.overwrite(),
        (_, true) => experiment.rebuilt(),
        _ => experiment,
    })
}

fn design(matches: &ArgMatches) -> Result<Design, Error> {
    let given = matches.get_one::<PathBuf>("design");
    let refuse = |message| Err(Error::new(ErrorKind::Input, message));
    match (given.map(|path| path.to_str().unwrap_or_default()), number(matches, &["samples"])) {
        (Some("latin"), Some(samples)) => Ok(Design::Latin(samples)),
        (Some("latin"), None) => {
            refuse("`--design latin` needs its number of points; add `--samples N`".to_owned())
        }
        (_, Some(_)) => refuse(
            "only `--design latin` takes --samples; add that, or give --replicates".to_owned(),
        ),
        (Some("product") | None, _) => Ok(Design::Product),
        (Some("matched"), _) => Ok(Design::Matched),
        (Some(word), _) => match given.filter(|path| path.exists()) {
            Some(path) => Ok(Design::Table(path.clone())),
            None => refuse(format!(
                "--design cannot be `{word}`; give `product`, `matched`, `latin`, or a file that exists"
            )),
        },
    }
}

fn method<T: Copy>(known: &[(&str, T)], matches: &ArgMatches) -> T {
    let given = matches.get_one::<String>("method").expect("it has a default");
    known.iter().find(|(name, _)| name == given).expect("the parser has checked it").1
}

fn run_method(
    experiment: &Experiment,
    command: &str,
    matches: &ArgMatches,
) -> Result<Findings, Error> {
    match command {
        "sweep" => experiment.sweep(&design(matches)?).map(Findings::Sweep),
        "sensitivity" => {
            let analysis = method(&ANALYSES, matches);
            let default_samples = if analysis == Analysis::Sobol { 256 } else { 20 };
            experiment
                .sensitivity(analysis, number(matches, &["samples"]).unwrap_or(default_samples))
                .map(Findings::Sensitivity)
        }
        _ => {
            let goal =
                Goal::Target(matches.get_one::<PathBuf>("target").expect("it is required").clone());
            let budget = number(matches, &["budget"]).expect("it has a default");
            experiment
                .calibrate(method(&SEARCHES, matches), &goal, budget)
                .map(Findings::Calibration)
        }
    }
}

pub(super) fn run(
    model: AnyModel,
    command: &str,
    matches: &ArgMatches,
    ranks: Ranks<'_>,
) -> Result<(), Failure> {
    let model = share_cores(args::model(model, matches).map_err(Failure::before_the_run)?, ranks);
    let experiment = experiment(&model, matches).map_err(Failure::before_the_run)?;
    let experiment = ranks.cloned().into_iter().fold(experiment, share_among);
    if is_leader(ranks) {
        return run_and_report(experiment, model.name(), command, matches);
    }
    let interrupt = Interrupt::default();
    interrupt.listen_once_polled().map_err(Failure::new)?;
    run_method(&experiment.watch(move |_| interrupt.control_flow()), command, matches)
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
    let findings = run_method(&experiment.watch(watcher), command, matches);
    progress.finish_and_clear();
    let findings = findings.map_err(Failure::before_the_run)?;
    let tally @ &Tally { planned, finished, failed, .. } = findings.tally();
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
    match &tally.first_failure {
        Some((run, error)) => Err(Failure::new(format!(
            "{failed} of {planned} runs failed; the column `error` of runs.csv says why. The first is run {run}: {error}"
        ))),
        None => Ok(()),
    }
}
