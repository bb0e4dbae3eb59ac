//! A run that writes its tables and checkpoints as it goes.

use std::num::NonZeroU64;
use std::ops::ControlFlow;

use krab_core::{Error, ErrorKind, Simulation, StateHash};

use super::recorder::Recorder;
use crate::checkpoint::Saver;
use crate::recipe::Recipe;

/// A simulation with its files open. [`Outputs::start`](crate::Outputs::start) makes one.
#[must_use]
pub struct Recording {
    pub(crate) sim: Simulation,
    pub(crate) recipe: Recipe,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) saver: Option<Saver>,
    pub(crate) save_every: Option<NonZeroU64>,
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

    /// Like [`run`](Self::run), and calls `after_step` after each, which may look at the simulation
    /// and break the run off. It must not step it.
    pub fn run_with(
        self,
        mut after_step: impl FnMut(&mut Simulation) -> Result<ControlFlow<()>, Error> + Send,
    ) -> Result<Simulation, Error> {
        self.run_to_end(&mut after_step).map(|(sim, _)| sim)
    }

    /// [`run_with`](Self::run_with), which also gives the final state hash if `run.json` needed it.
    #[doc(hidden)]
    pub fn run_to_end(
        self,
        after_step: &mut (dyn FnMut(&mut Simulation) -> Result<ControlFlow<()>, Error> + Send),
    ) -> Result<(Simulation, Option<StateHash>), Error> {
        let Self { mut sim, recipe, mut recorder, saver, save_every } = self;
        let mut saved_at = None;
        let mut save = |sim: &mut Simulation, recorder: &mut Option<Recorder>| match &saver {
            Some(saver) if saved_at.replace(sim.steps_done()) != saved_at => {
                saver.save(sim, &recipe, recorder.as_mut().map(Recorder::ledger).transpose()?)
            }
            _ => Ok(()),
        };
        sim.run_with(recipe.steps.saturating_sub(sim.steps_done()), |sim| {
            let step = sim.steps_done();
            recorder.as_mut().map_or(Ok(()), |recorder| recorder.record(sim))?;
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
        let hash = recorder.map(|recorder| recorder.finish(&mut sim, &recipe)).transpose()?;
        Ok((sim, hash))
    }
}
