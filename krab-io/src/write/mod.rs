//! Writes tables, rasters and maps. A table goes to CSV or to Parquet.

mod atomic;
mod csv;
mod format;
mod geojson;
#[cfg(feature = "parquet")]
mod parquet;
mod raster;
mod series;
mod values;

use std::io;

pub use self::atomic::AtomicTable;
pub(crate) use self::csv::format_cell;
pub use self::format::Format;
pub(crate) use self::geojson::write_geojson;
pub(crate) use self::raster::{RasterWriter, suits_raster};
pub(crate) use self::series::FileSeries;
pub use self::values::{FirstNumbers, first_row_as_text};
use crate::base::{AppendFile, OwnedFile, SyncPoint};
use crate::layout::{Column, Datum};

/// Writes a table's file in one format.
pub(crate) trait TableWriter: Send {
    fn push(&mut self, row: &[Datum<'_>]) -> io::Result<()>;

    /// Hands buffered rows to the operating system, for programs that read the file during the run.
    fn flush(&mut self) -> io::Result<()>;

    /// Puts all rows so far on the disk, and gives the point from which the file can be continued.
    fn sync(&mut self) -> io::Result<SyncPoint>;

    /// Writes what is left, and puts it on the disk. The owner of the file then closes it.
    fn close(&mut self) -> io::Result<()>;
}

/// Writes a table to `file`, cut back to `sync_point`.
pub(crate) fn open_table_writer(
    file: &OwnedFile,
    format: Format,
    columns: &[Column],
    sync_point: &SyncPoint,
) -> io::Result<Box<dyn TableWriter>> {
    let out = AppendFile::new(file, sync_point)?;
    Ok(match format {
        Format::Csv => Box::new(csv::CsvWriter::new(out, sync_point, columns)?),
        #[cfg(feature = "parquet")]
        Format::Parquet => Box::new(parquet::ParquetWriter::new(out, sync_point, columns)?),
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => return Err(io::ErrorKind::Unsupported.into()),
    })
}
