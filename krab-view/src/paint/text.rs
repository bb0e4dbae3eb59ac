//! Writes text on a picture, in a font that is part of the program, so that pictures are the same on every machine.

use tiny_skia::{FillRule, PathBuilder, Pixmap, Transform};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

use super::brush;
use crate::colour::Rgba;

/// Text of one size.
pub(super) struct Font {
    face: Face<'static>,
    /// Pixels to a unit of the font.
    zoom: f32,
}

impl Font {
    pub(super) fn new(pixels: f32) -> Self {
        let face = Face::parse(epaint_default_fonts::UBUNTU_LIGHT, 0)
            .expect("the font is part of the program");
        Self { zoom: pixels / f32::from(face.units_per_em()), face }
    }

    /// Each glyph, and how far it moves the next. A letter that the font lacks gets its box.
    fn glyphs(&self, text: &str) -> impl Iterator<Item = (GlyphId, f32)> {
        let glyphs = text.chars().map(|letter| self.face.glyph_index(letter).unwrap_or_default());
        glyphs.map(|glyph| {
            (glyph, self.zoom * f32::from(self.face.glyph_hor_advance(glyph).unwrap_or(0)))
        })
    }

    pub(super) fn width(&self, text: &str) -> f32 {
        self.glyphs(text).map(|(_, advance)| advance).sum()
    }

    /// The text starts at `x`, and stands on `y`.
    pub(super) fn write(
        &self,
        canvas: &mut Pixmap,
        text: &str,
        [mut x, y]: [f32; 2],
        colour: Rgba,
    ) {
        for (glyph, advance) in self.glyphs(text) {
            let mut outline = Outline(PathBuilder::new());
            self.face.outline_glyph(glyph, &mut outline);
            if let Some(path) = outline.0.finish() {
                // The font is thin, and twice is as dark as the page's text.
                (0..2).for_each(|_| {
                    canvas.fill_path(
                        &path,
                        &brush(colour),
                        FillRule::Winding,
                        Transform::from_row(self.zoom, 0.0, 0.0, -self.zoom, x, y),
                        None,
                    )
                });
            }
            x += advance;
        }
    }
}

struct Outline(PathBuilder);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
