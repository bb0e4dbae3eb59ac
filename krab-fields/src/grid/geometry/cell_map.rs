//! A value for each cell of a scene's index: in an array, or in a table if few cells are in use.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the array")]

use krab_core::plugin::memory::{FixedMap, Memory};

use super::{Cell, Grid, Segment};
use crate::base::AliasedVec;

/// A cell that is not in use has the default `T`.
#[derive(Default)]
pub(crate) struct CellMap<T> {
    /// Empty until there are enough agents for a dense array.
    dense: AliasedVec<T>,
    sparse: FixedMap<Cell, T>,
}

impl<T: Copy + Default + PartialEq> CellMap<T> {
    /// Empties the map, and prepares it for about `agents`. In the array, only the cells `in_use`
    /// need clearing.
    pub(crate) fn clear(
        &mut self,
        grid: Grid,
        agents: usize,
        in_use: impl Iterator<Item = Cell>,
        memory: &Memory,
    ) {
        self.sparse.clear();
        if self.dense.len() > 16 * in_use.size_hint().0 {
            in_use.filter_map(|cell| grid.index(cell)).for_each(|i| self.dense[i] = T::default());
        } else if !self.dense.is_empty() {
            self.dense.as_mut_slice().fill(T::default());
        } else if grid.should_be_dense(agents, size_of::<T>()) {
            let cells = grid.reserve_cells(memory, size_of::<T>(), "a bag grid");
            self.dense.edit(|dense| *dense = vec![T::default(); cells]);
        }
    }

    /// Whether the values are in the array. Only then can tasks share them.
    pub(crate) fn is_dense(&self) -> bool {
        !self.dense.is_empty()
    }

    /// # Safety
    /// The map is dense, and cells are used as [`AliasedVec::alias`] requires.
    pub(crate) unsafe fn alias(&self) -> Self {
        // SAFETY: passed on to the caller.
        Self { dense: unsafe { self.dense.alias() }, sparse: FixedMap::default() }
    }

    #[inline]
    pub(crate) fn prefetch(&self, grid: Grid, cell: Cell) {
        self.dense.prefetch(grid.index_unchecked(cell) as usize);
    }

    /// The values of a segment of the grid, which must be a single cell unless the map is dense.
    #[inline(always)]
    pub(crate) fn slice<'a>(&'a self, grid: Grid, segment: Segment, default: &'a T) -> &'a [T] {
        if self.is_dense() {
            self.dense.slice(grid.index_unchecked(segment.first) as usize, segment.len)
        } else {
            std::slice::from_ref(self.sparse.get(&segment.first).unwrap_or(default))
        }
    }

    /// # Panics
    /// If the cell is outside the grid.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn get(&self, grid: Grid, cell: Cell) -> T {
        grid.check(cell);
        match self.dense.get(grid.index_unchecked(cell) as usize) {
            Some(&value) => value,
            None => self.get_sparse(cell),
        }
    }

    #[inline(never)]
    fn get_sparse(&self, cell: Cell) -> T {
        self.sparse.get(&cell).copied().unwrap_or_default()
    }

    /// The cell must be in the grid.
    #[inline(always)]
    pub(crate) fn set(&mut self, grid: Grid, cell: Cell, value: T) {
        match self.dense.get_mut(grid.index_unchecked(cell) as usize) {
            Some(slot) => *slot = value,
            None => self.set_sparse(cell, value),
        }
    }

    #[inline(never)]
    fn set_sparse(&mut self, cell: Cell, value: T) {
        if value == T::default() {
            self.sparse.remove(&cell)
        } else {
            self.sparse.insert(cell, value)
        };
    }
}
