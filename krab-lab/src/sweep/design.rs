//! The points of a sweep.

use std::path::PathBuf;

use krab_core::Error;
use krab_core::plugin::random::stream;
use krab_io::plugin::errors::input_error;
use rand::RngExt;

use super::table::ParamTable;
use crate::axis::{Axis, values_at};
use crate::experiment::Experiment;
use crate::factor::Factor;
use crate::statistics::{golden_share, shuffled};
use crate::study::{MAX_PROBES, RunSpec, Setup, derived_seed};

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
    /// Without a design's table, it has one empty row.
    table: ParamTable,
    /// What each replicate draws further values from. It may be empty.
    posterior: ParamTable,
    source: PointSource,
    seed: u64,
}

enum PointSource {
    Product,
    Matched,
    /// For each axis, the stratum that each point lies in.
    Latin(Vec<Vec<u32>>),
}

impl<'a> Points<'a> {
    pub(super) fn new(
        experiment: &Experiment,
        design: &Design,
        axes: &'a [Axis],
        warnings: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let seed = experiment.model.settings.seed;
        let varied = Vec::from_iter(axes.iter().map(|axis| axis.factor.clone()));
        let table = match design {
            Design::Table(path) => ParamTable::read(path, experiment, &varied, false, warnings)?,
            _ => ParamTable { rows: vec![Vec::new()], ..ParamTable::default() },
        };
        let factors = [&table.factors[..], &varied].concat();
        let posterior = experiment
            .posterior
            .as_ref()
            .map(|path| ParamTable::read(path, experiment, &factors, true, warnings));
        let posterior = posterior.transpose()?.unwrap_or_default();
        let (count, source) = match *design {
            Design::Latin(0) => return Err(input_error("--samples cannot be 0; give 1 or more")),
            Design::Latin(samples) => {
                experiment.runs_for(Some(samples))?;
                let strata = (0..axes.len() as u64)
                    .map(|axis| shuffled(samples as usize, &mut stream(seed, "parts", axis)));
                (Some(samples), PointSource::Latin(strata.collect()))
            }
            Design::Matched => (Some(matched_count(axes)?), PointSource::Matched),
            Design::Product | Design::Table(_) => {
                let count =
                    counts(axes)?.into_iter().try_fold(table.rows.len() as u64, u64::checked_mul);
                (count, PointSource::Product)
            }
        };
        let count = experiment.runs_for(count)? / experiment.replicates;
        Ok(Self { factors, count, axes, table, posterior, source, seed })
    }

    /// Checks the experiment against these points. Its factors are theirs, and then the posterior's.
    pub(super) fn setup<'b>(&self, experiment: &'b Experiment) -> Result<Setup<'b>, Error> {
        let Self { table, axes, posterior, .. } = self;
        let extremes =
            table.extremes().chain(axes.iter().map(Axis::extremes)).chain(posterior.extremes());
        let of_axes = (table.factors.len()..)
            .zip(*axes)
            .flat_map(|(index, axis)| axis.listed().iter().map(move |value| (index, value)));
        let listed = table.cells(0).chain(of_axes).chain(posterior.cells(self.factors.len()));
        let probes = self.probes().map(|point| self.run(point, 0).values);
        Setup::new(
            experiment,
            [&self.factors[..], &posterior.factors].concat(),
            probes,
            extremes,
            listed,
        )
    }

    /// One replicate of one point.
    pub(super) fn run(&self, point: u64, replicate: u64) -> RunSpec {
        let drawn = self.posterior.row_at((0.5 + golden_share(replicate)).fract());
        RunSpec {
            seed: derived_seed(self.seed, replicate),
            values: [&self.values(point), drawn].concat(),
        }
    }

    /// A point's value for each factor. In a product, the last factor changes fastest.
    pub(super) fn values(&self, point: u64) -> Vec<String> {
        match &self.source {
            PointSource::Matched => self.axes.iter().map(|axis| axis.nth(point)).collect(),
            PointSource::Latin(strata) => {
                let mut rng = stream(self.seed, "within parts", point);
                let coordinate = |strata: &Vec<u32>| {
                    (f64::from(strata[point as usize]) + rng.random::<f64>()) / self.count as f64
                };
                values_at(self.axes, &Vec::from_iter(strata.iter().map(coordinate)))
            }
            PointSource::Product => {
                let (mut rest, mut values) = (point, Vec::new());
                for (axis, count) in
                    self.axes.iter().rev().filter_map(|axis| Some((axis, axis.count()?)))
                {
                    values.push(axis.nth(rest % count));
                    rest /= count;
                }
                self.table.rows[rest as usize]
                    .iter()
                    .cloned()
                    .chain(values.into_iter().rev())
                    .collect()
            }
        }
    }

    /// The points to probe: all of a small design, or the first, the last and some random points of
    /// a large one.
    fn probes(&self) -> impl Iterator<Item = u64> {
        let mut rng = stream(0, "probes", 0);
        (0..self.count.min(MAX_PROBES)).map(move |nth| match nth {
            _ if nth == 0 || self.count <= MAX_PROBES => nth,
            1 => self.count - 1,
            _ => rng.random_range(0..self.count),
        })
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
