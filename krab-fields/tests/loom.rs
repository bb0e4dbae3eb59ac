//! The bag lock's own source, under the schedules and the stale reads that loom can make.

#[path = "../src/grid/bags/lock.rs"]
mod lock;

mod primitives {
    use std::cell::Cell;
    use std::sync::atomic::Ordering;

    pub(crate) use loom::thread::yield_now;

    loom::thread_local!(static SPINS: Cell<u32> = Cell::new(0));

    /// Two waiting threads could take turns for ever, so after a few spins loom lets the holder go
    /// on.
    pub(crate) fn spin_loop() {
        if SPINS.with(|spins| spins.replace(spins.get() + 1)) >= 2 {
            loom::skip_branch();
        }
        loom::hint::spin_loop();
    }

    #[derive(Default)]
    pub(crate) struct AtomicU32(pub(crate) loom::sync::atomic::AtomicU32);

    impl AtomicU32 {
        pub(crate) fn load(&self, order: Ordering) -> u32 {
            self.0.load(order)
        }

        pub(crate) fn swap(&self, value: u32, order: Ordering) -> u32 {
            self.0.swap(value, order)
        }

        /// The language puts a waiter's swap before the holder's store. loom knows that only if
        /// both are swaps, and would otherwise let the waiter see its own `LOCKED` for ever.
        pub(crate) fn store(&self, value: u32, order: Ordering) {
            self.0.swap(value, order);
        }
    }
}

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use self::lock::{BagLock, EMPTY, PriorRows};
use self::primitives::AtomicU32;

/// Each task puts its rows in one bag. `stale` is what an earlier rebuild has left in the links.
fn fill(tasks: &'static [&'static [u32]], stale: u32) {
    let rows = tasks.concat().len();
    let links: Vec<_> = (0..rows).map(|_| AtomicU32(stale.into())).collect();
    let shared = Arc::new((BagLock::default(), links));
    shared.0.set(EMPTY);
    let start = |&own: &&'static [u32]| {
        let shared = shared.clone();
        loom::thread::spawn(move || {
            let (bag, links) = &*shared;
            Vec::from_iter(own.iter().map(|&row| (row, bag.push(row, &links[row as usize]))))
        })
    };
    let threads: Vec<_> = tasks.iter().map(start).collect();
    let results: Vec<_> = threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();

    let (bag, links) = &*shared;
    let next = |&row: &u32| links[row as usize].load(Relaxed).checked_sub(1);
    let mut list: Vec<_> =
        std::iter::successors(bag.head().checked_sub(1), next).take(rows + 1).collect();
    assert_eq!(list.len(), rows, "the bag holds each row once");
    list.reverse();
    for (row, found) in results {
        let expected = match list.iter().position(|&listed| listed == row).unwrap() {
            0 => PriorRows::Zero,
            1 => PriorRows::One(list[0]),
            _ => PriorRows::Several,
        };
        assert_eq!(found, expected);
    }
}

#[test]
fn two_tasks_lose_no_row_and_one_finds_the_first() {
    for stale in [EMPTY, u32::MAX] {
        loom::model(move || fill(&[&[0, 1], &[2]], stale));
    }
}

#[test]
fn three_tasks_lose_no_row_and_one_finds_the_first() {
    let mut bounded = loom::model::Builder::new();
    bounded.preemption_bound = Some(2);
    for stale in [EMPTY, u32::MAX] {
        bounded.check(move || fill(&[&[0], &[1], &[2]], stale));
    }
}
