//! Agents that act one at a time, each seeing at once what the others have done.

mod components;
mod full;
mod incremental;
mod indexes;
mod lent_indexes;
mod ops;
mod param;
mod primitives;
mod random_agent;
mod turn_order;
mod turns;

use std::any::Any;
use std::marker::PhantomData;

pub use self::full::FullAccess;
pub use self::incremental::IncrementalIndex;
pub(crate) use self::indexes::IndexSlot;
pub(super) use self::indexes::SceneIndexes;
pub(super) use self::lent_indexes::LentIndex;
pub(super) use self::primitives::{Primitives, fail_not_alive, unless_indexed};
pub use self::primitives::{SceneAccess, incremental_index};
pub(super) use self::random_agent::{AgentList, AgentLists};
use self::turn_order::TurnOrder;
use crate::storage::Directory;

/// Sequential activation: access to all agents, for rules in which they act one at a time. A phase
/// or an event's handler asks for it as a parameter, in place of [`Agents`](crate::Agents),
/// `Spawner` and the spaces.
///
/// Every change takes effect at once, also in the spaces that the scene shows. A scene runs on one
/// thread, except in its *parallel rounds*: [`par_each_shuffled`](Self::par_each_shuffled) and
/// [`par_each_with_partners`](Self::par_each_with_partners). There each agent gets a
/// [`Turn`](crate::Turn), which is a scene that is limited to part of the world.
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
pub struct Scene<'w, A = FullAccess<'w>> {
    pub(super) access: A,
    /// Keeps the scene on one thread.
    not_send_or_sync: PhantomData<*const &'w ()>,
}

impl<A> Scene<'_, A> {
    #[inline]
    pub(super) fn new(access: A) -> Self {
        Self { access, not_send_or_sync: PhantomData }
    }
}

/// What scenes keep from one phase to the next. Only a scene's parameter accesses it from a system.
#[derive(bevy_ecs::resource::Resource, Default)]
pub(crate) struct SceneState {
    /// Created when the first scene runs.
    directory: Option<Box<Directory>>,
    pub(crate) indexes: SceneIndexes,
    spare_order: Option<Box<TurnOrder>>,
    agent_lists: AgentLists,
    /// The buffers of parallel rounds.
    spare_buffers: Option<Box<dyn Any + Send + Sync>>,
}
