//! Parallel rounds: agents act one at a time, and turns that cannot affect each other run at once.
//!
//! A round is a series of *batches*. The tasks of one batch run in parallel and touch different agents.
//! `tiles` ensures that by distance, and `reservations` by having each turn name its partners first.
//! `limits` then holds each turn to what it declared. docs/architecture.md explains the method.

mod batch;
mod bursts;
mod choice;
mod conflicts;
mod limits;
mod packed;
mod partners;
mod positions;
mod random_agent;
mod reservations;
mod rules;
mod runner;
mod shareable;
mod tiles;
mod tiling;
mod turn;
mod turn_list;
mod window;

pub use self::choice::ReadAccess;
pub use self::limits::TurnLimits;
pub use self::partners::Partners;
use self::rules::ModelRules;
pub use self::shareable::{PrefetchStage, Shareable};
pub use self::turn::{Turn, TurnAccess};
use super::reach::Reach;
use super::scene::Scene;
use crate::base::Stream;
use crate::storage::{Kinds, Member};

impl Scene<'_> {
    /// A parallel round in space: like [`each_shuffled`](Self::each_shuffled), on every core.
    ///
    /// The result is exactly that of one agent acting after another, in a random order that does not
    /// depend on threads. In return, a turn may touch only the agents and places within its `reach`.
    /// Touching anything else ends the run with an error. The reach must cover a move and a look
    /// after it together.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// #[derive(Kind)]
    /// struct Pebble(Cell);
    ///
    /// fn roll(mut scene: Scene, grid: Res<Grid>) {
    ///     scene.par_each_shuffled::<Pebble>(grid.reach(1), |scene, me, rng| {
    ///         let beach = scene.occupancy::<Pebble>();
    ///         if let Some(gap) = beach.empty_neighbours(*scene.read(me), Moore(1)).random_one(rng) {
    ///             scene.move_to(me, gap);
    ///         }
    ///     });
    /// }
    ///
    /// let mut sim = Model::new("beach", |sim, _: &NoParams| {
    ///     sim.grid(Edges::Torus).agents::<Pebble>("pebbles").occupancy::<Pebble>().phase("roll", roll);
    ///     sim.setup("drop", |mut spawner: Spawner| spawner.spawn(Pebble(Cell::new(5, 5))));
    /// })
    /// .build()?;
    /// sim.step()?;
    /// assert!(sim.inspect(|beach: Occupancy<Pebble>| beach.is_empty(Cell::new(5, 5)))?);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[doc(alias("shuffle_do", "RandomActivation", "ask", "parallel round"))]
    #[inline]
    pub fn par_each_shuffled<Ks: Kinds>(
        &mut self,
        reach: Reach,
        act: impl Fn(&mut Turn<'_>, Member, &mut Stream) + Sync,
    ) {
        self.par_each_shuffled_with::<Ks, ()>(
            reach,
            (),
            #[inline(always)]
            |turn, me, rng, ()| act(turn, me, rng),
        );
    }

    /// Like [`par_each_shuffled`](Self::par_each_shuffled), for turns that also write layers, networks
    /// or logs, or schedule events. `act` gets a view of each thing in `shared`, with the methods for single
    /// cells, edges, rows and events.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Kind)] struct Goat(Cell);
    /// # #[derive(Data, Default)] struct Grass(u32);
    /// # #[derive(Data)] struct Meal(u32);
    /// fn graze(mut scene: Scene, grid: Res<Grid>, mut grass: ResMut<Layer<Grass>>, mut meals: Log<Meal>) {
    ///     let shared = (&mut grass, &mut meals);
    ///     scene.par_each_shuffled_with::<Goat, _>(grid.reach(0), shared, |scene, me, _, (grass, meals)| {
    ///         let here = *scene.read::<Cell>(me);
    ///         meals.push(Meal(std::mem::take(&mut grass[here].0)));
    ///     });
    /// }
    /// ```
    #[inline]
    pub fn par_each_shuffled_with<Ks: Kinds, S: Shareable>(
        &mut self,
        reach: Reach,
        shared: S,
        act: impl Fn(&mut Turn<'_>, Member, &mut Stream, &mut S::View<'_>) + Sync,
    ) {
        let kinds = self.access.agents.store().indices_of::<Ks>();
        let mut rules = ModelRules::new(
            shared,
            |_, _, _, _| (),
            #[inline(always)]
            |turn, me, rng, view, ()| act(turn, me, rng, view),
        );
        tiles::take_turns(&mut self.access, kinds, reach, &mut rules);
    }

    /// A parallel round with chosen partners, at any distance: neighbours on a network, members of a
    /// group, agents nearby, or anyone at all.
    ///
    /// A turn has two parts. `choose` may read any agent, and returns the [`Partners`]. `act` may then
    /// read and change the agent and those partners, and link or unlink among them. Touching any other
    /// agent ends the run with an error, and so does moving, spawning or killing an agent that is in a space.
    ///
    /// The result is exactly that of one agent choosing and acting after another, in a random order that
    /// does not depend on threads. `choose` is called again, with the same draws, if an earlier turn may
    /// have changed what it read, so it must have no effects of its own. `shared` is as for
    /// [`par_each_shuffled_with`](Self::par_each_shuffled_with), without layers. Give `()` for nothing.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// #[derive(Component)]
    /// struct Wealth(f64);
    ///
    /// #[derive(Kind)]
    /// struct Trader(Wealth);
    ///
    /// fn trade(mut scene: Scene) {
    ///     scene.par_each_with_partners::<Trader, _, _>(
    ///         (),
    ///         |scene, me, rng, ()| scene.random_agent::<Trader>(rng).filter(|&other| other != me.id()),
    ///         |scene, me, _, (), other| {
    ///             let Some(other) = other else { return };
    ///             let (mine, theirs) = scene.write_pair::<Wealth>(me, other);
    ///             (mine.0, theirs.0) = (mine.0 / 2.0, theirs.0 + mine.0 / 2.0);
    ///         },
    ///     );
    /// }
    ///
    /// let mut sim = Model::new("market", |sim, _: &NoParams| {
    ///     sim.agents::<Trader>("traders").phase("trade", trade);
    ///     sim.setup("endow", |mut spawner: Spawner| spawner.spawn_n(100, |_| Trader(Wealth(1.0))));
    /// })
    /// .build()?;
    /// sim.step()?;
    /// assert_eq!(sim.inspect(|all: Agents<Trader, &Wealth>| all.sum(|wealth| wealth.0))?, 100.0);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[doc(alias("pairwise", "parallel round"))]
    #[inline]
    pub fn par_each_with_partners<Ks: Kinds, S: Shareable, P: Partners>(
        &mut self,
        shared: S,
        choose: impl Fn(&Scene<'_, ReadAccess<'_>>, Member, &mut Stream, &S::View<'_>) -> P + Sync,
        act: impl Fn(&mut Turn<'_>, Member, &mut Stream, &mut S::View<'_>, P) + Sync,
    ) {
        let kinds = self.access.agents.store().indices_of::<Ks>();
        reservations::take_turns(
            &mut self.access,
            kinds,
            &mut ModelRules::new(shared, choose, act),
        );
    }
}
