//! A layer as the turns of a parallel round share it.
#![expect(unsafe_code, reason = "tasks write different cells of one array")]

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use krab_core::plugin::errors::short_name;
use krab_core::plugin::rounds::TurnLimits;
use krab_core::plugin::space::Seal;
use krab_core::{Data, Reach, Shareable};

use super::Layer;
use crate::base::{AliasedVec, misuse};
use crate::grid::geometry::{Cell, Grid, Neighbourhood, require_within_limits};

/// A [`Layer`] as the turns of [a parallel round](krab_core::Scene::par_each_shuffled_with) share it.
/// Using a cell beyond the turn's reach ends the run with an error.
///
/// `LayerView::from(&mut *layer)` gives a view of the whole layer, so that one rule can also run in a
/// round on one thread.
pub struct LayerView<'t, T> {
    grid: Grid,
    values: AliasedVec<T>,
    limits: Option<&'t TurnLimits<'t>>,
    marker: PhantomData<&'t mut T>,
}

impl<T> LayerView<'_, T> {
    /// See [`Layer::get`].
    #[inline(always)]
    pub fn get(&self, cell: Cell) -> Option<&T> {
        self.values.get(self.index_of(cell)?)
    }

    /// See [`Layer::get_mut`].
    #[inline(always)]
    pub fn get_mut(&mut self, cell: Cell) -> Option<&mut T> {
        self.values.get_mut(self.index_of(cell)?)
    }

    /// See [`Layer::neighbours`].
    #[doc(alias = "neighbors")]
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = (Cell, &T)> {
        let segments = self.grid.segments(cell, shape, u16::MAX);
        require_within_limits(self.limits, cell, shape.radius());
        segments.flat_map(
            #[inline(always)]
            |segment| {
                segment.with_values(
                    self.values
                        .slice(self.grid.index_unchecked(segment.first) as usize, segment.len),
                )
            },
        )
    }

    #[inline(always)]
    fn index_of(&self, cell: Cell) -> Option<usize> {
        let index = self.grid.index(cell)?;
        require_within_limits(self.limits, cell, 0);
        Some(index)
    }
}

/// Panics outside the grid.
impl<T> Index<Cell> for LayerView<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, cell: Cell) -> &T {
        self.grid.check(cell);
        self.get(cell).expect("it is in the grid")
    }
}

impl<T> IndexMut<Cell> for LayerView<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, cell: Cell) -> &mut T {
        self.grid.check(cell);
        self.get_mut(cell).expect("it is in the grid")
    }
}

impl<'t, T: Data> From<&'t mut Layer<T>> for LayerView<'t, T> {
    fn from(layer: &'t mut Layer<T>) -> Self {
        layer
            .context
            .ranks()
            .require_single_process("a `LayerView`, which holds all cells", "use passes");
        // SAFETY: the view keeps the layer borrowed.
        let values = unsafe { AliasedVec::alias_of(&mut layer.values) };
        Self { grid: layer.band.grid, values, limits: None, marker: PhantomData }
    }
}

/// The grid and the values of a shared layer.
pub struct LayerSource<T>(Grid, AliasedVec<T>);

/// Fails unless a round with this `reach` can write the layer of `T` on `grid`.
pub(super) fn require_round_on<T>(grid: Grid, reach: Option<&Reach>) {
    let Some(reach) = reach else {
        misuse(format!(
            "a turn with partners reaches no cells, so it cannot write the layer of `{}`; read the layer through `Res`, or use `par_each_shuffled_with`",
            short_name::<T>()
        ))
    };
    grid.require_own_reach(reach, "a shared layer");
}

impl<T: Data> Shareable for Layer<T> {
    type View<'t> = LayerView<'t, T>;
    const SEAL: Seal = Seal;
    type Source = LayerSource<T>;
    type Changes = ();

    fn share(&mut self, reach: Option<&Reach>) -> LayerSource<T> {
        require_round_on::<T>(self.band.grid, reach);
        // SAFETY: only `view` uses the source, and its caller vouches for the layer.
        LayerSource(self.band.grid, unsafe { AliasedVec::alias_of(&mut self.values) })
    }

    unsafe fn view<'t>(source: &'t LayerSource<T>, limits: &'t TurnLimits<'t>) -> LayerView<'t, T> {
        // SAFETY: a view checks each cell against its limits, which are on the same grid.
        let values = unsafe { source.1.alias() };
        LayerView { grid: source.0, values, limits: Some(limits), marker: PhantomData }
    }

    fn finish(_: LayerView<'_, T>) {}

    fn apply(&mut self, (): ()) {}
}
