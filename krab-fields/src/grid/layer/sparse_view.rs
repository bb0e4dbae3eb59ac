//! A sparse layer as the turns of a parallel round share it. The layer does not change during a batch:
//! each task keeps copies of the cells that it writes, and they are stored afterwards.
#![expect(unsafe_code, reason = "the source of a view cannot borrow the layer")]

use std::ops::{Index, IndexMut};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use krab_core::plugin::memory::FixedMap;
use krab_core::plugin::rounds::TurnLimits;
use krab_core::plugin::space::Seal;
use krab_core::{Data, Reach, Shareable};

use super::sparse::SparseLayer;
use super::view::require_round_on;
use crate::grid::geometry::{Cell, require_within_limits};

/// Like a [`LayerView`](crate::LayerView), for a [`SparseLayer`].
pub struct SparseLayerView<'t, T: Data + Default> {
    layer: &'t SparseLayer<T>,
    written: FixedMap<Cell, T>,
    limits: &'t TurnLimits<'t>,
}

impl<T: Data + Default + Clone> SparseLayerView<'_, T> {
    /// See [`SparseLayer::get`].
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<&T> {
        let stored = self.layer.get(cell)?;
        require_within_limits(Some(self.limits), cell, 0);
        Some(self.written.get(&cell).unwrap_or(stored))
    }

    /// See [`SparseLayer::get_mut`].
    #[inline]
    pub fn get_mut(&mut self, cell: Cell) -> Option<&mut T> {
        let stored = self.layer.get(cell)?;
        require_within_limits(Some(self.limits), cell, 0);
        Some(self.written.entry(cell).or_insert_with(|| stored.clone()))
    }
}

/// Panics outside the grid.
impl<T: Data + Default + Clone> Index<Cell> for SparseLayerView<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, cell: Cell) -> &T {
        self.layer.grid.check(cell);
        self.get(cell).expect("it is in the grid")
    }
}

impl<T: Data + Default + Clone> IndexMut<Cell> for SparseLayerView<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, cell: Cell) -> &mut T {
        self.layer.grid.check(cell);
        self.get_mut(cell).expect("it is in the grid")
    }
}

impl<T: Data + Default + Clone> Shareable for SparseLayer<T> {
    type View<'t> = SparseLayerView<'t, T>;
    const SEAL: Seal = Seal;
    type Source = AtomicPtr<Self>;
    type Changes = FixedMap<Cell, T>;

    fn share(&mut self, reach: Option<&Reach>) -> AtomicPtr<Self> {
        require_round_on::<T>(self.grid, reach);
        AtomicPtr::new(self)
    }

    unsafe fn view<'t>(
        source: &'t AtomicPtr<Self>,
        limits: &'t TurnLimits<'t>,
    ) -> SparseLayerView<'t, T> {
        // SAFETY: the caller vouches that the layer stays as it is, and views only read it.
        let layer = unsafe { &*source.load(Relaxed) };
        SparseLayerView { layer, written: FixedMap::default(), limits }
    }

    fn finish(view: SparseLayerView<'_, T>) -> FixedMap<Cell, T> {
        view.written
    }

    fn apply(&mut self, written: FixedMap<Cell, T>) {
        written.into_iter().for_each(|(cell, value)| self[cell] = value);
    }
}
