//! The options for what a run writes.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use krab_core::plugin::front_end::AnyModel;
use krab_core::{Error, Model, Parameters, Simulation};

use super::plan::OutputTarget;
use super::prepared::PreparedRun;
use super::recording::{RecordedRun, Recording};
use crate::base::input_error;
use crate::checkpoint::RecordingOptions;
use crate::memory::MemoryTable;
use crate::write::Format;

/// The tables and checkpoints of a run, as `--out`, `--checkpoint` and their options ask for them.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Kind)]
/// struct Rabbit;
///
/// let warren = Model::new("warren", |sim, _: &NoParams| {
///     sim.agents::<Rabbit>("rabbits").setup("populate", |mut spawner: Spawner| spawner.spawn(Rabbit));
///     sim.phase("breed", |mut all: Agents<Rabbit>| all.par_each(|me, ()| me.spawn(Rabbit)));
/// });
/// # let folder = tempfile::tempdir()?;
/// # let (out, saved) = (folder.path().join("out"), folder.path().join("warren.krab"));
/// let outputs = krab::files::Outputs::new().folder(&out).every(2).checkpoint(&saved);
/// outputs.start(&warren.clone().steps(3))?.run()?;
///
/// let resumed = krab::files::Inputs::new().resume(&saved).apply(warren)?.steps(5);
/// outputs.start(&resumed)?.run()?;
/// assert_eq!(std::fs::read_to_string(out.join("metrics.csv"))?, "step,rabbits\n0,1\n2,4\n4,16\n5,32\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
#[doc(alias = "DataCollector")]
pub struct Outputs {
    pub(super) folder: Option<PathBuf>,
    every: Option<u64>,
    agents_every: Option<u64>,
    fields_every: Option<u64>,
    format: Option<Format>,
    pub(super) overwrite: bool,
    pub(super) checkpoint: Option<PathBuf>,
    checkpoint_every: Option<u64>,
}

impl Outputs {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes `run.json`, the metrics and the model's logs to this folder, which is made if need be.
    pub fn folder(self, path: impl AsRef<Path>) -> Self {
        Self { folder: Some(path.as_ref().to_owned()), ..self }
    }

    /// Writes the metrics only every so many steps. Every table also has the first step and the last.
    pub fn every(self, steps: u64) -> Self {
        Self { every: Some(steps), ..self }
    }

    /// Also writes a table for each kind, every so many steps.
    #[doc(alias = "agent_reporters")]
    pub fn agents_every(self, steps: u64) -> Self {
        Self { agents_every: Some(steps), ..self }
    }

    /// Also writes the layers, networks and groups, every so many steps.
    pub fn fields_every(self, steps: u64) -> Self {
        Self { fields_every: Some(steps), ..self }
    }

    /// Sets the format of the tables.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Replaces the tables or the checkpoint of another run, which are otherwise refused.
    pub fn overwrite(self) -> Self {
        Self { overwrite: true, ..self }
    }

    /// Saves the run to this file when it ends or is interrupted.
    #[doc(alias = "export-world", alias = "writeToCheckpoint")]
    pub fn checkpoint(self, path: impl AsRef<Path>) -> Self {
        Self { checkpoint: Some(path.as_ref().to_owned()), ..self }
    }

    /// Also saves the checkpoint every so many steps.
    pub fn checkpoint_every(self, steps: u64) -> Self {
        Self { checkpoint_every: Some(steps), ..self }
    }

    /// Builds `model`, opens the files and records the first step. Any problem with the files that
    /// can be foreseen is reported here, before anything is overwritten.
    pub fn start<P: Parameters>(&self, model: &Model<P>) -> Result<Recording, Error> {
        self.start_any(&AnyModel::new(model))
    }

    /// [`start`](Self::start) for a model whose type is erased.
    #[doc(hidden)]
    pub fn start_any(&self, model: &AnyModel) -> Result<Recording, Error> {
        self.prepare(model)?.start()
    }

    /// The first half of [`start_any`](Self::start_any): claims the paths and builds the model.
    #[doc(hidden)]
    pub fn prepare<'a>(&'a self, model: &'a AnyModel) -> Result<PreparedRun<'a>, Error> {
        PreparedRun::new(self, model, OutputTarget::Folder)
    }

    /// Runs `model` to its end, and gives its tables by name, in place of writing them to a folder.
    /// A dense layer is a table of `step`, `x`, `y` and its value. Checkpoints are saved as usual.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// use krab::files::{ColumnValues, Outputs};
    ///
    /// let model = Model::new("clock", |sim, _: &NoParams| {
    ///     sim.metric("hours", |clock: Res<Clock>| clock.time() / 2.0);
    /// });
    /// let (_, tables) = Outputs::new().every(2).run_in_memory(&model.steps(3))?;
    /// let hours = ColumnValues::Floats(vec![Some(0.0), Some(1.0), Some(1.5)]);
    /// assert_eq!(tables["metrics"].column("hours"), Some(hours));
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[doc(alias = "DataCollector")]
    pub fn run_in_memory<P: Parameters>(
        &self,
        model: &Model<P>,
    ) -> Result<(Simulation, BTreeMap<String, MemoryTable>), Error> {
        let recording = self.prepare_in_memory(&AnyModel::new(model))?.start()?;
        let RecordedRun { sim, tables, .. } =
            recording.run_to_end(&mut |_| Ok(ControlFlow::Continue(())))?;
        Ok((sim, tables))
    }

    /// [`prepare`](Self::prepare) with the tables in memory.
    #[doc(hidden)]
    pub fn prepare_in_memory<'a>(&'a self, model: &'a AnyModel) -> Result<PreparedRun<'a>, Error> {
        if self.folder.is_some() || self.format.is_some() {
            return Err(input_error(
                "tables in memory have no folder and no format; leave those out, or call `start`",
            ));
        }
        PreparedRun::new(self, model, OutputTarget::Memory)
    }

    pub(crate) fn checked(
        &self,
        has_tables: bool,
    ) -> Result<(RecordingOptions, Option<NonZeroU64>), Error> {
        let interval = |steps: Option<u64>, name: &str, has_target: bool, needs: &str| match steps {
            Some(0) => Err(input_error(format!("--{name} cannot be 0; give 1 or more"))),
            Some(_) if !has_target => {
                Err(input_error(format!("--{name} has nowhere to write; add --{needs}")))
            }
            _ => Ok(steps.and_then(NonZeroU64::new)),
        };
        let of_tables = |steps, name| interval(steps, name, has_tables, "out DIR");
        let options = RecordingOptions {
            every: of_tables(self.every, "every")?,
            agents_every: of_tables(self.agents_every, "agents-every")?,
            fields_every: of_tables(self.fields_every, "fields-every")?,
            format: self.format,
        };
        self.format.unwrap_or_default().require()?;
        Ok((
            options,
            interval(
                self.checkpoint_every,
                "checkpoint-every",
                self.checkpoint.is_some(),
                "checkpoint FILE",
            )?,
        ))
    }
}
