//! The occupants around a cell.

use krab_core::plugin::memory::set_bits;
use krab_core::{Kinds, Member};

use super::bitmap::{MAX_RADIUS, ROW_BITS};
use super::occupants::Occupants;
use crate::base::Edges;
use crate::grid::geometry::{Cell, Neighbourhood, RunCells};

impl<Ks: Kinds> Occupants<Ks> {
    /// The agents in the cells around `cell`, in the order of
    /// [`Grid::neighbours`](crate::Grid::neighbours). Radii up to 2 are quickest.
    #[doc(alias("neighbors", "get_neighbors", "iter_neighbors", "getMooreNeighbors"))]
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = Member> {
        let (grid, radius) = (self.grid, shape.radius());
        grid.check(cell);
        grid.check_shape(shape);
        let is_inside =
            |at: i32, side: u32| (radius..i64::from(side) - radius).contains(&at.into());
        let wraps = grid.edges() == Edges::Torus
            && !(is_inside(cell.x, grid.width()) & is_inside(cell.y, grid.height()));
        let (bits, rest) = if radius > MAX_RADIUS as i64 || wraps || self.dense.is_empty() {
            (0, Some(grid.run_cells(cell, shape)))
        } else {
            (self.occupied.window(cell, shape), None)
        };
        let corner =
            grid.index_unchecked(Cell::new(cell.x - MAX_RADIUS as i32, cell.y - MAX_RADIUS as i32));
        NeighbourOccupants { occupants: self, corner, bits, rest }
    }

    /// The agent at a bit of the bitmap window whose first cell has the index `corner`.
    #[inline(always)]
    fn in_window(&self, corner: u32, bit: usize) -> Member {
        let offset =
            ((bit / ROW_BITS) as u32).wrapping_mul(self.grid.width()) + (bit % ROW_BITS) as u32;
        self.dense.get(corner.wrapping_add(offset) as usize)
    }
}

/// The occupants around a cell. Reading a window of the bitmap avoids a branch on each cell, which
/// the processor would often mispredict.
struct NeighbourOccupants<'a, Ks> {
    occupants: &'a Occupants<Ks>,
    corner: u32,
    /// The neighbours in the window that have not been yielded yet.
    bits: u64,
    /// The cells to look at one by one, if no window can be used.
    rest: Option<RunCells>,
}

impl<Ks: Kinds> Iterator for NeighbourOccupants<'_, Ks> {
    type Item = Member;

    #[inline(always)]
    fn next(&mut self) -> Option<Member> {
        let Some(bit) = set_bits(self.bits).next() else {
            return self.rest.as_mut()?.find_map(|cell| self.occupants.occupant(cell));
        };
        self.bits &= self.bits - 1;
        Some(self.occupants.in_window(self.corner, bit))
    }

    #[inline(always)]
    fn fold<T, F: FnMut(T, Member) -> T>(self, start: T, add: F) -> T {
        let Self { occupants, corner, bits, rest } = self;
        match rest {
            None => set_bits(bits).map(|bit| occupants.in_window(corner, bit)).fold(start, add),
            Some(rest) => rest.filter_map(|cell| occupants.occupant(cell)).fold(start, add),
        }
    }
}
