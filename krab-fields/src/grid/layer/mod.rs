//! Layers: one value in every cell, stored densely or sparsely. The files add the ways to change a
//! layer: claims, deposits, diffusion, distance fields, and the views that parallel rounds share.

mod claim;
mod deposit;
mod diffusion;
mod distance_field;
mod halo;
mod sparse;
mod sparse_view;
mod stored;
mod view;

use std::any::Any;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use krab_core::plugin::memory::reserve_prefaulted;
use krab_core::plugin::ranks::declare_partitioned_resource;
use krab_core::plugin::space::{Context, context, declare_state};
use krab_core::plugin::tasks::{
    Binned, CHUNK, Extreme, Gathered, Mean, histogram_from, in_parallel, quantiles_from,
};
use krab_core::{Bins, Builder, Data, Histogram, Number, Quantiles, Stream, Summable};
use rayon::prelude::*;

pub use self::deposit::Deposits;
use self::halo::LayerHalo;
pub use self::sparse::SparseLayer;
pub(crate) use self::sparse::declare_sparse;
pub use self::sparse_view::SparseLayerView;
pub use self::view::LayerView;
use super::geometry::{Band, Cell, Grid, Neighbourhood};

/// Large, because a cell is usually much less work than an agent.
const CELLS_PER_TASK: usize = 1 << 15;

/// A value of type `T` in every cell of the grid, such as grass or a pheromone.
///
/// Declare it with [`Fields::layer`](crate::Fields::layer), and use it as `Res<Layer<T>>` or
/// `ResMut<Layer<T>>`. Agents read it by cell, and change it with [`claim`](Self::claim) or
/// [`deposit`](Self::deposit).
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Data, Default)]
/// struct Height(i32);
///
/// fn raise(mut land: ResMut<Layer<Height>>) {
///     land.par_each(|patch, height| height.0 += patch.cell().x);
/// }
///
/// let mut sim = Model::new("slope", |sim, _: &NoParams| {
///     sim.grid(Edges::Bounded).layer::<Height>("height").phase("raise", raise);
/// })
/// .build()?;
/// sim.run(2)?;
/// assert_eq!(sim.inspect(|land: Res<Layer<Height>>| land[Cell::new(3, 9)].0)?, 6);
/// # Ok::<(), krab::Error>(())
/// ```
#[derive(bevy_ecs::resource::Resource)]
#[doc(alias("PropertyLayer", "patches", "patches-own", "DoubleGrid2D", "IntGrid2D"))]
pub struct Layer<T: Data> {
    band: Band,
    context: Arc<Context>,
    values: Vec<T>,
    /// Only if the world is split over ranks.
    halo_cells: Option<Box<LayerHalo<T>>>,
    /// Reusable buffers. Their types depend on the method that used them, and on its type
    /// arguments.
    scratch: Vec<Box<dyn Any + Send + Sync>>,
}

/// The cell whose turn it is in a pass over a layer.
pub struct Patch {
    cell: Cell,
    rng: Stream,
}

impl Patch {
    /// Where it is.
    #[inline(always)]
    pub fn cell(&self) -> Cell {
        self.cell
    }

    /// Its own random stream, fresh in every pass.
    #[inline(always)]
    pub fn rng(&mut self) -> &mut Stream {
        &mut self.rng
    }
}

pub(crate) fn declare_layer<T: Data + Default>(builder: &mut Builder, name: &str, grid: Grid) {
    let context = context(builder);
    let (band, halo_cells) = (Band::of(grid, &context), LayerHalo::if_split(context.ranks()));
    let cells =
        band.own.reserve_cells(context.memory(), size_of::<T>(), &format!("the layer `{name}`"));
    let mut values = Vec::new();
    reserve_prefaulted(&mut values, cells);
    (0..cells)
        .into_par_iter()
        .with_min_len(CELLS_PER_TASK)
        .map(|_| T::default())
        .collect_into_vec(&mut values);
    declare_state(builder, name, Layer { band, context, values, halo_cells, scratch: Vec::new() });
    declare_partitioned_resource::<Layer<T>>(builder, grid.width(), Layer::<T>::fit_to_bands);
}

impl<T: Data> Layer<T> {
    /// The value in `cell`; `None` outside the grid.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<&T> {
        if self.halo_cells.is_some() {
            return self.get_if_split(cell);
        }
        self.values.get(self.band.grid.index(cell)?)
    }

    /// Like [`get`](Self::get), for changing it.
    #[inline]
    pub fn get_mut(&mut self, cell: Cell) -> Option<&mut T> {
        if self.halo_cells.is_some() {
            return self.get_mut_if_split(cell);
        }
        self.values.get_mut(self.band.grid.index(cell)?)
    }

    /// The cells around `cell` and their values, in the order of [`Grid::neighbours`].
    ///
    /// `count`, `sum`, `fold` and `for_each` run over slices of rows, and so are quicker than a `for` loop.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[doc(alias("neighbors", "neighbors4", "get_neighborhood"))]
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = (Cell, &T)> {
        let (grid, is_whole) = (self.band.grid, self.halo_cells.is_none());
        grid.segments(cell, shape, if is_whole { u16::MAX } else { 1 }).flat_map(
            #[inline(always)]
            move |segment| {
                segment.with_values(if is_whole {
                    &self.values[grid.index_unchecked(segment.first) as usize..][..segment.len]
                } else {
                    self.get_if_split(segment.first).map_or(&[], std::slice::from_ref)
                })
            },
        )
    }

    /// The cells and their values, row by row.
    pub fn iter(&self) -> impl Iterator<Item = (Cell, &T)> {
        self.context
            .ranks()
            .require_single_process("`iter`, which lists all cells", "use passes and sums");
        let rows = (0..).zip(self.values.chunks(self.band.grid.width() as usize));
        rows.flat_map(|(y, row)| (0..).zip(row).map(move |(x, value)| (Cell::new(x, y), value)))
    }

    /// A pass: calls `act` for every cell, in parallel. Gives the total of what the calls return.
    #[doc(alias = "modify_cells")]
    #[inline]
    pub fn par_each<S: Summable>(
        &mut self,
        act: impl Fn(&mut Patch, &mut T) -> S + Sync,
    ) -> S::Total {
        let (streams, width) = (self.context.next_pass(), self.band.grid.width() as usize);
        let first = self.band.first_index();
        let total = self.context.ranks().sum_tasks::<_, S>(
            "pass",
            self.values.par_chunks_mut(CELLS_PER_TASK),
            |block, mut rest, sum| {
                let mut index = first + block * CELLS_PER_TASK;
                // A row at a time, so that a plain update compiles to a plain loop.
                while !rest.is_empty() {
                    let (x, y) = (index % width, index / width);
                    let row = rest.split_off_mut(..rest.len().min(width - x)).expect("it fits");
                    for (i, value) in row.iter_mut().enumerate() {
                        let cell = Cell::new((x + i) as i32, y as i32);
                        act(&mut Patch { cell, rng: streams.of((index + i) as u64) }, value)
                            .add_to(sum);
                    }
                    index += row.len();
                }
            },
        );
        self.refresh_halo();
        total
    }

    /// Like [`par_each`](Self::par_each), and `act` also gets the whole layer as it was before the
    /// pass: for cellular automata.
    pub fn par_each_from_past<S: Summable>(
        &mut self,
        act: impl Fn(&mut Patch, &mut T, &Self) -> S + Sync,
    ) -> S::Total
    where
        T: Clone,
    {
        let mut copy: Box<(Vec<T>,)> = self.take_scratch();
        if copy.0.is_empty() {
            self.band.own.reserve_cells(
                self.context.memory(),
                size_of::<T>(),
                "the past of a layer",
            );
        }
        let values = self.values.par_iter().with_min_len(CELLS_PER_TASK);
        in_parallel(values.len(), || values.cloned().collect_into_vec(&mut copy.0));
        let (band, context) = (self.band, self.context.clone());
        let halo_cells = self.halo_cells.as_deref().map(LayerHalo::copy);
        let past = Self {
            band,
            context,
            values: std::mem::take(&mut copy.0),
            halo_cells,
            scratch: Vec::new(),
        };
        let total = self.par_each(|patch, value| act(patch, value, &past));
        copy.0 = past.values;
        self.scratch.push(copy);
        total
    }

    /// The total of `term` over all cells, taken in parallel and exactly.
    pub fn sum<S: Summable>(&self, term: impl Fn(&T) -> S + Sync) -> S::Total {
        let blocks = self.values.par_chunks(CELLS_PER_TASK);
        self.context
            .ranks()
            .sum_tasks::<_, S>("sum", blocks, |_, values, sum| add_terms(values, &term, sum))
    }

    /// How many cells `test` holds for.
    pub fn count(&self, test: impl Fn(&T) -> bool + Sync) -> usize {
        self.sum(test)
    }

    /// The mean of `term` over the cells for which it gives a number; `None` if there are none.
    pub fn mean<N: Number>(&self, term: impl Fn(&T) -> N + Sync) -> Option<f64> {
        self.sum(|value| Mean(term(value)))
    }

    /// The least `term` of any cell. `None` and NaN are passed over.
    pub fn min<N: Number>(&self, term: impl Fn(&T) -> N + Sync) -> Option<N::Value> {
        self.sum(|value| Extreme::<N, -1>(term(value)))
    }

    /// Like [`min`](Self::min), for the greatest.
    pub fn max<N: Number>(&self, term: impl Fn(&T) -> N + Sync) -> Option<N::Value> {
        self.sum(|value| Extreme::<N, 1>(term(value)))
    }

    /// How many cells have a `term` in each of `bins`, counted in parallel.
    pub fn histogram<N: Number>(&self, bins: &Bins, term: impl Fn(&T) -> N + Sync) -> Histogram {
        histogram_from(bins, self.sum(|value| Binned::new(bins, term(value))))
    }

    /// The exact quantiles of `term` over the cells, at these `shares` from 0 to 1.
    pub fn quantiles<N: Number>(&self, shares: &[f64], term: impl Fn(&T) -> N + Sync) -> Quantiles {
        let gather = || self.sum(|value| Gathered::new(term(value)));
        quantiles_from(
            shares,
            self.context.memory(),
            self.values.len() * self.context.ranks().count(),
            gather,
        )
    }

    /// The buffer of this type that was last pushed to `scratch`, or a new one.
    fn take_scratch<B: Any + Default>(&mut self) -> Box<B> {
        let place = self.scratch.iter().position(|buffer| buffer.is::<B>());
        place.and_then(|place| self.scratch.swap_remove(place).downcast().ok()).unwrap_or_default()
    }
}

#[inline]
fn add_terms<T, S: Summable>(values: &[T], term: impl Fn(&T) -> S, sum: &mut S::Sum) {
    for values in values.chunks(CHUNK) {
        let mut subtotal = S::Subtotal::default();
        values.iter().for_each(|value| term(value).add_in_chunk(&mut subtotal, sum));
        S::end_chunk(&subtotal, sum);
    }
}

/// Panics outside the grid.
impl<T: Data> Index<Cell> for Layer<T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, cell: Cell) -> &T {
        self.band.grid.check(cell);
        self.get(cell).expect("it is in the grid")
    }
}

impl<T: Data> IndexMut<Cell> for Layer<T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, cell: Cell) -> &mut T {
        self.band.grid.check(cell);
        self.get_mut(cell).expect("it is in the grid")
    }
}
