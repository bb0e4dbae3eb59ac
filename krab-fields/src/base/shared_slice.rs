//! A slice that parallel tasks write to, each at different indices.
#![expect(unsafe_code, reason = "the borrow checker cannot see who has which place")]

use std::cell::UnsafeCell;

pub(crate) struct SharedSlice<'a, T>(&'a [UnsafeCell<T>]);

// SAFETY: each value is accessed by one task only, which amounts to sending the value to that task.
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

    /// A pointer to one value. Only one task may dereference it.
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> *mut T {
        self.0[index].get()
    }
}
