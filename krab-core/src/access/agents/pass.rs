//! A pass: the one time at which many threads change agents at once.
#![expect(unsafe_code, reason = "tasks change rows of shared columns")]

use super::Agents;
use super::me::Me;
use crate::base::{CHUNK, Streams, Summable, fail, sum_over_ranks};
use crate::context::Split;
use crate::lifecycle::{Batch, BufferSource};
use crate::storage::{AgentId, Fetch, Kind, Rows};

/// Gives the tasks of a pass their agents. Each task must keep to rows of its own.
pub struct Visitor<'a, D: Fetch> {
    rows: &'a Rows<'a, D>,
    streams: Streams,
    /// For the total of the pass.
    pub split: Option<&'a Split>,
}

/// Runs `work` as one pass over `agents`, with a buffer for each of `tasks`.
pub fn pass<K: Kind, D: Fetch, T>(
    agents: &mut Agents<'_, K, D>,
    tasks: usize,
    work: impl FnOnce(&Visitor<'_, D>, &mut [Batch]) -> T,
) -> T {
    let (population, origin) = (agents.population, BufferSource::Pass { kind: agents.kind });
    let visitor = Visitor {
        rows: &agents.rows,
        streams: population.context.next_pass(),
        split: population.context.split(),
    };
    let mut batches = population.take_batches(origin, tasks);
    let outcome = work(&visitor, &mut batches[..tasks]);

    population.end_pass(agents.kind, batches, tasks).unwrap_or_else(|error| fail(error));
    outcome
}

/// A pass in which each task takes one chunk.
#[inline]
pub(crate) fn pass_by_chunks<K: Kind, D: Fetch, T: Summable>(
    agents: &mut Agents<'_, K, D>,
    act: impl Fn(&mut Me<'_>, D::Item<'_>) -> T + Sync,
) -> T::Total {
    // A chunk of sleepers does not even get a task.
    let (chunks, asleep) = (agents.rows.chunk_count(), &agents.rows.roster.asleep);
    let stirring: Option<Vec<usize>> =
        (asleep.count() >= CHUNK).then(|| (0..chunks).filter(|&c| !asleep.fills(c)).collect());
    pass(agents, stirring.as_ref().map_or(chunks, Vec::len), |visitor, batches| {
        sum_over_ranks::<_, T>(visitor.split, "pass", batches, |task, batch, sum| {
            let chunk = stirring.as_ref().map_or(task, |chunks| chunks[task]);
            // SAFETY: no other task has this chunk.
            unsafe {
                visitor.visit_chunk(chunk, batch, |_| true, |_, me, item| act(me, item).add_to(sum))
            };
        })
    })
}

impl<'a, D: Fetch> Visitor<'a, D> {
    #[inline(always)]
    fn me<'b>(&'b self, id: AgentId, row: usize, batch: &'b mut Batch) -> Me<'b> {
        let (rng, roster) = (self.streams.of(id.0), self.rows.roster);
        Me { id, row: row as u32, rng, pass: self.streams.key(), dying: false, batch, roster }
    }

    /// The id in `row`, if that agent is alive and has the components.
    #[inline(always)]
    pub fn id(&self, row: usize) -> Option<AgentId> {
        self.rows.living(row).map(|(_, _, id)| id)
    }

    /// Whether the agent in `row` is alive and asleep.
    #[inline(always)]
    pub fn is_asleep(&self, row: usize) -> bool {
        self.rows.is_asleep(row)
    }

    /// The agent in `row`, if it is awake and has the components.
    ///
    /// # Safety
    /// No other task of the pass touches this row, and this one has not visited it yet.
    #[inline(always)]
    pub unsafe fn visit<'b>(
        &'b self,
        row: usize,
        batch: &'b mut Batch,
    ) -> Option<(Me<'b>, D::Item<'b>)> {
        // SAFETY: passed on to the caller.
        unsafe { self.visit_even_asleep(row, batch) }.filter(|_| !self.is_asleep(row))
    }

    /// The same for an agent that another has chosen, which may be asleep.
    ///
    /// # Safety
    /// As for [`visit`](Self::visit).
    #[inline(always)]
    pub unsafe fn visit_even_asleep<'b>(
        &'b self,
        row: usize,
        batch: &'b mut Batch,
    ) -> Option<(Me<'b>, D::Item<'b>)> {
        let (columns, place, id) = self.rows.living(row)?;
        // SAFETY: the pass borrows the agents mutably, and the caller has the row to itself.
        Some((self.me(id, row, batch), unsafe { D::item(columns, place) }))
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
    pub unsafe fn peek(&self, row: usize) -> Option<(AgentId, D::Read<'_>)> {
        self.rows.get(row)
    }

    /// Visits the waking agents of a chunk whose places in it are `wanted`.
    ///
    /// # Safety
    /// As for [`visit`](Self::visit), for each of those rows.
    #[inline(always)]
    pub unsafe fn visit_chunk(
        &self,
        chunk: usize,
        batch: &mut Batch,
        wanted: impl Fn(usize) -> bool,
        mut act: impl FnMut(usize, &mut Me<'_>, D::Item<'_>),
    ) {
        let visitor = Self { ..*self };
        self.rows.each_living(
            chunk,
            &self.rows.roster.asleep,
            #[inline(always)]
            |columns, place, offset, id| {
                if wanted(offset) {
                    let mut me = visitor.me(id, chunk * CHUNK + offset, batch);
                    // SAFETY: as in `visit`.
                    act(offset, &mut me, unsafe { D::item(columns, place) });
                }
            },
        );
    }
}

/// Changes one agent outside a pass.
pub(crate) fn visit_one<'a, K: Kind, D: Fetch>(
    agents: &'a mut Agents<'_, K, D>,
    row: usize,
) -> Option<D::Item<'a>> {
    let (columns, place, _) = agents.rows.living(row)?;
    // SAFETY: the place is in the table, and the agents stay borrowed mutably.
    Some(unsafe { D::item(columns, place) })
}
