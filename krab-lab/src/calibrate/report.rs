//! The best point of a calibration, and a plot of the search.

use krab_core::Error;
use krab_io::plugin::plots::{Curve, Panel, Point};
use krab_io::plugin::provenance::recipe_of;
use serde_json::Value;

use super::space::Trial;
use crate::axis::{Axis, values_at};
use crate::factor::with_values;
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
    let recipe = recipe_of(&with_values(&runner.model, &runner.factors, &values)?);
    let mut lines =
        vec![format!("# The best of {} points, with a loss of {}.", trials.len(), best.loss)];
    let sizes = runner.factors.iter().zip(&values).filter(|(factor, _)| factor.is_size);
    lines.extend(sizes.map(|(factor, value)| format!("# Give also --{} {value}.", factor.name)));
    lines.extend(recipe.params.iter().map(|(name, value)| format!("{} = {value}", key(name))));
    let names: Vec<_> = runner.factors.iter().map(|factor| factor.name.to_owned()).collect();
    study.write("best.toml", &(lines.join("\n") + "\n"))?;
    study.plot("the loss of each point", &[], &panels(axes, trials, best.loss))?;
    Ok(Some((names.into_iter().zip(values).collect(), best.loss)))
}

/// `name` as a TOML key, which needs quotes unless it is ASCII.
fn key(name: &str) -> String {
    if name.is_ascii() { name.to_owned() } else { Value::from(name).to_string() }
}

fn panels(axes: &[Axis], trials: &[Trial], least: f64) -> Vec<Panel> {
    let title = if least > 0.0 { "log10 of the loss" } else { "loss" };
    let point = |x: f64, loss: f64| {
        let y = Some(if least > 0.0 { loss.log10() } else { loss }).filter(|y| y.is_finite());
        Point { x, y, interval: None }
    };
    let stride = trials.len().div_ceil(MAX_DOTS);
    let dots = |x: &dyn Fn(usize) -> f64| {
        let points = (0..trials.len()).step_by(stride).map(|nth| point(x(nth), trials[nth].loss));
        Curve { is_joined: false, points: points.collect() }
    };
    let best_so_far = trials.iter().enumerate().scan(f64::INFINITY, |best, (nth, one)| {
        *best = best.min(one.loss);
        Some(point(nth as f64, *best))
    });
    let best_so_far = Curve { is_joined: true, points: best_so_far.step_by(stride).collect() };
    let progress = Panel::curves(title, "point", &[], &[dots(&|nth| nth as f64), best_so_far]);
    let along = axes.iter().enumerate().map(|(index, axis)| {
        let choices = axis.count().filter(|_| !axis.factor.is_number());
        let names: Vec<_> = (0..choices.unwrap_or(0)).map(|nth| axis.nth(nth)).collect();
        let x = |nth: usize| {
            let coordinate = trials[nth].coordinates[index];
            choices
                .and(axis.bin(coordinate))
                .map_or_else(|| axis.at(coordinate).parse().unwrap_or(0.0), |bin| bin as f64)
        };
        Panel::curves(title, axis.factor.name, &names, &[dots(&x)])
    });
    [progress].into_iter().chain(along).collect()
}
