//! The column `date`, which follows `step` in the tables of a run that has a calendar.

use krab_core::plugin::dates::{Calendar, Moment};
use krab_core::plugin::state::Shape;

use super::Column;
use super::unpack::Datum;

/// The column's name, and its name in a table where the model has a `date` of its own.
pub const DATE_COLUMNS: [&str; 2] = ["date", "step_date"];

/// What a column of dates holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DateUnit {
    Days,
    Seconds,
}

impl Column {
    /// The column for the dates of `calendar`, in a table that has `others`.
    pub fn date(calendar: Calendar, others: &[Self]) -> Self {
        let is_taken = others.iter().any(|column| column.is_called(DATE_COLUMNS[0]));
        let unit = if calendar.has_times() { DateUnit::Seconds } else { DateUnit::Days };
        Self {
            date_unit: Some(unit),
            ..Self::new(DATE_COLUMNS[usize::from(is_taken)], Shape::Text)
        }
    }
}

/// The date of one step.
#[derive(Debug)]
pub struct StepDate {
    pub(crate) moment: Moment,
    pub(crate) text: String,
}

impl StepDate {
    /// `None` beyond the year 9999.
    pub fn new(calendar: Calendar, step: u64) -> Option<Self> {
        calendar.moment_of(step).map(|moment| Self { moment, text: calendar.label(moment) })
    }

    /// The cell for `date`.
    pub fn cell(date: Option<&Self>) -> Datum<'_> {
        date.map_or(Datum::Empty, Datum::Date)
    }
}
