//! A bit set of a kind's rows, such as the dead or the sleeping.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crate::base::{CHUNK, WORD, set_bits};

const WORDS_PER_CHUNK: usize = CHUNK / WORD;

/// One flag for each row. No task reads a flag while another sets it, so relaxed atomics are
/// enough.
#[derive(Default)]
pub(crate) struct RowSet {
    words: Vec<AtomicU64>,
    count: AtomicUsize,
}

impl RowSet {
    /// Resizes the set to `rows` rows, and clears all flags.
    pub(super) fn reset(&mut self, rows: usize) {
        self.words.clear();
        *self.count.get_mut() = 0;
        self.resize(rows);
    }

    /// Resizes the set to `rows` rows. The rows that are cut off must not be flagged.
    #[inline]
    pub(super) fn resize(&mut self, rows: usize) {
        let words = rows.div_ceil(CHUNK) * WORDS_PER_CHUNK;
        if words != self.words.len() {
            self.words.resize_with(words, AtomicU64::default);
        }
    }

    /// Clears the flags from `row` on.
    pub(super) fn truncate(&mut self, row: usize) {
        let mut kept = (1 << (row % WORD)) - 1;
        for word in self.words.iter_mut().skip(row / WORD).map(AtomicU64::get_mut) {
            *self.count.get_mut() -= (*word & !kept).count_ones() as usize;
            *word &= std::mem::take(&mut kept);
        }
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    /// Whether no row is flagged, [counted](Self::insert_uncounted) or not.
    pub(super) fn is_empty(&self) -> bool {
        self.words.iter().all(|word| word.load(Relaxed) == 0)
    }

    #[inline(always)]
    pub(crate) fn contains(&self, row: usize) -> bool {
        self.word_at(row) >> (row % WORD) & 1 != 0
    }

    /// Like [`contains`](Self::contains); `None` for a row beyond the set.
    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Option<bool> {
        Some(self.words.get(row / WORD)?.load(Relaxed) >> (row % WORD) & 1 != 0)
    }

    /// Makes this set equal to `other`.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.words.clear();
        self.words.extend(other.words.iter().map(|word| AtomicU64::new(word.load(Relaxed))));
        *self.count.get_mut() = other.count();
    }

    /// Flags a row, and leaves it to the caller to [count](Self::add_to_count) it. Threads that
    /// all updated the count would slow each other down.
    #[inline]
    pub(super) fn insert_uncounted(&self, row: usize) {
        self.words[row / WORD].fetch_or(1 << (row % WORD), Relaxed);
    }

    pub(super) fn add_to_count(&self, rows: usize) {
        self.count.fetch_add(rows, Relaxed);
    }

    /// The word of 64 flags that includes the flag of `row`.
    #[inline(always)]
    pub(super) fn word_at(&self, row: usize) -> u64 {
        self.words[row / WORD].load(Relaxed)
    }

    /// Flags a row, and says whether the flag is new.
    pub(super) fn insert(&self, row: usize) -> bool {
        let bit = 1 << (row % WORD);
        let is_new = self.words[row / WORD].fetch_or(bit, Relaxed) & bit == 0;
        self.count.fetch_add(is_new.into(), Relaxed);
        is_new
    }

    /// Clears a row's flag, and says whether it was set.
    pub(super) fn remove(&self, row: usize) -> bool {
        let bit = 1 << (row % WORD);
        let had = self.contains(row) && self.words[row / WORD].fetch_and(!bit, Relaxed) & bit != 0;
        if had {
            self.count.fetch_sub(1, Relaxed);
        }
        had
    }

    /// Sets or clears a row's flag without atomic instructions, and says whether it was set.
    #[inline]
    pub(super) fn replace(&mut self, row: usize, flagged: bool) -> bool {
        let (word, place) = (self.words[row / WORD].get_mut(), row % WORD);
        let had = *word >> place & 1 != 0;
        *word = *word & !(1 << place) | u64::from(flagged) << place;
        *self.count.get_mut() = *self.count.get_mut() + usize::from(flagged) - usize::from(had);
        had
    }

    /// Flags `rows`. Ascending entries in the same chunk share their atomic writes.
    pub(super) fn insert_all(&self, rows: &[u32]) {
        for rows in rows.chunk_by(|a, b| (a < b) & (a / CHUNK as u32 == b / CHUNK as u32)) {
            let (mut words, mut touched) = ([0u64; WORDS_PER_CHUNK], 0u64);
            let (mut last_word, mut flags) = (0, 0);
            for &row in rows {
                // Reading back a word that was just stored is slow, so the last one stays in a register.
                let word = row as usize / WORD % WORDS_PER_CHUNK;
                flags =
                    select_unpredictable(word == last_word, flags, 0) | 1 << (row as usize % WORD);
                (words[word], last_word) = (flags, word);
                touched |= 1 << word;
            }
            let shared = self.chunk(rows[0] as usize / CHUNK);
            let new = set_bits(touched).map(|i| words[i] & !shared[i].fetch_or(words[i], Relaxed));
            self.count.fetch_add(new.map(|new| new.count_ones() as usize).sum(), Relaxed);
        }
    }

    /// Sets the flags of a chunk that has none, 64 at a time.
    #[inline]
    pub(super) fn fill_chunk(&self, chunk: usize, words: impl Iterator<Item = u64>) {
        let store = |(word, flags): (&AtomicU64, u64)| {
            word.store(flags, Relaxed);
            flags.count_ones() as usize
        };
        self.add_to_count(self.chunk(chunk).iter().zip(words).map(store).sum());
    }

    /// Sets or clears the flag of each row. Other tasks may give the same row the same flag.
    #[inline]
    pub(super) fn assign_all(&self, rows: impl Iterator<Item = (usize, bool)>) {
        let mut added = 0usize;
        for (row, flagged) in rows.filter(|&(row, flagged)| self.contains(row) != flagged) {
            let (word, bit) = (&self.words[row / WORD], 1 << (row % WORD));
            let old =
                if flagged { word.fetch_or(bit, Relaxed) } else { word.fetch_and(!bit, Relaxed) };
            added = added.wrapping_add(flagged.into()).wrapping_sub((old & bit != 0).into());
        }
        self.add_to_count(added);
    }

    /// Clears the flags that `other` has.
    pub(super) fn subtract(&self, other: &Self) {
        if other.count() > 0 {
            let rows = other.in_range(0..self.words.len().min(other.words.len()) * WORD);
            self.assign_all(rows.map(|row| (row, false)));
        }
    }

    /// Cuts the rows into ranges that have about `per_range` flags each, and leaves out the last if it has none.
    pub(crate) fn cut(&self, per_range: usize) -> Vec<Range<usize>> {
        let (mut ranges, mut start, mut flags) = (Vec::new(), 0, 0);
        let mut left = self.count();
        for (word, end) in self.words.iter().zip((WORD..).step_by(WORD)) {
            if left <= per_range {
                break;
            }
            flags += word.load(Relaxed).count_ones() as usize;
            if flags >= per_range {
                ranges.push(start..end);
                (start, left, flags) = (end, left.saturating_sub(flags), 0);
            }
        }
        ranges.extend((left > 0).then_some(start..self.words.len() * WORD));
        ranges
    }

    /// Gives row `i` the flag of the `i`th row in `sources`.
    pub(super) fn permute(&mut self, sources: impl Iterator<Item = usize>) {
        if self.count() > 0 {
            let flags: Vec<_> = sources.map(|row| self.contains(row)).collect();
            flags.into_iter().enumerate().for_each(|(row, flagged)| _ = self.replace(row, flagged));
        }
    }

    #[inline(always)]
    fn chunk(&self, chunk: usize) -> &[AtomicU64] {
        &self.words[chunk * WORDS_PER_CHUNK..][..WORDS_PER_CHUNK]
    }

    /// Whether every row of a chunk is flagged.
    pub(crate) fn is_chunk_full(&self, chunk: usize) -> bool {
        self.chunk(chunk).iter().all(|word| word.load(Relaxed) == u64::MAX)
    }

    /// The offsets of the flagged rows within a chunk, ascending.
    #[inline]
    pub(crate) fn in_chunk(&self, chunk: usize) -> impl Iterator<Item = usize> {
        let words = self.chunk(chunk).iter().enumerate();
        words.flat_map(|(i, word)| set_bits(word.load(Relaxed)).map(move |bit| i * WORD + bit))
    }

    /// The flagged rows in a range, ascending.
    pub(crate) fn in_range(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        let flags = |i: usize| set_bits(self.words[i].load(Relaxed)).map(move |bit| i * WORD + bit);
        let words = rows.start / WORD..rows.end.div_ceil(WORD);
        words.flat_map(flags).filter(move |row| rows.contains(row))
    }

    /// Calls `visit` with the offset of each row, in a chunk of `len` rows, that neither set flags.
    ///
    /// It loops over runs of unflagged rows, so a chunk without flags is one plain loop that can be
    /// vectorised.
    #[inline(always)]
    pub(crate) fn each_unflagged(
        sets: [&Self; 2],
        chunk: usize,
        len: usize,
        mut visit: impl FnMut(usize),
    ) {
        let (a, b) = (sets[0].chunk(chunk), sets[1].chunk(chunk));
        let unflagged = |word: usize| !(a[word].load(Relaxed) | b[word].load(Relaxed));
        let (mut word, mut bits) = (0, unflagged(0));
        loop {
            while bits == 0 {
                word += 1;
                if word * WORD >= len {
                    return;
                }
                bits = unflagged(word);
            }
            let start = word * WORD + bits.trailing_zeros() as usize;
            let mut beyond = !(bits | (bits - 1));
            while beyond == 0 && (word + 1) * WORD < len {
                word += 1;
                bits = unflagged(word);
                beyond = !bits;
            }
            // Keeps the bits above the run; none if the run fills the last word.
            bits &= (beyond & beyond.wrapping_neg()).wrapping_neg();
            for place in start..len.min(word * WORD + beyond.trailing_zeros() as usize) {
                visit(place);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::Key;

    #[test]
    fn runs_cover_exactly_the_unflagged() {
        let mut rng = Key::new(0).stream(0);
        for chance in [0.0, 0.002, 0.3, 0.99, 1.0].repeat(40) {
            let len = [1, 63, 64, 65, CHUNK, rng.random_range(1..CHUNK)][rng.random_range(0..6)];
            let mut sets = [RowSet::default(), RowSet::default()];
            for set in &mut sets {
                set.reset(len);
                (0..len).for_each(|row| _ = set.replace(row, rng.random_bool(chance)));
            }
            let mut visited = Vec::new();
            RowSet::each_unflagged([&sets[0], &sets[1]], 0, len, |row| visited.push(row));
            let unflagged = (0..len).filter(|&row| sets.iter().all(|set| !set.contains(row)));
            assert!(unflagged.eq(visited), "{len} rows, marked with chance {chance}");
        }
    }
}
