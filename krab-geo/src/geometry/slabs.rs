//! The edges of a polygon, sorted into horizontal slabs, so that a query reads only the edges at its height.

use std::sync::OnceLock;

use rand::{Rng, RngExt};
use smallvec::SmallVec;

use super::shape::{Xy, on_segment};

/// A draw is refused with a chance of a half, or if rounding takes it outside.
const MAX_DRAWS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Location {
    Outside,
    Border,
    Inside,
}

/// A point is inside if a ray from it crosses an odd number of edges.
#[derive(Default)]
pub(crate) struct Slabs {
    bottom: f64,
    slabs_per_unit: f64,
    /// Where each slab starts in `edges`, and where the last ends.
    starts: Vec<u32>,
    /// Each has its lower end first.
    edges: Vec<[Xy; 2]>,
    /// The height of each vertex, and the area below it.
    levels: OnceLock<Vec<[f64; 2]>>,
}

impl Slabs {
    pub(crate) fn new(edges: impl Iterator<Item = [Xy; 2]>) -> Self {
        let edges = Vec::from_iter(edges.map(|[a, b]| if a[1] <= b[1] { [a, b] } else { [b, a] }));
        let bottom = edges.iter().map(|edge| edge[0][1]).fold(f64::INFINITY, f64::min);
        let top = edges.iter().map(|edge| edge[1][1]).fold(bottom, f64::max);
        let total_rise: f64 = edges.iter().map(|[low, high]| high[1] - low[1]).sum();
        // An edge then lies in two slabs on average.
        let slabs_per_unit = if total_rise > 0.0 { edges.len() as f64 / total_rise } else { 0.0 };
        let mut slabs = Self { bottom, slabs_per_unit, ..Self::default() };
        let mut starts = vec![0; slabs.slab_at(top) + 2];
        let slabs_of = |[low, high]: [Xy; 2]| slabs.slab_at(low[1])..=slabs.slab_at(high[1]);
        edges.iter().flat_map(|&edge| slabs_of(edge)).for_each(|slab| starts[slab] += 1);
        (1..starts.len()).for_each(|slab| starts[slab] += starts[slab - 1]);
        let mut sorted = vec![Default::default(); starts[starts.len() - 1] as usize];
        for &edge in &edges {
            for slab in slabs_of(edge) {
                starts[slab] -= 1;
                sorted[starts[slab] as usize] = edge;
            }
        }
        (slabs.starts, slabs.edges) = (starts, sorted);
        slabs
    }

    #[inline]
    fn slab_at(&self, y: f64) -> usize {
        ((y - self.bottom) * self.slabs_per_unit) as u32 as usize
    }

    #[inline]
    fn edges_at(&self, y: f64) -> &[[Xy; 2]] {
        match self.starts.get(self.slab_at(y)..) {
            Some(&[start, end, ..]) => &self.edges[start as usize..end as usize],
            _ => &[],
        }
    }

    /// The answer is exact.
    #[inline]
    pub(crate) fn locate(&self, [x, y]: Xy) -> Location {
        let mut is_inside = false;
        for &[low, high] in self.edges_at(y) {
            let is_level = (low[1] <= y) & (y <= high[1]);
            let mut is_left = (x < low[0]) & (x < high[0]);
            if is_level & !is_left & ((x <= low[0]) | (x <= high[0])) {
                let [low, high, point] = [low, high, [x, y]].map(|[x, y]| robust::Coord { x, y });
                let side = robust::orient2d(low, high, point);
                if side == 0.0 {
                    return Location::Border;
                }
                is_left = side > 0.0;
            }
            is_inside ^= is_level & is_left & (y < high[1]);
        }
        if is_inside { Location::Inside } else { Location::Outside }
    }

    /// Where the line at height `y` enters and leaves the polygon, from the left.
    pub(crate) fn cut(&self, y: f64) -> SmallVec<[f64; 8]> {
        let crossed = self.edges_at(y).iter().filter(|[low, high]| (low[1]..high[1]).contains(&y));
        let mut cut: SmallVec<_> = crossed
            .map(|&[low, high]| on_segment([low, high], (y - low[1]) / (high[1] - low[1]))[0])
            .collect();
        cut.sort_unstable_by(f64::total_cmp);
        cut
    }

    fn levels(&self) -> &[[f64; 2]] {
        self.levels.get_or_init(|| {
            let mut levels =
                Vec::from_iter(self.edges.as_flattened().iter().map(|end| [end[1], 0.0]));
            levels.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
            levels.dedup();
            for level in 1..levels.len() {
                let ([low, area], [high, _]) = (levels[level - 1], levels[level]);
                let width: f64 = self
                    .cut(low.midpoint(high))
                    .as_chunks()
                    .0
                    .iter()
                    .map(|[left, right]| right - left)
                    .sum();
                levels[level][1] = area + width * (high - low);
            }
            levels
        })
    }

    /// A point drawn uniformly, which is still inside after `round`. `None` if the polygon is too thin to have one.
    pub(crate) fn random_point(&self, rng: &mut impl Rng, round: impl Fn(Xy) -> Xy) -> Option<Xy> {
        let levels = self.levels();
        let total = levels.last().map(|level| level[1]).filter(|&total| total > 0.0)?;
        let draw = |_| {
            let area = rng.random::<f64>() * total;
            let above = levels.partition_point(|level| level[1] <= area).min(levels.len() - 1);
            let ([low, below], [high, up_to]) = (levels[above - 1], levels[above]);
            // Between two levels the width is linear in y, and so at most twice its mean.
            let mut along = rng.random::<f64>() * 2.0 * (up_to - below) / (high - low);
            let y = low + rng.random::<f64>() * (high - low);
            for &[left, right] in self.cut(y).as_chunks().0 {
                if along < right - left {
                    return Some(round([left + along, y]))
                        .filter(|&point| self.locate(point) == Location::Inside);
                }
                along -= right - left;
            }
            None
        };
        (0..MAX_DRAWS).find_map(draw)
    }
}
