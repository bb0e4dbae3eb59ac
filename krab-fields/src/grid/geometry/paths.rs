//! Shortest paths around obstacles. The search is written here, not taken from a dependency,
//! because users' results depend on how it breaks ties.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use krab_core::plugin::errors::fail;
use krab_core::plugin::memory::FixedMap;
use krab_core::{Error, ErrorKind};

use super::neighbourhood::Neighbourhood;
use super::{Cell, Grid};

/// A search that has seen this many cells holds about a gigabyte.
const MAX_CELLS_SEEN: usize = 1 << 24;

impl Grid {
    /// The cells of a shortest path from `from` to `to`, without `from`; `None` if there is none.
    ///
    /// Each move goes to a cell in `shape` for which `is_open` holds, and counts 1. It searches by
    /// A*, and ends the run with an error after 16 million cells. For many agents with one goal,
    /// [`Layer::fill_distances`](crate::Layer::fill_distances) is quicker.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// let (grid, wall) = (Grid::new(3, 3, Edges::Bounded), |cell: Cell| cell.x == 1 && cell.y < 2);
    /// let path = grid.shortest_path(Cell::new(0, 0), Cell::new(2, 0), VonNeumann(1), |cell| !wall(cell));
    /// assert_eq!(path.map(|cells| cells.len()), Some(6));
    /// ```
    ///
    /// # Panics
    /// If either cell is outside the grid, or the shape's radius is 0.
    #[track_caller]
    pub fn shortest_path(
        &self,
        from: Cell,
        to: Cell,
        shape: Neighbourhood,
        is_open: impl Fn(Cell) -> bool,
    ) -> Option<Vec<Cell>> {
        self.check(from);
        self.check(to);
        if from != to && !is_open(to) {
            return None;
        }
        // Among equally short paths, take the cell nearest to the goal first, and then the
        // straightest.
        let priority = |cell: Cell, moves: u32| {
            let (remaining, (dx, dy)) = (self.distance(cell, to, shape), self.offset(cell, to));
            Reverse((
                moves + remaining,
                remaining,
                i64::from(dx).pow(2) + i64::from(dy).pow(2),
                cell,
            ))
        };
        // The fewest moves found to each cell, and the cell before it.
        let mut best = FixedMap::from_iter([(from, (0, from))]);
        let mut frontier = BinaryHeap::from([priority(from, 0)]);
        while let Some(Reverse((estimate, remaining, _, cell))) = frontier.pop() {
            let moves = estimate - remaining;
            if cell == to {
                let back = std::iter::successors(Some(to), |cell| Some(best[cell].1));
                let mut path: Vec<_> = back.take(moves as usize).collect();
                path.reverse();
                return Some(path);
            }
            if moves > best[&cell].0 {
                continue;
            }
            for next in self.neighbours(cell, shape) {
                if best.get(&next).is_none_or(|known| moves + 1 < known.0) && is_open(next) {
                    best.insert(next, (moves + 1, cell));
                    frontier.push(priority(next, moves + 1));
                }
                if best.len() > MAX_CELLS_SEEN {
                    let message = format!(
                        "the search for a path from {from} to {to} has seen {MAX_CELLS_SEEN} \
                         cells; close the cells outside the region that it should search"
                    );
                    fail(Error::new(ErrorKind::Capacity, message));
                }
            }
        }
        None
    }
}
