//! A stable parallel radix sort that keeps its buffers between uses.
#![expect(unsafe_code, reason = "tasks scatter into interleaved parts of one array")]

use rayon::prelude::*;

use super::collections::grown_to;
use super::parallel::{CHUNK, each_task};
use super::prefetch::in_stages;

/// Bits sorted in one round. Their counters fit the first-level cache.
pub const DIGIT_BITS: u32 = 11;

/// A record to sort.
#[derive(Clone, Copy, Default)]
pub struct Keyed<V> {
    /// The sort key.
    pub key: u32,
    /// The payload.
    pub value: V,
}

/// A radix sorter. Fill [`records`](Self::records), then call [`sort`](Self::sort) or
/// [`partition`](Self::partition).
#[derive(Default)]
pub struct Sorter<V> {
    records: Vec<Keyed<V>>,
    spare: Vec<Keyed<V>>,
    len: usize,
    /// For each block of records and each digit: a count, then the next index to write.
    cursors: Vec<u32>,
    starts: Vec<u32>,
}

/// An array that many tasks write, each at indices of its own.
struct Scatter<T>(*mut T);

// SAFETY: sharing it only lets other threads move values into the array.
unsafe impl<T: Send> Sync for Scatter<T> {}

impl<V: Copy + Default + Send + Sync> Sorter<V> {
    /// Room for `len` records, holding leftovers that the caller overwrites.
    pub fn records(&mut self, len: usize) -> &mut [Keyed<V>] {
        assert!(u32::try_from(len).is_ok(), "{len} records are too many to sort");
        self.len = len;
        grown_to(&mut self.records, len)
    }

    /// Sorts by keys that exceed `least` by a number of at most `bits` bits.
    pub fn sort(&mut self, zone: &'static str, least: u32, bits: u32) -> &mut [Keyed<V>] {
        if self.len <= 128 {
            self.records[..self.len].sort_by_key(|record| record.key);
        } else if bits > 0 {
            let widest = DIGIT_BITS.min(self.len.ilog2());
            let width = bits.div_ceil(bits.div_ceil(widest));
            for shift in (0..bits).step_by(width as usize) {
                self.partition(zone, least, shift, width);
            }
        }
        &mut self.records[..self.len]
    }

    /// Sorts by one digit: the `width` bits of `key - least` from `shift` upward. Returns the
    /// records, and the index at which each digit starts, followed by the number of records.
    pub fn partition(
        &mut self,
        zone: &'static str,
        least: u32,
        shift: u32,
        width: u32,
    ) -> (&[Keyed<V>], &[u32]) {
        let digits = 1usize << width;
        let digit = move |record: &Keyed<V>| {
            (record.key.wrapping_sub(least) >> shift) as usize & (digits - 1)
        };
        let block = self.len.div_ceil(2 * rayon::current_num_threads()).max(2 * CHUNK);
        let records = &self.records[..self.len];
        let cursors = grown_to(&mut self.cursors, self.len.div_ceil(block) * digits);

        let blocks = (records.par_chunks(block), cursors.par_chunks_mut(digits));
        each_task(zone, blocks, |_, (records, counts)| {
            counts.fill(0);
            in_stages(records, digit, |digit| counts[digit] += 1, drop);
        });

        self.starts.clear();
        let mut next = 0;
        for digit in 0..digits {
            self.starts.push(next);
            for cursor in cursors.iter_mut().skip(digit).step_by(digits) {
                next += std::mem::replace(cursor, next);
            }
        }
        self.starts.push(next);

        let sorted = &Scatter(grown_to(&mut self.spare, self.len).as_mut_ptr());
        let blocks = (records.par_chunks(block), cursors.par_chunks_mut(digits));
        each_task(zone, blocks, |_, (records, cursors)| {
            let advance = |(digit, record): (usize, Keyed<V>)| {
                cursors[digit] += 1;
                (cursors[digit] as usize - 1, record)
            };
            in_stages(
                records,
                |record| (digit(record), *record),
                advance,
                |(place, record)| {
                    // SAFETY: the prefix sum gave each (block, digit) a range of `0..len` of its own,
                    // as long as its count. Keys are plain integers, so the digits are as counted.
                    unsafe { sorted.0.add(place).write(record) };
                },
            );
        });
        std::mem::swap(&mut self.records, &mut self.spare);
        (&self.records[..self.len], &self.starts)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::random::Key;

    #[test]
    fn equals_the_standard_stable_sort() {
        let mut sorter = Sorter::<u32>::default();
        for len in [0, 1, 100, 129, 5000, 30_000] {
            for bits in [0, 1, 7, 11, 12, 23, 32] {
                let mut rng = Key::new(bits.into()).stream(len as u64);
                let least = if bits < 32 { 12_345 } else { 0 };
                let mut key = || least + rng.random::<u32>().checked_shr(32 - bits).unwrap_or(0);
                let mut expected: Vec<_> = (0..len as u32).map(|value| (key(), value)).collect();
                for (record, &(key, value)) in sorter.records(len).iter_mut().zip(&expected) {
                    *record = Keyed { key, value };
                }
                expected.sort_by_key(|&(key, _)| key);
                let sorted = sorter.sort("sort", least, bits).iter().map(|r| (r.key, r.value));
                assert!(sorted.eq(expected), "{len} records of {bits} bits");
            }
        }
    }
}
