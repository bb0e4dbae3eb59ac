//! Regions on the grid of the layers.

use krab_core::plugin::tasks::each_task;
use krab_core::{Data, Number};
use krab_fields::{Cell, Layer};

use super::index::ShapeIndex;
use super::{ShapeId, Shapes};
use crate::geometry::Bounds;
use crate::place::Placing;

impl<T: Data> Shapes<T> {
    /// The cells whose centres a region [holds](Self::containing), row by row. No cell belongs to two regions.
    pub fn cells(&self, shape: ShapeId) -> &[Cell] {
        let index = self.checked(shape);
        self.cells[index].get_or_init(|| cells_of(&self.index, index, &self.placing))
    }

    /// Sets the [`cells`](Self::cells) of each region to its `value`. Other cells keep theirs.
    #[doc(alias("rasterize", "burn", "apply-coverage"))]
    pub fn paint<V: Data + Clone>(&self, layer: &mut Layer<V>, value: impl Fn(ShapeId, &T) -> V) {
        each_task("paint", 0..self.len(), |index, _| _ = self.cells(ShapeId::new(index)));
        for shape in self.ids() {
            let value = value(shape, &self[shape]);
            self.cells(shape).iter().for_each(|&cell| layer[cell] = value.clone());
        }
    }

    /// The sum of `term` over the [`cells`](Self::cells) of a region. `None` counts as 0.
    #[doc(alias = "zonal statistics")]
    pub fn sum_over<V: Data, N: Number>(
        &self,
        shape: ShapeId,
        layer: &Layer<V>,
        term: impl Fn(&V) -> N,
    ) -> f64 {
        self.cells(shape)
            .iter()
            .fold(0.0, |sum, &cell| sum + term(&layer[cell]).to_f64().unwrap_or(0.0))
    }
}

fn cells_of(shapes: &ShapeIndex, index: usize, placing: &Placing) -> Vec<Cell> {
    let outline = shapes.shape(index).vertices().chain(shapes.bounds[index].lattice());
    let (size, on_grid) = (
        placing.require_grid().size,
        Bounds::of(outline.filter_map(|place| placing.to_grid(place))),
    );
    // An edge may bend beyond its ends, if the raster has another projection.
    let Some(Bounds { min, max }) =
        on_grid.map(|bounds| bounds.grown(1.0 + 0.02 * bounds.longer_side()))
    else {
        return Vec::new();
    };
    let [columns, rows] = [0, 1]
        .map(|axis| min[axis].max(0.0) as i32..max[axis].ceil().min(size[axis].into()) as i32);
    let candidates = rows.flat_map(|y| columns.clone().map(move |x| Cell::new(x, y)));
    candidates
        .filter(|&cell| {
            placing.centre_of(cell).and_then(|centre| shapes.containing(centre)) == Some(index)
        })
        .collect()
}
