//! A reusable buffer, and a hash table that is the same in every run.

use super::pages::reserve_prefaulted;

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
