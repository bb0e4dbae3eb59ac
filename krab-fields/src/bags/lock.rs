//! A bag's lock: one word, which holds the bag's content whenever it is not locked.
#![expect(unsafe_code, reason = "zeroed memory is a valid array of locks")]

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// No content takes this value.
const LOCKED: u32 = u32::MAX;

/// A lock is held for a few instructions, so a longer wait means that its holder lost its core.
const SPINS_BEFORE_YIELDING: u32 = 64;

#[derive(Default)]
#[repr(transparent)]
pub(crate) struct BagLock(AtomicU32);

impl BagLock {
    /// Locks that hold 0. Their memory is not touched, so the pages of empty regions never come.
    pub(super) fn zeroed(len: usize) -> Box<[Self]> {
        // SAFETY: a lock is an `AtomicU32`, for which zero bits are the number 0.
        unsafe { Box::new_zeroed_slice(len).assume_init() }
    }

    /// Replaces the content with what `change` makes of it, under the lock. `change` must not panic.
    #[inline(always)]
    pub(super) fn update(&self, change: impl FnOnce(u32) -> u32) -> u32 {
        let mut content = self.0.swap(LOCKED, Acquire);
        if content == LOCKED {
            content = self.lock_contended();
        }
        self.0.store(change(content), Release);
        content
    }

    #[cold]
    fn lock_contended(&self) -> u32 {
        let mut spins = 0;
        loop {
            if self.0.load(Relaxed) != LOCKED {
                let content = self.0.swap(LOCKED, Acquire);
                if content != LOCKED {
                    return content;
                }
            }
            if spins < SPINS_BEFORE_YIELDING {
                spins += 1;
                std::hint::spin_loop();
            } else {
                std::thread::yield_now();
            }
        }
    }

    /// The content, at a time when no task takes locks.
    #[inline(always)]
    pub(super) fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    /// Sets the content, at a time when no task takes locks.
    #[inline(always)]
    pub(super) fn set(&self, content: u32) {
        self.0.store(content, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loses_no_update_under_contention() {
        let lock = BagLock::default();
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..50_000).for_each(|_| _ = lock.update(|count| count + 1)));
            }
        });
        assert_eq!(lock.get(), 400_000);
    }
}
