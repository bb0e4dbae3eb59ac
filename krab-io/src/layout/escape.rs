//! Escapes a text cell with a leading apostrophe, where a spreadsheet would run the text as a
//! formula or a reader would change it.

use std::borrow::Cow;

const ESCAPE: char = '\'';

/// Whether a cell holds no value: it is empty, or `NA` as R writes it.
pub fn is_blank(cell: &str) -> bool {
    matches!(cell, "" | "NA")
}

fn needs_escape(text: &str, is_optional: bool) -> bool {
    let bare = text.trim_start_matches(ESCAPE);
    bare.starts_with(['=', '+', '-', '@'])
        || bare.trim().len() != bare.len()
        || (is_optional && is_blank(bare))
}

/// The cell for `text`. If the column `is_optional`, a blank text is escaped too, as it would mean
/// `None`.
pub(crate) fn escaped(text: &str, is_optional: bool) -> Cow<'_, str> {
    if needs_escape(text, is_optional) { format!("{ESCAPE}{text}").into() } else { text.into() }
}

/// The text of a `cell` that may have been escaped. It must not have been trimmed.
pub fn unescaped(cell: &str, is_optional: bool) -> &str {
    let escaped = cell.trim_start().strip_prefix(ESCAPE);
    escaped.filter(|text| needs_escape(text, is_optional)).unwrap_or(cell.trim())
}
