//! A bag's lock: one word, which holds the bag's content whenever it is not locked.
//!
//! `tests/loom.rs` compiles this file with loom's primitives.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::primitives::{AtomicU32, spin_loop, yield_now};

/// The content of an empty bag, and the link of the first row to enter a bag.
pub(super) const EMPTY: u32 = 0;

/// No content takes this value.
const LOCKED: u32 = u32::MAX;

/// A lock is held for a few instructions, so a longer wait means that its holder lost its core.
const SPINS_BEFORE_YIELDING: u32 = 64;

#[derive(Default)]
#[repr(transparent)]
pub(crate) struct BagLock(AtomicU32);

/// How many rows a bag already held when a row was pushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PriorRows {
    Zero,
    /// Just this row.
    One(u32),
    Several,
}

impl BagLock {
    /// Puts `row` at the head of the bag's list, which runs through `links`. The word and each link
    /// hold a row plus one. `link` is the element of `links` for `row`.
    #[inline(always)]
    pub(super) fn push(&self, row: u32, link: &AtomicU32, links: &[AtomicU32]) -> PriorRows {
        let head = self.update(|head| {
            link.store(head, Relaxed);
            row + 1
        });
        // The earlier row stored its link before it released the lock.
        match head.checked_sub(1) {
            None => PriorRows::Zero,
            Some(earlier) if links[earlier as usize].load(Relaxed) == EMPTY => {
                PriorRows::One(earlier)
            }
            Some(_) => PriorRows::Several,
        }
    }

    /// Replaces the content with what `change` makes of it, under the lock. Gives the old content.
    /// `change` must not panic.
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
                spin_loop();
            } else {
                yield_now();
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
