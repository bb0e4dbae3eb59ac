//! Projects features into the world.

use krab_core::Error;
use krab_io::plugin::errors::input_error;
use rayon::prelude::*;

use crate::crs::{Crs, Frame};
use crate::features::FeatureSet;
use crate::geometry::{Shape, Xy, distance, nearest_on, on_segment};

/// Vertices are rounded to this part of a metre. The last bits of a projection differ between systems, and must not
/// reach a result.
const STEPS_PER_METRE: f64 = 256.0;

/// A straight edge of a polygon is curved in the world. Longer edges than this, in metres, are halved while their middle
/// is further from the chord than this share of their length.
const SHORT_EDGE: f64 = 100.0;
const BEND: f64 = 2e-4;
const MAX_HALVINGS: u32 = 10;

pub(crate) fn rounded(place: Xy) -> Xy {
    place.map(|along| (along * STEPS_PER_METRE).round() / STEPS_PER_METRE)
}

pub(super) fn into_world(
    set: &mut FeatureSet,
    frame: &Frame,
    crs: Option<&Crs>,
) -> Result<(), Error> {
    let converter =
        frame.converter(crs).map_err(|cause| input_error(format!("{}: {cause}", set.label)))?;
    let project = |point: Xy| converter.to_world(frame, point).map(rounded);
    let failures: Vec<_> = (set.features.par_iter_mut())
        .filter_map(|feature| {
            project_shape(&mut feature.shape, &project, !converter.is_linear())
                .is_none()
                .then_some(feature.number)
        })
        .collect();
    if let Some(&number) = failures.first() {
        let name = frame.crs().map(Crs::name).unwrap_or_default();
        return Err(set.refuse(number, format!("it lies outside the world's projection, {name}, or across its edge; cut the feature there, or name another projection with --crs")));
    }
    // Rounding may have made a tiny shape into a point.
    set.features.retain(|feature| !feature.shape.is_empty());
    Ok(())
}

fn project_shape(
    shape: &mut Shape,
    project: &dyn Fn(Xy) -> Option<Xy>,
    may_bend: bool,
) -> Option<()> {
    let follows_bends = may_bend && shape.dimension() == 2;
    for path in shape.paths_mut() {
        let mut projected = vec![project(path[0])?];
        for &edge in path.array_windows() {
            let ends = [projected[projected.len() - 1], project(edge[1])?];
            if follows_bends {
                push_bends(edge, ends, MAX_HALVINGS, project, &mut projected)?;
            }
            projected.push(ends[1]);
        }
        *path = projected;
    }
    shape.normalise();
    Some(())
}

/// Adds the vertices between the projected `ends` of an `edge`. They are the same in both directions, so that two
/// polygons keep their common border. `None` if the edge crosses the edge of the projection.
fn push_bends(
    edge: [Xy; 2],
    ends: [Xy; 2],
    halvings: u32,
    project: &dyn Fn(Xy) -> Option<Xy>,
    out: &mut Vec<Xy>,
) -> Option<()> {
    let length = distance(ends[0], ends[1]);
    if length <= SHORT_EDGE {
        return Some(());
    }
    let middle = [0, 1].map(|axis| edge[0][axis].midpoint(edge[1][axis]));
    let (projected, chord) =
        (project(middle)?, if ends[0] < ends[1] { ends } else { [ends[1], ends[0]] });
    let is_torn = distance(projected, on_segment(chord, 0.5)) > 0.45 * length;
    if halvings == 0 || (!is_torn && nearest_on(chord, projected).1 <= BEND * length) {
        return (!is_torn).then_some(());
    }
    push_bends([edge[0], middle], [ends[0], projected], halvings - 1, project, out)?;
    out.push(projected);
    push_bends([middle, edge[1]], [projected, ends[1]], halvings - 1, project, out)
}
