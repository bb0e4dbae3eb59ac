//! A table as typed columns in memory.

use krab_core::plugin::state::Shape;
use krab_core::{Error, ErrorKind};

use super::values::plain_text;
use crate::layout::{Column, Datum};

/// One of a run's tables, as [`Outputs::run_in_memory`](crate::Outputs::run_in_memory) gives it.
/// It has the rows and columns of the table's file.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "DataFrame")]
pub struct MemoryTable {
    columns: Vec<(String, ColumnValues)>,
    rows: usize,
}

/// The values of one column, in the order of the rows. `None` is an empty cell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ColumnValues {
    /// `bool`.
    Flags(Vec<Option<bool>>),
    /// `step`, whole-number metrics, and each integer type that fits in an `i64`.
    Integers(Vec<Option<i64>>),
    /// Ids, `u64` and `usize`.
    Unsigned(Vec<Option<u64>>),
    /// `f32` and `f64`.
    Floats(Vec<Option<f64>>),
    /// Text and the names of variants. All else is here as JSON.
    Texts(Vec<Option<String>>),
}

impl MemoryTable {
    pub(crate) fn new(columns: &[Column]) -> Self {
        let empty = |column: &Column| (column.name.clone(), ColumnValues::new(&column.shape));
        Self { columns: columns.iter().map(empty).collect(), rows: 0 }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The values of the column with this name.
    pub fn column(&self, name: &str) -> Option<&ColumnValues> {
        self.columns().find(|(other, _)| *other == name).map(|(_, values)| values)
    }

    /// The name and the values of each column, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, &ColumnValues)> {
        self.columns.iter().map(|(name, values)| (name.as_str(), values))
    }

    pub(crate) fn push(&mut self, row: &[Datum<'_>]) -> Result<(), Error> {
        self.rows += 1;
        self.columns.iter_mut().zip(row).try_for_each(|((name, values), datum)| {
            values.push(datum).ok_or_else(|| {
                let message = format!("a value of `{name}` does not fit its column in memory; write CSV, or change the type");
                Error::new(ErrorKind::Output, message)
            })
        })
    }
}

impl ColumnValues {
    fn new(shape: &Shape) -> Self {
        match shape {
            Shape::Flag => Self::Flags(Vec::new()),
            Shape::Integer { bits: 64, signed: false } => Self::Unsigned(Vec::new()),
            Shape::Integer { bits: ..=64, .. } => Self::Integers(Vec::new()),
            Shape::F32 | Shape::F64 => Self::Floats(Vec::new()),
            _ => Self::Texts(Vec::new()),
        }
    }

    /// `None` if the column cannot hold `datum`.
    fn push(&mut self, datum: &Datum<'_>) -> Option<()> {
        match (self, datum) {
            (Self::Flags(values), Datum::Empty) => values.push(None),
            (Self::Integers(values), Datum::Empty) => values.push(None),
            (Self::Unsigned(values), Datum::Empty) => values.push(None),
            (Self::Floats(values), Datum::Empty) => values.push(None),
            (Self::Texts(values), Datum::Empty) => values.push(None),
            (Self::Flags(values), &Datum::Flag(flag)) => values.push(Some(flag)),
            (Self::Integers(values), &Datum::Integer(number)) => {
                values.push(Some(number.try_into().ok()?))
            }
            (Self::Unsigned(values), &Datum::Integer(number)) => {
                values.push(Some(number.try_into().ok()?))
            }
            (Self::Floats(values), &Datum::F32(real)) => values.push(Some(real.into())),
            (Self::Floats(values), &Datum::F64(real)) => values.push(Some(real)),
            (Self::Texts(values), datum) => values.push(Some(plain_text(datum))),
            _ => return None,
        }
        Some(())
    }
}
