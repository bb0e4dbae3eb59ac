//! The state hash: all that a run has made, whatever the order of rows.

use bevy_ecs::component::ComponentId;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::world::World;

use super::table::{Keeper, Piece};
use crate::base::{CHUNK, Error, Hasher, StateHash, lock, reduce_tasks};
use crate::context::Split;
use crate::lifecycle::{Optional, Population};
use crate::storage::{Roster, RowSet, Span};

/// The resources that a model has declared.
#[derive(Default)]
pub(crate) struct Resources {
    /// Those that are state, by name, with how to hash each.
    pub(crate) stateful: Vec<(String, Box<dyn Fn(&World) -> u64 + Send + Sync>)>,
    /// Those, the kinds and the logs, by name, with how to save and load each.
    pub(crate) keepers: Vec<(String, Box<dyn Keeper>)>,
    /// All, with the constants, the indexes and the framework's own.
    pub(crate) known: Vec<ComponentId>,
}

impl Resources {
    pub(crate) fn pieces(&self, world: &World) -> Vec<Piece> {
        let pieces = self.keepers.iter().map(|(name, keeper)| {
            let (role, parts, facts) = keeper.describe(world);
            Piece { name: name.clone(), role, parts, facts }
        });
        pieces.collect()
    }
}

pub(crate) fn state_hash(world: &World, resources: &Resources) -> Result<StateHash, Error> {
    let population = Population::of(world);
    refuse_undeclared(world, population, resources)?;
    let split = population.context.split();
    let kinds = population.rosters.iter().map(|roster| {
        let spans = roster.spans.iter().map(|span| hash_rows(world, population, roster, span));
        Hasher::of(Split::add_up(split, spans.fold(0, u64::wrapping_add)), &roster.name)
    });
    let shared = resources.stateful.iter().map(|(name, hash)| Hasher::of(hash(world), name));
    // Between phases, newborns still wait in their buffers.
    let mut pending = lock(&population.pending);
    let newborns =
        pending.iter_mut().flat_map(|pending| &mut pending.batches).map(|batch| batch.hash());
    let sum = kinds.chain(shared).chain(newborns).fold(0, u64::wrapping_add);
    let hash = Hasher::of(sum, &(population.context.step(), population.next_id));
    // Each rank has its own copy of the resources.
    Split::agreed(split, StateHash(hash), |hash| hash.0)
}

fn hash_rows(world: &World, population: &Population, roster: &Roster, span: &Span) -> u64 {
    let hash_chunk = |_, chunk: usize| {
        let (table, first) = (&world.storages().tables[span.table], chunk * CHUNK);
        let mut hashers = vec![Hasher::new(0); CHUNK.min(span.len - first)];
        for column in roster.home_columns().filter(|column| table.has_column(column.id)) {
            (column.hash)(world, span.table, first, &mut hashers);
        }
        for Optional { name, column, .. } in
            population.optional.iter().filter(|optional| table.has_column(optional.column.id))
        {
            hashers.iter_mut().for_each(|hasher| hasher.add(name));
            (column.hash)(world, span.table, first, &mut hashers);
        }
        let (chunk, mut sum) = (span.start / CHUNK + chunk, 0u64);
        roster.asleep.in_chunk(chunk).for_each(|offset| hashers[offset].add("asleep"));
        RowSet::each_unmarked([&roster.dead; 2], chunk, hashers.len(), |offset| {
            sum = sum.wrapping_add(hashers[offset].finish());
        });
        sum
    };
    reduce_tasks("hash", 0..span.len.div_ceil(CHUNK), hash_chunk, u64::wrapping_add)
}

/// What bevy's `Commands` have put in the world unannounced would otherwise be left out in silence.
pub(crate) fn refuse_undeclared(
    world: &World,
    population: &Population,
    resources: &Resources,
) -> Result<(), Error> {
    for archetype in world.archetypes().iter().filter(|archetype| !archetype.is_empty()) {
        let roster =
            population.rosters.iter().find(|roster| archetype.contains(roster.id_column.id));
        let on_agent = |id: ComponentId, roster: &Roster| {
            let optional = population.optional.iter().map(|optional| &optional.column);
            roster.home_columns().chain(optional).any(|column| column.id == id)
        };
        let is_resource = archetype.contains(IS_RESOURCE);
        let declared = |id: ComponentId| match roster {
            Some(roster) => on_agent(id, roster),
            None => is_resource && (id == IS_RESOURCE || resources.known.contains(&id)),
        };
        if let Some(stray) = archetype.iter_components().find(|&id| !declared(id)) {
            let name = world.components().get_name(stray).map(|name| name.shortname().to_string());
            let name = name.unwrap_or_default();
            let remedy = match roster {
                Some(_) => format!("declare it with `sim.optional::<{name}>(\"name\")`"),
                None if is_resource => {
                    "declare it with `sim.resource` or `sim.constant`".to_owned()
                }
                None => "make its entity an agent of a declared kind".to_owned(),
            };
            return Err(Error::model(format!(
                "the state holds a `{name}` that is not declared; {remedy}"
            )));
        }
    }
    Ok(())
}
