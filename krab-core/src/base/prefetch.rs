//! Prefetching and batching, which keep a loop over scattered addresses from waiting for memory.
#![cfg_attr(
    target_arch = "x86_64",
    expect(unsafe_code, reason = "the prefetch instruction is an intrinsic")
)]

/// How many iterations ahead to prefetch: enough to cover a read from main memory.
pub const LOOKAHEAD: usize = 32;

/// Asks for `items[index]` to be brought into the cache. Any index is harmless.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_at(items.as_ptr().wrapping_add(index));
}

/// Like [`prefetch`], for any address.
#[inline(always)]
pub fn prefetch_at<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Calls `read`, `update` and `write` for each item, in batches: four reads, then four updates,
/// then four writes.
///
/// Where loads may not overtake stores to unknown addresses, as in many virtual machines, a loop
/// that reads an index and stores through it waits in every iteration. With batches, it waits once
/// in four items.
#[inline(always)]
pub fn in_stages<T, A, B>(
    items: &[T],
    mut read: impl FnMut(&T) -> A,
    mut update: impl FnMut(A) -> B,
    mut write: impl FnMut(B),
) {
    let (fours, rest) = items.as_chunks();
    for [a, b, c, d] in fours {
        let (a, b, c, d) = (read(a), read(b), read(c), read(d));
        let (a, b, c, d) = (update(a), update(b), update(c), update(d));
        write(a);
        write(b);
        write(c);
        write(d);
    }
    rest.iter().for_each(|item| write(update(read(item))));
}

/// Each of `indices`, while the items at later ones are prefetched.
#[inline(always)]
pub(crate) fn prefetched<T>(indices: &[u32], items: &[T]) -> impl Iterator<Item = usize> {
    (0..indices.len()).map(
        #[inline(always)]
        |nth| {
            indices.get(nth + LOOKAHEAD).inspect(|&&later| prefetch(items, later as usize));
            indices[nth] as usize
        },
    )
}
