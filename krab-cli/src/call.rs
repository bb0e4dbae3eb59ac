//! The command line's options, for a front end that takes the results in memory and prints nothing.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::ControlFlow;
use std::time::Instant;

use clap::ArgMatches;
use clap::builder::Resettable;
use krab_core::Error;
use krab_core::plugin::front_end::AnyModel;
use krab_io::MemoryTable;
use krab_io::plugin::errors::input_error;
use krab_io::plugin::inputs::GivenTable;
use krab_io::plugin::runs::RecordedRun;
use krab_lab::Tally;

use super::experiment::run_method;
use super::experiment_options::experiment;
use super::report::{Report, RunStart};
use super::{args, data, pictures};

/// Arguments that have been parsed.
///
/// All but [`threads`](Self::threads) must be called in a pool of that many threads.
pub struct Call {
    model: AnyModel,
    /// The experiment's command, or nothing for one run.
    command: String,
    matches: ArgMatches,
    tables: Vec<GivenTable>,
}

/// What [`Call::run`] gives.
pub struct FinishedCall {
    /// The model, with the arguments applied.
    pub model: AnyModel,
    /// The run's tables by name, unless they went to a folder.
    pub tables: BTreeMap<String, MemoryTable>,
    /// What `--json` would print.
    pub json: String,
    /// What the command line would warn of.
    pub warnings: Vec<String>,
}

impl Call {
    /// The `arguments` do not start with the program's name. They may name one of the `tables` in place of a file.
    pub fn parse(
        model: AnyModel,
        arguments: Vec<OsString>,
        tables: Vec<GivenTable>,
    ) -> Result<Self, Error> {
        let command = ["every", "agents-every", "fields-every"]
            .into_iter()
            .fold(args::command(&model), |command, name| {
                command.mut_arg(name, |arg| arg.requires(Resettable::Reset))
            });
        let mut matches =
            command.no_binary_name(true).try_get_matches_from(arguments).map_err(|error| {
                input_error(args::usage_message(&error).split("\n\n").next().unwrap_or_default())
            })?;
        let (command, matches) = matches.remove_subcommand().unwrap_or((String::new(), matches));
        Ok(Self { model, command, matches, tables })
    }

    /// The threads that are asked for; 0 means all cores.
    pub fn threads(&self) -> usize {
        args::number(&self.matches, &["threads"])
            .map(|count| count as usize)
            .or(self.model.settings.threads)
            .unwrap_or(0)
    }

    /// The model, with all arguments applied and its input files read.
    pub fn model(&self) -> Result<AnyModel, Error> {
        let inputs = data::inputs(&self.matches).with_tables(&self.tables);
        let mut model = args::model(self.model.clone(), &self.matches, inputs)?;
        model.settings.threads = None;
        Ok(model)
    }

    /// Makes one run. After each step, `watch` gets the steps that are done and those that are asked for.
    pub fn run(
        &self,
        watch: &(dyn Fn(u64, u64) -> ControlFlow<()> + Sync),
    ) -> Result<FinishedCall, Error> {
        let (model, began) = (self.model()?, Instant::now());
        let (outputs, pictures) =
            (data::outputs(&self.matches, true), pictures::pictures(&self.matches));
        pictures.check()?;
        let mut prepared = match self.matches.contains_id("out") {
            true => outputs.prepare(&model)?,
            false => outputs.prepare_in_memory(&model)?,
        };
        let mut filming = pictures.start_any(model.name(), &model, prepared.simulation())?;
        let mut recording = prepared.start()?;
        let (start, began) =
            (RunStart::of(recording.simulation(), began.elapsed(), None), Instant::now());
        let steps = model.settings.steps;
        let RecordedRun { mut sim, hash, tables } = recording
            .run_to_end(&mut |sim| filming.record(sim).map(|()| watch(sim.steps_done(), steps)))?;
        let stepping = began.elapsed();
        let notes = filming.finish(&mut sim)?;
        let json = Report::new(&model, &mut sim, hash, start, stepping)?.json();
        Ok(FinishedCall { model, tables, json, warnings: [sim.warnings(), &notes].concat() })
    }

    /// Makes the experiment on `model`, which [`model`](Self::model) has given. `watch` gets the runs that are done
    /// and those that are planned. Gives what `--json` would print, and the warnings.
    pub fn experiment(
        &self,
        model: &AnyModel,
        watch: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Result<(String, Vec<String>), Error> {
        let began = Instant::now();
        let experiment = experiment(model, &self.matches)?
            .watch(move |tally: &Tally| watch(tally.finished, tally.planned));
        let findings = run_method(experiment, &self.command, &self.matches, &self.tables)?;
        let warnings =
            findings.tally().warnings.iter().cloned().chain(findings.failures()).collect();
        Ok((findings.json(model.name(), &self.command, began.elapsed()), warnings))
    }
}
