//! The options for files in and out.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::{ArgAction, ArgMatches, Command, value_parser};
use krab_lab::{Format, Inputs, Outputs};

use super::args::{flag, option, whole_number};

pub(super) fn add_to(command: Command) -> Command {
    let path = |name, value| option(name, value).value_parser(value_parser!(PathBuf));
    let input = |name, value| path(name, value).action(ArgAction::Append);
    let steps = |name, needs| whole_number(option(name, "N"), 1, u64::MAX).requires(needs);
    command.next_help_heading("Data").args([
        path("out", "DIR")
            .conflicts_with("check")
            .help("Writes run.json, the metrics and the model's logs"),
        steps("every", "thinned")
            .help("Writes metrics and frames every Nth step, and at the first and last"),
        steps("agents-every", "out").help("Also writes a table for each kind"),
        steps("fields-every", "out").help("Also writes the layers, networks and groups"),
        option("format", "FORMAT")
            .value_parser(["csv", "parquet"])
            .requires("out")
            .help("The format of the tables; Parquet needs the feature `parquet`"),
        flag("overwrite").help("Replaces another run's tables or checkpoint"),
        input("init", "KIND=FILE").help("Takes a kind's first agents from a table"),
        input("layer", "NAME=FILE")
            .help("Fills a layer from a raster or a matrix, which sets the world's size"),
        input("network", "NAME=FILE").help("Fills a network from an edge list"),
        path("checkpoint", "FILE")
            .conflicts_with("check")
            .help("Saves the run at its end, and on Ctrl-C or SIGTERM"),
        steps("checkpoint-every", "checkpoint").help("Also saves it every Nth step"),
        path("resume", "FILE")
            .help("Goes on from a checkpoint to STEPS; with --set or --seed, as a branch"),
    ])
}

pub(super) fn inputs(matches: &ArgMatches) -> Inputs {
    let given =
        |name| matches.get_many::<PathBuf>(name).into_iter().flatten().map(|path| named(path));
    let mut inputs = Inputs::new();
    inputs = given("init").fold(inputs, |inputs, (name, path)| inputs.init(name, path));
    inputs = given("layer").fold(inputs, |inputs, (name, path)| inputs.layer(name, path));
    inputs = given("network").fold(inputs, |inputs, (name, path)| inputs.network(name, path));
    matches.get_one::<PathBuf>("resume").into_iter().fold(inputs, Inputs::resume)
}

/// Splits `NAME=FILE`. A path such as `runs/seed=1/edges.csv` has no name before it.
fn named(argument: &Path) -> (&str, &OsStr) {
    let split = argument.to_str().and_then(|text| text.split_once('='));
    let split = split.filter(|(name, _)| !name.contains(['/', '\\', '.']) && !argument.exists());
    split.map_or(("", argument.as_os_str()), |(name, path)| (name.trim(), path.as_ref()))
}

pub(super) fn outputs(matches: &ArgMatches) -> Outputs {
    let (path, steps) =
        (|name| matches.get_one::<PathBuf>(name), |name| matches.get_one::<u64>(name).copied());
    let format = matches.get_one::<String>("format");
    let format = format.map(|name| if name == "csv" { Format::Csv } else { Format::Parquet });
    let mut outputs = Outputs::new();
    outputs = path("out").into_iter().fold(outputs, Outputs::folder);
    outputs = path("out").and(steps("every")).into_iter().fold(outputs, Outputs::every);
    outputs = steps("agents-every").into_iter().fold(outputs, Outputs::agents_every);
    outputs = steps("fields-every").into_iter().fold(outputs, Outputs::fields_every);
    outputs = format.into_iter().fold(outputs, Outputs::format);
    outputs = path("checkpoint").into_iter().fold(outputs, Outputs::checkpoint);
    outputs = steps("checkpoint-every").into_iter().fold(outputs, Outputs::checkpoint_every);
    if matches.get_flag("overwrite") { outputs.overwrite() } else { outputs }
}
