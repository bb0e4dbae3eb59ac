//! Puts a kind's newborns in the rows of its dead. Only the net change reaches bevy, where spawning
//! costs several times as much as overwriting a row, and despawning far more.
#![expect(unsafe_code, reason = "tasks overwrite rows of shared columns")]

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use rayon::prelude::*;

use super::entities::{SavedFlags, leak_world_on_panic};
use super::fetch::{ColumnPtr, Fetch};
use super::grow::spawn_rows;
use super::id::AgentId;
use super::kept_indexes::KeptIndexes;
use super::kind::{Components, Is, Kind};
use super::kind_table::{KindTable, TableSpan};
use super::staged::StagedSpawns;
use crate::base::{CHUNK, Padded, each_task, grown_to};

/// Mutable access to each component of `K`.
pub(super) type Slots<K> = <<K as Kind>::Components as Components>::Slots;

/// A source of one kind's newborns, which a [`RowRecycler`] moves into the main table.
pub(crate) trait Newborns {
    /// Writes any number of the newborns over dead rows.
    fn overwrite(&mut self, rows: DeadRows<'_>);

    /// Adds the remaining newborns as new rows.
    fn append(&mut self, rows: NewRows<'_>);
}

/// Replaces a kind's dead with newborns, and keeps its buffers between steps.
#[derive(Default)]
pub(crate) struct RowRecycler {
    /// The *holes* of each chunk: the dead rows that no newborn has taken yet, ascending.
    holes: Vec<Padded<Vec<u32>>>,
    /// Pairs of a hole and the row at the end of the table that changes places with it.
    moves: Vec<(u32, u32)>,
}

impl RowRecycler {
    /// Leaves `kind_table` with all the `newborns` and without dead rows.
    pub(crate) fn recycle(
        &mut self,
        world: &mut World,
        kind_table: &mut KindTable,
        newborns: &mut dyn Newborns,
    ) {
        // Sleep flags are stored by row. Agents outside the main table may change rows here, so
        // their flags are saved by id and restored.
        let keeps_flags = kind_table.asleep.count() == 0 || kind_table.is_all_in_main(world);
        let flags = (!keeps_flags).then(|| SavedFlags::of(kind_table, world));
        let recyclable = if kind_table.rows_can_move(world) { kind_table.main().len } else { 0 };
        let dead_elsewhere = dead_entities(world, kind_table, recyclable);
        let indexes = KeptIndexes::take(kind_table, world);

        let holes = grown_to(&mut self.holes, recyclable.div_ceil(CHUNK));
        each_task("settle", &mut *holes, |chunk, Padded(holes)| {
            holes.clear();
            kind_table
                .dead
                .in_chunk(chunk)
                .for_each(|offset| holes.push((chunk * CHUNK + offset) as u32));
            assert!(holes.last().is_none_or(|&row| (row as usize) < recyclable));
        });
        newborns.overwrite(DeadRows { world, kind_table, holes });

        // The holes that are left change places with the last rows, which bevy removes cheaply.
        self.moves.clear();
        let holes = holes.iter().flat_map(|holes| holes.0.iter().copied());
        self.moves.extend(holes.rev().zip((0..recyclable as u32).rev()));
        let table = kind_table.main().table;
        kind_table.main_columns().for_each(|column| (column.swap)(world, table, &self.moves));
        leak_world_on_panic(world, |world| {
            for row in (recyclable - self.moves.len()..recyclable).rev() {
                world.despawn(world.storages().tables[table].entities()[row]);
            }
            dead_elsewhere.into_iter().for_each(|entity| _ = world.despawn(entity));
        });
        newborns.append(NewRows { world, kind_table });

        if let Some(flags) = flags {
            return flags.restore(kind_table, world);
        }
        if kind_table.asleep.count() > 0 {
            for &(hole, last) in &self.moves {
                let sleeps = kind_table.asleep.replace(last as usize, false);
                kind_table.asleep.replace(hole as usize, sleeps);
            }
        }
        kind_table.renumber(world);
        if let Some(indexes) = indexes {
            indexes.restore(kind_table, world, recyclable - self.moves.len());
        }
    }
}

/// The entities of the dead agents from `first_row` on. No newborn can take their rows.
fn dead_entities(world: &World, kind_table: &KindTable, first_row: usize) -> Vec<Entity> {
    let spans = kind_table.spans.iter().filter(|span| span.start >= first_row);
    let dead_in = |span: &TableSpan| {
        let (entities, start) = (world.storages().tables[span.table].entities(), span.start);
        kind_table.dead.in_range(span.rows()).map(move |row| entities[row - start])
    };
    spans.flat_map(dead_in).collect()
}

/// The dead rows of some chunks of a main table, which only the holder of this value may overwrite.
pub(crate) struct DeadRows<'a> {
    /// Borrowed from `&mut World`, so that nothing but other `DeadRows` can reach the table.
    world: &'a World,
    kind_table: &'a KindTable,
    /// Rows of the main table. Each is listed once, here and in no other `DeadRows`.
    holes: &'a mut [Padded<Vec<u32>>],
}

impl<'a> DeadRows<'a> {
    pub(crate) fn kind_table(&self) -> &'a KindTable {
        self.kind_table
    }

    /// Divides the rows into groups of so many `chunks`, for tasks to fill.
    pub(crate) fn groups(
        &mut self,
        chunks: usize,
    ) -> impl IndexedParallelIterator<Item = DeadRows<'_>> {
        let (world, kind_table) = (self.world, self.kind_table);
        self.holes.par_chunks_mut(chunks).map(move |holes| DeadRows { world, kind_table, holes })
    }

    /// How many rows are left in the first chunk that has any.
    pub(crate) fn next_run(&mut self) -> usize {
        while self.holes.first().is_some_and(|holes| holes.0.is_empty()) {
            self.holes.split_off_first_mut();
        }
        self.holes.first().map_or(0, |holes| holes.0.len())
    }

    /// Writes `count` of the `newborns` over rows of the [next run](Self::next_run).
    #[inline]
    pub(crate) fn overwrite<K: Kind>(
        &mut self,
        count: usize,
        newborns: impl Iterator<Item = (AgentId, K::Components)>,
    ) {
        let (rows, holes) = (MainRows::<K>::new(self.world, self.kind_table), &mut self.holes[0].0);
        for (row, (id, components)) in holes.drain(holes.len() - count..).zip(newborns) {
            // SAFETY: by the invariants of the fields, the row is in the table and nothing else can
            // reach it.
            unsafe { rows.overwrite(row as usize, id, components) };
        }
    }
}

/// The end of a main table, where rows can be added.
pub(crate) struct NewRows<'a> {
    world: &'a mut World,
    kind_table: &'a KindTable,
}

impl<'a> NewRows<'a> {
    pub(crate) fn kind_table(&self) -> &'a KindTable {
        self.kind_table
    }

    /// Adds a row for each of the `newborns`, of whom there are `count`.
    pub(crate) fn spawn<K: Kind>(
        self,
        count: usize,
        newborns: impl Iterator<Item = (AgentId, K::Components)>,
    ) {
        spawn_rows::<K>(self.world, self.kind_table, count, newborns);
    }
}

/// The columns of a main table, with the world borrowed for as long as they are used.
pub(super) struct MainRows<'w, K: Kind> {
    ids: ColumnPtr<Is<K>>,
    slots: <Slots<K> as Fetch>::Columns,
    _world: &'w World,
}

impl<'w, K: Kind> MainRows<'w, K> {
    pub(super) fn new(world: &'w World, kind_table: &KindTable) -> Self {
        let uses = &StagedSpawns::<K>::of(kind_table).uses;
        let table = &world.storages().tables[kind_table.main().table];
        assert_eq!(table.entity_count() as usize, kind_table.main().len);
        // SAFETY: the id column and the uses were made for `K` in this world.
        let found = unsafe {
            ColumnPtr::find(table, kind_table.id_column.id)
                .zip(Slots::<K>::columns(table, &mut uses.iter()))
        };
        let (ids, slots) = found.expect("the main table has all of the kind's columns");
        Self { ids, slots, _world: world }
    }

    /// # Safety
    /// The row is in the table, and nothing else is reading or writing it.
    #[inline(always)]
    pub(super) unsafe fn overwrite(&self, row: usize, id: AgentId, components: K::Components) {
        // SAFETY: passed on to the caller.
        unsafe {
            self.ids.at(row).write(Is::new(id));
            components.overwrite(Slots::<K>::item(self.slots, row));
        }
    }
}
