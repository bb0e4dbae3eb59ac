//! The options for the live page and for pictures.

use std::path::PathBuf;

use clap::{ArgGroup, ArgMatches, Command};
use krab_view::Pictures;

use super::args::{flag, option, path, whole_number};

const FILES: [&str; 4] = ["png", "gif", "plot", "replay"];

pub(super) fn add_to(command: Command) -> Command {
    let file = |name, value| path(name, value).conflicts_with("check");
    let view = whole_number(option("view", "PORT"), 0, u16::MAX.into())
        .num_args(0..=1)
        .default_missing_value("8642");
    let command = command.next_help_heading("Pictures").args([
        view.conflicts_with_all(FILES)
            .conflicts_with_all(["check", "json", "out", "checkpoint"])
            .help(
                "Serves a live page on 127.0.0.1; the port is 8642 unless given, and 0 takes any",
            ),
        file("png", "FILE.png").help("Draws the last step"),
        file("gif", "FILE.gif").help("Draws the run, a frame per --every"),
        flag("legend").requires("drawn").help("Adds the legend and the step to --png and --gif"),
        file("plot", "FILE.svg").help("Plots the metrics over time"),
        file("replay", "FILE.html").help("Writes one page that plays the run back"),
    ]);
    command
        .group(ArgGroup::new("thinned").args(["out", "gif", "replay"]).multiple(true))
        .group(ArgGroup::new("drawn").args(["png", "gif"]).multiple(true))
}

pub(super) fn any_requested(matches: &ArgMatches) -> bool {
    FILES.iter().any(|name| matches.contains_id(name))
}

pub(super) fn pictures(matches: &ArgMatches) -> Pictures {
    let path = |name| matches.get_one::<PathBuf>(name).into_iter();
    let mut pictures = Pictures::new().every(matches.get_one("every").copied().unwrap_or(1));
    pictures = path("png").fold(pictures, Pictures::png);
    pictures = path("gif").fold(pictures, Pictures::gif);
    pictures = path("plot").fold(pictures, Pictures::plot);
    pictures = path("replay").fold(pictures, Pictures::replay);
    if matches.get_flag("legend") { pictures.legend() } else { pictures }
}
