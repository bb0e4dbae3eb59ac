//! A run's tables, rasters and `run.json`.

mod csv;
mod file;
mod folder;
#[cfg(feature = "parquet")]
mod parquet;
mod plan;
mod raster;
mod recorder;
mod scribe;
mod whole;

use std::io;
use std::path::Path;

use krab_core::plugin::state::StateTable;
use krab_core::{Error, ErrorKind};

pub(crate) use self::csv::spell;
pub(crate) use self::file::occupy;
pub use self::file::{Replacement, replace};
pub(crate) use self::folder::{Ledger, Options, is_same_file};
pub(crate) use self::recorder::{Beginning, Recorder, remove};
pub(crate) use self::whole::WholeTable;
use crate::layout::{Column, Datum};
use crate::outputs::Format;

/// A table's file, in one format.
trait Sheet: Send {
    fn push(&mut self, row: &[Datum<'_>]) -> io::Result<()>;

    /// Hands what it can to the operating system, for those who watch the file.
    fn flush(&mut self) -> io::Result<()>;

    /// Puts all rows so far on the disk, and says how to come back to here.
    fn mark(&mut self) -> io::Result<file::Mark>;

    fn close(&mut self) -> io::Result<()>;
}

/// Opens a table, cut back to `mark`.
fn open_sheet(
    path: &Path,
    format: Format,
    columns: &[Column],
    mark: &file::Mark,
) -> io::Result<Box<dyn Sheet>> {
    let out = file::Growing::open(path, mark)?;
    Ok(match format {
        Format::Csv => Box::new(csv::CsvSheet::new(out, mark, columns)?),
        #[cfg(feature = "parquet")]
        Format::Parquet => Box::new(parquet::ParquetSheet::new(out, mark, columns)?),
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => return Err(io::ErrorKind::Unsupported.into()),
    })
}

/// The error for a file that cannot be written.
pub fn unwritable(path: &Path, cause: &io::Error) -> Error {
    let remedy = match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "free some space, or write less"
        }
        io::ErrorKind::InvalidData => "write CSV, or change the type",
        _ => "give a path in a folder that exists and can be written to",
    };
    Error::new(ErrorKind::Output, format!("cannot write {}: {cause}; {remedy}", path.display()))
}

/// Refuses a piece whose values would not come back as they are.
pub(crate) fn require_unambiguous(piece: &StateTable) -> Result<(), Error> {
    let Some(part) = piece.parts.iter().find(|part| (part.shape)().is_ambiguous()) else {
        return Ok(());
    };
    let message = format!(
        "the `{}` of `{}` cannot be saved, as it holds an `Option` of an `Option` or of `()`; use an enum there",
        part.name, piece.name
    );
    Err(Error::new(ErrorKind::Model, message))
}
