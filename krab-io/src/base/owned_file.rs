//! An open output file that can tell whether its path still leads to it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::errors::displaced;

/// A file that this run writes. All work on it goes through this one handle, which can read, write
/// and cut it, because Windows and SMB refuse much to a second handle or to one that only appends.
pub struct OwnedFile {
    handle: Handle,
    path: PathBuf,
}

impl OwnedFile {
    /// Opens the file as it is, or makes it.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        Ok(Self { handle: Handle::from_file(file)?, path: path.to_owned() })
    }

    /// The open file.
    pub fn as_file(&self) -> &File {
        self.handle.as_file()
    }

    /// The path that it was opened at.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An error if the file has been removed, moved or replaced, so that what is written is lost.
    pub fn verify(&self) -> io::Result<()> {
        match Handle::from_path(&self.path) {
            Ok(found) if found == self.handle => Ok(()),
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
            _ => Err(displaced("it was removed or replaced")),
        }
    }

    /// Waits until the content is on the disk under the file's path, and closes the file.
    pub fn finish(self) -> io::Result<()> {
        self.as_file().sync_all()?;
        self.verify()?;
        self.close()
    }

    /// NFS may report a failed write only here, and dropping a file ignores that.
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "the standard library has no `close` that gives its error")]
    pub(super) fn close(self) -> io::Result<()> {
        let descriptor = std::os::fd::IntoRawFd::into_raw_fd(self.handle);
        // SAFETY: the handle has given up the descriptor, so nothing else uses or closes it.
        if unsafe { libc::close(descriptor) } == 0 {
            Ok(())
        } else {
            Err(io::Error::last_os_error())
        }
    }

    #[cfg(not(unix))]
    pub(super) fn close(self) -> io::Result<()> {
        Ok(())
    }
}

/// Puts the names in a folder on the disk. Not every system can, so this never fails.
pub(crate) fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Whether both paths lead to one file that exists.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
