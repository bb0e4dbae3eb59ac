//! Reads a table with a column for each parameter: a design, or a posterior.

use std::path::Path;

use krab_core::Error;
use krab_core::plugin::state::Shape;
use krab_io::plugin::errors::{excerpt, file_error};
use krab_io::plugin::tables::{Column, Layout, Table};

use crate::axis::extremes;
use crate::experiment::Experiment;
use crate::factor::{Factor, factors_of};
use crate::study::MAX_RUNS;

/// The memory of one cell, as a short text.
const BYTES_PER_VALUE: usize = 80;

#[derive(Default)]
pub(super) struct ParamTable {
    /// Those of its columns, in the file's order.
    pub(super) factors: Vec<Factor>,
    pub(super) rows: Vec<Vec<String>>,
    /// If it is weighted, the weight of each row and all before it.
    pub(super) cumulative_weights: Vec<f64>,
}

impl ParamTable {
    /// None of its columns may be among the `varied`. If it `is_weighted`, it must have a column `weight`.
    pub(super) fn read(
        path: &Path,
        experiment: &Experiment,
        varied: &[Factor],
        is_weighted: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let (model, given) = (&experiment.model, experiment.table_for(path));
        let factors = factors_of(model);
        let columns = factors.iter().map(|factor| {
            let name =
                if is_weighted && factor.name == "weight" { "param_weight" } else { factor.name };
            Column::new(name, if factor.is_number() { Shape::F64 } else { Shape::Text })
        });
        let weight = is_weighted.then(|| Column::new("weight", Shape::F64));
        let layout = Layout::new(columns.chain(weight).collect(), &[]);
        let count = Table::count_rows(path, given, &layout, MAX_RUNS as usize)?;
        let mut table = Table::open_or_given(path, given, &layout)?;
        if let Some(name) = table.unknown.first() {
            Factor::named(model, name).map_err(|error| file_error(path, error))?;
        }
        if is_weighted {
            table.require(factors.len())?;
        }
        let mut present: Vec<_> =
            (0..factors.len()).filter(|&column| table.file_column(column).is_some()).collect();
        present.sort_by_key(|&column| table.file_column(column));
        if let Some(factor) =
            varied.iter().find(|one| present.iter().any(|&column| factors[column].name == one.name))
        {
            return Err(file_error(
                path,
                format!("`{}` is also given by --vary or --design; keep one", factor.name),
            ));
        }
        let what = || format!("the rows of {}", path.display());
        model.memory_budget().claim(count, (present.len() + 1) * BYTES_PER_VALUE, what)?;
        let (mut rows, mut cumulative_weights) = (Vec::with_capacity(count), Vec::new());
        table.each_row_as_text(|cells| {
            let value = |&column: &usize| {
                factors[column]
                    .accept(model, &cells[column])
                    .map_err(|error| (column, error.to_string()))
            };
            rows.push(present.iter().map(value).collect::<Result<_, _>>()?);
            if let Some(text) = cells.get(factors.len()) {
                let total = cumulative_weights.last().unwrap_or(&0.0);
                let sum = text
                    .parse()
                    .ok()
                    .filter(|&weight: &f64| weight >= 0.0)
                    .map(|weight| total + weight);
                let fault = || {
                    (
                        factors.len(),
                        format!("it cannot be `{}`; give a number from 0 up", excerpt(text)),
                    )
                };
                cumulative_weights.push(sum.filter(|sum| sum.is_finite()).ok_or_else(fault)?);
            }
            Ok(())
        })?;
        if rows.is_empty() {
            return Err(file_error(path, "it has no rows; add one for each point"));
        }
        if cumulative_weights.last() == Some(&0.0) {
            return Err(file_error(path, "all its weights are 0; give some above 0"));
        }
        warnings.append(&mut table.warnings);
        Ok(Self {
            factors: present.into_iter().map(|column| factors[column].clone()).collect(),
            rows,
            cumulative_weights,
        })
    }

    /// The values of the row at this `share` of the weight; none for an empty table.
    pub(super) fn row_at(&self, share: f64) -> &[String] {
        let Some(total) = self.cumulative_weights.last() else { return &[] };
        &self.rows[self
            .cumulative_weights
            .partition_point(|&sum| sum <= share * total)
            .min(self.rows.len() - 1)]
    }

    /// For each factor, its least and its greatest value if it is a size.
    pub(super) fn extremes(&self) -> impl Iterator<Item = Option<[String; 2]>> {
        let columns = self.factors.iter().enumerate();
        columns.map(|(column, factor)| {
            factor.is_size.then(|| extremes(self.rows.iter().map(|row| &row[column])))
        })
    }

    /// Each cell, with the index of its column counted from `first`.
    pub(super) fn cells(&self, first: usize) -> impl Iterator<Item = (usize, &String)> {
        self.rows.iter().flat_map(move |row| (first..).zip(row))
    }
}
