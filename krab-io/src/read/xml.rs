//! An XML file as a series of tags and texts, each with its line.

use std::io::{self, BufRead, Read};

use krab_core::Error;
use quick_xml::XmlVersion;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::lines::{Line, Lines, MAX_LINE_BYTES};
use crate::base::{excerpt, file_error_at};

/// The parser keeps the names of all open elements.
const MAX_DEPTH: usize = 1000;

pub(super) enum XmlItem {
    Start(Tag),
    Text(String),
    End,
}

/// The name of an element, without its namespace, and its attributes.
pub struct Tag {
    /// The name of the element.
    pub name: String,
    attributes: Vec<(String, String)>,
}

impl Tag {
    /// The value of the attribute of this `name`.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|one| one.0 == name).map(|one| &*one.1)
    }

    fn new(start: &BytesStart<'_>) -> quick_xml::Result<Self> {
        let attributes = start.attributes().map(|attribute| {
            let attribute = attribute?;
            Ok((
                attribute.key.0.to_owned(),
                attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned(),
            ))
        });
        let name = start.local_name().as_ref().to_owned();
        Ok(Self { name, attributes: attributes.collect::<quick_xml::Result<_>>()? })
    }
}

/// An XML file that is being read.
pub struct XmlFile {
    reader: quick_xml::Reader<LineBytes>,
    buffer: Vec<u8>,
    depth: usize,
}

impl XmlFile {
    /// Opens a file, which may be packed with gzip.
    pub fn open(path: &std::path::Path) -> Result<Self, Error> {
        Lines::open(path).map(Self::new)
    }

    pub(super) fn new(lines: Lines) -> Self {
        let source = LineBytes { lines, line: Line::default(), consumed: 0, item_bytes: 0 };
        let mut reader = quick_xml::Reader::from_reader(source);
        reader.config_mut().expand_empty_elements = true;
        Self { reader, buffer: Vec::new(), depth: 0 }
    }

    pub(super) fn line(&self) -> u64 {
        self.reader.get_ref().line.number
    }

    /// The error for a fault on the present line.
    pub fn refuse(&self, cause: &str) -> Error {
        file_error_at(&self.reader.get_ref().lines.path, format!("line {}", self.line()), cause)
    }

    /// The next item; `None` at the end of the file.
    pub(super) fn next(&mut self) -> Result<Option<XmlItem>, Error> {
        let item = self.parse().map_err(|error| {
            let cause =
                if let quick_xml::Error::Io(cause) = &error { cause.get_ref() } else { None };
            cause.and_then(|cause| cause.downcast_ref().cloned()).unwrap_or_else(|| {
                self.refuse(&format!(
                    "it is no valid XML ({}); check that it is whole",
                    excerpt(&error.to_string())
                ))
            })
        })?;
        match item {
            Some(XmlItem::Start(_)) if self.depth == MAX_DEPTH => {
                return Err(self
                    .refuse(&format!("its elements nest over {MAX_DEPTH} deep; check the path")));
            }
            Some(XmlItem::Start(_)) => self.depth += 1,
            Some(XmlItem::End) => self.depth -= 1,
            None if self.depth > 0 => {
                return Err(self.refuse("it ends too early; check that it is whole"));
            }
            _ => {}
        }
        Ok(item)
    }

    /// Reads to the end of the element that has just started, and gives its own text.
    pub fn rest_of_element(&mut self) -> Result<String, Error> {
        let (depth, mut all) = (self.depth, String::new());
        while self.depth >= depth
            && let Some(item) = self.next()?
        {
            if let XmlItem::Text(text) = item
                && self.depth == depth
            {
                all.push_str(&text);
            }
            if all.len() > MAX_LINE_BYTES {
                return Err(self.refuse(&too_long()));
            }
        }
        Ok(all)
    }

    /// The next child of the element that is open; `None` at its end.
    pub fn next_child(&mut self) -> Result<Option<Tag>, Error> {
        loop {
            match self.next()? {
                Some(XmlItem::Start(tag)) => return Ok(Some(tag)),
                Some(XmlItem::Text(_)) => {}
                Some(XmlItem::End) | None => return Ok(None),
            }
        }
    }

    fn parse(&mut self) -> quick_xml::Result<Option<XmlItem>> {
        loop {
            self.buffer.clear();
            self.reader.get_mut().item_bytes = 0;
            return Ok(Some(match self.reader.read_event_into(&mut self.buffer)? {
                Event::Start(start) => XmlItem::Start(Tag::new(&start)?),
                Event::End(_) => XmlItem::End,
                Event::Text(text) => XmlItem::Text(text.xml10_content().into_owned()),
                Event::CData(text) => XmlItem::Text(text.xml10_content().into_owned()),
                Event::GeneralRef(name) => {
                    XmlItem::Text(unescape(&format!("&{};", name.into_inner()))?.into_owned())
                }
                Event::Eof => return Ok(None),
                _ => continue,
            }));
        }
    }
}

fn too_long() -> String {
    format!("a tag or a text is over {} MiB long; check the path", MAX_LINE_BYTES >> 20)
}

/// Feeds the parser from [`Lines`], so that XML has the encodings and limits of the other readers.
struct LineBytes {
    lines: Lines,
    line: Line,
    consumed: usize,
    /// How much the parser has taken for its current item.
    item_bytes: usize,
}

impl BufRead for LineBytes {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.item_bytes > MAX_LINE_BYTES {
            return Err(io::Error::other(file_error_at(
                &self.lines.path,
                format!("line {}", self.line.number),
                too_long(),
            )));
        }
        if self.consumed == self.line.text.len() {
            self.consumed = 0;
            self.lines.next(&mut self.line).map_err(io::Error::other)?;
        }
        Ok(&self.line.text.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
        self.item_bytes += bytes;
    }
}

impl Read for LineBytes {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(out).inspect(|&bytes| self.consume(bytes))
    }
}
