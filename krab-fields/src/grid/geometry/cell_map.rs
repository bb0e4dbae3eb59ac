//! A value for each cell, kept by one thread: in an array, or in a table if few cells are in use.

use krab_core::plugin::memory::{FixedMap, Memory};

use super::{Cell, Grid};

/// A cell that is not in use has the default `T`.
#[derive(Default)]
pub(crate) struct CellMap<T> {
    /// Empty until there are enough agents for a dense array.
    dense: Vec<T>,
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
            self.dense.fill(T::default());
        } else if grid.should_be_dense(agents, size_of::<T>()) {
            self.dense =
                vec![T::default(); grid.reserve_cells(memory, size_of::<T>(), "a bag grid")];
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
