//! The metrics over time as SVG, each in a panel of its own, as their sizes differ.

use crate::history::History;

const PANEL: [f64; 2] = [320.0, 200.0];
/// Left, top, right and bottom, within a panel.
const FRAME: [f64; 4] = [62.0, 30.0, 304.0, 160.0];
const TITLE_HEIGHT: f64 = 34.0;

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(char::is_control, " ")
}

/// Round numbers that span `least` to `most`.
fn ticks(least: f64, most: f64) -> Vec<f64> {
    let span = (most / 4.0 - least / 4.0).max(most.abs().max(least.abs()) * 1e-9);
    let rough = if most > least { span } else { most.abs().max(1.0) / 4.0 };
    let power = 10f64.powi(rough.log10().floor() as i32);
    let gap =
        [1.0, 2.0, 5.0].into_iter().find(|&factor| factor * power >= rough).unwrap_or(10.0) * power;
    let (first, last) = ((least / gap).floor() as i64, (most / gap).ceil() as i64);
    (first..=last.max(first.saturating_add(1))).take(8).map(|tick| tick as f64 * gap).collect()
}

fn label(number: f64) -> String {
    // Through nine digits, so that three tenths do not show their rounding.
    let number: f64 = format!("{number:.8e}").parse().unwrap_or(number);
    if number == 0.0 || (1e-4..1e7).contains(&number.abs()) {
        number.to_string()
    } else {
        format!("{number:e}")
    }
}

fn panel(name: &str, points: &[(f64, Option<f64>)]) -> String {
    let [left, top, right, bottom] = FRAME;
    let (first, last) =
        (points.first().map_or(0.0, |one| one.0), points.last().map_or(0.0, |one| one.0));
    let values = points.iter().filter_map(|point| point.1);
    let levels = ticks(
        values.clone().reduce(f64::min).unwrap_or(0.0),
        values.reduce(f64::max).unwrap_or(1.0),
    );
    let x = |step: f64| left + (right - left) * (step - first) / (last - first).max(1.0);
    let y = |value: f64| {
        bottom - (bottom - top) * (value - levels[0]) / (levels[levels.len() - 1] - levels[0])
    };
    let mut parts =
        vec![format!(r#"<text x="{left}" y="20" class="name">{}</text>"#, escaped(name))];
    parts.extend(levels.iter().map(|&level| {
        let (height, text) = (y(level), label(level));
        format!(r#"<path class="rule" d="M{left} {height:.1}H{right}"/><text x="{}" y="{:.1}" text-anchor="end">{text}</text>"#, left - 6.0, height + 4.0)
    }));
    let steps = ticks(first, last)
        .into_iter()
        .filter(|step| step.fract() == 0.0 && (first..=last).contains(step));
    let below = |x: f64, drop: f64, text: &str| {
        format!(r#"<text x="{x:.1}" y="{}" text-anchor="middle">{text}</text>"#, bottom + drop)
    };
    parts.extend(steps.map(|step| below(x(step), 16.0, &label(step))).chain([below(
        (left + right) / 2.0,
        31.0,
        "step",
    )]));
    // An undefined value breaks the line, and a lone point shows as a dot.
    let stretches = points
        .split(|point| point.1.is_none())
        .filter(|stretch| !stretch.is_empty())
        .map(|stretch| {
            let places = stretch
                .iter()
                .filter_map(|&(step, value)| Some(format!("{:.1} {:.1}", x(step), y(value?))));
            format!("M{}h0", places.collect::<Vec<_>>().join("L"))
        });
    parts.push(format!(r#"<path class="line" d="{}"/>"#, String::from_iter(stretches)));
    parts.join("\n")
}

pub(super) fn svg(title: &str, history: &History) -> String {
    let count = history.names.len();
    let columns = if count == 4 { 2 } else { count.clamp(1, 3) };
    let (width, height) =
        (PANEL[0] * columns as f64, TITLE_HEIGHT + PANEL[1] * count.div_ceil(columns) as f64);
    let panels = history.names.iter().enumerate().map(|(place, name)| {
        let points: Vec<_> =
            history.rows.iter().map(|(step, values)| (step as f64, values[place])).collect();
        let (x, y) = (
            PANEL[0] * (place % columns) as f64,
            TITLE_HEIGHT + PANEL[1] * (place / columns) as f64,
        );
        format!("<g transform=\"translate({x} {y})\">\n{}\n</g>\n", panel(name, &points))
    });
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<style>
text {{ font: 11px sans-serif; fill: #555 }}
.name {{ font: bold 13px sans-serif; fill: #222 }}
.rule {{ stroke: #e2e2e2 }}
.line {{ fill: none; stroke: #0072b2; stroke-width: 1.8; stroke-linecap: round; stroke-linejoin: round }}
</style>
<rect width="100%" height="100%" fill="#fff"/>
<text x="14" y="23" class="name">{}</text>
{}</svg>
"##,
        escaped(title),
        String::from_iter(panels)
    )
}
