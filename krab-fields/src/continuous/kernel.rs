//! The inner loop of a neighbour sum. A batch of eight agents fills the lanes of one SIMD vector,
//! and each neighbour is broadcast to all lanes.
//!
//! Every lane adds its own neighbours in the order (bin, id), as a scalar loop would. So the result
//! does not depend on the vector width, or on which agents share a batch. The whole loop is inlined
//! into one function for each instruction set. Only the model's own terms are left to the
//! auto-vectoriser.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8, u32x8};
use krab_core::{Carried, Kinds};

use super::bins::Window;
use super::lanes::{LANES, Lanes, each_lane};
use super::packed::{Entry, PackedAgents};
use super::point::Point;
use super::terms::Terms;
use super::vector::Vec2;

/// One neighbour, as eight agents see it. The term is dropped for each agent that is too far from
/// the neighbour.
#[non_exhaustive]
pub struct Near<'a, C> {
    /// The shortest vector from each agent to the neighbour.
    pub offset: Vec2<Lanes>,
    /// The square of that vector's length.
    pub distance_squared: Lanes,
    /// The space's copy of the neighbour's components.
    pub carried: &'a C,
    own: &'a [Entry<C>; LANES],
}

impl<C> Near<'_, C> {
    /// Applies `number` to the space's copy of the components of each of the eight agents
    /// themselves.
    #[inline(always)]
    pub fn own(&self, number: impl Fn(&C) -> f32) -> Lanes {
        Lanes(each_lane!(|i| number(&self.own[i].carried)))
    }
}

/// What the neighbours of each lane add up to.
pub(super) struct BatchTotals<T> {
    pub(super) counts: [u32; LANES],
    /// The weight of one neighbour in a mean: 1 over the count.
    pub(super) mean_weights: [f32; LANES],
    pub(super) sums: T,
}

/// Adds up the neighbours of each entry in `batch`: up to eight entries, all in one strip.
#[inline(always)]
pub(super) fn sum_batch<S: Simd, Ks: Kinds, C: Carried, T: Terms>(
    simd: S,
    packed: &PackedAgents<Ks, C>,
    batch: Range<usize>,
    terms: &impl Fn(Near<'_, C>) -> T,
) -> BatchTotals<T> {
    let (first, last) = (packed.keys()[batch.start], packed.keys()[batch.end - 1]);
    let window = packed.geometry.bins.around(first.bin, last.bin, packed.geometry.declared.reach);
    if window.wraps {
        BatchSum::<S, Ks, C, T, true>::new(simd, packed, batch).over(window, terms)
    } else {
        BatchSum::<S, Ks, C, T, false>::new(simd, packed, batch).over(window, terms)
    }
}

/// The running sums of a batch. `WRAPS` says whether a neighbour may lie across a seam.
struct BatchSum<'a, S: Simd, Ks, C, T, const WRAPS: bool> {
    simd: S,
    packed: &'a PackedAgents<Ks, C>,
    batch: Range<usize>,
    own: [Entry<C>; LANES],
    here: Vec2<f32x8<S>>,
    counts: u32x8<S>,
    sums: T,
}

/// The offset of a neighbour, and the square of its distance.
type Measured<S> = (Vec2<f32x8<S>>, f32x8<S>);

impl<'a, S: Simd, Ks: Kinds, C: Carried, T: Terms, const WRAPS: bool>
    BatchSum<'a, S, Ks, C, T, WRAPS>
{
    #[inline(always)]
    fn new(simd: S, packed: &'a PackedAgents<Ks, C>, batch: Range<usize>) -> Self {
        // Spare lanes repeat the last agent.
        let members = &packed.entries[batch.clone()];
        let own = each_lane!(|i| members[i.min(members.len() - 1)]);
        let (x, y) = (each_lane!(|i| own[i].point.x), each_lane!(|i| own[i].point.y));
        let here = Vec2::new(f32x8::simd_from(simd, x), f32x8::simd_from(simd, y));
        Self { simd, packed, batch, own, here, counts: u32x8::splat(simd, 0), sums: T::ZERO }
    }

    #[inline(always)]
    fn over(mut self, window: Window<Point>, terms: &impl Fn(Near<'_, C>) -> T) -> BatchTotals<T> {
        let (entries, batch) = (&self.packed.entries[..], self.batch.clone());
        let lanes = u32x8::simd_from(self.simd, each_lane!(|i| i as u32));
        for bins in window {
            let mut places = self.packed.places(bins);
            // A run that holds the batch itself is added in three parts, because only the middle
            // part needs a mask that keeps agents from counting themselves.
            loop {
                let holds_batch = places.start <= batch.start && batch.end <= places.end;
                let end = if holds_batch { batch.start } else { places.end };
                self.add_all(&entries[places.start..end], terms);
                if !holds_batch {
                    break;
                }
                for (lane, member) in (0..).zip(&entries[batch.clone()]) {
                    self.add(member, self.measure(member), Some(lanes.simd_eq(lane)), terms);
                }
                places.start = batch.end;
            }
        }
        let mean_weights = f32x8::splat(self.simd, 1.0) / self.counts.max(1).to_float::<f32x8<S>>();
        BatchTotals {
            counts: self.counts.into(),
            mean_weights: mean_weights.into(),
            sums: self.sums,
        }
    }

    /// Measures each neighbour one iteration early, which shortens the chain of dependent
    /// instructions.
    #[inline(always)]
    fn add_all(&mut self, others: &[Entry<C>], terms: &impl Fn(Near<'_, C>) -> T) {
        let Some((last, rest)) = others.split_last() else { return };
        let mut measured = self.measure(&others[0]);
        for (other, next) in rest.iter().zip(&others[1..]) {
            let ready = std::mem::replace(&mut measured, self.measure(next));
            self.add(other, ready, None, terms);
        }
        self.add(last, measured, None, terms);
    }

    #[inline(always)]
    fn measure(&self, other: &Entry<C>) -> Measured<S> {
        let period = self.packed.geometry.region.period;
        let x = self.offset(self.here.x, other.point.x, period.x);
        let y = self.offset(self.here.y, other.point.y, period.y);
        (Vec2::new(x, y), x * x + y * y)
    }

    /// `Region::offset` along one axis, operation for operation.
    #[inline(always)]
    fn offset(&self, from: f32x8<S>, to: f32, period: f32) -> f32x8<S> {
        let direct = f32x8::splat(self.simd, to) - from;
        if !WRAPS {
            return direct;
        }
        let wrap = f32x8::splat(self.simd, period).copysign(direct);
        direct - direct.abs().simd_gt(0.5 * period).select(wrap, f32x8::splat(self.simd, 0.0))
    }

    #[inline(always)]
    fn add(
        &mut self,
        other: &Entry<C>,
        (offset, distance_squared): Measured<S>,
        is_self: Option<mask32x8<S>>,
        terms: &impl Fn(Near<'_, C>) -> T,
    ) {
        let (simd, radius) = (self.simd, self.packed.geometry.declared.length);
        let mut near = distance_squared.simd_le(radius * radius);
        if let Some(is_self) = is_self {
            near &= !is_self;
        }
        let near: u32x8<S> = i32x8::simd_from(simd, <[i32; LANES]>::from(near)).bitcast();
        self.counts -= near;
        let term = terms(Near {
            offset: Vec2::new(Lanes(offset.x.into()), Lanes(offset.y.into())),
            distance_squared: Lanes(distance_squared.into()),
            carried: &other.carried,
            own: &self.own,
        });
        // A sum that starts at +0 is never −0, so adding +0 leaves every bit of it alone.
        self.sums.combine(
            term,
            #[inline(always)]
            |sum, term| {
                let counted =
                    f32x8::<S>::from_bits(f32x8::simd_from(simd, term.0).to_bits() & near);
                Lanes((f32x8::simd_from(simd, sum.0) + counted).into())
            },
        );
    }
}
