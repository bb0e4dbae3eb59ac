//! A model together with the settings of one run.

use std::any::Any;
use std::sync::Arc;

use super::builder::Builder;
use super::check::Check;
use super::erased::{AnyModel, Definition};
use super::params::{NoParams, Parameters};
use super::settings::{Settings, VectorWidth};
use super::simulation::Simulation;
use crate::base::{Date, Error};

/// A model's rules, and the sizes, seed and parameters to run them with.
///
/// The settings that a model's own code gives are its defaults. The command line, or a test, can
/// override them.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Component)]
/// struct Coins(u32);
///
/// #[derive(Kind)]
/// struct Saver(Coins);
///
/// fn build(sim: &mut Builder, _: &NoParams) {
///     sim.agents::<Saver>("savers").setup("populate", populate).phase("save", save);
/// }
///
/// fn populate(mut spawner: Spawner, size: Res<Size>) {
///     spawner.spawn_n(size.agents, |_| Saver(Coins(0)));
/// }
///
/// fn save(mut savers: Agents<Saver, &mut Coins>) {
///     savers.par_each(|me, coins| coins.0 += me.rng().random_range(0..10));
/// }
///
/// let model = Model::new("savers", build).agents(10_000).seed(7);
/// let (mut one, mut three) = (model.clone().threads(1).build()?, model.threads(3).build()?);
/// one.run(20)?;
/// three.run(20)?;
/// assert_eq!(one.state_hash()?, three.state_hash()?);
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias = "SimState")]
#[derive(Clone)]
#[must_use]
pub struct Model<P = NoParams> {
    pub(super) definition: Definition,
    pub(super) settings: Settings<P>,
}

impl<P: Parameters> Model<P> {
    /// A model that `build` declares. It starts at 1000 agents, a side of 100, 100 steps and seed 0.
    pub fn new(name: &str, build: impl Fn(&mut Builder, &P) + Send + Sync + 'static) -> Self {
        let settings = Settings {
            agents: 1000,
            dim: 100,
            dim_y: None,
            steps: 100,
            seed: 0,
            start_date: None,
            step_length: "1 day".to_owned(),
            threads: None,
            vector_width: VectorWidth::default(),
            memory_limit: None,
            params: P::default(),
        };
        let declare = move |builder: &mut Builder, params: &dyn Any| {
            build(
                builder,
                params.downcast_ref().expect("a model keeps the type of its parameters"),
            );
        };
        Self { definition: Definition::new(name, Arc::new(declare)), settings }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// The settings that the model runs with.
    pub fn settings(&self) -> &Settings<P> {
        &self.settings
    }

    /// Sets NUM_AGENTS, which the model reads from [`Size`](crate::Size).
    pub fn agents(mut self, agents: usize) -> Self {
        self.settings.agents = agents;
        self
    }

    /// Sets DIM_X: the world's width, and its height unless [`dim_y`](Self::dim_y) is set.
    #[doc(alias = "resize-world")]
    pub fn dim(mut self, dim: u32) -> Self {
        self.settings.dim = dim;
        self
    }

    /// Sets the world's height.
    pub fn dim_y(mut self, dim_y: u32) -> Self {
        self.settings.dim_y = Some(dim_y);
        self
    }

    /// Sets STEPS: how long the command line and [`check`](Self::check) run it.
    pub fn steps(mut self, steps: u64) -> Self {
        self.settings.steps = steps;
        self
    }

    /// Sets the seed of all random draws.
    #[doc(alias("random-seed", "setSeed"))]
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Gives the run a calendar, in which step 0 has this date. Tables then have a column `date`, and
    /// the model can use [`Clock::date`](crate::Clock::date) and [`at_date`](crate::PhaseOptions::at_date).
    #[doc(alias = "calendar")]
    pub fn start_date(mut self, date: Date) -> Self {
        self.settings.start_date = Some(date);
        self
    }

    /// Sets how long a step lasts in the calendar, such as `6 hours`, `1 week` or `3 months`. The
    /// default is `1 day`.
    pub fn step_length(mut self, length: &str) -> Self {
        self.settings.step_length = length.to_owned();
        self
    }

    /// Gives the simulation a pool of its own; 0 means a thread for each core.
    ///
    /// Without this the simulation runs on the rayon pool it is called from, or else on the global
    /// one.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = Some(threads);
        self
    }

    /// Caps the vector instructions, to compare their speed or to see that results agree.
    pub fn vector_width(mut self, width: VectorWidth) -> Self {
        self.settings.vector_width = width;
        self
    }

    /// Sets the memory budget for agents and fields, in bytes, in place of the machine's free
    /// memory.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.settings.memory_limit = Some(bytes);
        self
    }

    /// Sets the parameters.
    pub fn params(mut self, params: P) -> Self {
        self.settings.params = params;
        self
    }

    /// Checks the settings, declares the model and runs its set-up.
    pub fn build(&self) -> Result<Simulation, Error> {
        AnyModel::new(self).build()
    }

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
        AnyModel::new(self).check()
    }
}
