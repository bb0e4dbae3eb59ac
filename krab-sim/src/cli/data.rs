//! The options for input and output files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command};
use krab_io::{Format, Inputs, Outputs};

use super::args::{flag, option, path, whole_number};

pub(super) fn add_to(command: Command) -> Command {
    let steps = |name, needs| whole_number(option(name, "N"), 1, u64::MAX).requires(needs);
    command
        .next_help_heading("Data")
        .args([
            path("out", "DIR")
                .conflicts_with("check")
                .help("Writes run.json, the metrics and the model's logs"),
            steps("every", "thinned")
                .help("Writes metrics and frames every Nth step, and at the first and last"),
            steps("agents-every", "out").help("Also writes a table for each kind"),
            steps("fields-every", "out").help("Also writes the layers, networks and groups"),
            format_option()
                .requires("out")
                .help("The format of the tables; Parquet needs the feature `parquet`"),
            flag("overwrite").help("Replaces another run's tables or checkpoint"),
            path("checkpoint", "FILE")
                .conflicts_with("check")
                .help("Saves the run at its end, and on Ctrl-C or SIGTERM"),
            steps("checkpoint-every", "checkpoint").help("Also saves it every Nth step"),
        ])
        .args(input_options())
}

pub(super) fn input_options() -> [Arg; 4] {
    let input = |name, value| path(name, value).action(ArgAction::Append);
    [
        input("init", "KIND=FILE").help("Takes a kind's first agents from a table"),
        input("layer", "NAME=FILE")
            .help("Fills a layer from a raster or a matrix, which sets the world's size"),
        input("network", "NAME=FILE").help("Fills a network from an edge list"),
        path("resume", "FILE").help(
            "Goes on from a checkpoint to STEPS; with other parameters or seeds, as a branch",
        ),
    ]
}

pub(super) fn format_option() -> Arg {
    option("format", "FORMAT").value_parser(["csv", "parquet"])
}

pub(super) fn format(matches: &ArgMatches) -> Option<Format> {
    let name = matches.get_one::<String>("format")?;
    Some(if name == "csv" { Format::Csv } else { Format::Parquet })
}

pub(super) fn inputs(matches: &ArgMatches) -> Inputs {
    let given =
        |name| matches.get_many::<PathBuf>(name).into_iter().flatten().map(|path| split_name(path));
    let mut inputs = Inputs::new();
    inputs = given("init").fold(inputs, |inputs, (name, path)| inputs.init(name, path));
    inputs = given("layer").fold(inputs, |inputs, (name, path)| inputs.layer(name, path));
    inputs = given("network").fold(inputs, |inputs, (name, path)| inputs.network(name, path));
    matches.get_one::<PathBuf>("resume").into_iter().fold(inputs, Inputs::resume)
}

/// Splits `NAME=FILE`. A path such as `runs/seed=1/edges.csv` has no name before it.
fn split_name(argument: &Path) -> (&str, &OsStr) {
    let split = argument.to_str().and_then(|text| text.split_once('='));
    let split = split.filter(|(name, _)| !name.contains(['/', '\\', '.']) && !argument.exists());
    split.map_or(("", argument.as_os_str()), |(name, path)| (name.trim(), path.as_ref()))
}

pub(super) fn outputs(matches: &ArgMatches) -> Outputs {
    let (path, steps) =
        (|name| matches.get_one::<PathBuf>(name), |name| matches.get_one::<u64>(name).copied());
    let mut outputs = Outputs::new();
    outputs = path("out").into_iter().fold(outputs, Outputs::folder);
    outputs = path("out").and(steps("every")).into_iter().fold(outputs, Outputs::every);
    outputs = steps("agents-every").into_iter().fold(outputs, Outputs::agents_every);
    outputs = steps("fields-every").into_iter().fold(outputs, Outputs::fields_every);
    outputs = format(matches).into_iter().fold(outputs, Outputs::format);
    outputs = path("checkpoint").into_iter().fold(outputs, Outputs::checkpoint);
    outputs = steps("checkpoint-every").into_iter().fold(outputs, Outputs::checkpoint_every);
    if matches.get_flag("overwrite") { outputs.overwrite() } else { outputs }
}
