//! The options of the commands `sweep`, `sensitivity`, `calibrate` and `infer`.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command};
use krab_core::plugin::front_end::AnyModel;
use krab_core::{Error, ErrorKind};
use krab_io::plugin::inputs::GivenTable;
use krab_lab::plugin::{MAX_RUNS, protect_settings_file};
use krab_lab::{Analysis, Design, Experiment, Search};

use super::args::{self, flag, number, option, path, whole_number};
use super::data;

pub(super) const ANALYSES: [(&str, Analysis); 2] =
    [("sobol", Analysis::Sobol), ("morris", Analysis::Morris)];
pub(super) const SEARCHES: [(&str, Search); 4] = [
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

pub(super) fn commands(model: &AnyModel) -> [Command; 4] {
    let command = |name: &'static str, about: &'static str, own: Vec<Arg>| {
        let command = args::with_settings(Command::new(name).about(about), model);
        let command = command.override_usage(format!(
            "{} {name} --vary NAME=VALUES --out DIR [OPTIONS]",
            model.name()
        ));
        let command = command.next_help_heading("Inputs").args(data::input_options());
        command.next_help_heading("Experiment").args(own).args(common_options())
    };
    let target = || {
        path("target", "FILE.csv")
            .required(true)
            .help("The data: a column `step` or `date`, and one for each metric to fit")
    };
    let likelihood = || {
        option("likelihood", "NOISE").help("How the data scatter around the model: `normal`, `poisson` or `negbin`, or with a known size, `normal:SD` or `negbin:K`")
    };
    [
        command("sweep", "Runs the model at each point of a design", vec![
            path("design", "DESIGN").help("`product` (the default), `matched`, `latin`, or a CSV file with a column for each parameter"),
            run_count("samples").help("The points of a Latin hypercube"),
            path("posterior", "FILE.csv").help("Draws each replicate's parameters from the posterior.csv of `infer`"),
        ]),
        command("sensitivity", "Finds which parameters an output depends on", vec![
            option("method", "METHOD").value_parser(ANALYSES.map(|(name, _)| name)).default_value("sobol").help("Shares of the variance, or screening with fewer runs"),
            run_count("samples").help("Each takes a few more runs than there are parameters [default: 256 for sobol, 20 for morris]"),
        ]),
        command("calibrate", "Fits parameters to data", vec![
            target(),
            likelihood(),
            option("method", "METHOD").value_parser(SEARCHES.map(|(name, _)| name)).default_value("cmaes").help("How to search; `bayes` needs the feature of that name"),
            run_count("budget").default_value("200").help("How many points to try, each with all replicates"),
            count("batch").help("How many points to try at a time; more keep more cores busy"),
        ]),
        command("infer", "Fits parameters to data, with credible intervals", vec![
            target(),
            likelihood(),
            option("prior", "NAME=PRIOR").action(ArgAction::Append).help("`normal:MEAN:SD` or `gamma:MEAN:SD`, cut to the range [default: uniform over the range]"),
            run_count("budget").default_value("2000").help("How many runs to make"),
            run_count("particles").help("The effective sample size to keep [default: 3 times the root of the runs]"),
            count("batch").help("The least runs in a generation; more keep more cores busy"),
        ])
        .mut_arg("replicates", |arg| arg.hide(true))
        .mut_arg("only-outputs", |arg| arg.hide(true)),
    ]
}

fn common_options() -> [Arg; 14] {
    [
        option("vary", "NAME=VALUES").action(ArgAction::Append).help(
            "Varies a parameter, or agents, dim, dim-y or steps, over `10,20`, `0.1:0.3:0.1`, `5:40` or `0.001:1:log`",
        ),
        path("out", "DIR").required(true).help("Keeps the runs and results; the same command finishes what is missing"),
        run_count("replicates").default_value("1").help("Seeds to run at each point"),
        option("metric", "OUTPUT").action(ArgAction::Append).help(
            "An output to study: NAME, or NAME:STATISTIC[:FROM:TO] with sum, mean, min, peak, time_of_peak or present [default: all final values]",
        ),
        flag("only-outputs").help("Computes and writes no metrics but those that --metric names"),
        flag("series").help("Also writes each run's metrics at every step and, in a sweep, their quantiles"),
        count("every").help("The same at every Nth step"),
        flag("keep-tables").help("Also writes the logs, split counters, histograms and quantiles of all runs"),
        flag("keep-agents").help("Also writes the agents of all runs at their last step"),
        flag("varied-columns").help("Gives the series and the kept tables a column for each varied value"),
        data::format_option().help("The format of the series and the kept tables; Parquet needs the feature `parquet`"),
        count("agent-limit").help("Ends a run with an error once it has more agents"),
        flag("overwrite").help("Replaces what the folder holds"),
        flag("rebuilt").conflicts_with("overwrite").help("Goes on with the runs of another build, if this one repeats some exactly"),
    ]
}

pub(super) fn experiment(model: &AnyModel, matches: &ArgMatches) -> Result<Experiment, Error> {
    let (texts, count) = (
        |name| matches.try_get_many::<String>(name).into_iter().flatten().flatten(),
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
    experiment = count("particles").into_iter().fold(experiment, Experiment::particles);
    experiment = matches
        .try_get_one::<PathBuf>("posterior")
        .into_iter()
        .flatten()
        .fold(experiment, Experiment::posterior);
    for likelihood in texts("likelihood") {
        experiment = experiment.likelihood(likelihood.parse()?);
    }
    for prior in texts("prior") {
        let (name, prior) = prior.split_once('=').unwrap_or((prior, ""));
        experiment = experiment.prior(name.trim(), prior);
    }
    let flags: [(_, fn(Experiment) -> Experiment); 6] = [
        ("only-outputs", Experiment::only_outputs),
        ("keep-tables", Experiment::keep_tables),
        ("keep-agents", Experiment::keep_agents),
        ("varied-columns", Experiment::varied_columns),
        ("overwrite", Experiment::overwrite),
        ("rebuilt", Experiment::rebuilt),
    ];
    Ok(flags
        .into_iter()
        .filter(|(name, _)| matches.get_flag(name))
        .fold(experiment, |experiment, (_, set)| set(experiment)))
}

pub(super) fn design(matches: &ArgMatches, tables: &[GivenTable]) -> Result<Design, Error> {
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
        (Some(word), _) => match given
            .filter(|&path| path.exists() || tables.iter().any(|table| table.label == *path))
        {
            Some(path) => Ok(Design::Table(path.clone())),
            None => refuse(format!(
                "--design cannot be `{word}`; give `product`, `matched`, `latin`, or a file that exists"
            )),
        },
    }
}

pub(super) fn method<T: Copy>(known: &[(&str, T)], matches: &ArgMatches) -> T {
    let given = matches.get_one::<String>("method").expect("it has a default");
    known.iter().find(|(name, _)| name == given).expect("the parser has checked it").1
}
