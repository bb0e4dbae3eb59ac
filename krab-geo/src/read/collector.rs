//! Gathers the features that a reader finds, within the memory budget.

use std::fmt::Display;
use std::path::Path;

use krab_core::Error;
use krab_core::plugin::memory::{FixedMap, Memory};
use krab_io::plugin::errors::{excerpt, file_error, name_list, read_error};
use krab_io::plugin::inputs::FileBudget;
use krab_io::plugin::maps::MapFile;

use crate::features::{Feature, FeatureSet};
use crate::geometry::Shape;

/// The memory that a vertex and a feature take in the end, with their stored copies and their indexes.
const BYTES_PER_VERTEX: usize = 200;
const BYTES_PER_FEATURE: usize = 500;

/// What a map file holds.
pub(crate) struct FileContent {
    pub(crate) set: FeatureSet,
    /// The coordinate system that it states.
    pub(crate) crs: Option<String>,
    pub(crate) warnings: Vec<String>,
}

pub(super) struct Collector<'a> {
    pub(super) file: &'a MapFile,
    pub(super) set: FeatureSet,
    pub(super) warnings: Vec<String>,
    columns: FixedMap<String, u32>,
    budget: FileBudget<'a>,
    bytes: usize,
}

impl<'a> Collector<'a> {
    pub(super) fn new(file: &'a MapFile, memory: &'a Memory) -> Self {
        let set = FeatureSet {
            name: file.name.clone(),
            label: file.path.display().to_string(),
            ..FeatureSet::default()
        };
        Self {
            file,
            set,
            warnings: Vec::new(),
            columns: FixedMap::default(),
            budget: FileBudget::new(memory, &file.path),
            bytes: 0,
        }
    }

    pub(super) fn finish(self, crs: Option<String>) -> FileContent {
        FileContent { set: self.set, crs, warnings: self.warnings }
    }

    pub(super) fn refuse(&self, cause: impl Display) -> Error {
        file_error(&self.file.path, cause)
    }

    /// The error for a file that the parser of this `format` has refused.
    pub(super) fn damaged(&self, format: &str, cause: impl Display) -> Error {
        self.refuse(format!(
            "it is no valid {format} ({}); check that it is whole, or export it again",
            parser_message(cause)
        ))
    }

    pub(super) fn claim(&mut self, bytes: usize) -> Result<(), Error> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.budget.cover(self.bytes)
    }

    /// Reads a whole file, whose parser takes `factor` times its size.
    pub(super) fn read_whole(&mut self, path: &Path, factor: usize) -> Result<Vec<u8>, Error> {
        let size = path.metadata().map_err(|cause| read_error(path, &cause))?.len();
        self.claim((size as usize).saturating_mul(factor))?;
        std::fs::read(path).map_err(|cause| read_error(path, &cause))
    }

    /// The index of the column of this name, which is added if it is new.
    pub(super) fn column(&mut self, name: &str) -> u32 {
        self.columns.get(name).copied().unwrap_or_else(|| {
            self.set.columns.push(name.to_owned());
            *self.columns.entry(name.to_owned()).or_insert(self.set.columns.len() as u32 - 1)
        })
    }

    pub(super) fn push(
        &mut self,
        number: i64,
        shape: Shape,
        attributes: Vec<(u32, String)>,
    ) -> Result<(), Error> {
        self.set.require_finite(number, &shape)?;
        let text_bytes: usize = attributes.iter().map(|(_, text)| 3 * text.len() + 100).sum();
        self.claim(BYTES_PER_FEATURE + shape.vertices().count() * BYTES_PER_VERTEX + text_bytes)?;
        self.set.features.push(Feature { number, shape, attributes });
        Ok(())
    }

    /// Which of the file's `parts` to read: the one that is selected, or else the only one, or else the one with the map's name.
    pub(super) fn select(&self, parts: &[&str], noun: &str) -> Result<usize, Error> {
        let MapFile { name, select, .. } = self.file;
        let found = parts
            .iter()
            .position(|part| part.eq_ignore_ascii_case(select.as_ref().unwrap_or(name)));
        let choice = format!(
            "choose among {} with `--map-select {name}=NAME`",
            name_list(parts.iter().copied())
        );
        found.or((parts.len() == 1 && select.is_none()).then_some(0)).ok_or_else(|| {
            match (select, parts.len()) {
                (_, 0) => self.refuse(format!("it holds no {noun}; give another file")),
                (Some(select), _) => {
                    self.refuse(format!("it holds no {noun} `{}`; {choice}", excerpt(select)))
                }
                (None, _) => self.refuse(format!("it holds more than one {noun}; {choice}")),
            }
        })
    }
}

/// A parser's message, which may quote the file at any length.
pub(super) fn parser_message(cause: impl Display) -> String {
    let message = cause.to_string().replace(char::is_control, " ");
    let letters = Vec::from_iter(message.chars());
    match letters.len() {
        ..200 => message,
        len => format!(
            "{}…{}",
            String::from_iter(&letters[..100]),
            String::from_iter(&letters[len - 60..])
        ),
    }
}
