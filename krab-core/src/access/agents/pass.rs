//! A pass: the one time at which many threads change agents at once.
#![expect(unsafe_code, reason = "tasks change rows of shared columns")]

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator};

use super::Agents;
use super::me::Me;
use super::upcoming::{TURNS_AHEAD, announce};
use crate::base::{CHUNK, Streams, Summable};
use crate::context::Ranks;
use crate::lifecycle::{BufferSource, Population, TaskBuffer};
use crate::storage::{AgentId, Fetch, Kind, KindTable, SharedRows};

/// How many agents ahead a pass over a few agents prefetches. Their rows lie far apart.
const AHEAD: usize = 12;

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
    pass_over(agents.population, agents.kind, agents.rows.share(), tasks, work)
}

fn pass_over<D: Fetch, T>(
    population: &Population,
    kind: usize,
    rows: SharedRows<'_, D>,
    tasks: usize,
    work: impl FnOnce(&PassRows<'_, D>, &mut [TaskBuffer]) -> T,
) -> T {
    let (streams, ranks) = (population.context.next_pass(), population.context.ranks());
    let mut buffers = population.take_buffers(BufferSource::Pass { kind }, tasks);
    let outcome = work(&PassRows { rows, streams, ranks }, &mut buffers[..tasks]);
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
            let mut subtotal = T::Subtotal::default();
            // SAFETY: no other task has this chunk.
            unsafe {
                rows.visit_chunk(
                    chunk,
                    buffer,
                    |_| true,
                    |_, me, item| act(me, item).add_in_chunk(&mut subtotal, sum),
                )
            };
            T::end_chunk(&subtotal, sum);
        })
    })
}

/// A pass over a few agents. `list` gives each task its rows, each with a number that `act` gets.
///
/// # Safety
/// No row is listed twice, whether by one task or by two.
#[inline]
pub(super) unsafe fn pass_over_rows<K: Kind, D: Fetch, T: Summable>(
    agents: &mut Agents<'_, K, D>,
    tasks: usize,
    list: &(dyn Fn(usize, &mut Vec<(u64, u32)>) + Sync),
    act: impl Fn(&mut Me<'_>, D::Item<'_>, u64) -> T + Sync,
) -> T::Total {
    pass_over(agents.population, agents.kind, agents.rows.share_some(), tasks, |rows, buffers| {
        rows.sum_tasks::<_, T>("pass", buffers, |task, buffer, sum| {
            let mut listed = std::mem::take(&mut buffer.scratch);
            listed.clear();
            list(task, &mut listed);
            rows.rows.note_writes(listed.iter().map(|&(_, row)| row));
            listed.iter().take(AHEAD).for_each(|&(_, row)| rows.prefetch(row as usize));
            for (nth, &(number, row)) in listed.iter().enumerate() {
                rows.look_ahead(&listed[nth..]);
                // SAFETY: the caller lists each row once.
                if let Some((mut me, item)) = unsafe { rows.visit(row as usize, buffer) } {
                    act(&mut me, item, number).add_to(sum);
                }
            }
            buffer.scratch = listed;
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

    /// Prefetches for the agents that follow the first of the `listed` rows.
    #[inline(always)]
    fn look_ahead(&self, listed: &[(u64, u32)]) {
        listed.get(AHEAD).inspect(|ahead| self.prefetch(ahead.1 as usize));
        if let Some(soon) = listed.get(..=TURNS_AHEAD[2]) {
            let id = |nth: usize| self.rows.any_id(soon[nth].1 as usize).unwrap_or_default();
            announce(id(0), TURNS_AHEAD.map(id));
        }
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
