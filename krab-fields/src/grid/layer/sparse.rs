//! Sparse layers: values in a few cells of a vast grid.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use krab_core::plugin::memory::{FixedMap, Reservation};
use krab_core::plugin::space::{Context, context, declare_state};
use krab_core::plugin::tasks::{
    Binned, CHUNK, Gathered, histogram_from, in_parallel, quantiles_from, sum_tasks,
};
use krab_core::{
    Agents, Amount, Bins, Builder, Data, Fetch, Histogram, Kind, Me, Number, Quantiles, Summable,
};
use rayon::prelude::*;

use super::deposit::{DepositLists, Deposits, add_up};
use super::diffusion::{decay, flushed, share_per_neighbour};
use super::{CELLS_PER_TASK, Patch, add_terms};
use crate::base::Real;
use crate::grid::bags::BagGrid;
use crate::grid::geometry::{Cell, Grid, Neighbourhood};

/// A [`Layer`](crate::Layer) that stores only the cells that have been written. All others show
/// the default `T`, cost nothing, and are left out of passes and sums.
///
/// Declare it with [`Fields::sparse_layer`](crate::Fields::sparse_layer), and use it as
/// `Res<SparseLayer<T>>` or `ResMut<SparseLayer<T>>`.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Data, Default)]
/// struct Gold(u32);
///
/// let mut sim = Model::new("desert", |sim, _: &NoParams| {
///     sim.grid(Edges::Bounded).sparse_layer::<Gold>("gold");
///     sim.setup("bury", |mut gold: ResMut<SparseLayer<Gold>>| gold[Cell::new(999_999, 5)].0 += 3);
/// })
/// .dim(1_000_000)
/// .build()?;
/// let look = |gold: Res<SparseLayer<Gold>>| (gold.len(), gold.sum(|g| g.0), gold[Cell::new(0, 0)].0);
/// assert_eq!(sim.inspect(look)?, (1, 3, 0));
/// # Ok::<(), krab::Error>(())
/// ```
#[derive(bevy_ecs::resource::Resource)]
pub struct SparseLayer<T: Data + Default> {
    pub(super) grid: Grid,
    context: Arc<Context>,
    /// Where each stored cell is in `cells` and `values`, whose order must not affect results.
    indices: FixedMap<Cell, usize>,
    pub(super) cells: Vec<Cell>,
    pub(super) values: Vec<T>,
    default: T,
    reservation: Reservation,
}

pub(crate) fn declare_sparse<T: Data + Default>(builder: &mut Builder, name: &str, grid: Grid) {
    let (indices, cells, values, default, reservation) = Default::default();
    let layer = SparseLayer::<T> {
        grid,
        context: context(builder),
        indices,
        cells,
        values,
        default,
        reservation,
    };
    declare_state(builder, name, layer);
}

impl<T: Data + Default> SparseLayer<T> {
    /// The value in `cell`; `None` outside the grid.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<&T> {
        let stored = self.indices.get(&cell).map(|&index| &self.values[index]);
        stored.or(self.grid.contains(cell).then_some(&self.default))
    }

    /// Like [`get`](Self::get), for changing it. The cell is stored from now on.
    #[inline]
    pub fn get_mut(&mut self, cell: Cell) -> Option<&mut T> {
        self.grid.contains(cell).then(|| &mut self[cell])
    }

    /// Stops storing `cell`, and gives its value if it was stored.
    pub fn remove(&mut self, cell: Cell) -> Option<T> {
        let index = self.indices.remove(&cell)?;
        self.cells.swap_remove(index);
        if let Some(&moved) = self.cells.get(index) {
            self.indices.insert(moved, index);
        }
        Some(self.values.swap_remove(index))
    }

    /// Stops storing the cells that `keep` does not hold for.
    pub fn retain(&mut self, keep: impl Fn(Cell, &T) -> bool) {
        for index in (0..self.len()).rev() {
            if !keep(self.cells[index], &self.values[index]) {
                self.remove(self.cells[index]);
            }
        }
    }

    /// How many cells are stored.
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Whether no cell is stored.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// The stored cells and their values, row by row. Each call sorts the cells.
    pub fn iter(&self) -> impl Iterator<Item = (Cell, &T)> {
        let mut stored: Vec<_> = self.cells.iter().copied().zip(&self.values).collect();
        stored.sort_unstable_by_key(|&(cell, _)| (cell.y, cell.x));
        stored.into_iter()
    }

    /// A pass: calls `act` for every stored cell, in parallel. Gives the total of what the calls return.
    pub fn par_each<S: Summable>(
        &mut self,
        act: impl Fn(&mut Patch, &mut T) -> S + Sync,
    ) -> S::Total {
        let (streams, width) = (self.context.next_pass(), u64::from(self.grid.width()));
        let chunks = (self.cells.par_chunks(CHUNK), self.values.par_chunks_mut(CHUNK));
        sum_tasks::<_, S>("pass", chunks, |_, (cells, values), sum| {
            for (&cell, value) in cells.iter().zip(values) {
                let rng = streams.of(cell.y as u64 * width + cell.x as u64);
                act(&mut Patch { cell, rng }, value).add_to(sum);
            }
        })
    }

    /// The total of `term` over the stored cells, taken in parallel and exactly.
    pub fn sum<S: Summable>(&self, term: impl Fn(&T) -> S + Sync) -> S::Total {
        let blocks = self.values.par_chunks(CELLS_PER_TASK);
        sum_tasks::<_, S>("sum", blocks, |_, values, sum| add_terms(values, &term, sum))
    }

    /// How many stored cells `test` holds for.
    pub fn count(&self, test: impl Fn(&T) -> bool + Sync) -> usize {
        self.sum(test)
    }

    /// How many stored cells have a `term` in each of `bins`, counted in parallel.
    pub fn histogram<N: Number>(&self, bins: &Bins, term: impl Fn(&T) -> N + Sync) -> Histogram {
        histogram_from(bins, self.sum(|value| Binned::new(bins, term(value))))
    }

    /// The exact quantiles of `term` over the stored cells, at these `shares` from 0 to 1.
    pub fn quantiles<N: Number>(&self, shares: &[f64], term: impl Fn(&T) -> N + Sync) -> Quantiles {
        let gather = || self.sum(|value| Gathered::new(term(value)));
        quantiles_from(shares, self.context.memory(), self.len(), gather)
    }

    /// Like [`Layer::claim`](crate::Layer::claim). Every cell with an agent is stored from now on.
    pub fn claim<K: Kind, D: Fetch, S: Summable>(
        &mut self,
        bags: &BagGrid<'_, K>,
        agents: &mut Agents<'_, K, D>,
        lot: &str,
        act: impl Fn(&mut Me<'_>, D::Item<'_>, &mut T) -> S + Sync,
    ) -> S::Total {
        let value_indices = bags.indices_by(|cell| self.index_or_insert(cell));
        bags.visit_cells(&mut self.values, &value_indices, agents, lot, act)
    }

    /// Like [`Layer::deposit`](crate::Layer::deposit).
    pub fn deposit<A: Amount, R>(
        &mut self,
        part: impl Fn(&mut T) -> &mut A + Sync,
        gather: impl FnOnce(&Deposits<'_, Self, A>) -> R,
    ) -> R {
        let mut lists = DepositLists::default();
        let outcome = gather(&lists.open(self, self.grid, self.context.ranks()));
        self.add_all(part, lists.into_vec());
        outcome
    }

    /// Like [`Layer::diffuse`](crate::Layer::diffuse), from the stored cells. Every cell that
    /// receives anything is stored, so use [`retain`](Self::retain) to drop the cells that no
    /// longer matter.
    pub fn diffuse<F: Real>(
        &mut self,
        part: impl Fn(&mut T) -> &mut F + Sync,
        rate: F,
        shape: Neighbourhood,
    ) {
        let (each, mut amounts) = (share_per_neighbour(rate, shape), Vec::new());
        for (&cell, value) in self.cells.iter().zip(&mut self.values) {
            let (outflow, first) = (flushed(*part(value) * each), amounts.len());
            if outflow != F::ZERO {
                amounts.extend(self.grid.neighbours(cell, shape).map(|other| (other, outflow)));
                amounts.push((cell, -outflow * F::from_f64((amounts.len() - first) as f64)));
            }
        }
        self.add_all(part, amounts);
    }

    /// Each stored cell loses the share `rate` of the number that `part` picks.
    pub fn decay<F: Real>(&mut self, part: impl Fn(&mut T) -> &mut F + Sync, rate: F) {
        decay(&mut self.values, part, rate);
    }

    fn add_all<A: Amount>(&mut self, part: impl Fn(&mut T) -> &mut A, mut amounts: Vec<(Cell, A)>) {
        in_parallel(amounts.len(), || amounts.par_sort_unstable_by_key(|&(cell, _)| cell));
        for same_cell in amounts.chunk_by(|a, b| a.0 == b.0) {
            let cell = same_cell[0].0;
            add_up(part(&mut self[cell]), same_cell.iter().map(|&(_, amount)| amount), || cell);
        }
    }

    /// The index of `cell` in `cells` and `values`. The cell is stored from now on.
    #[inline]
    #[track_caller]
    fn index_or_insert(&mut self, cell: Cell) -> usize {
        self.grid.check(cell);
        *self.indices.entry(cell).or_insert_with(|| {
            let (count, bytes) = (self.cells.len() + 1, 2 * (size_of::<T>() + 32));
            self.reservation.cover(self.context.memory(), count, bytes, "cells of a sparse layer");
            self.cells.push(cell);
            self.values.push(T::default());
            count - 1
        })
    }
}

/// Panics outside the grid.
impl<T: Data + Default> Index<Cell> for SparseLayer<T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, cell: Cell) -> &T {
        self.grid.check(cell);
        self.get(cell).unwrap_or(&self.default)
    }
}

/// The cell is stored from now on.
impl<T: Data + Default> IndexMut<Cell> for SparseLayer<T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, cell: Cell) -> &mut T {
        let index = self.index_or_insert(cell);
        &mut self.values[index]
    }
}
