//! Reads a text file line by line, whatever its compression, encoding and line ends.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use krab_core::Error;

use crate::base::{file_error, file_error_at, read_error};

/// A wrong path may name an endless device, and a small gzip file may hold gigabytes.
pub(super) const MAX_LINE_BYTES: usize = 64 << 20;

/// How far to look ahead for a header.
const HEAD_LINES: usize = 1000;
const HEAD_BYTES: usize = 1 << 20;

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
    source: Box<dyn BufRead>,
    count: u64,
}

impl Lines {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let source = decoded(path).map_err(|cause| read_error(path, &cause))?;
        let mut lines = Self { path: path.to_owned(), head: VecDeque::new(), source, count: 0 };
        let mut bytes = 0;
        // Three rows of a wide raster are still enough to tell a title from them.
        while lines.head.len() < HEAD_LINES && (bytes < HEAD_BYTES || lines.head.len() < 3) {
            let Some(line) = lines.read()? else { break };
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

    pub(super) fn next(&mut self) -> Result<Option<Line>, Error> {
        self.head.pop_front().map_or_else(|| self.read(), |line| Ok(Some(line)))
    }

    fn read(&mut self) -> Result<Option<Line>, Error> {
        let bytes = self.read_bytes().map_err(|cause| read_error(&self.path, &cause))?;
        self.count += 1;
        if bytes.len() > MAX_LINE_BYTES {
            let cause = format!("it is over {} MiB long; check the path", MAX_LINE_BYTES >> 20);
            return Err(file_error_at(&self.path, format!("line {}", self.count), cause));
        }
        let text = String::from_utf8(bytes).unwrap_or_else(|not_utf8| {
            WINDOWS_1252.decode_without_bom_handling(not_utf8.as_bytes()).0.into_owned()
        });
        Ok((!text.is_empty()).then_some(Line { number: self.count, text }))
    }

    fn read_bytes(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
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
        Ok(bytes)
    }
}

/// The file's bytes, unpacked, without a byte order mark, and as UTF-8 if they were UTF-16.
fn decoded(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let mut source: Box<dyn BufRead> = Box::new(BufReader::new(File::open(path)?));
    if source.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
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
    Ok(Box::new(BufReader::new(decoder.build(io::Cursor::new(start).chain(source)))))
}
