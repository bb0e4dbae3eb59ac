//! The data that a model is fitted to, and how far a run is from them.

use std::path::Path;
use std::sync::Arc;

use krab_core::Error;
use krab_core::plugin::state::Shape;
use krab_io::plugin::errors::{excerpt, file_error, input_error, name_list};
use krab_io::plugin::tables::{Column, Layout, Table, is_blank, whole_number};

use crate::output::{FinishedRun, Output};
use crate::statistics::{mean, standard_deviation};
use crate::study::Setup;

/// The residual, in units of the metric's scale, where the data have a value and the run has none.
const RESIDUAL_IF_UNDEFINED: f64 = 10.0;

/// Each run is compared with every row, so more would make even one run slow.
const MAX_ROWS: usize = 10_000_000;

/// A value and its step, in lists that grow by doubling.
const BYTES_PER_VALUE: usize = 32;

/// The observed values of one metric: one column of the target table.
struct Observed {
    metric: usize,
    steps: Vec<u64>,
    values: Vec<f64>,
}

impl Observed {
    /// The divisor that makes the residuals of different metrics comparable.
    fn scale(&self) -> f64 {
        let sizes = [standard_deviation(&self.values), mean(&self.values).map(f64::abs)];
        sizes.into_iter().flatten().find(|&size| size > 0.0).unwrap_or(1.0)
    }

    fn mean_square(&self, run: &FinishedRun<'_>, scale: f64) -> f64 {
        let residuals = self.steps.iter().zip(&self.values).map(|(&step, value)| {
            run.value_at(self.metric, step)
                .map_or(RESIDUAL_IF_UNDEFINED, |made| (made - value) / scale)
        });
        residuals.map(|residual| residual * residual).sum::<f64>() / self.values.len() as f64
    }
}

/// Adds the output `loss`. Gives its index, and the names of the metrics that it fits.
pub(super) fn add_loss(path: &Path, setup: &mut Setup<'_>) -> Result<(usize, Vec<String>), Error> {
    let mut columns = read(path, setup)?;
    let measures = &mut setup.runner.measures;
    for &asked in &setup.asked {
        let name = measures.names().nth(asked).unwrap_or_default();
        if asked >= measures.metrics.len() {
            setup.warnings.push(format!("`{name}` is recorded, and not fitted; only a metric's own name chooses a column of the target"));
        } else if columns.iter().all(|column| column.metric != asked) {
            return Err(file_error(
                path,
                format!("it has no values of `{name}`; add them, or leave out `--metric {name}`"),
            ));
        }
    }
    if setup.asked.iter().any(|&asked| asked < measures.metrics.len()) {
        columns.retain(|column| setup.asked.contains(&column.metric));
    }
    let Some(&last) = columns.iter().flat_map(|column| &column.steps).max() else {
        let names = name_list(measures.metrics.iter().map(String::as_str));
        return Err(file_error(
            path,
            format!("it has no values to fit; add some for any of {names}"),
        ));
    };
    if last < measures.steps[1] {
        let path = path.display();
        setup
            .warnings
            .push(format!("{path}: it ends at step {last}; `--steps {last}` would save time"));
    }
    let traced_metrics: Vec<_> = columns.iter().map(|column| column.metric).collect();
    let fitted = traced_metrics.iter().map(|&metric| measures.metrics[metric].clone()).collect();
    let scaled: Vec<_> = columns.into_iter().map(|column| (column.scale(), column)).collect();
    let loss = move |run: &mut FinishedRun<'_>| {
        let sum: f64 = scaled.iter().map(|(scale, column)| column.mean_square(run, *scale)).sum();
        Ok((sum / scaled.len() as f64).sqrt())
    };
    let is_taken = measures.names().any(|name| name == "loss");
    let name = if is_taken { "calibration_loss" } else { "loss" }.to_owned();
    Ok((measures.add(Output { name, traced_metrics, measure: Arc::new(loss) })?, fitted))
}

/// The columns that have values. Without a column `step`, all are of the last step.
fn read(path: &Path, setup: &mut Setup<'_>) -> Result<Vec<Observed>, Error> {
    let measures = &setup.runner.measures;
    if measures.metrics.is_empty() {
        return Err(input_error("the model has no metrics to fit; declare one with `sim.metric`"));
    }
    let names = ["step"].into_iter().chain(measures.metrics.iter().map(String::as_str));
    let layout = Layout::new(names.map(|name| Column::new(name, Shape::F64)).collect(), &[]);
    let rows = Table::count_rows(path, &layout, MAX_ROWS)?;
    let mut table = Table::open(path, &layout)?;
    let present =
        (1..=measures.metrics.len()).filter_map(|column| table.file_column(column)).count();
    let what = || format!("the rows of {}", path.display());
    setup.runner.model.memory_budget().claim(rows, present * BYTES_PER_VALUE, what)?;
    let (has_steps, [first, last]) = (table.file_column(0).is_some(), measures.steps);
    let shortest = measures.least_steps;
    let mut columns: Vec<_> = (0..measures.metrics.len())
        .map(|metric| Observed { metric, steps: Vec::new(), values: Vec::new() })
        .collect();
    table.each_row_as_text(|cells| {
        let step = if has_steps {
            step(&cells[0], first, shortest).map_err(|cause| (0, cause))?
        } else {
            last
        };
        for (column, text) in columns.iter_mut().zip(&cells[1..]) {
            if let Some(value) = value(text).map_err(|cause| (column.metric + 1, cause))? {
                column.steps.push(step);
                column.values.push(value);
            }
        }
        Ok(())
    })?;
    if rows > 1 {
        table.require(0)?;
    }
    setup.warnings.append(&mut table.warnings);
    columns.retain(|column| !column.values.is_empty());
    Ok(columns)
}

fn step(text: &str, first: u64, last: u64) -> Result<u64, String> {
    match whole_number(text).and_then(|step| u64::try_from(step).ok()) {
        Some(step) if step > last => Err(format!(
            "runs end at step {last}, before {step}; give --steps the table's last step"
        )),
        Some(step) if step < first => {
            Err(format!("the runs start at step {first}, after {step}; delete the earlier rows"))
        }
        Some(step) => Ok(step),
        None => Err(format!("it cannot be `{}`; give a whole number from 0 up", excerpt(text))),
    }
}

fn value(text: &str) -> Result<Option<f64>, String> {
    match text.parse::<f64>() {
        Ok(value) if !value.is_infinite() => Ok(Some(value).filter(|value| !value.is_nan())),
        _ if is_blank(text) => Ok(None),
        _ => Err(format!("it cannot be `{}`; give a number, or leave it empty", excerpt(text))),
    }
}
