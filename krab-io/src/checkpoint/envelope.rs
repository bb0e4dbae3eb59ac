//! The header before a checkpoint's compressed body: magic bytes, version, length and checksum.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;

use flate2::CrcWriter;
use krab_core::Error;
use krab_core::plugin::tasks::lock;
use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};

use crate::base::{Fingerprint, file_error, read_error};

const MAGIC: &[u8; 8] = b"KRABSAVE";
const VERSION: u32 = 1;
const HEAD_BYTES: usize = 24;

/// A checkpoint as it was when it was opened, even if a run has replaced the file since.
pub(crate) type Source = Mutex<Box<dyn ReadSeek>>;

pub(crate) trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

pub(crate) trait WriteSeek: Write + Seek + Send {}

impl<T: Write + Seek + Send> WriteSeek for T {}

pub(super) type BodyWriter<'a> = FrameEncoder<CrcWriter<&'a mut dyn WriteSeek>>;

pub(super) fn begin(file: &mut dyn WriteSeek) -> io::Result<BodyWriter<'_>> {
    file.write_all(&[0; HEAD_BYTES])?;
    let frame = FrameInfo::new().block_size(BlockSize::Max256KB);
    Ok(FrameEncoder::with_frame_info(frame, CrcWriter::new(file)))
}

pub(super) fn end(body: BodyWriter<'_>) -> io::Result<()> {
    let summed = body.finish()?;
    let (checksum, file) = (summed.crc().sum(), summed.into_inner());
    let length = file.stream_position()? - HEAD_BYTES as u64;
    file.rewind()?;
    file.write_all(
        &[MAGIC, &VERSION.to_le_bytes()[..], &length.to_le_bytes(), &checksum.to_le_bytes()]
            .concat(),
    )
}

/// Whether the file is a checkpoint of any version, or empty.
pub(super) fn is_replaceable(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: File| file.take(MAGIC.len() as u64).read_to_end(&mut start);
    path.is_file() && File::open(path).and_then(read).is_ok() && MAGIC.starts_with(&start)
}

/// Opens a checkpoint that is whole, and of a version that we know.
pub(super) fn open(path: &Path) -> Result<Source, Error> {
    let read_error = |cause| read_error(path, &cause);
    let metadata = path.metadata().map_err(read_error)?;
    if !metadata.is_file() {
        return Err(not_a_checkpoint(path));
    }
    let file = File::open(path).map_err(read_error)?;
    check(path, &mut &file, metadata.len())?;
    keep(file).map_err(read_error)
}

/// Like [`open`], for a checkpoint in memory.
pub(super) fn from_bytes(label: &Path, bytes: Vec<u8>) -> Result<Source, Error> {
    check(label, &mut &bytes[..], bytes.len() as u64)?;
    Ok(Mutex::new(Box::new(io::Cursor::new(bytes))))
}

fn not_a_checkpoint(path: &Path) -> Error {
    file_error(path, "it is not a checkpoint; give a file that --checkpoint wrote")
}

fn check(path: &Path, file: &mut dyn Read, size: u64) -> Result<(), Error> {
    let (read_error, mut head) = (|cause| read_error(path, &cause), Vec::new());
    file.take(HEAD_BYTES as u64).read_to_end(&mut head).map_err(read_error)?;
    if !head.iter().zip(MAGIC).all(|(a, b)| a == b) {
        return Err(not_a_checkpoint(path));
    }
    let truncated = |of: &str| {
        file_error(
            path,
            format!(
                "it is truncated, at {size}{of} bytes; copy it again, or use another checkpoint"
            ),
        )
    };
    let number = |bytes: std::ops::Range<usize>| {
        let bytes = head.get(bytes).ok_or_else(|| truncated(""))?;
        Ok(bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    };
    let version = number(8..12)?;
    if version > VERSION.into() {
        let cause = format!(
            "its format, version {version}, is newer than this program's {VERSION}; build the model with a newer krab"
        );
        return Err(file_error(path, cause));
    }
    let whole = number(12..20)?.saturating_add(HEAD_BYTES as u64);
    if size < whole {
        return Err(truncated(&format!(" of {whole}")));
    }
    let body = Fingerprint::of(file).map_err(read_error)?;
    if version == 0 || size > whole || u64::from(body.crc32) != number(20..24)? {
        let cause = "it is corrupted, as its checksum does not match; copy it again, or use another checkpoint";
        return Err(file_error(path, cause));
    }
    Ok(())
}

#[cfg(not(windows))]
fn keep(file: File) -> io::Result<Source> {
    Ok(Mutex::new(Box::new(file)))
}

/// On some of its file systems, Windows cannot replace a file that is open.
#[cfg(windows)]
fn keep(mut file: File) -> io::Result<Source> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(Mutex::new(Box::new(io::Cursor::new(bytes))))
}

pub(super) fn body(file: &Source) -> FrameDecoder<Reader<'_>> {
    FrameDecoder::new(Reader { file, position: HEAD_BYTES as u64 })
}

/// A reader with its own position in a shared file, so that several runs can load one checkpoint at
/// once.
pub(super) struct Reader<'a> {
    pub(super) file: &'a Source,
    pub(super) position: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let mut file = lock(self.file);
        file.seek(SeekFrom::Start(self.position))?;
        file.read(bytes).inspect(|&count| self.position += count as u64)
    }
}
