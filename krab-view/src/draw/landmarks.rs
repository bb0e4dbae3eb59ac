//! Draws the places that a model's resources hold.

use krab_core::plugin::front_end::SimulationView;

use super::geometry::Geometry;
use super::reject_looks;
use crate::frame::{Frame, Mark, Stroke};
use crate::legend::LegendEntry;
use crate::looks::{Glyph, Landmarks};

/// A landmark's width, as a share of the world's. It must show around the agents that stand on it.
const SIZE: f64 = 0.04;

pub(super) fn draw(
    Landmarks { label, colour, placement, places }: &Landmarks,
    view: &SimulationView<'_>,
    geometry: &Geometry,
    frame: &mut Frame,
) {
    let places = places(view).unwrap_or_else(|| {
        reject_looks(format!(
            "take `{label}` from a resource that is not declared; declare it, or drop its look"
        ))
    });
    let (colour, glyph) = (colour.opaque(), Glyph::Hexagon);
    let mark = |at| Mark {
        place: frame.viewport.local(geometry.place(placement, at)),
        angle: 0.0,
        colour,
    };
    let size = (SIZE * (geometry.bounds[2] - geometry.bounds[0])) as f32;
    frame.strokes.push(Stroke::Marks {
        glyph,
        size,
        marks: places.into_iter().map(mark).collect(),
        ids: Vec::new(),
    });
    frame.legend.push(LegendEntry::key(label, colour, Some(glyph)));
}
