//! The cells around a cell, one by one.

use std::ops::Range;

use super::neighbourhood::{Neighbourhood, Runs};
use super::{Cell, Grid};

/// The offsets of the cells within a radius of 1, row by row.
type Offsets = &'static [(i32, i32)];

const MOORE: Offsets = &[(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];
const VON_NEUMANN: Offsets = &[(0, -1), (-1, 0), (1, 0), (0, 1)];
const HEX_EVEN: Offsets = &[(-1, -1), (0, -1), (-1, 0), (1, 0), (-1, 1), (0, 1)];
const HEX_ODD: Offsets = &[(0, -1), (1, -1), (-1, 0), (1, 0), (0, 1), (1, 1)];

impl Grid {
    /// The cells around `cell`, each once, row by row.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[doc(alias("neighbors", "neighbors4", "get_neighborhood", "getMooreLocations"))]
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(
        &self,
        cell: Cell,
        shape: Neighbourhood,
    ) -> impl Iterator<Item = Cell> + use<> {
        self.check_shape(shape);
        let is_inside = |place: i32, side: u32| (place >= 1) & (place < side as i32 - 1);
        if shape.radius() != 1 || !(is_inside(cell.x, self.width) & is_inside(cell.y, self.height))
        {
            return Neighbours {
                centre: cell,
                offsets: &[],
                rest: Some(self.run_cells(cell, shape)),
            };
        }
        let offsets = match shape {
            Neighbourhood::Moore(_) => MOORE,
            Neighbourhood::VonNeumann(_) => VON_NEUMANN,
            Neighbourhood::Hex(_) if cell.y & 1 == 0 => HEX_EVEN,
            Neighbourhood::Hex(_) => HEX_ODD,
        };
        Neighbours { centre: cell, offsets, rest: None }
    }

    /// The same cells as [`neighbours`](Self::neighbours), without its fast path for a radius of 1.
    #[inline(always)]
    #[track_caller]
    fn run_cells(&self, centre: Cell, shape: Neighbourhood) -> RunCells {
        RunCells { runs: self.runs(centre, shape), run: (0, 0..0), centre }
    }
}

/// The cells around a cell. The usual case, radius 1 away from the edges, needs only a table of
/// `offsets`. All other cases use `rest`.
struct Neighbours {
    centre: Cell,
    offsets: Offsets,
    rest: Option<RunCells>,
}

impl Iterator for Neighbours {
    type Item = Cell;

    #[inline(always)]
    fn next(&mut self) -> Option<Cell> {
        match self.offsets.split_off_first() {
            Some((dx, dy)) => Some(Cell::new(self.centre.x + dx, self.centre.y + dy)),
            None => self.rest.as_mut()?.next(),
        }
    }

    #[inline(always)]
    fn fold<T, F: FnMut(T, Cell) -> T>(self, start: T, add: F) -> T {
        let Self { centre: Cell { x, y }, offsets, rest } = self;
        match rest {
            None => offsets.iter().map(|(dx, dy)| Cell::new(x + dx, y + dy)).fold(start, add),
            Some(rest) => rest.fold(start, add),
        }
    }
}

/// The cells in the runs of a neighbourhood, except its centre.
struct RunCells {
    runs: Runs,
    run: (i32, Range<i32>),
    centre: Cell,
}

impl Iterator for RunCells {
    type Item = Cell;

    #[inline]
    fn next(&mut self) -> Option<Cell> {
        loop {
            match self.run.1.next().map(|x| Cell::new(x, self.run.0)) {
                None => self.run = self.runs.next()?,
                Some(cell) if cell == self.centre => {}
                found => return found,
            }
        }
    }

    #[inline]
    fn fold<T, F: FnMut(T, Cell) -> T>(mut self, mut total: T, mut add: F) -> T {
        let mut run = Some(self.run);
        while let Some((y, xs)) = run {
            for cell in xs.map(|x| Cell::new(x, y)) {
                if cell != self.centre {
                    total = add(total, cell);
                }
            }
            run = self.runs.next();
        }
        total
    }
}
