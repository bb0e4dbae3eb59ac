//! A sorted list on the heap, in which n changes take n log n time however long the list is.
//!
//! Readers need a slice, and changing a long slice moves most of it. So when many changes follow each other without a
//! read, they are kept in a tree beside the slice. The next read merges them.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::AgentId;

/// Moving this many items is about as quick as a change to a tree.
pub(super) const MAX_SHORT_LEN: usize = 1024;

/// The changes after a read that are made in place. Together they cost more than a merge, so a model that reads
/// between its changes loses little by merges.
const CHANGES_IN_PLACE: u32 = 32;

/// An item of a list that is sorted by key, and has each key once.
pub(super) trait ListItem: Clone + Send + Sync {
    fn key(&self) -> u64;
}

impl ListItem for AgentId {
    #[inline(always)]
    fn key(&self) -> u64 {
        self.get()
    }
}

/// The index of `key` among `items`, or the index at which to insert it.
#[inline]
pub(super) fn search<T: ListItem>(items: &[T], key: u64) -> Result<usize, usize> {
    items.binary_search_by_key(&key, T::key)
}

pub(super) enum SortedList<T> {
    Short(Vec<T>),
    Long(Box<LongList<T>>),
}

pub(super) struct LongList<T> {
    items: Vec<T>,
    /// The new item of each key that has changed; `None` if it was removed.
    changes: BTreeMap<u64, Option<T>>,
    len: usize,
    /// The `items` with their `changes`, if a reader has asked for them.
    merged: OnceLock<Vec<T>>,
    changes_since_read: AtomicU32,
}

/// A list that can be read, wherever it is stored.
pub(super) enum ListRef<'a, T> {
    Slice(&'a [T]),
    Long(&'a LongList<T>),
}

impl<'a, T: ListItem> ListRef<'a, T> {
    pub(super) const EMPTY: Self = Self::Slice(&[]);

    #[inline(always)]
    pub(super) fn as_slice(&self) -> &'a [T] {
        match *self {
            Self::Slice(items) => items,
            Self::Long(list) => list.as_slice(),
        }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        match *self {
            Self::Slice(items) => items.len(),
            Self::Long(list) => list.len,
        }
    }

    #[inline]
    pub(super) fn find(&self, key: u64) -> Option<&'a T> {
        match *self {
            Self::Slice(items) => search(items, key).ok().map(|place| &items[place]),
            Self::Long(list) => list.find(key),
        }
    }
}

impl<T> Default for SortedList<T> {
    fn default() -> Self {
        Self::Short(Vec::new())
    }
}

impl<T: ListItem> SortedList<T> {
    #[inline(always)]
    pub(super) fn get(&self) -> ListRef<'_, T> {
        match self {
            Self::Short(items) => ListRef::Slice(items),
            Self::Long(list) => ListRef::Long(list),
        }
    }

    /// The items, with all changes merged. The caller must leave them sorted.
    #[inline]
    pub(super) fn as_mut_vec(&mut self) -> &mut Vec<T> {
        if let Self::Long(list) = self {
            list.apply_changes();
            *self = Self::Short(std::mem::take(&mut list.items));
        }
        let Self::Short(items) = self else { unreachable!("it was made short") };
        items
    }

    /// Gives `key` a `new` item or, for `None`, removes it. Gives the old item.
    #[inline]
    pub(super) fn set(&mut self, key: u64, new: Option<T>) -> Option<T> {
        match self {
            Self::Short(items) if items.len() <= MAX_SHORT_LEN => set_in_place(items, key, new),
            _ => self.set_in_long(key, new),
        }
    }

    #[inline(never)]
    fn set_in_long(&mut self, key: u64, new: Option<T>) -> Option<T> {
        match self {
            Self::Short(items) => {
                let (changes, merged, changes_since_read) = Default::default();
                let (len, items) = (items.len(), std::mem::take(items));
                *self = Self::Long(Box::new(LongList {
                    items,
                    changes,
                    len,
                    merged,
                    changes_since_read,
                }));
                self.set_in_long(key, new)
            }
            Self::Long(list) => {
                let old = list.set(key, new);
                if list.len < MAX_SHORT_LEN / 2 {
                    self.as_mut_vec().shrink_to(MAX_SHORT_LEN);
                }
                old
            }
        }
    }
}

#[inline]
fn set_in_place<T: ListItem>(items: &mut Vec<T>, key: u64, new: Option<T>) -> Option<T> {
    match (search(items, key), new) {
        (Ok(place), Some(new)) => return Some(std::mem::replace(&mut items[place], new)),
        (Ok(place), None) => return Some(items.remove(place)),
        (Err(place), Some(new)) => items.insert(place, new),
        (Err(_), None) => {}
    }
    None
}

impl<T: ListItem> LongList<T> {
    #[inline(never)]
    fn as_slice(&self) -> &[T] {
        // Many threads may read at once, and only the first needs to write.
        if self.changes_since_read.load(Relaxed) > 0 {
            self.changes_since_read.store(0, Relaxed);
        }
        if self.changes.is_empty() { &self.items } else { self.merged.get_or_init(|| self.merge()) }
    }

    fn find(&self, key: u64) -> Option<&T> {
        self.changes.get(&key).map_or_else(|| ListRef::Slice(&self.items).find(key), Option::as_ref)
    }

    fn set(&mut self, key: u64, new: Option<T>) -> Option<T> {
        if self.merged.get().is_some() || self.changes.len() > self.items.len() {
            self.apply_changes();
        }
        let (is_new, earlier_changes) = (new.is_some(), self.changes_since_read.get_mut());
        let old = if *earlier_changes < CHANGES_IN_PLACE && self.changes.is_empty() {
            *earlier_changes += 1;
            set_in_place(&mut self.items, key, new)
        } else {
            let changed = self.changes.insert(key, new);
            changed.unwrap_or_else(|| ListRef::Slice(&self.items).find(key).cloned())
        };
        self.len = self.len + usize::from(is_new) - usize::from(old.is_some());
        old
    }

    fn apply_changes(&mut self) {
        if !self.changes.is_empty() {
            self.items = self.merged.take().unwrap_or_else(|| self.merge());
            self.changes.clear();
        }
    }

    fn merge(&self) -> Vec<T> {
        let (mut merged, mut rest) = (Vec::with_capacity(self.len), &self.items[..]);
        for (&key, new) in &self.changes {
            let (Ok(before) | Err(before)) = search(rest, key);
            merged.extend_from_slice(&rest[..before]);
            merged.extend(new.clone());
            rest =
                &rest[before + usize::from(rest.get(before).is_some_and(|old| old.key() == key))..];
        }
        merged.extend_from_slice(rest);
        merged
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use krab_core::plugin::random::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn a_list_behaves_as_a_set_while_it_grows_long_and_shrinks() {
        let (mut rng, mut list, mut set) =
            (stream(0, "lists", 0), SortedList::default(), BTreeSet::new());
        let mut deferred_reads = 0;
        for (share_added, read_chance) in
            [(0.9, 0.001), (0.5, 0.2), (0.6, 0.01), (0.5, 0.0), (0.0, 0.001)]
        {
            for _ in 0..12_000 {
                let id = AgentId::new(rng.random_range(0..3000));
                let is_added = rng.random_bool(share_added);
                let was_there = if is_added { !set.insert(id) } else { set.remove(&id) };
                assert_eq!(list.set(id.get(), is_added.then_some(id)), was_there.then_some(id));
                assert_eq!(
                    (list.get().len(), list.get().find(id.get())),
                    (set.len(), set.get(&id))
                );
                if rng.random_bool(read_chance) {
                    deferred_reads += usize::from(
                        matches!(&list, SortedList::Long(long) if !long.changes.is_empty()),
                    );
                    assert!(list.get().as_slice().iter().eq(&set));
                }
            }
        }
        assert!(deferred_reads > 50 && matches!(list, SortedList::Short(_)));
    }
}
