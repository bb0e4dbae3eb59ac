//! A slice that tasks change at once, each in places of its own.
#![expect(unsafe_code, reason = "the borrow checker cannot see who has which place")]

use std::cell::UnsafeCell;

pub(crate) struct SharedSlice<'a, T>(&'a [UnsafeCell<T>]);

// SAFETY: a value is reached by one task only, which amounts to sending it there.
unsafe impl<T: Send> Sync for SharedSlice<'_, T> {}

impl<'a, T> SharedSlice<'a, T> {
    pub(crate) fn new(values: &'a mut [T]) -> Self {
        // SAFETY: a cell has the layout of its content, and the borrow is exclusive.
        Self(unsafe { &*(std::ptr::from_mut(values) as *const [UnsafeCell<T>]) })
    }

    /// For prefetching.
    #[inline(always)]
    pub(crate) fn cells(&self) -> &[UnsafeCell<T>] {
        self.0
    }

    /// The place of one value, which only one task may follow.
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> *mut T {
        self.0[index].get()
    }
}
