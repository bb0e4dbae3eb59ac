//! The results of an experiment, as a text summary and as JSON.

use std::time::Duration;

use krab_core::Metric;
use krab_lab::{
    Calibration, Estimate, Inference, Influence, Marginal, Sensitivity, Tally, Variation,
};
use serde_json::{Map, Value, json};

use super::report::{counted, readable, table};

pub(super) enum Findings {
    Sweep(Tally),
    Sensitivity(Sensitivity),
    Calibration(Calibration),
    Inference(Inference),
}

impl Findings {
    pub(super) fn tally(&self) -> &Tally {
        match self {
            Self::Sweep(tally)
            | Self::Sensitivity(Sensitivity { tally, .. })
            | Self::Calibration(Calibration { tally, .. })
            | Self::Inference(Inference { tally, .. }) => tally,
        }
    }

    /// A message about the runs that failed, if any did.
    pub(super) fn failures(&self) -> Option<String> {
        let Tally { planned, failed, first_failure, .. } = self.tally();
        first_failure.as_ref().map(|(run, error)| {
            format!("{failed} of {planned} runs failed; the column `error` of runs.csv says why. The first is run {run}: {error}")
        })
    }

    pub(super) fn summary(&self, title: &str, time: Duration) -> String {
        let &Tally { planned, made, stopped_early, ref files, .. } = self.tally();
        let mut lines =
            vec![format!("{title}: {} in {:.1} s", counted(planned, "run"), time.as_secs_f64())];
        lines.extend((made < planned).then(|| {
            format!("{made} made now; the rest were in the folder, or the same as others")
        }));
        lines.extend((stopped_early > 0).then(|| {
            format!("the model stopped itself early in {}", counted(stopped_early, "run"))
        }));
        lines.extend(files.iter().map(|file| format!("wrote {}", file.display())));
        match self {
            Self::Sensitivity(found) => {
                lines.extend(found.outputs.iter().flat_map(variation_lines))
            }
            Self::Calibration(Calibration { best, loss: Some(loss), .. }) => {
                lines.push(format!("\nthe least loss is {}, at", readable(Metric::Real(*loss))));
                lines.extend(table(best.clone()));
            }
            Self::Inference(found) if !found.marginals.is_empty() => {
                lines.extend(inference_lines(found))
            }
            _ => {}
        }
        lines.join("\n")
    }

    pub(super) fn json(&self, model: &str, command: &str, time: Duration) -> String {
        let tally = self.tally();
        let mut all = json!({
            "model": model,
            "command": command,
            "runs": tally.planned,
            "made": tally.made,
            "failed": tally.failed,
            "stopped_early": tally.stopped_early,
            "seconds": time.as_secs_f64(),
            "files": Value::from_iter(tally.files.iter().map(|file| file.display().to_string())),
        });
        match self {
            Self::Sweep(_) => {}
            Self::Sensitivity(found) => {
                all["outputs"] = found
                    .outputs
                    .iter()
                    .map(|one| (one.output.clone(), variation_json(one)))
                    .collect()
            }
            Self::Calibration(found) => {
                let value =
                    |text: &String| serde_json::from_str(text).unwrap_or_else(|_| json!(text));
                all["best"] =
                    found.best.iter().map(|(name, text)| (name.clone(), value(text))).collect();
                all["loss"] = json!(found.loss);
            }
            Self::Inference(found) => {
                all["posterior"] = found
                    .marginals
                    .iter()
                    .map(|one| (one.name.clone(), marginal_json(one)))
                    .collect();
                all["effective_sample_size"] = json!(found.effective_sample_size);
                all["tolerance"] = json!(found.tolerance);
            }
        }
        all.to_string()
    }
}

fn variation_lines(variation: &Variation) -> Vec<String> {
    let noise = variation.seed_share.map(|Estimate { value, low, high, .. }| {
        format!(
            "; seed noise is {:.1}% of its variance ({:.1} to {:.1})",
            100.0 * value,
            100.0 * low,
            100.0 * high
        )
    });
    let cell = |(_, index): &(_, Option<Estimate>)| match index {
        Some(Estimate { value, low, high, .. }) => format!("{value:.3} ({low:.3} to {high:.3})"),
        None => "undefined".to_owned(),
    };
    let cells = variation.influences.iter().map(|one| Vec::from_iter(one.indices.iter().map(cell)));
    let width = 2 + cells.clone().flatten().map(|cell| cell.len()).max().unwrap_or(0).max(11);
    let names = variation.influences[0].indices.iter().map(|index| index.0.to_owned()).collect();
    let labels = [String::new()]
        .into_iter()
        .chain(variation.influences.iter().map(|one| one.parameter.clone()));
    let rows = [names]
        .into_iter()
        .chain(cells)
        .map(|row| row.iter().map(|cell| format!("{cell:>width$}")).collect());
    let title = format!(
        "\n{}: {}{}",
        variation.output,
        counted(variation.samples, "sample"),
        noise.unwrap_or_default()
    );
    [vec![title], table(labels.zip(rows).collect())].concat()
}

fn variation_json(variation: &Variation) -> Value {
    let estimate = |one: Option<Estimate>| {
        json!(one.map(|one| json!({ "value": one.value, "low": one.low, "high": one.high })))
    };
    let indices = |one: &Influence| {
        Value::from_iter(one.indices.iter().map(|&(name, index)| (name, estimate(index))))
    };
    json!({
        "samples": variation.samples,
        "left_out": variation.left_out,
        "seed_share": estimate(variation.seed_share),
        "indices": Map::from_iter(variation.influences.iter().map(|one| (one.parameter.clone(), indices(one)))),
    })
}

fn inference_lines(found: &Inference) -> Vec<String> {
    let cells = |one: &Marginal| {
        let show = |number: f64| {
            one.date(number).map_or_else(|| significant(number), |date| date.to_string())
        };
        let range = |[low, high]: [f64; 2]| format!("{} to {}", show(low), show(high));
        [
            show(one.median),
            range(one.interval_90),
            range(one.interval_95),
            show(one.mean),
            significant(one.sd),
        ]
    };
    let mut rows = vec![(
        String::new(),
        ["median", "90% interval", "95% interval", "mean", "sd"].map(str::to_owned),
    )];
    rows.extend(found.marginals.iter().map(|one| (one.name.clone(), cells(one))));
    let widths: [_; 5] = std::array::from_fn(|column| {
        2 + rows.iter().map(|row| row.1[column].len()).max().unwrap_or(0)
    });
    let rows = rows.into_iter().map(|(name, cells)| {
        (name, cells.iter().zip(widths).map(|(cell, width)| format!("{cell:>width$}")).collect())
    });
    let tolerance =
        found.tolerance.map(|size| format!(", at a tolerance of {}", significant(size)));
    let title = format!(
        "\nthe effective sample size is {:.0}{}",
        found.effective_sample_size,
        tolerance.unwrap_or_default()
    );
    [vec![title], table(rows.collect())].concat()
}

/// `number` to four significant digits, or to a whole number if that has more.
fn significant(number: f64) -> String {
    match number.abs() {
        1e4..1e12 => format!("{number:.0}"),
        0.0 | 1e-5..1e4 => format!("{number:.3e}").parse().unwrap_or(number).to_string(),
        _ => format!("{number:.3e}"),
    }
}

fn marginal_json(one: &Marginal) -> Value {
    let value = |number: f64| one.date(number).map_or_else(|| json!(number), |date| json!(date));
    json!({
        "median": value(one.median),
        "interval_90": one.interval_90.map(value),
        "interval_95": one.interval_95.map(value),
        "mean": value(one.mean),
        "sd": one.sd,
    })
}
