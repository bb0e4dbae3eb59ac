//! The data that a model is fitted to.

use std::path::Path;

use krab_core::Error;
use krab_core::plugin::dates::{Calendar, DateOrder, Moment};
use krab_core::plugin::state::Shape;
use krab_io::plugin::errors::{excerpt, file_error, input_error, name_list};
use krab_io::plugin::tables::{Column, DATE_COLUMNS, Layout, Table, is_blank, whole_number};

use crate::likelihood::Likelihood;
use crate::output::Measures;
use crate::study::Setup;

/// Each run is compared with every row, so more would make even one run slow.
const MAX_ROWS: usize = 10_000_000;

/// A value and its step, in lists that grow by doubling.
const BYTES_PER_VALUE: usize = 32;

/// The indices of the columns that come before the metrics.
const STEP: usize = 0;
const DATE: usize = 1;
const FIRST_METRIC: usize = 2;

/// The observed values of one metric: one column of the target table.
pub(super) struct Observed {
    /// Its index among the declared metrics.
    pub(super) metric: usize,
    pub(super) name: String,
    pub(super) steps: Vec<u64>,
    pub(super) values: Vec<f64>,
}

/// The columns to fit: those that outputs name, or else all that have values.
pub(super) fn read_target(path: &Path, setup: &mut Setup<'_>) -> Result<Vec<Observed>, Error> {
    let mut columns = read(path, setup)?;
    let measures = &setup.runner.measures;
    for &asked in &setup.asked {
        let name = measures.names().nth(asked).unwrap_or_default();
        if asked >= measures.metrics.len() {
            setup.warnings.push(format!("`{name}` is recorded, and not fitted; only a metric's own name chooses a column of the target"));
        } else if columns.iter().all(|column| column.metric != asked) {
            let cause = format!(
                "it has no values of `{name}`; give their column that name, or leave out `--metric {name}`"
            );
            return Err(file_error(path, cause));
        }
    }
    if setup.asked.iter().any(|&asked| asked < measures.metrics.len()) {
        columns.retain(|column| setup.asked.contains(&column.metric));
    }
    let Some(&last) = columns.iter().flat_map(|column| &column.steps).max() else {
        let names = name_list(measures.metrics.iter().map(String::as_str));
        return Err(file_error(
            path,
            format!("it has no values to fit; add some for any of {names}"),
        ));
    };
    if last < measures.steps[1] {
        let path = path.display();
        setup
            .warnings
            .push(format!("{path}: it ends at step {last}; `--steps {last}` would save time"));
    }
    Ok(columns)
}

/// The columns that have values. Without steps or dates, all are of the last step.
fn read(path: &Path, setup: &mut Setup<'_>) -> Result<Vec<Observed>, Error> {
    let measures @ Measures { declared, .. } = &setup.runner.measures;
    if declared.is_empty() {
        return Err(input_error("the model has no metrics to fit; declare one with `sim.metric`"));
    }
    let date =
        DATE_COLUMNS[usize::from(declared.iter().any(|name| name.eq_ignore_ascii_case("date")))];
    let times = [Column::new("step", Shape::F64), Column::new(date, Shape::Text)];
    let layout = Layout::new(
        times
            .into_iter()
            .chain(declared.iter().map(|name| Column::new(name, Shape::F64)))
            .collect(),
        &[],
    );
    let given = setup.experiment.table_for(path);
    let rows = Table::count_rows(path, given, &layout, MAX_ROWS)?;
    let mut table = Table::open_or_given(path, given, &layout)?;
    let has = |column| table.file_column(column).is_some();
    let is_fitted = |metric: usize| {
        setup.asked.contains(&metric) || setup.asked.iter().all(|&asked| asked >= declared.len())
    };
    let present = (0..declared.len()).filter(|metric| has(FIRST_METRIC + metric)).count();
    let what = || format!("the rows of {}", path.display());
    setup.runner.model.memory_budget().claim(rows, present * BYTES_PER_VALUE, what)?;
    let calendar = measures.calendar.filter(|_| has(DATE));
    if has(DATE) && !has(STEP) && calendar.is_none() && rows > 1 {
        return Err(file_error(
            path,
            "it has dates, and the runs have none; give --start-date with the date of step 0",
        ));
    }
    let order = calendar
        .map(|_| date_order(Table::open_or_given(path, given, &layout)?))
        .transpose()?
        .flatten();
    let times = Times { measures, has_steps: has(STEP), calendar, order };

    let column = |(metric, name): (usize, &String)| Observed {
        metric,
        name: name.clone(),
        steps: Vec::new(),
        values: Vec::new(),
    };
    let mut columns = Vec::from_iter(declared.iter().enumerate().map(column));
    let takes_counts = setup.experiment.likelihood.is_some_and(Likelihood::is_for_counts);
    table.each_row_as_text(|cells| {
        let step = times.step_of(&cells)?;
        for (column, text) in columns.iter_mut().zip(&cells[FIRST_METRIC..]) {
            let value = value(text, takes_counts && is_fitted(column.metric));
            if let Some(value) = value.map_err(|cause| (FIRST_METRIC + column.metric, cause))? {
                column.steps.push(step);
                column.values.push(value);
            }
        }
        Ok(())
    })?;
    if rows > 1 && calendar.is_none() {
        table.require(STEP)?;
    }
    if table.file_column(DATE).is_some() && calendar.is_none() && !times.has_steps {
        setup.warnings.push(format!(
            "{}: its date is left out, as the runs have no --start-date",
            path.display()
        ));
    }
    setup.warnings.append(&mut table.warnings);
    columns.retain(|column| !column.values.is_empty());
    Ok(columns)
}

/// The order of day and month that the first date such as 25/03/2026 shows.
fn date_order(mut table: Table<'_>) -> Result<Option<DateOrder>, Error> {
    let mut order = None;
    table.each_row_as_text(|cells| {
        order = order.or_else(|| DateOrder::shown_by(&cells[DATE]));
        Ok(())
    })?;
    Ok(order)
}

/// Finds the step of each row.
struct Times<'a> {
    measures: &'a Measures,
    has_steps: bool,
    /// `None` unless both the table and the runs have dates.
    calendar: Option<Calendar>,
    order: Option<DateOrder>,
}

impl Times<'_> {
    fn step_of(&self, cells: &[String]) -> Result<u64, (usize, String)> {
        let numbered = self
            .has_steps
            .then(|| self.numbered(&cells[STEP]).map_err(|cause| (STEP, cause)))
            .transpose()?;
        let dated = self
            .calendar
            .map(|calendar| self.dated(calendar, &cells[DATE]).map_err(|cause| (DATE, cause)))
            .transpose()?;
        match (numbered, dated) {
            (Some(step), Some(other)) if step != other => Err((
                DATE,
                format!(
                    "it is the date of step {other}, and not of step {step}; check --start-date, or delete one of the two columns"
                ),
            )),
            _ => Ok(numbered.or(dated).unwrap_or(self.measures.steps[1])),
        }
    }

    fn numbered(&self, text: &str) -> Result<u64, String> {
        match whole_number(text).and_then(|step| u64::try_from(step).ok()) {
            Some(step) => self.within_runs(step),
            None => Err(format!("it cannot be `{}`; give a whole number from 0 up", excerpt(text))),
        }
    }

    fn dated(&self, calendar: Calendar, text: &str) -> Result<u64, String> {
        let (time, start) = (calendar.time_of(Moment::parse(text, self.order)?), calendar.start());
        if time < 0.0 {
            return Err(format!(
                "it is before the start, {start}; give an earlier --start-date, or delete the earlier rows"
            ));
        }
        if time.fract() != 0.0 {
            let length = calendar.step_length();
            return Err(format!(
                "it lies between two steps, which last {length} from {start}; give a --start-date and a --step-length that meet each date"
            ));
        }
        self.within_runs(time as u64)
    }

    fn within_runs(&self, step: u64) -> Result<u64, String> {
        let (first, last) = (self.measures.steps[0], self.measures.least_steps);
        match step {
            _ if step > last => Err(format!(
                "runs end at step {last}, before {step}; give --steps the table's last step"
            )),
            _ if step < first => Err(format!(
                "the runs start at step {first}, after {step}; delete the earlier rows"
            )),
            _ => Ok(step),
        }
    }
}

fn value(text: &str, is_count: bool) -> Result<Option<f64>, String> {
    match text.parse::<f64>() {
        Ok(value) if is_count && value.is_finite() && (value < 0.0 || value.fract() != 0.0) => {
            Err(format!(
                "`{}` is no count; give a whole number from 0 up, leave it empty, or use `--likelihood normal`",
                excerpt(text)
            ))
        }
        Ok(value) if !value.is_infinite() => Ok(Some(value).filter(|value| !value.is_nan())),
        _ if is_blank(text) => Ok(None),
        _ => Err(format!("it cannot be `{}`; give a number, or leave it empty", excerpt(text))),
    }
}
