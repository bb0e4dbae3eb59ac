//! The features of one map: shapes with attributes, as a file or a model gives them and as checkpoints hold them.

use std::fmt::Display;

use krab_core::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

use crate::geometry::Shape;

/// No projection has coordinates as large, and the micrometres along a road would overflow not far beyond.
const MAX_COORDINATE: f64 = 1e9;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Feature {
    /// Its row in the file from 0, or its id in OpenStreetMap.
    pub(crate) number: i64,
    pub(crate) shape: Shape,
    /// The index of each column in which it has a value, and that value.
    pub(crate) attributes: Vec<(u32, String)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FeatureSet {
    /// The name that the model has declared.
    pub(crate) name: String,
    /// What messages call its file.
    pub(crate) label: String,
    pub(crate) columns: Vec<String>,
    /// Whether it is from OpenStreetMap, where any tag may be absent from a whole file.
    pub(crate) is_osm: bool,
    pub(crate) features: Vec<Feature>,
}

impl Feature {
    pub(crate) fn attribute(&self, column: Option<u32>) -> Option<&str> {
        self.attributes.iter().find(|one| Some(one.0) == column).map(|one| &*one.1)
    }
}

impl FeatureSet {
    /// The column of this name, or else one that differs only in letter case.
    pub(crate) fn column(&self, name: &str) -> Option<u32> {
        let exact = self.columns.iter().position(|column| column == name);
        exact
            .or_else(|| self.columns.iter().position(|column| column.eq_ignore_ascii_case(name)))
            .map(|index| index as u32)
    }

    /// What messages call a feature.
    pub(crate) fn noun(&self) -> &'static str {
        if self.is_osm { "element" } else { "feature" }
    }

    pub(crate) fn refuse(&self, number: i64, cause: impl Display) -> Error {
        Error::new(ErrorKind::Input, format!("{}, {} {number}: {cause}", self.label, self.noun()))
    }

    pub(crate) fn require_finite(&self, number: i64, shape: &Shape) -> Result<(), Error> {
        match shape
            .vertices()
            .find(|vertex| !vertex.iter().all(|along| along.abs() < MAX_COORDINATE))
        {
            Some([x, y]) => Err(self
                .refuse(number, format!("({x:e}, {y:e}) is no place; mend or delete that vertex"))),
            None => Ok(()),
        }
    }

    /// The warning about the features with these `numbers`, if there are any. `fault` and `treatment` are about one feature.
    pub(crate) fn warning(&self, numbers: &[i64], fault: &str, treatment: &str) -> Option<String> {
        let (first, noun) = (numbers.first()?, self.noun());
        Some(match numbers.len() {
            1 => format!("{}: {noun} {first} {fault}; it {treatment}", self.label),
            count => format!(
                "{}: {noun} {first} {fault}, and is the first of {count} such {noun}s; each {treatment}",
                self.label
            ),
        })
    }
}

/// Fails unless a checkpoint has `saved` as many shapes or roads as the model has `declared`.
pub(crate) fn require_rows(saved: usize, declared: usize) {
    if saved != declared {
        let message = format!(
            "it holds {saved} shapes or roads of a map that now has {declared}; keep the parameters that decide the map, or start a new run"
        );
        krab_core::plugin::errors::fail(Error::new(ErrorKind::Input, message));
    }
}
