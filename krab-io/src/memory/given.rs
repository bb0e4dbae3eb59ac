//! A table that a front end gives in place of a file.

use std::path::PathBuf;
use std::sync::Arc;

use super::column::MemoryColumn;
use crate::base::Fingerprint;

/// Columns of equal length, which go through the same checks as the rows of a file.
#[derive(Clone, Debug)]
pub struct GivenTable {
    /// What options and messages call it, in place of a path.
    pub label: PathBuf,
    /// Its columns.
    pub columns: Arc<[MemoryColumn]>,
    /// If its rows are the cells of a layer, row by row from y = 0, the width of that layer.
    pub width: Option<usize>,
}

impl GivenTable {
    pub(crate) fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.is_filled.len())
    }

    /// What tells whether it has changed.
    pub fn fingerprint(&self) -> Fingerprint {
        let (mut checksum, mut bytes) = (crc32fast::Hasher::new(), 0);
        let mut add = |part: &[u8]| {
            checksum.update(&(part.len() as u64).to_le_bytes());
            checksum.update(part);
            bytes += part.len() as u64;
        };
        add(format!("{:?}", self.width).as_bytes());
        for column in self.columns.iter() {
            add(format!("{} {:?}", column.name, column.cell_type).as_bytes());
            add(&column.is_filled);
            add(&column.bytes);
            column.texts.iter().for_each(|text| add(text.as_bytes()));
        }
        Fingerprint { bytes, crc32: checksum.finalize() }
    }
}
