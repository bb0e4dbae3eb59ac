//! Makes valid polygons of the rings that a file gives.

use geo::{Geometry, MakeValid, Validation};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::shape::{Bounds, Shape, Xy, moments, on_segment};
use super::slabs::{Location, Slabs};

/// Polygons from rings in any order and direction. A ring is a hole if it lies in an odd number of the others.
pub(crate) fn nest(mut rings: Vec<Vec<Xy>>) -> Shape {
    rings
        .retain(|ring| ring.len() > 2 && ring.as_flattened().iter().all(|along| along.is_finite()));
    if rings.len() < 2 {
        return Shape::Polygons(vec![rings]);
    }
    rings.iter_mut().filter(|ring| ring.first() != ring.last()).for_each(|ring| ring.push(ring[0]));
    let mut largest_first =
        Vec::from_iter(rings.into_iter().map(|ring| (moments(&ring, ring[0])[0].abs(), ring)));
    largest_first.sort_by(|a, b| b.0.total_cmp(&a.0));
    let rings = Vec::from_iter(largest_first.into_iter().map(|(_, ring)| ring));
    let slabs = Vec::from_iter(rings.iter().map(|ring| Slabs::new(ring.array_windows().copied())));
    let boxes = rings.iter().enumerate().filter_map(|(index, ring)| {
        Bounds::of(ring.iter().copied())
            .map(|Bounds { min, max }| GeomWithData::new(Rectangle::from_corners(min, max), index))
    });
    let boxes = RTree::bulk_load(boxes.collect());

    let mut polygons: Vec<Vec<Vec<Xy>>> = Vec::new();
    // For each ring so far, the polygon whose outer ring it is.
    let mut polygon_of: Vec<Option<usize>> = Vec::new();
    for (index, ring) in rings.into_iter().enumerate() {
        let lies_in = |&outer: &usize| {
            let middles = ring.array_windows().map(|&edge| on_segment(edge, 0.5));
            let mut locations =
                ring.iter().copied().chain(middles).map(|point| slabs[outer].locate(point));
            locations.find(|&location| location != Location::Border) == Some(Location::Inside)
        };
        let around =
            boxes.locate_in_envelope_intersecting(AABB::from_point(ring[0])).map(|one| one.data);
        match around
            .filter(|&outer| outer < index)
            .filter(lies_in)
            .max()
            .and_then(|outer| polygon_of[outer])
        {
            Some(polygon) => {
                polygon_of.push(None);
                polygons[polygon].push(ring);
            }
            None => {
                polygon_of.push(Some(polygons.len()));
                polygons.push(vec![ring]);
            }
        }
    }
    Shape::Polygons(polygons)
}

/// `None` unless the normalised `shape` is an invalid polygon. The valid one covers what lies in an odd number of its rings.
pub(crate) fn repaired(shape: &Shape) -> Option<Shape> {
    let Some(Geometry::MultiPolygon(polygons)) = (shape.dimension() == 2).then(|| shape.to_geo())
    else {
        return None;
    };
    (!polygons.is_valid())
        .then(|| polygons.make_valid().map_or(Shape::EMPTY, |valid| Shape::from_geo(valid.into())))
}
