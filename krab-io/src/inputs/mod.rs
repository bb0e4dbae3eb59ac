//! Starts a model from files: tables of agents, layers, maps, networks and groups that replace what its
//! set-up would make, or a checkpoint. The parsing is in `read`.

mod agents;
mod argument;
mod geography;
mod groups;
mod layer;
mod loaded;
mod names;
mod network;
mod nodes;
mod provenance;
mod raster;

use std::path::{Path, PathBuf};

use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::state::{Role, StateTable};
use krab_core::{Error, Model, Parameters};

use self::argument::{InputArgument, InputTarget};
pub(crate) use self::layer::{each_value, layer_from_array, table_parts};
use self::loaded::LoadedFile;
use self::loaded::LoadedInputs;
pub(crate) use self::provenance::agent_names;
pub use self::provenance::{command_line, job_identity, loaded_files, recipe_of};
use crate::base::file_error;
use crate::checkpoint::Resumed;
use crate::maps::MapOptions;
use crate::memory::GivenTable;
use crate::read::EdgeFormat;
use crate::recipe::{InputFile, Recipe};

/// The files that a run starts from, as `--init`, `--layer`, `--map`, `--network`, `--groups` and `--resume`
/// name them.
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
    nodes: Option<usize>,
    checkpoint: Option<PathBuf>,
    map_options: MapOptions,
}

impl Inputs {
    /// No files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the agents that the set-up gives this kind with the rows of a table. If every kind
    /// has a table, their rows set NUM_AGENTS.
    ///
    /// Here and below, the name may be empty if the model has only one kind, layer, network or set of groups.
    pub fn init(self, kind: &str, table: impl AsRef<Path>) -> Self {
        self.with(InputTarget::Kind, kind, table.as_ref(), EdgeFormat::new())
    }

    /// Fills a layer from a raster, a matrix or a table of cells, which sets the world's size.
    pub fn layer(self, name: &str, raster: impl AsRef<Path>) -> Self {
        self.with(InputTarget::Layer, name, raster.as_ref(), EdgeFormat::new())
    }

    /// Gives a map its shapes or roads, from GeoJSON, a shapefile, a GeoPackage or OpenStreetMap. Only a model with the
    /// feature `gis` has maps.
    pub fn map(self, name: &str, file: impl AsRef<Path>) -> Self {
        self.with(InputTarget::Map, name, file.as_ref(), EdgeFormat::new())
    }

    /// Names the projection of the world, such as `EPSG:32618`, in place of one that suits the maps.
    pub fn crs(mut self, crs: &str) -> Self {
        self.map_options.crs = Some(crs.to_owned());
        self
    }

    /// States the coordinate system of the file for the map or the layer of this name, where it has none or a wrong one.
    /// `local` stands for plain metres.
    pub fn map_crs(mut self, name: &str, crs: &str) -> Self {
        self.map_options.file_crs.push((name.to_owned(), crs.to_owned()));
        self
    }

    /// Chooses a part of the file for the map or the layer of this name: a table of a GeoPackage, a shapefile in a zip
    /// archive, a tag of OpenStreetMap, or the bands of a GeoTIFF.
    pub fn map_select(mut self, name: &str, part: &str) -> Self {
        self.map_options.select.push((name.to_owned(), part.to_owned()));
        self
    }

    /// Adds the edges in an edge list, a GraphML file or a Matrix Market file to a network, in place of
    /// those that the set-up makes. Without [`init`](Self::init), the nodes set NUM_AGENTS.
    pub fn network(self, name: &str, edges: impl AsRef<Path>) -> Self {
        self.network_with(name, edges, EdgeFormat::new())
    }

    /// Like [`network`](Self::network), for a file whose delimiter or columns must be stated.
    pub fn network_with(self, name: &str, edges: impl AsRef<Path>, format: EdgeFormat) -> Self {
        self.with(InputTarget::Network, name, edges.as_ref(), format)
    }

    /// Says how many nodes the networks have, with those that are in no edge, as NUM_AGENTS does beside
    /// `--network`. It has no effect beside [`init`](Self::init).
    pub fn nodes(self, count: usize) -> Self {
        Self { nodes: Some(count), ..self }
    }

    /// Replaces the groups that the set-up makes with the rows of a table, as `--fields-every` writes it.
    pub fn groups(self, name: &str, table: impl AsRef<Path>) -> Self {
        self.with(InputTarget::Groups, name, table.as_ref(), EdgeFormat::new())
    }

    /// Goes on from a checkpoint, with its seed, sizes, steps and parameters. To branch a scenario,
    /// set another seed or other parameters on the model that [`apply`](Self::apply) gives.
    #[doc(alias = "import-world", alias = "readFromCheckpoint")]
    pub fn resume(mut self, checkpoint: impl AsRef<Path>) -> Self {
        self.checkpoint = Some(checkpoint.as_ref().to_owned());
        self
    }

    /// Puts each of `tables` in place of the file whose path is its label.
    #[doc(hidden)]
    pub fn with_tables(mut self, tables: &[GivenTable]) -> Self {
        for argument in &mut self.files {
            argument.given = tables.iter().find(|table| table.label == argument.path).cloned();
        }
        self
    }

    fn with(mut self, target: InputTarget, name: &str, path: &Path, format: EdgeFormat) -> Self {
        let index = self.files.partition_point(|argument| argument.target <= target);
        self.files.insert(
            index,
            InputArgument {
                target,
                name: name.to_owned(),
                path: path.to_owned(),
                format,
                given: None,
            },
        );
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
            return Resumed::apply(checkpoint, model, |saved| {
                self.require_among(saved, checkpoint)
            });
        }
        if self.files.is_empty() && self.map_options.arguments().is_empty() {
            return Ok(model);
        }
        let (mut loaded, memory) = (LoadedInputs::default(), model.memory_budget());
        let tables = self.read_geography(&mut model, &memory, &mut loaded)?;
        // Declares the model again, as the grid and the plane now have their size.
        model.outline(|declared, world| {
            loaded.check_sparse_layers(world)?;
            let mut tables = Vec::new();
            for argument in self.of(InputTarget::Kind) {
                let table = argument.register(&declared, &mut loaded)?;
                tables.push(agents::read(argument, table, world, &memory, &mut loaded.warnings)?);
                loaded.files.push(LoadedFile::new(table, &argument.path));
            }
            agents::assign_ids(tables, &mut loaded)
        })?;
        let kinds = tables.iter().filter(|table| table.role == Role::Agents).count();
        if kinds > 0 && kinds == self.of(InputTarget::Kind).count() {
            model.settings.agents = loaded.ids.len();
        }
        if let Some(nodes) = self.read_networks(&tables, &memory, &mut loaded)? {
            model.settings.agents = nodes;
        }
        for argument in self.of(InputTarget::Groups) {
            groups::read(argument, argument.register(&tables, &mut loaded)?, &memory, &mut loaded)?;
        }
        model.set_initial_state(loaded);
        Ok(model)
    }

    /// Stores the edges in `loaded`. If there are no tables of agents, it gives the number of nodes.
    fn read_networks(
        &self,
        tables: &[StateTable],
        memory: &Memory,
        loaded: &mut LoadedInputs,
    ) -> Result<Option<usize>, Error> {
        let mut files = Vec::new();
        for argument in self.of(InputTarget::Network) {
            let table = argument.register(tables, loaded)?;
            files
                .push((&table.name, network::read(argument, table, memory, &mut loaded.warnings)?));
        }
        let lists = Vec::from_iter(files.iter().map(|file| &file.1));
        let (ids, nodes) = if lists.is_empty() || self.of(InputTarget::Kind).next().is_some() {
            (
                lists
                    .iter()
                    .map(|list| nodes::find_agents(list, loaded))
                    .collect::<Result<_, _>>()?,
                None,
            )
        } else {
            nodes::number_the_nodes(&lists, self.nodes, loaded)
                .map(|(ids, nodes)| (ids, Some(nodes)))?
        };
        for table in tables.iter().filter(|table| table.role == Role::Network) {
            let own = files.iter().zip(&ids).filter(|(file, _)| *file.0 == table.name);
            let own = Vec::from_iter(own.map(|(file, ids): (_, &Vec<_>)| (&file.1, &ids[..])));
            if let Some((first, _)) = own.first() {
                let mut loaded_file = LoadedFile::new(table, &first.path);
                loaded_file.blocks = vec![network::merge(table, &own, &mut loaded.warnings)?];
                loaded_file.agents_needed = nodes.unwrap_or(0) as u64;
                loaded.files.push(loaded_file);
            }
        }
        Ok(nodes)
    }

    fn of(&self, target: InputTarget) -> impl Iterator<Item = &InputArgument> {
        self.files.iter().filter(move |argument| argument.target == target)
    }

    /// A resumed run may be given its own files again, and no others.
    fn require_among(&self, saved: &Recipe, checkpoint: &Path) -> Result<(), Error> {
        let (options, saved_options) =
            (self.map_options.arguments(), saved.map.as_ref().map_or(&[][..], |map| &map.options));
        if let Some([option, _]) = options
            .as_chunks()
            .0
            .iter()
            .find(|&given| !saved_options.as_chunks::<2>().0.contains(given))
        {
            return Err(file_error(
                checkpoint,
                format!("its run did not have this {option}; leave it out, or start a new run"),
            ));
        }
        self.files.iter().try_for_each(|argument| {
            let ours = argument.fingerprint(&argument.name)?;
            let is_same = |one: &InputFile| {
                (&one.option, one.fingerprint(), &one.format)
                    == (&ours.option, ours.fingerprint(), &ours.format)
                    && (one.name == ours.name || ours.name.is_empty())
            };
            let cause = "the saved run did not start from it; leave it out, or start a new run";
            if saved.inputs.iter().any(is_same) {
                Ok(())
            } else {
                Err(file_error(&argument.path, cause))
            }
        })
    }
}
