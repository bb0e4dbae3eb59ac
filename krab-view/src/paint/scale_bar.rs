//! The bar that shows distances on a map. `page/src/scalebar.js` draws the same in a browser.

use tiny_skia::Pixmap;

use super::text::Font;
use super::{BACKDROP, INK, fill_rect};

/// In pixels.
const MAX_LENGTH: f64 = 140.0;
const MARGIN: f32 = 6.0;

/// `pixel_size` is in metres.
pub(super) fn paint_scale_bar(canvas: &mut Pixmap, pixel_size: f64) {
    let most = MAX_LENGTH * pixel_size;
    let power = 10_f64.powf(most.log10().floor());
    let metres = [5.0, 2.0]
        .map(|digit| digit * power)
        .into_iter()
        .find(|&length| length <= most)
        .unwrap_or(power);
    let label = if metres >= 1000.0 {
        format!("{} km", metres / 1000.0)
    } else {
        format!("{} m", metres as f32)
    };
    let (font, length) = (Font::new(13.0), (metres / pixel_size).round() as f32);
    let (left, bottom, [red, green, blue, _]) =
        (2.0 * MARGIN, canvas.height() as f32 - 2.0 * MARGIN, BACKDROP);
    fill_rect(
        canvas,
        [MARGIN, bottom - 16.0, length + font.width(&label) + 3.0 * MARGIN, 16.0 + MARGIN],
        [red, green, blue, 215],
    );
    for rect in [
        [left, bottom - 2.0, length, 2.0],
        [left, bottom - 8.0, 2.0, 8.0],
        [left + length - 2.0, bottom - 8.0, 2.0, 8.0],
    ] {
        fill_rect(canvas, rect, INK);
    }
    font.write(canvas, &label, [left + length + MARGIN, bottom], INK);
}
