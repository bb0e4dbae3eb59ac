//! A pass: the one time at which many threads change agents at once.
#![expect(unsafe_code, reason = "tasks change rows of shared columns")]

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator};

use super::Agents;
use super::me::Me;
use crate::base::{CHUNK, Streams, Summable};
use crate::context::Ranks;
use crate::lifecycle::{BufferSource, TaskBuffer};
use crate::storage::{AgentId, Fetch, Kind, KindTable, SharedRows};

/// Gives the tasks of a pass their agents. Each task must keep to rows of its own.
pub struct PassRows<'a, D: Fetch> {
    rows: SharedRows<'a, D>,
    streams: Streams,
    ranks: &'a Ranks,
}

/// Runs `work` as one pass over `agents`, with a buffer for each of `tasks`.
pub fn pass<K: Kind, D: Fetch, T>(
    agents: &mut Agents<'_, K, D>,
    tasks: usize,
    work: impl FnOnce(&PassRows<'_, D>, &mut [TaskBuffer]) -> T,
) -> T {
    let (population, kind) = (agents.population, agents.kind);
    let (streams, ranks) = (population.context.next_pass(), population.context.ranks());
    let mut buffers = population.take_buffers(BufferSource::Pass { kind }, tasks);
    let outcome =
        work(&PassRows { rows: agents.rows.share(), streams, ranks }, &mut buffers[..tasks]);
    population.end_pass(kind, buffers, tasks);
    outcome
}

/// A pass in which each task takes one chunk.
#[inline]
pub(super) fn pass_by_chunks<K: Kind, D: Fetch, T: Summable>(
    agents: &mut Agents<'_, K, D>,
    act: impl Fn(&mut Me<'_>, D::Item<'_>) -> T + Sync,
) -> T::Total {
    let awake = awake_chunks(agents.rows.kind_table());
    let tasks = awake.as_ref().map_or(agents.rows.chunk_count(), Vec::len);
    pass(agents, tasks, |rows, buffers| {
        rows.sum_tasks::<_, T>("pass", buffers, |task, buffer, sum| {
            let chunk = awake.as_ref().map_or(task, |chunks| chunks[task]);
            // SAFETY: no other task has this chunk.
            unsafe {
                rows.visit_chunk(chunk, buffer, |_| true, |_, me, item| act(me, item).add_to(sum))
            };
        })
    })
}

/// The chunks in which any agent may be awake, each once; `None` for all chunks. The other chunks
/// need no task.
fn awake_chunks(kind_table: &KindTable) -> Option<Vec<usize>> {
    let (chunks, asleep) = (0..kind_table.chunk_count(), kind_table.asleep());
    (asleep.count() >= CHUNK)
        .then(|| chunks.filter(|&chunk| !asleep.is_chunk_full(chunk)).collect())
}

impl<'a, D: Fetch> PassRows<'a, D> {
    /// Runs the tasks of the pass, each adding to a sum of its own, and gives the total.
    #[inline]
    pub fn sum_tasks<I, T: Summable>(
        &self,
        zone: &'static str,
        tasks: I,
        work: impl Fn(usize, I::Item, &mut T::Sum) + Sync,
    ) -> T::Total
    where
        I: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        self.ranks.sum_tasks::<I, T>(zone, tasks, work)
    }

    #[inline(always)]
    fn me<'b>(&'b self, id: AgentId, row: usize, buffer: &'b mut TaskBuffer) -> Me<'b> {
        let (rng, kind_table) = (self.streams.of(id.0), self.rows.kind_table());
        Me { id, row: row as u32, rng, pass: self.streams.key(), dying: false, buffer, kind_table }
    }

    /// The id in `row`, if that agent is alive and has the components.
    #[inline(always)]
    pub fn id(&self, row: usize) -> Option<AgentId> {
        self.rows.id(row)
    }

    /// Whether the agent in `row` is alive and asleep.
    #[inline(always)]
    pub fn is_asleep(&self, row: usize) -> bool {
        self.rows.is_asleep(row)
    }

    /// The agent in `row`, if it is awake and has the components.
    ///
    /// # Safety
    /// No other task of the pass touches this row, and this task has not visited it yet.
    #[inline(always)]
    pub unsafe fn visit<'b>(
        &'b self,
        row: usize,
        buffer: &'b mut TaskBuffer,
    ) -> Option<(Me<'b>, D::Item<'b>)> {
        // SAFETY: passed on to the caller.
        unsafe { self.visit_even_asleep(row, buffer) }.filter(|_| !self.is_asleep(row))
    }

    /// Like [`visit`](Self::visit), for an agent that another agent has chosen and that may be
    /// asleep.
    ///
    /// # Safety
    /// As for [`visit`](Self::visit).
    #[inline(always)]
    pub unsafe fn visit_even_asleep<'b>(
        &'b self,
        row: usize,
        buffer: &'b mut TaskBuffer,
    ) -> Option<(Me<'b>, D::Item<'b>)> {
        // SAFETY: passed on to the caller.
        let (id, item) = unsafe { self.rows.get_mut(row) }?;
        Some((self.me(id, row, buffer), item))
    }

    /// Asks for the agent in `row` to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        self.rows.prefetch(row);
    }

    /// Reads the agent in `row` without giving it a turn.
    ///
    /// # Safety
    /// Nobody visits this row while the result lives.
    #[inline(always)]
    pub unsafe fn peek(&self, row: usize) -> Option<(AgentId, D::Read<'a>)> {
        // SAFETY: passed on to the caller.
        unsafe { self.rows.get(row) }
    }

    /// Visits the agents of a chunk that are awake, and whose offsets in it are `wanted`.
    ///
    /// # Safety
    /// As for [`visit`](Self::visit), for each of those rows.
    #[inline(always)]
    pub unsafe fn visit_chunk(
        &self,
        chunk: usize,
        buffer: &mut TaskBuffer,
        wanted: impl Fn(usize) -> bool,
        mut act: impl FnMut(usize, &mut Me<'_>, D::Item<'_>),
    ) {
        // A local copy stays in registers.
        let pass = Self { ..*self };
        // SAFETY: passed on to the caller.
        unsafe {
            self.rows.each_awake_mut(
                chunk,
                wanted,
                #[inline(always)]
                |offset, id, item| {
                    act(offset, &mut pass.me(id, chunk * CHUNK + offset, buffer), item)
                },
            );
        }
    }
}
