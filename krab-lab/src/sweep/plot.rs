//! A sweep's plot: lines where the design has some, a colour for each of a few scenarios, and otherwise
//! dots over each parameter.

use krab_core::Error;
use krab_io::plugin::plots::{COLOURS, LegendEntry, Mark, Panel, PlotAxis, Point, Series, Ticks};

use super::design::Points;
use super::summary::{PointSummary, is_sampled};
use crate::factor::Factor;
use crate::factor_axis::{FactorAxis, describe, distinct};
use crate::study::Study;

/// A larger design is thinned out to about this many.
const MAX_POINTS: u64 = 1000;
pub(super) const MAX_PANELS: usize = 48;

/// Where the points lie in the panels of each output, and which share a colour.
struct Arrangement {
    /// For each panel, its x axis and the place of each point along it.
    x_axes: Vec<(PlotAxis, Vec<f64>)>,
    /// For each point, the words for its colour in the legend.
    groups: Vec<String>,
    mark: Mark,
    /// Among many dots, intervals would hide each other.
    shows_intervals: bool,
}

impl Arrangement {
    fn new(
        study: &Study<'_>,
        design: &Points<'_>,
        points: &[&PointSummary],
        is_drawn: bool,
    ) -> Self {
        let factors = &design.factors;
        let values_of = |factor: usize| points.iter().map(move |point| &point.values[factor]);
        let along = |factor: usize| {
            let axis = FactorAxis::new(&factors[factor], values_of(factor));
            let places = values_of(factor).map(|value| axis.position(value)).collect();
            (axis.axis, places)
        };
        let variety = |&factor: &usize| {
            (distinct(values_of(factor).cloned()).len(), factors[factor].is_number())
        };
        if let Some(richest) = (0..factors.len()).rev().max_by_key(variety).filter(|_| !is_drawn) {
            let groups = Vec::from_iter(points.iter().map(|point| {
                let all = factors.iter().zip(&point.values).enumerate();
                describe(all.filter(|(factor, _)| *factor != richest).map(|(_, value)| value))
            }));
            if distinct(groups.iter().cloned()).len() <= COLOURS.len().min(points.len() / 2).max(1)
            {
                let x_axis = along(richest);
                let mark =
                    if let Ticks::Names(_) = x_axis.0.ticks { Mark::Dots } else { Mark::Line };
                return Self { x_axes: vec![x_axis], groups, mark, shows_intervals: true };
            }
        }
        if factors.is_empty() || (!is_drawn && points.len() <= COLOURS.len()) {
            let axis = PlotAxis::new(
                "point",
                Ticks::Names((1..=points.len()).map(|nth| nth.to_string()).collect()),
            );
            let groups = (1..)
                .zip(points)
                .map(|(nth, point)| format!("{nth}: {}", label(study, design, &point.values)));
            let x_axes = vec![(axis, (0..points.len()).map(|nth| nth as f64).collect())];
            return Self {
                x_axes,
                groups: groups.collect(),
                mark: Mark::Dots,
                shows_intervals: true,
            };
        }
        let groups = vec![String::new(); points.len()];
        Self {
            x_axes: (0..factors.len()).map(along).collect(),
            groups,
            mark: Mark::Dots,
            shows_intervals: false,
        }
    }
}

/// Writes `plot.svg`. If the design `is_drawn` at random, no lines join its points.
pub(super) fn draw(
    study: &mut Study<'_>,
    design: &Points<'_>,
    summaries: &[PointSummary],
    is_drawn: bool,
) -> Result<(), Error> {
    let points = Vec::from_iter(
        summaries.iter().filter(|point| is_sampled(point.index, MAX_POINTS, design)),
    );
    let Arrangement { x_axes, groups, mark, shows_intervals } =
        Arrangement::new(study, design, &points, is_drawn);
    let (colours, mut panels) = (distinct(groups.iter().cloned()), Vec::new());
    for (output, (_, name)) in study.setup.studied().iter().enumerate() {
        let ends_at_zero = points.iter().all(|point| !point.outputs[output].is_ever_negative);
        let y_axis = PlotAxis { ends_at_zero, ..PlotAxis::numbers(name) };
        for (x_axis, places) in &x_axes {
            let series = colours.iter().enumerate().map(|(colour, group)| {
                let own = (0..points.len()).filter(|&nth| groups[nth] == *group);
                let mut points = Vec::from_iter(own.map(|nth| {
                    let summary = points[nth].outputs[output];
                    Point {
                        x: places[nth],
                        y: summary.mean,
                        interval: summary.interval.filter(|_| shows_intervals),
                    }
                }));
                points.sort_by(|a, b| a.x.total_cmp(&b.x));
                Series { mark, colour, points }
            });
            panels.push(Panel::chart(name, x_axis, &y_axis, &Vec::from_iter(series)));
        }
    }
    if panels.len() > MAX_PANELS {
        panels.truncate(MAX_PANELS);
        study.tally.warnings.push(format!(
            "the plot shows its first {MAX_PANELS} panels; choose outputs with --metric"
        ));
    }
    let replicates = study.setup.experiment.replicates;
    let subtitle = mean_of(replicates);
    let entries = colours.iter().enumerate().map(|(colour, group)| {
        LegendEntry::new(if group.is_empty() { &subtitle } else { group }, mark, colour)
    });
    let interval = (shows_intervals && replicates > 1)
        .then(|| LegendEntry::new("95% interval of the mean", Mark::Whisker, COLOURS.len() - 1));
    study.plot("plot.svg", &subtitle, &Vec::from_iter(entries.chain(interval)), &panels, None)
}

/// A point in words. Of more than two values, it leaves out those that the model has anyway.
pub(super) fn label(study: &Study<'_>, points: &Points<'_>, values: &[String]) -> String {
    let usual = Vec::from_iter(study.setup.runner.model.settings.params.values());
    let is_usual = |(factor, text): &(&Factor, &String)| {
        usual.iter().any(|(param, value)| {
            param.name() == factor.name && factor.shape.parse(text).as_ref() == Some(value)
        })
    };
    let shown =
        points.factors.iter().zip(values).filter(|value| values.len() <= 2 || !is_usual(value));
    Some(describe(shown))
        .filter(|words| !words.is_empty())
        .unwrap_or_else(|| "nothing changed".to_owned())
}

/// What a plotted value is.
pub(super) fn mean_of(replicates: u64) -> String {
    if replicates == 1 {
        "one run at each point".to_owned()
    } else {
        format!("mean of {replicates} replicates")
    }
}
