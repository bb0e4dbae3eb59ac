//! An array that the tasks of a parallel round use at once, each at different indices.
#![expect(unsafe_code, reason = "the borrow checker cannot see who has which place")]

use std::ops::{Index, IndexMut};
use std::ptr::NonNull;

use krab_core::plugin::memory::prefetch_at;

/// A `Vec`, or an *alias*: a second handle on the items of one.
///
/// An alias never makes a reference to more items than it is asked for.
pub(crate) struct AliasedVec<T> {
    start: NonNull<T>,
    len: usize,
    /// `None` in an alias.
    owned: Option<Vec<T>>,
}

// SAFETY: it stands for a `Vec<T>` or, by the contract of `alias`, for references to some items.
unsafe impl<T: Send + Sync> Send for AliasedVec<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send + Sync> Sync for AliasedVec<T> {}

impl<T> Default for AliasedVec<T> {
    fn default() -> Self {
        Self { start: NonNull::dangling(), len: 0, owned: Some(Vec::new()) }
    }
}

impl<T> AliasedVec<T> {
    /// # Safety
    /// `self` is not used or dropped until the alias last touches an item, except to make more aliases. No item
    /// that one alias changes is used through another.
    pub(crate) unsafe fn alias(&self) -> Self {
        Self { start: self.start, len: self.len, owned: None }
    }

    /// An alias of a plain slice.
    ///
    /// # Safety
    /// As for [`alias`](Self::alias), with `items` in place of `self`.
    pub(crate) unsafe fn alias_of(items: &mut [T]) -> Self {
        Self { len: items.len(), start: NonNull::from(items).cast(), owned: None }
    }

    #[inline]
    pub(crate) fn is_alias(&self) -> bool {
        self.owned.is_none()
    }

    /// Changes the whole `Vec`. Panics in an alias.
    pub(crate) fn edit<R>(&mut self, change: impl FnOnce(&mut Vec<T>) -> R) -> R {
        let owned = self.owned.as_mut().expect("an alias changes single items");
        // If `change` panics, the old address must not be used.
        self.len = 0;
        let outcome = change(owned);
        (self.start, self.len) =
            (NonNull::new(owned.as_mut_ptr()).expect("a `Vec` is never at null"), owned.len());
        outcome
    }

    /// All items. Panics in an alias.
    pub(crate) fn as_mut_slice(&mut self) -> &mut [T] {
        assert!(!self.is_alias(), "an alias changes single items");
        // SAFETY: these are the items of the `Vec` that `self` owns.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        // SAFETY: the item exists, and no other handle changes it.
        (index < self.len).then(|| unsafe { self.start.add(index).as_ref() })
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        // SAFETY: the item exists, and no other handle uses it.
        (index < self.len).then(|| unsafe { self.start.add(index).as_mut() })
    }

    /// The address of an item, without making a reference to it.
    #[inline(always)]
    pub(crate) fn address(&mut self, index: usize) -> Option<*mut T> {
        (index < self.len).then(|| self.start.as_ptr().wrapping_add(index))
    }

    /// The `len` items from `first` on. Panics unless they exist.
    #[inline(always)]
    pub(crate) fn slice(&self, first: usize, len: usize) -> &[T] {
        assert!(first.checked_add(len).is_some_and(|end| end <= self.len), "the items exist");
        // SAFETY: as in `get`.
        unsafe { std::slice::from_raw_parts(self.start.add(first).as_ptr(), len) }
    }

    /// Like [`slice`](Self::slice), for changing them.
    #[inline(always)]
    pub(crate) fn slice_mut(&mut self, first: usize, len: usize) -> &mut [T] {
        assert!(first.checked_add(len).is_some_and(|end| end <= self.len), "the items exist");
        // SAFETY: as in `get_mut`.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(first).as_ptr(), len) }
    }

    /// Asks for an item to be brought into the cache. Any index is harmless.
    #[inline(always)]
    pub(crate) fn prefetch(&self, index: usize) {
        prefetch_at(self.start.as_ptr().wrapping_add(index));
    }
}

impl<T> Index<usize> for AliasedVec<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        self.get(index).expect("the item exists")
    }
}

impl<T> IndexMut<usize> for AliasedVec<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.get_mut(index).expect("the item exists")
    }
}
