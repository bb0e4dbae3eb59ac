//! A map beneath the agents.

use std::sync::Arc;

use krab_core::Constant;
use krab_core::plugin::front_end::SimulationView;

use crate::colour::{Rgba, Scale};
use crate::frame::{Mark, Path, Stroke, Viewport};
use crate::legend::LegendEntry;
use crate::looks::{Glyph, Looks};

/// The map of a model, in metres.
pub trait Basemap: Send + Sync {
    /// Its left, bottom, right and top.
    fn bounds(&self) -> [f64; 4];

    /// The place that lies so many columns and rows from the corner of the grid; `None` if the grid has no place on the map.
    fn to_world(&self, on_grid: [f64; 2]) -> Option<[f64; 2]>;

    /// Undoes [`to_world`](Self::to_world).
    fn to_grid(&self, place: [f64; 2]) -> Option<[f64; 2]>;

    /// Its shapes and roads, as the `viewport` shows them.
    fn draw(
        &self,
        view: &SimulationView<'_>,
        looks: Option<&Looks>,
        viewport: &Viewport,
    ) -> Drawing;

    /// The table and the row of each shape or road at a place, or within `reach` of it. The one on top comes first.
    fn pick(&self, place: [f64; 2], reach: f64) -> Vec<(String, usize)>;
}

/// The constant by which pictures find the model's map.
#[derive(Constant)]
pub struct DeclaredBasemap(pub Arc<dyn Basemap>);

/// What a map adds to a frame. Later strokes cover earlier ones.
#[derive(Default)]
pub struct Drawing {
    pub(crate) strokes: Vec<Stroke>,
    pub(crate) legend: Vec<LegendEntry>,
}

impl Drawing {
    /// Fills polygons. A hole follows its outer ring.
    pub fn fill(&mut self, paths: Vec<Path>) {
        self.strokes
            .extend((!paths.is_empty()).then_some(Stroke::Paths { line_width: None, paths }));
    }

    /// Draws lines that are so many `pixels` wide.
    pub fn stroke(&mut self, paths: Vec<Path>, pixels: f32) {
        self.strokes.extend(
            (!paths.is_empty()).then_some(Stroke::Paths { line_width: Some(pixels), paths }),
        );
    }

    /// Draws squares of this `size` in the world.
    pub fn squares(&mut self, squares: Vec<([f32; 2], Rgba)>, size: f64) {
        let marks = Vec::from_iter(squares.into_iter().map(|(place, colour)| Mark {
            place,
            angle: 0.0,
            colour,
        }));
        self.strokes.extend((!marks.is_empty()).then_some(Stroke::Marks {
            glyph: Glyph::Square,
            size: size as f32,
            marks,
            ids: Vec::new(),
        }));
    }

    /// Adds a colour to the legend, as a `glyph` or else as a line.
    pub fn add_key(&mut self, name: &str, colour: Rgba, glyph: Option<Glyph>) {
        self.legend.push(LegendEntry::key(name, colour, glyph));
    }

    /// Adds a colour scale to the legend.
    pub fn add_scale(&mut self, name: &str, scale: &Scale) {
        self.legend.push(LegendEntry::scale(name, scale));
    }
}
