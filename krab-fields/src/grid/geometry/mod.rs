//! The geometry of a grid: cells, neighbourhoods, distances and paths. It also has the containers
//! keyed by cell that the other grid folders share.

mod band;
mod cell_map;
mod cell_table;
mod neighbourhood;
mod neighbours;
mod paths;
mod placement;
mod reach;
mod segments;

use std::fmt;

use krab_core::plugin::errors::fail;
use krab_core::plugin::front_end::MAX_DIM;
use krab_core::plugin::memory::{FixedMap, Memory};
use krab_core::plugin::random::below;
use krab_core::plugin::space::Placement;
use krab_core::{AgentId, Component, Constant, Error, ErrorKind};
use rand::Rng;

pub(crate) use self::band::cut_by_rows;
pub(super) use self::band::{Band, halo_rows, halo_width, rows_for_halos};
pub(super) use self::cell_map::CellMap;
pub(super) use self::cell_table::CellTable;
pub use self::neighbourhood::Neighbourhood;
pub(super) use self::reach::{require_within, require_within_limits};
pub(super) use self::segments::{Segment, Segments};
use crate::base::{Edges, misuse};

/// The most cells that a dense layer can have: a little over 63,000 by 63,000.
pub const MAX_CELLS: u64 = 4_000_000_000;

/// A dense array of all cells may take this many bytes, plus `ARRAY_BYTES_PER_AGENT` for each
/// agent. A grid that needs more uses a hash table.
const ARRAY_BYTES: u64 = 1 << 22;
const ARRAY_BYTES_PER_AGENT: u64 = 1024;

/// A place on a [`Grid`]. As a component, it is where the agent is.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[placement(Placement::of::<Self>())]
#[doc(alias("patch", "Int2D", "pxcor", "pycor"))]
pub struct Cell {
    /// The column, from 0.
    pub x: i32,
    /// The row, from 0.
    pub y: i32,
}

impl Cell {
    /// The cell in column `x` and row `y`.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "({}, {})", self.x, self.y)
    }
}

/// The size and edges of a world of cells. Read it as `Res<Grid>`.
///
/// ```
/// # use krab::prelude::*;
/// let corner = Cell::new(7, 5);
/// assert_eq!(Grid::new(8, 6, Edges::Torus).shift(corner, 1, 1), Some(Cell::new(0, 0)));
/// assert_eq!(Grid::new(8, 6, Edges::Bounded).shift(corner, 1, 1), None);
/// ```
#[derive(Constant, Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias("Grid2D", "OrthogonalMooreGrid", "OrthogonalVonNeumannGrid"))]
pub struct Grid {
    width: u32,
    height: u32,
    edges: Edges,
}

impl Grid {
    /// A grid of `width` columns and `height` rows.
    ///
    /// # Panics
    /// If a side is 0 or above a billion.
    #[track_caller]
    pub fn new(width: u32, height: u32, edges: Edges) -> Self {
        let fits = |side| (1..=MAX_DIM).contains(&side);
        assert!(
            fits(width) && fits(height),
            "a grid cannot be {width} by {height}; give sides from 1 to {MAX_DIM}"
        );
        Self { width, height, edges }
    }

    /// How many columns it has.
    #[doc(alias = "world-width")]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// How many rows it has.
    #[doc(alias = "world-height")]
    pub fn height(&self) -> u32 {
        self.height
    }

    /// What lies beyond its edges.
    pub fn edges(&self) -> Edges {
        self.edges
    }

    /// Whether `cell` is one of its cells.
    #[doc(alias = "out_of_bounds")]
    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        ((cell.x as u32) < self.width) & ((cell.y as u32) < self.height)
    }

    /// The cell `dx` columns and `dy` rows from `cell`; `None` beyond an edge that does not wrap.
    #[doc(alias("patch-at", "torus_adj"))]
    #[inline]
    pub fn shift(&self, cell: Cell, dx: i32, dy: i32) -> Option<Cell> {
        // A sum that overflows is negative here, as no side reaches 2^31.
        let moved = Cell::new(cell.x.wrapping_add(dx), cell.y.wrapping_add(dy));
        if self.contains(moved) {
            Some(moved)
        } else {
            self.wrap(i64::from(cell.x) + i64::from(dx), i64::from(cell.y) + i64::from(dy))
        }
    }

    #[cold]
    fn wrap(self, x: i64, y: i64) -> Option<Cell> {
        let wrap = |place: i64, side: u32, axis| {
            let exists = self.edges.wraps(axis) || (0..side.into()).contains(&place);
            exists.then(|| place.rem_euclid(side.into()) as i32)
        };
        Some(Cell::new(wrap(x, self.width, 0)?, wrap(y, self.height, 1)?))
    }

    /// Any cell, each with the same chance.
    #[doc(alias("select_random_cell", "random-pxcor", "random-pycor"))]
    #[inline]
    pub fn random_cell(&self, rng: &mut impl Rng) -> Cell {
        let mut pick = |side| take_below(&mut rng.next_u64(), side) as i32;
        Cell::new(pick(self.width), pick(self.height))
    }

    /// `count` different cells, in random order: for placing agents that cannot share one.
    ///
    /// If the grid has fewer cells, the run ends with an error.
    pub fn random_cells(&self, count: usize, rng: &mut impl Rng) -> Vec<Cell> {
        let (Self { width, height, .. }, cells) = (self, self.cell_count() as usize);
        if count > cells {
            let message = format!(
                "{count} agents do not fit {width} by {height} cells, one to a cell; use fewer \
                 agents or a larger world"
            );
            fail(Error::new(ErrorKind::Input, message));
        }
        let mut picked = Vec::new();
        if picked.try_reserve_exact(count).is_err() {
            let message = format!("not enough memory to list {count} cells; use fewer agents");
            fail(Error::new(ErrorKind::Capacity, message));
        }
        if count > cells / 8 {
            picked.extend(self.cells());
            return pick(picked, count, rng);
        }
        let (mut seen, tries) =
            (FixedMap::default(), std::iter::repeat_with(|| self.random_cell(rng)));
        picked.extend(tries.filter(|&cell| seen.insert(cell, ()).is_none()).take(count));
        picked
    }

    /// Like [`random_cells`](Self::random_cells), among the cells that `test` holds for. It tests
    /// every cell.
    pub fn random_cells_where(
        &self,
        count: usize,
        test: impl Fn(Cell) -> bool,
        rng: &mut impl Rng,
    ) -> Vec<Cell> {
        let fitting: Vec<_> = self.cells().filter(|&cell| test(cell)).collect();
        if count > fitting.len() {
            let message = format!(
                "{count} agents do not fit the {} cells that are open to them; use fewer agents",
                fitting.len()
            );
            fail(Error::new(ErrorKind::Input, message));
        }
        pick(fitting, count, rng)
    }

    /// All its cells, row by row.
    #[doc(alias("all_cells", "coord_iter"))]
    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let (width, height) = (self.width as i32, self.height as i32);
        (0..height).flat_map(move |y| (0..width).map(move |x| Cell::new(x, y)))
    }

    /// Any cell at most `radius` columns and rows from `cell`, itself included, each with the same chance.
    #[inline]
    pub fn random_nearby(&self, cell: Cell, radius: u16, rng: &mut impl Rng) -> Cell {
        let (mut bits, reach) = (rng.next_u64(), i32::from(radius));
        let inside = |place: i32, side: u32| (place >= reach) & (place < side as i32 - reach);
        if !(inside(cell.x, self.width) & inside(cell.y, self.height)) {
            return self.nearby_at_edge(cell, reach, bits);
        }
        let mut pick = |place| place - reach + take_below(&mut bits, 2 * reach as u32 + 1) as i32;
        Cell::new(pick(cell.x), pick(cell.y))
    }

    #[cold]
    fn nearby_at_edge(self, cell: Cell, reach: i32, mut bits: u64) -> Cell {
        self.check(cell);
        let mut pick = |place: i32, side: u32, axis| {
            let (first, last) = match self.edges.wraps(axis) {
                false => ((place - reach).max(0), (place + reach).min(side as i32 - 1)),
                true => (place - reach, place + reach),
            };
            let choices = side.min((last - first + 1) as u32);
            (first + take_below(&mut bits, choices) as i32).rem_euclid(side as i32)
        };
        Cell::new(pick(cell.x, self.width, 0), pick(cell.y, self.height, 1))
    }

    /// How many cells it has.
    #[inline]
    pub fn cell_count(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Whether to keep this many `agents` in an array of all cells, at `bytes_each` per cell, and
    /// not in a hash table.
    pub(crate) fn should_be_dense(&self, agents: usize, bytes_each: usize) -> bool {
        let affordable = ARRAY_BYTES + ARRAY_BYTES_PER_AGENT * agents as u64;
        self.cell_count() <= MAX_CELLS.min(affordable / bytes_each as u64)
    }

    /// Panics if `cell` is outside.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn check(&self, cell: Cell) {
        #[cold]
        #[track_caller]
        fn outside(grid: Grid, cell: Cell) -> ! {
            panic!("{}", grid.outside_message(cell))
        }
        if !self.contains(cell) {
            outside(*self, cell);
        }
    }

    /// The cell at this index of a dense array.
    pub(crate) fn cell_at(&self, index: usize) -> Cell {
        Cell::new((index % self.width as usize) as i32, (index / self.width as usize) as i32)
    }

    /// The cell's index in a dense array, which runs row by row.
    #[inline(always)]
    pub(crate) fn index(&self, cell: Cell) -> Option<usize> {
        self.contains(cell).then(|| cell.y as usize * self.width as usize + cell.x as usize)
    }

    /// Like [`index`](Self::index), but gives an arbitrary number for a cell outside the grid.
    #[inline(always)]
    pub(crate) fn index_unchecked(&self, cell: Cell) -> u32 {
        (cell.y as u32).wrapping_mul(self.width).wrapping_add(cell.x as u32)
    }

    /// A key that sorts cells row by row, and spreads them over all of `u32`.
    pub(crate) fn row_order_key(self) -> impl Fn(&Cell) -> u32 + Clone {
        let scale = u64::MAX / self.cell_count();
        move |&cell| ((self.index(cell).unwrap_or(0) as u64 * scale) >> 32) as u32
    }

    /// Ends the phase with an error, because the agent `id` of `kind` is outside the grid.
    #[cold]
    pub(crate) fn fail_outside(self, id: AgentId, kind: &str, cell: Cell) -> ! {
        misuse(format!("agent {id} of {kind} at {}", self.outside_message(cell)))
    }

    /// Charges a dense array to the memory budget, and gives its length. `what` names the array in
    /// errors.
    pub(crate) fn reserve_cells(&self, memory: &Memory, bytes_each: usize, what: &str) -> usize {
        let what = || format!("{what} of {} by {} cells", self.width, self.height);
        let cells =
            usize::try_from(self.cell_count()).ok().filter(|_| self.cell_count() <= MAX_CELLS);
        let cells = cells.unwrap_or_else(|| {
            let message = format!(
                "{} is over the limit of {MAX_CELLS} cells; use a smaller world, or a sparse layer",
                what()
            );
            fail(Error::new(ErrorKind::Capacity, message))
        });
        memory.claim(cells, bytes_each, what).unwrap_or_else(|error| fail(error));
        cells
    }

    /// Says that `cell` is not in the grid, and what to do.
    fn outside_message(&self, cell: Cell) -> String {
        format!(
            "{cell} is outside the {} by {} grid; move with `Grid::shift`, or test with `Grid::contains`",
            self.width, self.height
        )
    }
}

/// A uniform number below `bound`, from the leading `bits`. What is left in `bits` can be used for
/// another number.
///
/// Chances are even to within the product of the bounds over 2^64.
#[inline(always)]
fn take_below(bits: &mut u64, bound: u32) -> u32 {
    let product = u128::from(*bits) * u128::from(bound);
    *bits = product as u64;
    (product >> 64) as u32
}

/// Picks `count` of the `cells` by a partial Fisher–Yates shuffle.
fn pick(mut cells: Vec<Cell>, count: usize, rng: &mut impl Rng) -> Vec<Cell> {
    let len = cells.len();
    (0..count).for_each(|i| cells.swap(i, i + below(rng, len - i)));
    cells.truncate(count);
    cells
}
