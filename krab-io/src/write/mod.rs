//! Tables and rasters, in each format.

mod csv;
mod format;
mod memory;
#[cfg(feature = "parquet")]
mod parquet;
mod raster;
mod values;
mod whole;

use std::io;
use std::path::Path;

pub use self::format::Format;
pub use self::memory::{ColumnValues, MemoryTable};
pub(crate) use self::raster::{Raster, raster_path, suits_raster, written_rasters};
pub use self::values::{FirstNumbers, cells};
pub use self::whole::WholeTable;
use crate::base::{Growing, Mark};
use crate::layout::{Column, Datum};

/// A table's file, in one format.
pub(crate) trait Sheet: Send {
    fn push(&mut self, row: &[Datum<'_>]) -> io::Result<()>;

    /// Hands what it can to the operating system, for those who watch the file.
    fn flush(&mut self) -> io::Result<()>;

    /// Puts all rows so far on the disk, and says how to come back to here.
    fn mark(&mut self) -> io::Result<Mark>;

    fn close(&mut self) -> io::Result<()>;
}

/// Opens a table, cut back to `mark`.
pub(crate) fn open_sheet(
    path: &Path,
    format: Format,
    columns: &[Column],
    mark: &Mark,
) -> io::Result<Box<dyn Sheet>> {
    let out = Growing::open(path, mark)?;
    Ok(match format {
        Format::Csv => Box::new(csv::CsvSheet::new(out, mark, columns)?),
        #[cfg(feature = "parquet")]
        Format::Parquet => Box::new(parquet::ParquetSheet::new(out, mark, columns)?),
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => return Err(io::ErrorKind::Unsupported.into()),
    })
}
