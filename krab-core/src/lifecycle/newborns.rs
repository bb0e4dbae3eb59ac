//! Takes a step's newborns out of their buffers, gives them ids, and hands them to their kind's table.

use std::any::TypeId;

use rayon::prelude::*;

use super::buffer::{BUFFERS_PER_TASK, FilledBuffers, TaskBuffer};
use super::numbering::NewIds;
use crate::base::reduce_tasks;
use crate::storage::{AgentId, BirthHook, DeadRows, Kind, KindTable, NewRows, Newborns};

/// The two steps of settling that depend on a kind's type.
#[derive(Clone, Copy)]
pub(super) struct SpawnSteps {
    overwrite: fn(&mut DeadRows<'_>, &mut [TaskBuffer], &NewIds<'_>) -> usize,
    append: fn(NewRows<'_>, usize, &mut dyn Iterator<Item = &mut TaskBuffer>, &NewIds<'_>),
}

impl SpawnSteps {
    pub(super) fn of<K: Kind>() -> Self {
        Self { overwrite: overwrite::<K>, append: append::<K> }
    }
}

/// The newborns of one kind that still wait in the buffers of a step.
pub(super) struct BufferedNewborns<'a> {
    pub(super) steps: SpawnSteps,
    pub(super) count: usize,
    pub(super) pending: &'a mut [FilledBuffers],
    pub(super) ids: &'a NewIds<'a>,
}

impl Newborns for BufferedNewborns<'_> {
    fn overwrite(&mut self, mut rows: DeadRows<'_>) {
        let (kind, overwrite, ids) = (rows.kind_table().type_id(), self.steps.overwrite, self.ids);
        // First within each chunk, which keeps newborns near their parents, and then within groups.
        for pass in passes_with(kind, self.pending) {
            for group in [1, BUFFERS_PER_TASK] {
                let tasks = (pass.buffers.par_chunks_mut(group), rows.groups(group));
                let fill = |_, (buffers, mut rows)| overwrite(&mut rows, buffers, ids);
                self.count -= reduce_tasks("settle", tasks, fill, |a, b| a + b);
            }
        }
        for pass in passes_with(kind, self.pending) {
            self.count -= overwrite(&mut rows, &mut pass.buffers, ids);
        }
    }

    fn append(&mut self, rows: NewRows<'_>) {
        let passes = passes_with(rows.kind_table().type_id(), self.pending);
        (self.steps.append)(
            rows,
            self.count,
            &mut passes.flat_map(|pass| &mut pass.buffers),
            self.ids,
        );
    }
}

/// The buffers of the passes that may have newborns of this kind.
fn passes_with(
    kind: TypeId,
    pending: &mut [FilledBuffers],
) -> impl Iterator<Item = &mut FilledBuffers> {
    pending.iter_mut().filter(move |pass| pass.only_kind.is_none_or(|only| only == kind))
}

/// Moves newborns from `buffers` into `rows` until either runs out, and gives their number.
fn overwrite<K: Kind>(
    rows: &mut DeadRows<'_>,
    buffers: &mut [TaskBuffer],
    ids: &NewIds<'_>,
) -> usize {
    let (assigner, mut placed) = (IdAssigner::<K>::new(rows.kind_table(), ids), 0);
    for buffer in buffers {
        while let count @ 1.. = rows.next_run().min(buffer.spawn_count(TypeId::of::<K>())) {
            rows.overwrite::<K>(count, assigner.take(buffer, count));
            placed += count;
        }
    }
    placed
}

fn append<K: Kind>(
    rows: NewRows<'_>,
    count: usize,
    buffers: &mut dyn Iterator<Item = &mut TaskBuffer>,
    ids: &NewIds<'_>,
) {
    let assigner = IdAssigner::<K>::new(rows.kind_table(), ids);
    rows.spawn::<K>(count, buffers.flat_map(|buffer| assigner.take(buffer, usize::MAX)));
}

/// Gives newborns their ids, and calls the birth hooks.
struct IdAssigner<'a, K> {
    hooks: &'a [BirthHook<K>],
    ids: &'a NewIds<'a>,
}

impl<'a, K: Kind> IdAssigner<'a, K> {
    fn new(kind_table: &'a KindTable, ids: &'a NewIds<'a>) -> Self {
        Self { hooks: kind_table.birth_hooks(), ids }
    }

    /// Takes up to `most` newborns from the end of `buffer`.
    #[inline]
    fn take(
        &self,
        buffer: &mut TaskBuffer,
        most: usize,
    ) -> impl Iterator<Item = (AgentId, K::Components)> {
        let first_birth = buffer.first_birth;
        let (parents, spawns) = buffer.parents_and_spawns::<K>();
        let newborns = spawns.drain(spawns.len().saturating_sub(most)..);
        newborns.map(move |(spawn_index, mut newborn)| {
            let (id, parent) = self.ids.of(parents, first_birth, spawn_index);
            self.hooks.iter().for_each(|hook| hook(&mut newborn, id, parent));
            (id, newborn.into_components())
        })
    }
}
