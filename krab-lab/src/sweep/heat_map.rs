//! The heat map of a sweep over two parameters.

use std::collections::BTreeMap;

use krab_core::Error;
use krab_io::plugin::plots::{Panel, PlotAxis, Ticks};

use super::plot::{MAX_PANELS, mean_of};
use super::summary::PointSummary;
use crate::factor::Factor;
use crate::factor_axis::{FactorAxis, distinct};
use crate::statistics::mean;
use crate::study::Study;

/// More cells along a side would be narrower than two pixels.
const MAX_CELLS: usize = 100;

/// Where points do not lie on a grid, a cell holds about this many.
const POINTS_PER_CELL: usize = 4;

/// The rows or the columns of the map. Each stands for one value of a factor, or for several neighbours.
struct Side {
    cell_of: BTreeMap<String, usize>,
    cells: usize,
    axis: PlotAxis,
}

impl Side {
    fn new(factor: &Factor, mut values: Vec<String>, most: usize) -> Self {
        let order = FactorAxis::new(factor, values.iter());
        let cells = if order.has_names() { values.len() } else { values.len().min(most) };
        if !order.has_names() {
            values.sort_by(|a, b| order.position(a).total_cmp(&order.position(b)));
        }
        let label = |cell: usize| {
            let middle = &values[(2 * cell + 1) * values.len() / (2 * cells)];
            match middle.parse::<f64>() {
                Ok(number) if cells < values.len() => {
                    format!("{number:.2e}").parse().unwrap_or(number).to_string()
                }
                _ => middle.clone(),
            }
        };
        let axis = PlotAxis::new(factor.name, Ticks::Names((0..cells).map(label).collect()));
        let mut cell_of = BTreeMap::new();
        cell_of.extend(
            values
                .iter()
                .enumerate()
                .map(|(nth, value)| (value.clone(), nth * cells / values.len())),
        );
        Self { cell_of, cells, axis }
    }
}

/// Writes `heat_map.svg`, if just two of the `factors` have several values.
pub(super) fn draw(
    study: &mut Study<'_>,
    factors: &[Factor],
    points: &[PointSummary],
) -> Result<(), Error> {
    let values = (0..factors.len())
        .map(|index| (index, distinct(points.iter().map(|point| point.values[index].clone()))));
    let Ok([(x, xs), (y, ys)]) =
        <[_; 2]>::try_from(Vec::from_iter(values.filter(|(_, all)| all.len() > 1)))
    else {
        return Ok(());
    };
    let is_grid = 2 * points.len() >= xs.len() * ys.len();
    let most = if is_grid {
        MAX_CELLS
    } else {
        (points.len() / POINTS_PER_CELL).isqrt().clamp(2, MAX_CELLS)
    };
    let (columns, rows) = (Side::new(&factors[x], xs, most), Side::new(&factors[y], ys, most));
    if columns.cells.max(rows.cells) > MAX_CELLS {
        return Ok(());
    }
    let outputs = study.setup.studied();
    let panels = outputs.iter().take(MAX_PANELS).enumerate().map(|(output, (_, name))| {
        let mut cells = vec![vec![Vec::new(); columns.cells]; rows.cells];
        for PointSummary { values, outputs, .. } in points {
            cells[rows.cell_of[&values[y]]][columns.cell_of[&values[x]]]
                .extend(outputs[output].mean);
        }
        let means = cells.iter().map(|row| row.iter().map(|cell| mean(cell)).collect());
        Panel::heat_map(name, &columns.axis, &rows.axis, &Vec::from_iter(means))
    });
    let subtitle = match columns.cells == columns.cell_of.len() && rows.cells == rows.cell_of.len()
    {
        true => mean_of(study.setup.experiment.replicates),
        false => "mean of the points in each cell".to_owned(),
    };
    study.plot("heat_map.svg", &subtitle, &[], &Vec::from_iter(panels), None)
}
