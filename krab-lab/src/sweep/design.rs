//! The points of a sweep.

use std::path::{Path, PathBuf};

use krab_core::Error;
use krab_core::plugin::front_end::AnyModel;
use krab_core::plugin::random::stream;
use krab_core::plugin::state::Shape;
use krab_io::plugin::errors::{file_error, input_error};
use krab_io::plugin::tables::{Column, Layout, Table};
use rand::RngExt;

use crate::axis::{Axis, extremes, values_at};
use crate::experiment::Experiment;
use crate::factor::{Factor, factors_of};
use crate::statistics::shuffled;
use crate::study::{MAX_PROBES, MAX_RUNS};

/// The memory of one cell of a design's table, as a short text.
const BYTES_PER_VALUE: usize = 80;

/// Which points a sweep visits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Design {
    /// Every combination of the values.
    #[default]
    Product,
    /// The first value of each list, then the second of each, and so on.
    Matched,
    /// A Latin hypercube of this many points. Every range is cut into as many equal strata, and
    /// each stratum gets one point.
    Latin(u64),
    /// The rows of a table whose columns are parameters, each with every combination of the values.
    Table(PathBuf),
}

pub(super) struct Points<'a> {
    /// The factors of the design's table, and then the factors of the axes.
    pub(super) factors: Vec<Factor>,
    pub(super) count: u64,
    axes: &'a [Axis],
    source: PointSource,
}

enum PointSource {
    /// The rows of the design's table. Without a table there is one empty row.
    Product(Vec<Vec<String>>),
    Matched,
    /// For each axis, the stratum that each point lies in.
    Latin {
        strata: Vec<Vec<u32>>,
        seed: u64,
    },
}

impl<'a> Points<'a> {
    pub(super) fn new(
        experiment: &Experiment,
        design: &Design,
        axes: &'a [Axis],
        warnings: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let (mut factors, rows) = match design {
            Design::Table(path) => read(path, &experiment.model, axes, warnings)?,
            _ => (Vec::new(), vec![Vec::new()]),
        };
        factors.extend(axes.iter().map(|axis| axis.factor.clone()));
        let (count, source) = match *design {
            Design::Latin(0) => return Err(input_error("--samples cannot be 0; give 1 or more")),
            Design::Latin(samples) => {
                experiment.runs_for(Some(samples))?;
                let seed = experiment.model.settings.seed;
                let strata = (0..axes.len() as u64)
                    .map(|axis| shuffled(samples as usize, &mut stream(seed, "parts", axis)));
                (Some(samples), PointSource::Latin { strata: strata.collect(), seed })
            }
            Design::Matched => (Some(matched_count(axes)?), PointSource::Matched),
            Design::Product | Design::Table(_) => {
                let count = counts(axes)?.into_iter().try_fold(rows.len() as u64, u64::checked_mul);
                (count, PointSource::Product(rows))
            }
        };
        let count = experiment.runs_for(count)? / experiment.replicates;
        Ok(Self { factors, count, axes, source })
    }

    /// A point's value for each factor. In a product, the last factor changes fastest.
    pub(super) fn values(&self, point: u64) -> Vec<String> {
        match &self.source {
            PointSource::Matched => self.axes.iter().map(|axis| axis.nth(point)).collect(),
            PointSource::Latin { strata, seed } => {
                let mut rng = stream(*seed, "within parts", point);
                let coordinate = |strata: &Vec<u32>| {
                    (f64::from(strata[point as usize]) + rng.random::<f64>()) / self.count as f64
                };
                values_at(self.axes, &Vec::from_iter(strata.iter().map(coordinate)))
            }
            PointSource::Product(rows) => {
                let (mut rest, mut values) = (point, Vec::new());
                for (axis, count) in
                    self.axes.iter().rev().filter_map(|axis| Some((axis, axis.count()?)))
                {
                    values.push(axis.nth(rest % count));
                    rest /= count;
                }
                rows[rest as usize].iter().cloned().chain(values.into_iter().rev()).collect()
            }
        }
    }

    /// The points to probe: all of a small design, or the first, the last and some random points of
    /// a large one.
    pub(super) fn probes(&self) -> impl Iterator<Item = Vec<String>> {
        let mut rng = stream(0, "probes", 0);
        let some = (0..self.count.min(MAX_PROBES)).map(move |nth| match nth {
            _ if nth == 0 || self.count <= MAX_PROBES => nth,
            1 => self.count - 1,
            _ => rng.random_range(0..self.count),
        });
        some.map(|point| self.values(point))
    }

    /// For each factor, its least and its greatest value if it is a size.
    pub(super) fn extremes(&self) -> impl Iterator<Item = Option<[String; 2]>> {
        let rows = if let PointSource::Product(rows) = &self.source { &rows[..] } else { &[] };
        let columns = self.factors[..self.factors.len() - self.axes.len()].iter().enumerate();
        let of_table = columns.map(|(column, factor)| {
            factor.is_size.then(|| extremes(rows.iter().map(|row| &row[column])))
        });
        of_table.chain(self.axes.iter().map(Axis::extremes))
    }
}

fn counts(axes: &[Axis]) -> Result<Vec<u64>, Error> {
    let count = |axis: &Axis| {
        let name = axis.factor.name;
        axis.count().ok_or_else(|| input_error(format!(
            "the range of `{name}` has no step; write FROM:TO:STEP, or draw from it with `--design latin --samples N`"
        )))
    };
    axes.iter().map(count).collect()
}

fn matched_count(axes: &[Axis]) -> Result<u64, Error> {
    let counts = counts(axes)?;
    match counts.iter().position(|count| *count != counts[0]) {
        None => Ok(counts.first().copied().unwrap_or(1)),
        Some(odd) => Err(input_error(format!(
            "`{}` has {} values and `{}` has {}; give matched lists the same length",
            axes[0].factor.name, counts[0], axes[odd].factor.name, counts[odd]
        ))),
    }
}

/// Reads a design's table. Gives the factors of its columns, in the file's order, and its rows.
fn read(
    path: &Path,
    model: &AnyModel,
    axes: &[Axis],
    warnings: &mut Vec<String>,
) -> Result<(Vec<Factor>, Vec<Vec<String>>), Error> {
    let factors = factors_of(model);
    let columns = factors.iter().map(|factor| {
        Column::new(factor.name, if factor.is_number() { Shape::F64 } else { Shape::Text })
    });
    let layout = Layout::new(columns.collect(), &[]);
    let count = Table::count_rows(path, &layout, MAX_RUNS as usize)?;
    let mut table = Table::open(path, &layout)?;
    if let Some(name) = table.unknown.first() {
        Factor::named(model, name).map_err(|error| file_error(path, error))?;
    }
    let mut present: Vec<_> =
        (0..factors.len()).filter(|&column| table.file_column(column).is_some()).collect();
    present.sort_by_key(|&column| table.file_column(column));
    if let Some(axis) = axes
        .iter()
        .find(|axis| present.iter().any(|&column| factors[column].name == axis.factor.name))
    {
        return Err(file_error(
            path,
            format!("`{}` is also given by --vary; keep one", axis.factor.name),
        ));
    }
    let what = || format!("the rows of {}", path.display());
    model.memory_budget().claim(count, (present.len() + 1) * BYTES_PER_VALUE, what)?;
    let mut rows = Vec::with_capacity(count);
    table.each_row_as_text(|cells| {
        let value = |&column: &usize| {
            factors[column]
                .accept(model, &cells[column])
                .map_err(|error| (column, error.to_string()))
        };
        rows.push(present.iter().map(value).collect::<Result<_, _>>()?);
        Ok(())
    })?;
    if rows.is_empty() {
        return Err(file_error(path, "it has no rows; add one for each point"));
    }
    warnings.append(&mut table.warnings);
    Ok((present.into_iter().map(|column| factors[column].clone()).collect(), rows))
}
