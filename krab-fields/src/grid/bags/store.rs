//! How bags are stored, cleared and filled.
//!
//! A bag is one word: 0 when empty, the row plus one for a lone agent, or the flag `SHARED` with a
//! place in the arena for several agents. At that place, a count is followed by the rows in order
//! of id. While bags are being filled, a word heads a list that runs through `links`.
//!
//! A bag's slot is its index among the words. On a dense grid that is the cell's index, and on a
//! sparse grid a `CellTable` assigns it.
//!
//! The `unsafe` code in `claim.rs` and `pairing.rs` rests on two invariants, which hold after a
//! rebuild and after `remove_dead`:
//!
//! 1. A row is in at most one bag, once.
//! 2. An occupied bag either has one row that is flagged `ALONE`, or is a shared bag that exactly
//!    one chunk lists in `shared_bags`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex};

use krab_core::plugin::agents::Rows;
use krab_core::plugin::memory::{FixedMap, LOOKAHEAD, Reservation, grown_to, prefault, prefetch};
use krab_core::plugin::space::Context;
use krab_core::plugin::tasks::{CHUNK, Padded, each_task, reduce_tasks};
use rayon::prelude::*;

use super::halo::BagHalo;
use super::lock::{BagLock, EMPTY, PriorRows};
use super::lot::{LotBuffers, Ticket, sort_tickets};
use super::pairing::Queues;
use super::primitives::empty_bags;
use crate::grid::geometry::{Band, Cell, CellTable, Grid};

/// A slot, a link, the arena, and the scratch space of a lot and a pairing.
pub(super) const BYTES_PER_AGENT: usize = 4 + 4 + 6 + 12;

/// How many shared bags ahead to prefetch. Each takes several cache lines.
const BAGS_AHEAD: usize = 6;

/// With at least one agent per memory page of words, most pages will be needed.
const CELLS_PER_PAGE: usize = 1024;

/// With at least one agent for this many cells, writing all words in order is the quicker way to clear them.
const CELLS_PER_AGENT_TO_SWEEP: usize = 24;

const SHARED: u32 = 1 << 31;

/// In `slots`, a row that is in no bag.
const NO_SLOT: u32 = u32::MAX;
/// In `links`, once bags are filled: whether the row has its bag to itself.
const ALONE: u32 = EMPTY;
const NOT_ALONE: u32 = u32::MAX;

pub(super) struct Bags {
    pub(super) band: Band,
    pub(super) halo: BagHalo,
    pub(super) context: Arc<Context>,
    /// One for each slot, allocated at the first rebuild.
    words: Box<[BagLock]>,
    /// The slots of the cells in use, while there are too few agents for a dense array.
    sparse: Option<CellTable>,
    sparse_reservation: Reservation,
    /// How many rows the arrays below describe.
    row_count: usize,
    /// The slot of each row.
    slots: Vec<u32>,
    links: Vec<AtomicU32>,
    arena: Vec<AtomicU32>,
    /// For each chunk, the bags that became shared when its task added a second row.
    shared_bags: Vec<Padded<SharedBags>>,
    pub(super) spare_lots: Mutex<Vec<LotBuffers>>,
    pub(super) spare_queues: Mutex<Queues>,
}

/// A copy of a bag's word.
#[derive(Clone, Copy)]
pub(super) struct Bag(u32);

#[derive(Default)]
struct SharedBags {
    /// The slot of each shared bag, and the first two rows that entered it.
    starts: Vec<(u32, [u32; 2])>,
    /// Each bag's place in the arena, once the bags are packed.
    places: Vec<u32>,
    packed: Vec<u32>,
    by_id: Vec<Ticket>,
}

impl Bags {
    pub(super) fn new(grid: Grid, context: Arc<Context>) -> Self {
        Self {
            band: Band::of(grid, &context),
            halo: BagHalo::default(),
            context,
            words: Box::default(),
            sparse: Some(CellTable::default()),
            sparse_reservation: Reservation::default(),
            row_count: 0,
            slots: Vec::new(),
            links: Vec::new(),
            arena: Vec::new(),
            shared_bags: Vec::new(),
            spare_lots: Mutex::default(),
            spare_queues: Mutex::default(),
        }
    }

    pub(super) fn rebuild(&mut self, rows: &Rows<'_, &Cell>) {
        self.clear();
        let earlier = self.band.own;
        self.band = Band::of(self.band.grid, &self.context);
        if self.sparse.is_none() && self.band.own != earlier {
            self.context.memory().release(size_of_val(&*std::mem::take(&mut self.words)));
            self.sparse = Some(CellTable::default());
        }
        if self.sparse.is_some()
            && self.band.own.should_be_dense(rows.row_count(), size_of::<BagLock>())
        {
            self.sparse = None;
            let what = format!("a bag grid for {}", rows.kind_name());
            let cells =
                self.band.own.reserve_cells(self.context.memory(), size_of::<BagLock>(), &what);
            self.words = empty_bags(cells);
            if rows.row_count() >= cells / CELLS_PER_PAGE {
                prefault(self.words.as_ptr(), 0..cells);
            }
        }
        if let Some(table) = &mut self.sparse {
            self.sparse_reservation.cover(
                self.context.memory(),
                rows.row_count(),
                48,
                "agents in sparse bags",
            );
            let slots = table.reset(rows.row_count());
            if slots > self.words.len() {
                self.words = empty_bags(slots);
            }
        }
        let arena_len = self.fill(rows);
        self.pack(rows, arena_len);
        self.halo = BagHalo::of(self, |row| rows.id(row));
    }

    /// The cells in these `rows` of the grid that may be occupied, row by row.
    pub(super) fn cells_to_search(&self, rows: &[u32]) -> Vec<Cell> {
        let Some(table) = self.sparse.as_ref().filter(|_| !rows.is_empty()) else {
            let row =
                |&y: &u32| (0..self.band.grid.width() as i32).map(move |x| Cell::new(x, y as i32));
            return rows.iter().flat_map(row).collect();
        };
        let slots = self.slots[..self.row_count].iter().filter(|&&slot| slot != NO_SLOT);
        let mut cells: Vec<_> = slots
            .filter_map(|&slot| table.cell(slot as usize))
            .filter(|cell| rows.contains(&(cell.y as u32)))
            .collect();
        cells.sort_unstable_by_key(|cell| (cell.y, cell.x));
        cells.dedup();
        cells
    }

    /// Empties the bags. Unless most cache lines have one in use, it visits only those in use.
    fn clear(&mut self) {
        if self.row_count * CELLS_PER_AGENT_TO_SWEEP >= self.words.len() {
            return each_task("clear", self.words.par_chunks_mut(32 * CHUNK), |_, words| {
                words.fill_with(BagLock::default)
            });
        }
        let words = &self.words[..];
        each_task("clear", self.slots[..self.row_count].par_chunks(2 * CHUNK), |_, slots| {
            for (i, &slot) in slots.iter().enumerate() {
                prefetch_ahead(words, slots, i);
                if let Some(bag) = words.get(slot as usize) {
                    bag.set(EMPTY);
                }
            }
        });
    }

    /// Links each agent into its bag. Gives the length of arena that the shared bags need.
    fn fill(&mut self, rows: &Rows<'_, &Cell>) -> usize {
        self.row_count = rows.row_count();
        let (band, words, sparse) = (self.band, &self.words[..], &self.sparse);
        let links = &*grown_to(&mut self.links, self.row_count);
        let slots = grown_to(&mut self.slots, self.row_count).par_chunks_mut(CHUNK);
        let shared_bags = grown_to(&mut self.shared_bags, rows.chunk_count());
        let fill_chunk = |chunk, (slots, shared_bags): (&mut [u32], &mut Padded<SharedBags>)| {
            locate(band, rows, chunk, slots);
            if let Some(table) = sparse {
                rows.each_in_chunk(chunk, |offset, _, &cell| {
                    slots[offset] = table.insert(cell) as u32
                });
            }
            link(words, links, chunk * CHUNK, slots, &mut shared_bags.0)
        };
        reduce_tasks("fill", (slots, shared_bags), fill_chunk, |a, b| a + b)
    }

    /// Copies each shared bag into the arena, sorted by id so that the order in which tasks took
    /// its lock has no effect.
    fn pack(&mut self, rows: &Rows<'_, &Cell>, arena_len: usize) {
        if arena_len == 0 {
            return;
        }
        let (words, links) = (&self.words[..], &self.links[..]);
        let arena = &*grown_to(&mut self.arena, arena_len);
        let arena_used = AtomicUsize::new(0);
        each_task("pack", &mut self.shared_bags[..rows.chunk_count()], |_, shared_bags| {
            let SharedBags { starts, places, packed, by_id } = &mut shared_bags.0;
            packed.clear();
            for (i, &(slot, _)) in starts.iter().enumerate() {
                if let Some(&(slot, pair)) = starts.get(i + BAGS_AHEAD) {
                    prefetch(words, slot as usize);
                    for row in pair {
                        prefetch(links, row as usize);
                        rows.prefetch_id(row as usize);
                    }
                }
                by_id.clear();
                let mut next = words[slot as usize].head();
                while let Some(row) = next.checked_sub(1) {
                    next = links[row as usize].load(Relaxed);
                    links[row as usize].store(NOT_ALONE, Relaxed);
                    by_id.push((rows.id(row as usize).expect("the row was just read").get(), row));
                }
                sort_tickets(by_id);
                packed.push(by_id.len() as u32);
                packed.extend(by_id.iter().map(|&(_, row)| row));
            }
            let mut place = arena_used.fetch_add(packed.len(), Relaxed);
            arena[place..]
                .iter()
                .zip(packed.iter())
                .for_each(|(word, &value)| word.store(value, Relaxed));
            for &(slot, _) in starts.iter() {
                words[slot as usize].set(SHARED | place as u32);
                places.push(place as u32);
                place += 1 + arena[place].load(Relaxed) as usize;
            }
        });
    }

    /// Takes the dead out of their bags, in place of a rebuild when nothing else has changed.
    pub(super) fn remove_dead(&mut self, rows: &Rows<'_, ()>) {
        each_task("clear", 0..self.chunk_count(), |_, chunk| {
            let dead = || rows.dead_in_chunk(chunk).map(|offset| chunk * CHUNK + offset);
            dead().for_each(|row| prefetch(&self.words, self.slots[row] as usize));
            dead().filter(|&row| self.links[row].load(Relaxed) == ALONE).for_each(|row| {
                self.links[row].store(NOT_ALONE, Relaxed);
                self.words[self.slots[row] as usize].set(EMPTY);
            });
            for &place in &self.shared_bags[chunk].0.places {
                let (bag_rows, mut kept) = (self.shared_bag_at(place), 0);
                for row in bag_rows.iter().map(|row| row.load(Relaxed)) {
                    bag_rows[kept].store(row, Relaxed);
                    kept += usize::from(!rows.is_dead(row as usize));
                }
                self.arena[place as usize].store(kept as u32, Relaxed);
            }
        });
        self.halo = BagHalo::of(self, |row| rows.id(row));
    }

    pub(super) fn chunk_count(&self) -> usize {
        self.row_count.div_ceil(CHUNK)
    }

    pub(super) fn row_count(&self) -> usize {
        self.row_count
    }

    #[inline]
    fn shared_bag_at(&self, place: u32) -> &[AtomicU32] {
        let len = self.arena[place as usize].load(Relaxed) as usize;
        &self.arena[place as usize + 1..][..len]
    }

    /// A bit for each of the first 64 `cells`, set if the cell may be occupied. The bit is also set
    /// for a shared bag whose agents have all died, for a cell outside the band, and for every cell
    /// of a sparse grid.
    #[inline]
    pub(super) fn may_hold_anyone(&self, cells: &[Cell]) -> u64 {
        if self.sparse.is_some() {
            return u64::MAX >> (64 - cells.len().min(64));
        }
        let (band, words) = (self.band, &self.words[..]);
        cells.iter().take(64).enumerate().fold(0, |bits, (i, &cell)| {
            if let Some(&ahead) = cells.get(i + 2 * LOOKAHEAD) {
                prefetch(words, band.index_unchecked(ahead) as usize);
            }
            bits | u64::from(band.index(cell).is_none_or(|cell| words[cell].get() != EMPTY)) << i
        })
    }

    /// The bag in a cell of the band.
    #[inline]
    pub(super) fn bag(&self, cell: Cell) -> Bag {
        let slot = match &self.sparse {
            None => Some(self.band.index_unchecked(cell) as usize),
            Some(table) => table.find(cell),
        };
        Bag(slot.map_or(EMPTY, |slot| self.words[slot].get()))
    }

    /// Whether a bag's slot is its cell's index in the band.
    pub(super) fn is_dense(&self) -> bool {
        self.sparse.is_none()
    }

    /// Maps the slot of each occupied bag to what `place` gives for its cell.
    pub(super) fn map_occupied_slots(
        &self,
        place: &mut dyn FnMut(Cell) -> usize,
    ) -> FixedMap<u32, usize> {
        let mut places = FixedMap::default();
        for &slot in self.slots[..self.row_count].iter().filter(|&&slot| slot != NO_SLOT) {
            let cell = match &self.sparse {
                None => self.band.cell_at(slot as usize),
                Some(table) => table.cell(slot as usize).expect("the slot is in use"),
            };
            if self.rows_in(Bag(self.words[slot as usize].get())).len() > 0 {
                places.entry(slot).or_insert_with(|| place(cell));
            }
        }
        places
    }

    /// The `nth` row in a bag, which must hold more than `nth` rows.
    #[inline]
    pub(super) fn nth_row(&self, Bag(word): Bag, nth: usize) -> u32 {
        if word & SHARED == 0 {
            word - 1
        } else {
            self.shared_bag_at(word & !SHARED)[nth].load(Relaxed)
        }
    }

    /// The rows in a bag, in order of id.
    #[inline]
    pub(super) fn rows_in(&self, Bag(word): Bag) -> impl ExactSizeIterator<Item = u32> {
        let shared_rows = (word & SHARED != 0).then(|| self.shared_bag_at(word & !SHARED));
        let len = shared_rows.map_or(usize::from(word != EMPTY), <[_]>::len);
        (0..len).map(move |i| {
            shared_rows.map_or_else(|| word - 1, |shared_rows| shared_rows[i].load(Relaxed))
        })
    }

    /// The slot of each row of a chunk, and a test of whether the row at an offset is alone in its
    /// bag.
    #[inline]
    pub(super) fn lone_rows(&self, chunk: usize) -> (&[u32], impl Fn(usize) -> bool) {
        let rows = chunk * CHUNK..self.row_count.min((chunk + 1) * CHUNK);
        let links = &self.links[rows.clone()];
        (&self.slots[rows], |offset| links[offset].load(Relaxed) == ALONE)
    }

    /// The slot and the rows of each shared bag that this chunk lists. `prefetch_bag` gets the slot
    /// and two rows of a bag that comes soon.
    #[inline]
    pub(super) fn shared_bags(
        &self,
        chunk: usize,
        prefetch_bag: impl Fn(usize, [usize; 2]),
    ) -> impl Iterator<Item = (usize, impl Iterator<Item = u32>)> {
        let SharedBags { starts, places, .. } = &self.shared_bags[chunk].0;
        starts.iter().zip(places).enumerate().map(move |(i, (&(slot, _), &place))| {
            if let Some(&(slot, rows)) = starts.get(i + BAGS_AHEAD) {
                prefetch_bag(slot as usize, rows.map(|row| row as usize));
            }
            (slot as usize, self.shared_bag_at(place).iter().map(|row| row.load(Relaxed)))
        })
    }
}

/// Prefetches the item of `dense` that the loop over `slots`, now at `i`, will soon need.
#[inline(always)]
pub(super) fn prefetch_ahead<T>(dense: &[T], slots: &[u32], i: usize) {
    if let Some(&slot) = slots.get(i + LOOKAHEAD) {
        prefetch(dense, slot as usize);
    }
}

/// Writes the index of each living agent's cell, and `NO_SLOT` for the other rows of the chunk.
fn locate(band: Band, rows: &Rows<'_, &Cell>, chunk: usize, indices: &mut [u32]) {
    // Without a branch, so that the loop is vectorised.
    let (cells, mut all_inside) = (rows.chunk_of::<Cell>(chunk), true);
    for (index, &cell) in indices.iter_mut().zip(cells) {
        *index = band.index_unchecked(cell);
        all_inside &= band.contains(cell);
    }
    indices[cells.len()..].fill(NO_SLOT);
    rows.dead_in_chunk(chunk).for_each(|offset| indices[offset] = NO_SLOT);
    if !all_inside {
        rows.each_in_chunk(chunk, |_, id, &cell| {
            if !band.contains(cell) {
                band.fail_outside(id, rows.kind_name(), cell);
            }
        });
    }
}

/// Puts the rows from `first` on in the bags at their `slots`, and lists in `shared_bags` each bag
/// that gets its second row. Gives the length that these rows add to the arena.
fn link(
    words: &[BagLock],
    links: &[AtomicU32],
    first: usize,
    slots: &[u32],
    shared_bags: &mut SharedBags,
) -> usize {
    let mut later_rows = 0;
    shared_bags.starts.clear();
    shared_bags.places.clear();
    for (i, (&slot, link)) in slots.iter().zip(&links[first..]).enumerate() {
        prefetch_ahead(words, slots, i);
        let Some(bag) = words.get(slot as usize) else {
            link.store(NOT_ALONE, Relaxed);
            continue;
        };
        let row = (first + i) as u32;
        match bag.push(row, link) {
            PriorRows::Zero => continue,
            // The second row makes the bag a shared one.
            PriorRows::One(earlier) => shared_bags.starts.push((slot, [earlier, row])),
            PriorRows::Several => {}
        }
        later_rows += 1;
    }
    // Each shared bag also stores its count and its first row.
    later_rows + 2 * shared_bags.starts.len()
}
