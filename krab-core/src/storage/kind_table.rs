//! The rows of one kind: which of bevy's tables hold them, and which are dead or asleep.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::component::{Component, ComponentId};
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::storage::{TableId, Tables};
use bevy_ecs::world::World;

use super::column::{Column, IdColumns, values};
use super::grow::create_main_table;
use super::id::AgentId;
use super::id_index::{IdIndex, Ids};
use super::kind::{Components, Kind};
use super::packing::spawn_block;
use super::row_set::RowSet;
use super::staged::{AnyStagedSpawns, StagedSpawns};
use super::states::StateSets;
use crate::base::{CHUNK, Error, ErrorKind, Memory, fail, lock, short_name};
use crate::encoding::Block;

/// The most agents of one kind. Rows are 32-bit numbers, of which a bag grid uses two bits as tags.
pub const MAX_AGENTS: usize = 1_000_000_000;

/// The memory of a row without its components: bevy's bytes for an entity, plus krab's for sorting,
/// the id index and the flags.
const BYTES_PER_ROW: usize = 48 + 36;

/// bevy keeps two change ticks beside every value.
const BYTES_PER_VALUE: usize = 8;

/// One of the bevy tables that hold a kind, and the rows that it has.
#[derive(Clone, Copy)]
pub(super) struct TableSpan {
    pub(super) table: TableId,
    pub(super) start: usize,
    pub(super) len: usize,
}

impl TableSpan {
    pub(super) fn rows(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    /// Fails if the table has changed since the rows were numbered.
    #[inline]
    pub(super) fn check_against(self, tables: &Tables) {
        #[cold]
        fn refuse() -> ! {
            fail(Error::model(
                "it uses agents after changing entities by hand; do the two in separate phases",
            ))
        }
        if tables[self.table].entity_count() as usize != self.len {
            refuse();
        }
    }
}

/// All agents of one kind, as numbered rows.
///
/// Most agents are in the kind's *main* table. Agents that have gained or lost a component are in
/// other tables, and the rows of each table start a new chunk. The newborns of a scene are *staged*
/// outside the tables, and have the rows after the last table's.
pub(crate) struct KindTable {
    name: String,
    pub(super) type_id: TypeId,
    type_name: fn() -> String,
    /// Its index among the model's kinds.
    pub(super) index: u32,
    /// The column of `Is<K>`.
    pub(super) id_column: Column,
    pub(super) columns: Vec<Column>,
    pub(super) main_archetype: ArchetypeId,
    /// The main table, and then the others.
    pub(super) spans: Vec<TableSpan>,
    /// See [`layout_version`](Self::layout_version).
    layout_version: u64,
    pub(super) dead: RowSet,
    /// The sleeping rows. A dead row is never among them.
    pub(super) asleep: RowSet,
    /// The rows that have died in this phase, if anything needs to know.
    death_log: Option<Mutex<Vec<u32>>>,
    /// The ids of the staged newborns, ascending.
    pub(super) staged_ids: Vec<AgentId>,
    pub(super) staged: Box<dyn AnyStagedSpawns>,
    /// The components that a spatial index depends on. A scene may change them only with `move_to`.
    pub(super) indexed: Vec<TypeId>,
    pub(super) id_index: IdIndex,
    pub(crate) states: StateSets,
    /// Adds the agents of a block to the main table.
    pub(super) spawn_block: fn(&mut World, &KindTable, &Block),
    bytes_per_agent: usize,
    /// How many agents memory has been claimed for. Tables never shrink.
    claimed_agents: AtomicUsize,
}

/// The parts of a new [`KindTable`] that depend on the kind's type.
struct TypedParts {
    type_id: TypeId,
    type_name: fn() -> String,
    id_column: Column,
    columns: Vec<Column>,
    staged: Box<dyn AnyStagedSpawns>,
    spawn_block: fn(&mut World, &KindTable, &Block),
}

/// The kind's name, type and memory use.
impl KindTable {
    pub(super) fn new<K: Kind>(name: &str, index: usize, world: &mut World) -> Self {
        create_main_table::<K>(world);
        let typed = TypedParts {
            type_id: TypeId::of::<K>(),
            type_name: short_name::<K>,
            id_column: Column::of_ids::<K>(world),
            columns: K::Components::columns(world),
            staged: Box::new(StagedSpawns::<K>::new(world)),
            spawn_block: spawn_block::<K>,
        };
        Self::from_parts(typed, name, index, world)
    }

    fn from_parts(typed: TypedParts, name: &str, index: usize, world: &World) -> Self {
        let TypedParts { type_id, type_name, id_column, columns, staged, spawn_block } = typed;
        let main = world.archetypes().iter().find(|archetype| archetype.contains(id_column.id));
        let main = main.expect("spawning a batch creates its archetype");
        if main.component_count() != 1 + columns.len() || main.sparse_set_components().count() > 0 {
            fail(Error::model(format!(
                "the kind `{name}` has a component that requires another or is a sparse set; \
                 give each component krab's own derive, and list them all in the kind"
            )));
        }
        let values: usize = columns.iter().map(|column| column.bytes + BYTES_PER_VALUE).sum();
        Self {
            name: name.to_owned(),
            type_id,
            type_name,
            index: index as u32,
            id_column,
            columns,
            main_archetype: main.id(),
            spans: vec![TableSpan { table: main.table_id(), start: 0, len: 0 }],
            layout_version: 0,
            dead: RowSet::default(),
            asleep: RowSet::default(),
            death_log: None,
            staged_ids: Vec::new(),
            staged,
            indexed: Vec::new(),
            id_index: IdIndex::default(),
            states: StateSets::default(),
            spawn_block,
            bytes_per_agent: BYTES_PER_ROW + size_of::<AgentId>() + BYTES_PER_VALUE + values,
            claimed_agents: AtomicUsize::new(0),
        }
    }

    /// The name that the kind was declared with.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    #[inline(always)]
    pub(crate) fn type_id(&self) -> TypeId {
        self.type_id
    }

    pub(crate) fn type_name(&self) -> String {
        (self.type_name)()
    }

    /// Its index among the model's kinds.
    #[inline(always)]
    pub(crate) fn index(&self) -> u32 {
        self.index
    }

    /// Whether the kind's struct lists this component.
    pub(crate) fn has_component(&self, component: TypeId) -> bool {
        self.columns.iter().any(|column| column.type_id == component)
    }

    pub(super) fn main_columns(&self) -> impl Iterator<Item = &Column> {
        std::iter::once(&self.id_column).chain(&self.columns)
    }

    /// Lets scenes change this component only by moving the agent, as an index depends on it.
    pub(crate) fn mark_as_indexed(&mut self, component: TypeId) {
        self.indexed.push(component);
    }

    /// Whether its agents are in any spatial index.
    pub(crate) fn is_indexed(&self) -> bool {
        !self.indexed.is_empty()
    }

    /// Charges each agent `bytes` more to the memory budget.
    pub(crate) fn add_bytes_per_agent(&mut self, bytes: usize) {
        self.bytes_per_agent += bytes;
    }

    /// Claims memory for `population` agents. An error if they exceed the budget or [`MAX_AGENTS`].
    pub(crate) fn claim_room(&self, population: usize, memory: &Memory) -> Result<(), Error> {
        let what = || format!("{population} {}", self.name);
        if population > MAX_AGENTS {
            let message =
                format!("{} are over the limit of {MAX_AGENTS} to a kind; use fewer", what());
            return Err(Error::new(ErrorKind::Capacity, message));
        }
        let claimed_agents = self.claimed_agents.fetch_max(population, Relaxed);
        memory.claim(population.saturating_sub(claimed_agents), self.bytes_per_agent, what)
    }
}

/// Where the kind's rows are.
impl KindTable {
    /// A number that grows whenever an agent may have changed rows.
    #[inline]
    pub(crate) fn layout_version(&self) -> u64 {
        self.layout_version
    }

    #[inline]
    pub(super) fn main(&self) -> TableSpan {
        self.spans[0]
    }

    /// How many rows the main table has.
    #[inline]
    pub(crate) fn main_len(&self) -> usize {
        self.main().len
    }

    /// The rows of each table.
    pub(crate) fn row_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.spans.iter().map(|span| span.rows())
    }

    /// The table that has `row`.
    #[inline]
    pub(super) fn span_of(&self, row: usize) -> Option<TableSpan> {
        self.spans.iter().copied().find(|span| row.wrapping_sub(span.start) < span.len)
    }

    /// One past the last row of the tables.
    #[inline]
    pub(crate) fn row_count(&self) -> usize {
        self.spans.last().map_or(0, |span| span.start + span.len)
    }

    /// One past the last row, with the staged newborns.
    pub(crate) fn row_end(&self) -> usize {
        self.row_count() + self.staged_count()
    }

    pub(crate) fn chunk_count(&self) -> usize {
        self.row_count().div_ceil(CHUNK)
    }

    /// How many agents the tables hold: the living, and those that died in this step.
    pub(crate) fn occupied(&self) -> usize {
        self.spans.iter().map(|span| span.len).sum()
    }

    /// How many newborns are staged.
    #[inline]
    pub(crate) fn staged_count(&self) -> usize {
        self.staged_ids.len()
    }

    /// How many agents are alive on this rank.
    pub(crate) fn living(&self) -> usize {
        (self.occupied() + self.staged_count()).saturating_sub(self.dead.count())
    }

    pub(crate) fn ids<'w>(&'w self, world: &'w World) -> Ids<'w> {
        Ids { kind_table: self, columns: IdColumns::new(world) }
    }

    /// The `C` of each agent from `row` to the end of its table. Empty if they have no `C`.
    pub(crate) fn values_from<'w, C: Component>(&self, world: &'w World, row: usize) -> &'w [C] {
        let Some(span) = self.span_of(row) else { return &[] };
        values::<C>(world, span.table).get(row - span.start..).unwrap_or_default()
    }

    /// The `C` of each agent in one chunk of rows. Empty if they have no `C`.
    pub(crate) fn chunk_of<'w, C: Component>(&self, world: &'w World, chunk: usize) -> &'w [C] {
        let values = self.values_from(world, chunk * CHUNK);
        &values[..values.len().min(CHUNK)]
    }

    /// Whether the main table's columns are all there is to its agents. A sparse-set component
    /// belongs to an entity, and would stay behind if the values of its row moved.
    pub(super) fn rows_can_move(&self, world: &World) -> bool {
        world.archetypes()[self.main_archetype].len() as usize == self.main().len
    }

    /// Whether all its agents are in the main table, and nothing else is attached to them.
    pub(super) fn is_all_in_main(&self, world: &World) -> bool {
        self.occupied() == self.main().len && self.rows_can_move(world)
    }

    /// Looks for tables that adding or removing components has made. `other_kinds` are the id
    /// columns of the model's other kinds.
    pub(super) fn find_tables(&mut self, world: &World, other_kinds: &[ComponentId]) {
        let is_of_this_kind = |archetype: &&Archetype| {
            archetype.contains(self.id_column.id)
                && !archetype.contains(IS_RESOURCE)
                && !other_kinds.iter().any(|&other| archetype.contains(other))
        };
        let tables: Vec<_> =
            world.archetypes().iter().filter(is_of_this_kind).map(Archetype::table_id).collect();
        for table in tables {
            if self.spans.iter().all(|span| span.table != table) {
                self.spans.push(TableSpan { table, start: 0, len: 0 });
            }
        }
    }

    /// Numbers the rows afresh, and clears all death flags. Sleep flags stay on their rows.
    pub(super) fn renumber(&mut self, world: &World) {
        self.dead.reset(0);
        self.renumber_keeping_flags(world);
    }

    /// Numbers the rows afresh. Both death flags and sleep flags stay on their rows.
    pub(super) fn renumber_keeping_flags(&mut self, world: &World) {
        let mut end: usize = 0;
        for span in &mut self.spans {
            span.start = end.next_multiple_of(CHUNK);
            span.len = world.storages().tables[span.table].entity_count() as usize;
            end = span.start + span.len;
        }
        self.dead.resize(end);
        self.asleep.resize(end);
        self.id_index.reset();
        self.states.take();
        self.layout_version += 1;
    }
}

/// The death and sleep flags.
impl KindTable {
    /// The rows of the agents that have died in this step.
    #[inline(always)]
    pub(crate) fn dead(&self) -> &RowSet {
        &self.dead
    }

    #[inline(always)]
    pub(crate) fn asleep(&self) -> &RowSet {
        &self.asleep
    }

    /// Flags a row as dead, and says whether it was alive.
    pub(crate) fn kill(&self, row: usize) -> bool {
        let was_alive = self.dead.insert(row);
        if was_alive {
            self.note_deaths(&[row as u32]);
        }
        was_alive
    }

    /// Flags the rows of one task's `sleepers` and `deaths`.
    pub(crate) fn flag_all(&self, sleepers: &[u32], deaths: &[u32]) {
        self.asleep.insert_all(sleepers);
        self.dead.insert_all(deaths);
        self.note_deaths(deaths);
    }

    /// Flags a living row as dead. [`count_deaths`](Self::count_deaths) must follow.
    #[inline]
    pub(crate) fn kill_uncounted(&self, row: usize) {
        self.dead.insert_uncounted(row);
    }

    pub(crate) fn count_deaths(&self, rows: &[u32]) {
        self.dead.add_to_count(rows.len());
        self.note_deaths(rows);
    }

    /// Frees the row of an agent that has moved to another rank, which does not count as a death.
    pub(crate) fn evict(&self, row: usize) {
        self.dead.insert(row);
        self.asleep.remove(row);
    }

    /// Flags a living row as asleep, and says whether it was awake.
    pub(crate) fn sleep(&self, row: usize) -> bool {
        !self.dead.contains(row) && self.asleep.insert(row)
    }

    /// Clears a row's sleep flag, and says whether it was asleep.
    pub(crate) fn wake(&self, row: usize) -> bool {
        self.asleep.remove(row)
    }

    /// Clears the sleep flags of rows that have just been flagged as dead, and logs them.
    #[inline]
    pub(super) fn note_deaths(&self, rows: &[u32]) {
        if self.asleep.count() > 0 {
            rows.iter().for_each(|&row| _ = self.asleep.remove(row as usize));
        }
        if let Some(death_log) = self.death_log.as_ref().filter(|_| !rows.is_empty()) {
            lock(death_log).extend(rows);
        }
    }

    /// Logs deaths from now on.
    pub(crate) fn track_deaths(&mut self) {
        self.death_log = Some(Mutex::default());
    }

    pub(crate) fn tracks_deaths(&self) -> bool {
        self.death_log.is_some()
    }

    pub(crate) fn has_logged_deaths(&mut self) -> bool {
        self.death_log.as_mut().is_some_and(|log| log.get_mut().is_ok_and(|rows| !rows.is_empty()))
    }

    /// Empties the log of deaths into `ids`.
    pub(crate) fn take_logged_deaths(&self, world: &World, ids: &mut Vec<AgentId>) {
        if let Some(death_log) = &self.death_log {
            let all = self.ids(world);
            ids.extend(lock(death_log).drain(..).filter_map(|row| all.at(row as usize)));
        }
    }
}
