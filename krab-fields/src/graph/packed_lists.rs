//! Lists numbered from 0, packed side by side in slots of equal size. A list's address follows from its
//! number, so reaching it takes one read from memory. A list that outgrows its slot *spills* to the heap.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the lists")]

use krab_core::plugin::memory::{prefetch, reserve_prefaulted, resize_in_parallel};
use krab_core::plugin::tasks::{CHUNK, each_task};
use rayon::prelude::*;

use super::sorted_list::{ListItem, ListRef, SortedList, search};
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
    /// 0 until [`lengthen_slots`](Self::lengthen_slots) is called, and so every list spills.
    slot_len: usize,
    /// Empty for each list that is in its slot.
    spilled: AliasedVec<SortedList<T>>,
}

impl<T> Default for PackedLists<T> {
    fn default() -> Self {
        let (lens, items, spilled) = Default::default();
        Self { lens, items, first_item: 0, slot_len: 0, spilled }
    }
}

impl<T: ListItem> PackedLists<T> {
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
            spilled.resize_with(len, SortedList::default);
        });
        self.lens.edit(|lens| lens.resize(len, 0));
    }

    /// The length of a slot for a list's share of `item_count` items; `None` if the slots are nearly that long already.
    /// Items that own memory get no slots, as leftovers would keep that memory.
    pub(super) fn better_slot_len(&self, item_count: usize) -> Option<usize> {
        // If lengths are random, about one list in thirty is longer than this.
        let mean = item_count as f64 / self.len() as f64;
        let slot_len = (mean + 2.0 * mean.sqrt()) as usize;
        let is_worth_it = !std::mem::needs_drop::<T>()
            && (2..=MAX_SLOT_LEN).contains(&slot_len)
            && 2 * slot_len > 3 * self.slot_len;
        is_worth_it.then_some(slot_len)
    }

    /// Moves the lists to longer slots. `filler` is any item.
    pub(super) fn lengthen_slots(&mut self, slot_len: usize, filler: T) {
        let mut items = Vec::new();
        resize_in_parallel(&mut items, self.len() * slot_len + CACHE_LINE, filler);
        let first_item = Some(items.as_ptr().align_offset(CACHE_LINE))
            .filter(|&offset| offset < CACHE_LINE)
            .unwrap_or(0);

        let tasks = (self.chunks_mut(CHUNK), items[first_item..].par_chunks_mut(CHUNK * slot_len));
        each_task("link", tasks, |_, (chunk, slots)| {
            for (old, slot) in chunk.into_lists().zip(slots.chunks_mut(slot_len)) {
                match old.len_in_slot() {
                    Some(len) => slot[..len].swap_with_slice(&mut old.slot[..len]),
                    None => ListMut { slot, ..old }.unspill(),
                }
            }
        });
        self.items.edit(|old| *old = items);
        (self.first_item, self.slot_len) = (first_item, slot_len);
    }

    #[inline(always)]
    pub(super) fn get(&self, list: usize) -> Option<ListRef<'_, T>> {
        Some(match *self.lens.get(list)? {
            SPILLED => self.spilled[list].get(),
            len => {
                ListRef::Slice(self.items.slice(self.first_item + list * self.slot_len, len.into()))
            }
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
        if self.lens.get(list) == Some(&SPILLED)
            && let ListRef::Slice(items) = self.spilled[list].get()
        {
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
    spilled: &'a mut [SortedList<T>],
}

impl<'a, T> Chunk<'a, T> {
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
    /// `None` for a list that has no slot.
    len: Option<&'a mut u8>,
    slot: &'a mut [T],
    spilled: &'a mut SortedList<T>,
}

impl<'a, T> From<&'a mut SortedList<T>> for ListMut<'a, T> {
    #[inline]
    fn from(spilled: &'a mut SortedList<T>) -> Self {
        Self { len: None, slot: &mut [], spilled }
    }
}

impl<'a, T: ListItem> ListMut<'a, T> {
    /// Its length, if it is in its slot.
    #[inline(always)]
    fn len_in_slot(&self) -> Option<usize> {
        self.len.as_deref().filter(|&&len| len != SPILLED).map(|&len| len.into())
    }

    #[inline(always)]
    fn set_len(&mut self, len: u8) {
        self.len.iter_mut().for_each(|stored| **stored = len);
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len_in_slot().unwrap_or_else(|| self.spilled.get().len())
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn into_slice(self) -> &'a mut [T] {
        match self.len_in_slot() {
            Some(len) => &mut self.slot[..len],
            None => self.spilled.as_mut_vec(),
        }
    }

    /// Adds an item, or replaces the one with its key and gives that.
    #[inline]
    pub(super) fn insert(&mut self, item: T) -> Option<T> {
        let Some(len) = self.len_in_slot().filter(|&len| len < self.slot.len()) else {
            return self.spill(1).set(item.key(), Some(item));
        };
        match search(&self.slot[..len], item.key()) {
            Ok(place) => Some(std::mem::replace(&mut self.slot[place], item)),
            Err(place) => {
                self.slot[place..=len]
                    .iter_mut()
                    .fold(item, |item, next| std::mem::replace(next, item));
                self.set_len(len as u8 + 1);
                None
            }
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, key: u64) -> Option<T> {
        let Some(len) = self.len_in_slot() else {
            return self.spilled.set(key, None).inspect(|_| self.unspill());
        };
        let place = search(&self.slot[..len], key).ok()?;
        self.set_len(len as u8 - 1);
        let leftover = self.slot[place].clone();
        Some(
            self.slot[place..len]
                .iter_mut()
                .rfold(leftover, |item, next| std::mem::replace(next, item)),
        )
    }

    /// Like [`insert`](Self::insert) for each of `items` in turn.
    #[inline]
    pub(super) fn insert_all(&mut self, items: impl ExactSizeIterator<Item = T>) {
        match self.len_in_slot().filter(|len| len + items.len() <= self.slot.len()) {
            Some(len) => {
                let all = &mut self.slot[..len + items.len()];
                all[len..].iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
                let len = sort_keeping_the_last(all);
                self.set_len(len as u8);
            }
            None => {
                let all = self.spill(items.len()).as_mut_vec();
                all.extend(items);
                let len = sort_keeping_the_last(all);
                all.truncate(len);
            }
        }
    }

    /// Empties the list, and gives its items.
    pub(super) fn take(&mut self) -> Vec<T> {
        let items = std::mem::take(self.spill(0).as_mut_vec());
        self.set_len(0);
        items
    }

    /// Replaces the items by those of `list`.
    pub(super) fn assign(&mut self, list: SortedList<T>) {
        *self.spilled = list;
        self.set_len(SPILLED);
        self.unspill();
    }

    /// Moves the list to the heap if it is not there, with room for `more` items.
    #[inline(never)]
    fn spill(&mut self, more: usize) -> &mut SortedList<T> {
        if let Some(len) = self.len_in_slot() {
            let items = self.spilled.as_mut_vec();
            items.reserve(len + more);
            items.extend_from_slice(&self.slot[..len]);
            self.set_len(SPILLED);
        }
        self.spilled
    }

    /// Frees the heap's memory if the list fits its slot again. The margin keeps it from moving at each change.
    fn unspill(&mut self) {
        let len = self.spilled.get().len();
        if len == 0 || len + 2 <= self.slot.len() {
            self.slot[..len].swap_with_slice(std::mem::take(self.spilled).as_mut_vec());
            self.set_len(len as u8);
        }
    }
}

/// Sorts `items` by key, moves the last of each key to the front, and gives the number of those.
#[inline]
fn sort_keeping_the_last<T: ListItem>(items: &mut [T]) -> usize {
    items.sort_by_key(T::key);
    if items.is_sorted_by(|a, b| a.key() < b.key()) {
        return items.len();
    }
    let mut kept = 0;
    for place in 0..items.len() {
        if items.get(place + 1).is_none_or(|next| next.key() != items[place].key()) {
            items.swap(kept, place);
            kept += 1;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use krab_core::AgentId;
    use krab_core::plugin::random::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn lists_behave_as_maps_in_and_out_of_their_slots() {
        let (mut rng, mut packed) =
            (stream(0, "lists", 0), PackedLists::<(AgentId, u32)>::default());
        let mut plain = vec![BTreeMap::new(); 5];
        packed.grow(plain.len());
        for step in 0..20_000 {
            match step {
                1000 => packed.lengthen_slots(8, Default::default()),
                5000 => {
                    plain.resize(9, BTreeMap::new());
                    packed.grow(plain.len());
                }
                15_000 => packed.lengthen_slots(16, Default::default()),
                _ => {}
            }
            let nth = rng.random_range(0..plain.len());
            let (mut ours, theirs) = (packed.get_mut(nth).unwrap(), &mut plain[nth]);
            let ids = [(); 5].map(|()| AgentId::new(rng.random_range(0..24)));
            match rng.random_range(0..100) {
                0..2 => assert!(ours.take().into_iter().eq(std::mem::take(theirs))),
                2..6 => {
                    ours.insert_all(ids.into_iter().zip(step..step + 5));
                    theirs.extend(ids.into_iter().zip(step..));
                }
                6..60 => assert_eq!(ours.remove(ids[0].get()), theirs.remove_entry(&ids[0])),
                _ => assert_eq!(
                    ours.insert((ids[0], step)).map(|old| old.1),
                    theirs.insert(ids[0], step)
                ),
            }
            for (nth, map) in plain.iter().enumerate() {
                assert!(
                    packed.get(nth).unwrap().as_slice().iter().copied().eq(map.clone()),
                    "at step {step}"
                );
            }
        }
    }
}
