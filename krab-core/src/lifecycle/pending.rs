//! Collects the buffers of each pass, and carries out kills and wakes when the phase ends.

use std::any::TypeId;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use bevy_ecs::world::World;
use rayon::prelude::*;

use super::buffer::{BUFFERS_PER_TASK, BufferSource, FilledBuffers, TaskBuffer};
use super::population::Population;
use crate::base::{CHUNK, each_task, fail, lock, reduce_tasks};
use crate::storage::{AgentId, Ids, Kind, KindTable, undeclared_kind};

/// The newborns that wait for the end of the step, and the empty buffers for more.
#[derive(Default)]
pub(super) struct PendingBirths {
    /// The buffers that hold newborns, in the order their passes ran.
    pub(super) filled: Mutex<Vec<FilledBuffers>>,
    /// How many of the newborns have no parent.
    pub(super) parentless: AtomicUsize,
    /// Empty buffers for the passes over each kind.
    spare_for_passes: Vec<Mutex<Vec<Vec<TaskBuffer>>>>,
    spare_for_spawner: Mutex<Vec<Vec<TaskBuffer>>>,
}

impl PendingBirths {
    pub(super) fn add_kind(&mut self) {
        self.spare_for_passes.push(Mutex::default());
    }

    pub(super) fn spare_buffers(&self, source: BufferSource) -> &Mutex<Vec<Vec<TaskBuffer>>> {
        match source {
            BufferSource::Pass { kind } => &self.spare_for_passes[kind],
            BufferSource::Spawner => &self.spare_for_spawner,
        }
    }
}

/// The buffers of passes.
impl Population {
    /// At least `tasks` empty buffers.
    pub(crate) fn take_buffers(&self, source: BufferSource, tasks: usize) -> Vec<TaskBuffer> {
        let mut buffers = lock(self.births.spare_buffers(source)).pop().unwrap_or_default();
        buffers.resize_with(buffers.len().max(tasks), || TaskBuffer::new(self.context.clone()));
        buffers
    }

    /// Ends a pass over `kind`, whose first `tasks` buffers were used. Sets the death and sleep
    /// flags, queues the requests, and keeps the newborns for the end of the step.
    pub(crate) fn end_pass(&self, kind: usize, mut buffers: Vec<TaskBuffer>, tasks: usize) {
        let kind_table = &self.store.kinds()[kind];
        let has_requests = AtomicBool::new(false);
        // The closure also counts all births, and the births of the pass's own kind.
        let drain_buffer = |(all, own): (usize, usize), buffer: &mut TaskBuffer| {
            kind_table.flag_all(&buffer.sleepers, &buffer.deaths);
            buffer.sleepers.clear();
            buffer.deaths.clear();
            for (ours, all) in [
                (&mut buffer.pending_kills, &self.pending_kills),
                (&mut buffer.pending_wakes, &self.pending_wakes),
            ] {
                if !ours.is_empty() {
                    lock(all).append(ours);
                }
            }
            if buffer.has_requests() {
                has_requests.store(true, Relaxed);
            }
            (all + buffer.parents.len(), own + buffer.spawn_count(kind_table.type_id()))
        };
        let groups = buffers[..tasks].par_chunks_mut(BUFFERS_PER_TASK);
        let drain_group = |_, group: &mut [TaskBuffer]| group.iter_mut().fold((0, 0), drain_buffer);
        let (all, own) = reduce_tasks("settle", groups, drain_group, |a, b| (a.0 + b.0, a.1 + b.1));
        if has_requests.into_inner() {
            TaskBuffer::flush_requests(&mut buffers[..tasks], &self.requests, &self.context);
        }
        self.share_head_counts();

        let source = BufferSource::Pass { kind };
        if all == 0 {
            return lock(self.births.spare_buffers(source)).push(buffers);
        }
        if all == own {
            self.reserve_births(kind, own);
        } else {
            self.reserve_births_of_any_kind(&buffers);
        }
        let only_kind = (all == own).then_some(kind_table.type_id());
        lock(&self.births.filled).push(FilledBuffers { source, only_kind, buffers });
    }

    /// Adds `newborns` to the kind's pending births. Fails unless there is memory for them.
    fn reserve_births(&self, kind: usize, newborns: usize) {
        let (kind_table, waiting) = (
            &self.store.kinds()[kind],
            self.counts[kind].pending_births.fetch_add(newborns, Relaxed),
        );
        let population = (kind_table.living() + waiting).saturating_add(newborns);
        kind_table
            .claim_room(population, self.context.memory())
            .unwrap_or_else(|error| fail(error));
    }

    fn reserve_births_of_any_kind(&self, buffers: &[TaskBuffer]) {
        let mut spawns = buffers.iter().flat_map(TaskBuffer::spawn_buffers);
        if let Some((_, unknown)) = spawns.find(|&(kind, _)| self.store.position(kind).is_none()) {
            fail(undeclared_kind(&unknown.kind_name()));
        }
        for (kind, kind_table) in self.store.kinds().iter().enumerate() {
            let births = buffers.iter().map(|buffer| buffer.spawn_count(kind_table.type_id()));
            self.reserve_births(kind, births.sum());
        }
    }

    /// A hash of the newborns that wait, and of their parents, whatever their order.
    pub(crate) fn hash_pending_births(&self) -> u64 {
        let mut filled = lock(&self.births.filled);
        let buffers = filled.iter_mut().flat_map(|pending| &mut pending.buffers);
        buffers.map(TaskBuffer::hash).fold(0, u64::wrapping_add)
    }
}

/// Births without a parent.
impl Population {
    /// Reserves `count` spawn indices for parentless newborns, of which this rank creates `own`.
    /// Returns the first index, or `None` if this rank has no newborn to create.
    pub(crate) fn reserve_spawn_indices(
        &self,
        kind: usize,
        count: usize,
        own: usize,
    ) -> Option<usize> {
        if count == 0 || self.counts[kind].is_loaded {
            return None;
        }
        self.reserve_births(kind, own);
        Some(self.births.parentless.fetch_add(count, Relaxed)).filter(|_| own > 0)
    }

    /// Keeps `buffers`, which hold parentless newborns of one kind, for the end of the step.
    pub(crate) fn add_spawned(&self, kind: TypeId, buffers: Vec<TaskBuffer>) {
        let pending =
            FilledBuffers { source: BufferSource::Spawner, only_kind: Some(kind), buffers };
        lock(&self.births.filled).push(pending);
    }

    /// Adds one parentless newborn.
    pub(crate) fn spawn_one<K: Kind>(&self, newborn: K) {
        let mut newborn = Some(newborn);
        self.spawn_with(self.store.index_of::<K>(), &mut |buffer, spawn_index| {
            buffer
                .spawns_with_room(1)
                .push((spawn_index, newborn.take().expect("it is called once")));
        });
    }

    fn spawn_with(&self, kind: usize, add: &mut dyn FnMut(&mut TaskBuffer, u32)) {
        // Every rank makes the same calls, so the ranks take turns at keeping the newborn.
        let ranks = self.context.ranks();
        let is_own = self.births.parentless.load(Relaxed) % ranks.count() == ranks.rank();
        let Some(spawn_index) = self.reserve_spawn_indices(kind, 1, is_own.into()) else { return };
        let mut filled = lock(&self.births.filled);
        let (source, only_kind) = (BufferSource::Spawner, None);
        let open = filled.pop_if(|last| (last.source, last.only_kind) == (source, only_kind));
        let mut open = open.unwrap_or_else(|| FilledBuffers {
            source,
            only_kind,
            buffers: self.take_buffers(source, 1),
        });
        add(&mut open.buffers[0], spawn_index as u32);
        filled.push(open);
    }
}

/// The end of a phase.
impl Population {
    /// Kills these agents when the phase ends.
    pub(crate) fn kill_later(&self, agents: Vec<AgentId>) {
        lock(&self.pending_kills).extend(agents);
    }

    /// Carries out the phase's `me.kill` and `me.wake` calls, and lists the agents that died in the
    /// phase.
    pub(crate) fn end_phase(world: &mut World) {
        let population = Self::of_mut(world);
        let were_shared = population.share_kills_and_wakes();
        let Self { pending_kills, pending_wakes, store, .. } = population;
        let is_empty =
            |ids: &mut Mutex<Vec<AgentId>>| ids.get_mut().is_ok_and(|ids| ids.is_empty());
        if !(is_empty(pending_kills) && is_empty(pending_wakes))
            || store.kinds_mut().iter_mut().any(KindTable::has_logged_deaths)
        {
            Self::edit(world, |population, world| population.kill_and_wake(world));
        }
        if were_shared {
            Self::of(world).share_head_counts();
        }
    }

    fn kill_and_wake(&mut self, world: &World) {
        let (mut kills, mut wakes) = (lock(&self.pending_kills), lock(&self.pending_wakes));
        for kind_table in self.store.kinds() {
            let ids = kind_table.ids(world);
            each_row(ids, &kills, |row| _ = kind_table.kill(row));
            if kind_table.asleep().count() > 0 {
                each_row(ids, &wakes, |row| _ = kind_table.wake(row));
            }
            kind_table.take_logged_deaths(world, &mut self.deaths);
        }
        kills.clear();
        wakes.clear();
    }

    /// Whether the request handlers have anything to do.
    pub(crate) fn has_pending_work(&self) -> bool {
        self.context.has_pending_work() || !self.deaths.is_empty()
    }

    /// Clears the list of the phase's deaths, once the request handlers have seen it.
    pub(crate) fn clear_deaths(&mut self) {
        self.deaths.clear();
    }
}

/// Calls `visit`, in parallel, with the row of each of `wanted` that is among `ids`.
fn each_row(ids: Ids<'_>, wanted: &[AgentId], visit: impl Fn(usize) + Sync) {
    if !wanted.is_empty() {
        ids.index_in_parallel();
        each_task("settle", wanted.par_chunks(CHUNK), |_, wanted| {
            wanted.iter().filter_map(|&id| ids.find(id)).for_each(&visit);
        });
    }
}
