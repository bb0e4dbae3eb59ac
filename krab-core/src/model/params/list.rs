//! Lists of values as text: items between commas, in quotes where they hold one.

/// Splits at the commas that are outside brackets and double quotes.
pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted) = (0, false);
    text.trim().split_terminator(move |character| {
        is_quoted ^= character == '"';
        if !is_quoted {
            depth += i32::from(character == '[') - i32::from(character == ']');
        }
        character == ',' && depth == 0 && !is_quoted
    })
}

/// `text` as an item of a list. As in CSV, it is in quotes if need be, and a quote in it is doubled.
pub fn list_item(text: &str) -> String {
    if text.is_empty() || text.trim() != text || text.contains([',', '"', '[', ']']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text.to_owned()
    }
}

/// Undoes [`list_item`].
pub(super) fn unquoted(item: &str) -> String {
    let inner = item.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.map_or_else(|| item.to_owned(), |inner| inner.replace("\"\"", "\""))
}
