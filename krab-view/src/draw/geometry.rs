//! Maps cells, and points in two or three dimensions, to places in a picture.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::sync::Arc;

use krab_core::plugin::front_end::SimulationView;
use krab_core::plugin::space::{Coordinates, Placement};
use krab_core::plugin::state::StateTable;
use krab_fields::Cell;

use super::agents::KindRenderer;
use crate::basemap::{Basemap, DeclaredBasemap};
use crate::frame::Rect;

/// The distance between rows of hexagons of width 1.
const HEX_ROW: f64 = 0.866_025_403_784_438_6;

/// The oblique projection of 3D: how far right and up one unit of depth moves a point.
const DEPTH: [f64; 2] = [0.35, 0.25];

/// The extent and shape of the world, as pictures show it.
pub(super) struct Geometry {
    pub(super) bounds: Rect,
    /// The lines that the spaces draw beneath the agents.
    pub(super) background: Vec<[[f64; 2]; 2]>,
    pub(super) is_hexagonal: bool,
    pub(super) map: Option<Arc<dyn Basemap>>,
}

/// The component that says where the agents of a kind are.
#[derive(Clone, Copy)]
pub(super) struct PositionComponent {
    type_id: TypeId,
    pub(super) placement: Placement,
}

impl PositionComponent {
    /// The kind's first position component, if it has any.
    pub(super) fn of(kind: &StateTable) -> Option<Self> {
        let &(part, placement) = kind.placements.first()?;
        Some(Self { type_id: kind.parts[part].type_id, placement })
    }

    fn cell() -> Self {
        Self { type_id: TypeId::of::<Cell>(), placement: Placement::of::<Cell>() }
    }
}

fn project([x, y, z]: [f64; 3]) -> [f64; 2] {
    [x + DEPTH[0] * z, y + DEPTH[1] * z]
}

impl Geometry {
    /// The square around the unit disc, in which a `Layout` puts agents.
    pub(super) fn unit() -> Self {
        Self {
            bounds: [-1.05, -1.05, 1.05, 1.05],
            background: Vec::new(),
            is_hexagonal: false,
            map: None,
        }
    }

    /// The geometry that spans all spaces in use, or `None` if nothing lies on a grid or in a
    /// region.
    pub(super) fn of(
        view: &SimulationView<'_>,
        kind_renderers: &[KindRenderer],
        has_layers: bool,
        is_hexagonal: bool,
    ) -> Option<Self> {
        if let Some(DeclaredBasemap(map)) = view.resource() {
            return Some(Self { bounds: map.bounds(), map: Some(map.clone()), ..Self::unit() });
        }
        let positions = kind_renderers.iter().filter_map(|renderer| renderer.position);
        let mut positions: Vec<_> =
            positions.chain(has_layers.then(PositionComponent::cell)).collect();
        let mut seen = BTreeSet::new();
        positions.retain(|position| seen.insert(position.type_id));

        let placements = positions.iter().map(|position| position.placement);
        let rects = placements.clone().filter_map(|placement| {
            let [[left, bottom], [right, top]] = (placement.bounds)(view.world())?.map(project);
            Some(match placement.is_cell && is_hexagonal {
                true => [left, bottom - 0.15, right + 0.5, top * HEX_ROW + 0.15],
                false => [left, bottom, right, top],
            })
        });
        let bounds = rects
            .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
        let lines = placements.flat_map(|placement| (placement.background)(view.world()));
        Some(Self {
            bounds,
            background: lines.map(|ends| ends.map(project)).collect(),
            is_hexagonal,
            map: None,
        })
    }

    /// Where a picture shows an agent at these `coordinates`.
    #[inline]
    pub(super) fn place(
        &self,
        placement: &Placement,
        coordinates @ [x, y, _]: Coordinates,
    ) -> [f64; 2] {
        if placement.is_cell {
            let middle = self.middle_of(Cell::new(x as i32, y as i32));
            self.map.as_ref().and_then(|map| map.to_world(middle)).unwrap_or(middle)
        } else {
            project(coordinates)
        }
    }

    /// The width of a cell in the picture.
    pub(super) fn cell_size(&self) -> f64 {
        let on_map = |map: &Arc<dyn Basemap>| {
            let [left, bottom, right, top] = self.bounds;
            let [x, y] = map.to_grid([left.midpoint(right), bottom.midpoint(top)])?;
            let (from, to) = (map.to_world([x, y])?, map.to_world([x + 1.0, y])?);
            Some((to[0] - from[0]).hypot(to[1] - from[1]))
        };
        self.map.as_ref().and_then(on_map).unwrap_or(1.0)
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
