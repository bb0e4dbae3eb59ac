//! The dense bag grid: who is in each cell, and the ways they meet.

mod lock;
mod lot;
mod pairing;
mod store;

use std::marker::PhantomData;

use bevy_ecs::system::{Res, ResMut, SystemParam};
use krab_core::extend::{context, declare_index, declare_position, member, rows};
use krab_core::{Agents, Builder, Kind, Member};

pub use self::lot::Lot;
pub(crate) use self::lot::draw;
pub use self::pairing::Candidates;
use self::store::BYTES_PER_AGENT;
pub(crate) use self::store::{Bags, prefetch_ahead};
use crate::{Cell, Grid};

/// The agents of kind `K` in each cell, as they were when the phase began. A phase asks for it as
/// a parameter, once [`Fields::bag_grid`](crate::Fields::bag_grid) has declared it.
///
/// The framework rebuilds it, in parallel, whenever it is needed and out of date. Agents meet by
/// [`count`](Self::count) and [`lot`](Self::lot), or one to one by [`pair`](Self::pair).
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Kind)]
/// struct Ant(Cell);
///
/// let mut sim = Model::new("ants", |sim, _: &NoParams| {
///     sim.grid(Edges::Torus).agents::<Ant>("ants").bag_grid::<Ant>();
///     sim.setup("nest", |mut s: Spawner| s.spawn_n(5, |me| Ant(Cell::new(me.index() as i32 % 2, 0))));
/// })
/// .build()?;
/// let ids = |ants: BagGrid<Ant>| ants.members(Cell::new(0, 0)).map(|ant| ant.id().get()).collect::<Vec<_>>();
/// assert_eq!(sim.inspect(ids)?, [0, 2, 4]);
/// # Ok::<(), krab::Error>(())
/// ```
#[derive(SystemParam)]
pub struct BagGrid<'w, K: Kind> {
    agents: Agents<'w, K>,
    stored: Res<'w, BagsOf<K>>,
}

#[derive(bevy_ecs::resource::Resource)]
struct BagsOf<K: Kind>(Bags, PhantomData<K>);

impl<K: Kind> BagGrid<'_, K> {
    /// How many are in `cell`, in constant time.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[inline]
    #[track_caller]
    pub fn count(&self, cell: Cell) -> usize {
        self.bag(cell).len()
    }

    /// Those in `cell`, in order of id.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[inline]
    #[track_caller]
    pub fn members(&self, cell: Cell) -> impl ExactSizeIterator<Item = Member<'_, K>> {
        let id = |row: u32| rows(&self.agents).id(row as usize).expect("bags hold rows that exist");
        self.bag(cell).map(move |row| member(id(row), row))
    }

    #[inline]
    #[track_caller]
    fn bag(&self, cell: Cell) -> impl ExactSizeIterator<Item = u32> {
        let bags = self.bags();
        let Some(index) = bags.grid.index(cell) else { panic!("{}", bags.grid.outside(cell)) };
        bags.rows_in(bags.bag(index))
    }

    #[inline]
    pub(crate) fn bags(&self) -> &Bags {
        &self.stored.0
    }
}

pub(crate) fn declare<K: Kind>(builder: &mut Builder, grid: Grid) {
    let empty = BagsOf::<K>(Bags::new(grid, context(builder)), PhantomData);
    let rebuild =
        |agents: Agents<K, &Cell>, mut bags: ResMut<BagsOf<K>>| bags.0.rebuild(rows(&agents));
    let drop_the_dead =
        |agents: Agents<K>, mut bags: ResMut<BagsOf<K>>| bags.0.drop_the_dead(rows(&agents));
    declare_index::<K, _, _, _>(builder, "bags", empty, BYTES_PER_AGENT, rebuild, drop_the_dead);

    declare_position::<K, Cell>(builder, grid.order());
}
