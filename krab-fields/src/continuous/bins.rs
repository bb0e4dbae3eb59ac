//! The bins of a continuous space: strips one radius high, cut into narrow columns.
//!
//! Neighbours are added up in the order (bin, id), so these shapes decide the last bit of every
//! sum. They follow from the plane and the radius alone. Changing them changes users' results.

use std::ops::Range;

use super::plane::Axis;
use super::{Plane, Point};
use crate::Edges;

/// Narrow columns let a query read little more than it needs, and leave few agents to sort by id.
const COLUMNS_PER_RADIUS: f64 = 16.0;
/// So that a bin's number fits 31 bits.
const MOST_COLUMNS: u32 = 1 << 16;
const MOST_STRIPS: u32 = 1 << 15;

#[derive(Clone, Copy)]
pub(super) struct Bins {
    columns: Cuts,
    strips: Cuts,
    torus: bool,
    /// How far `Plane::offset` may be off, from rounding.
    slack: f64,
}

/// One axis, cut evenly.
#[derive(Clone, Copy)]
struct Cuts {
    min: f64,
    per_unit: f64,
    count: u32,
}

/// How many columns and strips away a neighbour can be.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    columns: u32,
    strips: u32,
}

/// The bins that a query must read.
pub(super) struct Window {
    columns: [Range<u32>; 2],
    strips: [Range<u32>; 2],
    columns_per_strip: u32,
    /// Whether the shortest way to a neighbour may cross a seam.
    pub(super) wraps: bool,
}

impl Bins {
    pub(super) fn new(plane: &Plane, radius: f32) -> Self {
        // Below 1e-18, a square vanishes in f32.
        let slack =
            f64::from(plane.x.size.max(plane.y.size)) * 2.0 * f64::from(f32::EPSILON) + 1e-18;
        let radius = generous(radius, slack);
        Self {
            columns: Cuts::new(plane.x, radius / COLUMNS_PER_RADIUS, MOST_COLUMNS),
            strips: Cuts::new(plane.y, radius, MOST_STRIPS),
            torus: plane.edges() == Edges::Torus,
            slack,
        }
    }

    pub(super) fn count(&self) -> u32 {
        self.columns.count * self.strips.count
    }

    /// The bin of a point, or the nearest for one outside. Bins are numbered strip by strip.
    #[inline(always)]
    pub(super) fn of(&self, point: Point) -> u32 {
        self.strips.of(point.y) * self.columns.count + self.columns.of(point.x)
    }

    /// The first bin after the strip that has `bin`.
    #[inline]
    pub(super) fn end_of_strip(&self, bin: u32) -> u32 {
        (bin / self.columns.count + 1) * self.columns.count
    }

    pub(super) fn reach(&self, radius: f32) -> Reach {
        // Where the radius squares to infinity, every distance passes for within it.
        let radius = if (radius * radius).is_finite() {
            generous(radius, self.slack)
        } else {
            f64::INFINITY
        };
        let reach = |cuts: Cuts| ((radius * cuts.per_unit).ceil() as u32).min(cuts.count);
        Reach { columns: reach(self.columns), strips: reach(self.strips) }
    }

    /// The bins within `reach` of those from `first` to `last`, which lie in one strip.
    #[inline]
    pub(super) fn around(&self, first: u32, last: u32, reach: Reach) -> Window {
        let (strip, column) = (first / self.columns.count, first % self.columns.count);
        let (columns, wraps_x) =
            self.columns.around(column, column + last - first, reach.columns, self.torus);
        let (strips, wraps_y) = self.strips.around(strip, strip, reach.strips, self.torus);
        Window { columns, strips, columns_per_strip: self.columns.count, wraps: wraps_x | wraps_y }
    }
}

/// A true distance that no pair exceeds whose distance in f32 is within `radius`.
fn generous(radius: f32, slack: f64) -> f64 {
    f64::from(radius) * (1.0 + 4.0 * f64::from(f32::EPSILON)) + slack
}

impl Cuts {
    fn new(axis: Axis, narrowest: f64, most: u32) -> Self {
        let (min, size) = (f64::from(axis.min), f64::from(axis.max) - f64::from(axis.min));
        let count = ((size / narrowest) as u32).clamp(1, most);
        Self { min, per_unit: f64::from(count) / size, count }
    }

    #[inline(always)]
    fn of(self, place: f32) -> u32 {
        (((f64::from(place) - self.min) * self.per_unit) as u32).min(self.count - 1)
    }

    /// The cuts within `reach` of `first..=last`, each once and ascending, and whether they wrap.
    #[inline(always)]
    fn around(self, first: u32, last: u32, reach: u32, torus: bool) -> ([Range<u32>; 2], bool) {
        let (count, end) = (self.count, last + reach + 1);
        let wraps = torus && (first < reach || end > count);
        let runs = if !wraps {
            [first.saturating_sub(reach)..end.min(count), 0..0]
        } else if end + reach - first >= count {
            [0..count, 0..0]
        } else if first < reach {
            [0..end, first + count - reach..count]
        } else {
            [0..end - count, first - reach..count]
        };
        (runs, wraps)
    }
}

/// Runs of consecutive bins, in ascending order.
impl Iterator for Window {
    type Item = Range<u32>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<u32>> {
        if self.strips[0].is_empty() {
            self.strips.swap(0, 1);
        }
        let strip = self.strips[0].clone().next()?;
        let (first, columns) = (strip * self.columns_per_strip, self.columns[0].clone());
        if !self.columns[1].is_empty() {
            self.columns.swap(0, 1);
        }
        // The strip is done once the columns are back in order.
        self.strips[0].start += u32::from(self.columns[0].start <= columns.start);
        Some(first + columns.start..first + columns.end)
    }
}
