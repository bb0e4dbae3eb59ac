//! The tables, the plot and the warnings of a sensitivity analysis.

use krab_core::Error;
use krab_io::plugin::plots::{COLOURS, LegendEntry, Mark, Panel, PlotAxis, Point, Ticks};
use krab_io::plugin::tables::Datum;

use super::Variation;
use crate::statistics::Estimate;
use crate::study::{Study, real};

fn columns(first: &[&str], estimates: &[&str]) -> Vec<String> {
    let estimates =
        estimates.iter().flat_map(|name| ["", "_low", "_high"].map(|end| format!("{name}{end}")));
    first.iter().map(|&name| name.to_owned()).chain(estimates).collect()
}

fn cells<'a>(estimate: Option<Estimate>) -> [Datum<'a>; 3] {
    estimate.map_or([None; 3], |one| [one.value, one.low, one.high].map(Some)).map(real)
}

pub(super) fn write(
    study: &mut Study<'_>,
    indices: &[&str],
    outputs: &[Variation],
) -> Result<(), Error> {
    let mut table = study.table("indices.csv", columns(&["metric", "parameter"], indices))?;
    for (output, influence) in
        outputs.iter().flat_map(|one| one.influences.iter().map(move |each| (one, each)))
    {
        let names = [Datum::Text(&output.output), Datum::Text(&influence.parameter)];
        table.push(&Vec::from_iter(
            names.into_iter().chain(influence.indices.iter().flat_map(|index| cells(index.1))),
        ))?;
    }
    table.finish()?;

    let columns = columns(&["metric", "samples", "left_out"], &["mean", "variance", "seed_share"]);
    let mut table = study.table("variance.csv", columns)?;
    for one in outputs {
        let first = [
            Datum::Text(&one.output),
            Datum::Integer(one.samples.into()),
            Datum::Integer(one.left_out.into()),
        ];
        table.push(&Vec::from_iter(
            first
                .into_iter()
                .chain([one.mean, one.variance, one.seed_share].into_iter().flat_map(cells)),
        ))?;
    }
    table.finish()?;

    study.tally.warnings.extend(outputs.iter().filter_map(warning));
    let legend = [
        LegendEntry::new(indices[0], Mark::Bar, 0),
        LegendEntry::new(indices[1], Mark::Bar, 1),
        LegendEntry::new("95% interval", Mark::Whisker, COLOURS.len() - 1),
    ];
    study.plot("plot.svg", "indices", &legend, &Vec::from_iter(outputs.iter().map(panel)), None)
}

fn warning(Variation { output, samples, left_out, variance, .. }: &Variation) -> Option<String> {
    if *left_out > 0 {
        let all = samples + left_out;
        return Some(format!(
            "`{output}`: {left_out} of {all} samples are left out, as a run of each failed or gave no value. \
             The indices hold only for the rest; narrow the ranges, or choose an output that every run has"
        ));
    }
    let is_constant = variance.is_some_and(|variance| variance.value == 0.0);
    is_constant.then(|| format!("`{output}` is the same in every sample, so nothing matters to it"))
}

fn panel(output: &Variation) -> Panel {
    let bars = |index: usize| {
        let bar = |(row, influence): (usize, &super::Influence)| {
            let estimate = influence.indices[index].1;
            Point {
                x: row as f64,
                y: estimate.map(|one| one.value),
                interval: estimate.map(|one| [one.low, one.high]),
            }
        };
        output.influences.iter().enumerate().map(bar).collect()
    };
    let names: Vec<_> = output.influences.iter().map(|one| one.parameter.clone()).collect();
    let left_out =
        if output.left_out > 0 { format!(", {} left out", output.left_out) } else { String::new() };
    Panel::bars(
        &output.output,
        &PlotAxis::numbers(&format!("index, from {} samples{left_out}", output.samples)),
        &PlotAxis::new("factor", Ticks::Names(names)),
        &[bars(0), bars(1)],
    )
}
