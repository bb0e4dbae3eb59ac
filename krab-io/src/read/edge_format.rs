//! What a user can state about an edge list, where its content does not make that clear.

use krab_core::Error;
use krab_core::plugin::errors::suggest;
use serde::{Deserialize, Serialize};

use super::edge_header::FROM;
use super::row::Row;
use crate::base::{excerpt, input_error, name_list};
use crate::layout::Column;

/// How to read an edge list: in code, what `--edge-delimiter` and `--edge-columns` are on the command
/// line. Give it to [`Inputs::network_with`](crate::Inputs::network_with).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct EdgeFormat {
    pub(crate) delimiter: Option<char>,
    pub(crate) columns: Option<String>,
}

impl EdgeFormat {
    /// States nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the character between cells. A space stands for any run of spaces and tabs.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Says which columns hold the ends and the edge's fields: by their numbers from 1, as in
    /// `"from=2,to=3,weight=4"`, or by their names in the header, as in `"from=pupil,to=friend"`.
    /// Other columns are left out.
    pub fn columns(self, columns: &str) -> Self {
        Self { columns: Some(columns.to_owned()), ..self }
    }

    /// Whether nothing is stated.
    #[doc(hidden)]
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn checked_delimiter(&self) -> Result<Option<char>, Error> {
        match self.delimiter {
            Some(one)
                if one == '"' || !(one.is_ascii_punctuation() || matches!(one, ' ' | '\t')) =>
            {
                Err(input_error(format!(
                    "the delimiter cannot be {one:?}; give a space, a tab or a punctuation mark"
                )))
            }
            delimiter => Ok(delimiter),
        }
    }
}

/// For each stated column, its index in the layout and the number or the name that it has in the file.
pub(super) struct StatedColumns<'a>(Vec<(usize, &'a str)>);

impl<'a> StatedColumns<'a> {
    pub(super) fn parse(text: &'a str, columns: &[Column]) -> Result<Self, Error> {
        let refuse =
            |cause: String| input_error(format!("`--edge-columns {}`: {cause}", excerpt(text)));
        let example = "write `from=2,to=3`, or `from=pupil,to=friend` for names in a header";
        let mut stated = Self(Vec::new());
        for item in text.split(',') {
            let (name, source) = item.split_once('=').ok_or_else(|| refuse(example.to_owned()))?;
            let column =
                columns.iter().position(|column| column.is_called(name)).ok_or_else(|| {
                    let hint = suggest(name, columns.iter().map(|column| &*column.name));
                    refuse(format!("an edge has no `{}`; {hint}", excerpt(name)))
                })?;
            if stated.0.iter().any(|other| other.0 == column || other.1 == source.trim()) {
                return Err(refuse(format!(
                    "`{}` repeats an earlier column; keep one",
                    excerpt(item)
                )));
            }
            stated.0.push((column, source.trim()));
        }
        let has_ends = [FROM, FROM + 1].iter().all(|end| stated.0.iter().any(|one| one.0 == *end));
        if !has_ends || ![0, stated.0.len()].contains(&stated.names().len()) {
            return Err(refuse(example.to_owned()));
        }
        Ok(stated)
    }

    /// The columns that the file's header must have. There are none if they are given by number.
    pub(super) fn names(&self) -> Vec<Column> {
        let names =
            self.0.iter().map(|one| one.1).filter(|source| source.parse::<usize>().is_err());
        names.map(|name| Column::new(name, krab_core::plugin::state::Shape::Text)).collect()
    }

    /// For each of so many `columns` of the layout, its index in a file with this `header`.
    pub(super) fn locate(
        &self,
        header: &Row,
        columns: usize,
    ) -> Result<Vec<Option<usize>>, String> {
        let (mut indices, mut names) = (vec![None; columns], self.names().into_iter());
        for &(column, source) in &self.0 {
            let found = match names.next() {
                Some(named) => header.cells().position(|name| named.is_called(name)),
                None => source.parse::<usize>().ok().and_then(|number| number.checked_sub(1)),
            };
            indices[column] =
                Some(found.filter(|&index| index < header.len()).ok_or_else(|| {
                    let (source, found) = (excerpt(source), name_list(header.cells()));
                    format!("it has no column `{source}` among {found}; mend --edge-columns")
                })?);
        }
        Ok(indices)
    }
}
