//! What the rows of a file call their agents, in eight bytes each.

use krab_core::Error;
use krab_core::plugin::memory::FixedMap;

use super::budget::FileBudget;
use crate::layout::unescaped;

/// Marks a key as the index of a word. Other keys are the numbers themselves.
const WORD: u64 = 1 << 63;

/// The memory of a distinct name until its agent has an id, apart from its letters.
const BYTES_PER_NAME: usize = 200;

/// A list of names. Most are plain numbers, which need no look-up and no text.
#[derive(Default)]
pub(crate) struct NameList {
    keys: Vec<u64>,
    words: FixedMap<String, u64>,
    word_bytes: usize,
}

/// A list of names as its distinct names, in the order they first appear, and an index for each entry.
pub(crate) struct DistinctNames {
    pub(crate) names: Vec<String>,
    pub(crate) indices: Vec<u32>,
}

impl NameList {
    pub(crate) fn push(&mut self, cell: &str) {
        let key = plain_number(cell).unwrap_or_else(|| {
            let next = WORD | self.words.len() as u64;
            let key = *self.words.entry_ref(unescaped(cell, false)).or_insert(next);
            self.word_bytes += if key == next { BYTES_PER_NAME / 2 + 3 * cell.len() } else { 0 };
            key
        });
        self.keys.push(key);
    }

    /// About the memory that it needs.
    pub(super) fn bytes(&self) -> usize {
        2 * size_of_val(&self.keys[..]) + self.word_bytes
    }

    /// The names as numbers, if all are written in plain digits.
    pub(crate) fn as_numbers(&self) -> Option<&[u64]> {
        self.words.is_empty().then_some(&self.keys)
    }

    pub(crate) fn into_distinct(self, mut budget: FileBudget<'_>) -> Result<DistinctNames, Error> {
        const UNSEEN: u32 = u32::MAX;
        let mut words = vec![(String::new(), UNSEEN); self.words.len()];
        self.words.into_iter().for_each(|(word, key)| words[(key - WORD) as usize].0 = word);
        // Nodes are mostly numbered from 0 or 1, and an array is then much quicker than a map.
        let is_small = |key: &&u64| **key < 2 * self.keys.len() as u64;
        let greatest_small = self.keys.iter().filter(is_small).max();
        let mut small = vec![UNSEEN; greatest_small.map_or(0, |&key| key as usize + 1)];
        let (mut large, mut names) = (FixedMap::default(), Vec::new());
        let mut indices = Vec::with_capacity(self.keys.len());
        for key in self.keys {
            let (word, index) = match key {
                WORD.. => {
                    words.get_mut((key - WORD) as usize).map(|(word, index)| (Some(word), index))
                }
                _ => small.get_mut(key as usize).map(|index| (None, index)),
            }
            .unwrap_or_else(|| (None, large.entry(key).or_insert(UNSEEN)));
            if *index == UNSEEN {
                *index = names.len() as u32;
                budget.cover((names.len() + 1) * BYTES_PER_NAME)?;
                names.push(word.map_or_else(|| key.to_string(), std::mem::take));
            }
            indices.push(*index);
        }
        Ok(DistinctNames { names, indices })
    }
}

/// The number that `text` is the shortest spelling of, if it has at most 18 digits.
fn plain_number(text: &str) -> Option<u64> {
    let is_plain =
        text.len() <= 18 && (text == "0" || text.starts_with(|c| matches!(c, '1'..='9')));
    text.parse().ok().filter(|_| is_plain)
}
