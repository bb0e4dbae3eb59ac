//! An apostrophe before a text keeps a spreadsheet from running it, and a reader from changing it.

use std::borrow::Cow;

const ESCAPE: char = '\'';

/// What a cell holds where there is no value. R writes the second.
pub fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "NA")
}

fn needs_escape(text: &str, is_optional: bool) -> bool {
    let bare = text.trim_start_matches(ESCAPE);
    bare.starts_with(['=', '+', '-', '@'])
        || bare.trim().len() != bare.len()
        || (is_optional && is_blank(bare))
}

/// The cell for `text`, in a column where an empty one means `None` if it `is_optional`.
pub(crate) fn escaped(text: &str, is_optional: bool) -> Cow<'_, str> {
    if needs_escape(text, is_optional) { format!("{ESCAPE}{text}").into() } else { text.into() }
}

/// The text in `cell`, which has not been trimmed.
pub(crate) fn unescaped(cell: &str, is_optional: bool) -> &str {
    let escaped = cell.trim_start().strip_prefix(ESCAPE);
    escaped.filter(|text| needs_escape(text, is_optional)).unwrap_or(cell.trim())
}
