//! What a file calls its agents: numbers, or words.

use krab_core::plugin::memory::FixedMap;
use unicode_normalization::UnicodeNormalization;

use crate::layout::whole_number;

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

/// The first two names that differ only in letter case, in the punctuation at their ends, or in how
/// Unicode spells an accent.
pub(super) fn lookalikes(names: &[String]) -> Option<[&str; 2]> {
    let mut seen = FixedMap::default();
    names.iter().find_map(|name| {
        let composed: String = name.nfc().collect();
        let plain = composed.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        let first = *seen.entry(plain).or_insert(name);
        (first != name).then_some([&**first, name])
    })
}

/// A key that sorts `n2` before `n10`.
pub(super) fn natural_key(name: &str) -> (&str, usize, &str) {
    (name.trim_end_matches(|c: char| c.is_ascii_digit()), name.len(), name)
}
