//! A model together with the settings of one run.

mod builder;
mod check;
mod params;
mod simulation;

use std::any::Any;
use std::sync::Arc;

use krab_macros::Constant;

pub use self::builder::{Builder, PhaseOptions};
pub(crate) use self::builder::{Steps, check_name, declared_twice};
pub use self::check::Check;
pub use self::params::{
    NoParams, Param, ParamShape, ParamType, ParamValue, Parameters, limit, split_list,
};
use self::simulation::Watcher;
pub use self::simulation::{
    Draft, Glance, Origin, Progress, Simulation, follow, glance, metric_columns, pieces, progress,
    save, warn,
};
use crate::base::{Error, Memory, Pool, catch};
use crate::context::{Context, Size, Split};
use crate::distributed::Team;

/// The longest side of a world.
pub const MAX_DIM: u32 = 1_000_000_000;

/// The widest vector instructions that neighbour sums may use. Results never depend on it.
#[derive(Constant, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum VectorWidth {
    /// One agent at a time.
    Scalar,
    /// What every processor of this architecture has: SSE2, or NEON.
    Bits128,
    /// At most AVX2.
    Bits256,
    /// The best this processor has.
    #[default]
    Widest,
}

/// A model's rules, and the sizes, seed and parameters to run them with.
///
/// What a model's own function sets are its defaults. The command line, or a test, sets them anew.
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
#[derive(Clone)]
#[must_use]
pub struct Model<P = NoParams> {
    name: String,
    declare: Arc<dyn Fn(&mut Builder, &P) + Send + Sync>,
    pub(crate) settings: Settings<P>,
    /// The files or the checkpoint that it starts from.
    pub(crate) origin: Option<Arc<dyn Origin>>,
    /// Its looks.
    pub(crate) attachment: Option<Arc<dyn Any + Send + Sync>>,
    /// The ranks that it is split over.
    pub(crate) team: Option<Arc<Team>>,
}

/// What a [`Model`] is set to run with. The methods of the same names say what each means.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is described by its method")]
pub struct Settings<P> {
    pub agents: usize,
    pub dim: u32,
    pub dim_y: Option<u32>,
    pub steps: u64,
    pub seed: u64,
    pub threads: Option<usize>,
    pub vector_width: VectorWidth,
    pub memory_limit: Option<u64>,
    pub params: P,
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
            threads: None,
            vector_width: VectorWidth::default(),
            memory_limit: None,
            params: P::default(),
        };
        Self {
            name: name.to_owned(),
            declare: Arc::new(build),
            settings,
            origin: None,
            attachment: None,
            team: None,
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is set to run with.
    pub fn settings(&self) -> &Settings<P> {
        &self.settings
    }

    /// Sets NUM_AGENTS, which the model reads from [`Size`].
    pub fn agents(mut self, agents: usize) -> Self {
        self.settings.agents = agents;
        self
    }

    /// Sets DIM_X: the world's width, and its height unless [`dim_y`](Self::dim_y) is set.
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
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Gives the simulation a pool of its own; 0 means a thread for each core.
    ///
    /// Without this it runs on the rayon pool it is called from, or else on the global one.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = Some(threads);
        self
    }

    /// Caps the vector instructions, to compare their speed or to see that results agree.
    pub fn vector_width(mut self, width: VectorWidth) -> Self {
        self.settings.vector_width = width;
        self
    }

    /// Sets how many bytes of agents and fields are too many, in place of the machine's free memory.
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
        self.build_watched(false, &mut |_, _| Ok(()))
    }

    pub(crate) fn build_watched(
        &self,
        shuffles: bool,
        watcher: &mut Watcher<'_>,
    ) -> Result<Simulation, Error> {
        self.declare(|builder, pool| {
            Simulation::new(builder, pool, shuffles, self.origin.as_deref(), watcher)
        })
    }

    /// Checks the settings and declares the model, and gives that to `then` inside its pool.
    pub(crate) fn declare<T: Send>(
        &self,
        then: impl FnOnce(Builder, Pool) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let Settings { agents, dim, dim_y, seed, ref params, .. } = self.settings;
        let size = Size { agents, width: dim, height: dim_y.unwrap_or(dim) };
        for (name, side) in [("DIM_X", size.width), ("--dim-y", size.height)] {
            if !(1..=MAX_DIM).contains(&side) {
                return Err(Error::input(format!("{name} cannot be {side}; give 1 to {MAX_DIM}")));
            }
        }
        P::declared().iter().try_for_each(|param| param.check(params))?;
        let pool = Pool::new(self.settings.threads)?;
        pool.clone().enter(|| {
            let mut context = Context::new(seed, Memory::new(self.settings.memory_limit));
            if let Some(team) = &self.team {
                context.memory.sharers = team.link().ranks_on_host() as u64;
                context.split = Some(Split::new(team.clone()));
            }
            let mut builder = Builder::new(context, size);
            catch(|| {
                builder.constant(params.clone()).constant(self.settings.vector_width);
                (self.declare)(&mut builder, params);
                Ok(())
            })?;
            then(builder, pool)
        })
    }
}
