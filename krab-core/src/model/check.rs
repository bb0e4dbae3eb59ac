//! Runs a model twice, in ways that must not matter, and finds where the two runs first differ.

use std::fmt;

use super::erased::AnyModel;
use super::settings::VectorWidth;
use super::simulation::{HashNow, Simulation};
use crate::base::{Error, Pool};
use crate::encoding::StateHash;

/// The phases that ran, each with the hash of the state it left.
type PhaseHashes = Vec<(String, StateHash)>;

/// The result of [`Model::check`](crate::Model::check), which tests that a model is reproducible.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// The threads of the second run.
    pub threads: usize,
    /// The step reached; 0 is the set-up.
    pub step: u64,
    /// The first phase after which the states differed, in that step. `None` if they never did.
    pub differs_after: Option<String>,
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { threads, step, differs_after } = self;
        write!(out, "a run on 1 thread and a run on {threads} threads with shuffled rows ")?;
        match differs_after {
            None => write!(out, "agree after every phase of {step} steps"),
            Some(phase) => write!(
                out,
                "first differ at step {step}, after phase `{phase}`; look there for a raw `Query`, a \
                 `HashMap`, a lock, an atomic, the time of day or a generator other than `me.rng()`"
            ),
        }
    }
}

impl AnyModel {
    /// See [`Model::check`](crate::Model::check).
    pub fn check(&self) -> Result<Check, Error> {
        let threads = Pool::new(self.settings.threads)?.threads().max(2);
        let (mut plain, mut varied) = (self.clone(), self.clone());
        (plain.settings.threads, plain.settings.vector_width) = (Some(1), VectorWidth::Scalar);
        varied.settings.threads = Some(threads);
        let (mut first, mut second) = (PhaseHashes::new(), PhaseHashes::new());
        let mut plain = plain.build_watched(false, &mut record(&mut first))?;
        let mut varied = varied.build_watched(true, &mut record(&mut second))?;
        loop {
            let step = plain.steps_done();
            if step < self.settings.steps {
                plain.make_due_changes()?;
                varied.make_due_changes()?;
            }
            let mut differs_after =
                first.drain(..).zip(second.drain(..)).find(|(a, b)| a != b).map(|(a, _)| a.0);
            if plain.is_stopped() != varied.is_stopped() {
                differs_after.get_or_insert_with(|| "the stop condition".to_owned());
            }
            if differs_after.is_some() || plain.is_stopped() || step >= self.settings.steps {
                return Ok(Check { threads, step, differs_after });
            }
            let advance = |sim: &mut Simulation, hashes| {
                sim.in_pool(|sim| sim.step_watched(&mut record(hashes)))
            };
            advance(&mut plain, &mut first)?;
            advance(&mut varied, &mut second)?;
        }
    }
}

fn record(
    hashes: &mut PhaseHashes,
) -> impl FnMut(&str, &mut HashNow<'_>) -> Result<(), Error> + Send {
    |phase, hash| hash().map(|hash| hashes.push((phase.to_owned(), hash)))
}
