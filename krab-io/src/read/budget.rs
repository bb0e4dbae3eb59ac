//! Readers claim their memory before they take it, so that a file too large is an error and no abort.

use std::path::{Path, PathBuf};

use krab_core::Error;
use krab_core::plugin::memory::Memory;

/// The share of the memory budget that the content of one file has claimed.
pub struct FileBudget<'a> {
    memory: &'a Memory,
    path: PathBuf,
    claimed: usize,
}

impl<'a> FileBudget<'a> {
    /// An empty share for the file at `path`.
    pub fn new(memory: &'a Memory, path: &Path) -> Self {
        Self { memory, path: path.to_owned(), claimed: 0 }
    }

    /// Grows the share to `bytes`.
    #[inline]
    pub fn cover(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.claimed { self.grow(bytes) } else { Ok(()) }
    }

    #[cold]
    fn grow(&mut self, bytes: usize) -> Result<(), Error> {
        let with_headroom = bytes.saturating_add(bytes / 64);
        let what = || format!("the content of {}", self.path.display());
        self.memory.claim(with_headroom - self.claimed, 1, what)?;
        self.claimed = with_headroom;
        Ok(())
    }
}
