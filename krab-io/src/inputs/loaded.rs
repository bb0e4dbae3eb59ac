//! What has been read from a run's files, and how it meets the model's set-up.

use std::path::Path;

use bevy_ecs::world::World;
use krab_core::Error;
use krab_core::plugin::front_end::{InitialState, Initializer, Progress};
use krab_core::plugin::memory::FixedMap;
use krab_core::plugin::space::Placement;
use krab_core::plugin::state::{Attributes, Block, Role, StateTable};
use krab_fields::Cell;

use crate::base::{refusal, refusal_at};
use crate::recipe::InputFile;

/// One file's rows for one piece.
pub(super) struct Supply {
    pub(super) role: Role,
    pub(super) file: InputFile,
    pub(super) attributes: Attributes,
    pub(super) blocks: Vec<Block>,
    /// For a sparse layer, the line of each row.
    pub(super) lines: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct Loaded {
    pub(super) supplies: Vec<Supply>,
    pub(super) warnings: Vec<String>,
    /// The ids of the tables' agents, in order.
    pub(super) ids: Vec<u64>,
    /// The id of each agent whose files call it something else.
    pub(super) named: FixedMap<String, u64>,
    /// How many agents the set-up must make for the edge lists.
    pub(super) nodes: u64,
}

impl Supply {
    pub(super) fn new(piece: &StateTable, file: InputFile) -> Self {
        Self {
            role: piece.role,
            file,
            attributes: piece.attributes.clone(),
            blocks: Vec::new(),
            lines: Vec::new(),
        }
    }

    pub(super) fn is_for(&self, piece: &StateTable) -> bool {
        (self.role, &self.file.name) == (piece.role, &piece.name)
    }

    fn path(&self) -> &Path {
        self.file.path.as_ref()
    }

    fn load(&self, initializer: &mut Initializer<'_, '_>) -> Result<(), Error> {
        let tables = initializer.tables();
        let Some(place) = tables.iter().position(|piece| self.is_for(piece)) else {
            let cause =
                format!("with these settings the model has no `{}`; leave it out", self.file.name);
            return Err(refusal(self.path(), cause));
        };
        // Only a dense layer has a size of its own.
        let attributes =
            if self.role == Role::Layer { &self.attributes } else { &tables[place].attributes };
        let loaded = initializer.load(place, attributes, &mut self.blocks.iter().cloned());
        loaded.map_err(|error| Error::new(error.kind(), format!("{}: {error}", self.file.path)))
    }
}

impl Loaded {
    pub(crate) fn files(&self) -> Vec<InputFile> {
        self.supplies.iter().map(|supply| supply.file.clone()).collect()
    }

    /// The agents that files call something other than their id, in order of id.
    pub(crate) fn names(&self) -> Vec<(u64, String)> {
        let mut names: Vec<_> = self.named.iter().map(|(name, &id)| (id, name.clone())).collect();
        names.sort_unstable();
        names
    }

    /// A phase that draws a layer and derives another from it would derive that from its own drawing.
    fn warn_of_stale_layers(&self, initializer: &mut Initializer<'_, '_>) {
        let Some((phase, written)) = initializer.next_writes() else { return };
        let is_layer = |piece: &StateTable| matches!(piece.role, Role::Layer | Role::SparseLayer);
        let layers = written.into_iter().filter(is_layer);
        let (given, others): (Vec<_>, Vec<_>) =
            layers.partition(|piece| self.supplies.iter().any(|supply| supply.is_for(piece)));
        if let Some((StateTable { name: given, .. }, StateTable { name: other, .. })) =
            given.first().zip(others.first())
        {
            initializer.warn(format!(
                "the set-up phase `{phase}` writes both `{given}` and `{other}`; if `{other}` \
                 follows from `{given}`, work it out in a later phase, which sees the file's"
            ));
        }
    }

    pub(super) fn of_role(&mut self, role: Role) -> impl Iterator<Item = &mut Supply> {
        self.supplies.iter_mut().filter(move |supply| supply.role == role)
    }

    pub(super) fn check_sparse_layers(&mut self, world: &World) -> Result<(), Error> {
        for supply in self.of_role(Role::SparseLayer).filter(|supply| !supply.lines.is_empty()) {
            let first_misplaced = Placement::of::<Cell>().first_misplaced;
            if let Some((row, misplaced)) = first_misplaced(&supply.blocks[0], 0, world) {
                let line = format!("line {}", supply.lines[row]);
                return Err(refusal_at(supply.path(), line, misplaced.cause));
            }
        }
        Ok(())
    }
}

impl InitialState for Loaded {
    fn start(&self, initializer: &mut Initializer<'_, '_>) -> Result<(), Error> {
        self.warnings.iter().for_each(|warning| initializer.warn(warning.clone()));
        let next_id = self.ids.last().map_or(0, |last| last + 1);
        initializer.skip_to(Progress { next_id, ..Progress::default() });
        let (kinds, fields): (Vec<_>, Vec<_>) =
            self.supplies.iter().partition(|supply| supply.role == Role::Agents);
        for kind in kinds {
            kind.load(initializer)?;
            initializer.check_spaces().map_err(|error| refusal(kind.path(), error))?;
        }
        // Again after each set-up phase, which may have generated its own.
        loop {
            let has_nodes = initializer.next_id() >= self.nodes;
            let ready = fields.iter().filter(|field| has_nodes || field.role != Role::Network);
            ready.into_iter().try_for_each(|field| field.load(initializer))?;
            initializer.finish_loading()?;
            self.warn_of_stale_layers(initializer);
            if !initializer.set_up_next()? {
                break;
            }
        }
        match fields.iter().find(|field| field.role == Role::Network) {
            Some(network) if initializer.next_id() < self.nodes => {
                let (nodes, made) = (self.nodes, initializer.next_id());
                let cause = format!(
                    "it has {nodes} nodes, and the set-up makes {made} agents; give them with --init"
                );
                Err(refusal(network.path(), cause))
            }
            _ => Ok(()),
        }
    }
}
