//! Bag grids that lock and clear in other ways, rebuilt from the sheep's cells at every step.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, RwLock};

use krab::prelude::*;
use krab_core::plugin::agents::rows;
use krab_core::plugin::memory::grown_to;
use krab_core::plugin::tasks::{CHUNK, each_task, lock};
use rayon::prelude::*;
use wolfsheepgrass::Sheep;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Locking {
    WholeGrid,
    /// A `Mutex<Vec>` for each cell.
    MutexPerBag,
    /// The framework's lock, without its prefetching.
    WordPerBag,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Clearing {
    Serial,
    Parallel,
}

const LOCKED: u32 = u32::MAX;

/// Except in `MutexPerBag`, a bag is the head of a linked list of rows. A link is the row plus one,
/// and 0 ends the list.
enum Bags {
    WholeGrid(Mutex<()>, Vec<AtomicU32>),
    MutexPerBag(Vec<Mutex<Vec<u32>>>),
    WordPerBag(Vec<AtomicU32>),
}

impl Bags {
    /// Adds `row` to the bag of `cell`, and returns the row's link to the next row in the bag.
    #[inline]
    fn insert(&self, cell: usize, row: u32) -> u32 {
        match self {
            Self::WholeGrid(grid, heads) => {
                let _held = lock(grid);
                let next = heads[cell].load(Ordering::Relaxed);
                heads[cell].store(row + 1, Ordering::Relaxed);
                next
            }
            Self::MutexPerBag(bags) => {
                lock(&bags[cell]).push(row);
                0
            }
            Self::WordPerBag(heads) => loop {
                let next = heads[cell].swap(LOCKED, Ordering::Acquire);
                if next != LOCKED {
                    heads[cell].store(row + 1, Ordering::Release);
                    break next;
                }
                std::thread::yield_now();
            },
        }
    }

    #[inline]
    fn empty(&self, cell: usize) {
        match self {
            Self::WholeGrid(_, heads) | Self::WordPerBag(heads) => {
                heads[cell].store(0, Ordering::Relaxed)
            }
            Self::MutexPerBag(bags) => lock(&bags[cell]).clear(),
        }
    }

    fn count(&self, cell: usize, entries: &[Entry]) -> usize {
        match self {
            Self::WholeGrid(_, heads) | Self::WordPerBag(heads) => {
                let first = heads[cell].load(Ordering::Relaxed).checked_sub(1);
                std::iter::successors(first, |&row| entries[row as usize].link.checked_sub(1))
                    .count()
            }
            Self::MutexPerBag(bags) => lock(&bags[cell]).len(),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Entry {
    cell: u32,
    link: u32,
}

/// Adds the phases `clear` and `fill`, and now and then a comparison with the framework's bags.
pub(crate) fn declare(sim: &mut Builder, locking: Locking, clearing: Clearing) {
    let width = sim.size().width as usize;
    let cells = width * sim.size().height as usize;
    let heads = || (0..cells).map(|_| AtomicU32::new(0)).collect();
    let bags = match locking {
        Locking::WholeGrid => Bags::WholeGrid(Mutex::default(), heads()),
        Locking::MutexPerBag => Bags::MutexPerBag((0..cells).map(|_| Mutex::default()).collect()),
        Locking::WordPerBag => Bags::WordPerBag(heads()),
    };
    let index = move |cell: &Cell| cell.y as usize * width + cell.x as usize;
    let shared = Arc::new((bags, RwLock::new(Vec::<Entry>::new())));

    let grid = shared.clone();
    sim.phase("clear", move || {
        let (bags, entries) = (&grid.0, grid.1.read().unwrap());
        let clear =
            |entries: &[Entry]| entries.iter().for_each(|entry| bags.empty(entry.cell as usize));
        match clearing {
            Clearing::Serial => clear(&entries),
            Clearing::Parallel => {
                each_task("clear", entries.par_chunks(CHUNK), |_, entries| clear(entries))
            }
        }
    });
    let grid = shared.clone();
    sim.phase("fill", move |sheep: Agents<Sheep, &Cell>| {
        let (bags, mut entries) = (&grid.0, grid.1.write().unwrap());
        entries.truncate(sheep.len());
        each_task(
            "fill",
            grown_to(&mut entries, sheep.len()).par_chunks_mut(CHUNK),
            |chunk, entries| {
                let cells = rows(&sheep).chunk_of::<Cell>(chunk).iter().map(index);
                for (row, (cell, entry)) in ((chunk * CHUNK) as u32..).zip(cells.zip(entries)) {
                    *entry = Entry { cell: cell as u32, link: bags.insert(cell, row) };
                }
            },
        );
    });
    let compare = move |sheep: Agents<Sheep, &Cell>, flock: BagGrid<Sheep>| {
        let (bags, entries) = (&shared.0, shared.1.read().unwrap());
        assert_eq!(sheep.count(|cell| bags.count(index(cell), &entries) != flock.count(*cell)), 0);
    };
    sim.phase("compare", compare).every(25);
}
