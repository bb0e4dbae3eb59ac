//! The framework's books on one kind: where its rows are, and which of them are dead or asleep.

use std::any::TypeId;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::component::ComponentId;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::storage::{TableId, Tables};
use bevy_ecs::world::World;

use super::column::{Column, IdColumns};
use super::id::AgentId;
use super::id_index::{IdIndex, Ids};
use super::kind::{Components, Is, Kind};
use super::row_set::RowSet;
use super::staged::{AnyCradle, Cradle};
use crate::access::Turnover;
use crate::base::{CHUNK, Error, ErrorKind, Memory, fail, lock, short_name};
use crate::lifecycle::Batch;

/// The most agents of one kind. Rows are 32-bit numbers, of which bags keep two bits for themselves.
pub const MAX_AGENTS: usize = 1_000_000_000;

/// What bevy spends on an entity, and what we spend on sorting it, finding it and marking it dead.
const BYTES_PER_ROW: usize = 48 + 36;
/// bevy keeps two change ticks beside every value.
const BYTES_PER_VALUE: usize = 8;

/// One of a kind's tables. A kind's rows are numbered through its tables, each from a new chunk.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) table: TableId,
    pub(crate) start: usize,
    pub(crate) len: usize,
}

impl Span {
    pub(crate) fn rows(self) -> std::ops::Range<usize> {
        self.start..self.start + self.len
    }

    /// Fails if the table has changed since the rows were numbered.
    #[inline]
    pub(crate) fn check_against(self, tables: &Tables) {
        if tables[self.table].entity_count() as usize != self.len {
            fail(Error::model(
                "it uses agents after changing entities by hand; do the two in separate phases",
            ));
        }
    }
}

pub(crate) struct Roster {
    pub(crate) name: String,
    pub(crate) kind: TypeId,
    pub(crate) type_name: fn() -> String,
    /// Its place among the rosters.
    pub(crate) index: u32,
    /// That of `Is<K>`.
    pub(crate) id_column: Column,
    pub(crate) columns: Vec<Column>,
    /// Where the agents are that have the kind's own components and no others.
    pub(crate) home_archetype: ArchetypeId,
    /// The home table, then those of agents that have gained or lost a component.
    pub(crate) spans: Vec<Span>,
    /// Counts the times rows have changed hands.
    pub(crate) layout: u64,
    pub(crate) dead: RowSet,
    /// Never any of the dead.
    pub(crate) asleep: RowSet,
    /// The rows that have died in this phase, if anything needs to know.
    pub(crate) obituaries: Option<Mutex<Vec<u32>>>,
    /// Those that a scene has spawned, ascending. Their rows follow those of the tables.
    pub(crate) newborn_ids: Vec<AgentId>,
    /// Their components, and the birth hooks.
    pub(crate) cradle: Box<dyn AnyCradle>,
    pub(crate) id_index: IdIndex,
    /// Empty buffers for this kind's passes.
    pub(crate) spare_batches: Mutex<Vec<Vec<Batch>>>,
    pub(crate) bytes_per_agent: usize,
    /// Newborns that wait for the end of the step.
    pub(crate) expected: AtomicUsize,
    /// How many agents memory has been claimed for. Tables never shrink.
    room: AtomicUsize,
    /// Whether a file has given its agents, while the set-up runs.
    pub(crate) is_given: bool,
    /// How many live on other ranks, and how many of those sleep.
    pub(crate) living_elsewhere: AtomicUsize,
    pub(crate) asleep_elsewhere: AtomicUsize,
    pub(crate) this_step: Turnover,
    pub(crate) last_step: Turnover,
}

impl Roster {
    pub(crate) fn new<K: Kind>(name: &str, index: usize, world: &mut World) -> Self {
        // Creates the home table.
        world.spawn_batch(std::iter::empty::<(Is<K>, K::Components)>());
        let (id_column, columns) = (Column::of_ids::<K>(world), K::Components::columns(world));
        let home = world.archetypes().iter().find(|archetype| archetype.contains(id_column.id));
        let home = home.expect("spawning a batch creates its archetype");
        if home.component_count() != 1 + columns.len() || home.sparse_set_components().count() > 0 {
            fail(Error::model(format!(
                "the kind `{name}` has a component that requires another or is a sparse set; \
                 give each component krab's own derive, and list them all in the kind"
            )));
        }
        let values: usize = columns.iter().map(|column| column.bytes + BYTES_PER_VALUE).sum();
        Self {
            name: name.to_owned(),
            kind: TypeId::of::<K>(),
            type_name: short_name::<K>,
            index: index as u32,
            id_column,
            columns,
            home_archetype: home.id(),
            spans: vec![Span { table: home.table_id(), start: 0, len: 0 }],
            layout: 0,
            dead: RowSet::default(),
            asleep: RowSet::default(),
            obituaries: None,
            newborn_ids: Vec::new(),
            cradle: Box::new(Cradle::<K>::new(world)),
            id_index: IdIndex::default(),
            spare_batches: Mutex::default(),
            bytes_per_agent: BYTES_PER_ROW + size_of::<AgentId>() + BYTES_PER_VALUE + values,
            expected: AtomicUsize::new(0),
            room: AtomicUsize::new(0),
            is_given: false,
            living_elsewhere: AtomicUsize::new(0),
            asleep_elsewhere: AtomicUsize::new(0),
            this_step: Turnover::default(),
            last_step: Turnover::default(),
        }
    }

    pub(crate) fn home(&self) -> Span {
        self.spans[0]
    }

    /// The table that has `row`.
    #[inline]
    pub(crate) fn span_of(&self, row: usize) -> Option<Span> {
        self.spans.iter().copied().find(|span| row.wrapping_sub(span.start) < span.len)
    }

    pub(crate) fn ids<'w>(&'w self, world: &'w World) -> Ids<'w> {
        Ids { roster: self, columns: IdColumns::new(&world.storages().tables) }
    }

    pub(crate) fn home_columns(&self) -> impl Iterator<Item = &Column> {
        std::iter::once(&self.id_column).chain(&self.columns)
    }

    /// Whether the home table's columns are all there is to its agents. A sparse-set component
    /// belongs to an entity, and would stay behind if the values of its row moved.
    pub(crate) fn rows_can_move(&self, world: &World) -> bool {
        world.archetypes()[self.home_archetype].len() as usize == self.home().len
    }

    /// Whether all its agents are in the home table, and nothing else is attached to them.
    pub(crate) fn is_all_at_home(&self, world: &World) -> bool {
        self.occupied() == self.home().len && self.rows_can_move(world)
    }

    /// One past the last row of the tables.
    #[inline]
    pub(crate) fn row_count(&self) -> usize {
        self.spans.last().map_or(0, |span| span.start + span.len)
    }

    /// Those in the tables: the living and those who died in this step.
    pub(crate) fn occupied(&self) -> usize {
        self.spans.iter().map(|span| span.len).sum()
    }

    pub(crate) fn living(&self) -> usize {
        (self.occupied() + self.newborn_ids.len()).saturating_sub(self.dead.count())
    }

    pub(crate) fn living_everywhere(&self) -> usize {
        self.living() + self.living_elsewhere.load(Relaxed)
    }

    /// Marks a row dead, and says whether it was alive.
    pub(crate) fn kill(&self, row: usize) -> bool {
        let was_alive = self.dead.insert(row);
        if was_alive {
            self.bury(&[row as u32]);
        }
        was_alive
    }

    /// Does the rest for rows that have just been marked dead.
    #[inline]
    pub(crate) fn bury(&self, rows: &[u32]) {
        if self.asleep.count() > 0 {
            rows.iter().for_each(|&row| _ = self.asleep.remove(row as usize));
        }
        if let Some(obituaries) = self.obituaries.as_ref().filter(|_| !rows.is_empty()) {
            lock(obituaries).extend(rows);
        }
    }

    /// Books `newborns` more for the end of the step, if there is room for them.
    pub(crate) fn expect_births(&self, newborns: usize, memory: &Memory) -> Result<(), Error> {
        let waiting = self.expected.fetch_add(newborns, Relaxed);
        self.claim_room((self.living() + waiting).saturating_add(newborns), memory)
    }

    /// Fails unless the kind can have this many agents.
    pub(crate) fn claim_room(&self, population: usize, memory: &Memory) -> Result<(), Error> {
        let what = || format!("{population} {}", self.name);
        if population > MAX_AGENTS {
            let message =
                format!("{} are over the limit of {MAX_AGENTS} to a kind; use fewer", what());
            return Err(Error::new(ErrorKind::Capacity, message));
        }
        let room = self.room.fetch_max(population, Relaxed);
        memory.claim(population.saturating_sub(room), self.bytes_per_agent, what)
    }

    /// Looks for tables that adding or removing components has made. `rivals` mark the other kinds.
    pub(crate) fn find_tables(&mut self, world: &World, rivals: &[ComponentId]) {
        let ours = |archetype: &&Archetype| {
            archetype.contains(self.id_column.id)
                && !archetype.contains(IS_RESOURCE)
                && !rivals.iter().any(|&rival| archetype.contains(rival))
        };
        let tables: Vec<_> =
            world.archetypes().iter().filter(ours).map(Archetype::table_id).collect();
        for table in tables {
            if self.spans.iter().all(|span| span.table != table) {
                self.spans.push(Span { table, start: 0, len: 0 });
            }
        }
    }

    /// Numbers the rows afresh, and takes them all for alive. Marks of sleep stay where they are.
    pub(crate) fn renumber(&mut self, world: &World) {
        self.dead.reset(0);
        self.renumber_keeping_marks(world);
    }

    /// The same, and marks of death stay too.
    pub(crate) fn renumber_keeping_marks(&mut self, world: &World) {
        let mut end: usize = 0;
        for span in &mut self.spans {
            span.start = end.next_multiple_of(CHUNK);
            span.len = world.storages().tables[span.table].entity_count() as usize;
            end = span.start + span.len;
        }
        self.dead.resize(end);
        self.asleep.resize(end);
        self.id_index.reset();
        self.layout += 1;
    }
}
