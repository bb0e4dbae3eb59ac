//! Where the cells of a raster lie.

use krab_fields::Cell;
use serde::{Deserialize, Serialize};

/// Corners and sizes that differ by less than this share of a cell are the same, as files print them with more or fewer digits.
const TOLERANCE: f64 = 1e-3;

/// A grid along the axes of a coordinate system. Field names are part of the format of checkpoints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Georeference {
    /// The lower left corner of the cell (0, 0).
    pub corner: [f64; 2],
    /// The width and the height of a cell.
    pub cell_size: [f64; 2],
    /// The columns and the rows.
    pub size: [u32; 2],
    /// The coordinate system, as a `.prj` file has it.
    pub crs: Option<String>,
}

impl Georeference {
    /// The grid of a layer that has no place.
    pub(crate) fn plain(size: [u32; 2]) -> Self {
        Self { corner: [0.0; 2], cell_size: [1.0; 2], size, crs: None }
    }

    /// The point that lies so many columns and rows from the corner.
    pub fn point_at(&self, on_grid: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.corner[axis] + on_grid[axis] * self.cell_size[axis])
    }

    /// The cell that lies so many columns and rows from the corner; `None` off the grid.
    pub fn cell_at(&self, on_grid @ [x, y]: [f64; 2]) -> Option<Cell> {
        (0..2)
            .all(|axis| (0.0..self.size[axis].into()).contains(&on_grid[axis]))
            .then_some(Cell::new(x as i32, y as i32))
    }

    /// Whether both have the same cells, if they have the same coordinate system.
    pub(crate) fn has_cells_of(&self, other: &Self) -> bool {
        let agrees = |on_grid| {
            (0..2).all(|axis| {
                (self.point_at(on_grid)[axis] - other.point_at(on_grid)[axis]).abs()
                    <= TOLERANCE * self.cell_size[axis]
            })
        };
        self.size == other.size && agrees([0.0; 2]) && agrees(self.size.map(f64::from))
    }
}
