//! Paints a frame as pixels. `page/src/paint.js` does the same in a browser.

mod legend;
mod scale_bar;
mod text;

use tiny_skia::{
    ColorU8, FillRule, Paint, Path, PathBuilder, Pixmap, PixmapPaint, Rect, Transform,
};

pub(crate) use self::legend::{legend_height, with_legend};
use self::scale_bar::paint_scale_bar;
use crate::colour::Rgba;
use crate::frame::{self, Frame, Mark, Stroke, Viewport};
use crate::looks::Glyph;

const BACKDROP: Rgba = [250, 250, 247, 255];
const INK: Rgba = [27, 31, 36, 255];

/// No mark is narrower than this many pixels.
const MIN_MARK_PIXELS: f32 = 1.5;

fn brush([red, green, blue, opacity]: Rgba) -> Paint<'static> {
    let mut brush = Paint::default();
    brush.set_color_rgba8(red, green, blue, opacity);
    brush
}

/// The outline of a glyph of width 1, centred on the origin.
fn outline(glyph: Glyph) -> Option<Path> {
    let corners: &[(f32, f32)] = match glyph {
        Glyph::Circle => return PathBuilder::from_circle(0.0, 0.0, 0.5),
        Glyph::Square => return Rect::from_ltrb(-0.5, -0.5, 0.5, 0.5).map(PathBuilder::from_rect),
        Glyph::Triangle => &[(0.0, 0.55), (-0.55, -0.45), (0.55, -0.45)],
        Glyph::Arrow => &[(0.6, 0.0), (-0.45, 0.36), (-0.22, 0.0), (-0.45, -0.36)],
        Glyph::Hexagon => &[
            (0.0, 0.577),
            (-0.5, 0.289),
            (-0.5, -0.289),
            (0.0, -0.577),
            (0.5, -0.289),
            (0.5, 0.289),
        ],
    };
    let mut path = PathBuilder::new();
    path.move_to(corners[0].0, corners[0].1);
    corners[1..].iter().for_each(|&(x, y)| path.line_to(x, y));
    path.close();
    path.finish()
}

/// `rect` is the left, the top, the width and the height.
fn fill_rect(canvas: &mut Pixmap, [left, top, width, height]: [f32; 4], colour: Rgba) {
    Rect::from_xywh(left, top, width, height)
        .into_iter()
        .for_each(|rect| canvas.fill_rect(rect, &brush(colour), Transform::identity(), None));
}

pub(crate) fn paint(frame: &Frame) -> Pixmap {
    let mut canvas = Canvas::new(&frame.viewport);
    canvas.pixels.fill(tiny_skia::Color::from_rgba8(BACKDROP[0], BACKDROP[1], BACKDROP[2], 255));
    frame.strokes.iter().for_each(|stroke| canvas.paint(stroke));
    if frame.is_in_metres {
        paint_scale_bar(&mut canvas.pixels, frame.viewport.pixel_size());
    }
    canvas.pixels
}

/// An image that fills the `viewport`, and looks as `stroke` does.
pub(crate) fn paint_as_image(viewport: &Viewport, stroke: &Stroke) -> Stroke {
    let mut canvas = Canvas::new(viewport);
    canvas.paint(stroke);
    let width = canvas.pixels.width() as usize;
    let pixels = canvas.pixels.pixels().rchunks(width).flatten().map(|pixel| pixel.demultiply());
    Stroke::Image {
        corners: viewport.local_corners(),
        width,
        pixels: pixels.map(|one| [one.red(), one.green(), one.blue(), one.alpha()]).collect(),
    }
}

struct Canvas {
    pixels: Pixmap,
    /// Pixels to a unit, along each axis.
    zoom: [f32; 2],
}

impl Canvas {
    fn new(viewport: &Viewport) -> Self {
        let zoom =
            [0, 1].map(|axis| (f64::from(viewport.pixels[axis]) / viewport.side(axis)) as f32);
        Self {
            pixels: Pixmap::new(viewport.pixels[0], viewport.pixels[1])
                .expect("a viewport has pixels"),
            zoom,
        }
    }

    fn at(&self, [x, y]: [f32; 2]) -> (f32, f32) {
        (x * self.zoom[0], self.pixels.height() as f32 - y * self.zoom[1])
    }

    fn paint(&mut self, stroke: &Stroke) {
        match stroke {
            Stroke::Image { corners, width, pixels } => self.image(*corners, *width, pixels),
            Stroke::Lines { opacity, lines } => {
                let colour = [128, 128, 128, (255.0 * opacity) as u8];
                lines.iter().for_each(|ends| self.line(ends, colour, 1.0));
            }
            Stroke::Paths { line_width: Some(width), paths } => {
                paths.iter().for_each(|path| self.line(&path.points, path.colour, *width))
            }
            Stroke::Paths { line_width: None, paths } => {
                paths.chunk_by(|_, next| next.is_hole).for_each(|rings| self.polygon(rings))
            }
            Stroke::Marks { glyph, size, marks, .. } => self.marks(*glyph, *size, marks),
        }
    }

    fn image(&mut self, corners: [[f32; 2]; 2], width: usize, pixels: &[Rgba]) {
        let Some(mut image) = Pixmap::new(width as u32, (pixels.len() / width) as u32) else {
            return;
        };
        for (pixel, &[red, green, blue, opacity]) in image.pixels_mut().iter_mut().zip(pixels) {
            *pixel = ColorU8::from_rgba(red, green, blue, opacity).premultiply();
        }
        let [(left, bottom), (right, top)] = corners.map(|corner| self.at(corner));
        let (across, up) =
            ((right - left) / image.width() as f32, (top - bottom) / image.height() as f32);
        let placed = Transform::from_row(across, 0.0, 0.0, up, left, bottom);
        self.pixels.draw_pixmap(0, 0, image.as_ref(), &PixmapPaint::default(), placed, None);
    }

    fn path<'a>(&self, lines: impl Iterator<Item = &'a [[f32; 2]]>) -> Option<Path> {
        let mut path = PathBuilder::new();
        for (nth, (x, y)) in
            lines.flat_map(|line| line.iter().map(|&point| self.at(point)).enumerate())
        {
            if nth == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        path.finish()
    }

    fn line(&mut self, points: &[[f32; 2]], colour: Rgba, width: f32) {
        if let Some(path) = self.path([points].into_iter()) {
            let pen = tiny_skia::Stroke {
                width,
                line_join: tiny_skia::LineJoin::Bevel,
                ..tiny_skia::Stroke::default()
            };
            self.pixels.stroke_path(&path, &brush(colour), &pen, Transform::identity(), None);
        }
    }

    fn polygon(&mut self, rings: &[frame::Path]) {
        if let Some(path) = self.path(rings.iter().map(|ring| &ring.points[..])) {
            self.pixels.fill_path(
                &path,
                &brush(rings[0].colour),
                FillRule::EvenOdd,
                Transform::identity(),
                None,
            );
        }
    }

    fn marks(&mut self, glyph: Glyph, size: f32, marks: &[Mark]) {
        let (Some(outline), size) = (outline(glyph), (size * self.zoom[0]).max(MIN_MARK_PIXELS))
        else {
            return;
        };
        for &Mark { place, angle, colour } in marks {
            let ((x, y), angle) = (self.at(place), if glyph == Glyph::Arrow { angle } else { 0.0 });
            let placed = Transform::from_rotate(angle.to_degrees())
                .post_scale(size, -size)
                .post_translate(x, y);
            // Smoothed edges would leave seams between cells.
            let brush = Paint { anti_alias: glyph != Glyph::Square, ..brush(colour) };
            self.pixels.fill_path(&outline, &brush, FillRule::Winding, placed, None);
        }
    }
}
