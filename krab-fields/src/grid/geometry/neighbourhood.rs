//! Which cells lie around a cell.

use std::ops::Range;

use krab_core::plugin::random::below;
use rand::Rng;

use super::{Cell, Grid};
use crate::base::misuse;

/// The cells within a radius of a cell, not counting that cell. On a small torus, each counts once.
///
/// ```
/// # use krab::prelude::*;
/// let (grid, middle) = (Grid::new(10, 10, Edges::Bounded), Cell::new(5, 5));
/// assert_eq!(grid.neighbours(middle, Moore(2)).count(), 24);
/// assert_eq!(grid.neighbours(middle, VonNeumann(2)).count(), 12);
/// assert_eq!(grid.neighbours(middle, Hex(2)).count(), 18);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "Neighborhood")]
pub enum Neighbourhood {
    /// A square: 8 cells at radius 1.
    Moore(u32),
    /// A diamond: 4 cells at radius 1.
    #[doc(alias = "neighbors4")]
    VonNeumann(u32),
    /// A hexagon: 6 cells at radius 1. Odd rows are taken to lie half a cell further along x, so
    /// a world that wraps along y needs an even height.
    #[doc(alias = "HexGrid")]
    Hex(u32),
}

impl Neighbourhood {
    #[inline(always)]
    pub(crate) const fn radius(self) -> i64 {
        let (Self::Moore(radius) | Self::VonNeumann(radius) | Self::Hex(radius)) = self;
        radius as i64
    }

    /// How many cells it has where no edge cuts it.
    pub(crate) fn size(self) -> f64 {
        let rings = self.radius() as f64 * (self.radius() + 1) as f64 / 2.0;
        match self {
            Self::Moore(_) => 8.0 * rings,
            Self::VonNeumann(_) => 4.0 * rings,
            Self::Hex(_) => 6.0 * rings,
        }
    }

    /// A number for its outline around a centre in row `y`: 0 for Moore, 1 for von Neumann, and 2 or 3 for
    /// hexagons on an even or an odd row.
    #[inline(always)]
    pub(crate) fn family(self, y: i32) -> usize {
        match self {
            Self::Moore(_) => 0,
            Self::VonNeumann(_) => 1,
            Self::Hex(_) => 2 + (y & 1) as usize,
        }
    }

    /// A bit for each cell of the shape with this [`family`](Self::family) and radius. A row takes `row_bits`
    /// bits, and the centre lies `margin` rows and columns after bit 0.
    pub(crate) const fn mask<const WORDS: usize>(
        family: usize,
        radius: usize,
        margin: usize,
        row_bits: usize,
    ) -> [u64; WORDS] {
        let shape = match family {
            0 => Self::Moore(radius as u32),
            1 => Self::VonNeumann(radius as u32),
            _ => Self::Hex(radius as u32),
        };
        let (mut words, mut dy) = ([0; WORDS], -(radius as i64));
        while dy <= radius as i64 {
            let (first, last) = shape.dx_range(family as i32, dy);
            let centre = if dy == 0 { 1 << -first } else { 0 };
            let bit = ((dy + margin as i64) * row_bits as i64 + first + margin as i64) as usize;
            words[bit / 64] |= (((2 << (last - first)) - 1) ^ centre) << (bit % 64);
            dy += 1;
        }
        words
    }

    /// The first and last column offset in the row that is `dy` from a centre in row `y`.
    #[inline(always)]
    const fn dx_range(self, y: i32, dy: i64) -> (i64, i64) {
        let radius = self.radius();
        match self {
            Self::Moore(_) => (-radius, radius),
            Self::VonNeumann(_) => (dy.abs() - radius, radius - dy.abs()),
            Self::Hex(_) => {
                // In half cells.
                let (reach, y) = (2 * radius - dy.abs(), y as i64);
                let stagger = ((y + dy) & 1) - (y & 1);
                ((-reach - stagger) / 2, (reach - stagger) / 2)
            }
        }
    }
}

/// A neighbourhood and its centre, as runs of cells that lie side by side in a row.
#[derive(Clone)]
pub(crate) struct Runs {
    grid: Grid,
    centre: Cell,
    shape: Neighbourhood,
    dys: Range<i64>,
    /// The part of the last row that lies across the seam.
    wrapped: Option<(i32, Range<i32>)>,
}

impl Iterator for Runs {
    /// The row and the columns.
    type Item = (i32, Range<i32>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.wrapped.is_some() {
            return self.wrapped.take();
        }
        let (dy, Cell { x, y }) = (self.dys.next()?, self.centre);
        let (width, height) = (i64::from(self.grid.width), i64::from(self.grid.height));
        let (left, right) = self.shape.dx_range(y, dy);
        let (start, end) = (i64::from(x) + left, i64::from(x) + right + 1);
        let wrap = |place, side| place + side * (i64::from(place < 0) - i64::from(place >= side));
        let row = wrap(i64::from(y) + dy, height) as i32;
        let (start, end) = match self.grid.edges.wraps(0) {
            false => (start.max(0), end.min(width)),
            true if end - start >= width => (0, width),
            true => (wrap(start, width), wrap(start, width) + end - start),
        };
        if end > width {
            self.wrapped = Some((row, 0..(end - width) as i32));
        }
        Some((row, start as i32..end.min(width) as i32))
    }
}

impl Grid {
    /// Any of the [`neighbours`](Self::neighbours), each with the same chance; `cell` if it has none.
    #[doc(alias = "random_neighbor")]
    #[inline(always)]
    #[track_caller]
    pub fn random_neighbour(&self, cell: Cell, shape: Neighbourhood, rng: &mut impl Rng) -> Cell {
        let Neighbourhood::Moore(radius @ ..30_000) = shape else {
            return self.random_in_runs(cell, shape, rng);
        };
        let (reach, side) = (radius as i32, 2 * radius + 1);
        let inside = |place: i32, side: u32| (place >= reach) & (place < side as i32 - reach);
        if !(inside(cell.x, self.width) & inside(cell.y, self.height)) || radius == 0 {
            return self.random_at_edge(cell, radius, rng);
        }
        let nth = below(rng, (side * side - 1) as usize) as u32;
        let nth = nth + u32::from(nth >= side * side / 2);
        Cell::new(cell.x - reach + (nth % side) as i32, cell.y - reach + (nth / side) as i32)
    }

    /// Picks a Moore neighbour near an edge. The clipped square is a rectangle, so it needs no
    /// [`Runs`].
    #[inline(never)]
    #[track_caller]
    fn random_at_edge(&self, cell: Cell, radius: u32, rng: &mut impl Rng) -> Cell {
        self.check(cell);
        let along = |place: i32, side: u32, axis| {
            let (first, last, side) = (place - radius as i32, place + radius as i32, side as i32);
            match self.edges.wraps(axis) {
                false => (first.max(0), (last.min(side - 1) + 1 - first.max(0)) as u32),
                true => (first.max(place - (side - 1) / 2), (2 * radius + 1).min(side as u32)),
            }
        };
        let ((left, columns), (top, rows)) =
            (along(cell.x, self.width, 0), along(cell.y, self.height, 1));
        let centre = (cell.y - top) as u32 * columns + (cell.x - left) as u32;
        let nth = below(rng, (columns * rows - 1) as usize) as u32;
        let nth = (nth + u32::from(nth >= centre)).min(columns * rows - 1);
        let wrap = |place: i32, side: u32| {
            place + side as i32 * (i32::from(place < 0) - i32::from(place >= side as i32))
        };
        let (x, y) = (left + (nth % columns) as i32, top + (nth / columns) as i32);
        Cell::new(wrap(x, self.width), wrap(y, self.height))
    }

    #[track_caller]
    fn random_in_runs(&self, cell: Cell, shape: Neighbourhood, rng: &mut impl Rng) -> Cell {
        let runs = self.runs(cell, shape);
        let mut nth = below(rng, runs.clone().map(|(_, xs)| xs.len()).sum::<usize>() - 1);
        for (y, xs) in runs {
            let centre = (y == cell.y && xs.contains(&cell.x)).then_some(cell.x);
            let len = xs.len() - usize::from(centre.is_some());
            if nth < len {
                let x = xs.start + nth as i32;
                return Cell::new(x + i32::from(centre.is_some_and(|centre| x >= centre)), y);
            }
            nth -= len;
        }
        cell
    }

    /// The shortest offset, in columns and rows, between two of its cells.
    #[inline]
    pub fn offset(&self, from: Cell, to: Cell) -> (i32, i32) {
        let (dx, dy) = (i64::from(to.x) - i64::from(from.x), i64::from(to.y) - i64::from(from.y));
        (
            self.shortest(dx, self.width.into(), 0) as i32,
            self.shortest(dy, self.height.into(), 1) as i32,
        )
    }

    /// The fewest moves between two of its cells, each move to a cell in `shape`.
    ///
    /// # Panics
    /// If the shape's radius is 0.
    #[inline]
    #[track_caller]
    pub fn distance(&self, from: Cell, to: Cell, shape: Neighbourhood) -> u32 {
        assert!(
            shape.radius() > 0,
            "no move leads anywhere in {shape:?}; give a radius of 1 or more"
        );
        let (dx, dy) = self.offset(from, to);
        let (dx, dy) = (dx.unsigned_abs(), dy.unsigned_abs());
        let cells = match shape {
            Neighbourhood::Moore(_) => dx.max(dy),
            Neighbourhood::VonNeumann(_) => dx + dy,
            Neighbourhood::Hex(_) => {
                self.check_shape(shape);
                let halves = |cell: Cell| 2 * i64::from(cell.x) + i64::from(cell.y & 1);
                let across = self.shortest(halves(to) - halves(from), 2 * i64::from(self.width), 0);
                dy + (across.unsigned_abs() as u32).saturating_sub(dy) / 2
            }
        };
        cells.div_ceil(shape.radius() as u32)
    }

    #[inline]
    fn shortest(&self, direct: i64, side: i64, axis: usize) -> i64 {
        let wraps = self.edges.wraps(axis) && 2 * direct.abs() > side;
        if wraps { direct - side * direct.signum() } else { direct }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn runs(&self, centre: Cell, shape: Neighbourhood) -> Runs {
        self.check(centre);
        self.check_shape(shape);
        let (radius, y, height) = (shape.radius(), i64::from(centre.y), i64::from(self.height));
        let (above, beneath) = match self.edges.wraps(1) {
            false => (y, height - 1 - y),
            // Each row comes once, at its shorter distance from the centre, where the shape is
            // wider.
            true => ((height - 1) / 2, height / 2),
        };
        let dys = -radius.min(above)..radius.min(beneath) + 1;
        Runs { grid: *self, centre, shape, dys, wrapped: None }
    }

    #[inline(always)]
    pub(crate) fn check_shape(&self, shape: Neighbourhood) {
        #[cold]
        fn fail_odd_height(height: u32) -> ! {
            misuse(format!(
                "hexagons do not fit a torus {height} rows high; give an even height, or bounded edges"
            ))
        }
        if matches!(shape, Neighbourhood::Hex(_)) && self.edges.wraps(1) && self.height % 2 == 1 {
            fail_odd_height(self.height);
        }
    }
}
