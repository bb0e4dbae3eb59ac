//! The edge lists of networkx, whose lines end in a Python dictionary: `0 1 {'weight': 4}`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::from_str;
use serde_json::value::RawValue;

use super::row::{DICTIONARY_INDEX, Row};

/// Each key, and its value as a cell would hold it.
fn entries(row: &Row) -> Option<BTreeMap<String, String>> {
    let json = without_numpy_types(row.cell(DICTIONARY_INDEX)).replace('\'', "\"");
    let words = [
        (": np.True_", ": true"),
        (": np.False_", ": false"),
        (": True", ": true"),
        (": False", ": false"),
        (": None", ": \"\""),
    ];
    let json = words.iter().fold(json, |json, (python, ours)| json.replace(python, ours));
    let plain = |value: &RawValue| from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
    let all: BTreeMap<String, &RawValue> = from_str(&json).ok()?;
    Some(all.into_iter().map(|(key, value)| (key, plain(value))).collect())
}

/// NumPy 2 prints 0.5 as `np.float64(0.5)`.
fn without_numpy_types(dictionary: &str) -> String {
    let mut pieces = dictionary.split(": np.");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let call = piece
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_')
            .strip_prefix('(');
        match call.and_then(|rest| rest.split_once(')')) {
            Some((value, after)) => plain.extend([": ", value, after]),
            None => plain.extend([": np.", piece]),
        }
    }
    plain
}

/// The keys in the `rows` read ahead; `None` if those rows have no dictionaries.
pub(super) fn keys(rows: &[Row], delimiter: char) -> Option<Vec<String>> {
    // Among other delimiters than spaces, a cell in braces may also be a field of the model as JSON.
    let is_python = |row: &&Row| {
        let cell = row.cell(DICTIONARY_INDEX);
        delimiter == ' '
            || (row.filled_len() == DICTIONARY_INDEX + 1
                && (cell.starts_with("{'") || cell == "{}"))
    };
    entries(rows.first().filter(is_python)?)?;
    let all = rows.iter().filter_map(entries).flat_map(BTreeMap::into_keys);
    Some(BTreeSet::from_iter(all).into_iter().collect())
}

/// `row` with a cell for each of `keys`; `None` if it has no dictionary, or other keys.
pub(super) fn spread(row: &Row, keys: &[String]) -> Option<Row> {
    let mut entries = entries(row)?;
    let values: Vec<_> = keys.iter().map(|key| entries.remove(key).unwrap_or_default()).collect();
    let mut spread = Row::from_cells(row.line, std::iter::empty::<&str>());
    // networkx has no missing nodes, so `NA` is a name.
    [0, 1].into_iter().for_each(|end| spread.push_text(row.cell(end)));
    values.iter().for_each(|value| spread.push(value));
    entries.is_empty().then_some(spread)
}
