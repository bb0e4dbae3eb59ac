//! Leaves out the features that a model cannot use, and repairs invalid ones, in the coordinates of their file.

use krab_core::Error;
use krab_io::plugin::errors::input_error;
use krab_io::plugin::maps::MapContent;
use rayon::prelude::*;

use crate::crs::Crs;
use crate::features::FeatureSet;
use crate::geometry::{Junctions, Shape, Xy, insert_junctions, repaired};

/// In metres: how near to an edge the corner of another polygon, and the loose end of a road, count as lying on it.
const CORNER_TOLERANCE: f64 = 0.01;
const ROAD_END_TOLERANCE: f64 = 0.1;

const NOUNS: [&str; 3] = ["points", "lines", "polygons"];

pub(crate) fn clean(
    set: &mut FeatureSet,
    content: MapContent,
    crs: Option<&Crs>,
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    let is_geographic = crs.is_some_and(Crs::is_geographic);
    let was_repaired: Vec<_> = (set.features.par_iter_mut())
        .map(|feature| {
            feature.shape.normalise();
            if is_geographic && feature.shape.dimension() > 0 {
                feature.shape.paths_mut().for_each(unwrap_longitudes);
            }
            let mut valid = repaired(&feature.shape).filter(|_| content != MapContent::Roads)?;
            valid.normalise();
            feature.shape = valid;
            Some(feature.number).filter(|_| !feature.shape.is_empty())
        })
        .collect();
    let was_repaired = Vec::from_iter(was_repaired.into_iter().flatten());
    warnings.extend(set.warning(
        &was_repaired,
        "is an invalid polygon",
        "is repaired, and covers what lies in an odd number of its rings",
    ));

    let empty = remove(set, Shape::is_empty);
    warnings.extend(set.warning(&empty, "has an empty shape", "is left out"));
    let found = set.features.first().map(|feature| NOUNS[feature.shape.dimension()]);
    if let Some(wanted) = [(MapContent::Roads, 1), (MapContent::Regions, 2)]
        .into_iter()
        .find_map(|(one, dimension)| (one == content).then_some(dimension))
    {
        let others = remove(set, |shape| shape.dimension() != wanted);
        if let Some(found) = found.filter(|_| set.features.is_empty()) {
            let cause = format!(
                "it has {found}, and `{}` needs {}; give another file",
                set.name, NOUNS[wanted]
            );
            return Err(input_error(format!("{}: {cause}", set.label)));
        }
        warnings.extend(set.warning(&others, &format!("has no {}", NOUNS[wanted]), "is left out"));
    }
    if set.features.is_empty() {
        return Err(input_error(format!("{}: it has no shapes; give another file", set.label)));
    }

    let (junctions, dimension, tolerance) = match content {
        // OpenStreetMap says itself where ways meet.
        MapContent::Roads if set.is_osm => return Ok(()),
        MapContent::Roads => (Junctions::LooseEnds, 1, ROAD_END_TOLERANCE),
        _ => (Junctions::Corners, 2, CORNER_TOLERANCE),
    };
    let shapes = set
        .features
        .iter_mut()
        .map(|feature| &mut feature.shape)
        .filter(|shape| shape.dimension() == dimension);
    insert_junctions(
        &mut Vec::from_iter(shapes),
        junctions,
        tolerance / crs.map_or(1.0, Crs::metres_per_unit),
    );
    Ok(())
}

/// Gives the numbers of the features that it removes.
fn remove(set: &mut FeatureSet, is_unwanted: impl Fn(&Shape) -> bool) -> Vec<i64> {
    set.features
        .extract_if(.., |feature| is_unwanted(&feature.shape))
        .map(|feature| feature.number)
        .collect()
}

/// Makes a path that steps from 179° to −179° go on to 181°. A ring around a pole stays as it is.
fn unwrap_longitudes(path: &mut Vec<Xy>) {
    let (mut unwrapped, mut shift) = (path.clone(), 0.0);
    for (vertex, [from, to]) in unwrapped[1..].iter_mut().zip(path.array_windows()) {
        let jump = to[0] - from[0];
        if (340.0..359.999).contains(&jump.abs()) && from[0].abs().max(to[0].abs()) <= 180.0 {
            shift -= 360.0_f64.copysign(jump);
        }
        vertex[0] += shift;
    }
    if shift == 0.0 || path.first() != path.last() {
        if unwrapped.iter().any(|vertex| vertex[0] < -180.001) && unwrapped != *path {
            unwrapped.iter_mut().for_each(|vertex| vertex[0] += 360.0);
        }
        *path = unwrapped;
    }
}
