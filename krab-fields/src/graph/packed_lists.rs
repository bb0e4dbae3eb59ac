//! Lists numbered from 0, packed side by side in slots of equal size. A list's address follows from its
//! number, so reaching it takes one read from memory. A list that outgrows its slot *spills* to the heap.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the lists")]

use std::ops::{Deref, DerefMut};

use krab_core::plugin::memory::{prefetch, reserve_prefaulted};
use rayon::prelude::*;

use crate::base::AliasedVec;

/// In place of a length: the list is on the heap.
const SPILLED: u8 = u8::MAX;
/// Longer lists gain little from slots.
const MAX_SLOT_LEN: usize = 64;
const CACHE_LINE: usize = 64;

pub(super) struct PackedLists<T> {
    /// The length of each list, or [`SPILLED`].
    lens: AliasedVec<u8>,
    /// The slots. What lies beyond a list's length is a leftover.
    items: AliasedVec<T>,
    /// Where the first slot starts among the items, so that it starts a cache line.
    first_item: usize,
    /// 0 until [`make_slots`](Self::make_slots) is called, and so every list spills.
    slot_len: usize,
    /// Empty for each list that is in its slot.
    spilled: AliasedVec<Vec<T>>,
}

impl<T> Default for PackedLists<T> {
    fn default() -> Self {
        let (lens, items, spilled) = Default::default();
        Self { lens, items, first_item: 0, slot_len: 0, spilled }
    }
}

impl<T: Clone + Send + Sync> PackedLists<T> {
    /// How many lists there are.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.lens.len()
    }

    /// Adds empty lists, up to `len` in all.
    pub(super) fn grow(&mut self, len: usize) {
        if self.slot_len > 0 {
            self.items.edit(|items| {
                items.resize(self.first_item + len * self.slot_len, items[0].clone())
            });
        }
        self.spilled.edit(|spilled| {
            reserve_prefaulted(spilled, len);
            spilled.resize_with(len, Vec::new);
        });
        self.lens.edit(|lens| lens.resize(len, 0));
    }

    /// Gives each list a slot for its share of `item_count` items, unless there are slots already. `filler` is
    /// any item. Items that own memory get no slots, as leftovers would keep that memory.
    pub(super) fn make_slots(&mut self, item_count: usize, filler: &T) {
        // If lengths are random, about one list in thirty is longer than this.
        let mean = item_count as f64 / self.len().max(1) as f64;
        let slot_len = (mean + 2.0 * mean.sqrt()) as usize;
        if self.slot_len > 0
            || std::mem::needs_drop::<T>()
            || !(2..=MAX_SLOT_LEN).contains(&slot_len)
        {
            return;
        }
        let len = self.len() * slot_len + CACHE_LINE;
        self.first_item = self.items.edit(|items| {
            reserve_prefaulted(items, len);
            items.par_extend(rayon::iter::repeat_n(filler.clone(), len));
            Some(items.as_ptr().align_offset(CACHE_LINE))
                .filter(|&offset| offset < CACHE_LINE)
                .unwrap_or(0)
        });
        self.slot_len = slot_len;
    }

    #[inline(always)]
    pub(super) fn get(&self, list: usize) -> Option<&[T]> {
        Some(match *self.lens.get(list)? {
            SPILLED => &self.spilled[list],
            len => self.items.slice(self.first_item + list * self.slot_len, len.into()),
        })
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, list: usize) -> Option<ListMut<'_, T>> {
        let len = self.lens.get_mut(list)?;
        let slot = self.items.slice_mut(self.first_item + list * self.slot_len, self.slot_len);
        Some(ListMut { len: Some(len), slot, spilled: &mut self.spilled[list] })
    }

    /// All lists, in chunks of `chunk_len`.
    pub(super) fn chunks_mut(&mut self, chunk_len: usize) -> Vec<Chunk<'_, T>> {
        let (slot_len, mut items) =
            (self.slot_len, &mut self.items.as_mut_slice()[self.first_item..]);
        let chunks = self
            .lens
            .as_mut_slice()
            .chunks_mut(chunk_len)
            .zip(self.spilled.as_mut_slice().chunks_mut(chunk_len));
        chunks
            .map(|(lens, spilled)| {
                let items =
                    items.split_off_mut(..lens.len() * slot_len).expect("each list has a slot");
                Chunk { lens, items, slot_len, spilled }
            })
            .collect()
    }

    /// Asks for a list's length and slot to be brought into the cache. It reads nothing.
    #[inline]
    pub(super) fn prefetch_slot(&self, list: usize) {
        self.lens.prefetch(list);
        if self.slot_len == 0 {
            return self.spilled.prefetch(list);
        }
        let first = self.first_item.wrapping_add(list.wrapping_mul(self.slot_len));
        self.items.prefetch(first);
        self.items.prefetch(first.wrapping_add(self.slot_len / 2));
    }

    /// Some time after [`prefetch_slot`](Self::prefetch_slot), asks for the items of a list that has spilled.
    #[inline]
    pub(super) fn prefetch_spilled(&self, list: usize) {
        if self.lens.get(list) == Some(&SPILLED) {
            let items = &self.spilled[list];
            [0, items.len() / 2].into_iter().for_each(|place| prefetch(items, place));
        }
    }

    /// # Safety
    /// Lists are used as [`AliasedVec::alias`] requires of items.
    pub(super) unsafe fn alias(&self) -> Self {
        // SAFETY: no two lists share an item of these arrays.
        unsafe {
            Self {
                lens: self.lens.alias(),
                items: self.items.alias(),
                spilled: self.spilled.alias(),
                ..*self
            }
        }
    }
}

/// Some consecutive lists.
pub(super) struct Chunk<'a, T> {
    lens: &'a mut [u8],
    items: &'a mut [T],
    slot_len: usize,
    spilled: &'a mut [Vec<T>],
}

impl<'a, T: Clone> Chunk<'a, T> {
    pub(super) fn into_lists(self) -> impl Iterator<Item = ListMut<'a, T>> {
        let Self { lens, mut items, slot_len, spilled } = self;
        lens.iter_mut().zip(spilled).map(move |(len, spilled)| ListMut {
            len: Some(len),
            slot: items.split_off_mut(..slot_len).expect("each list has a slot"),
            spilled,
        })
    }
}

/// A list that can be changed, wherever it is stored.
pub(super) struct ListMut<'a, T> {
    /// `None` for a plain `Vec`.
    len: Option<&'a mut u8>,
    slot: &'a mut [T],
    spilled: &'a mut Vec<T>,
}

impl<'a, T> From<&'a mut Vec<T>> for ListMut<'a, T> {
    #[inline]
    fn from(spilled: &'a mut Vec<T>) -> Self {
        Self { len: None, slot: &mut [], spilled }
    }
}

impl<'a, T> ListMut<'a, T> {
    /// Its length, if it is in its slot.
    #[inline(always)]
    fn len_in_slot(&self) -> Option<usize> {
        self.len.as_deref().filter(|&&len| len != SPILLED).map(|&len| len.into())
    }

    #[inline(always)]
    fn set_len(&mut self, len: u8) {
        self.len.iter_mut().for_each(|stored| **stored = len);
    }

    pub(super) fn into_slice(self) -> &'a mut [T] {
        match self.len_in_slot() {
            Some(len) => &mut self.slot[..len],
            None => self.spilled,
        }
    }
}

impl<T: Clone> ListMut<'_, T> {
    #[inline]
    pub(super) fn insert(&mut self, place: usize, item: T) {
        let Some(len) = self.len_in_slot().filter(|&len| len < self.slot.len()) else {
            return self.spill(1).insert(place, item);
        };
        self.slot[place..=len].iter_mut().fold(item, |item, next| std::mem::replace(next, item));
        self.set_len(len as u8 + 1);
    }

    #[inline]
    pub(super) fn push(&mut self, item: T) {
        match self.len_in_slot().filter(|&len| len < self.slot.len()) {
            Some(len) => {
                self.slot[len] = item;
                self.set_len(len as u8 + 1);
            }
            None => self.spill(1).push(item),
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, place: usize) -> T {
        let Some(len) = self.len_in_slot() else {
            let item = self.spilled.remove(place);
            self.unspill();
            return item;
        };
        self.set_len(len as u8 - 1);
        let leftover = self.slot[place].clone();
        self.slot[place..len].iter_mut().rfold(leftover, |item, next| std::mem::replace(next, item))
    }

    /// Keeps the items that `keep` holds for. It gets each item, and the last one that was kept.
    pub(super) fn retain(&mut self, mut keep: impl FnMut(&T, Option<&T>) -> bool) {
        let (items, mut kept) = (&mut **self, 0);
        for place in 0..items.len() {
            if keep(&items[place], items[..kept].last()) {
                items.swap(kept, place);
                kept += 1;
            }
        }
        if self.len_in_slot().is_some() {
            return self.set_len(kept as u8);
        }
        self.spilled.truncate(kept);
        self.unspill();
    }

    /// Makes room for `more` items.
    pub(super) fn reserve(&mut self, more: usize) {
        if self.len() + more > self.slot.len() {
            self.spill(more).reserve_exact(more);
        }
    }

    /// Empties the list, and gives its items.
    pub(super) fn take(&mut self) -> Vec<T> {
        let items = std::mem::take(self.spill(0));
        self.set_len(0);
        items
    }

    /// Moves the list to the heap if it is not there, with room for `more` items.
    #[inline(never)]
    fn spill(&mut self, more: usize) -> &mut Vec<T> {
        if let Some(len) = self.len_in_slot() {
            self.spilled.reserve(len + more);
            self.spilled.extend_from_slice(&self.slot[..len]);
            self.set_len(SPILLED);
        }
        self.spilled
    }

    /// Frees the heap's memory if the list fits its slot again. The margin keeps it from moving at each change.
    fn unspill(&mut self) {
        let len = self.spilled.len();
        if len == 0 || len + 2 <= self.slot.len() {
            self.slot[..len].swap_with_slice(&mut std::mem::take(self.spilled));
            self.set_len(len as u8);
        }
    }
}

impl<T> Deref for ListMut<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self.len_in_slot() {
            Some(len) => &self.slot[..len],
            None => self.spilled,
        }
    }
}

impl<T> DerefMut for ListMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self.len_in_slot() {
            Some(len) => &mut self.slot[..len],
            None => self.spilled,
        }
    }
}

#[cfg(test)]
mod tests {
    use krab_core::plugin::random::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn lists_behave_as_vectors_in_and_out_of_their_slots() {
        let (mut rng, mut packed) = (stream(0, "lists", 0), PackedLists::<u32>::default());
        let mut plain = vec![Vec::new(); 5];
        packed.grow(plain.len());
        for step in 0..20_000 {
            match step {
                1000 => packed.make_slots(20, &0),
                5000 => {
                    plain.resize(9, Vec::new());
                    packed.grow(plain.len());
                }
                _ => {}
            }
            let nth = rng.random_range(0..plain.len());
            let (mut ours, theirs) = (packed.get_mut(nth).unwrap(), &mut plain[nth]);
            let place = rng.random_range(0..=theirs.len());
            match rng.random_range(0..100) {
                0 => assert_eq!(ours.take(), std::mem::take(theirs)),
                1..4 => {
                    ours.retain(|item, _| item % 3 > 0);
                    theirs.retain(|item| item % 3 > 0);
                }
                4..6 => ours.reserve(place),
                6..50 if place < theirs.len() => {
                    assert_eq!(ours.remove(place), theirs.remove(place))
                }
                _ => {
                    ours.insert(place, step);
                    theirs.insert(place, step);
                }
            }
            assert!(
                (0..plain.len()).all(|nth| packed.get(nth) == Some(&plain[nth])),
                "at step {step}"
            );
        }
    }
}
