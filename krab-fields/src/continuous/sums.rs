//! The pass in which each agent gets a sum over its neighbours.

use fearless_simd::{Level, dispatch};
use krab_core::{Agents, Carried, Fetch, Kind, Kinds, Me, Summable, VectorWidth};

use super::kernel::{BatchTotals, Near, sum_batch};
use super::lanes::LANES;
use super::space::Space;
use super::terms::Terms;

/// What one agent's neighbours add up to.
#[non_exhaustive]
#[doc(alias = "NeighborSum")]
pub struct NeighbourSum<T: Terms> {
    /// How many neighbours it has.
    pub count: u32,
    /// The sum of their terms.
    pub sum: T::One,
    mean_weight: f32,
}

impl<T: Terms> NeighbourSum<T> {
    /// The mean of their terms; zero if there are no neighbours.
    #[inline]
    pub fn mean(&self) -> T::One {
        T::scale(self.sum, self.mean_weight)
    }
}

impl<Ks: Kinds, C: Carried> Space<'_, Ks, C> {
    /// A pass in which each agent gets the sum of `terms` over its neighbours, using vector instructions.
    ///
    /// Mark `terms` with `#[inline(always)]`, or it runs several times slower. Gives the total of
    /// what `act` returns. `agents` must be of a kind that the space holds. For rules that are not
    /// sums, and for other positions than `Point<f32>`, use [`neighbours`](Self::neighbours).
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Kind)] struct Fish(Point);
    /// fn gather(mut fish: Agents<Fish, &mut Point>, sea: Space<Fish>) {
    ///     sea.sum_neighbours(
    ///         &mut fish,
    ///         #[inline(always)]
    ///         |near| near.offset,
    ///         |_, point, offsets| *point = sea.region().shift(*point, 0.5 * offsets.mean()),
    ///     );
    /// }
    /// # let mut sim = Model::new("fish", |sim, _: &NoParams| {
    /// #     sim.plane(Edges::Torus).agents::<Fish>("fish").space::<Fish, ()>(10.0).phase("gather", gather);
    /// #     sim.setup("stock", |mut s: Spawner| s.spawn_n(2, |me| Fish(Point::new(me.index() as f32 * 4.0, 0.0))));
    /// # }).build()?;
    /// # sim.step()?;
    /// # assert_eq!(sim.inspect(|fish: Agents<Fish, &Point>| fish.count(|p| p.x == 2.0))?, 2);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[doc(alias = "sum_neighbors")]
    #[inline]
    pub fn sum_neighbours<K: Kind, D: Fetch, T: Terms, S: Summable>(
        &self,
        agents: &mut Agents<'_, K, D>,
        terms: impl Fn(Near<'_, C>) -> T + Sync,
        act: impl Fn(&mut Me<'_>, D::Item<'_>, NeighbourSum<T>) -> S + Sync,
    ) -> S::Total {
        let packed = self.packed();
        let (level, lanes) = vector_unit(self.vector_width());
        packed.visit_batches(
            agents,
            lanes,
            #[inline(always)]
            |batch| dispatch!(level, simd => sum_batch(simd, packed, batch, &terms)),
            #[inline(always)]
            |BatchTotals { counts, mean_weights, sums }, lane, me, item| {
                let (count, mean_weight) = (counts[lane], mean_weights[lane]);
                act(me, item, NeighbourSum { count, sum: sums.lane(lane), mean_weight })
            },
        )
    }
}

/// The instructions to use, and how many lanes to fill.
pub(super) fn vector_unit(width: VectorWidth) -> (Level, usize) {
    let best = Level::new();
    match width {
        VectorWidth::Scalar => (Level::baseline(), 1),
        VectorWidth::Bits128 => (Level::baseline(), LANES),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        VectorWidth::Bits256 => (best.as_avx2().map_or(best, Level::Avx2), LANES),
        _ => (best, LANES),
    }
}
