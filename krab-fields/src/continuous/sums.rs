//! The pass in which each agent gets a sum over its neighbours.
#![expect(unsafe_code, reason = "a task changes the agents of its own bins, whatever their rows")]

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use krab_core::extend::{pass, rows, short_name, sum_over_ranks};
use krab_core::{Agents, Carried, Fetch, Kind, Kinds, Me, Summable, VectorWidth};

use super::kernel::{GroupTotals, sum_group};
use super::lanes::LANES;
use super::packed::Packed;
use super::{Near, Space, Terms};
use crate::declare::misuse;

/// Agents to a task. Each is far more work than in a plain pass.
const TASK_AGENTS: usize = 256;

/// What one agent's neighbours add up to.
#[non_exhaustive]
pub struct NeighbourSum<T: Terms> {
    /// How many neighbours it has.
    pub count: u32,
    /// The sum of their terms.
    pub sum: T::One,
    share: f32,
}

impl<T: Terms> NeighbourSum<T> {
    /// The mean of their terms; zero if there are no neighbours.
    #[inline]
    pub fn mean(&self) -> T::One {
        T::scale(self.sum, self.share)
    }
}

impl<Ks: Kinds, C: Carried> Space<'_, Ks, C> {
    /// A pass in which each agent gets the sum of `terms` over its neighbours, using vector instructions.
    ///
    /// Mark `terms` with `#[inline(always)]`, or it runs several times slower. Gives the total of
    /// what `act` returns. The agents are of a kind that the space holds. For rules that are not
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
    #[inline]
    pub fn sum_neighbours<K: Kind, D: Fetch, T: Terms, S: Summable>(
        &self,
        agents: &mut Agents<'_, K, D>,
        terms: impl Fn(Near<'_, C>) -> T + Sync,
        act: impl Fn(&mut Me<'_>, D::Item<'_>, NeighbourSum<T>) -> S + Sync,
    ) -> S::Total {
        let packed = self.packed();
        let first_row = packed.numbering.start_of(rows(agents)).unwrap_or_else(|| {
            let (kind, kinds) = (short_name::<K>(), short_name::<Ks>());
            misuse(format!("a space of `{kinds}` does not hold `{kind}`; use its `neighbours`"))
        });
        // The rows of other kinds become numbers that this one does not have.
        let own_row = |row: u32| (row as usize).wrapping_sub(first_row);
        let (level, lanes) = vector_unit(self.vector_width());
        pass(agents, packed.owners.len().div_ceil(TASK_AGENTS), |visitor, batches| {
            sum_over_ranks::<_, S>(visitor.split, "pass", batches, |task, batch, total| {
                let mut rest =
                    task * TASK_AGENTS..packed.owners.len().min((task + 1) * TASK_AGENTS);
                while !rest.is_empty() {
                    let group = packed.take_group(&mut rest, lanes);
                    // These arrive while the sums are being made.
                    packed.owners[group.clone()]
                        .iter()
                        .for_each(|owner| visitor.prefetch(own_row(owner.row)));
                    let GroupTotals { counts, shares, sums } =
                        dispatch!(level, simd => sum_group(simd, packed, group.clone(), &terms));
                    for (lane, owner) in packed.owners[group].iter().enumerate().take(LANES) {
                        // SAFETY: a row has one entry, and an entry is in one task's range.
                        let turn = unsafe { visitor.visit(own_row(owner.row), batch) };
                        if let Some((mut me, item)) = turn {
                            let neighbours = NeighbourSum {
                                count: counts[lane],
                                sum: sums.lane(lane),
                                share: shares[lane],
                            };
                            act(&mut me, item, neighbours).add_to(total);
                        }
                    }
                }
            })
        })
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

impl<Ks: Kinds, C: Carried> Packed<Ks, C> {
    /// Takes up to `lanes` entries of one strip from the front of `rest`.
    #[inline(always)]
    fn take_group(&self, rest: &mut Range<usize>, lanes: usize) -> Range<usize> {
        let (first, mut end) = (rest.start, rest.end.min(rest.start + lanes));
        let end_of_strip = self.geometry.bins.end_of_strip(self.owners[first].bin);
        while self.owners[end - 1].bin >= end_of_strip {
            end -= 1;
        }
        rest.start = end;
        first..end
    }
}
