//! The bag grid, in which a cell holds any number of agents. A bag is the set of agents in one
//! cell.
//!
//! `store` and `lock` build the bags for passes, and `live` and `nodes` keep them for scenes. `lot`, `pairing`
//! and `claim` let the agents that share a cell interact.

mod claim;
mod halo;
mod live;
mod lock;
mod lot;
mod nodes;
mod pairing;
mod primitives;
mod store;

use std::marker::PhantomData;

use bevy_ecs::system::{Res, ResMut, SystemParam};
use krab_core::plugin::agents::{GHOST_ROW, rows};
use krab_core::plugin::random::below;
use krab_core::plugin::space::{
    context, declare_incremental_index, declare_index, declare_row_order,
};
use krab_core::{Agents, Builder, Kind, Member};
use rand::Rng;

use self::halo::GhostAgent;
pub use self::live::LiveBags;
pub use self::lot::Lot;
pub use self::pairing::Candidates;
use self::store::{BYTES_PER_AGENT, Bag, Bags};
use super::geometry::{Cell, Grid, Neighbourhood};

/// A grid with a bag in each cell: the set of agents of kind `K` that were there when the phase
/// began. A phase asks for it as a parameter, once [`Fields::bag_grid`](crate::Fields::bag_grid)
/// has declared it.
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
#[doc(alias("MultiGrid", "SparseGrid2D", "DenseGrid2D"))]
pub struct BagGrid<'w, K: Kind> {
    agents: Agents<'w, K>,
    stored: Res<'w, BagsOf<K>>,
}

#[derive(bevy_ecs::resource::Resource)]
struct BagsOf<K: Kind>(Bags, PhantomData<K>);

/// The agents in one cell.
#[derive(Clone, Copy)]
enum Contents<'a> {
    Own(Bag),
    /// The cell belongs to another rank.
    Ghosts(&'a [GhostAgent]),
}

impl<K: Kind> BagGrid<'_, K> {
    /// How many agents are in `cell`, in constant time.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[doc(alias = "numObjectsAtLocation")]
    #[inline]
    #[track_caller]
    pub fn count(&self, cell: Cell) -> usize {
        self.len(self.contents(cell))
    }

    /// The agents in `cell`, in order of id.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[doc(alias("turtles-here", "turtles-on", "get_cell_list_contents", "getObjectsAtLocation"))]
    #[inline]
    #[track_caller]
    pub fn members(&self, cell: Cell) -> impl ExactSizeIterator<Item = Member> {
        let contents = self.contents(cell);
        (0..self.len(contents)).map(move |nth| self.member(contents, nth))
    }

    /// Any one of the agents in `cell`, each with the same chance, in constant time.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[inline]
    #[track_caller]
    pub fn random_member(&self, cell: Cell, rng: &mut impl Rng) -> Option<Member> {
        let contents = self.contents(cell);
        let count = Some(self.len(contents)).filter(|&count| count > 0)?;
        Some(self.member(contents, below(rng, count)))
    }

    /// The agents in the cells around `cell`: cell by cell in the order of [`Grid::neighbours`], and then by
    /// id. For those in `cell` too, chain its [`members`](Self::members).
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[doc(alias("neighbors", "get_neighbors", "getMooreNeighbors"))]
    #[inline]
    #[track_caller]
    pub fn neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = Member> {
        self.bags().band.grid.neighbours(cell, shape).flat_map(|cell| self.members(cell))
    }

    /// How many [`neighbours`](Self::neighbours) there are, without visiting them.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[doc(alias = "count_neighbors")]
    #[inline]
    #[track_caller]
    pub fn count_neighbours(&self, cell: Cell, shape: Neighbourhood) -> usize {
        self.bags().band.grid.neighbours(cell, shape).map(|cell| self.count(cell)).sum()
    }

    /// The cells around `cell` that have no agent of this kind, in the order of [`Grid::neighbours`].
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[doc(alias("empty_neighbors", "empties"))]
    #[inline]
    #[track_caller]
    pub fn empty_neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = Cell> {
        self.bags().band.grid.neighbours(cell, shape).filter(|&cell| self.count(cell) == 0)
    }

    #[inline]
    fn len(&self, contents: Contents<'_>) -> usize {
        match contents {
            Contents::Own(bag) => self.bags().rows_in(bag).len(),
            Contents::Ghosts(all) => all.len(),
        }
    }

    #[inline]
    fn member(&self, contents: Contents<'_>, nth: usize) -> Member {
        let rows = rows(&self.agents);
        match contents {
            Contents::Own(bag) => {
                let row = self.bags().nth_row(bag, nth);
                rows.member(rows.id(row as usize).expect("bags hold rows that exist"), row)
            }
            Contents::Ghosts(all) => rows.member(all[nth].2, GHOST_ROW),
        }
    }

    #[inline]
    #[track_caller]
    fn contents(&self, cell: Cell) -> Contents<'_> {
        let bags = self.bags();
        if bags.band.contains(cell) {
            return Contents::Own(bags.bag(cell));
        }
        bags.band.grid.check(cell);
        Contents::Ghosts(bags.halo.agents_in(cell))
    }

    #[inline]
    fn bags(&self) -> &Bags {
        &self.stored.0
    }
}

pub(crate) fn declare_bags<K: Kind>(builder: &mut Builder, grid: Grid) {
    let empty = BagsOf::<K>(Bags::new(grid, context(builder)), PhantomData);
    let rebuild =
        |agents: Agents<K, &Cell>, mut bags: ResMut<BagsOf<K>>| bags.0.rebuild(rows(&agents));
    let remove_dead =
        |agents: Agents<K>, mut bags: ResMut<BagsOf<K>>| bags.0.remove_dead(rows(&agents));
    declare_index::<K, _, _, _>(builder, "bags", empty, BYTES_PER_AGENT, rebuild, remove_dead);
    declare_incremental_index(builder, LiveBags::<K>::new(grid, context(builder)));
    declare_row_order::<K, Cell>(builder, grid.row_order_key());
}
