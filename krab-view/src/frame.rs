//! What one picture shows, for any painter. `page/src/frame.js` reads its bytes.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::colour::Rgba;
use crate::looks::Glyph;

/// Left, bottom, right and top.
pub(crate) type Rect = [f64; 4];

/// The most pixels along a side of a picture.
const MAX_PIXELS: u32 = 2048;

/// The part of the world that is shown, and how finely.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub(crate) struct Viewport {
    pub(crate) rect: Rect,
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

    /// `None` if it shows nothing.
    pub(crate) fn checked(self) -> Option<Self> {
        let is_sound = (0..2).all(|axis| self.side(axis).is_normal() && self.side(axis) > 0.0);
        is_sound
            .then_some(Self { pixels: self.pixels.map(|side| side.clamp(1, MAX_PIXELS)), ..self })
    }

    pub(crate) fn side(&self, axis: usize) -> f64 {
        self.rect[axis + 2] - self.rect[axis]
    }

    /// From its lower left corner, where `f32` is fine enough at any zoom.
    pub(crate) fn local(&self, [x, y]: [f64; 2]) -> [f32; 2] {
        [(x - self.rect[0]) as f32, (y - self.rect[1]) as f32]
    }
}

pub(crate) struct Mark {
    pub(crate) place: [f32; 2],
    /// In radians from the x axis.
    pub(crate) angle: f32,
    pub(crate) colour: Rgba,
}

/// All places in it are [local](Viewport::local).
pub(crate) enum Stroke {
    /// Its rows go from the bottom up.
    Image {
        corners: [[f32; 2]; 2],
        width: usize,
        pixels: Vec<Rgba>,
    },
    Lines(Vec<[[f32; 2]; 2]>),
    Marks {
        glyph: Glyph,
        size: f32,
        marks: Vec<Mark>,
    },
}

pub(crate) struct Frame {
    pub(crate) viewport: Viewport,
    /// The lowest first.
    pub(crate) strokes: Vec<Stroke>,
    pub(crate) legend: Vec<Value>,
    /// Whether agents show as a density.
    pub(crate) is_dense: bool,
}

impl Frame {
    /// The length of a JSON object, that object, and the strokes' numbers. `header` is added to.
    pub(crate) fn encode(&self, mut header: Value) -> Vec<u8> {
        let mut numbers = Vec::new();
        let reals = |all: &[f32], out: &mut Vec<u8>| {
            out.extend(all.iter().flat_map(|real| real.to_le_bytes()))
        };
        let strokes = self.strokes.iter().map(|stroke| match stroke {
            Stroke::Image { corners, width, pixels } => {
                numbers.extend(pixels.as_flattened());
                json!({ "type": "image", "count": pixels.len(), "corners": corners, "width": width })
            }
            Stroke::Lines(lines) => {
                reals(lines.as_flattened().as_flattened(), &mut numbers);
                json!({ "type": "lines", "count": lines.len() })
            }
            Stroke::Marks { glyph, size, marks } => {
                for &Mark { place: [x, y], angle, colour } in marks {
                    reals(&[x, y, angle], &mut numbers);
                    numbers.extend(colour);
                }
                json!({ "type": "marks", "count": marks.len(), "glyph": glyph, "size": size })
            }
        });
        header["strokes"] = strokes.collect();
        header["origin"] = json!(self.viewport.rect[..2]);
        header["legend"] = json!(self.legend);
        header["dense"] = json!(self.is_dense);
        let mut text = header.to_string().into_bytes();
        // So that the numbers can be read in place.
        text.resize(text.len().next_multiple_of(4), b' ');
        [&(text.len() as u32).to_le_bytes()[..], &text, &numbers].concat()
    }
}
