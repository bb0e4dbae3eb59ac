//! Reads a text file line by line, whatever its compression, encoding and line ends.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use krab_core::Error;

use crate::base::{file_error, file_error_at, read_error};

/// A wrong path may name an endless device, and a small gzip file may hold gigabytes.
pub(super) const MAX_LINE_BYTES: usize = 64 << 20;

/// A gzip file may unpack to this size, and beyond it to [`MAX_RATIO`] times its own. Real tables
/// shrink 3 to 30 times, and one row that is repeated without end about a thousand times.
const UNCHECKED_BYTES: u64 = 128 << 20;
const MAX_RATIO: u64 = 100;

/// How far to look ahead for a header.
const HEAD_LINES: usize = 1000;
const HEAD_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Line {
    /// From 1.
    pub(super) number: u64,
    /// Includes the line ending.
    pub(super) text: String,
}

pub(super) struct Lines {
    pub(super) path: PathBuf,
    /// The next lines, read ahead.
    pub(super) head: VecDeque<Line>,
    pub(super) head_is_whole_file: bool,
    source: BufReader<Box<dyn Read>>,
    count: u64,
    /// For a gzip file, a handle that tells how much of it has been read.
    packed: Option<File>,
    unpacked_bytes: u64,
    /// The ratio is checked once more than this is unpacked.
    allowed_bytes: u64,
}

impl Lines {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let (source, packed) = decoded(path).map_err(|cause| read_error(path, &cause))?;
        let mut lines = Self {
            path: path.to_owned(),
            head: VecDeque::new(),
            head_is_whole_file: false,
            source,
            count: 0,
            packed,
            unpacked_bytes: 0,
            allowed_bytes: UNCHECKED_BYTES,
        };
        let mut bytes = 0;
        // Three rows of a wide raster are still enough to tell a title from them.
        while lines.head.len() < HEAD_LINES && (bytes < HEAD_BYTES || lines.head.len() < 3) {
            let mut line = Line::default();
            if !lines.read(&mut line)? {
                lines.head_is_whole_file = true;
                break;
            }
            if bytes == 0
                && (line.text.starts_with("‰PNG")
                    || line.text.chars().take(16).any(|letter| letter < '\t'))
            {
                let cause = "it is not text; save a spreadsheet as CSV and an image as an ASCII raster, and unpack a zip file";
                return Err(file_error(path, cause));
            }
            bytes += line.text.len();
            lines.head.push_back(line);
        }
        Ok(lines)
    }

    /// Lets a gzip file unpack to so many more bytes, whatever its ratio.
    pub(super) fn allow(&mut self, bytes: u64) {
        self.allowed_bytes += bytes;
    }

    /// Reads the next line, and says whether there was one.
    pub(super) fn next(&mut self, line: &mut Line) -> Result<bool, Error> {
        self.head
            .pop_front()
            .map(|first| *line = first)
            .map_or_else(|| self.read(line), |()| Ok(true))
    }

    fn read(&mut self, line: &mut Line) -> Result<bool, Error> {
        let mut bytes = std::mem::take(&mut line.text).into_bytes();
        self.read_bytes(&mut bytes).map_err(|cause| read_error(&self.path, &cause))?;
        self.count += 1;
        if bytes.len() > MAX_LINE_BYTES {
            let cause = format!("it is over {} MiB long; check the path", MAX_LINE_BYTES >> 20);
            return Err(file_error_at(&self.path, format!("line {}", self.count), cause));
        }
        self.unpacked_bytes += bytes.len() as u64;
        if self.unpacked_bytes > self.allowed_bytes {
            self.check_ratio()?;
        }
        line.number = self.count;
        line.text = String::from_utf8(bytes).unwrap_or_else(|not_utf8| {
            WINDOWS_1252.decode_without_bom_handling(not_utf8.as_bytes()).0.into_owned()
        });
        Ok(!line.text.is_empty())
    }

    #[cold]
    fn check_ratio(&mut self) -> Result<(), Error> {
        let packed_bytes = self.packed.as_ref().and_then(|mut file| file.stream_position().ok());
        self.allowed_bytes =
            packed_bytes.map_or(u64::MAX / 2, |bytes| bytes.saturating_mul(MAX_RATIO));
        if self.unpacked_bytes <= self.allowed_bytes {
            return Ok(());
        }
        let cause = format!(
            "it unpacks to over {} MiB and over {MAX_RATIO} times its size, which is the limit; check the path, or unpack it first",
            UNCHECKED_BYTES >> 20
        );
        Err(file_error(&self.path, cause))
    }

    fn read_bytes(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.clear();
        while !matches!(bytes.last(), Some(b'\n' | b'\r')) && bytes.len() <= MAX_LINE_BYTES {
            let ahead = self.source.fill_buf()?;
            let end = ahead.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let len = end.map_or(ahead.len(), |end| end + 1);
            if len == 0 {
                break;
            }
            bytes.extend_from_slice(&ahead[..len]);
            self.source.consume(len);
        }
        if bytes.ends_with(b"\r") && self.source.fill_buf()?.starts_with(b"\n") {
            bytes.push(b'\n');
            self.source.consume(1);
        }
        Ok(())
    }
}

/// The file's bytes, unpacked, without a byte order mark, and as UTF-8 if they were UTF-16. For a
/// gzip file, also a second handle.
fn decoded(path: &Path) -> io::Result<(BufReader<Box<dyn Read>>, Option<File>)> {
    let mut file = BufReader::new(File::open(path)?);
    let is_packed = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let packed = is_packed.then(|| file.get_ref().try_clone()).transpose()?;
    let mut source: Box<dyn BufRead> = Box::new(file);
    if is_packed {
        source = Box::new(BufReader::new(MultiGzDecoder::new(source)));
    }
    let mut start = Vec::new();
    source.by_ref().take(4).read_to_end(&mut start)?;
    let unmarked = match start[..] {
        [1..=255, 0, 1..=255, 0] => Some(UTF_16LE),
        [0, 1..=255, 0, 1..=255] => Some(UTF_16BE),
        _ => None,
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(unmarked).utf8_passthru(true).strip_bom(true);
    Ok((BufReader::new(Box::new(decoder.build(io::Cursor::new(start).chain(source)))), packed))
}
