//! Agents as packed rows: the id, whether it sleeps, the kind's components, and the optional ones.

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;

use super::column::{Column, values};
use super::component::Component;
use super::entities::{SavedFlags, set_component};
use super::grow::{AnyNewborns, spawn_rows};
use super::id::AgentId;
use super::kind::{Components, Kind};
use super::kind_table::KindTable;
use super::placement::Placement;
use super::store::{AgentStore, OptionalComponent};
use crate::base::{Error, Memory, fail, prefetched, short_name};
use crate::encoding::{Block, Blocks, Part, PartKind, Slot, pack, write_columns};

/// The index of the first component among the parts.
const FIRST_COMPONENT: usize = 2;

/// An agent, and its row.
type AgentRow = (AgentId, u32);

/// How a component's column is saved and loaded without knowing its type.
pub(super) struct Packing {
    part: fn() -> Part,
    placement: fn() -> Option<Placement>,
    pack: fn(&World, &KindTable, &[AgentRow]) -> Vec<u8>,
    write_columns: fn(&World, &KindTable, &[u32], &mut [Slot<'_>]) -> bool,
    /// For an optional component: inserts the values in one part of a block into the entities of
    /// its rows.
    insert: Option<fn(&mut World, &[Entity], &Block, usize)>,
}

impl Packing {
    pub(super) fn of<C: Component>() -> Self {
        Self {
            part: || Part {
                default: || C::fallback().map(|one| pack([&one])),
                ..Part::value::<C>()
            },
            placement: C::placement,
            pack: pack_own::<C>,
            write_columns: write_own::<C>,
            insert: None,
        }
    }

    /// The packing of an optional component, as a list of none or one. This is separate from
    /// [`of`](Self::of), so that it is not compiled for every component.
    pub(super) fn of_optional<C: Component>() -> Self {
        Self {
            pack: |world, kind_table, agents| {
                let zero_or_one = |&(_, row): &AgentRow| {
                    let values = kind_table.values_from::<C>(world, row as usize);
                    &values[..values.len().min(1)]
                };
                pack(agents.iter().map(zero_or_one))
            },
            write_columns: |world, kind_table, rows, slots| {
                write_columns(
                    rows.iter()
                        .map(|&row| kind_table.values_from::<C>(world, row as usize).first()),
                    slots,
                )
            },
            insert: Some(|world, entities, block, part| {
                for (&entity, zero_or_one) in entities.iter().zip(block.unpack::<Vec<C>>(part)) {
                    zero_or_one.into_iter().for_each(|one| set_component(world, entity, Some(one)));
                }
            }),
            ..Self::of::<C>()
        }
    }
}

fn pack_own<C: Component>(world: &World, kind_table: &KindTable, agents: &[AgentRow]) -> Vec<u8> {
    let main = values::<C>(world, kind_table.main().table);
    pack(agents.iter().map(|&(id, row)| {
        let elsewhere = || kind_table.values_from::<C>(world, row as usize).first();
        main.get(row as usize)
            .or_else(elsewhere)
            .unwrap_or_else(|| fail_lost_component(id, short_name::<C>()))
    }))
}

fn write_own<C: Component>(
    world: &World,
    kind_table: &KindTable,
    rows: &[u32],
    slots: &mut [Slot<'_>],
) -> bool {
    let (main, mut found) = (values::<C>(world, kind_table.main().table), 0);
    let own = prefetched(rows, main)
        .map_while(|row| main.get(row).or_else(|| kind_table.values_from::<C>(world, row).first()));
    write_columns(own.inspect(|_| found += 1), slots) && found == rows.len()
}

#[cold]
fn fail_lost_component(id: AgentId, component: String) -> ! {
    fail(Error::model(format!(
        "agent {id} has lost its `{component}`, and cannot be saved; take that out of the kind, \
         and declare it with `sim.optional`"
    )))
}

pub(super) fn spawn_block<K: Kind>(world: &mut World, kind_table: &KindTable, block: &Block) {
    // Unpacked first, as a failure must not unwind through bevy.
    let mut agents = Vec::with_capacity(block.rows);
    for agent in unpack_ids(block).into_iter().zip(K::Components::unpack(block, FIRST_COMPONENT)) {
        agents.push(agent);
    }
    let agents: AnyNewborns<'_, K> = &mut agents.into_iter();
    spawn_rows::<K>(world, kind_table, block.rows, agents);
}

fn unpack_ids(block: &Block) -> Vec<AgentId> {
    block.unpack(0).collect()
}

fn packing(column: &Column) -> &Packing {
    column.packing.as_ref().expect("only the column of ids has none")
}

impl AgentStore {
    /// The optional components that are not among the kind's own.
    fn optional_components_of(&self, kind: usize) -> impl Iterator<Item = &OptionalComponent> {
        self.optional.iter().filter(move |one| !self.kinds[kind].has_component(one.column.type_id))
    }

    /// The columns that are packed after the id and the sleep flag.
    fn packed_columns(&self, kind: usize) -> impl Iterator<Item = &Column> {
        self.kinds[kind]
            .columns
            .iter()
            .chain(self.optional_components_of(kind).map(|one| &one.column))
    }

    /// What each packed row of a kind holds.
    pub(crate) fn parts(&self, kind: usize) -> Vec<Part> {
        let mut parts = vec![
            Part::named::<AgentId>("id", PartKind::Key),
            Part::named::<bool>("asleep", PartKind::Bookkeeping),
        ];
        parts.extend(self.kinds[kind].columns.iter().map(|column| (packing(column).part)()));
        parts.extend(self.optional_components_of(kind).map(
            |OptionalComponent { name, column }| Part {
                name: name.clone(),
                kind: PartKind::Optional,
                ..(packing(column).part)()
            },
        ));
        parts
    }

    /// The index of each of those [`parts`](Self::parts) that is a position, and its placement.
    pub(crate) fn placements(&self, kind: usize) -> Vec<(usize, Placement)> {
        let columns = (FIRST_COMPONENT..).zip(self.packed_columns(kind));
        columns.filter_map(|(part, column)| Some((part, (packing(column).placement)()?))).collect()
    }

    /// The packed parts of some agents of one kind.
    pub(crate) fn pack_rows(&self, world: &World, kind: usize, rows: &[u32]) -> Vec<Vec<u8>> {
        let kind_table = &self.kinds[kind];
        let agents = &Vec::from_iter(kind_table.ids(world).in_rows(rows).zip(rows.iter().copied()));
        let ids = pack(agents.iter().map(|(id, _)| id));
        let asleep = pack(agents.iter().map(|&(_, row)| kind_table.asleep.contains(row as usize)));
        let values =
            self.packed_columns(kind).map(|one| (packing(one).pack)(world, kind_table, agents));
        [ids, asleep].into_iter().chain(values).collect()
    }

    /// Writes one of those parts for the agents in some `rows`, and says whether its values were what the `slots` expect.
    pub(crate) fn write_columns(
        &self,
        world: &World,
        kind: usize,
        part: usize,
        rows: &[u32],
        slots: &mut [Slot<'_>],
    ) -> bool {
        let kind_table = &self.kinds[kind];
        match part.checked_sub(FIRST_COMPONENT).and_then(|nth| self.packed_columns(kind).nth(nth)) {
            Some(column) => (packing(column).write_columns)(world, kind_table, rows, slots),
            None => part == 0 && write_columns(kind_table.ids(world).in_rows(rows), slots),
        }
    }

    /// Adds the agents in `blocks` to a kind, with the ids saved in the blocks.
    pub(crate) fn unpack(
        &mut self,
        world: &mut World,
        kind: usize,
        blocks: &mut Blocks<'_>,
        memory: &Memory,
    ) {
        let kind_table = &self.kinds[kind];
        let (mut flags, mut count) = (SavedFlags::of(kind_table, world), kind_table.living());
        for block in blocks {
            count += block.rows;
            kind_table.claim_room(count, memory).unwrap_or_else(|error| fail(error));
            (kind_table.spawn_block)(world, kind_table, &block);

            let sleep = block.unpack::<AgentId>(0).zip(block.unpack::<bool>(1));
            flags.asleep.extend(sleep.filter(|&(_, sleeps)| sleeps).map(|(id, _)| id));
            let entities = world.storages().tables[kind_table.main().table].entities();
            let newest = entities[entities.len() - block.rows..].to_vec();
            for (part, one) in (FIRST_COMPONENT + kind_table.columns.len()..)
                .zip(self.optional_components_of(kind))
            {
                let insert = packing(&one.column).insert.expect("the component is optional");
                insert(world, &newest, &block, part);
            }
        }
        self.rescan(world, kind, flags);
    }
}
