//! Which of a kind's rows have died in this step: one bit for each.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::parallel::CHUNK;

const WORD: usize = u64::BITS as usize;
const WORDS_PER_CHUNK: usize = CHUNK / WORD;

/// Marks are set between passes and read during them, so relaxed atomics are enough.
#[derive(Default)]
pub(crate) struct DeadRows {
    words: Vec<AtomicU64>,
    count: AtomicUsize,
}

impl DeadRows {
    /// Makes it `rows` rows that are all alive.
    pub(crate) fn reset(&mut self, rows: usize) {
        self.words.clear();
        self.words.resize_with(rows.div_ceil(CHUNK) * WORDS_PER_CHUNK, AtomicU64::default);
        *self.count.get_mut() = 0;
    }

    pub(crate) fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn contains(&self, row: usize) -> bool {
        self.words[row / WORD].load(Relaxed) >> (row % WORD) & 1 != 0
    }

    /// Marks a row, and says whether it was alive.
    pub(crate) fn insert(&self, row: usize) -> bool {
        let bit = 1 << (row % WORD);
        let was_alive = self.words[row / WORD].fetch_or(bit, Relaxed) & bit == 0;
        self.count.fetch_add(was_alive.into(), Relaxed);
        was_alive
    }

    /// Marks rows that are alive, each listed once. Those of one chunk share their atomic writes.
    pub(crate) fn insert_all(&self, rows: &[u32]) {
        if rows.is_empty() {
            return;
        }
        self.count.fetch_add(rows.len(), Relaxed);
        for rows in rows.chunk_by(|a, b| a / CHUNK as u32 == b / CHUNK as u32) {
            let (mut words, mut touched) = ([0u64; WORDS_PER_CHUNK], 0u64);
            for &row in rows {
                let word = row as usize / WORD % WORDS_PER_CHUNK;
                words[word] |= 1 << (row as usize % WORD);
                touched |= 1 << word;
            }
            let shared = self.chunk(rows[0] as usize / CHUNK);
            set_bits(touched).for_each(|word| _ = shared[word].fetch_or(words[word], Relaxed));
        }
    }

    #[inline(always)]
    fn chunk(&self, chunk: usize) -> &[AtomicU64] {
        &self.words[chunk * WORDS_PER_CHUNK..][..WORDS_PER_CHUNK]
    }

    /// The places in a chunk of its dead, ascending.
    #[inline]
    pub(crate) fn in_chunk(&self, chunk: usize) -> impl Iterator<Item = usize> {
        let words = self.chunk(chunk).iter().enumerate();
        words.flat_map(|(i, word)| set_bits(word.load(Relaxed)).map(move |bit| i * WORD + bit))
    }

    /// The dead rows in a range that starts a chunk, ascending.
    pub(crate) fn among(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        let chunks = rows.start / CHUNK..rows.end.div_ceil(CHUNK);
        chunks.flat_map(|chunk| self.in_chunk(chunk).map(move |place| chunk * CHUNK + place))
    }

    /// Calls `visit` with the places of the living in a chunk of `len` rows.
    ///
    /// It goes run by run, so a chunk without dead is one plain loop that can be vectorised.
    #[inline(always)]
    pub(crate) fn each_living(&self, chunk: usize, len: usize, mut visit: impl FnMut(usize)) {
        let (mut dead, mut start) = (self.in_chunk(chunk), 0);
        while start < len {
            let end = dead.next().map_or(len, |place| place.min(len));
            for place in start..end {
                visit(place);
            }
            start = end + 1;
        }
    }
}

/// The places of the ones in `bits`, ascending.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(place)
    })
}
