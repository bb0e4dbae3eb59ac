//! Reads a kind's agents by row or by chunk, across all of its tables.
#![expect(unsafe_code, reason = "columns are read through pointers")]

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::component::Component;
use bevy_ecs::storage::TableId;

use super::column::IdColumns;
use super::fetch::{ColumnPtr, Fetch, Use};
use super::id::{AgentId, Member};
use super::id_index::Ids;
use super::kind_table::{KindTable, TableSpan};
use super::row_set::RowSet;
use crate::base::{CHUNK, prefetch};

/// A kind's agents with the components `D`. While a `Rows` is shared, nothing writes those
/// components.
pub struct Rows<'w, D: Fetch> {
    kind_table: &'w KindTable,
    tables: IdColumns<'w>,
    uses: Arc<[Use]>,
    main: Segment<'w, D>,
    others: Vec<Segment<'w, D>>,
    /// Caches [`len`](Self::len): a count of deaths in the upper 32 bits, and the length at that
    /// count in the lower 32.
    cached_len: AtomicU64,
}

/// The rows in one table.
struct Segment<'w, D: Fetch> {
    start: usize,
    table: TableId,
    ids: &'w [AgentId],
    /// `None` if the table lacks a component.
    columns: Option<D::Columns>,
}

impl<'w, D: Fetch> Rows<'w, D> {
    /// # Safety
    /// `kind_table` and `uses`, which is `D`'s list, were made for these tables. For all of `'w`
    /// the tables keep their rows, nothing writes their ids, and the access in `uses` is ours.
    pub(super) unsafe fn new(
        kind_table: &'w KindTable,
        tables: IdColumns<'w>,
        uses: Arc<[Use]>,
    ) -> Self {
        let segment = |span: &TableSpan| {
            let table = &tables.0[span.table];
            span.check_against(tables.0);
            Segment {
                start: span.start,
                table: span.table,
                ids: tables.of(kind_table, *span),
                // SAFETY: the caller vouches for `uses`.
                columns: unsafe { D::columns(table, &mut uses.iter()) },
            }
        };
        kind_table.states.discard_if_bypassed();
        let others = kind_table.spans[1..].iter().map(segment).collect();
        Self {
            kind_table,
            tables,
            main: segment(&kind_table.main()),
            others,
            uses,
            cached_len: AtomicU64::new(u64::MAX),
        }
    }

    /// The name the kind was declared with.
    pub fn kind_name(&self) -> &'w str {
        self.kind_table.name()
    }

    /// One past the last row. Some rows below it may be dead or unused.
    pub fn row_count(&self) -> usize {
        self.kind_table.row_count()
    }

    /// How many chunks the rows make.
    pub fn chunk_count(&self) -> usize {
        self.row_count().div_ceil(CHUNK)
    }

    /// The table that has `row`, and the row's index in that table, which is below the table's
    /// length.
    #[inline(always)]
    fn locate(&self, row: usize) -> Option<(&Segment<'w, D>, usize)> {
        if row < self.main.ids.len() { Some((&self.main, row)) } else { self.locate_in_others(row) }
    }

    #[cold]
    fn locate_in_others(&self, row: usize) -> Option<(&Segment<'w, D>, usize)> {
        let has_row =
            |segment: &&Segment<'w, D>| row.wrapping_sub(segment.start) < segment.ids.len();
        self.others.iter().find(has_row).map(|segment| (segment, row - segment.start))
    }

    /// For a living agent that has the components: its table's columns, its index in them, and its
    /// id.
    #[inline(always)]
    fn living(&self, row: usize) -> Option<(D::Columns, usize, AgentId)> {
        let (segment, place) = self.locate(row)?;
        let columns = segment.columns.filter(|_| !self.is_dead(row))?;
        Some((columns, place, segment.ids[place]))
    }

    /// Calls `visit` for each living agent of a chunk that has the components and is not
    /// `excluded`. The arguments are the columns, the agent's index in them, its offset in the
    /// chunk, and its id.
    #[inline(always)]
    fn each_living(
        &self,
        chunk: usize,
        excluded: &RowSet,
        mut visit: impl FnMut(D::Columns, usize, usize, AgentId),
    ) {
        let Some((segment, first)) = self.locate(chunk * CHUNK) else { return };
        let Some(columns) = segment.columns else { return };
        let ids = &segment.ids[first..segment.ids.len().min(first + CHUNK)];
        RowSet::each_unflagged(
            [&self.kind_table.dead, excluded],
            chunk,
            ids.len(),
            #[inline(always)]
            |offset| {
                // SAFETY: the offsets stay below the length given.
                visit(columns, first + offset, offset, unsafe { *ids.get_unchecked(offset) });
            },
        );
    }

    /// The id in `row`, dead or alive.
    #[inline(always)]
    pub fn id(&self, row: usize) -> Option<AgentId> {
        self.locate(row).map(|(segment, place)| segment.ids[place])
    }

    /// The handle of the agent `id`, which is in `row`.
    #[inline(always)]
    pub fn member(&self, id: AgentId, row: u32) -> Member {
        Member { id, kind: self.kind_table.index, row }
    }

    /// Asks for the id in `row` to be brought into the cache.
    #[inline(always)]
    pub fn prefetch_id(&self, row: usize) {
        prefetch(self.main.ids, row);
    }

    /// Like [`prefetch_id`](Self::prefetch_id), for the id and the components.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        self.prefetch_id(row);
        self.prefetch_components(row);
    }

    #[inline(always)]
    pub(crate) fn prefetch_components(&self, row: usize) {
        if let Some(columns) = self.main.columns {
            D::prefetch(columns, row);
        }
    }

    /// Whether the agent in `row` has died in this step.
    #[inline(always)]
    pub fn is_dead(&self, row: usize) -> bool {
        self.kind_table.dead.contains(row)
    }

    /// Whether the agent in `row` is alive and asleep.
    #[inline(always)]
    pub fn is_asleep(&self, row: usize) -> bool {
        self.kind_table.asleep.count() > 0 && self.kind_table.asleep.contains(row)
    }

    /// The agent in `row`, if it is alive and has the components.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<(AgentId, D::Read<'_>)> {
        let (columns, place, id) = self.living(row)?;
        // SAFETY: `place` is an index in the table. Writing borrows `self` mutably.
        Some((id, unsafe { D::read(columns, place) }))
    }

    /// Calls `visit` with the offset in the chunk, the id and the components of each living agent.
    #[inline(always)]
    pub fn each_in_chunk<'a>(
        &'a self,
        chunk: usize,
        mut visit: impl FnMut(usize, AgentId, D::Read<'a>),
    ) {
        self.each_living(
            chunk,
            &self.kind_table.dead,
            #[inline(always)]
            |columns, place, offset, id| {
                // SAFETY: as in `get`.
                visit(offset, id, unsafe { D::read(columns, place) });
            },
        );
    }

    /// The offsets in the chunk of the agents that have died in this step.
    #[inline]
    pub fn dead_in_chunk(&self, chunk: usize) -> impl Iterator<Item = usize> {
        self.kind_table.dead.in_chunk(chunk)
    }

    /// Whether `D` includes the component `C`.
    pub fn includes<C: Component>(&self) -> bool {
        self.uses.iter().any(|used| used.type_id == TypeId::of::<C>())
    }

    /// One chunk of a component that `D` includes, dead agents included. Empty if the chunk's
    /// agents lack the component.
    pub fn chunk_of<C: Component>(&self, chunk: usize) -> &[C] {
        let values = self.values_from(chunk * CHUNK);
        &values[..values.len().min(CHUNK)]
    }

    /// Like [`chunk_of`](Self::chunk_of), from `row` to the end of its table.
    pub(super) fn values_from<C: Component>(&self, row: usize) -> &[C] {
        let found = || {
            let used = self.uses.iter().find(|used| used.type_id == TypeId::of::<C>())?;
            let (segment, first) = self.locate(row)?;
            // SAFETY: the column is among our uses, and the use was made for the type `C`.
            let column = unsafe { ColumnPtr::<C>::find(&self.tables.0[segment.table], used.id) }?;
            let len = segment.ids.len() - first;
            // SAFETY: the rows are in the table, and we may read the column, as in `get`.
            Some(unsafe { std::slice::from_raw_parts(column.at(first), len) })
        };
        found().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn ids(&self) -> Ids<'w> {
        Ids { kind_table: self.kind_table, columns: self.tables }
    }

    #[inline(always)]
    pub(crate) fn kind_table(&self) -> &'w KindTable {
        self.kind_table
    }

    /// The agent in `row`, for changing it, if it is alive and has the components.
    #[inline]
    pub(crate) fn get_mut(&mut self, row: usize) -> Option<D::Item<'_>> {
        let (columns, place, _) = self.living(row)?;
        self.note_writes(std::iter::once(row as u32));
        // SAFETY: `place` is an index in the table, and `self` stays borrowed mutably.
        Some(unsafe { D::item(columns, place) })
    }

    /// Lets the tasks of a pass change agents, for as long as `self` stays borrowed.
    #[inline]
    pub(crate) fn share(&mut self) -> SharedRows<'_, D> {
        self.kind_table.states.discard_written(&self.uses);
        SharedRows(self)
    }

    /// Like [`share`](Self::share), for tasks that [note](SharedRows::note_writes) the rows they change.
    #[inline]
    pub(crate) fn share_some(&mut self) -> SharedRows<'_, D> {
        SharedRows(self)
    }

    #[inline]
    fn note_writes(&self, rows: impl Iterator<Item = u32> + Clone) {
        self.kind_table.states.note_writes(&self.uses, rows, self.row_count());
    }

    /// Whether every agent of the kind has all the components that `D` requires.
    pub(crate) fn all_have_the_components(&self) -> bool {
        self.uses.iter().all(|used| {
            used.optional || self.kind_table.main_columns().any(|column| column.id == used.id)
        })
    }

    /// How many agents are alive and have the components.
    pub(crate) fn len(&self) -> usize {
        let lacking =
            std::iter::once(&self.main).chain(&self.others).filter(|s| s.columns.is_none());
        let living = |segment: &Segment<'w, D>| {
            segment.ids.len()
                - self
                    .kind_table
                    .dead
                    .in_range(segment.start..segment.start + segment.ids.len())
                    .count()
        };
        // A pass may call this once for every agent, so the count is cached until an agent dies.
        let (deaths, cached) = (self.kind_table.dead.count() as u64, self.cached_len.load(Relaxed));
        if cached >> 32 == deaths {
            return cached as u32 as usize;
        }
        let len = self.kind_table.living() - lacking.map(living).sum::<usize>();
        self.cached_len.store(deaths << 32 | len as u64, Relaxed);
        len
    }
}

/// Rows that many tasks change at once. Each task must keep to rows of its own.
pub(crate) struct SharedRows<'a, D: Fetch>(&'a Rows<'a, D>);

impl<D: Fetch> Clone for SharedRows<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Fetch> Copy for SharedRows<'_, D> {}

impl<'a, D: Fetch> SharedRows<'a, D> {
    #[inline(always)]
    pub(crate) fn kind_table(self) -> &'a KindTable {
        self.0.kind_table
    }

    /// The id in `row`, if that agent is alive and has the components.
    #[inline(always)]
    pub(crate) fn id(self, row: usize) -> Option<AgentId> {
        self.0.living(row).map(|(_, _, id)| id)
    }

    /// The id in `row`, dead or alive.
    #[inline(always)]
    pub(crate) fn any_id(self, row: usize) -> Option<AgentId> {
        self.0.id(row)
    }

    #[inline(always)]
    pub(crate) fn is_asleep(self, row: usize) -> bool {
        self.0.is_asleep(row)
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, row: usize) {
        self.0.prefetch(row);
    }

    /// Notes that the components in `rows` may have changed.
    #[inline]
    pub(crate) fn note_writes(self, rows: impl Iterator<Item = u32> + Clone) {
        self.0.note_writes(rows);
    }

    /// The agent in `row`, if it is alive and has the components.
    ///
    /// # Safety
    /// Nothing changes this row while the result lives.
    #[inline(always)]
    pub(crate) unsafe fn get(self, row: usize) -> Option<(AgentId, D::Read<'a>)> {
        self.0.get(row)
    }

    /// Like [`get`](Self::get), for changing it.
    ///
    /// # Safety
    /// Nothing else reads or changes this row during `'b`, which ends no later than `'a`.
    #[inline(always)]
    pub(crate) unsafe fn get_mut<'b>(self, row: usize) -> Option<(AgentId, D::Item<'b>)> {
        let (columns, place, id) = self.0.living(row)?;
        // SAFETY: the rows are borrowed mutably, and the caller has this one to itself.
        Some((id, unsafe { D::item(columns, place) }))
    }

    /// Calls `visit` with the offset in the chunk, the id and the components of each agent that is
    /// awake and whose offset is `wanted`.
    ///
    /// # Safety
    /// Nothing else reads or changes those rows meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn each_awake_mut(
        self,
        chunk: usize,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, AgentId, D::Item<'_>),
    ) {
        self.0.each_living(
            chunk,
            &self.0.kind_table.asleep,
            #[inline(always)]
            |columns, place, offset, id| {
                if wanted(offset) {
                    // SAFETY: as in `get_mut`.
                    visit(offset, id, unsafe { D::item(columns, place) });
                }
            },
        );
    }
}
