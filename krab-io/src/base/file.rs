//! Files that stay usable if the program is killed: an [`AppendFile`] only grows, and a
//! [`Replacement`] takes the old file's place in one step.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use krab_core::Error;
use serde::{Deserialize, Serialize};

use super::errors::{file_error, write_error};
use super::fingerprint::Fingerprint;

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
    /// Opens the file, and cuts it back to `sync_point`.
    pub(crate) fn open(path: &Path, sync_point: &SyncPoint) -> io::Result<Self> {
        let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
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
        Ok(SyncPoint {
            bytes: self.bytes,
            crc32: self.checksum.clone().finalize(),
            footer: Vec::new(),
        })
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

/// A temporary file that replaces the file at `path` when it is finished, and is removed otherwise.
pub struct Replacement {
    /// The new file.
    pub file: File,
    path: PathBuf,
    pub(crate) partial: PathBuf,
}

impl Replacement {
    /// Makes the new file.
    pub fn begin(path: &Path) -> io::Result<Self> {
        let partial = path.with_added_extension("partial");
        let file = File::options().write(true).create(true).truncate(false).open(&partial)?;
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another run is writing it"));
        }
        file.set_len(0)?;
        Ok(Self { file, path: path.to_owned(), partial })
    }

    /// Syncs the new file to the disk, and renames it to `path`.
    pub fn finish(mut self) -> io::Result<()> {
        self.file.sync_all()?;
        fs::rename(&self.partial, &self.path)?;
        self.partial.clear();
        // Not every system can sync a folder.
        let folder = std::path::absolute(&self.path).map(|path| path.with_file_name(""));
        _ = folder.and_then(File::open).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

/// Replaces the file at `path`, in one step, with one that holds `bytes`.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let written = Replacement::begin(path)
        .and_then(|mut new| new.file.write_all(bytes).and_then(|()| new.finish()));
    written.map_err(|cause| write_error(path, &cause))
}

/// Makes a folder if need be, and locks it against other runs until the result is dropped.
pub fn lock_folder(folder: &Path) -> Result<Option<File>, Error> {
    fs::create_dir_all(folder).map_err(|cause| write_error(folder, &cause))?;
    // Not every system can lock a folder.
    let lock = File::open(folder).ok();
    match lock.as_ref().map(File::try_lock) {
        Some(Err(fs::TryLockError::WouldBlock)) => {
            Err(file_error(folder, "another run is writing to it; give another folder"))
        }
        _ => Ok(lock),
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.partial);
    }
}

/// Whether both paths lead to one file that exists.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Removes those of `files` that exist.
pub fn remove(files: impl IntoIterator<Item = PathBuf>) -> Result<(), Error> {
    files.into_iter().try_for_each(|path| match std::fs::remove_file(&path) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            Err(write_error(&path, &cause))
        }
        _ => Ok(()),
    })
}
