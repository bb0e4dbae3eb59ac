//! Where a model declares its kinds, resources, phases and metrics.

mod messages;
mod phase_options;
mod reports;
mod required_inputs;
mod spaces;

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bevy_ecs::component::{ComponentId, Immutable, Mutable};
use bevy_ecs::resource::Resource;
use bevy_ecs::world::World;

pub use self::phase_options::PhaseOptions;
pub use self::spaces::{
    attachment, context, declare_incremental_index, declare_index, declare_partition,
    declare_partitioned_resource, declare_request_handler, declare_row_order, declare_state,
    declared,
};
use super::distribution::{Distribution, DistributionKind};
use crate::access::{DoubleBuffer, SceneState};
use crate::base::{Data, Error, Metric, Number, declared_twice, fail, short_name};
use crate::context::{Clock, Context, ModelStream, Size};
use crate::distributed::SplitPlan;
use crate::encoding::Hasher;
use crate::lifecycle::{PhaseEffects, Population, Reorderer, RequestBody, Settler};
use crate::schedule::{
    BoxedSystem, IndexPlan, Outcome, PhasePlan, PhasePosition, Rule, SETTLE, Steps, boxed_with,
};
use crate::snapshot::{
    HashResource, KindAdapter, ResourceAdapter, State, StateAdapter, StateRegistry, TableAdapter,
};
use crate::storage::{AgentId, Component, Kind, KindList};

/// The object on which a model's build function declares its kinds, spaces, resources, phases and
/// metrics. See [`Model`](crate::Model).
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
    pub(super) world: World,
    pub(super) context: Arc<Context>,
    pub(super) setups: Vec<PhasePlan>,
    pub(super) phases: Vec<PhasePlan>,
    pub(super) handlers: Vec<PhasePlan>,
    pub(super) indexes: Vec<IndexPlan>,
    pub(super) request_handlers: Vec<BoxedSystem>,
    /// Whether a request handler needs to know who has died.
    pub(super) tracks_deaths: bool,
    /// Each metric's name, whether its values are whole numbers, and its system.
    pub(super) metrics: Vec<(String, bool, BoxedSystem<Metric>)>,
    pub(super) distributions: Vec<(String, DistributionKind, BoxedSystem<Distribution>)>,
    pub(super) stop_conditions: Vec<BoxedSystem<bool>>,
    pub(super) registry: StateRegistry,
    table_names: Vec<String>,
    pub(super) settler: Settler,
    pub(super) reorderer: Reorderer,
    pub(super) split_plan: SplitPlan,
    /// The names of the tables that must come from files.
    required_inputs: Vec<String>,
    /// Whether the user has chosen NUM_AGENTS.
    pub(super) expects_agents_read: bool,
    /// Whether the build function has asked for the sizes.
    pub(super) has_read_size: AtomicBool,
    /// The first of the simulation's warnings.
    pub(super) warnings: Vec<String>,
}

impl Builder {
    pub(super) fn new(context: Context, size: Size) -> Self {
        let (mut world, context) = (World::new(), Arc::new(context));
        Population::install(&mut world, context.clone());
        world.insert_resource(Clock(context.clone()));
        world.insert_resource(size);
        world.init_resource::<ModelStream>();
        world.init_resource::<SceneState>();
        Self {
            world,
            context,
            setups: Vec::new(),
            phases: Vec::new(),
            handlers: Vec::new(),
            indexes: Vec::new(),
            request_handlers: Vec::new(),
            tracks_deaths: false,
            metrics: Vec::new(),
            distributions: Vec::new(),
            stop_conditions: Vec::new(),
            registry: StateRegistry::default(),
            table_names: Vec::new(),
            settler: Settler::default(),
            reorderer: Reorderer::default(),
            split_plan: SplitPlan::default(),
            required_inputs: Vec::new(),
            expects_agents_read: false,
            has_read_size: AtomicBool::new(false),
            warnings: Vec::new(),
        }
    }

    /// The sizes this run was asked for.
    pub fn size(&self) -> Size {
        self.has_read_size.store(true, Ordering::Relaxed);
        *self.world.resource()
    }

    /// Refuses the run with `message` unless `holds` is true. Use it to check parameters against
    /// each other.
    pub fn require(&mut self, holds: bool, message: &str) -> &mut Self {
        if holds { self } else { fail(Error::input(message)) }
    }

    /// Declares a kind of agent, and a metric of the same name that counts its agents.
    #[doc(alias = "breed")]
    pub fn agents<K: Kind>(&mut self, name: &str) -> &mut Self {
        Population::edit(&mut self.world, |population, world| {
            population.add_kind::<K>(name, world)
        });
        self.settler.add_kind::<K>();
        self.add_table_and_count(name)
    }

    /// The part of [`agents`](Self::agents) that need not be compiled for each kind.
    fn add_table_and_count(&mut self, name: &str) -> &mut Self {
        let kind = Population::of(&self.world).counts.len() - 1;
        self.registry.add_table(name, Box::new(KindAdapter(kind)));
        self.metric(name, move |now: PhaseEffects| now.population.living(kind))
    }

    /// Declares a component that agents of any kind may gain and lose, with
    /// [`Me::insert`](crate::Me::insert) and [`Me::remove`](crate::Me::remove).
    pub fn optional<C: Component>(&mut self, name: &str) -> &mut Self {
        check_name(
            "optional component",
            name,
            &mut Population::of(&self.world).store.optional_names(),
        );
        Population::edit(&mut self.world, |population, world| {
            population.add_optional::<C>(name, world)
        });
        self
    }

    /// Lets phases read [`Past<K, C>`](crate::Past). The copy is made only for phases that ask for it.
    pub fn double_buffer<K: Kind, C: Component + Clone>(&mut self) -> &mut Self {
        let uses = "a double buffer, which is read by id";
        self.context.ranks().require_single_process(uses, "let a space carry the component");
        declare_index::<K, _, _, _>(
            self,
            &format!("past {}", short_name::<C>()),
            DoubleBuffer::<K, C>::new(),
            size_of::<Option<C>>(),
            DoubleBuffer::<K, C>::rebuild,
            DoubleBuffer::<K, C>::drop_the_dead,
        );
        self
    }

    /// Calls `hook` on each newborn `K` as it joins the world, with its id and its parent's.
    pub fn on_birth<K: Kind>(
        &mut self,
        hook: impl Fn(&mut K, AgentId, Option<AgentId>) + Send + Sync + 'static,
    ) -> &mut Self {
        let store = &mut Population::of_mut(&mut self.world).store;
        let kind = store.index_of::<K>();
        store.kinds_mut()[kind].add_birth_hook(Box::new(hook));
        self
    }

    /// Declares a piece of model-wide state, which phases use as `Res<R>` or `ResMut<R>`.
    #[doc(alias = "globals")]
    pub fn resource<R: Resource<Mutability = Mutable> + Data>(
        &mut self,
        name: &str,
        value: R,
    ) -> &mut Self {
        self.check_table_name(name);
        let hash = |world: &World| world.get_resource().map_or(0, |value: &R| Hasher::of(0, value));
        self.add_state(name, hash, Box::new(ResourceAdapter::<R>(PhantomData)));
        self.insert(value)
    }

    /// Declares something that phases read as `Res<R>` and that never changes. It is not state.
    pub fn constant<R: Resource<Mutability = Immutable>>(&mut self, value: R) -> &mut Self {
        self.insert(value)
    }

    /// Adds a phase that runs once, before the first step. Its newborns join before the next set-up
    /// phase.
    #[doc(alias("start", "__init__"))]
    pub fn setup<M>(&mut self, name: &str, rule: impl Rule<M, Output: Outcome>) -> &mut Self {
        self.add_setup(name, boxed_with(rule.system(), Outcome::raise_error))
    }

    fn add_setup(&mut self, name: &str, system: BoxedSystem) -> &mut Self {
        let plan = self.plan(name, system);
        self.setups.push(plan);
        self
    }

    /// Adds a phase, which is one stage of every step: a function whose parameters say what it
    /// uses.
    ///
    /// Phases run one at a time, in the order written. The name is the phase's zone in Tracy, its
    /// row in `--profile` and the key of its random draws. The function may return a
    /// `Result<(), Error>`.
    #[doc(alias("Steppable", "StagedActivation", "go"))]
    pub fn phase<M>(
        &mut self,
        name: &str,
        rule: impl Rule<M, Output: Outcome>,
    ) -> PhaseOptions<'_> {
        self.add_phase(name, boxed_with(rule.system(), Outcome::raise_error))
    }

    fn add_phase(&mut self, name: &str, system: BoxedSystem) -> PhaseOptions<'_> {
        let plan = self.plan(name, system);
        self.phases.push(plan);
        PhaseOptions { phase: self.phases.len() - 1, builder: self }
    }

    /// Adds a metric: a function that only reads, and returns a number. It runs only when asked for.
    #[doc(alias("reporter", "DataCollector", "model_reporters", "monitor"))]
    pub fn metric<T: Number + 'static, M>(
        &mut self,
        name: &str,
        rule: impl Rule<M, Output = T>,
    ) -> &mut Self {
        self.add_metric(name, T::IS_WHOLE, boxed_with(rule.system(), Metric::of))
    }

    fn add_metric(&mut self, name: &str, is_whole: bool, system: BoxedSystem<Metric>) -> &mut Self {
        check_name("kind or metric", name, &mut self.metrics.iter().map(|(name, ..)| name));
        self.metrics.push((name.to_owned(), is_whole, system));
        self
    }

    /// Sets the halo for a run that is split over ranks: how far from its own position an agent
    /// reads layers, bags and spaces. The default is one cell, or the radius of the space. No
    /// result depends on it.
    pub fn halo(&mut self, width: impl Into<f64>) -> &mut Self {
        let width = width.into();
        if !(0.0..f64::INFINITY).contains(&width) {
            fail(Error::model(format!("the halo cannot be {width} wide; give 0 or more")));
        }
        self.context.ranks().widen_halo(width);
        self
    }

    /// Ends the run once `condition`, which only reads, holds after set-up or after a step.
    #[doc(alias("stop", "running"))]
    pub fn stop_when<M>(&mut self, condition: impl Rule<M, Output = bool>) -> &mut Self {
        self.stop_conditions.push(boxed_with(condition.system(), std::convert::identity));
        self
    }

    fn plan(&self, name: &str, system: BoxedSystem) -> PhasePlan {
        let plans = self.setups.iter().chain(&self.phases).chain(&self.handlers);
        let ours = [SETTLE.to_owned()];
        check_name("phase", name, &mut plans.map(|plan| &plan.name).chain(&ours));
        PhasePlan {
            name: name.to_owned(),
            system,
            steps: Steps::ALL,
            position: PhasePosition::AsWritten,
        }
    }

    fn insert<R: Resource>(&mut self, value: R) -> &mut Self {
        if self.world.contains_resource::<R>() {
            declared_twice::<R>();
        }
        self.world.insert_resource(value);
        self
    }

    fn state<S: State>(&mut self, name: &str, value: S) -> &mut Self {
        self.check_table_name(name);
        self.unnamed_state(name, value)
    }

    /// Like [`state`](Self::state), for the framework's own state, whose `name` a model cannot
    /// give.
    fn unnamed_state<S: State>(&mut self, name: &str, value: S) -> &mut Self {
        let hash = |world: &World| world.get_resource().map_or(0, S::hash);
        self.add_state(name, hash, Box::new(StateAdapter::<S>(PhantomData)));
        self.insert(value)
    }

    fn check_table_name(&mut self, name: &str) {
        check_name("resource, layer or log", name, &mut self.table_names.iter());
        self.table_names.push(name.to_owned());
    }

    /// Makes a resource part of the state.
    fn add_state(&mut self, name: &str, hash: HashResource, adapter: Box<dyn TableAdapter>) {
        self.registry.add_to_hash(name, hash);
        self.registry.add_table(name, adapter);
    }

    /// Lets agents request `T`. `handler` takes those requests after every phase. `Declared` is the
    /// type that the model wrote, which errors name.
    fn request_handler<T: RequestBody, Declared>(&mut self, handler: BoxedSystem) -> &mut Self {
        self.request_handlers.push(handler);
        Population::of_mut(&mut self.world).requests.declare::<T, Declared>();
        self
    }

    /// Declares an index of some `kinds`, which takes so many bytes for each of their agents.
    fn index(
        &mut self,
        what: &str,
        kinds: KindList,
        bytes: usize,
        resource: ComponentId,
        systems: [BoxedSystem; 2],
    ) {
        let kind_tables = Population::of_mut(&mut self.world).store.kinds_mut();
        kinds.iter().for_each(|&kind| kind_tables[kind].add_bytes_per_agent(bytes));
        let names: Vec<_> = kinds.iter().map(|&kind| kind_tables[kind].name()).collect();
        let (name, [rebuild, drop_the_dead]) = (format!("{} {what}", names.join(" and ")), systems);
        self.indexes.push(IndexPlan { name, kinds, resource, rebuild, drop_the_dead });
    }
}

/// Adds to the [warnings](crate::Simulation::warnings) of the simulation that is being declared.
pub fn warn_of_declaration(builder: &mut Builder, warning: String) {
    builder.warnings.push(warning);
}

fn check_name(what: &str, name: &str, mut taken: &mut dyn Iterator<Item = &String>) {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') {
        fail(Error::model(format!(
            "`{name}` cannot name a {what}; use letters, digits, `_` and `-`"
        )));
    }
    if (&mut taken).any(|other| other == name) {
        fail(Error::model(format!(
            "there is already a {what} named `{name}`; give each its own name"
        )));
    }
}
