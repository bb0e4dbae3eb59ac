//! A reusable buffer, and a hash table that is the same in every run.

use rayon::prelude::*;

use super::pages::reserve_prefaulted;
use super::timer::in_parallel;

/// A hash table for look-ups. Its iteration order depends on the order of insertion, so no result
/// may depend on iterating over it.
pub type FixedMap<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState>;

/// The first `len` items of `buffer`, which grows as needed and never shrinks.
pub fn grown_to<T: Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        reserve_prefaulted(buffer, len);
        buffer.resize_with(len, T::default);
    }
    &mut buffer[..len]
}

/// Like `Vec::resize`, on all threads if it adds much.
pub fn resize_in_parallel<T: Clone + Send>(buffer: &mut Vec<T>, len: usize, filler: T) {
    const ITEMS_PER_TASK: usize = 1 << 16;
    let more = len.saturating_sub(buffer.len());
    reserve_prefaulted(buffer, len);
    if more < 2 * ITEMS_PER_TASK {
        return buffer.resize(len, filler);
    }
    in_parallel(more, || {
        buffer.par_extend(rayon::iter::repeat_n(filler, more).with_min_len(ITEMS_PER_TASK))
    });
}
