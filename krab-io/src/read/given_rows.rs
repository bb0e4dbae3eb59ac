//! Reads a table in memory as rows of text, so that its values go through the same checks as a file's.

use krab_core::Error;

use super::row::Row;
use super::source::RowSource;
use crate::layout::{Column, Datum};
use crate::memory::GivenTable;
use crate::write::format_cell;

pub(super) struct GivenRows {
    table: GivenTable,
    /// For each of the table's columns, whether an empty text must be told from none.
    is_optional: Vec<bool>,
    count: usize,
}

impl GivenRows {
    /// Gives the header too.
    pub(super) fn open(table: &GivenTable, columns: &[Column]) -> (Box<dyn RowSource>, Row) {
        let names = table.columns.iter().map(|column| &column.name);
        let is_optional = names
            .clone()
            .map(|name| columns.iter().any(|one| one.is_optional && one.is_called(name)));
        let rows = Self { table: table.clone(), is_optional: is_optional.collect(), count: 0 };
        (Box::new(rows), Row::from_cells(0, names))
    }
}

impl RowSource for GivenRows {
    fn row_noun(&self) -> &'static str {
        "row"
    }

    /// Rows count from 0, as they do in the languages that give them.
    fn position(&self, row: u64) -> String {
        match self.table.width {
            Some(width) => format!("cell [{}, {}]", row / width as u64, row % width as u64),
            None => format!("row {row}"),
        }
    }

    fn next(&mut self, row: &mut Row) -> Result<bool, Error> {
        if self.count == self.table.rows() {
            return Ok(false);
        }
        row.clear();
        row.line = self.count as u64;
        for (column, &is_optional) in self.table.columns.iter().zip(&self.is_optional) {
            match column.cell(self.count) {
                text @ Datum::Text(_) => {
                    format_cell(&text, is_optional, |cell| row.push_text(cell))
                }
                other => format_cell(&other, is_optional, |cell| row.push(cell)),
            }
        }
        self.count += 1;
        Ok(true)
    }
}
