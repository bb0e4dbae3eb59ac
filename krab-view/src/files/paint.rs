//! Paints a frame as pixels. `page/src/paint.js` does the same in a browser.

use tiny_skia::{
    ColorU8, FillRule, Paint, Path, PathBuilder, Pixmap, PixmapPaint, Rect, Transform,
};

use crate::colour::Rgba;
use crate::frame::{Frame, Mark, Stroke};
use crate::looks::Glyph;

const BACKDROP: Rgba = [250, 250, 247, 255];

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

pub(super) fn paint(frame: &Frame) -> Pixmap {
    let [width, height] = frame.viewport.pixels;
    let mut canvas = Pixmap::new(width, height).expect("a viewport has pixels");
    canvas.fill(tiny_skia::Color::from_rgba8(BACKDROP[0], BACKDROP[1], BACKDROP[2], 255));
    let [zoom, zoom_y] = [0, 1]
        .map(|axis| (f64::from(frame.viewport.pixels[axis]) / frame.viewport.side(axis)) as f32);
    let on_canvas = |[x, y]: [f32; 2]| (x * zoom, height as f32 - y * zoom_y);
    for stroke in &frame.strokes {
        match stroke {
            Stroke::Image { corners, width, pixels } => {
                let Some(mut image) = Pixmap::new(*width as u32, (pixels.len() / width) as u32)
                else {
                    continue;
                };
                for (pixel, &[red, green, blue, opacity]) in
                    image.pixels_mut().iter_mut().zip(pixels)
                {
                    *pixel = ColorU8::from_rgba(red, green, blue, opacity).premultiply();
                }
                let [(left, bottom), (right, top)] = corners.map(on_canvas);
                let (across, up) =
                    ((right - left) / image.width() as f32, (top - bottom) / image.height() as f32);
                let placed = Transform::from_row(across, 0.0, 0.0, up, left, bottom);
                canvas.draw_pixmap(0, 0, image.as_ref(), &PixmapPaint::default(), placed, None);
            }
            Stroke::Lines(lines) => {
                // The more lines there are, the fainter each line is.
                let brush = brush([
                    128,
                    128,
                    128,
                    (2200.0 / (lines.len() as f32).sqrt()).clamp(12.0, 160.0) as u8,
                ]);
                for [(x, y), (to_x, to_y)] in lines.iter().map(|ends| ends.map(on_canvas)) {
                    let mut path = PathBuilder::new();
                    path.move_to(x, y);
                    path.line_to(to_x, to_y);
                    let Some(path) = path.finish() else { continue };
                    canvas.stroke_path(
                        &path,
                        &brush,
                        &tiny_skia::Stroke::default(),
                        Transform::identity(),
                        None,
                    );
                }
            }
            Stroke::Marks { glyph, size, marks } => {
                let (Some(outline), size) = (outline(*glyph), (size * zoom).max(MIN_MARK_PIXELS))
                else {
                    continue;
                };
                for &Mark { place, angle, colour } in marks {
                    let ((x, y), angle) =
                        (on_canvas(place), if *glyph == Glyph::Arrow { angle } else { 0.0 });
                    let placed = Transform::from_rotate(angle.to_degrees())
                        .post_scale(size, -size)
                        .post_translate(x, y);
                    // Smoothed edges would leave seams between cells.
                    let brush = Paint { anti_alias: *glyph != Glyph::Square, ..brush(colour) };
                    canvas.fill_path(&outline, &brush, FillRule::Winding, placed, None);
                }
            }
        }
    }
    canvas
}
