//! The best point of a calibration, and a plot of the search.

use krab_core::Error;
use krab_core::plugin::front_end::ParamValue;
use krab_io::plugin::plots::{LegendEntry, Mark, Panel, PlotAxis, Point, Series};
use krab_io::plugin::provenance::params_json;
use serde_json::Value;

use super::space::Trial;
use crate::axis::{Axis, values_at};
use crate::factor::with_values;
use crate::factor_axis::FactorAxis;
use crate::study::Study;

const MAX_DOTS: usize = 1000;

/// The name and the value of each factor.
type BestValues = Vec<(String, String)>;

/// Writes `best.toml` and the plot. Gives the best point and its loss, if any point has a loss.
pub(super) fn write(
    study: &mut Study<'_>,
    axes: &[Axis],
    trials: &[Trial],
) -> Result<Option<(BestValues, f64)>, Error> {
    let best =
        trials.iter().filter(|one| one.loss.is_finite()).min_by(|a, b| a.loss.total_cmp(&b.loss));
    let Some(best) = best else {
        study.tally.warnings.push("no point is best, as each has a run without a loss".to_owned());
        return study.remove_files(&["best.toml", "plot.svg"]).map(|()| None);
    };
    let values = values_at(axes, &best.coordinates);
    let runner = &study.setup.runner;
    let params =
        params_json(&with_values(&runner.model, &runner.factors, &values)?.settings.params);
    let mut lines =
        vec![format!("# The best of {} points, with a loss of {}.", trials.len(), best.loss)];
    let sizes = runner.factors.iter().zip(&values).filter(|(factor, _)| factor.is_size);
    lines.extend(sizes.map(|(factor, value)| format!("# Give also --{} {value}.", factor.name)));
    // TOML has no null, which may also be an item of a list.
    lines.extend(
        params.iter().map(|(name, value)| format!("{} = {}", key(name), without_nulls(value))),
    );
    let names: Vec<_> = runner.factors.iter().map(|factor| factor.name.to_owned()).collect();
    study.write("best.toml", &(lines.join("\n") + "\n"))?;
    let legend = [
        LegendEntry::new("a point", Mark::Dots, 0),
        LegendEntry::new("the best so far", Mark::Line, 1),
    ];
    study.plot(
        "plot.svg",
        "the loss of each point",
        &legend,
        &panels(axes, trials, best.loss),
        None,
    )?;
    Ok(Some((names.into_iter().zip(values).collect(), best.loss)))
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Null => ParamValue::None.to_string().into(),
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        other => other.clone(),
    }
}

/// `name` as a TOML key, which needs quotes unless it is ASCII.
fn key(name: &str) -> String {
    if name.is_ascii() { name.to_owned() } else { Value::from(name).to_string() }
}

fn panels(axes: &[Axis], trials: &[Trial], least: f64) -> Vec<Panel> {
    let y_axis = PlotAxis::numbers(if least > 0.0 { "log10 of the loss" } else { "loss" });
    let point = |x: f64, loss: f64| {
        Point::at(x, Some(if least > 0.0 { loss.log10() } else { loss }).filter(|y| y.is_finite()))
    };
    let stride = trials.len().div_ceil(MAX_DOTS);
    let dots = |xs: &mut dyn Iterator<Item = f64>| {
        let points = xs.zip(trials.iter().step_by(stride)).map(|(x, trial)| point(x, trial.loss));
        Series { mark: Mark::Dots, colour: 0, points: points.collect() }
    };
    let best_so_far = trials.iter().enumerate().scan(f64::INFINITY, |best, (nth, one)| {
        *best = best.min(one.loss);
        Some(point(nth as f64, *best))
    });
    let best_so_far =
        Series { mark: Mark::Line, colour: 1, points: best_so_far.step_by(stride).collect() };
    let in_order = dots(&mut (0..trials.len()).step_by(stride).map(|nth| nth as f64));
    let progress =
        Panel::chart("the search", &PlotAxis::numbers("point"), &y_axis, &[in_order, best_so_far]);
    let along = axes.iter().enumerate().map(|(index, axis)| {
        let values = Vec::from_iter(
            trials.iter().step_by(stride).map(|trial| axis.at(trial.coordinates[index])),
        );
        let x_axis = FactorAxis::new(&axis.factor, axis.listed().iter().chain(&values));
        let dots = dots(&mut values.iter().map(|value| x_axis.position(value)));
        Panel::chart(axis.factor.name, &x_axis.axis, &y_axis, &[dots])
    });
    [progress].into_iter().chain(along).collect()
}
