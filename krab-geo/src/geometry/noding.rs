//! Where a vertex of one shape lies on an edge of another, gives that edge the vertex too. The two then still meet after
//! they are projected and rounded.

use krab_core::plugin::memory::FixedMap;
use rayon::prelude::*;
use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree};

use super::shape::{Bounds, Shape, bits_of, nearest_on};

/// Which vertices are added to the edges that they lie on.
#[derive(Clone, Copy)]
pub(crate) enum Junctions {
    /// The corners of polygons.
    Corners,
    /// The ends of lines that meet no other vertex.
    LooseEnds,
}

pub(crate) fn insert_junctions(shapes: &mut [&mut Shape], junctions: Junctions, tolerance: f64) {
    let mut uses: FixedMap<[u64; 2], u8> = FixedMap::default();

    for vertex in shapes
        .iter()
        .flat_map(|shape| shape.paths())
        .flatten()
        .filter(|_| matches!(junctions, Junctions::LooseEnds))
    {
        let count = uses.entry(bits_of(*vertex)).or_default();
        *count = count.saturating_add(1);
    }
    let mut candidates = Vec::new();
    for (owner, path) in shapes
        .iter()
        .enumerate()
        .flat_map(|(owner, shape)| shape.paths().map(move |path| (owner, path)))
    {
        match junctions {
            Junctions::Corners => candidates
                .extend(path[1..].iter().map(|&vertex| GeomWithData::new(vertex, Some(owner)))),
            Junctions::LooseEnds => {
                let loose = [path[0], path[path.len() - 1]]
                    .into_iter()
                    .filter(|&end| uses[&bits_of(end)] == 1);
                candidates.extend(loose.map(|end| GeomWithData::new(end, None)));
            }
        }
    }
    let candidates = RTree::bulk_load(candidates);

    shapes.par_iter_mut().enumerate().for_each(|(index, shape)| {
        for path in shape.paths_mut() {
            let (mut with_junctions, ends) = (vec![path[0]], [path[0], path[path.len() - 1]]);
            for &edge in path.array_windows() {
                let Bounds { min, max } =
                    Bounds::of(edge).expect("an edge has ends").grown(tolerance);
                let near = candidates
                    .locate_in_envelope(AABB::from_corners(min, max))
                    .filter(|one| one.data != Some(index));
                let mut found = Vec::from_iter(near.filter_map(|one| {
                    let (vertex, (share, distance)) = (*one.geom(), nearest_on(edge, *one.geom()));
                    let is_on_it = match junctions {
                        Junctions::Corners => share > 0.0 && share < 1.0,
                        Junctions::LooseEnds => !ends.contains(&vertex),
                    };
                    (is_on_it && distance <= tolerance).then_some((share, vertex))
                }));
                found.sort_unstable_by(|a, b| a.partial_cmp(b).expect("coordinates are finite"));
                with_junctions.extend(found.into_iter().map(|(_, vertex)| vertex).chain([edge[1]]));
            }
            with_junctions.dedup();
            *path = with_junctions;
        }
    });
}
