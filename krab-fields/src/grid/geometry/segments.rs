//! The cells around a cell, as segments of rows, so that a query can loop over slices of an array.

use std::ops::Range;

use super::neighbourhood::{Neighbourhood, Runs};
use super::{Cell, Grid};

/// Cells that lie side by side in a row.
#[derive(Clone, Copy)]
pub(crate) struct Segment {
    pub(crate) first: Cell,
    pub(crate) len: usize,
}

impl Segment {
    /// Its cells, each with its value. `values` starts at the first cell.
    #[inline(always)]
    pub(crate) fn with_values<T>(self, values: &[T]) -> impl Iterator<Item = (Cell, &T)> {
        let Cell { x, y } = self.first;
        values.iter().enumerate().map(move |(nth, value)| (Cell::new(x + nth as i32, y), value))
    }
}

/// The segments of a neighbourhood without its centre, in the order of [`Grid::neighbours`].
pub(crate) struct Segments {
    runs: Runs,
    /// What is left of the current run.
    run: (i32, Range<i32>),
    centre: Cell,
    max_len: i32,
}

impl Grid {
    /// The cells around `centre`, in segments of at most `max_len` cells.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn segments(&self, centre: Cell, shape: Neighbourhood, max_len: u16) -> Segments {
        Segments { runs: self.runs(centre, shape), run: (0, 0..0), centre, max_len: max_len.into() }
    }
}

impl Iterator for Segments {
    type Item = Segment;

    #[inline(always)]
    fn next(&mut self) -> Option<Segment> {
        loop {
            if self.run.1.is_empty() {
                self.run = self.runs.next()?;
            }
            let (y, xs) = (self.run.0, &mut self.run.1);
            let (start, mut end) = (xs.start, xs.end.min(xs.start + self.max_len));
            xs.start = end;
            if y == self.centre.y && (start..end).contains(&self.centre.x) {
                (end, xs.start) = (self.centre.x, self.centre.x + 1);
            }
            if start < end {
                return Some(Segment { first: Cell::new(start, y), len: (end - start) as usize });
            }
        }
    }
}
