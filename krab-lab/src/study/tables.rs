//! Writes `runs.csv`, and has the helpers for an experiment's other tables.

use krab_core::Error;
use krab_core::plugin::state::Shape;
use krab_io::Format;
use krab_io::plugin::tables::{AtomicTable, Column, Datum, StoredNumber};

use super::{RunLookup, Study};
use crate::factor::Factor;
use crate::output::Measures;

const BEFORE: [&str; 3] = ["run", "replicate", "seed"];
const AFTER: [&str; 2] = ["state_hash", "error"];

pub(crate) fn real<'a>(value: Option<f64>) -> Datum<'a> {
    value.filter(|value| value.is_finite()).map_or(Datum::Empty, Datum::F64)
}

/// The cells for a point's values. Numbers go in as JSON, since a text with a leading minus would
/// be escaped.
pub(crate) fn value_cells<'a>(
    factors: &'a [Factor],
    values: &'a [String],
) -> impl Iterator<Item = Datum<'a>> {
    factors.iter().zip(values).map(|(factor, text)| {
        if factor.is_number() { Datum::Json(text.clone()) } else { Datum::Text(text) }
    })
}

/// The first `count` values of a run as cells. The metrics come first.
pub(super) fn number_cells<'a>(
    values: &'a [Option<StoredNumber>],
    count: usize,
    measures: &'a Measures,
) -> impl Iterator<Item = Datum<'a>> {
    (0..count).map(|index| {
        let value = values.get(index).copied().flatten();
        let whole = value
            .and_then(StoredNumber::to_i128)
            .filter(|_| measures.is_whole.get(index) == Some(&true));
        whole.map_or_else(|| real(value.map(StoredNumber::to_f64)), Datum::Integer)
    })
}

/// `names`, each with `prefix` before it as often as it takes to differ from the others and from `taken`.
pub(super) fn unique_names<'a>(
    names: impl Iterator<Item = &'a str>,
    prefix: &str,
    taken: &[&str],
) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for mut name in names.map(str::to_owned) {
        while taken.contains(&&*name) || all.contains(&name) {
            name.insert_str(0, prefix);
        }
        all.push(name);
    }
    all
}

impl Study<'_> {
    /// The names of the columns of the varied values, in a table that also has `others`.
    pub(crate) fn factor_columns(&self, others: &[&str]) -> Vec<String> {
        unique_names(self.setup.runner.factors.iter().map(|factor| factor.name), "param_", others)
    }

    /// Begins a CSV file in the folder.
    pub(crate) fn table(
        &mut self,
        name: &str,
        columns: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<AtomicTable, Error> {
        let columns = columns.into_iter().map(|name| Column::new(name.as_ref(), Shape::Text));
        self.typed_table(name, Format::Csv, &Vec::from_iter(columns))
    }

    pub(super) fn typed_table(
        &mut self,
        name: &str,
        format: Format,
        columns: &[Column],
    ) -> Result<AtomicTable, Error> {
        let path = self.add_file(name)?;
        AtomicTable::begin(&self.folder.claim, &path, format, columns)
    }

    /// Writes `runs.csv`, the series and the kept tables, and counts what went wrong.
    pub(super) fn list_runs(&mut self, runs: u64, lookup: RunLookup<'_>) -> Result<(), Error> {
        let ours = [&BEFORE[..], &AFTER].concat();
        let factors = self.factor_columns(&ours);
        let factors: Vec<_> = factors.iter().map(String::as_str).collect();
        let measured = unique_names(
            self.setup.runner.measures.names(),
            "metric_",
            &[&ours[..], &factors].concat(),
        );
        let columns = BEFORE.into_iter().chain(factors).chain(measured.iter().map(String::as_str));
        let mut table = self.table("runs.csv", columns.chain(AFTER))?;
        if self.setup.experiment.series_every.is_some() {
            self.write_series(runs, lookup)?;
        }
        self.write_kept_tables(runs, lookup)?;
        let (runner, tally) = (&self.setup.runner, &mut self.tally);
        for run in 0..runs {
            let (replicate, spec) = lookup(run);
            let Some(outcome) = self.records.outcomes.get(&spec)? else { continue };
            let texts = [&outcome.state_hash, &outcome.error]
                .map(|text| text.as_deref().map_or(Datum::Empty, Datum::Text));
            let row =
                [run, replicate, spec.seed].map(|whole| Datum::Integer(whole.into())).into_iter();
            let row = row.chain(value_cells(&runner.factors, &spec.values));
            table.push(&Vec::from_iter(
                row.chain(number_cells(&outcome.values, measured.len(), &runner.measures))
                    .chain(texts),
            ))?;
            tally.stopped_early += u64::from(outcome.stopped_early);
            if let Some(error) = outcome.error {
                tally.failed += 1;
                tally.first_failure.get_or_insert((run, error));
            }
        }
        table.finish()
    }
}
