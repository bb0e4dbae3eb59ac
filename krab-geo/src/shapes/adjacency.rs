//! Finds which shapes touch, and along how much border.

use geo::Line;
use geo::line_intersection::{LineIntersection, line_intersection};
use rstar::primitives::{GeomWithData, Line as IndexedLine};
use rstar::{RTree, RTreeObject};

use super::index::ShapeIndex;
use crate::geometry::{Bounds, distance};

/// The index of another shape, and the length of the border that it shares.
pub(super) type Adjacent = (u32, f64);

pub(super) fn adjacency(index: &ShapeIndex) -> Vec<Vec<Adjacent>> {
    let mut all = vec![Vec::new(); index.bounds.len()];
    for (own, &bounds) in index.bounds.iter().enumerate() {
        let segments = index
            .shape(own)
            .segments()
            .map(|[from, to]| GeomWithData::new(IndexedLine::new(from, to), ()));
        let segments = RTree::bulk_load(segments.collect());
        for other in index.candidates(bounds, 0.0).into_iter().filter(|&other| other > own) {
            // In whole micrometres, so that the sum does not depend on the order of the search.
            let mut shared = None;
            for [from, to] in index
                .shape(other)
                .segments()
                .filter(|&ends| Bounds::of(ends).is_some_and(|one| one.intersects(bounds)))
            {
                for near in segments
                    .locate_in_envelope_intersecting(IndexedLine::new(from, to).envelope())
                    .map(GeomWithData::geom)
                {
                    let length =
                        match line_intersection(Line::new(from, to), Line::new(near.from, near.to))
                        {
                            Some(LineIntersection::Collinear { intersection }) => {
                                distance(intersection.start.into(), intersection.end.into())
                            }
                            Some(LineIntersection::SinglePoint { .. }) => 0.0,
                            None => continue,
                        };
                    *shared.get_or_insert(0) += (length * 1e6).round() as u64;
                }
            }
            if let Some(length) = shared.map(|micrometres| micrometres as f64 / 1e6) {
                all[own].push((other as u32, length));
                all[other].push((own as u32, length));
            }
        }
    }
    all
}
