//! Where a model declares its kinds, resources, phases and metrics.

mod phase_options;

use std::marker::PhantomData;
use std::sync::Arc;

use bevy_ecs::component::{Immutable, Mutable};
use bevy_ecs::resource::Resource;
use bevy_ecs::system::{BoxedSystem, IntoSystem};
use bevy_ecs::world::World;

pub use self::phase_options::PhaseOptions;
pub(crate) use self::phase_options::Steps;
use super::simulation::SETTLE;
use crate::access::Census;
use crate::base::{Data, Error, Hasher, Metric, Number, fail, lock, short_name};
use crate::context::{Clock, Context, ModelStream, Size};
use crate::distributed::Plan;
use crate::lifecycle::{Population, Requested, Settler};
use crate::schedule::{IndexPlan, Outcome, PhasePlan, Placement, Rule, heeded};
use crate::snapshot::{Keeper, ResourceKeeper, Resources, State, StateKeeper};
use crate::storage::{
    AgentId, Cradle, Kind, KindKeeper, Kinds, Nursery, Reorderer, Roster, require_distinct_names,
};

/// What a model's build function declares everything on. See [`Model`](crate::Model).
///
/// Names are made of letters, digits, `_` and `-`. A wrong declaration makes
/// [`Model::build`](crate::Model::build) return an error.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Resource)]
/// struct Savings(u32);
///
/// fn build(sim: &mut Builder, _: &NoParams) {
///     sim.resource("savings", Savings(0));
///     sim.phase("payday", |mut savings: ResMut<Savings>| savings.0 += 100).every(7);
///     sim.stop_when(|savings: Res<Savings>| savings.0 >= 300);
/// }
///
/// let mut sim = Model::new("saver", build).build()?;
/// sim.run(100)?;
/// assert_eq!(sim.steps_done(), 21);
/// # Ok::<(), krab::Error>(())
/// ```
pub struct Builder {
    pub(crate) world: World,
    pub(crate) context: Arc<Context>,
    pub(crate) setups: Vec<PhasePlan>,
    pub(crate) phases: Vec<PhasePlan>,
    pub(crate) handlers: Vec<PhasePlan>,
    pub(crate) indexes: Vec<IndexPlan>,
    pub(crate) clerks: Vec<BoxedSystem>,
    /// Whether a clerk needs to know who has died.
    pub(crate) mourns: bool,
    /// Each with whether its values are whole numbers.
    pub(crate) metrics: Vec<(String, bool, BoxedSystem<(), Metric>)>,
    pub(crate) stop_conditions: Vec<BoxedSystem<(), bool>>,
    pub(crate) resources: Resources,
    piece_names: Vec<String>,
    pub(crate) settler: Settler,
    pub(crate) reorderer: Reorderer,
    pub(crate) plan: Plan,
}

impl Builder {
    pub(crate) fn new(context: Context, size: Size) -> Self {
        let (mut world, context) = (World::new(), Arc::new(context));
        Population::install(&mut world, context.clone());
        world.insert_resource(Clock(context.clone()));
        world.insert_resource(size);
        world.init_resource::<ModelStream>();
        Self {
            world,
            context,
            setups: Vec::new(),
            phases: Vec::new(),
            handlers: Vec::new(),
            indexes: Vec::new(),
            clerks: Vec::new(),
            mourns: false,
            metrics: Vec::new(),
            stop_conditions: Vec::new(),
            resources: Resources::default(),
            piece_names: Vec::new(),
            settler: Settler::default(),
            reorderer: Reorderer::default(),
            plan: Plan::default(),
        }
    }

    /// The sizes this run was asked for.
    pub fn size(&self) -> Size {
        *self.world.resource()
    }

    /// Refuses the run with `message` unless `holds`: for checking parameters against each other.
    pub fn require(&mut self, holds: bool, message: &str) -> &mut Self {
        if holds { self } else { fail(Error::input(message)) }
    }

    /// Declares a kind of agent, and a metric of the same name that counts them.
    pub fn agents<K: Kind>(&mut self, name: &str) -> &mut Self {
        if Population::of(&self.world).declared::<K>().is_ok() {
            declared_twice::<K>();
        }
        require_distinct_names::<K>();
        Population::edit(&mut self.world, |population, world| {
            population.rosters.push(Roster::new::<K>(name, population.rosters.len(), world));
        });
        let keeper = KindKeeper::<K> { kind: self.kind::<K>(), marker: PhantomData };
        self.resources.keepers.push((name.to_owned(), Box::new(keeper)));
        self.settler.nurseries.push(Box::new(Nursery::<K>::new()));
        self.metric(name, |census: Census<K>| census.population())
    }

    /// Calls `hook` on each newborn `K` as it joins the world, with its id and its parent's.
    pub fn on_birth<K: Kind>(
        &mut self,
        hook: impl Fn(&mut K, AgentId, Option<AgentId>) + Send + Sync + 'static,
    ) -> &mut Self {
        let kind = self.kind::<K>();
        let roster = &mut Population::of_mut(&mut self.world).rosters[kind];
        Cradle::<K>::of_mut(roster).hooks.push(Box::new(hook));
        self
    }

    /// Declares a piece of model-wide state, which phases use as `Res<R>` or `ResMut<R>`.
    pub fn resource<R: Resource<Mutability = Mutable> + Data>(
        &mut self,
        name: &str,
        value: R,
    ) -> &mut Self {
        self.check_piece_name(name);
        self.keep(name, value, |value| Hasher::of(0, value), ResourceKeeper::<R>(PhantomData))
    }

    /// Declares something that phases read as `Res<R>` and that never changes. It is not state.
    pub fn constant<R: Resource<Mutability = Immutable>>(&mut self, value: R) -> &mut Self {
        self.insert(value)
    }

    /// Adds a phase that runs once, before the first step. Its newborns join before the next one.
    pub fn setup<M>(&mut self, name: &str, rule: impl Rule<M, Output: Outcome>) -> &mut Self {
        let plan = self.plan(name, heeded(rule.system()));
        self.setups.push(plan);
        self
    }

    /// Adds a phase to the step: a function whose parameters say what it uses.
    ///
    /// Phases run one at a time, in the order written. The name is the phase's zone in Tracy, its
    /// row in `--profile` and the key of its random draws. It may return a `Result<(), Error>`.
    pub fn phase<M>(
        &mut self,
        name: &str,
        rule: impl Rule<M, Output: Outcome>,
    ) -> PhaseOptions<'_> {
        let plan = self.plan(name, heeded(rule.system()));
        self.phases.push(plan);
        PhaseOptions { phase: self.phases.len() - 1, builder: self }
    }

    /// Adds a metric: a function that only reads, and returns a number. It runs only when asked for.
    pub fn metric<T: Number + 'static, M>(
        &mut self,
        name: &str,
        rule: impl Rule<M, Output = T>,
    ) -> &mut Self {
        check_name("kind or metric", name, self.metrics.iter().map(|(name, ..)| name));
        let system = IntoSystem::into_system(rule.system().map(Metric::of));
        self.metrics.push((name.to_owned(), T::IS_WHOLE, Box::new(system)));
        self
    }

    /// Says how far from its own place an agent reads layers, bags and spaces, for a run that is
    /// split over ranks. Without this it is one cell, or the radius of the space. No result depends on it.
    pub fn halo(&mut self, width: impl Into<f64>) -> &mut Self {
        let width = width.into();
        if !(0.0..f64::INFINITY).contains(&width) {
            fail(Error::model(format!("the halo cannot be {width} wide; give 0 or more")));
        }
        if let Some(split) = self.context.split() {
            let mut halo = lock(&split.halo);
            *halo = Some(halo.unwrap_or(0.0).max(width));
        }
        self
    }

    /// Ends the run once `condition`, which only reads, holds after set-up or after a step.
    pub fn stop_when<M>(&mut self, condition: impl Rule<M, Output = bool>) -> &mut Self {
        self.stop_conditions.push(Box::new(condition.system()));
        self
    }

    pub(crate) fn plan(&self, name: &str, system: BoxedSystem) -> PhasePlan {
        let plans = self.setups.iter().chain(&self.phases).chain(&self.handlers);
        let ours = [SETTLE.to_owned()];
        check_name("phase", name, plans.map(|plan| &plan.name).chain(&ours));
        PhasePlan {
            name: name.to_owned(),
            system,
            steps: Steps::ALL,
            placement: Placement::AsWritten,
        }
    }

    pub(crate) fn kind<K: Kind>(&self) -> usize {
        Population::of(&self.world).declared::<K>().unwrap_or_else(|error| fail(error))
    }

    pub(crate) fn insert<R: Resource>(&mut self, value: R) -> &mut Self {
        if self.world.contains_resource::<R>() {
            declared_twice::<R>();
        }
        self.world.insert_resource(value);
        self
    }

    pub(crate) fn state<S: State>(&mut self, name: &str, value: S) -> &mut Self {
        self.check_piece_name(name);
        self.unnamed_state(name, value)
    }

    /// The same for the framework's own, whose `name` is none that a model can give.
    pub(crate) fn unnamed_state<S: State>(&mut self, name: &str, value: S) -> &mut Self {
        self.keep(name, value, S::hash, StateKeeper::<S>(PhantomData))
    }

    pub(crate) fn check_piece_name(&mut self, name: &str) {
        check_name("resource, layer or log", name, self.piece_names.iter());
        self.piece_names.push(name.to_owned());
    }

    fn keep<R: Resource>(
        &mut self,
        name: &str,
        value: R,
        hash: fn(&R) -> u64,
        keeper: impl Keeper + 'static,
    ) -> &mut Self {
        let hash = move |world: &World| world.get_resource().map_or(0, hash);
        self.resources.stateful.push((name.to_owned(), Box::new(hash)));
        self.resources.keepers.push((name.to_owned(), Box::new(keeper)));
        self.insert(value)
    }

    /// Lets agents ask for `T`, which the model knows as `Declared`.
    pub(crate) fn tray<T: Requested, Declared>(&mut self) -> &mut Self {
        Population::of_mut(&mut self.world).trays.declare::<T, Declared>();
        self
    }

    /// The same, with a `system` that takes those requests after every phase.
    pub(crate) fn clerk<T: Requested, Declared, M>(
        &mut self,
        system: impl IntoSystem<(), (), M>,
    ) -> &mut Self {
        self.clerks.push(Box::new(IntoSystem::into_system(system)));
        self.tray::<T, Declared>()
    }

    pub(crate) fn mourn(&mut self) -> &mut Self {
        self.mourns = true;
        self
    }

    pub(crate) fn index<Ks: Kinds, R: Resource, A, B>(
        &mut self,
        what: &str,
        empty: R,
        bytes_per_agent: usize,
        rebuild: impl IntoSystem<(), (), A>,
        drop_the_dead: impl IntoSystem<(), (), B>,
    ) -> &mut Self {
        let population = Population::of_mut(&mut self.world);
        let kinds = population.kinds::<Ks>();
        kinds.iter().for_each(|&kind| population.rosters[kind].bytes_per_agent += bytes_per_agent);
        let names: Vec<_> = kinds.iter().map(|&kind| &*population.rosters[kind].name).collect();
        self.indexes.push(IndexPlan {
            name: format!("{} {what}", names.join(" and ")),
            kinds,
            resource: self.world.register_component::<R>(),
            rebuild: Box::new(IntoSystem::into_system(rebuild)),
            drop_the_dead: Box::new(IntoSystem::into_system(drop_the_dead)),
        });
        self.insert(empty)
    }
}

pub(crate) fn declared_twice<T>() -> ! {
    fail(Error::model(format!("`{}` is declared twice; declare it once", short_name::<T>())))
}

pub(crate) fn check_name<'a>(what: &str, name: &str, mut taken: impl Iterator<Item = &'a String>) {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') {
        fail(Error::model(format!(
            "`{name}` cannot name a {what}; use letters, digits, `_` and `-`"
        )));
    }
    if taken.any(|other| other == name) {
        fail(Error::model(format!(
            "there is already a {what} named `{name}`; give each its own name"
        )));
    }
}
