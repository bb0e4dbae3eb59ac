//! Births that have no parent: the first population, immigrants.

use std::any::TypeId;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::system::SystemParam;

use crate::base::{CHUNK, Stream, each_task, fail, lock};
use crate::context::Split;
use crate::lifecycle::{Aftermath, Batch, BufferSource, Pending, Population};
use crate::storage::Kind;

/// Creates agents of any kind. A phase asks for it as a parameter.
///
/// They join the world at the end of the step, or of the set-up phase. Their ids follow those of
/// the newborns that have parents, in the order of the calls.
///
/// ```
/// # use krab::prelude::*;
/// # #[derive(Kind)] struct Ant;
/// fn immigrate(mut spawner: Spawner) {
///     spawner.spawn_n(5, |_| Ant);
/// }
/// # let mut sim = Model::new("colony", |sim, _: &NoParams| {
/// #     sim.agents::<Ant>("ants").setup("hatch", |mut s: Spawner| s.spawn_n(0, |_| Ant));
/// #     sim.phase("immigrate", immigrate);
/// # }).build()?;
/// sim.run(3)?;
/// assert_eq!(sim.inspect(|ants: Census<Ant>| (ants.population(), ants.births()))?, (15, 5));
/// # Ok::<(), krab::Error>(())
/// ```
#[derive(SystemParam)]
pub struct Spawner<'w> {
    books: Aftermath<'w>,
}

/// One of the agents that [`Spawner::spawn_n`] creates.
pub struct Newcomer {
    index: usize,
    rng: Stream,
}

impl Newcomer {
    /// Which of the `n` it is, from 0. Ids are given in this order.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its own random stream.
    #[inline(always)]
    pub fn rng(&mut self) -> &mut Stream {
        &mut self.rng
    }
}

impl Spawner<'_> {
    /// Creates `n` agents in parallel. Counts as a pass.
    pub fn spawn_n<K: Kind>(&mut self, n: usize, create: impl Fn(&mut Newcomer) -> K + Sync) {
        let population = self.books.population;
        let streams = population.context.next_pass();
        let split = population.context.split();
        let own = split.map_or(0..n, |split| split.share_of_count(n));
        let Some(first_ticket) = book::<K>(population, n, own.len()) else { return };
        let chunks = own.len().div_ceil(CHUNK);
        let mut batches = population.take_batches(BufferSource::Spawner, chunks);
        let fill = |chunk: usize, batch: &mut Batch| {
            let indices = own.start + chunk * CHUNK..own.end.min(own.start + (chunk + 1) * CHUNK);
            batch.litter_with_room(indices.len()).extend(indices.map(|index| {
                let mut newcomer = Newcomer { index, rng: streams.of(index as u64) };
                ((first_ticket + index) as u32, create(&mut newcomer))
            }));
        };
        Split::apart(split, || each_task("pass", &mut batches[..chunks], fill));
        let only_kind = Some(TypeId::of::<K>());
        lock(&population.pending).push(Pending {
            origin: BufferSource::Spawner,
            only_kind,
            batches,
        });
    }

    /// Creates one agent.
    pub fn spawn<K: Kind>(&mut self, newborn: K) {
        let population = self.books.population;
        population.context.require_phase();
        // Every rank makes the same calls, and they take turns.
        let turn = population.parentless.load(Relaxed);
        let is_own =
            population.context.split().is_none_or(|split| turn % split.ranks() == split.rank());
        let Some(ticket) = book::<K>(population, 1, is_own.into()) else { return };
        let mut pending = lock(&population.pending);
        let (origin, only_kind) = (BufferSource::Spawner, None);
        let open = pending.pop_if(|last| (last.origin, last.only_kind) == (origin, only_kind));
        let mut open = open.unwrap_or_else(|| Pending {
            origin,
            only_kind,
            batches: population.take_batches(origin, 1),
        });
        open.batches[0].litter_with_room(1).push((ticket as u32, newborn));
        pending.push(open);
    }
}

/// Gives the first ticket of `n` newborns, and makes room for this rank's `own`; `None` if it has none to make.
fn book<K: Kind>(population: &Population, n: usize, own: usize) -> Option<usize> {
    let roster =
        &population.rosters[population.declared::<K>().unwrap_or_else(|error| fail(error))];
    if n == 0 || roster.is_given {
        return None;
    }
    roster.expect_births(own, &population.context.memory).unwrap_or_else(|error| fail(error));
    Some(population.parentless.fetch_add(n, Relaxed)).filter(|_| own > 0)
}
