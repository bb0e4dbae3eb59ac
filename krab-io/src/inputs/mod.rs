//! Starts a model from files: tables of agents, layers and edge lists that replace what its set-up
//! would make, or a checkpoint. The parsing is in `read`.

mod agents;
mod layer;
mod loaded;
mod names;
mod network;
mod provenance;

use std::path::{Path, PathBuf};

use krab_core::plugin::errors::suggest;
use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::state::{Role, StateTable};
use krab_core::{Error, ErrorKind, Model, Parameters};

pub(crate) use self::layer::table_parts;
use self::loaded::LoadedFile;
pub(crate) use self::loaded::LoadedInputs;
pub use self::provenance::{arguments, job_identity, recipe_of};
use crate::base::{Fingerprint, file_error};
use crate::checkpoint::Resumed;
use crate::recipe::InputFile;

/// The files that a run starts from, as `--init`, `--layer`, `--network` and `--resume` name them.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Component)]
/// struct Age(u8);
///
/// #[derive(Kind)]
/// struct Person(Age);
///
/// let town = Model::new("town", |sim, _: &NoParams| _ = sim.agents::<Person>("people"));
/// # let folder = tempfile::tempdir()?;
/// # let census = folder.path().join("census.csv");
/// std::fs::write(&census, "id,age\n7,30\n3,40\n")?;
/// let mut sim = krab::files::Inputs::new().init("people", &census).apply(town)?.build()?;
/// assert_eq!(sim.inspect(|all: Agents<Person, &Age>| all.mean(|age| age.0))?, Some(35.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Inputs {
    files: Vec<InputArgument>,
    checkpoint: Option<PathBuf>,
}

/// One input file, as `--init`, `--layer` or `--network` names it.
#[derive(Clone, Debug)]
struct InputArgument {
    target: InputTarget,
    name: String,
    path: PathBuf,
}

/// What a file fills. Files are read in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum InputTarget {
    Layer,
    Kind,
    Network,
}

impl Inputs {
    /// No files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the agents that the set-up gives this kind with the rows of a table. If every kind
    /// has a table, their rows set NUM_AGENTS.
    ///
    /// Here and below, the name may be empty if the model has only one kind, layer or network.
    pub fn init(self, kind: &str, table: impl AsRef<Path>) -> Self {
        self.with(InputTarget::Kind, kind, table.as_ref())
    }

    /// Fills a layer from a raster, a matrix or a table of cells, which sets the world's size.
    pub fn layer(self, name: &str, raster: impl AsRef<Path>) -> Self {
        self.with(InputTarget::Layer, name, raster.as_ref())
    }

    /// Fills a network from an edge list. Without [`init`](Self::init), its nodes set NUM_AGENTS.
    pub fn network(self, name: &str, edges: impl AsRef<Path>) -> Self {
        self.with(InputTarget::Network, name, edges.as_ref())
    }

    /// Goes on from a checkpoint, with its seed, sizes, steps and parameters. To branch a scenario,
    /// set another seed or other parameters on the model that [`apply`](Self::apply) gives.
    #[doc(alias = "import-world", alias = "readFromCheckpoint")]
    pub fn resume(mut self, checkpoint: impl AsRef<Path>) -> Self {
        self.checkpoint = Some(checkpoint.as_ref().to_owned());
        self
    }

    fn with(mut self, target: InputTarget, name: &str, path: &Path) -> Self {
        let index = self.files.partition_point(|argument| argument.target <= target);
        self.files
            .insert(index, InputArgument { target, name: name.to_owned(), path: path.to_owned() });
        self
    }

    /// Reads the files, and gives a model that starts from them each time it is built.
    /// [`Simulation::warnings`](krab_core::Simulation::warnings) then says what was left out.
    pub fn apply<P: Parameters>(&self, model: Model<P>) -> Result<Model<P>, Error> {
        self.apply_any(AnyModel::new(&model)).map(AnyModel::into_typed)
    }

    /// [`apply`](Self::apply) for a model whose type is erased.
    #[doc(hidden)]
    pub fn apply_any(&self, mut model: AnyModel) -> Result<AnyModel, Error> {
        if let Some(checkpoint) = &self.checkpoint {
            return Resumed::apply(checkpoint, model, |saved| self.require_among(saved));
        }
        if self.files.is_empty() {
            return Ok(model);
        }
        let mut loaded = LoadedInputs::default();
        let tables = model.outline(|tables, _| Ok(tables))?;
        for argument in self.of(InputTarget::Layer) {
            let (table, file) = argument.find(&tables, &loaded)?;
            if let Some((width, height)) = layer::read(&argument.path, table, file, &mut loaded)? {
                (model.settings.dim, model.settings.dim_y) = (width, Some(height));
            }
        }
        // Declares the model again, as the grid and the plane now have their size.
        model.outline(|declared, world| {
            loaded.check_sparse_layers(world)?;
            let mut tables = Vec::new();
            for argument in self.of(InputTarget::Kind) {
                let (table, file) = argument.find(&declared, &loaded)?;
                tables.push(agents::read(&argument.path, table, world, &mut loaded.warnings)?);
                loaded.files.push(LoadedFile::new(table, file));
            }
            agents::assign_ids(tables, &mut loaded)
        })?;
        let kinds = tables.iter().filter(|table| table.role == Role::Agents).count();
        if kinds > 0 && kinds == self.of(InputTarget::Kind).count() {
            model.settings.agents = loaded.ids.len();
        }
        let mut lists = Vec::new();
        for argument in self.of(InputTarget::Network) {
            let (table, file) = argument.find(&tables, &loaded)?;
            lists.push(network::read(&argument.path, table, &mut loaded.warnings)?);
            loaded.files.push(LoadedFile::new(table, file));
        }
        if let Some(nodes) = network::connect(lists, &mut loaded)? {
            model.settings.agents = nodes;
        }
        model.set_initial_state(loaded);
        Ok(model)
    }

    fn of(&self, target: InputTarget) -> impl Iterator<Item = &InputArgument> {
        self.files.iter().filter(move |argument| argument.target == target)
    }

    /// A resumed run may be given its own files again, and no others.
    fn require_among(&self, saved: &[InputFile]) -> Result<(), Error> {
        self.files.iter().try_for_each(|argument| {
            let ours = argument.fingerprint(&argument.name)?;
            let is_same = |one: &InputFile| {
                (&one.option, one.bytes, one.crc32) == (&ours.option, ours.bytes, ours.crc32)
                    && (one.name == ours.name || ours.name.is_empty())
            };
            let cause = "the saved run did not start from it; leave it out, or start a new run";
            if saved.iter().any(is_same) { Ok(()) } else { Err(file_error(&argument.path, cause)) }
        })
    }
}

impl InputArgument {
    fn find<'a>(
        &self,
        tables: &'a [StateTable],
        loaded: &LoadedInputs,
    ) -> Result<(&'a StateTable, InputFile), Error> {
        let (roles, noun): (&[_], _) = match self.target {
            InputTarget::Layer => (&[Role::Layer, Role::SparseLayer], "layer"),
            InputTarget::Kind => (&[Role::Agents], "kind"),
            InputTarget::Network => (&[Role::Network], "network"),
        };
        let ours = tables.iter().filter(|table| roles.contains(&table.role));
        let is_only = self.name.is_empty() && ours.clone().count() == 1;
        let Some(table) = ours.clone().find(|table| is_only || table.name == self.name) else {
            let hint = suggest(&self.name, ours.map(|table| &*table.name));
            let cause = match &*self.name {
                "" => format!("say which {noun} it is for, as NAME=FILE; {hint}"),
                name => format!("there is no {noun} `{name}`; {hint}"),
            };
            return Err(file_error(&self.path, cause));
        };
        if loaded.files.iter().any(|loaded_file| loaded_file.is_for(table)) {
            let message = format!("the {noun} `{}` is given two files; keep one", table.name);
            return Err(Error::new(ErrorKind::Input, message));
        }
        Ok((table, self.fingerprint(&table.name)?))
    }

    fn fingerprint(&self, name: &str) -> Result<InputFile, Error> {
        let Fingerprint { bytes, crc32 } = Fingerprint::of_file(&self.path)?;
        let option = match self.target {
            InputTarget::Layer => "layer",
            InputTarget::Kind => "init",
            InputTarget::Network => "network",
        };
        let (name, path) = (name.to_owned(), self.path.display().to_string());
        Ok(InputFile { option: option.to_owned(), name, path, bytes, crc32 })
    }
}
