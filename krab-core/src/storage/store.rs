//! All agents of a simulation, kind by kind.

use std::any::TypeId;
use std::ops::Range;

use bevy_ecs::component::ComponentId;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::world::World;

use super::column::{Column, IdColumns};
use super::component::Component;
use super::id::{AgentId, Member};
use super::id_index::{Ids, Threads};
use super::kind::{Components, Kind, require_distinct_names};
use super::kind_table::KindTable;
use super::kinds::{KindList, Kinds};
use super::packing::Packing;
use super::provisional::fail_outlived_turn;
use super::row_set::RowSet;
use crate::base::{CHUNK, Error, declared_twice, fail, reduce_tasks, short_name};
use crate::encoding::Hasher;

/// The table of each kind. A store is only ever used with the world that its kinds were added to.
#[derive(Default)]
pub(crate) struct AgentStore {
    pub(super) kinds: Vec<KindTable>,
    pub(super) optional: Vec<OptionalComponent>,
    /// The id of the next newborn.
    pub(crate) next_id: u64,
}

/// A component that an agent of any kind may gain.
pub(super) struct OptionalComponent {
    pub(super) name: String,
    pub(super) column: Column,
}

impl AgentStore {
    pub(crate) fn add_kind<K: Kind>(&mut self, name: &str, world: &mut World) {
        if self.position(TypeId::of::<K>()).is_some() {
            declared_twice::<K>();
        }
        require_distinct_names(K::Components::names(), short_name::<K>);
        self.kinds.push(KindTable::new::<K>(name, self.kinds.len(), world));
    }

    pub(crate) fn add_optional<C: Component>(&mut self, name: &str, world: &mut World) {
        let mut column = Column::of::<C>(world);
        column.packing = Some(Packing::of_optional::<C>());
        self.optional.push(OptionalComponent { name: name.to_owned(), column });
    }

    /// The table of each kind, in the order declared.
    #[inline(always)]
    pub(crate) fn kinds(&self) -> &[KindTable] {
        &self.kinds
    }

    pub(crate) fn kinds_mut(&mut self) -> &mut [KindTable] {
        &mut self.kinds
    }

    /// Whether agents may gain and lose this component.
    pub(crate) fn is_optional(&self, component: TypeId) -> bool {
        self.optional_columns().any(|column| column.type_id == component)
    }

    /// How many agents of these kinds are alive on this rank.
    pub(crate) fn living(&self, kinds: &[usize]) -> usize {
        kinds.iter().map(|&kind| self.kinds[kind].living()).sum()
    }

    pub(crate) fn optional_names(&self) -> impl Iterator<Item = &String> {
        self.optional.iter().map(|optional| &optional.name)
    }

    pub(super) fn optional_columns(&self) -> impl Iterator<Item = &Column> {
        self.optional.iter().map(|optional| &optional.column)
    }

    /// The index of the kind of this type.
    #[inline]
    pub(crate) fn position(&self, kind: TypeId) -> Option<usize> {
        self.kinds.iter().position(|kind_table| kind_table.type_id == kind)
    }

    /// The index of `K`. Fails unless it is declared.
    #[inline]
    pub(crate) fn index_of<K: Kind>(&self) -> usize {
        self.position(TypeId::of::<K>())
            .unwrap_or_else(|| fail(undeclared_kind(&short_name::<K>())))
    }

    /// The indices of `Ks`. Fails unless each is declared, and listed once.
    pub(crate) fn indices_of<Ks: Kinds>(&self) -> KindList {
        let mut kinds = KindList::new();
        Ks::each(&mut |type_id, name| {
            self.list_kind(&mut kinds, type_id, [short_name::<Ks>, name])
        });
        kinds
    }

    #[inline]
    fn list_kind(&self, kinds: &mut KindList, type_id: TypeId, [all, name]: [fn() -> String; 2]) {
        let kind = self.position(type_id).unwrap_or_else(|| fail(undeclared_kind(&name())));
        if kinds.contains(&kind) {
            let (all, name) = (all(), name());
            fail(Error::model(format!("`{all}` lists `{name}` twice; list each kind once")));
        }
        kinds.push(kind);
    }

    /// The id columns of all kinds but one.
    pub(super) fn other_kinds(&self, kind: usize) -> Vec<ComponentId> {
        let others = self.kinds.iter().enumerate().filter(|&(other, _)| other != kind);
        others.map(|(_, kind_table)| kind_table.id_column.id).collect()
    }

    /// The longest range of ids that are all the living agents of one kind. It builds the id index of
    /// each kind on all threads.
    pub(crate) fn longest_living_range(&self, columns: IdColumns<'_>) -> Range<u64> {
        let ranges = self
            .kinds
            .iter()
            .filter_map(|kind_table| Ids { kind_table, columns }.living_range(Threads::All));
        ranges.max_by_key(|range| range.end - range.start).unwrap_or(0..0)
    }

    /// The agent of any kind that has this id, dead or alive.
    #[inline]
    pub(crate) fn find(&self, columns: IdColumns<'_>, id: AgentId) -> Option<Member> {
        self.kinds.iter().find_map(|kind_table| {
            let row = Ids { kind_table, columns }.find(id)?;
            Some(Member { id, kind: kind_table.index, row: row as u32 })
        })
    }

    #[inline]
    pub(crate) fn find_living(&self, columns: IdColumns<'_>, id: AgentId) -> Option<Member> {
        self.find(columns, id).filter(|&member| self.is_alive(member))
    }

    #[inline]
    pub(crate) fn is_alive(&self, member: Member) -> bool {
        let is_dead = self.kinds[member.kind as usize].dead.get(member.row as usize);
        !is_dead.unwrap_or_else(|| fail_outlived_turn())
    }

    /// An error if `Commands` have put something in the world that the model has not declared. The
    /// state hash and checkpoints would silently leave it out.
    pub(crate) fn refuse_undeclared(
        &self,
        world: &World,
        resources: &[ComponentId],
    ) -> Result<(), Error> {
        for archetype in world.archetypes().iter().filter(|archetype| !archetype.is_empty()) {
            let kind_table = self.kinds.iter().find(|one| archetype.contains(one.id_column.id));
            let is_resource = archetype.contains(IS_RESOURCE);
            let is_declared = |id: ComponentId| match kind_table {
                Some(kind_table) => {
                    kind_table.main_columns().chain(self.optional_columns()).any(|one| one.id == id)
                }
                None => is_resource && (id == IS_RESOURCE || resources.contains(&id)),
            };
            if let Some(id) = archetype.iter_components().find(|&id| !is_declared(id)) {
                let name = world.components().get_name(id).map(|name| name.shortname().to_string());
                let name = name.unwrap_or_default();
                let remedy = match kind_table {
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

    /// A hash of one kind's living agents on this rank, whatever the order of their rows.
    pub(crate) fn hash_kind(&self, world: &World, kind_table: &KindTable) -> u64 {
        let hash_chunk = |_, chunk: usize| {
            let Some(span) = kind_table.span_of(chunk * CHUNK) else { return 0 };
            let (table, first) = (&world.storages().tables[span.table], chunk * CHUNK - span.start);
            let mut hashers = vec![Hasher::new(0); CHUNK.min(span.len - first)];
            for column in kind_table.main_columns().filter(|column| table.has_column(column.id)) {
                (column.hash)(world, span.table, first, &mut hashers);
            }
            for optional in self.optional.iter().filter(|one| table.has_column(one.column.id)) {
                hashers.iter_mut().for_each(|hasher| hasher.add(&optional.name));
                (optional.column.hash)(world, span.table, first, &mut hashers);
            }
            kind_table.asleep.in_chunk(chunk).for_each(|offset| hashers[offset].add("asleep"));
            let mut sum = 0u64;
            RowSet::each_unflagged([&kind_table.dead; 2], chunk, hashers.len(), |offset| {
                sum = sum.wrapping_add(hashers[offset].finish());
            });
            sum
        };
        reduce_tasks("hash", 0..kind_table.chunk_count(), hash_chunk, u64::wrapping_add)
    }
}

#[cold]
pub(crate) fn undeclared_kind(kind: &str) -> Error {
    Error::model(format!(
        "the kind `{kind}` is not declared; call `sim.agents::<{kind}>(\"name\")` first in the \
         model's build function"
    ))
}
