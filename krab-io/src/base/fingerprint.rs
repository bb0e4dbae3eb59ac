//! Tells whether a file's content has changed.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use krab_core::Error;
use krab_core::plugin::front_end::BuildId;
use serde::Serialize;

use super::errors::{file_error, read_error};

/// A file's length and checksum.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct Fingerprint {
    pub(crate) bytes: u64,
    pub(crate) crc32: u32,
}

impl Fingerprint {
    /// The fingerprint of the bytes that are left in `source`.
    pub(crate) fn of(source: impl Read) -> io::Result<Self> {
        let mut source = flate2::CrcReader::new(BufReader::with_capacity(1 << 18, source));
        Ok(Self { bytes: io::copy(&mut source, &mut io::sink())?, crc32: source.crc().sum() })
    }

    /// The fingerprint of the bytes of both.
    pub(crate) fn followed_by(self, next: Self) -> Self {
        let mut checksum = crc32fast::Hasher::new_with_initial_len(self.crc32, self.bytes);
        checksum.combine(&crc32fast::Hasher::new_with_initial_len(next.crc32, next.bytes));
        Self { bytes: self.bytes + next.bytes, crc32: checksum.finalize() }
    }

    /// The fingerprint of the file that holds a model's code, if it can be read.
    pub fn of_build(build: BuildId) -> Option<Self> {
        // Read once, as a later build may replace the file while this program still runs.
        static PROGRAM: LazyLock<Option<Fingerprint>> =
            LazyLock::new(|| Fingerprint::of_file(&std::env::current_exe().ok()?).ok());
        match build {
            BuildId::ThisProgram => *PROGRAM,
            BuildId::File { bytes, crc32 } => Some(Self { bytes, crc32 }),
        }
    }

    /// The identity of a build whose file has this fingerprint.
    pub fn build_id(self) -> BuildId {
        BuildId::File { bytes: self.bytes, crc32: self.crc32 }
    }

    /// The fingerprint of the file at `path`.
    pub fn of_file(path: &Path) -> Result<Self, Error> {
        require_plain_file(path)?;
        File::open(path).and_then(Self::of).map_err(|cause| read_error(path, &cause))
    }
}

/// Refuses a pipe as a file that is read twice.
pub(crate) fn require_plain_file(path: &Path) -> Result<(), Error> {
    let is_plain = path.metadata().map_err(|cause| read_error(path, &cause))?.is_file();
    if is_plain { Ok(()) } else { Err(file_error(path, "it is not a plain file; check the path")) }
}
