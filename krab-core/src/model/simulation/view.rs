//! A look at a simulation between steps, by those who know only some of its types.

use std::any::TypeId;

use bevy_ecs::resource::Resource;
use bevy_ecs::world::World;

use super::Simulation;
use crate::base::{CHUNK, Component, Error, catch};
use crate::encoding::{Block, Sink};
use crate::lifecycle::Population;
use crate::snapshot::{Piece, Resources};
use crate::storage::{AgentId, IdColumns, block_of, values};

/// Kinds go by their place in the order declared, and their rows by chunks, in no order that lasts.
pub struct Glance<'a> {
    world: &'a World,
    resources: &'a Resources,
}

/// Runs `look`, which may [`fail`](crate::error::fail), inside the simulation's pool.
pub fn glance<T: Send>(
    sim: &mut Simulation,
    look: impl FnOnce(&Glance<'_>) -> T + Send,
) -> Result<T, Error> {
    sim.require_whole()?;
    sim.in_pool(|sim| catch(|| Ok(look(&Glance { world: &sim.world, resources: &sim.resources }))))
}

impl Glance<'_> {
    fn population(&self) -> &Population {
        Population::of(self.world)
    }

    /// All that the model declares.
    pub fn pieces(&self) -> Vec<Piece> {
        self.resources.pieces(self.world)
    }

    /// Gives `sink` the rows of the piece at this place.
    pub fn save(&self, piece: usize, sink: &mut Sink<'_>) {
        self.resources.keepers[piece].1.save(self.world, sink);
    }

    /// A resource or a constant.
    pub fn resource<R: Resource>(&self) -> Option<&R> {
        self.world.get_resource()
    }

    /// The place of the kind of this type.
    pub fn kind(&self, kind: TypeId) -> Option<usize> {
        self.population().position(kind)
    }

    /// How many agents a kind has.
    pub fn count(&self, kind: usize) -> usize {
        self.population().rosters[kind].living()
    }

    /// How many chunks of rows it has.
    pub fn chunks(&self, kind: usize) -> usize {
        self.population().rosters[kind].row_count().div_ceil(CHUNK)
    }

    /// The ids in one of them.
    pub fn ids(&self, kind: usize, chunk: usize) -> &[AgentId] {
        self.population().rosters[kind].ids(self.world).in_chunk(chunk)
    }

    /// The `C` of each of those agents; none if they have no `C`.
    pub fn column<C: Component>(&self, kind: usize, chunk: usize) -> &[C] {
        let Some(span) = self.population().rosters[kind].span_of(chunk * CHUNK) else { return &[] };
        let onward = values::<C>(self.world, span.table).get(chunk * CHUNK - span.start..);
        onward.map_or(&[], |onward| &onward[..onward.len().min(CHUNK)])
    }

    /// A living agent's kind and row, and its parts as a block of one row.
    pub fn agent(&self, id: AgentId) -> Option<(usize, usize, Block)> {
        let member =
            self.population().find_living(IdColumns::new(&self.world.storages().tables), id)?;
        let kind = member.kind as usize;
        Some((
            kind,
            member.row as usize,
            Block { rows: 1, parts: block_of(self.world, kind, &[(id, member.row)]) },
        ))
    }
}
