//! A frame: what one picture shows, whether it is painted to a file or in a browser.
//! `page/src/frame.js` decodes its bytes.

use krab_core::AgentId;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::colour::Rgba;
use crate::legend::LegendEntry;
use crate::looks::Glyph;

/// Left, bottom, right and top.
pub(crate) type Rect = [f64; 4];

/// The most pixels along a side of a picture.
const MAX_PIXELS: u32 = 2048;

/// The part of the world that is shown, and its size in pixels.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub struct Viewport {
    /// Left, bottom, right and top.
    pub rect: Rect,
    pub(crate) pixels: [u32; 2],
}

impl Viewport {
    /// All of `rect`, with `pixels` along its longer side.
    pub(crate) fn whole(rect: Rect, pixels: u32) -> Self {
        let sides = [rect[2] - rect[0], rect[3] - rect[1]];
        let pixels = sides.map(|side| {
            (f64::from(pixels) * side / sides[0].max(sides[1])).round().max(1.0) as u32
        });
        Self { rect, pixels }
    }

    /// The viewport with its pixels clamped to the limits, or `None` if it has no area.
    pub(crate) fn checked(self) -> Option<Self> {
        let is_sound = (0..2).all(|axis| self.side(axis).is_normal() && self.side(axis) > 0.0);
        is_sound
            .then_some(Self { pixels: self.pixels.map(|side| side.clamp(1, MAX_PIXELS)), ..self })
    }

    pub(crate) fn side(&self, axis: usize) -> f64 {
        self.rect[axis + 2] - self.rect[axis]
    }

    /// The width of a pixel in the world.
    pub fn pixel_size(&self) -> f64 {
        self.side(0) / f64::from(self.pixels[0])
    }

    /// Its lower left and upper right corner, as [local](Self::local) places.
    pub(crate) fn local_corners(&self) -> [[f32; 2]; 2] {
        [[0.0; 2], self.local([self.rect[2], self.rect[3]])]
    }

    /// A place relative to the viewport's lower left corner, so that `f32` is precise enough at any
    /// zoom.
    pub fn local(&self, [x, y]: [f64; 2]) -> [f32; 2] {
        [(x - self.rect[0]) as f32, (y - self.rect[1]) as f32]
    }
}

/// One glyph to paint: an agent, or a hexagonal cell.
#[derive(Clone, PartialEq)]
pub(crate) struct Mark {
    pub(crate) place: [f32; 2],
    /// In radians from the x axis.
    pub(crate) angle: f32,
    pub(crate) colour: Rgba,
}

/// A line through some points, or a ring of a polygon.
#[derive(Clone, PartialEq)]
pub struct Path {
    /// They are [local](Viewport::local) to the viewport.
    pub points: Vec<[f32; 2]>,
    /// The colour of the line, or of the polygon.
    pub colour: Rgba,
    /// Whether it is a hole in the polygon before it.
    pub is_hole: bool,
}

/// One drawing command of a frame. All its places are [local](Viewport::local) to the viewport.
#[derive(Clone, PartialEq)]
pub(crate) enum Stroke {
    /// A raster, whose rows go from the bottom up.
    Image { corners: [[f32; 2]; 2], width: usize, pixels: Vec<Rgba> },
    /// Thin grey lines.
    Lines { opacity: f32, lines: Vec<[[f32; 2]; 2]> },
    /// Lines whose width is in pixels, or else filled polygons.
    Paths { line_width: Option<f32>, paths: Vec<Path> },
    Marks {
        glyph: Glyph,
        size: f32,
        marks: Vec<Mark>,
        /// The agent of each mark; empty if the marks are no agents.
        ids: Vec<AgentId>,
    },
}

pub(crate) struct Frame {
    pub(crate) viewport: Viewport,
    /// In painting order: later strokes cover earlier ones.
    pub(crate) strokes: Vec<Stroke>,
    pub(crate) legend: Vec<LegendEntry>,
    /// Whether agents are drawn as a density image, because they are too many for marks.
    pub(crate) is_dense: bool,
    /// Whether it shows a map, and so gets a scale bar.
    pub(crate) is_in_metres: bool,
}

impl Frame {
    /// Encodes the frame for the page: the length of a JSON header, the header, the strokes' numbers, and then
    /// the agents' ids if the page is to pick them. The frame's own keys are added to `header`.
    pub(crate) fn encode(&self, mut header: Value, with_ids: bool) -> Vec<u8> {
        let (mut numbers, mut all_ids) = (Vec::new(), Vec::new());
        let reals = |all: &[f32], out: &mut Vec<u8>| {
            out.extend(all.iter().flat_map(|real| real.to_le_bytes()))
        };
        let strokes = self.strokes.iter().map(|stroke| match stroke {
            Stroke::Image { corners, width, pixels } => {
                numbers.extend(pixels.as_flattened());
                json!({ "type": "image", "count": pixels.len(), "corners": corners, "width": width })
            }
            Stroke::Lines { opacity, lines } => {
                reals(lines.as_flattened().as_flattened(), &mut numbers);
                json!({ "type": "lines", "count": lines.len(), "opacity": opacity })
            }
            Stroke::Paths { line_width, paths } => {
                // Each path starts with its number of points, which is negative for a hole, and its colour.
                for Path { points, colour, is_hole } in paths {
                    reals(&[points.len() as f32 * if *is_hole { -1.0 } else { 1.0 }], &mut numbers);
                    numbers.extend(colour);
                    reals(points.as_flattened(), &mut numbers);
                }
                json!({ "type": "paths", "count": paths.iter().map(|path| path.points.len() + 1).sum::<usize>(), "width": line_width })
            }
            Stroke::Marks { glyph, size, marks, ids } => {
                let ids = if with_ids { &ids[..] } else { &[] };
                all_ids.extend(ids.iter().flat_map(|id| id.get().to_le_bytes()));
                for &Mark { place: [x, y], angle, colour } in marks {
                    reals(&[x, y, angle], &mut numbers);
                    numbers.extend(colour);
                }
                json!({ "type": "marks", "count": marks.len(), "glyph": glyph, "size": size, "ids": ids.len() })
            }
        });
        header["strokes"] = strokes.collect();
        header["origin"] = json!(self.viewport.rect[..2]);
        header["legend"] = self.legend.iter().map(LegendEntry::json).collect();
        header["metres"] = json!(self.is_in_metres);
        header["dense"] = json!(self.is_dense);
        let mut text = header.to_string().into_bytes();
        // Padding lets the page read the numbers as a `Float32Array` without copying them.
        text.resize(text.len().next_multiple_of(4), b' ');
        [&(text.len() as u32).to_le_bytes()[..], &text, &numbers, &all_ids].concat()
    }
}
