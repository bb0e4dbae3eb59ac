//! The atomics and thread functions that the bag lock uses. They are kept out of `lock.rs` so that
//! the loom test can replace them.
#![expect(unsafe_code, reason = "zeroed memory is a valid array of locks")]

pub(super) use std::hint::spin_loop;
pub(super) use std::sync::atomic::AtomicU32;
pub(super) use std::thread::yield_now;

use super::lock::BagLock;

/// Empty bags. Their memory is not touched, so the system never maps pages for empty regions.
pub(super) fn empty_bags(len: usize) -> Box<[BagLock]> {
    // SAFETY: a lock is transparently an `AtomicU32`, for which zero bits are the number 0.
    unsafe { Box::new_zeroed_slice(len).assume_init() }
}
