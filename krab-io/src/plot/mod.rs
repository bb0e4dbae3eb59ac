//! Draws plots as SVG. Each quantity has a panel of its own, as their sizes differ.

mod bars;
mod chart;
mod drawing;
mod heat_map;
mod scale;

pub use self::chart::{Point, Series};
pub use self::drawing::{COLOURS, Mark, Panel};
use self::drawing::{LETTER_WIDTH, PANEL_WIDTH, text};
pub use self::scale::{PlotAxis, StepAxis, Ticks};

const LINE_HEIGHT: f64 = 17.0;

/// A plot of one panel is shown this much larger.
const LONE_ZOOM: f64 = 1.5;

/// Says what one mark in one colour stands for.
pub struct LegendEntry {
    /// The words beside the mark.
    pub label: String,
    /// How it is drawn.
    pub mark: Mark,
    /// An index into [`COLOURS`].
    pub colour: usize,
}

impl LegendEntry {
    /// An entry of these three.
    pub fn new(label: &str, mark: Mark, colour: usize) -> Self {
        Self { label: label.to_owned(), mark, colour }
    }
}

/// The text of an SVG file that shows `panels` in rows of `columns`, or as suits their number.
pub fn svg(
    title: &str,
    legend: &[LegendEntry],
    panels: &[Panel],
    columns: Option<usize>,
) -> String {
    let columns = columns.unwrap_or(if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) });
    let room_for = |words: &str| 40.0 + LETTER_WIDTH * words.chars().count() as f64;
    let widths = legend.iter().map(|entry| room_for(&entry.label)).chain([1.15 * room_for(title)]);
    let width = widths.fold(PANEL_WIDTH * columns as f64, f64::max).round();
    let (mut drawing, mut x, mut y) = (text(14.0, 23.0, "name", title), width, 23.0);
    for LegendEntry { label, mark, colour } in legend {
        if x + room_for(label) > width {
            (x, y) = (14.0, y + LINE_HEIGHT);
        }
        drawing += &mark.sample(*colour, x, y - 4.0);
        drawing += &text(x + 19.0, y, "start", label);
        x += room_for(label);
    }
    y += 11.0;
    for row in panels.chunks(columns) {
        for (nth, panel) in row.iter().enumerate() {
            let x = PANEL_WIDTH * nth as f64;
            drawing += &format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", panel.drawing);
        }
        y += row.iter().map(|panel| panel.height).fold(0.0, f64::max);
    }
    let [shown_width, shown_height] =
        [width, y].map(|size| if panels.len() == 1 { LONE_ZOOM * size } else { size });
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{shown_width}" height="{shown_height}" viewBox="0 0 {width} {y}">
<style>
text {{ font: 11px sans-serif; fill: #555 }}
path {{ fill: none }}
.name {{ font: bold 13px sans-serif; fill: #222 }}
.middle {{ text-anchor: middle }}
.end {{ text-anchor: end }}
.line {{ stroke-width: 1.8; stroke-linecap: round; stroke-linejoin: round }}
.dots {{ stroke-width: 4; stroke-linecap: round; opacity: 0.7 }}
.bar {{ stroke-width: 7 }}
rect {{ shape-rendering: crispEdges }}
</style>
<rect width="100%" height="100%" fill="#fff"/>
{drawing}</svg>
"##
    )
}
