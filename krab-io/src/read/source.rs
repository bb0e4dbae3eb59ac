//! What the formats of tables and networks have in common.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use krab_core::Error;

use super::row::Row;
use crate::layout::DecimalMarks;

/// A file as rows of text, so that the values of all formats go through the same checks.
pub(super) trait RowSource {
    /// Reads the next row, and says whether there was one.
    fn next(&mut self, row: &mut Row) -> Result<bool, Error>;

    /// What messages call its rows.
    fn row_noun(&self) -> &'static str {
        "line"
    }

    /// What messages call the row with this number.
    fn position(&self, line: u64) -> String {
        format!("{} {line}", self.row_noun())
    }

    fn decimals(&self) -> DecimalMarks {
        DecimalMarks::new('.')
    }

    /// After the last row, a warning about what was left out.
    fn note(&self) -> Option<String> {
        None
    }

    /// After the last row, the nodes that a network's file lists apart from its edges.
    fn take_nodes(&mut self) -> DeclaredNodes {
        DeclaredNodes::None
    }
}

pub(crate) enum DeclaredNodes {
    None,
    Named(Vec<String>),
    /// The rows of a matrix of this size, numbered from 1.
    Numbered(usize),
}

pub(super) fn is_parquet(path: &Path) -> bool {
    let mut start = [0; 4];
    // Reading the start of a pipe would use it up.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"PAR1"
}
