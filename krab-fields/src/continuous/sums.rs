//! The vectorised neighbour sum: eight agents in one vector, each neighbour sent to all lanes.
//!
//! Every lane adds its own neighbours in the order (bin, id), as a scalar loop would, so neither
//! the width of the vector unit nor who shares the vector changes a bit.
#![expect(unsafe_code, reason = "a task changes the agents of its own bins, whatever their rows")]

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use krab_core::extend::{pass, sum_tasks};
use krab_core::{Agents, Carried, Fetch, Kind, Me, Summable, VectorWidth};

use super::bins::Window;
use super::lanes::{LANES, each_lane};
use super::packed::{Entry, Packed};
use super::{Lanes, Mask, Space, Terms, Vec2};

/// Agents to a task. Each is far more work than in a plain pass.
const TASK_AGENTS: usize = 256;

/// One neighbour, as eight agents see it. For those it is too far from, the result is dropped.
#[non_exhaustive]
pub struct Near<'a, C> {
    /// The shortest vector from each agent to the neighbour.
    pub offset: Vec2<Lanes>,
    /// The square of that vector's length.
    pub distance_squared: Lanes,
    /// What the space carries of the neighbour.
    pub carried: &'a C,
    own: &'a [Entry<C>; LANES],
}

impl<C> Near<'_, C> {
    /// A number from what the space carries of each of the eight agents themselves.
    #[inline(always)]
    pub fn own(&self, number: impl Fn(&C) -> f32) -> Lanes {
        Lanes(each_lane!(|i| number(&self.own[i].carried)))
    }
}

/// What one agent's neighbours add up to.
#[non_exhaustive]
pub struct NeighbourSum<T: Terms> {
    /// How many neighbours it has.
    pub count: u32,
    /// The sum of their terms.
    pub sum: T::One,
}

impl<T: Terms> NeighbourSum<T> {
    /// The mean of their terms; zero if there are no neighbours.
    #[inline]
    pub fn mean(&self) -> T::One {
        T::scale(self.sum, 1.0 / self.count.max(1) as f32)
    }
}

impl<K: Kind, C: Carried> Space<'_, K, C> {
    /// A pass in which each agent gets the sum of `terms` over its neighbours, using vector instructions.
    ///
    /// Mark `terms` with `#[inline(always)]`, or it runs several times slower. Gives the total of
    /// what `act` returns. For rules that are not sums, use [`neighbours`](Self::neighbours).
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Kind)] struct Fish(Point);
    /// fn gather(mut fish: Agents<Fish, &mut Point>, sea: Space<Fish>) {
    ///     sea.sum_neighbours(
    ///         &mut fish,
    ///         #[inline(always)]
    ///         |near| near.offset,
    ///         |_, point, offsets| *point = sea.plane().shift(*point, 0.5 * offsets.mean()),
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
    pub fn sum_neighbours<D: Fetch, T: Terms, S: Summable>(
        &self,
        agents: &mut Agents<'_, K, D>,
        terms: impl Fn(Near<'_, C>) -> T + Sync,
        act: impl Fn(&mut Me<'_>, D::Item<'_>, NeighbourSum<T>) -> S + Sync,
    ) -> S::Total {
        let packed = self.packed();
        let (level, lanes) = vector_unit(self.vector_width());
        pass(agents, packed.owners.len().div_ceil(TASK_AGENTS), |visitor, batches| {
            sum_tasks::<_, S>("pass", batches, |task, batch, total| {
                let mut rest =
                    task * TASK_AGENTS..packed.owners.len().min((task + 1) * TASK_AGENTS);
                while !rest.is_empty() {
                    let group = packed.take_group(&mut rest, lanes);
                    let (counts, sums) =
                        dispatch!(level, _ => packed.sum_group(group.clone(), &terms));
                    for (lane, owner) in packed.owners[group].iter().enumerate().take(LANES) {
                        // SAFETY: a row has one entry, and an entry is in one task's range.
                        let turn = unsafe { visitor.visit(owner.row as usize, batch) };
                        if let Some((mut me, item)) = turn {
                            let neighbours =
                                NeighbourSum { count: counts[lane], sum: sums.lane(lane) };
                            act(&mut me, item, neighbours).add_to(total);
                        }
                    }
                }
            })
        })
    }
}

/// The instructions to use, and how many lanes to fill.
fn vector_unit(width: VectorWidth) -> (Level, usize) {
    let best = Level::new();
    match width {
        VectorWidth::Scalar => (Level::baseline(), 1),
        VectorWidth::Bits128 => (Level::baseline(), LANES),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        VectorWidth::Bits256 => (best.as_avx2().map_or(best, Level::Avx2), LANES),
        _ => (best, LANES),
    }
}

impl<C: Carried> Packed<C> {
    /// Takes up to `lanes` entries of one strip from the front of `rest`.
    #[inline(always)]
    fn take_group(&self, rest: &mut Range<usize>, lanes: usize) -> Range<usize> {
        let (first, mut end) = (rest.start, rest.end.min(rest.start + lanes));
        let end_of_strip = self.bins.end_of_strip(self.owners[first].bin);
        while self.owners[end - 1].bin >= end_of_strip {
            end -= 1;
        }
        rest.start = end;
        first..end
    }

    #[inline(always)]
    fn sum_group<T: Terms>(
        &self,
        group: Range<usize>,
        terms: &impl Fn(Near<'_, C>) -> T,
    ) -> ([u32; LANES], T) {
        let window = self.bins.around(
            self.owners[group.start].bin,
            self.owners[group.end - 1].bin,
            self.reach,
        );
        if window.wraps {
            self.sum_window::<true, T>(group, window, terms)
        } else {
            self.sum_window::<false, T>(group, window, terms)
        }
    }

    #[inline(always)]
    fn sum_window<const WRAPS: bool, T: Terms>(
        &self,
        group: Range<usize>,
        window: Window,
        terms: &impl Fn(Near<'_, C>) -> T,
    ) -> ([u32; LANES], T) {
        let members = &self.entries[group.clone()];
        let mut sum = GroupSum::<_, _, WRAPS>::new(self, members);
        for bins in window {
            let mut places = self.places(bins);
            // A run that holds the group itself goes in three parts, as only the middle one needs
            // to keep agents from counting themselves.
            loop {
                let holds_group = places.start <= group.start && group.end <= places.end;
                let end = if holds_group { group.start } else { places.end };
                sum.add_all(&self.entries[places.start..end], terms);
                if !holds_group {
                    break;
                }
                for (member, not_self) in members.iter().zip(&ALL_BUT) {
                    sum.add(member, sum.measure(member), *not_self, terms);
                }
                places.start = group.end;
            }
        }
        (sum.counts, sum.sums)
    }
}

/// The running sums of up to eight agents. `WRAPS` says whether a neighbour may lie across a seam.
struct GroupSum<C, T, const WRAPS: bool> {
    own: [Entry<C>; LANES],
    here: Vec2<Lanes>,
    plane_size: Vec2,
    radius_squared: f32,
    counts: [u32; LANES],
    sums: T,
}

impl<C: Carried, T: Terms, const WRAPS: bool> GroupSum<C, T, WRAPS> {
    #[inline(always)]
    fn new(packed: &Packed<C>, members: &[Entry<C>]) -> Self {
        // Spare lanes repeat the last agent.
        let own = each_lane!(|i| members[i.min(members.len() - 1)]);
        Self {
            here: Vec2::new(
                Lanes(each_lane!(|i| own[i].point.x)),
                Lanes(each_lane!(|i| own[i].point.y)),
            ),
            own,
            plane_size: Vec2::new(packed.plane.x.size, packed.plane.y.size),
            radius_squared: packed.radius * packed.radius,
            counts: [0; LANES],
            sums: T::ZERO,
        }
    }

    /// The offset of `other`, and the square of its distance.
    #[inline(always)]
    fn measure(&self, other: &Entry<C>) -> (Vec2<Lanes>, Lanes) {
        let mut offset = Vec2::<Lanes>::from(Vec2::new(other.point.x, other.point.y)) - self.here;
        if WRAPS {
            offset = Vec2::new(
                shortest(offset.x, self.plane_size.x),
                shortest(offset.y, self.plane_size.y),
            );
        }
        (offset, offset.length_squared())
    }

    #[inline(always)]
    fn add(
        &mut self,
        other: &Entry<C>,
        (offset, distance_squared): (Vec2<Lanes>, Lanes),
        allowed: Mask,
        terms: &impl Fn(Near<'_, C>) -> T,
    ) {
        let near = distance_squared.le(self.radius_squared) & allowed;
        self.counts = each_lane!(|i| self.counts[i].wrapping_sub(near.0[i]));
        let term =
            terms(Near { offset, distance_squared, carried: &other.carried, own: &self.own });
        self.sums.add_where(near, term);
    }

    /// Measures each neighbour one turn early, which shortens the chain of waiting instructions.
    #[inline(always)]
    fn add_all(&mut self, others: &[Entry<C>], terms: &impl Fn(Near<'_, C>) -> T) {
        let Some((last, rest)) = others.split_last() else { return };
        let mut measured = self.measure(&others[0]);
        for (other, next) in rest.iter().zip(&others[1..]) {
            let ready = std::mem::replace(&mut measured, self.measure(next));
            self.add(other, ready, Mask([!0; LANES]), terms);
        }
        self.add(last, measured, Mask([!0; LANES]), terms);
    }
}

/// For each lane, the mask of all the others.
static ALL_BUT: [Mask; LANES] =
    each_lane!(|lane| Mask(each_lane!(|i| if i == lane { 0 } else { !0 })));

/// `Plane::offset` along one axis of a torus, operation for operation.
#[inline(always)]
fn shortest(direct: Lanes, size: f32) -> Lanes {
    let signed_size = Lanes(each_lane!(|i| size.copysign(direct.0[i])));
    direct - direct.abs().gt(0.5 * size).select(signed_size, 0.0)
}
