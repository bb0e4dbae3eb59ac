//! A bag's lock: one word, which holds the bag's content whenever it is not locked.
//!
//! `tests/loom.rs` compiles this file with loom's primitives.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::primitives::{AtomicU32, spin_loop, yield_now};

/// The content of an empty bag, and the link of the first row to enter a bag.
pub(super) const EMPTY: u32 = 0;

/// No content takes this value.
const LOCKED: u32 = u32::MAX;

/// While bags are filled, this bit of the word says that the bag has several rows. Rows stay well below it.
const SEVERAL: u32 = 1 << 30;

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
    /// Puts `row` at the head of the bag's list, and stores the row that was there, plus one,
    /// in `link`.
    #[inline(always)]
    pub(super) fn push(&self, row: u32, link: &AtomicU32) -> PriorRows {
        let head = self.update(|head| {
            link.store(head & !SEVERAL, Relaxed);
            (row + 1) | if head == EMPTY { 0 } else { SEVERAL }
        });
        match head {
            EMPTY => PriorRows::Zero,
            1..SEVERAL => PriorRows::One(head - 1),
            _ => PriorRows::Several,
        }
    }

    /// The last row that was pushed, plus one, at a time when no task takes locks.
    #[inline(always)]
    pub(super) fn head(&self) -> u32 {
        self.get() & !SEVERAL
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
