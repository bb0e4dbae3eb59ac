//! Files as people save them.

mod edge_header;
mod header;
mod heading;
mod lines;
mod matrix;
mod networkx;
mod own;
mod params;
#[cfg(feature = "parquet")]
mod parquet;
mod rows;
mod table;

use std::fmt::Display;
use std::path::Path;

use krab_core::{Error, ErrorKind};

pub(crate) use self::edge_header::FROM;
pub(crate) use self::matrix::Matrix;
pub use self::own::{Rows, read_matrix, read_table};
pub use self::params::{read_any_params, read_params};
pub(crate) use self::table::Table;

/// A fault of the arguments.
pub(crate) fn input(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Input, message)
}

/// A fault of a file as a whole.
pub(crate) fn refusal(path: &Path, cause: impl Display) -> Error {
    Error::new(ErrorKind::Input, format!("{}: {cause}", path.display()))
}

pub(crate) fn unreadable(path: &Path, cause: &std::io::Error) -> Error {
    refusal(path, format!("cannot read it ({cause}); check the path, and that the file is whole"))
}

/// A fault at a `place` in it, such as "line 3".
pub(crate) fn refusal_at(path: &Path, place: impl Display, cause: impl Display) -> Error {
    Error::new(ErrorKind::Input, format!("{}, {place}: {cause}", path.display()))
}

/// A file's text for a message: short, and with nothing that a terminal would obey.
pub(crate) fn shown(text: &str) -> String {
    let mut letters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = letters.by_ref().take(60).collect();
    if letters.next().is_some() { start + "…" } else { start }
}

/// Names in backticks, the first few of them.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter().map(|name| format!("`{}`", shown(name)));
    let first = names.by_ref().take(20).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
