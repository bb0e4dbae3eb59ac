//! The errors of reading and writing, and how they quote a file.

use std::fmt::Display;
use std::io;
use std::path::Path;

use krab_core::plugin::state::StateTable;
use krab_core::{Error, ErrorKind};

/// The error for an argument or option that is wrong.
pub fn input_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Input, message)
}

/// The error for a fault in a file as a whole.
pub fn file_error(path: &Path, cause: impl Display) -> Error {
    Error::new(ErrorKind::Input, format!("{}: {cause}", path.display()))
}

/// The error for a file that cannot be read.
pub fn read_error(path: &Path, cause: &std::io::Error) -> Error {
    file_error(
        path,
        format!("cannot read it ({cause}); check the path, and that the file is whole"),
    )
}

/// The error for a fault at a `location` in a file, such as "line 3".
pub(crate) fn file_error_at(path: &Path, location: impl Display, cause: impl Display) -> Error {
    Error::new(ErrorKind::Input, format!("{}, {location}: {cause}", path.display()))
}

/// The start of a file's text, for a message. Control characters become spaces, so that a terminal
/// does not obey them.
pub fn excerpt(text: &str) -> String {
    let mut letters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = letters.by_ref().take(60).collect();
    if letters.next().is_some() { start + "…" } else { start }
}

/// The first few `names` in backticks, for a message.
pub fn name_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter().map(|name| format!("`{}`", excerpt(name)));
    let first = names.by_ref().take(20).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// The kind of error for an output that something else has removed or changed. NFS gives it too.
pub(super) const DISPLACED: io::ErrorKind = io::ErrorKind::StaleNetworkFileHandle;

pub(crate) fn displaced(how: &str) -> io::Error {
    io::Error::new(DISPLACED, format!("{how} during the run"))
}

/// The error for a file that cannot be written.
pub fn write_error(path: &Path, cause: &io::Error) -> Error {
    let remedy = match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "free some space, or write less"
        }
        DISPLACED => "run again, and leave the outputs in place until the run has ended",
        io::ErrorKind::InvalidData => "write CSV, or change the type",
        _ => "give a path in a folder that exists and can be written to",
    };
    Error::new(ErrorKind::Output, format!("cannot write {}: {cause}; {remedy}", path.display()))
}

/// Refuses a table whose values would not be read back as they were written.
pub(crate) fn require_unambiguous(table: &StateTable) -> Result<(), Error> {
    let Some(part) = table.parts.iter().find(|part| (part.shape)().is_ambiguous()) else {
        return Ok(());
    };
    let message = format!(
        "the `{}` of `{}` cannot be saved, as it holds an `Option` of an `Option` or of `()`; use an enum there",
        part.name, table.name
    );
    Err(Error::new(ErrorKind::Model, message))
}
