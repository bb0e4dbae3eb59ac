//! A kind as rows: the id, whether it sleeps, the kind's components, and the optional ones.

use std::marker::PhantomData;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use rayon::prelude::*;

use super::column::{Column, values};
use super::grow::spawn_rows;
use super::id::AgentId;
use super::kind::{Components, Is, Kind};
use super::kind_table::Roster;
use crate::access::Turnover;
use crate::base::{Component, Error, fail, short_name};
use crate::encoding::{Block, Blocks, Sink, pack, pack_rows};
use crate::lifecycle::{Marks, Optional, Population};
use crate::snapshot::{Facts, Keeper, Part, Purpose, Role, damaged};

const BIRTHS: &str = "births";
/// The name of a phase follows.
const DEATHS_IN: &str = "deaths in ";

/// The place of the first component among the parts.
const FIRST_COMPONENT: usize = 2;

/// An agent, and its row.
type Listed = (AgentId, u32);

/// How a component's column is saved and loaded without knowing its type.
pub(crate) struct Packing {
    part: fn() -> Part,
    pack: fn(&World, &Roster, &[Listed], Purpose) -> Vec<u8>,
    /// Gives the entities that have one their optional component, from a part of the block.
    insert: fn(&mut World, &[Entity], &Block, usize),
}

impl Packing {
    pub(crate) fn of<C: Component>() -> Self {
        Self {
            part: || Part {
                default: || C::fallback().map(|one| pack([&one])),
                ..Part::value::<C>()
            },
            pack: pack_column::<C>,
            insert: |world, entities, block, part| {
                for (&entity, held) in entities.iter().zip(block.unpack::<Vec<C>>(part)) {
                    held.into_iter().for_each(|one| _ = world.entity_mut(entity).insert(one));
                }
            },
        }
    }
}

fn pack_column<C: Component>(
    world: &World,
    roster: &Roster,
    agents: &[Listed],
    purpose: Purpose,
) -> Vec<u8> {
    let tables: Vec<_> =
        roster.spans.iter().map(|span| (span.start, values::<C>(world, span.table))).collect();
    let find = |row: u32| {
        tables.iter().find_map(|(start, values)| values.get((row as usize).wrapping_sub(*start)))
    };
    if purpose == Purpose::Optional {
        return pack(
            agents.iter().map(|&(_, row)| find(row).map_or(&[][..], std::slice::from_ref)),
        );
    }
    pack(agents.iter().map(|&(id, row)| find(row).unwrap_or_else(|| lost(id, short_name::<C>()))))
}

#[cold]
fn lost(id: AgentId, component: String) -> ! {
    fail(Error::model(format!(
        "agent {id} has lost its `{component}`, and cannot be saved; take that out of the kind, \
         and declare it with `sim.optional`"
    )))
}

pub(crate) struct KindKeeper<K> {
    pub(crate) kind: usize,
    pub(crate) marker: PhantomData<K>,
}

impl<K: Kind> Keeper for KindKeeper<K> {
    fn describe(&self, world: &World) -> (Role, Vec<Part>, Facts) {
        describe(Population::of(world), self.kind)
    }

    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        save(world, self.kind, sink);
    }

    fn load(&self, world: &mut World, facts: &Facts, blocks: &mut Blocks<'_>) {
        load(world, self.kind, facts, blocks, spawn::<K>);
    }

    fn admit(&self, world: &mut World, kind: usize, block: &Block) -> Option<()> {
        (kind == self.kind).then(|| add(world, kind, &mut [block.clone()].into_iter(), spawn::<K>))
    }
}

type Spawn = fn(&mut World, &Roster, &Block);

fn spawn<K: Kind>(world: &mut World, roster: &Roster, block: &Block) {
    let ids = block.unpack(0).map(Is::<K>::new);
    let agents = ids.zip(K::Components::unpack(block, FIRST_COMPONENT));
    // Collected, as a failure must not unwind through bevy.
    spawn_rows(world, roster, block.rows, agents.collect::<Vec<_>>().into_iter());
}

fn packing(column: &Column) -> &Packing {
    column.packing.as_ref().expect("only the column of ids has none")
}

/// The optional components that are not among the kind's own.
fn extras(population: &Population, kind: usize) -> impl Iterator<Item = &Optional> {
    let own = &population.rosters[kind].columns;
    population.optional.iter().filter(|one| own.iter().all(|column| column.id != one.column.id))
}

fn describe(population: &Population, kind: usize) -> (Role, Vec<Part>, Facts) {
    let roster = &population.rosters[kind];
    let mut parts = vec![
        Part::named::<AgentId>("id", Purpose::Key),
        Part::named::<bool>("asleep", Purpose::Bookkeeping),
    ];
    parts.extend(roster.columns.iter().map(|column| (packing(column).part)()));
    parts.extend(extras(population, kind).map(|Optional { name, column, .. }| Part {
        name: name.clone(),
        purpose: Purpose::Optional,
        ..(packing(column).part)()
    }));
    let Turnover { births, deaths } = &roster.last_step;
    let deaths = population.phase_names.iter().zip(deaths).filter(|(_, count)| **count > 0);
    let deaths = deaths.map(|(phase, &count)| (format!("{DEATHS_IN}{phase}"), count as u64));
    (Role::Agents, parts, deaths.chain([(BIRTHS.to_owned(), *births as u64)]).collect())
}

/// A kind's agents between steps, when none is dead, in no order.
pub(crate) fn listed<'w>(roster: &'w Roster, world: &'w World) -> impl Iterator<Item = Listed> {
    let columns = roster.ids(world).columns;
    let in_tables = roster.spans.iter().map(move |&span| (span, columns.of(roster, span)));
    in_tables.flat_map(|(span, ids)| ids.iter().copied().zip(span.start as u32..))
}

fn save(world: &World, kind: usize, sink: &mut Sink<'_>) {
    let mut agents: Vec<_> = listed(&Population::of(world).rosters[kind], world).collect();
    agents.par_sort_unstable_by_key(|&(id, _)| id);
    let parts = |agents: &[Listed]| block_of(world, kind, agents);
    match Population::of(world).context.split() {
        Some(split) => split.gather(sink, &agents, |(id, _)| (0, id.0), parts),
        None => pack_rows(sink, agents.into_iter(), parts),
    }
}

/// The parts of some agents.
pub(crate) fn block_of(world: &World, kind: usize, agents: &[Listed]) -> Vec<Vec<u8>> {
    let population = Population::of(world);
    let roster = &population.rosters[kind];
    let ids = pack(agents.iter().map(|(id, _)| id));
    let asleep = pack(agents.iter().map(|&(_, row)| roster.asleep.contains(row as usize)));
    let own = roster.columns.iter().map(|column| (column, Purpose::Value));
    let extra = extras(population, kind).map(|one| (&one.column, Purpose::Optional));
    let pack = |(column, purpose)| (packing(column).pack)(world, roster, agents, purpose);
    [ids, asleep].into_iter().chain(own.chain(extra).map(pack)).collect()
}

/// Fills a kind that has no agents yet. Each rank of a split simulation takes a share.
fn load(world: &mut World, kind: usize, facts: &Facts, blocks: &mut Blocks<'_>, spawn: Spawn) {
    let context = Population::of(world).context.clone();
    let own = |block| context.split().map(|split| split.share_of(&block)).unwrap_or(block);
    add(world, kind, &mut blocks.map(own), spawn);
    let population = Population::of(world);
    if listed(&population.rosters[kind], world).any(|(id, _)| id.0 >= population.next_id) {
        damaged("an agent has an id that has not been given out");
    }
    population.recount();
    let fact = |name: &str| facts.get(name).map_or(0, |&count| count.min(1 << 48) as usize);
    let deaths = population.phase_names.iter().map(|phase| fact(&format!("{DEATHS_IN}{phase}")));
    let last_step = Turnover { births: fact(BIRTHS), deaths: deaths.collect() };
    Population::of_mut(world).rosters[kind].last_step = last_step;
}

fn add(world: &mut World, kind: usize, blocks: &mut Blocks<'_>, spawn: Spawn) {
    Population::edit(world, |population, world| {
        let roster = &population.rosters[kind];
        let (mut marks, mut count) = (Marks::of(roster, world), roster.living());
        for block in blocks {
            count += block.rows;
            roster
                .claim_room(count, &population.context.memory)
                .unwrap_or_else(|error| fail(error));
            spawn(world, roster, &block);
            let sleep = block.unpack::<AgentId>(0).zip(block.unpack::<bool>(1));
            marks.asleep.extend(sleep.filter(|&(_, sleeps)| sleeps).map(|(id, _)| id));
            let entities = world.storages().tables[roster.home().table].entities();
            let newest = entities[entities.len() - block.rows..].to_vec();
            for (part, one) in
                (FIRST_COMPONENT + roster.columns.len()..).zip(extras(population, kind))
            {
                (packing(&one.column).insert)(world, &newest, &block, part);
            }
        }
        let rivals = population.rivals(kind);
        let roster = &mut population.rosters[kind];
        roster.find_tables(world, &rivals);
        marks.restore(roster, world);
    });
}
