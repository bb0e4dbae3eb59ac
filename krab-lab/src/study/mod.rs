//! What all kinds of experiment share: making the runs that the folder lacks, in this process or on
//! other ranks, and listing their outcomes. A [`Study`] is an experiment in progress.

mod bands;
mod dispatcher;
mod folder;
mod identity;
mod journal;
mod kept_tables;
mod local_workers;
mod param_files;
mod records;
mod remote_workers;
mod run;
mod runner;
mod series;
mod setup;
mod step_table;
mod tables;

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;

use krab_core::Error;
use krab_core::plugin::state::Hasher;
use krab_io::plugin::errors::file_error;
use krab_io::plugin::plots::{LegendEntry, Panel, svg};
use krab_io::plugin::provenance::{Fingerprint, recipe_of};
use serde_json::{Value, json};

pub(crate) use self::bands::{Band, BandTable, Ensemble, fan, fan_legend};
use self::dispatcher::Dispatcher;
use self::folder::{ExperimentFolder, Extent, FolderRequest, JOURNAL};
use self::identity::identity;
use self::records::Records;
use self::remote_workers::RemoteWorkers;
pub(crate) use self::run::{Outcome, RunSpec};
pub use self::setup::MAX_RUNS;
pub(crate) use self::setup::{MAX_PROBES, Setup, derived_seed};
pub(crate) use self::tables::{real, value_cells};
use crate::axis::Axis;
use crate::experiment::Tally;

/// How many finished runs another build must repeat exactly before it may continue the experiment.
const RUNS_TO_REPEAT: usize = 3;

/// A function from a run's number to its replicate and its [`RunSpec`].
pub(super) type RunLookup<'a> = &'a dyn Fn(u64) -> (u64, RunSpec);

/// What one kind of experiment adds to `experiment.json`.
pub(super) struct StudySpec<'a> {
    pub(super) command: &'static str,
    pub(super) axes: &'a [Axis],
    /// A JSON object of the method's own settings that decide the runs.
    pub(super) method: Value,
    /// The files that it has read, each by the name of its option.
    pub(super) files: Vec<(&'static str, PathBuf)>,
    /// The name and the value of the option that can grow, besides the replicates.
    pub(super) extent: Option<(&'static str, u64)>,
    pub(super) runs: u64,
}

/// An experiment in progress, with its folder and its journal open.
pub(super) struct Study<'a> {
    pub(super) setup: Setup<'a>,
    pub(super) tally: Tally,
    /// The model's own seed, from which the seeds of the runs are derived.
    pub(super) seed: u64,
    title: String,
    extent: Extent,
    records: Records,
    folder: ExperimentFolder,
    remote_workers: Option<RemoteWorkers<'a>>,
}

impl<'a> Study<'a> {
    /// On a rank other than 0, this makes that rank's share of all the runs, and gives `None`.
    pub(super) fn open(
        mut setup: Setup<'a>,
        study_spec: StudySpec<'_>,
    ) -> Result<Option<Self>, Error> {
        let experiment = setup.experiment;
        experiment.require_options_of(study_spec.command)?;
        let extent = [("replicates", experiment.replicates)].into_iter().chain(study_spec.extent);
        let extent: Extent =
            extent.map(|(option, size)| (option.to_owned(), json!(size))).collect();
        let (identity, inputs) = identity(&setup, &study_spec)?;
        let build = json!(Fingerprint::of_build(experiment.model.build_id()));
        let identity_hash = Hasher::of(0, &json!([identity, build]).to_string());
        if let Some(communicator) =
            experiment.communicator.as_ref().filter(|communicator| communicator.rank() > 0)
        {
            return remote_workers::serve(communicator, &setup, identity_hash).map(|()| None);
        }
        let request = FolderRequest {
            identity,
            build,
            inputs,
            extent: &extent,
            overwrite: experiment.overwrite,
        };
        let mut folder = ExperimentFolder::open(&experiment.folder, request)?;
        let path = folder.path.join(JOURNAL);
        let has_runs = path.metadata().is_ok_and(|journal| journal.len() > 0);
        if folder.is_from_other_build && has_runs && !experiment.rebuilt {
            let cause = "its runs were made by another build of the program; give another folder, \
                         or --overwrite, or --rebuilt if the model's rules are the same";
            return Err(file_error(&folder.path, cause));
        }
        if !has_runs {
            folder.write_manifest(None)?;
        }
        let mut warnings = std::mem::take(&mut setup.warnings);
        let records = Records::open(&mut folder, experiment.keep, &mut warnings)?;
        let (tally, recipe) = (
            Tally { planned: study_spec.runs, warnings, ..Tally::default() },
            recipe_of(&experiment.model),
        );
        let title = format!("{} {}", recipe.model, study_spec.command);
        let mut study = Self {
            setup,
            tally,
            seed: recipe.seed,
            title,
            extent,
            records,
            folder,
            remote_workers: None,
        };
        if study.folder.is_from_other_build {
            study.verify_build()?;
            study.folder.write_manifest(None)?;
        }
        study.remote_workers = experiment
            .communicator
            .as_ref()
            .map(|communicator| RemoteWorkers::new(communicator, &study.setup, identity_hash))
            .transpose()?;
        Ok(Some(study))
    }

    /// Refuses this build unless it repeats some of the journal's runs exactly.
    fn verify_build(&self) -> Result<(), Error> {
        let successful = self
            .records
            .outcomes
            .all()
            .filter(|record| !matches!(record, Ok((_, outcome)) if outcome.error.is_some()));
        for record in successful.take(RUNS_TO_REPEAT) {
            let (spec, earlier) = record?;
            let made = self
                .setup
                .pool
                .enter(|| self.setup.local_workers.run_one(&self.setup.runner, &spec));
            if made.map(|made| made.outcome) != Some(earlier) {
                let cause = format!(
                    "this build does not repeat its run with the seed {}; give another folder, or --overwrite",
                    spec.seed
                );
                return Err(file_error(&self.folder.path, cause));
            }
        }
        Ok(())
    }

    /// Makes those of `runs` that the journal lacks, unless the watcher ends the experiment.
    pub(super) fn run_missing(
        &mut self,
        runs: Range<u64>,
        lookup: RunLookup<'_>,
    ) -> Result<ControlFlow<()>, Error> {
        let missing = runs.clone().filter(|&run| !self.records.has(&lookup(run).1)).count() as u64;
        self.tally.finished += runs.end - runs.start - missing;
        if missing == 0 {
            return Ok(ControlFlow::Continue(()));
        }
        let Self { setup, tally, records, remote_workers, .. } = self;
        let goal = tally.finished + missing;
        let dispatcher = Dispatcher {
            setup,
            tally,
            records,
            remote_workers: remote_workers.as_mut(),
            runs,
            lookup,
            in_flight: BTreeMap::new(),
        };
        if dispatcher.work(missing)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
        // Identical runs were made only once, and may not all have been counted.
        self.tally.finished = goal;
        Ok(ControlFlow::Continue(()))
    }

    /// The outcome of a run that [`run_missing`](Self::run_missing) has covered.
    pub(super) fn outcome(&self, spec: &RunSpec) -> Result<Outcome, Error> {
        Ok(self.records.outcomes.get(spec)?.expect("the run has been made"))
    }

    /// The path of a result that is about to be written.
    fn add_file(&mut self, name: &str) -> Result<PathBuf, Error> {
        let path = self.folder.own(name, &mut self.tally.warnings)?;
        self.tally.files.push(path.clone());
        Ok(path)
    }

    pub(super) fn write(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.add_file(name)?;
        self.folder.claim.replace(&path, text.as_bytes())
    }

    /// Removes files that a smaller extent of this experiment may have written.
    pub(super) fn remove_files(&self, names: &[&str]) -> Result<(), Error> {
        self.folder.remove(names)
    }

    /// Writes an SVG file. Without a number of `columns`, the panels get one that suits them.
    pub(super) fn plot(
        &mut self,
        name: &str,
        subtitle: &str,
        legend: &[LegendEntry],
        panels: &[Panel],
        columns: Option<usize>,
    ) -> Result<(), Error> {
        self.write(name, &svg(&format!("{}: {subtitle}", self.title), legend, panels, columns))
    }

    /// Ends the experiment early. Lists the finished runs among the first `runs`, unless that would
    /// overwrite the complete tables of an earlier finish.
    pub(super) fn break_off(mut self, runs: u64, lookup: RunLookup<'_>) -> Result<Tally, Error> {
        self.tally.is_broken_off = true;
        self.records.sync()?;
        if !self.folder.was_finished() {
            self.list_runs(runs, lookup)?;
        }
        Ok(self.tally)
    }

    pub(super) fn finish(mut self, lookup: RunLookup<'_>) -> Result<Tally, Error> {
        self.records.sync()?;
        self.list_runs(self.tally.planned, lookup)?;
        self.records.finish()?;
        self.folder.write_manifest(Some(self.extent))?;
        Ok(self.tally)
    }
}
