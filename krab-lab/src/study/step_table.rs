//! A table with rows for the steps of all runs. It starts with `run`, the varied values if they were
//! asked for, `step` and any `date`.

use krab_core::Error;
use krab_core::plugin::dates::Calendar;
use krab_core::plugin::front_end::ParamShape;
use krab_core::plugin::state::Shape;
use krab_io::plugin::tables::{AtomicTable, Column, Datum, StepDate};

use super::Study;
use super::run::RunSpec;
use super::tables::unique_names;
use crate::factor::Factor;

pub(super) const WHOLE: Shape = Shape::Integer { bits: 64, signed: true };

pub(super) struct StepTable {
    table: AtomicTable,
    /// Those that have a column.
    factors: Vec<Factor>,
    calendar: Option<Calendar>,
    /// The last step that was written, and its date.
    date: (Option<u64>, Option<StepDate>),
}

/// The type of a factor's column.
fn shape_of(factor: &Factor) -> Shape {
    match factor.shape {
        ParamShape::Flag => Shape::Flag,
        ParamShape::Integer(_, most) => {
            Shape::Integer { bits: 64, signed: most <= i64::MAX.into() }
        }
        ParamShape::Real => Shape::F64,
        _ => Shape::Text,
    }
}

fn typed_cell<'a>(factor: &Factor, text: &'a str) -> Datum<'a> {
    match factor.shape {
        ParamShape::Flag => Datum::Flag(text == "true"),
        ParamShape::Integer(..) => text.parse().map_or(Datum::Empty, Datum::Integer),
        ParamShape::Real => text.parse().map_or(Datum::Empty, Datum::F64),
        _ => Datum::Text(text),
    }
}

impl StepTable {
    /// Begins the table `name` in the experiment's format. Any of `columns` that is called `run` or
    /// `step` gets `prefix` before its name.
    pub(super) fn begin(
        study: &mut Study<'_>,
        name: &str,
        columns: &[Column],
        prefix: &str,
    ) -> Result<Self, Error> {
        let (experiment, runner) = (study.setup.experiment, &study.setup.runner);
        let factors = if experiment.varied_columns { runner.factors.clone() } else { Vec::new() };
        let calendar = runner.measures.calendar;
        let names = unique_names(columns.iter().map(Column::name), prefix, &["run", "step"]);
        let mut later = vec![Column::new("step", WHOLE)];
        later.extend(calendar.map(|calendar| Column::date(calendar, columns)));
        later.extend(columns.iter().zip(&names).map(|(column, name)| column.renamed(name)));
        let names =
            study.factor_columns(&Vec::from_iter(later.iter().map(Column::name).chain(["run"])));
        let values =
            factors.iter().zip(&names).map(|(factor, name)| Column::new(name, shape_of(factor)));
        let all =
            Vec::from_iter([Column::new("run", WHOLE)].into_iter().chain(values).chain(later));
        let table = study.typed_table(
            &format!("{name}.{}", experiment.format.extension()),
            experiment.format,
            &all,
        )?;
        Ok(Self { table, factors, calendar, date: (None, None) })
    }

    pub(super) fn push<'a>(
        &mut self,
        (run, spec): (u64, &RunSpec),
        step: u64,
        cells: impl IntoIterator<Item = Datum<'a>>,
    ) -> Result<(), Error> {
        if self.date.0 != Some(step) {
            self.date =
                (Some(step), self.calendar.and_then(|calendar| StepDate::new(calendar, step)));
        }
        let mut row = vec![Datum::Integer(run.into())];
        row.extend(
            self.factors.iter().zip(&spec.values).map(|(factor, text)| typed_cell(factor, text)),
        );
        row.push(Datum::Integer(step.into()));
        row.extend(self.calendar.map(|_| StepDate::cell(self.date.1.as_ref())));
        cells.into_iter().for_each(|cell| row.push(cell));
        self.table.push(&row)
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        self.table.finish()
    }
}
