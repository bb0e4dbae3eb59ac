//! Draws line, dot and bar plots as SVG. Each quantity has a panel of its own, as their sizes
//! differ.

mod scale;

use self::scale::Scale;

const PANEL_WIDTH: f64 = 320.0;
const PANEL_HEIGHT: f64 = 200.0;
/// Left, top, right and bottom, within a panel.
const FRAME: [f64; 4] = [62.0, 30.0, 304.0, 160.0];
const LINE_HEIGHT: f64 = 17.0;
/// The rough width of a letter.
const LETTER_WIDTH: f64 = 6.5;

/// Okabe and Ito's palette, whose colours colour-blind readers can tell apart.
pub const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];

/// One point of a curve, or the end of a bar.
#[derive(Clone, Copy)]
pub struct Point {
    /// For a bar or a named value, the index of its name.
    pub x: f64,
    /// `None` breaks a line.
    pub y: Option<f64>,
    /// The ends of an interval around `y`.
    pub interval: Option<[f64; 2]>,
}

/// Points of one colour.
pub struct Curve {
    /// Whether a line joins them. Otherwise they are dots.
    pub is_joined: bool,
    /// In the order they are joined.
    pub points: Vec<Point>,
}

/// One plot among several.
pub struct Panel {
    drawing: String,
    height: f64,
}

fn text(x: f64, y: f64, class: &str, words: &str) -> String {
    let escaped = words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let escaped = escaped.replace(char::is_control, " ");
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" class=\"{class}\">{escaped}</text>\n")
}

fn path(class: &str, colour: &str, moves: &str) -> String {
    match moves {
        "" => String::new(),
        _ => format!("<path class=\"{class}\" stroke=\"{colour}\" d=\"{moves}\"/>\n"),
    }
}

fn rule(moves: &str) -> String {
    path("rule", "#e2e2e2", moves)
}

fn heights(points: &[Point]) -> impl Iterator<Item = f64> {
    points.iter().flat_map(|point| point.y.into_iter().chain(point.interval.into_iter().flatten()))
}

impl Panel {
    /// `curves` over an x axis called `x_label`, which shows `names` in place of numbers if any are
    /// given.
    pub fn curves(title: &str, x_label: &str, names: &[String], curves: &[Curve]) -> Self {
        let [left, top, right, bottom] = FRAME;
        let xs = curves.iter().flat_map(|curve| &curve.points).map(|point| point.x);
        let x = match names {
            [] => Scale::tight(xs, [left, right]),
            _ => Scale::named(names, [left, right]),
        };
        let y = Scale::round(curves.iter().flat_map(|one| heights(&one.points)), [bottom, top]);
        let mut drawing = text(left, 20.0, "name", title);
        for (level, label) in &y.labels {
            drawing += &rule(&format!("M{left} {:.1}H{right}", y.pixel(*level)));
            drawing += &text(left - 6.0, y.pixel(*level) + 4.0, "end", label);
        }
        for (value, label) in &x.labels {
            drawing += &text(x.pixel(*value), bottom + 16.0, "middle", label);
        }
        drawing += &text((left + right) / 2.0, bottom + 31.0, "middle", x_label);
        for (Curve { is_joined, points }, colour) in curves.iter().zip(COLOURS.iter().cycle()) {
            let pixel = |one: &Point| Some(format!("{:.1} {:.1}", x.pixel(one.x), y.pixel(one.y?)));
            // A stroke of no length shows as a dot.
            let segments = points.chunk_by(|a, b| *is_joined && a.y.is_some() && b.y.is_some());
            let strokes = segments.filter_map(|segment| {
                let pixels: Option<Vec<_>> = segment.iter().map(pixel).collect();
                Some(format!("M{}h0", pixels?.join("L")))
            });
            let whiskers = points.iter().filter_map(|point| {
                let [low, high] = point.interval?.map(|end| y.pixel(end));
                Some(format!("M{:.1} {low:.1}h-2h4h-2V{high:.1}h-2h4", x.pixel(point.x)))
            });
            drawing += &path("whisker", colour, &String::from_iter(whiskers));
            let class = if *is_joined { "line" } else { "dots" };
            drawing += &path(class, colour, &String::from_iter(strokes));
        }
        Self { drawing, height: PANEL_HEIGHT }
    }

    /// Horizontal bars, in a row for each of `names`, with a colour for each of `sets`.
    pub fn bars(title: &str, x_label: &str, names: &[String], sets: &[Vec<Point>]) -> Self {
        let ([_, top, right, _], thickness) = (FRAME, 8.0);
        let longest = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let left = (16.0 + LETTER_WIDTH * longest as f64).min(PANEL_WIDTH / 2.0);
        let bottom = top + (sets.len() + 1) as f64 * thickness * names.len() as f64;
        let rows = Scale::named(names, [top, bottom]);
        let length =
            Scale::round(sets.iter().flat_map(|set| heights(set)).chain([0.0]), [left, right]);
        let mut drawing = text(left, 20.0, "name", title);
        for (level, label) in &length.labels {
            drawing += &rule(&format!("M{:.1} {top}V{bottom}", length.pixel(*level)));
            drawing += &text(length.pixel(*level), bottom + 16.0, "middle", label);
        }
        drawing += &text((left + right) / 2.0, bottom + 31.0, "middle", x_label);
        for (row, name) in &rows.labels {
            drawing += &text(left - 6.0, rows.pixel(*row) + 4.0, "end", name);
        }
        for (nth, (set, colour)) in sets.iter().zip(COLOURS).enumerate() {
            let shift = thickness * (nth as f64 - (sets.len() - 1) as f64 / 2.0);
            let stroke = |row: f64, ends: [f64; 2]| {
                let [from, to] = ends.map(|end| length.pixel(end));
                format!("M{from:.1} {:.1}H{to:.1}", rows.pixel(row) + shift)
            };
            let bars = set.iter().filter_map(|bar| Some(stroke(bar.x, [0.0, bar.y?])));
            drawing += &path("bar", colour, &String::from_iter(bars));
            let whiskers = set.iter().filter_map(|bar| Some(stroke(bar.x, bar.interval?)));
            drawing += &path("whisker", "#000", &String::from_iter(whiskers));
        }
        Self { drawing, height: bottom + PANEL_HEIGHT - FRAME[3] }
    }
}

/// The text of an SVG file that shows `panels`. `legend` names the colours.
pub fn svg(title: &str, legend: &[String], panels: &[Panel]) -> String {
    let columns = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
    let title_width = 28.0 + 1.2 * LETTER_WIDTH * title.chars().count() as f64;
    let width = (PANEL_WIDTH * columns as f64).max(title_width.round());
    let (mut drawing, mut x, mut y) = (text(14.0, 23.0, "name", title), width, 23.0);
    for (name, colour) in legend.iter().zip(COLOURS) {
        let room = 32.0 + LETTER_WIDTH * name.chars().count() as f64;
        if x + room > width {
            (x, y) = (14.0, y + LINE_HEIGHT);
        }
        drawing += &path("bar", colour, &format!("M{x} {}h14", y - 4.0));
        drawing += &text(x + 19.0, y, "start", name);
        x += room;
    }
    y += 11.0;
    for row in panels.chunks(columns) {
        for (nth, panel) in row.iter().enumerate() {
            let x = PANEL_WIDTH * nth as f64;
            drawing += &format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", panel.drawing);
        }
        y += row.iter().map(|panel| panel.height).fold(0.0, f64::max);
    }
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" viewBox="0 0 {width} {y}">
<style>
text {{ font: 11px sans-serif; fill: #555 }}
path {{ fill: none }}
.name {{ font: bold 13px sans-serif; fill: #222 }}
.middle {{ text-anchor: middle }}
.end {{ text-anchor: end }}
.line {{ stroke-width: 1.8; stroke-linecap: round; stroke-linejoin: round }}
.dots {{ stroke-width: 4; stroke-linecap: round; opacity: 0.6 }}
.bar {{ stroke-width: 7 }}
</style>
<rect width="100%" height="100%" fill="#fff"/>
{drawing}</svg>
"##
    )
}
