//! From arguments to a configured model.

use std::path::PathBuf;
use std::sync::Arc;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use krab_core::plugin::agents::MAX_AGENTS;
use krab_core::plugin::front_end::{
    AnyModel, AnyParams, MAX_DIM, Param, ParamChange, ParamShape, ParamValue,
};
use krab_core::plugin::ranks::Communicator;
use krab_core::plugin::tasks::MAX_THREADS;
use krab_core::{Date, Error, ErrorKind, Settings, VectorWidth};
use krab_io::plugin::provenance::read_any_params;
use krab_io::plugin::runs::add_changes;
use krab_io::{Inputs, Outputs};
use krab_view::Pictures;

use super::ranks::{NEED_ONE_PROCESS, Ranks, share_cores};
use super::{data, experiment_options, pictures};

/// What the user has asked for.
pub(super) struct Request {
    pub(super) model: AnyModel,
    pub(super) outputs: Outputs,
    pub(super) pictures: Pictures,
    /// The port of the live page.
    pub(super) view: Option<u16>,
    /// The model's parameters before any argument changed them.
    pub(super) defaults: AnyParams,
    /// Whether the run writes any files.
    pub(super) writes: bool,
    pub(super) checkpoint: Option<PathBuf>,
    pub(super) check: bool,
    pub(super) json: bool,
    pub(super) profile: bool,
    /// The ranks, if there are several.
    pub(super) communicator: Option<Arc<Communicator>>,
}

const VECTOR_WIDTHS: [(&str, VectorWidth); 4] = [
    ("scalar", VectorWidth::Scalar),
    ("128", VectorWidth::Bits128),
    ("256", VectorWidth::Bits256),
    ("widest", VectorWidth::Widest),
];

pub(super) fn command(model: &AnyModel) -> Command {
    let name = model.name();
    let command = with_settings(Command::new(name.to_owned()), model)
        .override_usage(format!(
            "{name} [NUM_THREADS] [NUM_AGENTS] [DIM_X] [STEPS] [OPTIONS]\n       {name} COMMAND [OPTIONS]"
        ))
        .subcommands(experiment_options::commands(model))
        .disable_help_subcommand(true)
        .args([
            option("set-at", "STEP:NAME=VALUE")
                .action(ArgAction::Append)
                .value_parser(change)
                .help("Changes a parameter once so many steps have been made"),
            flag("profile").help("Adds a table of time per phase"),
            flag("check").help(
                "Runs on one thread and on several, and names the first phase after which they differ",
            ),
        ]);
    pictures::add_to(data::add_to(command))
}

fn change(text: &str) -> Result<ParamChange, &'static str> {
    let parts = text.split_once(':').and_then(|(step, rest)| {
        Some((ParamShape::Integer(0, u64::MAX.into()).parse(step)?, rest.split_once('=')?))
    });
    match parts {
        Some((ParamValue::Integer(step), (name, value))) => Ok(ParamChange {
            step: step as u64,
            name: name.trim().to_owned(),
            value: value.to_owned(),
        }),
        _ => Err("write it as STEP:NAME=VALUE, such as `50:rate=0.2`"),
    }
}

/// Why the parser has refused the arguments, and then its advice on usage.
pub(super) fn usage_message(error: &clap::Error) -> String {
    error.to_string().trim_start_matches("error: ").trim_end().to_owned()
}

/// Adds the options that a run shares with experiments.
pub(super) fn with_settings(command: Command, model: &AnyModel) -> Command {
    let defaults = &model.settings;
    let threads = defaults.threads.unwrap_or(0) as u64;
    // Each size is both a positional argument and, under the second name, an option.
    let sizes = [
        (
            "NUM_THREADS",
            "threads",
            "Threads to run on; 0 means all cores",
            threads,
            0,
            MAX_THREADS as u64,
        ),
        (
            "NUM_AGENTS",
            "agents",
            "Agents at the start",
            defaults.agents as u64,
            0,
            MAX_AGENTS as u64,
        ),
        ("DIM_X", "dim", "The side of the world", defaults.dim.into(), 1, MAX_DIM.into()),
        ("STEPS", "steps", "Steps to make", defaults.steps, 0, u64::MAX),
    ];
    let mut command = command.args_override_self(true).after_help(parameter_help(&defaults.params));
    for (positional, name, help, default, least, most) in sizes {
        let by_name =
            option(name, "N").conflicts_with(positional).help(format!("{positional} by name"));
        command = command
            .arg(
                whole_number(Arg::new(positional), least, most)
                    .help(format!("{help} [default: {default}]")),
            )
            .arg(whole_number(by_name, least, most));
    }
    command.args([
        whole_number(option("dim-y", "N"), 1, MAX_DIM.into())
            .help("The height of an oblong world [default: DIM_X]"),
        whole_number(option("seed", "N"), 0, u64::MAX)
            .help(format!("Seeds all draws [default: {}]", defaults.seed)),
        option("start-date", "DATE")
            .value_parser(|text: &str| text.parse::<Date>().map_err(|error| error.to_string()))
            .help(format!(
                "The date of step 0, such as 2026-03-04; tables then have dates{}",
                defaults.start_date.map(|date| format!(" [default: {date}]")).unwrap_or_default()
            )),
        option("step-length", "LENGTH").help(format!(
            "How long a step lasts, such as `6 hours` or `1 month` [default: {}]",
            defaults.step_length
        )),
        option("set", "NAME=VALUE")
            .action(ArgAction::Append)
            .help("Sets a parameter; wins over --params"),
        path("params", "FILE")
            .action(ArgAction::Append)
            .help("Reads parameters from JSON, or from TOML with lines such as `name = 0.5`"),
        flag("json").help("Prints one JSON object in place of the summary"),
        option("vectors", "WIDTH")
            .value_parser(VECTOR_WIDTHS.map(|(name, _)| name))
            .help("Caps the vector instructions of neighbour searches; results stay the same"),
    ])
}

pub(super) fn option(name: &'static str, value: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value)
}

pub(super) fn path(name: &'static str, value: &'static str) -> Arg {
    option(name, value).value_parser(value_parser!(PathBuf))
}

pub(super) fn flag(name: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue)
}

pub(super) fn whole_number(arg: Arg, least: u64, most: u64) -> Arg {
    let shape = ParamShape::Integer(least.into(), most.into());
    let parse = move |text: &str| match shape.parse(text) {
        Some(ParamValue::Integer(number)) => Ok(number as u64),
        _ => Err(format!("give a whole number from {least} to {most}{}", shape.hidden_limit(text))),
    };
    arg.allow_negative_numbers(true).value_parser(parse)
}

fn parameter_help(defaults: &AnyParams) -> String {
    let describe = |(param, value): (&Param, ParamValue)| {
        let help = format!("{} Takes {}.", param.help(), param.accepted());
        format!("\n  {} = {value}\n      {}", param.name(), help.trim_start())
    };
    match defaults.values().map(describe).collect::<String>() {
        none if none.is_empty() => "This model has no parameters.".to_owned(),
        all => format!("Parameters, with their defaults:{all}"),
    }
}

const AGENTS: [&str; 2] = ["NUM_AGENTS", "agents"];
const DIM: [&str; 2] = ["DIM_X", "dim"];

impl Request {
    pub(super) fn new(
        mut model: AnyModel,
        matches: &ArgMatches,
        ranks: Ranks<'_>,
    ) -> Result<Self, Error> {
        if let Some(communicator) = ranks {
            let is_given =
                |name: &&str| matches.value_source(name) == Some(ValueSource::CommandLine);
            if let Some(name) = NEED_ONE_PROCESS.into_iter().find(is_given) {
                let message = format!(
                    "--{name} needs the whole world in one process; leave it out, or run without `mpiexec`, as from a checkpoint"
                );
                return Err(Error::new(ErrorKind::Input, message));
            }
            model.split_over(communicator.clone());
        }
        if !matches.contains_id("out") {
            model.let_changes_declare();
        }
        let defaults = model.settings.params.clone();
        let flag = |name| matches.get_flag(name);
        Ok(Self {
            model: share_cores(self::model(model, matches, data::inputs(matches))?, ranks),
            communicator: ranks.cloned(),
            outputs: data::outputs(matches, matches.contains_id("out")),
            pictures: pictures::pictures(matches),
            view: number(matches, &["view"]).map(|port| port as u16),
            defaults,
            writes: pictures::any_requested(matches)
                || matches.contains_id("out")
                || matches.contains_id("checkpoint"),
            checkpoint: matches.get_one("checkpoint").cloned(),
            check: flag("check"),
            json: flag("json"),
            profile: flag("profile"),
        })
    }
}

/// Applies the arguments to `model`, with the `inputs` that they name.
pub(super) fn model(
    model: AnyModel,
    matches: &ArgMatches,
    inputs: Inputs,
) -> Result<AnyModel, Error> {
    let agents = number(matches, &AGENTS).map(|count| count as usize);
    let inputs = agents.into_iter().fold(inputs, Inputs::nodes);
    // Arguments win over a checkpoint's settings, and must agree with the sizes of other files.
    let mut model = if matches.contains_id("resume") {
        configured(inputs.apply_any(model)?, matches)?
    } else {
        // 0 and the default may have been given only to reach the argument DIM_X.
        let is_chosen = agents.is_some_and(|agents| agents > 0 && agents != model.settings.agents);
        let mut model = inputs.apply_any(configured(model, matches)?)?;
        match agents {
            Some(agents) if matches.contains_id("init") => model.settings.agents = agents,
            Some(_) if is_chosen && !matches.contains_id("network") => {
                model.expect_agents_to_be_read()
            }
            _ => {}
        }
        model
    };
    require_sizes(&model.settings, matches)?;
    if let Ok(Some(changes)) = matches.try_get_many("set-at") {
        add_changes(&mut model, changes.cloned().collect())?;
    }
    model.check_changes().map(|()| model)
}

/// The value of the first of `names` that was given. Its parser has checked the range, so callers
/// may cast it. `None` also if the command has no such option.
pub(super) fn number(matches: &ArgMatches, names: &[&str]) -> Option<u64> {
    names.iter().find_map(|name| matches.try_get_one::<u64>(name).ok()?.copied())
}

/// Refuses a size argument that disagrees with the size of an input file.
fn require_sizes(settings: &Settings<AnyParams>, matches: &ArgMatches) -> Result<(), Error> {
    let sizes = [
        (&DIM[..], u64::from(settings.dim), "the width of --layer"),
        (&["dim-y"], settings.dim_y.unwrap_or(settings.dim).into(), "the height of --layer"),
    ];
    for (names, size, source) in sizes {
        if let Some(given) = number(matches, names).filter(|&given| given != size) {
            let message = format!(
                "{} is {given}, and {source} is {size}; give that, or leave it out",
                names[0]
            );
            return Err(Error::new(ErrorKind::Input, message));
        }
    }
    Ok(())
}

fn configured(mut model: AnyModel, matches: &ArgMatches) -> Result<AnyModel, Error> {
    let settings = &mut model.settings;
    for path in matches.get_many::<PathBuf>("params").into_iter().flatten() {
        read_any_params(path, &mut settings.params)?;
    }
    for assignment in matches.get_many::<String>("set").into_iter().flatten() {
        let (name, value) = assignment.split_once('=').ok_or_else(|| {
            Error::new(
                ErrorKind::Input,
                format!("`--set {assignment}` has no value; write `--set NAME=VALUE`"),
            )
        })?;
        settings.params.set(name.trim(), value)?;
    }

    let number = |names: &[&str]| number(matches, names);
    let vectors = matches.get_one::<String>("vectors");
    let width = VECTOR_WIDTHS.iter().find(|(name, _)| vectors.is_some_and(|given| given == name));
    let threads = number(&["NUM_THREADS", "threads"]).map(|n| n as usize);
    settings.threads = threads.or(settings.threads).or(Some(0));
    settings.agents = number(&AGENTS).map_or(settings.agents, |n| n as usize);
    settings.dim = number(&DIM).map_or(settings.dim, |n| n as u32);
    settings.dim_y = number(&["dim-y"]).map(|n| n as u32).or(settings.dim_y);
    settings.steps = number(&["STEPS", "steps"]).unwrap_or(settings.steps);
    settings.seed = number(&["seed"]).unwrap_or(settings.seed);
    settings.start_date = matches.get_one("start-date").copied().or(settings.start_date);
    if let Some(length) = matches.get_one::<String>("step-length") {
        settings.step_length = length.clone();
        if settings.calendar()?.is_none() {
            return Err(Error::new(
                ErrorKind::Input,
                "--step-length needs a calendar; add `--start-date YYYY-MM-DD`",
            ));
        }
    }
    settings.vector_width = width.map_or(settings.vector_width, |&(_, width)| width);
    Ok(model)
}
