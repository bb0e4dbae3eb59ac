//! Runs a model twice, in ways that must not matter, and finds where the two runs part.

use std::fmt;

use super::params::Parameters;
use super::simulation::{HashNow, Simulation};
use super::{Model, VectorWidth};
use crate::base::{Error, Pool, StateHash};

/// The phases that ran, each with the hash of the state it left.
type Trail = Vec<(String, StateHash)>;

/// What [`Model::check`] found.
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

impl<P: Parameters> Model<P> {
    /// Tests that the model depends only on its parameters and seed.
    ///
    /// It runs on one thread without vectors, and on at least two with the rows shuffled at each
    /// step, and compares the state after every phase.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Kind)] struct Ant;
    /// let colony = Model::new("colony", |sim, _: &NoParams| {
    ///     sim.agents::<Ant>("ants").setup("hatch", |mut spawner: Spawner| spawner.spawn_n(10, |_| Ant));
    /// });
    /// assert_eq!(colony.check()?.differs_after, None);
    /// # Ok::<(), krab::Error>(())
    /// ```
    pub fn check(&self) -> Result<Check, Error> {
        let threads = Pool::new(self.settings().threads)?.threads().max(2);
        let plain = self.clone().threads(1).vector_width(VectorWidth::Scalar);
        let (mut first, mut second) = (Trail::new(), Trail::new());
        let mut plain = plain.build_watched(false, &mut record(&mut first))?;
        let mut varied =
            self.clone().threads(threads).build_watched(true, &mut record(&mut second))?;
        loop {
            let step = plain.steps_done();
            let mut differs_after =
                first.drain(..).zip(second.drain(..)).find(|(a, b)| a != b).map(|(a, _)| a.0);
            if plain.is_stopped() != varied.is_stopped() {
                differs_after.get_or_insert_with(|| "the stop condition".to_owned());
            }
            if differs_after.is_some() || plain.is_stopped() || step >= self.settings().steps {
                return Ok(Check { threads, step, differs_after });
            }
            let advance = |sim: &mut Simulation, trail| {
                sim.in_pool(|sim| sim.step_watched(&mut record(trail)))
            };
            advance(&mut plain, &mut first)?;
            advance(&mut varied, &mut second)?;
        }
    }
}

fn record(trail: &mut Trail) -> impl FnMut(&str, &mut HashNow<'_>) -> Result<(), Error> + Send {
    |phase, hash| hash().map(|hash| trail.push((phase.to_owned(), hash)))
}
