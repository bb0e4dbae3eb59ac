//! The content of a run's input files, and how it is loaded between the model's set-up phases.

use std::path::{Path, PathBuf};

use bevy_ecs::world::World;
use krab_core::Error;
use krab_core::plugin::front_end::{InitialState, Initializer, Progress};
use krab_core::plugin::memory::FixedMap;
use krab_core::plugin::space::Placement;
use krab_core::plugin::state::{Attributes, Block, Role, StateTable};
use krab_fields::Cell;

use crate::base::{file_error, file_error_at};
use crate::recipe::InputFile;

/// The rows that the files hold for one state table.
pub(super) struct LoadedFile {
    pub(super) role: Role,
    name: String,
    /// The first of its files.
    pub(super) path: PathBuf,
    pub(super) attributes: Attributes,
    pub(super) blocks: Vec<Block>,
    /// For a sparse layer, the line of each row, and what messages call it.
    pub(super) lines: Vec<u64>,
    pub(super) row_noun: &'static str,
    /// For a network or groups, the number of agents that must have been born before it is loaded.
    pub(super) agents_needed: u64,
}

/// The initial state of a model that starts from input files.
#[derive(Default)]
pub(super) struct LoadedInputs {
    pub(super) files: Vec<LoadedFile>,
    /// The names of the maps that have files. Their content is attached to the model.
    pub(super) maps: Vec<String>,
    /// What `run.json` says of each file.
    pub(super) sources: Vec<InputFile>,
    pub(super) warnings: Vec<String>,
    /// The ids of the tables' agents, in order.
    pub(super) ids: Vec<u64>,
    /// The id of each agent whose files call it something else.
    pub(super) named: FixedMap<String, u64>,
}

impl LoadedFile {
    pub(super) fn new(table: &StateTable, path: &Path) -> Self {
        Self {
            role: table.role,
            name: table.name.clone(),
            path: path.to_owned(),
            agents_needed: 0,
            attributes: table.attributes.clone(),
            blocks: Vec::new(),
            lines: Vec::new(),
            row_noun: "line",
        }
    }

    pub(super) fn is_for(&self, table: &StateTable) -> bool {
        (self.role, &self.name) == (table.role, &table.name)
    }

    fn load(&self, initializer: &mut Initializer<'_, '_>) -> Result<(), Error> {
        let tables = initializer.tables();
        let Some(index) = tables.iter().position(|table| self.is_for(table)) else {
            let cause =
                format!("with these settings the model has no `{}`; leave it out", self.name);
            return Err(file_error(&self.path, cause));
        };
        // Only a dense layer's size and the next id of groups come from the file.
        let attributes = if matches!(self.role, Role::Layer | Role::Hypergraph) {
            &self.attributes
        } else {
            &tables[index].attributes
        };
        let loaded = initializer.load(index, attributes, &mut self.blocks.iter().cloned());
        loaded
            .map_err(|error| Error::new(error.kind(), format!("{}: {error}", self.path.display())))
    }
}

impl LoadedInputs {
    pub(super) fn input_files(&self) -> Vec<InputFile> {
        self.sources.clone()
    }

    /// The id and the name of each agent that the files call something other than its id, in order
    /// of id.
    pub(super) fn names(&self) -> Vec<(u64, String)> {
        let mut names: Vec<_> = self.named.iter().map(|(name, &id)| (id, name.clone())).collect();
        names.sort_unstable();
        names
    }

    /// Warns if the next set-up phase writes both a layer that comes from a file and another layer.
    /// The phase would derive the other layer from its own values, and not from the file's.
    fn warn_of_stale_layers(&self, initializer: &mut Initializer<'_, '_>) {
        let Some((phase, written)) = initializer.next_writes() else { return };
        let is_layer = |table: &StateTable| matches!(table.role, Role::Layer | Role::SparseLayer);
        let layers = written.into_iter().filter(is_layer);
        let (given, others): (Vec<_>, Vec<_>) = layers
            .partition(|table| self.files.iter().any(|loaded_file| loaded_file.is_for(table)));
        if let Some((StateTable { name: given, .. }, StateTable { name: other, .. })) =
            given.first().zip(others.first())
        {
            initializer.warn(format!(
                "the set-up phase `{phase}` writes both `{given}` and `{other}`; if `{other}` \
                 follows from `{given}`, work it out in a later phase, which sees the file's"
            ));
        }
    }

    pub(super) fn of_role(&mut self, role: Role) -> impl Iterator<Item = &mut LoadedFile> {
        self.files.iter_mut().filter(move |loaded_file| loaded_file.role == role)
    }

    pub(super) fn check_sparse_layers(&mut self, world: &World) -> Result<(), Error> {
        for loaded_file in
            self.of_role(Role::SparseLayer).filter(|loaded_file| !loaded_file.lines.is_empty())
        {
            let first_misplaced = Placement::of::<Cell>().first_misplaced;
            if let Some((row, misplaced)) = first_misplaced(&loaded_file.blocks[0], 0, world) {
                let line = format!("{} {}", loaded_file.row_noun, loaded_file.lines[row]);
                return Err(file_error_at(&loaded_file.path, line, misplaced.cause));
            }
        }
        Ok(())
    }
}

impl InitialState for LoadedInputs {
    fn fills(&self, table: &StateTable) -> bool {
        self.files.iter().any(|loaded_file| loaded_file.is_for(table))
            || (table.role == Role::Map && self.maps.contains(&table.name))
    }

    fn start(&self, initializer: &mut Initializer<'_, '_>) -> Result<(), Error> {
        self.warnings.iter().for_each(|warning| initializer.warn(warning.clone()));
        let next_id = self.ids.last().map_or(0, |last| last + 1);
        initializer.skip_to(Progress { next_id, ..Progress::default() });
        let (kinds, fields): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|loaded_file| loaded_file.role == Role::Agents);
        for kind in kinds {
            kind.load(initializer)?;
            initializer.check_spaces().map_err(|error| file_error(&kind.path, error))?;
        }
        // The others are loaded again after each set-up phase, which may have overwritten them.
        loop {
            let born = initializer.next_id();
            let mut ready = fields.iter().filter(|field| field.agents_needed <= born);
            ready.try_for_each(|field| field.load(initializer))?;
            initializer.finish_loading()?;
            self.warn_of_stale_layers(initializer);
            if !initializer.set_up_next()? {
                break;
            }
        }
        let born = initializer.next_id();
        fields.iter().find(|field| field.agents_needed > born).map_or(Ok(()), |field| {
            let cause = match (field.role, field.agents_needed) {
                (Role::Network, nodes) => {
                    format!("it has {nodes} nodes, and the set-up makes {born} agents; give them with --init")
                }
                (_, needed) => format!(
                    "it has the member {}, and the ids of the agents end before {born}; give more agents, or give them with --init",
                    needed - 1
                ),
            };
            Err(file_error(&field.path, cause))
        })
    }
}
