//! A run's sole right to write a folder or a file. Every output is written through a [`Claim`].

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use krab_core::Error;

use super::errors::{DISPLACED, displaced, file_error, write_error};
use super::owned_file::{OwnedFile, sync_folder};

/// The name of a folder's lock file, and the ending of a file's.
const LOCK_NAME: &str = ".krab-lock";

/// The right to write one file, or the files in one folder, until the last clone is dropped.
///
/// It is a lock on a hidden file, as NFS does not share a lock on a folder between machines. If the
/// folder is removed, the lock file goes with it, and that is how a run learns that its path may now
/// be another's.
#[derive(Clone)]
pub struct Claim(Arc<Lock>);

struct Lock {
    path: PathBuf,
    /// `None` only while it is dropped.
    file: Option<OwnedFile>,
    /// The folders that were made for it, the innermost first.
    new_folders: Vec<PathBuf>,
}

impl Claim {
    /// Claims a folder, and makes it if need be. A folder that it made is removed again if it stays empty.
    pub fn folder(path: &Path) -> Result<Self, Error> {
        let new_folders =
            path.ancestors().take_while(|one| !one.exists()).map(Path::to_owned).collect();
        fs::create_dir_all(path).map_err(|cause| write_error(path, &cause))?;
        let busy = "another run is writing to it; give another folder";
        Self::new(path, &path.join(LOCK_NAME), new_folders, busy)
    }

    /// Claims a file, which it does not touch.
    pub fn file(path: &Path) -> Result<Self, Error> {
        let name = path.file_name().unwrap_or_default();
        let lock_name = OsString::from_iter([".".as_ref(), name, LOCK_NAME.as_ref()]);
        let busy = "another run is writing it, or two options name it; give another file";
        Self::new(path, &path.with_file_name(lock_name), Vec::new(), busy)
    }

    fn new(
        path: &Path,
        lock_path: &Path,
        new_folders: Vec<PathBuf>,
        busy: &str,
    ) -> Result<Self, Error> {
        loop {
            let file = OwnedFile::open(lock_path).map_err(|cause| write_error(path, &cause))?;
            // Any other error means that this file system has no locks.
            if let Err(TryLockError::WouldBlock) = file.as_file().try_lock() {
                return Err(file_error(path, busy));
            }
            match file.verify() {
                // A run that has just ended removed the file between the opening and the locking.
                Err(cause) if cause.kind() == DISPLACED && !lock_path.exists() => {}
                Err(cause) => return Err(write_error(path, &cause)),
                Ok(()) => {
                    let (path, file) = (path.to_owned(), Some(file));
                    return Ok(Self(Arc::new(Lock { path, file, new_folders })));
                }
            }
        }
    }

    /// The folder or the file.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// An error if the path no longer belongs to this run.
    pub fn verify(&self) -> io::Result<()> {
        self.0.file.iter().try_for_each(OwnedFile::verify).map_err(|cause| match cause.kind() {
            DISPLACED => displaced("its folder was removed or replaced"),
            _ => cause,
        })
    }

    /// Opens a file as it is, or makes it. Here and below, `path` is the claimed file, or lies in the
    /// claimed folder.
    pub fn open(&self, path: &Path) -> io::Result<OwnedFile> {
        self.verify().and_then(|()| OwnedFile::open(path))
    }

    /// Begins a new file that will take the place of `path`.
    pub(crate) fn begin_replacement(&self, path: &Path) -> io::Result<Replacement> {
        let partial = self.open(&path.with_added_extension("partial"))?;
        partial.as_file().set_len(0)?;
        Ok(Replacement { claim: self.clone(), partial: Some(partial), path: path.to_owned() })
    }

    /// Replaces the file at `path`, in one step, with one that holds `bytes`.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let write = |new: Replacement| new.file().write_all(bytes).and_then(|()| new.finish());
        self.begin_replacement(path).and_then(write).map_err(|cause| write_error(path, &cause))
    }

    /// Removes those of `files` that exist.
    pub fn remove(&self, files: impl IntoIterator<Item = PathBuf>) -> Result<(), Error> {
        self.verify().map_err(|cause| write_error(self.path(), &cause))?;
        files.into_iter().try_for_each(|path| match fs::remove_file(&path) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(write_error(&path, &cause))
            }
            _ => Ok(()),
        })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        remove_if_own(self.file.take());
        self.new_folders.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

fn remove_if_own(file: Option<OwnedFile>) {
    if let Some(file) = file.filter(|file| file.verify().is_ok()) {
        _ = fs::remove_file(file.path());
    }
}

/// A temporary file that replaces the file at `path` when it is finished, and is removed otherwise.
pub(crate) struct Replacement {
    claim: Claim,
    /// `None` once it is finished.
    partial: Option<OwnedFile>,
    path: PathBuf,
}

impl Replacement {
    pub(crate) fn partial(&self) -> &OwnedFile {
        self.partial.as_ref().expect("finishing consumes the replacement")
    }

    pub(crate) fn file(&self) -> &File {
        self.partial().as_file()
    }

    /// Puts the new file on the disk, under its final name.
    pub(crate) fn finish(self) -> io::Result<()> {
        let folder = std::path::absolute(&self.path)?.with_file_name("");
        self.file().sync_all()?;
        self.finish_unsynced().map(|()| sync_folder(&folder))
    }

    /// Gives the new file its final name, without waiting for the disk.
    pub(crate) fn finish_unsynced(mut self) -> io::Result<()> {
        self.claim.verify().and_then(|()| self.partial().verify())?;
        let partial_path = self.partial().path().to_owned();
        let closed = self.partial.take().map_or(Ok(()), OwnedFile::close);
        let renamed = closed.and_then(|()| fs::rename(&partial_path, &self.path));
        renamed.inspect_err(|_| _ = fs::remove_file(&partial_path))
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        remove_if_own(self.partial.take());
    }
}
