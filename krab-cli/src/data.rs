//! The options for input and output files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command};
use krab_io::{EdgeFormat, Format, Inputs, Outputs};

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
            steps("fields-every", "out").help("Also writes the layers, maps, networks and groups"),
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

pub(super) fn input_options() -> [Arg; 11] {
    let input = |name, value| path(name, value).action(ArgAction::Append);
    let stated = |name, value| option(name, value).action(ArgAction::Append).requires("network");
    let by_name = |name, value| {
        let split = move |text: &str| {
            text.split_once('=')
                .map(|(name, value)| [name, value].map(|part| part.trim().to_owned()))
                .ok_or(format!("write it as {value}"))
        };
        option(name, value).action(ArgAction::Append).value_parser(split)
    };
    [
        input("init", "KIND=FILE").help("Takes a kind's first agents from a table"),
        input("layer", "NAME=FILE")
            .help("Fills a layer from a raster or a matrix, which sets the world's size"),
        input("map", "NAME=FILE").help("Takes regions or roads from GeoJSON, a shapefile, a GeoPackage or OpenStreetMap"),
        option("crs", "CRS").help("The projection of the world, such as EPSG:32618 [default: one that suits the maps]"),
        by_name("map-crs", "NAME=CRS").help("The coordinate system of a map or a layer whose file has none, or a wrong one"),
        by_name("map-select", "NAME=PART").help("The table, shapefile, OpenStreetMap tag or GeoTIFF bands to take from a file"),
        input("network", "NAME=FILE").help("Fills a network from edge lists, GraphML or Matrix Market"),
        stated("edge-delimiter", "DELIMITER").value_parser(delimiter).help(
            "The delimiter of the --network before it: comma, semicolon, tab, bar, space or a character",
        ),
        stated("edge-columns", "LIST").help(
            "The columns of the --network before it, such as `from=2,to=3` or `from=pupil,to=friend`",
        ),
        input("groups", "NAME=FILE").help("Takes groups from a table, as --fields-every writes it"),
        path("resume", "FILE").help(
            "Goes on from a checkpoint to STEPS; with other parameters or seeds, as a branch",
        ),
    ]
}

fn delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "comma" => Ok(','),
        "semicolon" => Ok(';'),
        "tab" | "\\t" => Ok('\t'),
        "bar" => Ok('|'),
        "space" => Ok(' '),
        _ => text.parse().map_err(|_| "give comma, semicolon, tab, bar, space or one character"),
    }
}

/// The value of `option` for the `nth` `--network`: the last that follows it, or else the last that
/// comes before all networks.
fn for_network<'a, T: Clone + Send + Sync + 'static>(
    matches: &'a ArgMatches,
    option: &str,
    nth: usize,
) -> Option<&'a T> {
    let networks_before = |index| {
        matches.indices_of("network").into_iter().flatten().filter(|&one| one < index).count()
    };
    let given = matches.indices_of(option)?.map(networks_before).zip(matches.get_many(option)?);
    given
        .filter(|&(before, _)| before == 0 || before == nth + 1)
        .map(|(_, value)| value)
        .next_back()
}

fn edge_format(matches: &ArgMatches, nth: usize) -> EdgeFormat {
    let delimiter = for_network::<char>(matches, "edge-delimiter", nth).copied();
    let columns = for_network::<String>(matches, "edge-columns", nth).map(String::as_str);
    let format = delimiter.into_iter().fold(EdgeFormat::new(), EdgeFormat::delimiter);
    columns.into_iter().fold(format, EdgeFormat::columns)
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
    inputs = given("map").fold(inputs, |inputs, (name, path)| inputs.map(name, path));
    inputs =
        matches.get_one::<String>("crs").into_iter().fold(inputs, |inputs, crs| inputs.crs(crs));
    let stated = |name| matches.get_many::<[String; 2]>(name).into_iter().flatten();
    inputs = stated("map-crs").fold(inputs, |inputs, [name, crs]| inputs.map_crs(name, crs));
    inputs =
        stated("map-select").fold(inputs, |inputs, [name, part]| inputs.map_select(name, part));
    for (nth, (name, path)) in given("network").enumerate() {
        inputs = inputs.network_with(name, path, edge_format(matches, nth));
    }
    inputs = given("groups").fold(inputs, |inputs, (name, path)| inputs.groups(name, path));
    matches.get_one::<PathBuf>("resume").into_iter().fold(inputs, Inputs::resume)
}

/// Splits `NAME=FILE`. A path such as `runs/seed=1/edges.csv` has no name before it.
fn split_name(argument: &Path) -> (&str, &OsStr) {
    let split = argument.to_str().and_then(|text| text.split_once('='));
    let split = split.filter(|(name, _)| !name.contains(['/', '\\', '.']) && !argument.exists());
    split.map_or(("", argument.as_os_str()), |(name, path)| (name.trim(), path.as_ref()))
}

/// Unless the run `has_tables`, `--every` is only for its pictures.
pub(super) fn outputs(matches: &ArgMatches, has_tables: bool) -> Outputs {
    let (path, steps) =
        (|name| matches.get_one::<PathBuf>(name), |name| matches.get_one::<u64>(name).copied());
    let mut outputs = Outputs::new();
    outputs = path("out").into_iter().fold(outputs, Outputs::folder);
    outputs = steps("every").filter(|_| has_tables).into_iter().fold(outputs, Outputs::every);
    outputs = steps("agents-every").into_iter().fold(outputs, Outputs::agents_every);
    outputs = steps("fields-every").into_iter().fold(outputs, Outputs::fields_every);
    outputs = format(matches).into_iter().fold(outputs, Outputs::format);
    outputs = path("checkpoint").into_iter().fold(outputs, Outputs::checkpoint);
    outputs = steps("checkpoint-every").into_iter().fold(outputs, Outputs::checkpoint_every);
    if matches.get_flag("overwrite") { outputs.overwrite() } else { outputs }
}
