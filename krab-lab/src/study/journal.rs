//! A journal: a file to which something of each run is appended as the run ends.
//!
//! A record is its length and its CRC-32, in four little-endian bytes each, and then the
//! [`RunSpec`] and the value as MessagePack.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::Path;
use std::time::{Duration, Instant};

use krab_core::Error;
use krab_io::plugin::errors::{file_error, read_error, write_error};
use krab_io::plugin::files::{Claim, OwnedFile};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::run::RunSpec;

/// A power cut loses at most the runs that ended within this time. A killed program loses none.
const SYNC_EVERY: Duration = Duration::from_secs(2);
const HEAD_BYTES: u64 = 8;

pub(super) struct Journal<T> {
    file: OwnedFile,
    bytes: u64,
    /// The offset of each run's record, by the run's key.
    starts: BTreeMap<[u64; 2], u64>,
    unsynced_since: Option<Instant>,
    values: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Journal<T> {
    /// Opens the journal, and cuts it off at the first record that is not intact. That adds to
    /// the `warnings`.
    pub(super) fn open(
        claim: &Claim,
        path: &Path,
        warnings: &mut Vec<String>,
    ) -> Result<Self, Error> {
        let mut open = || {
            let file = claim.open(path)?;
            let (mut source, mut starts, mut bytes) =
                (BufReader::new(file.as_file()), BTreeMap::new(), 0);
            while let Some((spec, _, length)) = record::<T>(&mut source)? {
                starts.insert(spec.key(), bytes);
                bytes += length;
            }
            let torn_bytes = file.as_file().metadata()?.len() - bytes;
            file.as_file().set_len(bytes)?;
            if torn_bytes > 0 {
                let path = path.display();
                warnings.push(format!("{path}: its last {torn_bytes} bytes are not whole, so their runs are made again"));
            }
            Ok(Self { file, bytes, starts, unsynced_since: None, values: PhantomData })
        };
        open().map_err(|cause: io::Error| match cause.kind() {
            io::ErrorKind::InvalidData => file_error(path, cause),
            _ => write_error(path, &cause),
        })
    }

    pub(super) fn has(&self, spec: &RunSpec) -> bool {
        self.starts.contains_key(&spec.key())
    }

    pub(super) fn get(&self, spec: &RunSpec) -> Result<Option<T>, Error> {
        self.starts.get(&spec.key()).map(|&start| Ok(self.read(start)?.1)).transpose()
    }

    /// All records, in the order of their keys, which does not depend on when the runs were made.
    pub(super) fn all(&self) -> impl Iterator<Item = Result<(RunSpec, T), Error>> {
        self.starts.values().map(|&start| self.read(start))
    }

    fn read(&self, start: u64) -> Result<(RunSpec, T), Error> {
        let read = || {
            self.file.as_file().seek(SeekFrom::Start(start))?;
            record(&mut self.file.as_file())?.ok_or_else(|| io::Error::other("it has changed"))
        };
        read()
            .map(|(spec, value, _)| (spec, value))
            .map_err(|cause| read_error(self.file.path(), &cause))
    }

    pub(super) fn add(&mut self, spec: &RunSpec, value: &T) -> Result<(), Error> {
        let write = || {
            let body = rmp_serde::to_vec(&(spec, value)).map_err(io::Error::other)?;
            let length = u32::try_from(body.len()).map_err(|_| io::ErrorKind::FileTooLarge)?;
            let whole =
                [&length.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body[..]].concat();
            self.file.as_file().seek(SeekFrom::Start(self.bytes))?;
            self.file.as_file().write_all(&whole).map(|()| whole.len() as u64)
        };
        let length = write().map_err(|cause| write_error(self.file.path(), &cause))?;
        self.starts.insert(spec.key(), self.bytes);
        self.bytes += length;
        self.unsynced_since.get_or_insert_with(Instant::now);
        Ok(())
    }

    pub(super) fn sync_if_due(&mut self) -> Result<(), Error> {
        let is_due = self.unsynced_since.take_if(|since| since.elapsed() >= SYNC_EVERY).is_some();
        if is_due { self.sync() } else { Ok(()) }
    }

    pub(super) fn sync(&self) -> Result<(), Error> {
        let synced = self.file.verify().and_then(|()| self.file.as_file().sync_data());
        synced.map_err(|cause| write_error(self.file.path(), &cause))
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        let path = self.file.path().to_owned();
        self.file.finish().map_err(|cause| write_error(&path, &cause))
    }
}

/// The next record and its length, if it is whole.
fn record<T: DeserializeOwned>(source: &mut impl Read) -> io::Result<Option<(RunSpec, T, u64)>> {
    let mut take = |length: u64| {
        let mut bytes = Vec::with_capacity(length.min(1 << 16) as usize);
        source.by_ref().take(length).read_to_end(&mut bytes).map(|_| bytes)
    };
    let head = take(HEAD_BYTES)?;
    let &[length, checksum] = head.as_chunks().0 else { return Ok(None) };
    let body = take(u32::from_le_bytes(length).into())?;
    // A power cut can leave zeros, which pass for an empty record.
    if body.is_empty() || crc32fast::hash(&body) != u32::from_le_bytes(checksum) {
        return Ok(None);
    }
    let (spec, value) = rmp_serde::from_slice(&body).map_err(|_| {
        let cause = "it holds a run of another format; use the krab that wrote it, or --overwrite";
        io::Error::new(io::ErrorKind::InvalidData, cause)
    })?;
    Ok(Some((spec, value, HEAD_BYTES + body.len() as u64)))
}
