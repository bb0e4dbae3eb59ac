//! Read access to a simulation between steps, for front ends.

use std::any::TypeId;

use bevy_ecs::resource::Resource;
use bevy_ecs::world::World;

use super::Simulation;
use crate::base::{Error, catch};
use crate::encoding::{Block, Sink, Slot};
use crate::lifecycle::Population;
use crate::snapshot::{StateRegistry, StateTable};
use crate::storage::{AgentId, AgentStore, Component, Coordinates, IdColumns, Placement};

/// A read-only view of a simulation between steps, for code that knows only some of the model's
/// types.
///
/// A kind is named by its index in the order declared. Its agents come in chunks of rows, whose
/// order may change at any step.
pub struct SimulationView<'a> {
    world: &'a World,
    registry: &'a StateRegistry,
}

/// Runs `look`, which may [`fail`](crate::base::fail), inside the simulation's pool.
pub fn view_of<T: Send>(
    sim: &mut Simulation,
    look: impl FnOnce(&SimulationView<'_>) -> T + Send,
) -> Result<T, Error> {
    sim.require_single_process()?;
    sim.in_pool(|sim| {
        catch(|| Ok(look(&SimulationView { world: &sim.world, registry: &sim.registry })))
    })
}

impl SimulationView<'_> {
    fn store(&self) -> &AgentStore {
        &Population::of(self.world).store
    }

    /// The world, which holds the resources and the constants.
    pub fn world(&self) -> &World {
        self.world
    }

    /// The tables that the model declares.
    pub fn tables(&self) -> Vec<StateTable> {
        self.registry.tables(self.world)
    }

    /// Gives `sink` the rows of the table with this index.
    pub fn save(&self, table: usize, sink: &mut Sink<'_>) {
        self.registry.adapter(table).save(self.world, sink);
    }

    /// A resource or a constant.
    pub fn resource<R: Resource>(&self) -> Option<&R> {
        self.world.get_resource()
    }

    /// The index of the kind of this type.
    pub fn kind(&self, kind: TypeId) -> Option<usize> {
        self.store().position(kind)
    }

    /// How many agents a kind has.
    pub fn count(&self, kind: usize) -> usize {
        self.store().kinds()[kind].living()
    }

    /// How many chunks of rows a kind has.
    pub fn chunks(&self, kind: usize) -> usize {
        self.store().kinds()[kind].chunk_count()
    }

    /// The ids in one chunk of a kind.
    pub fn ids(&self, kind: usize, chunk: usize) -> &[AgentId] {
        self.store().kinds()[kind].ids(self.world).in_chunk(chunk)
    }

    /// The `C` of each agent in a chunk; empty if they have no `C`.
    pub fn column<C: Component>(&self, kind: usize, chunk: usize) -> &[C] {
        self.store().kinds()[kind].chunk_of(self.world, chunk)
    }

    /// Whether the agent in this row of a kind is asleep.
    pub(super) fn is_asleep(&self, kind: usize, row: usize) -> bool {
        self.store().kinds()[kind].asleep().get(row) == Some(true)
    }

    /// The coordinates of each agent in a chunk; empty if they lack the position that has this
    /// `placement`.
    pub fn coordinates(
        &self,
        placement: &Placement,
        kind: usize,
        chunk: usize,
    ) -> Vec<Coordinates> {
        (placement.coordinates)(self.world, &self.store().kinds()[kind], chunk)
    }

    /// A living agent's kind and row, and its parts as a block of one row.
    pub fn agent(&self, id: AgentId) -> Option<(usize, usize, Block)> {
        let member = self.store().find_living(IdColumns::new(self.world), id)?;
        let kind = member.kind as usize;
        Some((kind, member.row as usize, self.pack(kind, &[member.row])))
    }

    /// The rows of a kind's agents, in order of id.
    pub fn rows_by_id(&self, kind: usize) -> Vec<u32> {
        self.store().kinds()[kind].ids(self.world).rows_by_id()
    }

    /// The parts of the agents in some `rows`.
    pub fn pack(&self, kind: usize, rows: &[u32]) -> Block {
        Block { rows: rows.len(), parts: self.store().pack_rows(self.world, kind, rows) }
    }

    /// Writes one of those parts to columns, and says whether its values were what the `slots` expect.
    pub fn write_columns(
        &self,
        kind: usize,
        part: usize,
        rows: &[u32],
        slots: &mut [Slot<'_>],
    ) -> bool {
        self.store().write_columns(self.world, kind, part, rows, slots)
    }
}
