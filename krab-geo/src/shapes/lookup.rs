//! A fine grid over the regions, which answers most queries for a point with one read.

use crate::geometry::{Bounds, Shape, Slabs, Xy, distance, on_segment};

const CELLS_PER_VERTEX: usize = 3;
const CELLS: std::ops::RangeInclusive<usize> = 1 << 12..=1 << 22;

/// A border counts as in each cell that it comes within this share of a cell of, which is far more than rounding can do.
const SLACK: f64 = 1e-3;

/// What a cell holds, unless all of it has one first region.
const NO_REGION: u32 = u32::MAX;
const BORDER: u32 = u32::MAX - 1;

pub(super) struct Lookup {
    corner: Xy,
    cells_per_metre: f64,
    size: [usize; 2],
    cells: Vec<u32>,
}

impl Lookup {
    /// `shapes` has the shapes in order, each with its box and its slabs.
    pub(super) fn new<'a>(
        shapes: impl Iterator<Item = (&'a Shape, Bounds, &'a Slabs)> + Clone,
    ) -> Self {
        let regions = (0..).zip(shapes).filter(|(_, one)| one.0.dimension() == 2);
        let bounds = regions
            .clone()
            .map(|(_, one)| one.1)
            .reduce(Bounds::union)
            .unwrap_or(Bounds { min: [0.0; 2], max: [0.0; 2] });
        let bounds = bounds.grown(1.0 + 0.001 * bounds.longer_side());
        let vertices: usize =
            regions.clone().flat_map(|(_, one)| one.0.paths()).map(Vec::len).sum();
        let cells_per_metre = ((CELLS_PER_VERTEX * vertices).clamp(*CELLS.start(), *CELLS.end())
            as f64
            / (bounds.sides()[0] * bounds.sides()[1]))
            .sqrt();
        let size = bounds.sides().map(|side| (side * cells_per_metre) as usize + 2);
        let mut lookup = Self {
            corner: bounds.min,
            cells_per_metre,
            size,
            cells: vec![NO_REGION; size[0] * size[1]],
        };
        for (index, (shape, bounds, slabs)) in regions {
            shape.segments().for_each(|edge| lookup.mark_border(edge));
            for row in
                lookup.on_grid(bounds.min)[1] as usize..=lookup.on_grid(bounds.max)[1] as usize
            {
                let y = lookup.corner[1] + (row as f64 + 0.5) / cells_per_metre;
                for ends in slabs.cut(y).as_chunks::<2>().0 {
                    let [first, last] = ends.map(|x| lookup.on_grid([x, y])[0] as usize);
                    lookup.fill(row, first..=last, index);
                }
            }
        }
        lookup
    }

    #[inline]
    fn on_grid(&self, point: Xy) -> Xy {
        [0, 1].map(|axis| (point[axis] - self.corner[axis]) * self.cells_per_metre)
    }

    fn mark_border(&mut self, edge: [Xy; 2]) {
        let edge = edge.map(|end| self.on_grid(end));
        let (pieces, mut start) = (distance(edge[0], edge[1]) as u32 + 1, edge[0]);
        for end in (1..=pieces).map(|piece| on_segment(edge, f64::from(piece) / f64::from(pieces)))
        {
            let Bounds { min, max } =
                Bounds { min: start, max: start }.union(Bounds { min: end, max: end }).grown(SLACK);
            (min[1] as usize..=max[1] as usize)
                .for_each(|row| self.fill(row, min[0] as usize..=max[0] as usize, BORDER));
            start = end;
        }
    }

    /// What an earlier region has taken stays.
    fn fill(&mut self, row: usize, columns: std::ops::RangeInclusive<usize>, content: u32) {
        self.cells[row * self.size[0]..][columns]
            .iter_mut()
            .for_each(|cell| *cell = if *cell == NO_REGION { content } else { *cell });
    }

    /// The first region that holds `point`. Near a border, it asks `search`.
    #[inline]
    pub(super) fn containing(
        &self,
        point: Xy,
        search: impl FnOnce() -> Option<usize>,
    ) -> Option<usize> {
        let [x, y] = self.on_grid(point);
        let is_on_grid =
            (0.0..self.size[0] as f64).contains(&x) && (0.0..self.size[1] as f64).contains(&y);
        match is_on_grid
            .then(|| self.cells[y as u32 as usize * self.size[0] + x as u32 as usize])?
        {
            NO_REGION => None,
            BORDER => search(),
            region => Some(region as usize),
        }
    }
}
