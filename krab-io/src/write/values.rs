//! Single values of a model's own types, as a viewer shows them.

use krab_core::plugin::state::{Block, Part};

use super::csv::format_cell;
use crate::layout::{Datum, Layout, RowUnpacker};

/// The name and the text of each column in the first row of `block`.
pub fn first_row_as_text(parts: &[Part], block: &Block) -> Vec<(String, String)> {
    let layout = Layout::new(Vec::new(), parts);

    let texts: Vec<_> = RowUnpacker::new(&layout, block)
        .next_row()
        .into_iter()
        .flatten()
        .map(|datum| plain_text(datum))
        .collect();
    layout.columns.into_iter().map(|column| column.name).zip(texts).collect()
}

/// Reads the first number or flag in each value of a part.
pub struct FirstNumbers(Layout);

impl FirstNumbers {
    /// A reader for the values of `part`.
    pub fn new(part: &Part) -> Self {
        Self(Layout::new(Vec::new(), std::slice::from_ref(part)))
    }

    /// The first number of each row, or NaN if it has none. `block` must hold just that part.
    pub fn of(&self, block: &Block) -> Vec<f64> {
        let number = |datum: &Datum<'_>| match *datum {
            Datum::Flag(flag) => Some(flag.into()),
            Datum::Integer(number) => Some(number as f64),
            Datum::F32(real) => Some(real.into()),
            Datum::F64(real) => Some(real),
            _ => None,
        };
        let mut rows = RowUnpacker::new(&self.0, block);
        (0..block.rows)
            .map(|_| {
                rows.next_row().and_then(|row| row.iter().find_map(number)).unwrap_or(f64::NAN)
            })
            .collect()
    }
}

/// A cell's text, without the apostrophe that escapes some texts in CSV.
fn plain_text(datum: &Datum<'_>) -> String {
    let mut cell = String::new();
    match datum {
        Datum::Text(text) => cell.push_str(text),
        other => format_cell(other, false, |text| cell.push_str(text)),
    }
    cell
}
