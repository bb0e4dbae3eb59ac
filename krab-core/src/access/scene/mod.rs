//! Agents that act one at a time, each seeing at once what the others have done.

mod components;
mod indexes;
mod ops;
mod param;
mod turn_order;
mod turns;

use std::marker::PhantomData;

pub(crate) use self::indexes::IndexSlot;
use self::indexes::SceneIndexes;
pub use self::indexes::{IncrementalIndex, incremental_index};
use self::turn_order::TurnOrder;
use crate::context::Context;
use crate::lifecycle::{KindCounts, RequestQueues};
use crate::storage::{AgentId, DirectAccess, Directory};

/// Sequential activation: access to all agents, for rules in which they act one at a time. A phase
/// or an event's handler asks for it as a parameter, in place of [`Agents`](crate::Agents),
/// `Spawner` and the spaces.
///
/// Every change takes effect at once, also in the spaces that the scene shows. A scene runs on one
/// thread, so prefer a parallel pass for rules that allow one.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Component)]
/// struct Energy(u32);
///
/// #[derive(Kind)]
/// struct Fox(Cell, Energy);
///
/// #[derive(Kind)]
/// struct Hare(Cell);
///
/// fn hunt(mut scene: Scene) {
///     scene.each_shuffled::<Fox>(|scene, me, rng| {
///         let den = Cell::new(3, 3);
///         scene.move_to(me, den);
///         if let Some(hare) = scene.bag_grid::<Hare>().random_member(den, rng) {
///             scene.kill(hare);
///             scene.write::<Energy>(me).0 += 1;
///         }
///     });
/// }
///
/// let mut sim = Model::new("hunt", |sim, _: &NoParams| {
///     sim.grid(Edges::Torus).agents::<Fox>("foxes").agents::<Hare>("hares").bag_grid::<Hare>();
///     sim.phase("hunt", hunt).setup("populate", |mut spawner: Spawner| {
///         spawner.spawn_n(5, |_| Fox(Cell::new(0, 0), Energy(0)));
///         spawner.spawn_n(2, |_| Hare(Cell::new(3, 3)));
///     });
/// })
/// .build()?;
/// sim.step()?;
/// assert_eq!(sim.inspect(|foxes: Agents<Fox, &Energy>| foxes.count(|fed| fed.0 == 1))?, 2);
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("sequential activation", "RandomActivation", "shuffle_do", "ask"))]
pub struct Scene<'w> {
    agents: DirectAccess<'w>,
    counts: &'w mut [KindCounts],
    requests: &'w RequestQueues,
    context: &'w Context,
    indexes: &'w mut SceneIndexes,
    spare_order: &'w mut Option<Box<TurnOrder>>,
    /// The agent whose turn it is, which is the parent of any newborn.
    acting: Option<AgentId>,
    /// Whether any agent has died or fallen asleep, so that its turn may have to be skipped.
    may_skip_turns: bool,
    /// Keeps the scene on one thread.
    not_send_or_sync: PhantomData<*const ()>,
}

/// What scenes keep from one phase to the next. Only a scene's parameter accesses it from a system.
#[derive(bevy_ecs::resource::Resource, Default)]
pub(crate) struct SceneState {
    /// Created when the first scene runs.
    directory: Option<Box<Directory>>,
    pub(crate) indexes: SceneIndexes,
    spare_order: Option<Box<TurnOrder>>,
}
