//! Births that have no parent: the first population, immigrants.

use std::any::TypeId;

use bevy_ecs::system::SystemParam;

use crate::base::{CHUNK, Stream, each_task};
use crate::lifecycle::{BufferSource, PhaseEffects, TaskBuffer};
use crate::storage::Kind;

/// Creates agents of any kind. A phase asks for it as a parameter.
///
/// The new agents join the world at the end of the step, or of the set-up phase. Their ids follow
/// the ids of the newborns that have parents, in the order of the calls.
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
#[doc(alias("create-turtles", "create_agents"))]
#[derive(SystemParam)]
pub struct Spawner<'w> {
    effects: PhaseEffects<'w>,
}

/// The index and the random stream of one agent that [`Spawner::spawn_n`] is creating.
pub struct Newcomer {
    index: usize,
    rng: Stream,
}

impl Newcomer {
    /// Which of the `n` agents this is, from 0. Ids are given in this order.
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
    #[doc(alias("create-turtles", "crt", "create_agents"))]
    pub fn spawn_n<K: Kind>(&mut self, n: usize, create: impl Fn(&mut Newcomer) -> K + Sync) {
        let population = self.effects.population;
        let streams = population.context.next_pass();
        let ranks = population.context.ranks();
        let (kind, own) = (population.store.index_of::<K>(), ranks.own_range(n));
        let Some(first_spawn_index) = population.reserve_spawn_indices(kind, n, own.len()) else {
            return;
        };
        let chunks = own.len().div_ceil(CHUNK);
        let mut buffers = population.take_buffers(BufferSource::Spawner, chunks);
        let fill = |chunk: usize, buffer: &mut TaskBuffer| {
            let indices = own.start + chunk * CHUNK..own.end.min(own.start + (chunk + 1) * CHUNK);
            buffer.spawns_with_room(indices.len()).extend(indices.map(|index| {
                let mut newcomer = Newcomer { index, rng: streams.of(index as u64) };
                ((first_spawn_index + index) as u32, create(&mut newcomer))
            }));
        };
        ranks.in_pass(|| each_task("pass", &mut buffers[..chunks], fill));
        population.add_spawned(TypeId::of::<K>(), buffers);
    }

    /// Creates one agent.
    pub fn spawn<K: Kind>(&mut self, newborn: K) {
        let population = self.effects.population;
        population.context.require_phase();
        population.spawn_one(newborn);
    }
}
