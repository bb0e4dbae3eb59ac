//! Double-buffered components: agents write new values, while all of them read the values from the
//! start of the phase.

use std::marker::PhantomData;

use bevy_ecs::system::{Res, ResMut, SystemParam};
use rayon::prelude::*;

use super::Agents;
use crate::base::{CHUNK, each_task, grown_to, prefetch};
use crate::storage::{AgentId, Component, Kind, KindTable, Lookup, Member};

/// The component `C` of every `K` as it was when the phase began, for synchronous updates.
///
/// Declare it with [`Builder::double_buffer`](crate::Builder::double_buffer). A phase may ask for a
/// `Past` beside `Agents<K, &mut C>`.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Component, Clone)]
/// struct Token(usize);
///
/// #[derive(Kind)]
/// struct Player(Token);
///
/// fn pass_left(mut players: Agents<Player, &mut Token>, past: Past<Player, Token>) {
///     players.par_each(|me, token| {
///         let right = AgentId::new((me.id().get() + 1) % 3);
///         *token = past.get(right).unwrap().clone();
///     });
/// }
///
/// let mut sim = Model::new("ring", |sim, _: &NoParams| {
///     sim.agents::<Player>("players").double_buffer::<Player, Token>();
///     sim.setup("deal", |mut s: Spawner| s.spawn_n(3, |me| Player(Token(me.index()))));
///     sim.phase("pass_left", pass_left);
/// })
/// .build()?;
/// sim.step()?;
/// let tokens = |all: Agents<Player, &Token>| all.iter().map(|(_, t)| t.0).collect::<Vec<_>>();
/// assert_eq!(sim.inspect(tokens)?, [1, 2, 0]);
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("SimultaneousActivation", "double buffer"))]
#[derive(SystemParam)]
pub struct Past<'w, K: Kind, C: Component> {
    agents: Agents<'w, K>,
    buffer: Res<'w, DoubleBuffer<K, C>>,
}

impl<K: Kind, C: Component> Past<'_, K, C> {
    /// One agent's value; `None` if the agent was dead or not yet born, or is of another kind.
    #[inline]
    pub fn get(&self, agent: impl Lookup) -> Option<&C> {
        self.buffer.by_row.get(self.agents.row_of(agent)?)?.as_ref()
    }

    /// A handle to the agent, by which later look-ups need no search; `None` as for [`get`](Self::get).
    #[inline]
    pub fn find(&self, agent: impl Lookup) -> Option<Member> {
        let row = self.agents.row_of(agent)?;
        self.buffer
            .by_row
            .get(row)?
            .as_ref()
            .map(|_| self.agents.rows.member(agent.agent_id(), row as u32))
    }

    #[inline]
    pub(in crate::access) fn prefetch_value(&self, id: AgentId) {
        self.agents.direct_ids.find(id).inspect(|&row| prefetch(&self.buffer.by_row, row));
    }
}

/// The copy of `C` that [`Past`] reads, by row.
#[derive(bevy_ecs::resource::Resource)]
pub(crate) struct DoubleBuffer<K: Kind, C: Component> {
    by_row: Vec<Option<C>>,
    marker: PhantomData<K>,
}

impl<K: Kind, C: Component + Clone> DoubleBuffer<K, C> {
    pub(crate) fn new() -> Self {
        Self { by_row: Vec::new(), marker: PhantomData }
    }

    /// The system that copies the component.
    pub(crate) fn rebuild(agents: Agents<K, &C>, mut buffer: ResMut<Self>) {
        let copies = grown_to(&mut buffer.by_row, agents.rows.row_count());
        each_task("fill", copies.par_chunks_mut(CHUNK), |chunk, copies| {
            let values = agents.rows.chunk_of::<C>(chunk);
            for (copy, value) in copies.iter_mut().zip(values) {
                match copy {
                    Some(copy) => copy.clone_from(value),
                    None => *copy = Some(value.clone()),
                }
            }
            copies[values.len()..].fill(None);
        });
        buffer.clear_rows(agents.rows.kind_table());
    }

    /// The system that clears the copies of agents that have died since the last rebuild.
    pub(crate) fn drop_the_dead(agents: Agents<K>, mut buffer: ResMut<Self>) {
        buffer.clear_rows(agents.rows.kind_table());
    }

    fn clear_rows(&mut self, kind_table: &KindTable) {
        if kind_table.dead().count() > 0 {
            let chunks = self.by_row[..kind_table.row_count()].par_chunks_mut(CHUNK);
            each_task("clear", chunks, |chunk, copies| {
                kind_table.dead().in_chunk(chunk).for_each(|offset| copies[offset] = None);
            });
        }
    }
}
