//! Searches among the shapes of one set. Runs on the same map share it.

use std::sync::{Arc, OnceLock};

use geo::{Distance, Euclidean};
use rand::{Rng, RngExt};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::adjacency::{Adjacent, adjacency};
use super::lookup::Lookup;
use crate::features::FeatureSet;
use crate::geometry::{Bounds, Location, Shape, Slabs, Xy, distance, nearest_on, on_segment};

pub(crate) struct ShapeIndex {
    pub(crate) set: Arc<FeatureSet>,
    pub(crate) bounds: Vec<Bounds>,
    /// The area and the centroid of each shape.
    pub(super) measures: Vec<(f64, Xy)>,
    /// Empty for all but polygons.
    slabs: Vec<Slabs>,
    boxes: RTree<GeomWithData<Rectangle<Xy>, usize>>,
    lookup: OnceLock<Lookup>,
    adjacency: OnceLock<Vec<Vec<Adjacent>>>,
}

impl ShapeIndex {
    pub(crate) fn new(set: Arc<FeatureSet>) -> Self {
        let shapes = set.features.iter().map(|feature| &feature.shape);
        let bounds = Vec::from_iter(
            shapes
                .clone()
                .map(|shape| Bounds::of(shape.vertices()).expect("empty shapes are left out")),
        );
        let boxes = bounds.iter().enumerate().map(|(index, &Bounds { min, max })| {
            GeomWithData::new(Rectangle::from_corners(min, max), index)
        });
        Self {
            measures: shapes.clone().map(Shape::area_and_centroid).collect(),
            slabs: shapes
                .map(|shape| {
                    if shape.dimension() == 2 {
                        Slabs::new(shape.segments())
                    } else {
                        Slabs::default()
                    }
                })
                .collect(),
            boxes: RTree::bulk_load(boxes.collect()),
            lookup: OnceLock::new(),
            adjacency: OnceLock::new(),
            bounds,
            set,
        }
    }

    pub(crate) fn shape(&self, index: usize) -> &Shape {
        &self.set.features[index].shape
    }

    #[inline]
    pub(crate) fn containing(&self, point: Xy) -> Option<usize> {
        let shapes = || {
            (0..self.bounds.len())
                .map(|index| (self.shape(index), self.bounds[index], &self.slabs[index]))
        };
        self.lookup.get_or_init(|| Lookup::new(shapes())).containing(point, || self.search(point))
    }

    fn search(&self, point: Xy) -> Option<usize> {
        let mut first = None;
        _ = self.boxes.locate_in_envelope_intersecting_int(AABB::from_point(point), |candidate| {
            if first.is_none_or(|first| candidate.data < first)
                && self.slabs[candidate.data].locate(point) != Location::Outside
            {
                first = Some(candidate.data);
            }
            std::ops::ControlFlow::<()>::Continue(())
        });
        first
    }

    /// The distances to the parts of a shape, of which the least counts.
    fn distances(&self, index: usize, point: Xy) -> impl Iterator<Item = f64> {
        let is_outside = self.slabs[index].locate(point) == Location::Outside;
        let to_segments = self
            .shape(index)
            .segments()
            .take_while(move |_| is_outside)
            .map(move |segment| nearest_on(segment, point).1);
        (!is_outside).then_some(0.0).into_iter().chain(to_segments)
    }

    pub(crate) fn distance(&self, index: usize, point: Xy) -> f64 {
        self.distances(index, point).fold(f64::NAN, f64::min)
    }

    /// The shapes whose boxes come within `distance` of `bounds` along both axes, in order.
    pub(crate) fn candidates(&self, bounds: Bounds, distance: f64) -> Vec<usize> {
        let Bounds { min, max } = bounds.grown(distance);
        let mut found = Vec::from_iter(
            self.boxes
                .locate_in_envelope_intersecting(AABB::from_corners(min, max))
                .map(|one| one.data),
        );
        found.sort_unstable();
        found
    }

    pub(super) fn within(&self, point: Xy, distance: f64) -> Vec<usize> {
        let mut found = self.candidates(Bounds { min: point, max: point }, distance);
        found.retain(|&index| self.distances(index, point).any(|one| one <= distance));
        found
    }

    pub(super) fn neighbours_within(&self, index: usize, distance: f64) -> Vec<usize> {
        let (mut found, own) =
            (self.candidates(self.bounds[index], distance), self.shape(index).to_geo());
        found.retain(|&other| {
            other != index && Euclidean.distance(&own, &self.shape(other).to_geo()) <= distance
        });
        found
    }

    pub(crate) fn nearest(&self, point: Xy) -> Option<usize> {
        let mut best: Option<(f64, usize)> = None;
        point.iter().all(|along| along.is_finite()).then_some(())?;
        for (candidate, squared) in self.boxes.nearest_neighbor_iter_with_distance_2(point) {
            if best.is_some_and(|best| squared.sqrt() > best.0) {
                break;
            }
            let found = (self.distance(candidate.data, point), candidate.data);
            best = best.filter(|&best| best < found).or(Some(found));
        }
        best.map(|best| best.1)
    }

    pub(super) fn adjacent(&self, index: usize) -> &[Adjacent] {
        &self.adjacency.get_or_init(|| adjacency(self))[index]
    }

    pub(super) fn random_point(
        &self,
        index: usize,
        rng: &mut impl Rng,
        round: impl Fn(Xy) -> Xy,
    ) -> Xy {
        let shape = self.shape(index);
        self.slabs[index].random_point(rng, round).unwrap_or_else(|| {
            let weight =
                |[from, to]: [Xy; 2]| if shape.dimension() == 0 { 1.0 } else { distance(from, to) };
            let mut along = rng.random::<f64>() * shape.segments().map(weight).sum::<f64>();
            let mut point = self.measures[index].1;
            for segment in shape.segments() {
                point = on_segment(segment, along / weight(segment));
                along -= weight(segment);
                if along < 0.0 {
                    break;
                }
            }
            point
        })
    }
}
