//! Agents that act one at a time, each seeing at once what the others have done.

mod components;
mod indexes;
mod ops;
mod param;
mod turn_order;
mod turns;

use bevy_ecs::storage::Tables;

use self::indexes::{Audience, Following};
pub use self::indexes::{Follower, declare_follower, follower};
use self::turn_order::Lineup;
use crate::lifecycle::Population;
use crate::storage::{AgentId, Directory};

/// All agents, for rules in which they act one at a time. A phase or an event's handler asks for
/// it as a parameter, in place of [`Agents`](crate::Agents), `Spawner` and the spaces.
///
/// Every change holds at once, also in the spaces that the scene shows. It runs on one thread, so
/// prefer a parallel pass for rules that allow one.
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
pub struct Scene<'w> {
    pub(crate) population: &'w mut Population,
    directory: &'w mut Directory,
    tables: &'w Tables,
    /// Whose turn it is, and so the parent of any newborn.
    acting: Option<AgentId>,
    /// Whether anyone has died or fallen asleep, and so may have to be passed over.
    has_dropouts: bool,
}

/// What scenes keep from one phase to the next.
#[derive(Default)]
pub(crate) struct Stage {
    followers: Vec<Following>,
    /// One for each kind, in the order of the rosters.
    audiences: Vec<Audience>,
    spare_lineup: Option<Box<Lineup>>,
}
