//! A sweep's plot: lines where the design has some, and otherwise dots over each parameter.

use krab_core::Error;
use krab_io::plugin::plots::{COLOURS, Curve, Panel, Point};

use crate::factor::Factor;
use crate::study::Study;

/// A larger design is thinned out to about this many.
pub(super) const MAX_POINTS: u64 = 1000;
const MAX_PANELS: usize = 48;

/// One point of the design.
pub(super) struct PointSummary {
    pub(super) values: Vec<String>,
    /// The mean and its interval, for each output that is studied.
    pub(super) estimates: Vec<(Option<f64>, Option<[f64; 2]>)>,
}

/// The distinct texts, in the order they first appear.
fn distinct(all: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::BTreeSet::new();
    all.filter(|one| seen.insert(one.clone())).collect()
}

/// The x axis of a panel, which shows one factor.
struct XAxis<'a> {
    factor: usize,
    name: &'a str,
    /// The factor's values, if they are not numbers.
    names: Vec<String>,
}

impl<'a> XAxis<'a> {
    fn new(factors: &'a [Factor], factor: usize, points: &[PointSummary]) -> Self {
        let Some(varied) = factors.get(factor) else {
            return Self { factor, name: "", names: vec![String::new()] };
        };
        let values = points.iter().map(|point| point.values[factor].clone());
        Self { factor, name: varied.name, names: distinct(values.filter(|_| !varied.is_number())) }
    }

    fn point(&self, plotted: &PointSummary, output: usize, with_interval: bool) -> Point {
        let text = plotted.values.get(self.factor).map_or("", String::as_str);
        let named = self.names.iter().position(|name| name == text).map(|index| index as f64);
        let (y, interval) = plotted.estimates[output];
        Point {
            x: named.or(text.parse().ok()).unwrap_or(0.0),
            y,
            interval: interval.filter(|_| with_interval),
        }
    }
}

/// Writes `plot.svg`. If the design `is_drawn` at random, no lines join its points.
pub(super) fn draw(
    study: &mut Study<'_>,
    points: &[PointSummary],
    is_drawn: bool,
) -> Result<(), Error> {
    let (factors, outputs) = (&study.setup.runner.factors, study.setup.studied());
    let variety = |&factor: &usize| {
        (
            distinct(points.iter().map(|point| point.values[factor].clone())).len(),
            factors[factor].is_number(),
        )
    };
    let richest = (0..factors.len()).rev().max_by_key(variety).unwrap_or(0);
    let line_of = |point: &PointSummary| {
        let others =
            factors.iter().zip(&point.values).enumerate().filter(|(factor, _)| *factor != richest);
        Vec::from_iter(others.map(|(_, (factor, value))| format!("{} = {value}", factor.name)))
            .join(", ")
    };
    let mut lines = distinct(points.iter().map(line_of));
    let has_lines = !is_drawn && lines.len() <= COLOURS.len().min(points.len() / 2).max(1);
    let mut panels = Vec::new();
    for (output, (_, title)) in outputs.iter().enumerate() {
        for factor in
            if has_lines || factors.is_empty() { richest..richest + 1 } else { 0..factors.len() }
        {
            let x_axis = XAxis::new(factors, factor, points);
            let curve = |line: Option<&String>| {
                let on_it =
                    points.iter().filter(|point| line.is_none_or(|line| line_of(point) == *line));
                let mut points: Vec<_> =
                    on_it.map(|point| x_axis.point(point, output, has_lines)).collect();
                points.sort_by(|a, b| a.x.total_cmp(&b.x));
                Curve { is_joined: has_lines && x_axis.names.is_empty(), points }
            };
            let curves = if has_lines {
                lines.iter().map(|line| curve(Some(line))).collect()
            } else {
                vec![curve(None)]
            };
            panels.push(Panel::curves(title, x_axis.name, &x_axis.names, &curves));
        }
    }
    if panels.len() > MAX_PANELS {
        panels.truncate(MAX_PANELS);
        study.tally.warnings.push(format!(
            "the plot shows its first {MAX_PANELS} panels; choose outputs with --metric"
        ));
    }
    lines.retain(|line| has_lines && !line.is_empty());
    let has_intervals = has_lines && study.setup.experiment.replicates > 1;
    study.plot(if has_intervals { "means and 95% intervals" } else { "means" }, &lines, &panels)
}
