//! Where places lie in a picture.

use std::any::TypeId;

use krab_core::extend::{Glance, Part};
use krab_fields::{Cell, Grid, Point, Point3, Position, Region};

use super::agents::{Flock, Spot};
use crate::frame::Rect;

/// The distance between the rows of hexagons one wide.
const HEX_ROW: f64 = 0.866_025_403_784_438_6;

/// How far right and up a step in depth leads.
const DEPTH: [f64; 2] = [0.35, 0.25];

pub(super) struct World {
    pub(super) bounds: Rect,
    /// The edges of a box in three dimensions.
    pub(super) wires: Vec<[[f64; 2]; 2]>,
    pub(super) is_hexagonal: bool,
}

/// How to find the agents that have one type of place.
#[derive(Clone, Copy)]
pub(super) struct Placing {
    pub(super) is_cell: bool,
    pub(super) place: fn(&Glance<'_>, &World, (usize, usize), &mut [Spot]),
    /// The corners of their space, if the model declares one.
    corners: fn(&Glance<'_>, &World) -> Option<[[f64; 3]; 2]>,
}

fn project([x, y, z]: [f64; 3]) -> [f64; 2] {
    [x + DEPTH[0] * z, y + DEPTH[1] * z]
}

fn axes<P: Position<Real: Into<f64>>>(point: P) -> [f64; 3] {
    [0, 1, 2].map(|axis| if axis < P::AXES { point.along(axis).into() } else { 0.0 })
}

impl Placing {
    pub(super) fn of(part: &Part) -> Option<Self> {
        let all = [
            (TypeId::of::<Cell>(), Self::CELLS),
            Self::points::<Point>(),
            Self::points::<Point<f64>>(),
            Self::points::<Point3>(),
            Self::points::<Point3<f64>>(),
        ];
        all.into_iter().find(|one| one.0 == part.type_id).map(|one| one.1)
    }

    const CELLS: Self = Self {
        is_cell: true,
        place: |glance, world, (kind, chunk), spots| {
            let cells = glance.column::<Cell>(kind, chunk);
            spots
                .iter_mut()
                .zip(cells)
                .for_each(|(spot, &cell)| spot.place = world.middle_of(cell));
        },
        corners: |glance, world| {
            let grid = glance.resource::<Grid>()?;
            let (width, height) = (f64::from(grid.width()), f64::from(grid.height()));
            Some(match world.is_hexagonal {
                true => [[0.0, -0.15, 0.0], [width + 0.5, height * HEX_ROW + 0.15, 0.0]],
                false => [[0.0; 3], [width, height, 0.0]],
            })
        },
    };

    fn points<P: Position<Real: Into<f64>>>() -> (TypeId, Self) {
        let placing = Self {
            is_cell: false,
            place: |glance, _, (kind, chunk), spots| {
                let points = glance.column::<P>(kind, chunk);
                spots
                    .iter_mut()
                    .zip(points)
                    .for_each(|(spot, &point)| spot.place = project(axes(point)));
            },
            corners: |glance, _| {
                glance.resource::<Region<P>>().map(|all| [all.min(), all.max()].map(axes))
            },
        };
        (TypeId::of::<P>(), placing)
    }
}

impl World {
    /// Where a layout puts agents.
    pub(super) fn unit() -> Self {
        Self { bounds: [-1.05, -1.05, 1.05, 1.05], wires: Vec::new(), is_hexagonal: false }
    }

    /// `None` if nothing lies on a grid or in a region.
    pub(super) fn of(
        glance: &Glance<'_>,
        flocks: &[Flock],
        has_layers: bool,
        is_hexagonal: bool,
    ) -> Option<Self> {
        let world = Self { is_hexagonal, ..Self::unit() };
        let placings = flocks
            .iter()
            .filter_map(|flock| flock.placing)
            .chain(has_layers.then_some(Placing::CELLS));
        let boxes: Vec<_> =
            placings.filter_map(|placing| (placing.corners)(glance, &world)).collect();
        let flat =
            boxes.iter().map(|corners| corners.map(project)).map(|[a, b]| [a[0], a[1], b[0], b[1]]);
        let bounds =
            flat.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
        let mut wires = Vec::new();
        for corners in boxes.iter().filter(|[low, high]| low[2] < high[2]).take(1) {
            let corner =
                |bits: usize| project([0, 1, 2].map(|axis| corners[bits >> axis & 1][axis]));
            let pairs = (0..8).flat_map(|bits| [1, 2, 4].map(|bit| [bits, bits | bit]));
            wires.extend(pairs.filter(|[a, b]| a != b).map(|ends| ends.map(corner)));
        }
        Some(Self { bounds, wires, is_hexagonal })
    }

    pub(super) fn row_height(&self) -> f64 {
        if self.is_hexagonal { HEX_ROW } else { 1.0 }
    }

    #[inline]
    pub(super) fn middle_of(&self, cell: Cell) -> [f64; 2] {
        let stagger = if self.is_hexagonal { f64::from(cell.y & 1) / 2.0 } else { 0.0 };
        [f64::from(cell.x) + 0.5 + stagger, (f64::from(cell.y) + 0.5) * self.row_height()]
    }
}
