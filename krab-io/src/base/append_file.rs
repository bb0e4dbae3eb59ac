//! A file that only grows, and so stays usable if the program is killed.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::errors::displaced;
use super::fingerprint::Fingerprint;
use super::owned_file::OwnedFile;

/// The length and checksum of a table's file when it was last synced to the disk. A resumed run
/// cuts the file back to this point.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SyncPoint {
    pub(crate) bytes: u64,
    crc32: u32,
    /// For Parquet, the footer of the rows so far.
    #[serde(with = "serde_bytes")]
    pub(crate) footer: Vec<u8>,
}

impl SyncPoint {
    /// Whether the file at `path` still starts with the bytes that it had at this point.
    pub(crate) fn matches_file(&self, path: &Path) -> bool {
        let start = File::open(path).and_then(|file| Fingerprint::of(file.take(self.bytes)));
        start.is_ok_and(|start| (start.bytes, start.crc32) == (self.bytes, self.crc32))
    }
}

/// A file that is only appended to, with a running checksum of its content.
pub(crate) struct AppendFile {
    file: File,
    bytes: u64,
    checksum: crc32fast::Hasher,
}

impl AppendFile {
    /// Cuts the file back to `sync_point`, to write on from there.
    pub(crate) fn new(file: &OwnedFile, sync_point: &SyncPoint) -> io::Result<Self> {
        let mut file = file.as_file().try_clone()?;
        file.set_len(sync_point.bytes)?;
        file.seek(SeekFrom::End(0))?;
        Ok(Self {
            file,
            bytes: sync_point.bytes,
            checksum: crc32fast::Hasher::new_with_initial(sync_point.crc32),
        })
    }

    /// Waits until the content is on the disk.
    pub(crate) fn sync(&self) -> io::Result<SyncPoint> {
        self.file.sync_data()?;
        self.require_uncut()?;
        Ok(SyncPoint {
            bytes: self.bytes,
            crc32: self.checksum.clone().finalize(),
            footer: Vec::new(),
        })
    }

    /// A file that another program has emptied is too short, or starts with zeros once more is written.
    fn require_uncut(&self) -> io::Result<()> {
        let (mut file, mut first) = (&self.file, [1]);
        file.rewind().and_then(|()| file.read(&mut first))?;
        let is_whole = file.seek(SeekFrom::End(0))? == self.bytes && first != [0];
        if is_whole { Ok(()) } else { Err(displaced("it was edited")) }
    }

    #[cfg(feature = "parquet")]
    pub(crate) fn len(&self) -> u64 {
        self.bytes
    }
}

impl Write for AppendFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.checksum.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
