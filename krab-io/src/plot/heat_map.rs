//! A grid of cells, each coloured by a value, beside a scale of the colours.

use super::drawing::{BOTTOM_MARGIN, FRAME, LETTER_WIDTH, Panel, frame, text};
use super::scale::{PlotAxis, Scale};

/// The room to the right of the cells, for the scale.
const SCALE_ROOM: f64 = 56.0;
const SCALE_WIDTH: f64 = 10.0;
const SCALE_SHADES: usize = 40;

fn rectangle([left, right]: [f64; 2], [bottom, top]: [f64; 2], share: f64) -> String {
    let (width, height, colour) =
        (right - left, bottom - top, colorous::VIRIDIS.eval_continuous(share));
    format!(
        "<rect x=\"{left:.2}\" y=\"{top:.2}\" width=\"{width:.2}\" height=\"{height:.2}\" fill=\"#{colour:x}\"/>\n"
    )
}

impl Panel {
    /// Both axes must have names. `rows` has a row of cells for each name of the y axis, from the
    /// bottom up. A cell without a value stays white.
    pub fn heat_map(
        title: &str,
        x_axis: &PlotAxis,
        y_axis: &PlotAxis,
        rows: &[Vec<Option<f64>>],
    ) -> Self {
        let [left, top, right, bottom] = FRAME;
        let left = (30.0 + LETTER_WIDTH * y_axis.longest_name() as f64).clamp(left, 1.6 * left);
        let (right, bottom) = (right - SCALE_ROOM, bottom + 40.0);
        let (x, y) =
            (Scale::tight(x_axis, &[], [left, right]), Scale::tight(y_axis, &[], [bottom, top]));
        let values = Vec::from_iter(rows.iter().flatten().flatten().copied());
        let colours = Scale::round(&PlotAxis::numbers(""), &values, [0.0, 1.0]);
        let mut drawing = frame(title, &x, &y);
        let sides =
            |scale: &Scale, index: usize| [-0.5, 0.5].map(|side| scale.pixel(index as f64 + side));
        for (row, cells) in rows.iter().enumerate() {
            let filled =
                cells.iter().enumerate().filter_map(|(column, value)| Some((column, (*value)?)));
            drawing.extend(filled.map(|(column, value)| {
                rectangle(sides(&x, column), sides(&y, row), colours.pixel(value))
            }));
        }
        let (bar, height) = ([right + 10.0, right + 10.0 + SCALE_WIDTH], |share: f64| {
            bottom + (top - bottom) * share
        });
        for shade in 0..SCALE_SHADES {
            let [from, to] = [shade, shade + 1].map(|end| end as f64 / SCALE_SHADES as f64);
            drawing += &rectangle(bar, [height(from), height(to)], from.midpoint(to));
        }
        let labels = colours.labels.iter();
        drawing.extend(labels.map(|(value, label)| {
            text(bar[1] + 4.0, height(colours.pixel(*value)) + 4.0, "start", label)
        }));
        Self { drawing, height: bottom + BOTTOM_MARGIN }
    }
}
