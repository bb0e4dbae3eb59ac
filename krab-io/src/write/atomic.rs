//! A table that is written in one go, and appears when it is whole.

use std::path::{Path, PathBuf};

use krab_core::Error;

use super::format::Format;
use super::{TableWriter, open_table_writer};
use crate::base::{Claim, Replacement, SyncPoint, write_error};
use crate::layout::{Column, Datum};

/// A table that appears under its name only when it is finished.
pub struct AtomicTable {
    writer: Box<dyn TableWriter>,
    new: Replacement,
    path: PathBuf,
}

impl AtomicTable {
    /// Starts the table in a temporary file beside `path`.
    pub fn begin(
        claim: &Claim,
        path: &Path,
        format: Format,
        columns: &[Column],
    ) -> Result<Self, Error> {
        let begun = claim.begin_replacement(path).and_then(|new| {
            let writer = open_table_writer(new.partial(), format, columns, &SyncPoint::default())?;
            Ok(Self { writer, new, path: path.to_owned() })
        });
        begun.map_err(|cause| write_error(path, &cause))
    }

    /// Adds a row.
    pub fn push(&mut self, row: &[Datum<'_>]) -> Result<(), Error> {
        self.writer.push(row).map_err(|cause| write_error(&self.path, &cause))
    }

    /// Puts the table on the disk, under its name.
    pub fn finish(self) -> Result<(), Error> {
        let Self { mut writer, new, path } = self;
        writer.close().and_then(|()| new.finish()).map_err(|cause| write_error(&path, &cause))
    }
}
