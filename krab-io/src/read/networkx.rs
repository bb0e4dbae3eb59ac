//! The edge lists of networkx, whose lines end in a Python dictionary: `0 1 {'weight': 4}`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::from_str;
use serde_json::value::RawValue;

use super::rows::{Row, TextRows};

/// The index of the dictionary among a line's cells.
pub(super) const DICTIONARY_INDEX: usize = 2;

/// Each key, and its value as a cell would hold it.
fn entries(row: &Row) -> Option<BTreeMap<String, String>> {
    let json = row.cell(DICTIONARY_INDEX).replace('\'', "\"");
    let words = [(": True", ": true"), (": False", ": false"), (": None", ": \"\"")];
    let json = words.iter().fold(json, |json, (python, ours)| json.replace(python, ours));
    let plain = |value: &RawValue| from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
    let all: BTreeMap<String, &RawValue> = from_str(&json).ok()?;
    Some(all.into_iter().map(|(key, value)| (key, plain(value))).collect())
}

/// The keys in the rows read ahead; `None` if those rows have no dictionaries.
pub(super) fn keys(rows: &TextRows) -> Option<Vec<String>> {
    let first = rows.ahead().next().filter(|_| rows.delimiter == ' ')?;
    entries(&first)?;
    let all = rows.ahead().filter_map(|row| entries(&row)).flat_map(BTreeMap::into_keys);
    Some(BTreeSet::from_iter(all).into_iter().collect())
}

/// `row` with a cell for each of `keys`; `None` if it has no dictionary, or other keys.
pub(super) fn spread(row: &Row, keys: &[String]) -> Option<Row> {
    let mut entries = entries(row)?;
    let values: Vec<_> = keys.iter().map(|key| entries.remove(key).unwrap_or_default()).collect();
    let cells = [row.cell(0), row.cell(1)].into_iter().chain(values.iter().map(String::as_str));
    entries.is_empty().then(|| Row::from_cells(row.line, cells))
}
