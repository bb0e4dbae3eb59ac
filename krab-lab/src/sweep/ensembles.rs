//! The replicates of each point of a sweep over time: `bands.csv` and its fan chart.

use krab_core::Error;
use krab_io::plugin::plots::{LegendEntry, Mark, Panel, PlotAxis, StepAxis};

use super::design::Points;
use super::plot::{MAX_PANELS, label};
use crate::study::{Band, BandTable, Ensemble, Study, fan, fan_legend};

/// Up to this many points share a panel. More would hide each other, and get a panel each.
const MAX_OVERLAID: usize = 4;
const MAX_DRAWN_POINTS: u64 = 12;

/// A point in words, and the bands of each metric.
type DrawnPoint = (String, Vec<Vec<Band>>);

/// `longest` is the last step of the longest run.
pub(super) fn write(study: &mut Study<'_>, points: &Points<'_>, longest: u64) -> Result<(), Error> {
    let (mut table, mut drawn) = (BandTable::begin(study, points.factors.len())?, Vec::new());
    let wanted = points.count.min(MAX_DRAWN_POINTS);
    for point in 0..points.count {
        let mut ensemble = Ensemble::default();
        for replicate in 0..study.setup.experiment.replicates {
            let spec = points.run(point, replicate);
            ensemble.add(study, (&spec, &study.outcome(&spec)?), longest, &mut |_, value| value)?;
        }
        let (values, bands) =
            (points.values(point), ensemble.bands(study.setup.runner.measures.metrics.len()));
        table.push(study, &values, &bands)?;
        if point == drawn.len() as u64 * (points.count - 1) / (wanted - 1).max(1) {
            drawn.push((label(study, points, &values), bands));
        }
    }
    table.finish()?;
    draw(study, &drawn, points.count)
}

fn draw(study: &mut Study<'_>, drawn: &[DrawnPoint], points: u64) -> Result<(), Error> {
    let (setup, is_overlaid) = (&study.setup, drawn.len() <= MAX_OVERLAID);
    let (names, steps) = (&setup.runner.measures.metrics, StepAxis(setup.runner.measures.calendar));
    let names_any = names.iter().any(|name| setup.is_named(name));
    let mut panels = Vec::new();
    for (metric, name) in
        names.iter().enumerate().filter(|(_, name)| !names_any || setup.is_named(name))
    {
        let covers =
            drawn.iter().flat_map(|(_, bands)| &bands[metric]).flat_map(Band::extremes).collect();
        let y_axis = PlotAxis { covers, ..PlotAxis::numbers(name) };
        if is_overlaid {
            let fans = drawn
                .iter()
                .enumerate()
                .flat_map(|(colour, (_, bands))| fan(&bands[metric], steps, colour));
            let mut series = Vec::from_iter(fans);
            // No band may cover a median.
            series.sort_by_key(|one| one.mark == Mark::Line);
            panels.push(Panel::chart(name, &steps.axis(), &y_axis, &series));
        } else {
            let each = drawn.iter().map(|(point, bands)| {
                Panel::chart(point, &steps.axis(), &y_axis, &fan(&bands[metric], steps, 0))
            });
            panels.extend(each);
        }
    }
    let mut subtitle = format!("quantiles of {} runs", setup.experiment.replicates);
    if (drawn.len() as u64) < points {
        subtitle += &format!(", at {} of {points} points", drawn.len());
    }
    if panels.len() > MAX_PANELS {
        panels.truncate(MAX_PANELS);
        subtitle += "; choose other metrics with --metric";
    }
    let has_colours = is_overlaid && drawn.len() > 1;
    let colours = drawn
        .iter()
        .filter(|_| has_colours)
        .enumerate()
        .map(|(colour, (point, _))| LegendEntry::new(point, Mark::Bar, colour));
    let legend = Vec::from_iter(colours.chain(fan_legend((!has_colours).then_some(0))));
    // So that a row of panels has one metric, where the points allow that.
    let columns =
        [3, 4, 5].into_iter().find(|&columns| !is_overlaid && drawn.len().is_multiple_of(columns));
    study.plot("bands.svg", &subtitle, &legend, &panels, columns)
}
