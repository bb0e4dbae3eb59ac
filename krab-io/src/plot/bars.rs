//! Horizontal bars.

use super::chart::Point;
use super::drawing::{
    BOTTOM_MARGIN, COLOURS, FRAME, LETTER_WIDTH, Mark, PANEL_WIDTH, Panel, frame, rule,
};
use super::scale::{PlotAxis, Scale};

const THICKNESS: f64 = 8.0;

impl Panel {
    /// A row of bars for each of the names of `rows`, with a colour for each of `sets`.
    pub fn bars(title: &str, length: &PlotAxis, rows: &PlotAxis, sets: &[Vec<Point>]) -> Self {
        let [_, top, right, _] = FRAME;
        let left = (30.0 + LETTER_WIDTH * rows.longest_name() as f64).min(PANEL_WIDTH / 2.0);
        let bottom =
            top + (sets.len() + 1) as f64 * THICKNESS * sets.first().map_or(0, Vec::len) as f64;
        let rows = Scale::tight(rows, &[], [top, bottom]);
        let lengths = sets.iter().flatten().flat_map(Point::heights).chain([0.0]);
        let length = Scale::round(length, &Vec::from_iter(lengths), [left, right]);
        let mut drawing = frame(title, &length, &rows);
        drawing.extend(
            length
                .labels
                .iter()
                .map(|(level, _)| rule(&format!("M{:.1} {top}V{bottom}", length.pixel(*level)))),
        );
        for (colour, set) in sets.iter().enumerate() {
            let shift = THICKNESS * (colour as f64 - (sets.len() - 1) as f64 / 2.0);
            let stroke = |row: f64, ends: [f64; 2]| {
                let [from, to] = ends.map(|end| length.pixel(end));
                format!("M{from:.1} {:.1}H{to:.1}", rows.pixel(row) + shift)
            };
            let bars = set.iter().filter_map(|bar| Some(stroke(bar.x, [0.0, bar.y?])));
            drawing += &Mark::Bar.draw(colour, &String::from_iter(bars));
            let whiskers = set.iter().filter_map(|bar| Some(stroke(bar.x, bar.interval?)));
            drawing += &Mark::Whisker.draw(COLOURS.len() - 1, &String::from_iter(whiskers));
        }
        Self { drawing, height: bottom + BOTTOM_MARGIN }
    }
}
