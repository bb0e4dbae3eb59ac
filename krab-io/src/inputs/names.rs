//! What a file calls its agents: numbers, or words.

use std::cmp::Ordering;

use krab_core::plugin::memory::FixedMap;

use crate::layout::{unescaped, whole_number};

/// Numbers the distinct names in a file, in the order they first appear.
#[derive(Default)]
pub(super) struct NameInterner {
    indices: FixedMap<String, usize>,
}

impl NameInterner {
    pub(super) fn intern(&mut self, cell: &str) -> usize {
        let count = self.indices.len();
        *self.indices.entry_ref(unescaped(cell, false)).or_insert(count)
    }

    pub(super) fn into_list(self) -> Vec<String> {
        let mut list = vec![String::new(); self.indices.len()];
        self.indices.into_iter().for_each(|(name, index)| list[index] = name);
        list
    }
}

/// The number in a name, also as `3.0`, `3,0` or `1e3`.
pub(super) fn number_in(name: &str) -> Option<i128> {
    whole_number(name).or_else(|| whole_number(name.strip_suffix(",0")?))
}

/// Each of `names` as a number. If some are no numbers, the error holds the index of the first such
/// name, and whether any other name is a number.
pub(super) fn numbers(names: &[String]) -> Result<Vec<i128>, (usize, bool)> {
    let numbers: Vec<_> = names.iter().map(|name| number_in(name)).collect();
    match numbers.iter().position(Option::is_none) {
        Some(word) => Err((word, numbers.iter().any(Option::is_some))),
        None => Ok(numbers.into_iter().flatten().collect()),
    }
}

/// The first two names that differ only in letter case or in the punctuation at their ends.
pub(super) fn lookalikes(names: &[String]) -> Option<[&str; 2]> {
    let mut seen = FixedMap::default();
    names.iter().find_map(|name| {
        let plain = name.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        let first = *seen.entry(plain).or_insert(name);
        (first != name).then_some([&**first, name])
    })
}

/// Puts `n2` before `n10`.
pub(super) fn natural_order(a: &str, b: &str) -> Ordering {
    fn key(name: &str) -> (&str, usize, &str) {
        (name.trim_end_matches(|c: char| c.is_ascii_digit()), name.len(), name)
    }
    key(a).cmp(&key(b))
}
