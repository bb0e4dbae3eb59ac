//! A model without the type of its parameters.

use std::any::Any;
use std::sync::Arc;

use bevy_ecs::world::World;

use super::attachments::Attachments;
use super::builder::Builder;
use super::changes::Changes;
use super::params::{AnyParams, Parameters};
use super::settings::Settings;
use super::simulation::{InitialState, PhaseWatcher, Simulation};
use super::typed::Model;
use crate::base::{Error, Memory, Pool, catch};
use crate::context::{Context, Distribution, Ranks, Size};
use crate::distributed::Communicator;
use crate::snapshot::StateTable;

/// A [`Model`] whose parameters are read and set by name.
///
/// The command line, the live page, files and experiments all work on this type, and so are
/// compiled once and not for each model.
#[derive(Clone)]
pub struct AnyModel {
    /// The settings that the model runs with.
    pub settings: Settings<AnyParams>,
    pub(super) definition: Definition,
}

/// Tells one compiled version of a model from another, so that an experiment is not continued with
/// other rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildId {
    /// The model is compiled into the running program, whose file identifies it.
    ThisProgram,
    /// The model is compiled into another file, such as a library that an interpreter has loaded.
    File {
        /// The length of that file.
        bytes: u64,
        /// Its checksum.
        crc32: u32,
    },
}

/// A model's build function. It gets the struct of parameters as `dyn Any`.
type Declare = dyn Fn(&mut Builder, &dyn Any) + Send + Sync;

/// All of a model but its settings.
#[derive(Clone)]
pub(super) struct Definition {
    pub(super) name: String,
    declare: Arc<Declare>,
    build_id: BuildId,
    /// The files or the checkpoint that it starts from.
    initial_state: Option<Arc<dyn InitialState>>,
    attachments: Attachments,
    pub(super) changes: Changes,
    /// The ranks that it is split over.
    communicator: Option<Arc<Communicator>>,
    /// Whether to warn if the model cannot be reading NUM_AGENTS.
    expects_agents_read: bool,
}

impl Definition {
    pub(super) fn new(name: &str, declare: Arc<Declare>) -> Self {
        let (name, build_id) = (name.to_owned(), BuildId::ThisProgram);
        Self {
            name,
            declare,
            build_id,
            initial_state: None,
            attachments: Attachments::default(),
            changes: Changes::default(),
            communicator: None,
            expects_agents_read: false,
        }
    }
}

/// Attaches data that only another crate understands to `model`, in place of any earlier
/// attachment of its type.
pub fn attach<P>(mut model: Model<P>, attachment: impl Any + Send + Sync) -> Model<P> {
    model.definition.attachments.insert(attachment);
    model
}

impl AnyModel {
    /// Erases the type of the parameters of `model`.
    pub fn new<P: Parameters>(model: &Model<P>) -> Self {
        let params = AnyParams::new(model.settings.params.clone());
        Self { settings: model.settings.with_params(params), definition: model.definition.clone() }
    }

    /// Undoes [`new`](Self::new), and keeps all that has been changed since.
    ///
    /// # Panics
    /// If the parameters are not of type `P`.
    pub fn into_typed<P: Parameters>(self) -> Model<P> {
        let others = self.settings.with_params(());
        Model {
            settings: others.with_params(self.settings.params.into_typed()),
            definition: self.definition,
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// Which compiled version of the model this is.
    pub fn build_id(&self) -> BuildId {
        self.definition.build_id
    }

    /// Says which compiled version this is, where that is not [`BuildId::ThisProgram`].
    pub fn set_build_id(&mut self, build_id: BuildId) {
        self.definition.build_id = build_id;
    }

    /// The model's initial state, if it has one of type `T`.
    pub fn initial_state<T: InitialState>(&self) -> Option<&T> {
        (self.definition.initial_state.as_deref()? as &dyn Any).downcast_ref()
    }

    /// Makes the model start from `initial_state`, and not from its set-up alone.
    pub fn set_initial_state(&mut self, initial_state: impl InitialState) {
        self.definition.initial_state = Some(Arc::new(initial_state));
    }

    /// Frees the initial state, so that the model starts from its set-up again.
    pub fn clear_initial_state(&mut self) {
        self.definition.initial_state = None;
    }

    /// Like the function [`attach`].
    pub fn attach(&mut self, attachment: impl Any + Send + Sync) {
        self.definition.attachments.insert(attachment);
    }

    /// The `T` that was given to [`attach`].
    pub fn attachment<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.definition.attachments.get()
    }

    /// Splits its world over the ranks of `communicator`. Each rank builds the model, and all but
    /// rank 0 then [`follow`](super::follow).
    pub fn split_over(&mut self, communicator: Arc<Communicator>) {
        self.definition.communicator = (communicator.ranks() > 1).then_some(communicator);
    }

    /// Says that the user has chosen NUM_AGENTS, so that a model which never reads it gets a warning.
    pub fn expect_agents_to_be_read(&mut self) {
        self.definition.expects_agents_read = true;
    }

    /// A fresh memory budget of the size that a run of this model gets.
    pub fn memory_budget(&self) -> Memory {
        let processes =
            self.definition.communicator.as_ref().map_or(1, |all| all.transport().ranks_on_host());
        Memory::new(self.settings.memory_limit, processes as u64)
    }

    /// Checks the settings, declares the model and runs its set-up.
    pub fn build(&self) -> Result<Simulation, Error> {
        self.build_watched(false, &mut |_, _| Ok(()))
    }

    /// Declares the model without setting it up, and calls `look` with its tables and its world.
    pub fn outline<T: Send>(
        &self,
        look: impl FnOnce(Vec<StateTable>, &World) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        self.declare(|builder, _| {
            catch(|| look(builder.registry.tables(&builder.world), &builder.world))
        })
    }

    /// The name of each of its metrics, and whether its values are whole numbers.
    pub fn metric_columns(&self) -> Result<Vec<(String, bool)>, Error> {
        self.declare(|builder, _| {
            self.check_required_inputs(&builder)?;
            Ok(builder.metrics.into_iter().map(|(name, is_whole, _)| (name, is_whole)).collect())
        })
    }

    pub(super) fn build_watched(
        &self,
        shuffles_rows: bool,
        watcher: &mut PhaseWatcher<'_>,
    ) -> Result<Simulation, Error> {
        let initial_state = self.definition.initial_state.as_deref();
        if self.definition.communicator.is_some() && !self.changes().is_empty() {
            return Err(Error::input(
                "a change of parameters in mid-run needs the whole world in one process; run without `mpiexec`",
            ));
        }
        let mut sim = self.declare(|builder, pool| {
            self.check_required_inputs(&builder)?;
            Simulation::new(builder, pool, shuffles_rows, initial_state, watcher)
        })?;
        sim.next_change = self.next_change();
        Ok(sim)
    }

    /// The names of its tables, metrics, histograms and quantiles.
    pub(super) fn declared_names(&self) -> Result<Vec<String>, Error> {
        self.declare(|Builder { registry, world, metrics, distributions, .. }, _| {
            let reports = metrics
                .into_iter()
                .map(|one| one.0)
                .chain(distributions.into_iter().map(|one| one.0));
            Ok(registry.tables(&world).into_iter().map(|table| table.name).chain(reports).collect())
        })
    }

    fn check_required_inputs(&self, builder: &Builder) -> Result<(), Error> {
        let initial_state = self.definition.initial_state.as_deref();
        builder.check_required_inputs(|table| initial_state.is_some_and(|state| state.fills(table)))
    }

    /// Checks the settings and declares the model. Then calls `then` inside the model's pool.
    fn declare<T: Send>(
        &self,
        then: impl FnOnce(Builder, Pool) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let size = self.settings.size()?;
        self.settings.params.check()?;
        self.definition.initial_state.iter().try_for_each(|state| state.check(&self.settings))?;
        let pool = Pool::new(self.settings.threads)?;
        pool.clone().enter(|| then(self.run_build_function(size)?, pool))
    }

    fn run_build_function(&self, size: Size) -> Result<Builder, Error> {
        let (Settings { seed, vector_width, params, .. }, communicator) =
            (&self.settings, self.definition.communicator.clone());
        let ranks = Ranks::new(communicator.map(|all| all as Arc<dyn Distribution>));
        let context = Context::new(*seed, self.settings.calendar()?, self.memory_budget(), ranks);
        let mut builder = Builder::new(context, size);
        builder.expects_agents_read = self.definition.expects_agents_read;
        catch(|| {
            params.declare(&mut builder);
            builder.constant(*vector_width).constant(self.definition.attachments.clone());
            (self.definition.declare)(&mut builder, params.as_any());
            Ok(())
        })?;
        Ok(builder)
    }
}
