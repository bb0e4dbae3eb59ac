//! The bins of a continuous space. The region is cut into strips one radius high, and each strip
//! into columns. In three dimensions, strips are one radius deep and are stacked in layers.
//!
//! Neighbours are added up in the order (bin, id), so these shapes decide the last bit of every
//! sum. They follow from the region and the radius alone. Changing them changes users' results.

use std::marker::PhantomData;
use std::ops::Range;

use super::point::Position;
use super::region::Region;
use crate::base::{Edges, Float};

/// The limits for two dimensions and for three, chosen so that a bin's number fits 31 bits.
const MAX_BINS_PER_AXIS: [[u32; 3]; 2] = [[1 << 16, 1 << 15, 1], [1 << 11, 1 << 10, 1 << 10]];

/// The division of a region into bins.
#[derive(Clone, Copy)]
pub(super) struct Bins<P> {
    /// Columns, strips and layers. Bins are numbered column by column within a strip.
    axes: [AxisBins; 3],
    edges: Edges,
    /// How far `Region::offset` may be off, from rounding.
    rounding_margin: f64,
    marker: PhantomData<P>,
}

/// One axis, cut into `count` equal intervals.
#[derive(Clone, Copy)]
struct AxisBins {
    min: f64,
    per_unit: f64,
    count: u32,
}

/// How many columns, strips and layers away a neighbour can be.
#[derive(Clone, Copy)]
pub(super) struct Reach([u32; 3]);

/// Up to two ascending ranges of intervals along one axis. There are two across the seam of a
/// torus.
type IndexRuns = [Range<u32>; 2];

/// The bins that a query must read.
pub(super) struct Window<P> {
    columns: IndexRuns,
    strips: IndexRuns,
    /// The first strip of the layer that `strips` are in.
    first_strip: u32,
    /// The layers after that one, and the strips that each starts with.
    layers: IndexRuns,
    all_strips: IndexRuns,
    columns_per_strip: u32,
    strips_per_layer: u32,
    /// Whether the shortest way to a neighbour may cross a seam, where a torus wraps around.
    pub(super) wraps: bool,
    marker: PhantomData<P>,
}

impl<P: Position> Bins<P> {
    /// Narrow columns let a query read little more than it needs, and leave few agents to sort by id.
    pub(super) const COLUMNS_PER_RADIUS: f64 = if P::AXES == 2 { 16.0 } else { 4.0 };

    pub(super) fn new(region: &Region<P>, radius: P::Real, columns_per_radius: f64) -> Self {
        let longest = (0..P::AXES).map(|axis| region.size.along(axis).into()).fold(0.0, f64::max);
        let rounding_margin = longest * 2.0 * P::Real::ROUNDING + P::Real::TINY;
        let along = |axis: usize| {
            let axis_or_last = axis.min(P::AXES - 1);
            let (min, max) = (region.min().along(axis_or_last), region.max().along(axis_or_last));
            let narrowest = padded_radius::<P::Real>(radius.into(), rounding_margin)
                / [columns_per_radius, 1.0, 1.0][axis];
            AxisBins::new(min.into(), max.into(), narrowest, MAX_BINS_PER_AXIS[P::AXES - 2][axis])
        };
        let edges = region.edges();
        Self { axes: std::array::from_fn(along), edges, rounding_margin, marker: PhantomData }
    }

    pub(super) fn count(&self) -> u32 {
        self.axes.iter().map(|axis| axis.count).product()
    }

    /// The bin of a point, or the nearest for one outside.
    #[inline(always)]
    pub(super) fn of(&self, point: P) -> u32 {
        let [column, strip, layer] = self.indices_of(point);
        (layer * self.axes[1].count + strip) * self.axes[0].count + column
    }

    #[inline(always)]
    fn indices_of(&self, point: P) -> [u32; 3] {
        let along = |axis: usize| self.axes[axis].of(point.along(axis).into());
        [along(0), along(1), if P::AXES == 3 { along(2) } else { 0 }]
    }

    /// The first bin after the strip that has `bin`.
    #[inline]
    pub(super) fn end_of_strip(&self, bin: u32) -> u32 {
        (bin / self.axes[0].count + 1) * self.axes[0].count
    }

    /// The bins of the strip (or, in three dimensions, the layer) at `coordinate` on the last axis.
    pub(super) fn slab_at(&self, coordinate: f64) -> Range<u32> {
        let last = self.axes[P::AXES - 1];
        let (slab, bins) = (last.of(coordinate), self.count() / last.count);
        slab * bins..(slab + 1) * bins
    }

    /// A distance along the last axis that no query and no run of `bins` consecutive bins can bridge.
    pub(super) fn clearance(&self, bins: u64) -> f64 {
        let last = self.axes[P::AXES - 1];
        // A query reads up to one slab beyond its radius. Rounding may add one, and places lie anywhere within theirs.
        (bins.div_ceil((self.count() / last.count).into()) + 3) as f64 / last.per_unit
            + self.rounding_margin
    }

    /// `radius` plus a margin for rounding. If a pair's computed distance is within `radius`, its
    /// true distance is within the result.
    #[inline]
    pub(super) fn padded_radius(&self, radius: f64) -> f64 {
        padded_radius::<P::Real>(radius, self.rounding_margin)
    }

    pub(super) fn reach(&self, radius: P::Real) -> Reach {
        // If the square of the radius overflows, every distance counts as within the radius.
        let is_finite = (radius * radius).is_finite();
        let radius = if is_finite { self.padded_radius(radius.into()) } else { f64::INFINITY };
        Reach(self.axes.map(|axis| ((radius * axis.per_unit).ceil() as u32).min(axis.count)))
    }

    /// The bins within `reach` of a point in the region. If there are so few `agents` that reading
    /// them all is less work, gives all bins as one run.
    #[inline(always)]
    pub(super) fn around_point(&self, point: P, reach: Reach, agents: usize) -> Window<P> {
        let mut window = self.window(self.indices_of(point), 0, reach);
        let span = |axis: usize| (2 * reach.0[axis] + 1).min(self.axes[axis].count) as usize;
        if span(1) * span(2) > agents + 9 {
            window.columns = [0..self.count(), 0..0];
            (window.strips, window.first_strip, window.layers) = ([0..1, 0..0], 0, [0..0, 0..0]);
        }
        window
    }

    /// The bins within `reach` of the bins from `first` to `last`, which lie in one strip of a
    /// plane.
    #[inline]
    pub(super) fn around(&self, first: u32, last: u32, reach: Reach) -> Window<P> {
        self.window(
            [first % self.axes[0].count, first / self.axes[0].count, 0],
            last - first,
            reach,
        )
    }

    #[inline(always)]
    fn window(&self, at: [u32; 3], more_columns: u32, Reach(reach): Reach) -> Window<P> {
        let around = |axis: usize, more: u32| {
            self.axes[axis].around(at[axis], at[axis] + more, reach[axis], self.edges.wraps(axis))
        };
        let ((columns, wraps_x), (strips, wraps_y)) = (around(0, more_columns), around(1, 0));
        let (mut layers, wraps_z) = if P::AXES == 3 { around(2, 0) } else { ([0..1, 0..0], false) };
        let [columns_per_strip, strips_per_layer, _] = self.axes.map(|axis| axis.count);
        Window {
            columns,
            first_strip: layers[0].next().unwrap_or(0) * strips_per_layer,
            layers,
            all_strips: strips.clone(),
            strips,
            columns_per_strip,
            strips_per_layer,
            wraps: wraps_x | wraps_y | wraps_z,
            marker: PhantomData,
        }
    }
}

fn padded_radius<T: Float>(radius: f64, rounding_margin: f64) -> f64 {
    radius * (1.0 + 4.0 * T::ROUNDING) + rounding_margin
}

impl AxisBins {
    fn new(min: f64, max: f64, narrowest: f64, max_count: u32) -> Self {
        let count = (((max - min) / narrowest) as u32).clamp(1, max_count);
        Self { min, per_unit: f64::from(count) / (max - min), count }
    }

    #[inline(always)]
    fn of(self, coordinate: f64) -> u32 {
        (((coordinate - self.min) * self.per_unit) as u32).min(self.count - 1)
    }

    /// The intervals within `reach` of `first..=last`, each once and ascending, and whether they
    /// wrap.
    #[inline(always)]
    fn around(self, first: u32, last: u32, reach: u32, can_wrap: bool) -> (IndexRuns, bool) {
        let (count, end) = (self.count, last + reach + 1);
        let wraps = can_wrap && (first < reach || end > count);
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
impl<P: Position> Iterator for Window<P> {
    type Item = Range<u32>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<u32>> {
        if self.strips[0].is_empty() {
            self.strips.swap(0, 1);
        }
        if P::AXES == 3 && self.strips[0].is_empty() {
            let [near, far] = &mut self.layers;
            self.first_strip = near.next().or_else(|| far.next())? * self.strips_per_layer;
            self.strips = self.all_strips.clone();
        }
        let strip = self.first_strip + self.strips[0].clone().next()?;
        let (first, columns) = (strip * self.columns_per_strip, self.columns[0].clone());
        if !self.columns[1].is_empty() {
            self.columns.swap(0, 1);
        }
        // The strip is done once the columns are back in order.
        self.strips[0].start += u32::from(self.columns[0].start <= columns.start);
        Some(first + columns.start..first + columns.end)
    }
}
