//! Puts one kind's newborns in the rows of its dead. Only the net change reaches bevy, where
//! spawning costs several times as much as overwriting a row, and despawning far more.
#![expect(unsafe_code, reason = "tasks overwrite rows of shared columns")]

use std::any::TypeId;
use std::marker::PhantomData;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use rayon::prelude::*;

use super::fetch::{ColumnPtr, Fetch};
use super::grow::spawn_rows;
use super::id::AgentId;
use super::kind::{Components, Is, Kind};
use super::kind_table::{Roster, Span};
use super::staged::{BirthHook, Cradle};
use crate::base::{CHUNK, Padded, each_task, first_of, reduce_tasks};
use crate::lifecycle::{BATCHES_PER_TASK, Batch, Marks, NewIds, Pending, dropping_components};

pub(crate) type Slots<K> = <<K as Kind>::Components as Components>::Slots;

pub(crate) trait AnyNursery: Send + Sync {
    /// Leaves no dead rows, and none of this kind's `births` in `pending`.
    fn settle(
        &mut self,
        world: &mut World,
        roster: &mut Roster,
        births: usize,
        pending: &mut [Pending],
        ids: &NewIds<'_>,
    );
}

pub(crate) struct Nursery<K: Kind> {
    /// The dead rows of each chunk that no newborn has taken yet, in ascending order.
    holes: Vec<Padded<Vec<u32>>>,
    /// Pairs of a hole and the living row that will fill it.
    moves: Vec<(u32, u32)>,
    marker: PhantomData<K>,
}

impl<K: Kind> Nursery<K> {
    pub(crate) fn new() -> Self {
        Self { holes: Vec::new(), moves: Vec::new(), marker: PhantomData }
    }
}

impl<K: Kind> AnyNursery for Nursery<K> {
    fn settle(
        &mut self,
        world: &mut World,
        roster: &mut Roster,
        births: usize,
        pending: &mut [Pending],
        ids: &NewIds<'_>,
    ) {
        // Sleepers at home keep their marks by row, and any others must be found again.
        let is_simple = roster.asleep.count() == 0 || roster.is_all_at_home(world);
        let marks = (!is_simple).then(|| Marks::of(roster, world));
        let recyclable = if roster.rows_can_move(world) { roster.home().len } else { 0 };
        let strays = dead_entities(world, roster, recyclable);
        let holes = first_of(&mut self.holes, recyclable.div_ceil(CHUNK));
        each_task("settle", &mut *holes, |chunk, holes| {
            roster
                .dead
                .in_chunk(chunk)
                .for_each(|offset| holes.0.push((chunk * CHUNK + offset) as u32));
            assert!(holes.0.last().is_none_or(|&row| (row as usize) < recyclable));
        });

        let midwife = Midwife { hooks: &Cradle::<K>::of(roster).hooks, ids };
        let rows = HomeRows::<K>::new(world, roster);
        let mut left = births;
        // Within each chunk, which keeps newborns near their parents, and then within groups.
        for pass in passes_with::<K>(pending) {
            for group in [1, BATCHES_PER_TASK] {
                let groups = (pass.batches.par_chunks_mut(group), holes.par_chunks_mut(group));
                // SAFETY: a hole is a row of the home table, as asserted, and in one chunk's list only.
                let fill = |_, (batches, holes)| unsafe { rows.fill(holes, batches, &midwife) };
                left -= reduce_tasks("settle", groups, fill, |a, b| a + b);
            }
        }
        for pass in passes_with::<K>(pending) {
            // SAFETY: a hole is a row of the home table, and no task is running.
            left -= unsafe { rows.fill(holes, &mut pass.batches, &midwife) };
        }

        let holes = holes.iter_mut().flat_map(|holes| holes.0.drain(..));
        let surplus = plan_moves(holes, recyclable, &mut self.moves);
        let table = roster.home().table;
        roster.home_columns().for_each(|column| (column.swap)(world, table, &self.moves));
        dropping_components(world, |world| {
            for row in (recyclable - surplus..recyclable).rev() {
                world.despawn(world.storages().tables[table].entities()[row]);
            }
            strays.into_iter().for_each(|entity| _ = world.despawn(entity));
        });
        let batches = passes_with::<K>(pending).flat_map(|pass| &mut pass.batches);
        let newborns = batches.flat_map(|batch| midwife.deliver(batch, usize::MAX));
        let bundles = newborns.map(|(id, components)| (Is::<K>::new(id), components));
        spawn_rows(world, roster, left, bundles);

        if let Some(marks) = marks {
            return marks.restore(roster, world);
        }
        if roster.asleep.count() > 0 {
            for &(hole, filler) in &self.moves {
                let sleeps = roster.asleep.replace(filler as usize, false);
                roster.asleep.replace(hole as usize, sleeps);
            }
        }
        roster.renumber(world);
    }
}

/// The passes that may have newborns of kind `K`.
fn passes_with<K: Kind>(pending: &mut [Pending]) -> impl Iterator<Item = &mut Pending> {
    pending.iter_mut().filter(|pass| pass.only_kind.is_none_or(|kind| kind == TypeId::of::<K>()))
}

/// The dead from `first_row` on, whose rows no newborn can take.
fn dead_entities(world: &World, roster: &Roster, first_row: usize) -> Vec<Entity> {
    let spans = roster.spans.iter().filter(|span| span.start >= first_row);
    let dead_in = |span: &Span| {
        let (entities, start) = (world.storages().tables[span.table].entities(), span.start);
        roster.dead.among(span.rows()).map(move |row| entities[row - start])
    };
    spans.flat_map(dead_in).collect()
}

/// Plans swaps that take the `holes`, which ascend, to the end of `rows` rows. Gives their number.
fn plan_moves(
    holes: impl DoubleEndedIterator<Item = u32>,
    rows: usize,
    moves: &mut Vec<(u32, u32)>,
) -> usize {
    moves.clear();
    moves.extend(holes.rev().zip((0..rows as u32).rev()));
    moves.len()
}

/// Takes newborns from their batches and gives them ids.
struct Midwife<'a, K> {
    hooks: &'a [BirthHook<K>],
    ids: &'a NewIds<'a>,
}

impl<K: Kind> Midwife<'_, K> {
    /// The last `most` newborns of the batch.
    #[inline]
    fn deliver(
        &self,
        batch: &mut Batch,
        most: usize,
    ) -> impl Iterator<Item = (AgentId, K::Components)> {
        let first_birth = batch.first_birth;
        let (parents, litter) = batch.parents_and_litter::<K>();
        let newborns = litter.drain(litter.len().saturating_sub(most)..);
        newborns.map(move |(ticket, mut newborn)| {
            let (id, parent) = self.ids.of(parents, first_birth, ticket);
            self.hooks.iter().for_each(|hook| hook(&mut newborn, id, parent));
            (id, newborn.into_components())
        })
    }
}

/// The columns of the home table, with the world borrowed for as long as they are used.
pub(crate) struct HomeRows<'w, K: Kind> {
    ids: ColumnPtr<Is<K>>,
    slots: <Slots<K> as Fetch>::Columns,
    _world: &'w World,
}

impl<'w, K: Kind> HomeRows<'w, K> {
    pub(crate) fn new(world: &'w mut World, roster: &Roster) -> Self {
        let uses = &Cradle::<K>::of(roster).uses;
        let table = &world.storages().tables[roster.home().table];
        assert_eq!(table.entity_count() as usize, roster.home().len);
        // SAFETY: the roster and the uses were made for this kind in this world.
        let found = unsafe {
            ColumnPtr::find(table, roster.id_column.id)
                .zip(Slots::<K>::columns(table, &mut uses.iter()))
        };
        let (ids, slots) = found.expect("the home table has all of the kind's columns");
        Self { ids, slots, _world: world }
    }

    /// # Safety
    /// The row is in the table, and no other thread is using it.
    #[inline(always)]
    pub(crate) unsafe fn overwrite(&self, row: usize, id: AgentId, components: K::Components) {
        // SAFETY: the world is borrowed exclusively, and the caller vouches for the row.
        unsafe {
            self.ids.at(row).write(Is::new(id));
            components.overwrite(Slots::<K>::item(self.slots, row));
        }
    }

    /// Moves newborns from `batches` into `holes` until either runs out, and gives their number.
    ///
    /// # Safety
    /// The holes are rows of the table that no other thread is using.
    unsafe fn fill(
        &self,
        holes: &mut [Padded<Vec<u32>>],
        batches: &mut [Batch],
        midwife: &Midwife<'_, K>,
    ) -> usize {
        let (mut batches, mut placed) = (batches.iter_mut().peekable(), 0);
        for Padded(holes) in holes {
            while !holes.is_empty()
                && let Some(batch) = batches.peek_mut()
            {
                let count = holes.len().min(batch.litter_len(TypeId::of::<K>()));
                if count == 0 {
                    batches.next();
                    continue;
                }
                let rows = holes.drain(holes.len() - count..).map(|row| row as usize);
                for (row, (id, components)) in rows.zip(midwife.deliver(batch, count)) {
                    // SAFETY: passed on to the caller.
                    unsafe { self.overwrite(row, id, components) };
                }
                placed += count;
            }
        }
        placed
    }
}
