//! A run that writes its tables and checkpoints as it goes.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::ops::ControlFlow;

use krab_core::{Error, ErrorKind, Simulation, StateHash};

use super::memory::MemoryRecorder;
use super::recorder::FolderRecorder;
use crate::checkpoint::{RecordingState, Saver};
use crate::memory::MemoryTable;
use crate::recipe::Recipe;

/// A simulation with its files open. [`Outputs::start`](crate::Outputs::start) makes one.
#[must_use]
pub struct Recording {
    pub(super) sim: Simulation,
    pub(super) recipe: Recipe,
    pub(super) recorder: Recorder,
    pub(super) saver: Option<Saver>,
    pub(super) save_every: Option<NonZeroU64>,
}

/// Where the tables of a [`Recording`] go.
pub(super) enum Recorder {
    None,
    Folder(Box<FolderRecorder>),
    Memory(MemoryRecorder),
}

/// What a [`Recording`] gives when its run has ended.
pub struct RecordedRun {
    /// The simulation at its last step.
    pub sim: Simulation,
    /// Its state hash, if `run.json` needed it.
    pub hash: Option<StateHash>,
    /// The tables by name, if they were kept in memory.
    pub tables: BTreeMap<String, MemoryTable>,
}

impl Recorder {
    fn record(&mut self, sim: &mut Simulation) -> Result<(), Error> {
        match self {
            Self::None => Ok(()),
            Self::Folder(recorder) => recorder.record(sim),
            Self::Memory(recorder) => recorder.record(sim),
        }
    }

    /// Only tables in a folder can be continued from a checkpoint.
    fn sync(&mut self) -> Result<Option<RecordingState>, Error> {
        match self {
            Self::Folder(recorder) => recorder.sync().map(Some),
            Self::None | Self::Memory(_) => Ok(None),
        }
    }

    fn note_checkpoint(&mut self, recipe: &Recipe) -> Result<(), Error> {
        if let Self::Folder(recorder) = self { recorder.note_checkpoint(recipe) } else { Ok(()) }
    }

    fn finish(self, mut sim: Simulation, recipe: &Recipe) -> Result<RecordedRun, Error> {
        let (hash, tables) = match self {
            Self::None => (None, BTreeMap::new()),
            Self::Folder(recorder) => (Some(recorder.finish(&mut sim, recipe)?), BTreeMap::new()),
            Self::Memory(recorder) => (None, recorder.finish(&mut sim)?),
        };
        Ok(RecordedRun { sim, hash, tables })
    }
}

impl Recording {
    /// The simulation, at its first step, to look at.
    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.sim
    }

    /// Runs to the model's STEPS or until it stops itself, saves it, and closes the files.
    ///
    /// If a step fails, the tables keep the steps before it, and the last checkpoint stays.
    pub fn run(self) -> Result<Simulation, Error> {
        self.run_with(|_| Ok(ControlFlow::Continue(())))
    }

    /// Like [`run`](Self::run), and calls `after_step` after each step. `after_step` may look at
    /// the simulation and end the run early, but must not step the simulation.
    pub fn run_with(
        self,
        mut after_step: impl FnMut(&mut Simulation) -> Result<ControlFlow<()>, Error> + Send,
    ) -> Result<Simulation, Error> {
        self.run_to_end(&mut after_step).map(|recorded| recorded.sim)
    }

    /// [`run_with`](Self::run_with), which gives all that the run has produced.
    #[doc(hidden)]
    pub fn run_to_end(
        self,
        after_step: &mut (dyn FnMut(&mut Simulation) -> Result<ControlFlow<()>, Error> + Send),
    ) -> Result<RecordedRun, Error> {
        let Self { mut sim, recipe, mut recorder, saver, save_every } = self;
        let mut saved_at = None;
        let mut save = |sim: &mut Simulation, recorder: &mut Recorder| match &saver {
            Some(saver) if saved_at.replace(sim.steps_done()) != saved_at => {
                saver.save(sim, &recipe, recorder.sync()?)?;
                recorder.note_checkpoint(&recipe)
            }
            _ => Ok(()),
        };
        sim.run_with(recipe.steps.saturating_sub(sim.steps_done()), |sim| {
            let step = sim.steps_done();
            recorder.record(sim)?;
            if save_every.is_some_and(|every| step % every == 0) {
                save(sim, &mut recorder)?;
            }
            let flow = after_step(sim);
            if sim.steps_done() != step {
                return Err(Error::new(
                    ErrorKind::Model,
                    "a recorded run was stepped by hand; only look at it",
                ));
            }
            flow
        })?;
        save(&mut sim, &mut recorder)?;
        recorder.finish(sim, &recipe)
    }
}
