//! Writes `runs.csv` and the series, and has the helpers for an experiment's other tables.

use krab_core::Error;
use krab_core::plugin::state::Shape;
use krab_io::Format;
use krab_io::plugin::tables::{AtomicTable, Column, Datum, StoredNumber};

use super::{RunLookup, Study};
use crate::factor::Factor;

const WHOLE: Shape = Shape::Integer { bits: 64, signed: true };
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

fn number(value: Option<&StoredNumber>, is_whole: bool) -> Datum<'static> {
    let whole = value.and_then(|number| number.to_i128()).filter(|_| is_whole);
    whole.map_or_else(|| real(value.map(|number| number.to_f64())), Datum::Integer)
}

/// `names`, each with `prefix` before it as often as it takes to differ from the others and from `taken`.
fn unique_names<'a>(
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

    fn typed_table(
        &mut self,
        name: &str,
        format: Format,
        columns: &[Column],
    ) -> Result<AtomicTable, Error> {
        self.tally.files.push(self.folder.path.join(name));
        AtomicTable::begin(&self.folder.path.join(name), format, columns)
    }

    fn series_table(&mut self) -> Result<AtomicTable, Error> {
        let (measures, format, ours) =
            (&self.setup.runner.measures, self.setup.experiment.format, ["run", "step"]);
        let names = unique_names(measures.metrics.iter().map(String::as_str), "metric_", &ours);
        let metrics = names.iter().zip(&measures.is_whole);
        let metrics = metrics
            .map(|(name, &is_whole)| Column::new(name, if is_whole { WHOLE } else { Shape::F64 }));
        let columns: Vec<_> =
            ours.map(|name| Column::new(name, WHOLE)).into_iter().chain(metrics).collect();
        self.typed_table(&format!("series.{}", format.extension()), format, &columns)
    }

    /// Writes `runs.csv` and the series, and counts what went wrong.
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
        let mut series = self.setup.runner.series_every.map(|_| self.series_table()).transpose()?;
        let (runner, tally) = (&self.setup.runner, &mut self.tally);
        let cells =
            |values: &[Option<StoredNumber>], count: usize| {
                let is_whole = |index: usize| runner.measures.is_whole.get(index) == Some(&true);
                Vec::from_iter((0..count).map(|index| {
                    number(values.get(index).and_then(Option::as_ref), is_whole(index))
                }))
            };
        for run in 0..runs {
            let (replicate, spec) = lookup(run);
            let Some(outcome) = self.journal.outcome(&spec)? else { continue };
            let texts = [&outcome.state_hash, &outcome.error]
                .map(|text| text.as_deref().map_or(Datum::Empty, Datum::Text));
            let row =
                [run, replicate, spec.seed].map(|whole| Datum::Integer(whole.into())).into_iter();
            let row = row.chain(value_cells(&runner.factors, &spec.values));
            table.push(&Vec::from_iter(
                row.chain(cells(&outcome.values, measured.len())).chain(texts),
            ))?;
            if let Some(series) = &mut series {
                for (step, values) in &outcome.series {
                    let first = [run, *step].map(|whole| Datum::Integer(whole.into()));
                    series.push(
                        &[&first[..], &cells(values, runner.measures.metrics.len())].concat(),
                    )?;
                }
            }
            tally.stopped_early += u64::from(outcome.stopped_early);
            if let Some(error) = outcome.error {
                tally.failed += 1;
                tally.first_failure.get_or_insert((run, error));
            }
        }
        series.map_or(Ok(()), AtomicTable::finish)?;
        table.finish()
    }
}
