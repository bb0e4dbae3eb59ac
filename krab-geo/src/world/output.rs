//! What the readers and writers of tables ask of a map.

use geojson::GeometryValue;
use krab_core::plugin::space::Coordinates;
use krab_fields::{Cell, Point};
use krab_io::plugin::maps::{Georeference, MapContent, MapFormats, WorldMap};

use super::{Rows, RunMap};
use crate::crs::Frame;
use crate::formats::Formats;
use crate::geometry::{Shape, Xy};
use crate::place::rounded_degrees;

impl WorldMap for RunMap {
    fn formats(&self) -> &'static dyn MapFormats {
        &Formats
    }

    fn contents(&self) -> Vec<(String, MapContent)> {
        let content = |table: &super::MapTable| match table.rows {
            Rows::Roads(_) => MapContent::Roads,
            Rows::Shapes(_) if table.needs_polygons => MapContent::Regions,
            Rows::Shapes(_) => MapContent::Shapes,
        };
        self.tables().iter().map(|table| (table.name.clone(), content(table))).collect()
    }

    fn is_on_earth(&self) -> bool {
        self.placing.frame.crs().is_some()
    }

    fn grid(&self) -> Option<&Georeference> {
        self.placing.grid()
    }

    fn degrees_at(&self, [x, y, _]: Coordinates, is_cell: bool) -> Option<Xy> {
        let place =
            if is_cell { self.placing.centre_of(Cell::new(x as i32, y as i32))? } else { [x, y] };
        self.placing.frame.degrees_at(place).map(rounded_degrees)
    }

    fn point_at(&self, degrees: Xy) -> Option<Point> {
        self.placing.point(self.placing.frame.place_at(degrees)?)
    }

    fn cell_at(&self, degrees: Xy) -> Option<Cell> {
        self.placing.grid()?.cell_at(self.placing.to_grid(self.placing.frame.place_at(degrees)?)?)
    }

    fn geometry(&self, table: &str, row: usize) -> String {
        let mut shape = match &self
            .tables()
            .iter()
            .find(|one| one.name == table)
            .expect("the table is declared")
            .rows
        {
            Rows::Shapes(index) => index.shape(row).clone(),
            Rows::Roads(network) => Shape::Lines(vec![network.line_of(row).collect()]),
        };
        let frame = &self.placing.frame;
        for path in shape.paths_mut() {
            match self.is_on_earth() {
                true => {
                    *path = continuous(
                        path.iter()
                            .filter_map(|&place| vertex_degrees(frame, place))
                            .map(rounded_degrees)
                            .collect(),
                    )
                }
                false => path.iter_mut().for_each(|place| *place = frame.projected(*place)),
            }
        }
        let geometry = match shape {
            Shape::Points(points) if points.len() == 1 => GeometryValue::new_point(points[0]),
            Shape::Points(points) => GeometryValue::new_multi_point(points),
            Shape::Lines(mut lines) if lines.len() == 1 => {
                GeometryValue::new_line_string(lines.remove(0))
            }
            Shape::Lines(lines) => GeometryValue::new_multi_line_string(lines),
            Shape::Polygons(mut polygons) if polygons.len() == 1 => {
                GeometryValue::new_polygon(polygons.remove(0))
            }
            Shape::Polygons(polygons) => GeometryValue::new_multi_polygon(polygons),
        };
        geojson::Geometry::new(geometry).to_string()
    }
}

/// Rounding may take a vertex on the left edge of a world map to the right edge, or the other way.
fn vertex_degrees(frame: &Frame, place @ [x, y]: Xy) -> Option<Xy> {
    let degrees @ [lon, lat] = frame.degrees_at(place)?;
    if lon.abs() < 179.999 {
        return Some(degrees);
    }
    let middle = frame.stored.bounds.min[0].midpoint(frame.stored.bounds.max[0]);
    let [inward, _] = frame.degrees_at([x + 0.001 * (middle - x), y])?;
    Some([if inward * lon < 0.0 { lon + 360.0_f64.copysign(inward) } else { lon }, lat])
}

/// Lets a path that crosses 180° go on beyond it, so that it is not drawn around the world.
fn continuous(mut path: Vec<Xy>) -> Vec<Xy> {
    let original = path.clone();
    let Some(start) = path.iter().position(|vertex| vertex[0].abs() < 179.999) else { return path };
    for (vertex, before) in (start + 1..path.len())
        .map(|next| (next, next - 1))
        .chain((0..start).rev().map(|next| (next, next + 1)))
    {
        path[vertex][0] -= 360.0 * ((path[vertex][0] - path[before][0]) / 360.0).round();
    }
    // A ring around a pole cannot be made continuous.
    if original.first() == original.last() && path.first() != path.last() { original } else { path }
}
