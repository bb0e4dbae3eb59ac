//! Paints the legend below a picture. `page/src/legend.js` does the same in a browser.

use tiny_skia::{FillRule, Pixmap, PixmapPaint, Transform};

use super::text::Font;
use super::{BACKDROP, INK, brush, fill_rect, outline};
use crate::colour::Rgba;
use crate::legend::{LegendEntry, Swatch, readable};

/// In units of the text's height.
const ROW_HEIGHT: f32 = 1.7;
const GAP: f32 = 0.5;
const RAMP_WIDTH: f32 = 6.0;
/// The room for each end of a range. It is fixed, so that entries hold still in an animation.
const NUMBER_WIDTH: f32 = 3.6;

/// A narrow picture is widened to this, so that an entry fits a row.
const MIN_PIXELS: u32 = 480;

/// The text, and the place of each entry.
struct Rows {
    font: Font,
    unit: f32,
    width: u32,
    /// The left end and the row. The caption has row 0.
    places: Vec<(f32, u32)>,
}

impl Rows {
    fn new(picture: &Pixmap, entries: &[LegendEntry]) -> Self {
        let (unit, width) = (
            8.0 + picture.width().max(picture.height()) as f32 / 100.0,
            picture.width().max(MIN_PIXELS),
        );
        let (font, mut x, mut row) = (Font::new(unit), f32::INFINITY, 0);
        let places = entries.iter().map(|LegendEntry { name, swatch }| {
            let beside_name = if let Swatch::Key(..) = swatch {
                1.0 + GAP
            } else {
                2.0 * (NUMBER_WIDTH + GAP) + RAMP_WIDTH
            };
            let length = font.width(name) + unit * (beside_name + 3.0 * GAP);
            if x + length > width as f32 {
                (x, row) = (unit * GAP, row + 1);
            }
            x += length;
            (x - length, row)
        });
        Self { places: places.collect(), font, unit, width }
    }

    fn baseline(&self, row: u32) -> f32 {
        (self.unit * ROW_HEIGHT * (row + 1) as f32).round()
    }
}

/// The pixels that a caption, these `entries` and so many `spare_rows` need below `picture`.
pub(crate) fn legend_height(picture: &Pixmap, entries: &[LegendEntry], spare_rows: u32) -> u32 {
    let rows = Rows::new(picture, entries);
    (rows.baseline(rows.places.last().map_or(0, |place| place.1) + spare_rows) + rows.unit) as u32
}

/// `picture` with a legend of this `height` below it.
pub(crate) fn with_legend(
    picture: &Pixmap,
    caption: &str,
    entries: &[LegendEntry],
    height: u32,
) -> Pixmap {
    let rows = Rows::new(picture, entries);
    let (Rows { font, unit, width, .. }, top) = (&rows, picture.height() as f32);
    let mut canvas = Pixmap::new(*width, picture.height() + height).expect("a picture has pixels");
    fill_rect(&mut canvas, [0.0, 0.0, *width as f32, top + height as f32], BACKDROP);
    canvas.draw_pixmap(
        0,
        0,
        picture.as_ref(),
        &PixmapPaint::default(),
        Transform::identity(),
        None,
    );
    font.write(&mut canvas, caption, [unit * GAP, top + rows.baseline(0)], INK);
    for (LegendEntry { name, swatch }, &(x, row)) in entries.iter().zip(&rows.places) {
        let y = top + rows.baseline(row);
        let middle = y - 0.35 * unit;
        match swatch {
            Swatch::Key(colour, glyph) => {
                match glyph.and_then(outline) {
                    Some(shape) => canvas.fill_path(
                        &shape,
                        &brush(*colour),
                        FillRule::Winding,
                        Transform::from_row(
                            0.9 * unit,
                            0.0,
                            0.0,
                            -0.9 * unit,
                            x + unit / 2.0,
                            middle,
                        ),
                        None,
                    ),
                    None => fill_rect(&mut canvas, [x, middle.round() - 1.0, *unit, 2.0], *colour),
                }
                font.write(&mut canvas, name, [x + unit * (1.0 + GAP), y], INK);
            }
            Swatch::Ramp(colours, range) => {
                let [least, most] = range.map(readable);
                font.write(&mut canvas, name, [x, y], INK);
                let least_at = x + font.width(name) + 2.0 * unit * GAP;
                let (left, length) = (
                    (least_at + font.width(&least) + unit * GAP).round(),
                    (unit * RAMP_WIDTH).round(),
                );
                font.write(&mut canvas, &least, [least_at, y], INK);
                for column in 0..length as u16 {
                    fill_rect(
                        &mut canvas,
                        [left + f32::from(column), middle - 0.45 * unit, 1.0, 0.9 * unit],
                        blend(colours, f32::from(column) / length),
                    );
                }
                font.write(&mut canvas, &most, [left + length + unit * GAP, y], INK);
            }
        }
    }
    canvas
}

/// The colour at a `share` of the way through `colours`. The share is below 1.
fn blend(colours: &[Rgba], share: f32) -> Rgba {
    let along = share * (colours.len() - 1) as f32;
    let [from, to] = [0, 1].map(|next| colours[along as usize + next].map(f32::from));
    std::array::from_fn(|part| (from[part] + along.fract() * (to[part] - from[part])) as u8)
}
