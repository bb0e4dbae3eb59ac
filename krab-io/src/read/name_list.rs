//! What the rows of a file call their agents, in eight bytes each.

use std::hash::BuildHasher;
use std::ops::Range;

use krab_core::Error;
use krab_core::plugin::memory::{FixedMap, prefetch_at};

use super::budget::FileBudget;
use crate::layout::unescaped;

/// Marks a key as the index of a word. Other keys are the numbers themselves.
const WORD: u64 = 1 << 63;

/// The memory of a distinct name until its agent has an id, apart from its letters.
const BYTES_PER_NAME: usize = 200;

/// Words are looked up so many at a time, so that their cache misses overlap.
const BATCH: usize = 256;

/// A list of names. Most are plain numbers, which need no look-up and no text.
#[derive(Default)]
pub(crate) struct NameList {
    keys: Vec<u64>,
    words: Vec<String>,
    /// The index of each word by its hash or, if another word has that, by the next free number.
    by_hash: FixedMap<u64, usize>,
    word_bytes: usize,
    /// The words that wait to be looked up, end to end.
    batch_text: String,
    /// For each of those, its index in `keys` and where it lies in `batch_text`.
    batch: Vec<(usize, Range<usize>)>,
}

/// A list of names as its distinct names, in the order they first appear, and an index for each entry.
pub(crate) struct DistinctNames {
    pub(crate) names: Vec<String>,
    pub(crate) indices: Vec<u32>,
}

impl NameList {
    pub(crate) fn push(&mut self, cell: &str) {
        if let Some(number) = plain_number(cell) {
            return self.keys.push(number);
        }
        let start = self.batch_text.len();
        self.batch_text.push_str(unescaped(cell, false));
        self.batch.push((self.keys.len(), start..self.batch_text.len()));
        self.keys.push(WORD);
        if self.batch.len() == BATCH {
            self.look_up_batch();
        }
    }

    fn look_up_batch(&mut self) {
        let (batch, text) = (std::mem::take(&mut self.batch), std::mem::take(&mut self.batch_text));
        let words = Vec::from_iter(batch.iter().map(|(_, range)| &text[range.clone()]));
        let hashes = Vec::from_iter(words.iter().map(|word| self.by_hash.hasher().hash_one(word)));
        let found = Vec::from_iter(hashes.iter().map(|hash| self.by_hash.get(hash).copied()));
        found.iter().flatten().for_each(|&index| prefetch_at(self.words[index].as_ptr()));
        for (nth, &word) in words.iter().enumerate() {
            let known = found[nth].filter(|&index| self.words[index] == word);
            self.keys[batch[nth].0] =
                WORD | known.unwrap_or_else(|| self.intern(word, hashes[nth])) as u64;
        }
    }

    fn intern(&mut self, word: &str, hash: u64) -> usize {
        let index = *self.by_hash.entry(hash).or_insert(self.words.len());
        match self.words.get(index) {
            Some(other) if other != word => return self.intern(word, hash.wrapping_add(1)),
            Some(_) => {}
            None => {
                self.words.push(word.to_owned());
                self.word_bytes += BYTES_PER_NAME / 2 + 3 * word.len();
            }
        }
        index
    }

    /// About the memory that it needs.
    pub(super) fn bytes(&self) -> usize {
        2 * size_of_val(&self.keys[..]) + self.word_bytes + 2 * self.batch_text.len()
    }

    /// The names as numbers, if all are written in plain digits.
    pub(crate) fn as_numbers(&self) -> Option<&[u64]> {
        (self.words.is_empty() && self.batch.is_empty()).then_some(&self.keys)
    }

    pub(crate) fn into_distinct(
        mut self,
        mut budget: FileBudget<'_>,
    ) -> Result<DistinctNames, Error> {
        const UNSEEN: u32 = u32::MAX;
        self.look_up_batch();
        let mut of_words = vec![UNSEEN; self.words.len()];
        // Nodes are mostly numbered from 0 or 1, and an array is then much quicker than a map.
        let is_small = |key: &&u64| **key < 2 * self.keys.len() as u64;
        let greatest_small = self.keys.iter().filter(is_small).max();
        let mut small = vec![UNSEEN; greatest_small.map_or(0, |&key| key as usize + 1)];
        let (mut large, mut names) = (FixedMap::default(), Vec::new());
        let mut indices = Vec::with_capacity(self.keys.len());
        for key in self.keys {
            let word = key.checked_sub(WORD).map(|word| word as usize);
            let index = match word {
                Some(word) => &mut of_words[word],
                None => small
                    .get_mut(key as usize)
                    .unwrap_or_else(|| large.entry(key).or_insert(UNSEEN)),
            };
            if *index == UNSEEN {
                *index = names.len() as u32;
                budget.cover((names.len() + 1) * BYTES_PER_NAME)?;
                names.push(
                    word.map_or_else(
                        || key.to_string(),
                        |word| std::mem::take(&mut self.words[word]),
                    ),
                );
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
