//! The list of all state that a model has declared, and the state hash that follows from it.

use bevy_ecs::component::ComponentId;
use bevy_ecs::world::World;

use super::table::{StateTable, TableAdapter};
use crate::base::Error;
use crate::encoding::{Hasher, StateHash};
use crate::lifecycle::Population;

/// Hashes one resource of a world.
pub(crate) type HashResource = fn(&World) -> u64;

/// Everything that a model has declared, with the functions that save, load and hash it.
#[derive(Default)]
pub(crate) struct StateRegistry {
    /// The kinds, the logs and the resources that are state, each by its name.
    tables: Vec<(String, Box<dyn TableAdapter>)>,
    /// The resources that are state, each by its name.
    hashed: Vec<(String, HashResource)>,
    /// All declared resources, with the constants, the indexes and the framework's own.
    resources: Vec<ComponentId>,
}

impl StateRegistry {
    pub(crate) fn add_table(&mut self, name: &str, adapter: Box<dyn TableAdapter>) {
        self.tables.push((name.to_owned(), adapter));
    }

    pub(crate) fn add_to_hash(&mut self, name: &str, hash: HashResource) {
        self.hashed.push((name.to_owned(), hash));
    }

    /// Records the resources that `world` has now as the declared ones.
    pub(crate) fn note_resources(&mut self, world: &World) {
        self.resources = world.resource_entities().iter().map(|(id, _)| id).collect();
    }

    /// The description of each table, in the order declared.
    pub(crate) fn tables(&self, world: &World) -> Vec<StateTable> {
        (0..self.tables.len()).map(|table| self.describe(table, world)).collect()
    }

    pub(crate) fn describe(&self, table: usize, world: &World) -> StateTable {
        let (name, adapter) = &self.tables[table];
        StateTable { name: name.clone(), ..adapter.describe(world) }
    }

    /// The adapter of the table with this index.
    pub(crate) fn adapter(&self, table: usize) -> &dyn TableAdapter {
        &*self.tables[table].1
    }

    /// An error if the world holds state that is in none of the tables.
    pub(crate) fn refuse_undeclared(&self, world: &World) -> Result<(), Error> {
        Population::of(world).store.refuse_undeclared(world, &self.resources)
    }

    /// A hash of all state, whatever the order of rows. No newborns may be staged.
    pub(crate) fn hash(&self, world: &World) -> Result<StateHash, Error> {
        self.refuse_undeclared(world)?;
        let population @ Population { store, context, .. } = Population::of(world);
        let kinds = store.kinds().iter().map(|kind_table| {
            Hasher::of(
                context.ranks().add_hashes(store.hash_kind(world, kind_table)),
                kind_table.name(),
            )
        });
        let resources = self.hashed.iter().map(|(name, hash)| Hasher::of(hash(world), name));
        // Between phases, newborns still wait in their buffers.
        let sum = kinds.chain(resources).fold(population.hash_pending_births(), u64::wrapping_add);
        let hash = Hasher::of(sum, &(context.step(), store.next_id));
        // Each rank has its own copy of the resources.
        context.ranks().require_agreement(&|| hash).map(|()| StateHash(hash))
    }
}
