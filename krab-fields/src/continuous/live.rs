//! The continuous space of a scene: short sorted lists that agents move between.

use std::marker::PhantomData;
use std::ops::Range;

use krab_core::extend::{Follower, bits_for, short_name};
use krab_core::{AgentId, Kinds, Lookup, Member};

use super::bins::Window;
use super::query::{Geometry, Radius};
use super::{Neighbour, Point, Position, Region};

/// With more bins than this to an agent, several share a bucket, so that cost follows the agents.
const MOST_BUCKETS_PER_AGENT: usize = 16;

/// Where the agents of the kinds `Ks` are at this moment of a scene.
/// [`SceneFields::space`](crate::SceneFields::space) shows it.
///
/// Its queries are those of a [`Space`](crate::Space). It carries nothing, as the scene has it all.
pub struct LiveSpace<Ks, P: Position = Point> {
    geometry: Geometry<P>,
    /// Each is in the order (bin, id). A bin's bucket is its number shifted right by `bucket_shift`.
    buckets: Vec<Vec<Entry<P>>>,
    bucket_shift: u32,
    len: usize,
    marker: PhantomData<Ks>,
}

#[derive(Clone, Copy)]
struct Entry<P> {
    point: P,
    member: Member,
    bin: u32,
}

impl<Ks: Kinds, P: Position> LiveSpace<Ks, P> {
    pub(super) fn new(region: Region<P>, radius: P::Real) -> Self {
        // Each bin is a list to visit, so here they are as wide as the radius.
        let geometry = Geometry::new(region, radius, 1.0);
        Self { geometry, buckets: Vec::new(), bucket_shift: 0, len: 0, marker: PhantomData }
    }

    /// The region it lies in.
    pub fn region(&self) -> &Region<P> {
        &self.geometry.region
    }

    /// See [`Space::neighbours`](crate::Space::neighbours).
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(
        &self,
        me: impl Lookup,
        point: P,
    ) -> impl Iterator<Item = Neighbour<'static, (), P>> {
        self.query(point, self.geometry.declared, Some(me.agent_id()))
    }

    /// See [`Space::within`](crate::Space::within).
    #[inline]
    #[track_caller]
    pub fn within(
        &self,
        point: P,
        radius: P::Real,
    ) -> impl Iterator<Item = Neighbour<'static, (), P>> {
        self.query(point, self.geometry.radius(radius), None)
    }

    /// See [`Space::nearest`](crate::Space::nearest).
    #[track_caller]
    pub fn nearest(&self, point: P, k: usize) -> Vec<Neighbour<'static, (), P>> {
        self.geometry.nearest(k, self.len, None, |radius| self.query(point, radius, None))
    }

    /// See [`Space::nearest_neighbours`](crate::Space::nearest_neighbours).
    #[track_caller]
    pub fn nearest_neighbours(
        &self,
        me: impl Lookup,
        point: P,
        k: usize,
    ) -> Vec<Neighbour<'static, (), P>> {
        let but = Some(me.agent_id());
        self.geometry.nearest(k, self.len, but, |radius| self.query(point, radius, None))
    }

    #[inline(always)]
    #[track_caller]
    fn query(&self, point: P, radius: Radius<P>, but: Option<AgentId>) -> Found<'_, Ks, P> {
        let (from, window) = self.geometry.aim(point, radius, self.len);
        Found {
            space: self,
            from,
            radius_squared: radius.length * radius.length,
            but: but.unwrap_or(AgentId::new(u64::MAX)),
            window,
            bins: 0..0,
            unmeasured: &[],
            measured: &[],
            hits: 0,
        }
    }

    /// The entries of the first bucket of `bins` that lie in those bins, which then start after it.
    #[inline(always)]
    fn take_first(&self, bins: &mut Range<u32>) -> &[Entry<P>] {
        let (Range { start, end }, shift) = (bins.clone(), self.bucket_shift);
        let bucket = &self.buckets[(start >> shift) as usize];
        bins.start = (start | ((1 << shift) - 1)) + 1;
        if shift == 0 {
            return bucket;
        }
        let place = |bin| bucket.partition_point(|entry| entry.bin < bin);
        &bucket[place(start)..place(end)]
    }

    /// The bucket for an agent at `point`, its place there, and its bin.
    #[inline]
    fn locate(&mut self, member: Member, point: P) -> (&mut Vec<Entry<P>>, usize, u32) {
        let bin = self.geometry.bins.of(point);
        let bucket = &mut self.buckets[(bin >> self.bucket_shift) as usize];
        let order =
            |bin: u32, member: Member| u128::from(bin) << 64 | u128::from(member.id().get());
        let place =
            bucket.partition_point(|entry| order(entry.bin, entry.member) < order(bin, member));
        (bucket, place, bin)
    }

    #[inline]
    fn check(&self, member: Member, point: P) {
        if !self.region().contains(point) {
            self.region().refuse(member.id(), &format!("`{}`", short_name::<Ks>()), point);
        }
    }

    /// Spreads the entries over more buckets.
    #[cold]
    fn grow(&mut self) {
        let entries: Vec<_> = self.buckets.iter().flatten().copied().collect();
        self.clear(2 * entries.len());
        entries.into_iter().for_each(|entry| self.insert(entry.member, entry.point));
    }
}

impl<Ks: Kinds, P: Position> Follower for LiveSpace<Ks, P> {
    type Kinds = Ks;
    type Place = P;

    fn undeclared() -> String {
        let (kinds, position) = (short_name::<Ks>(), short_name::<P>());
        format!(
            "it reads a space of `{kinds}` at `{position}`; declare it with \
             `sim.space::<{kinds}, ()>(radius)` or `sim.space_in::<{kinds}, (), {position}>(radius)`"
        )
    }

    fn clear(&mut self, count: usize) {
        let (last, most) = (self.geometry.bins.count() - 1, MOST_BUCKETS_PER_AGENT * (count + 64));
        self.bucket_shift = bits_for(u64::from(last) / most as u64);
        self.buckets.iter_mut().for_each(Vec::clear);
        self.buckets.resize_with((last >> self.bucket_shift) as usize + 1, Vec::new);
        self.len = 0;
    }

    #[inline]
    fn insert(&mut self, member: Member, point: P) {
        self.check(member, point);
        if self.bucket_shift > 0 && self.len > self.buckets.len() {
            self.grow();
        }
        let (bucket, place, bin) = self.locate(member, point);
        bucket.insert(place, Entry { point, member, bin });
        self.len += 1;
    }

    #[inline]
    fn remove(&mut self, member: Member, point: P) {
        let (bucket, place, _) = self.locate(member, point);
        bucket.remove(place);
        self.len -= 1;
    }

    #[inline]
    fn shift(&mut self, member: Member, from: P, to: P) -> bool {
        self.check(member, to);
        let next_bin = self.geometry.bins.of(to);
        let (bucket, place, bin) = self.locate(member, from);
        if bin == next_bin {
            bucket[place].point = to;
        } else {
            bucket.remove(place);
            self.len -= 1;
            self.insert(member, to);
        }
        true
    }
}

/// Measures up to 64 entries at a time without a branch, and then goes through those that are near.
struct Found<'a, Ks, P: Position> {
    space: &'a LiveSpace<Ks, P>,
    from: P,
    radius_squared: P::Real,
    but: AgentId,
    window: Window<P>,
    bins: Range<u32>,
    unmeasured: &'a [Entry<P>],
    measured: &'a [Entry<P>],
    /// A bit for each of `measured` that is near and has not come yet.
    hits: u64,
}

impl<Ks: Kinds, P: Position> Found<'_, Ks, P> {
    #[inline(always)]
    fn offset(&self, to: P) -> P::Vector {
        if self.window.wraps {
            self.space.region().offset(self.from, to)
        } else {
            P::vector_from_fn(|axis| to.along(axis) - self.from.along(axis))
        }
    }
}

impl<Ks: Kinds, P: Position> Iterator for Found<'_, Ks, P> {
    type Item = Neighbour<'static, (), P>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while self.hits == 0 {
            while self.unmeasured.is_empty() {
                if self.bins.is_empty() {
                    self.bins = self.window.next()?;
                }
                self.unmeasured = self.space.take_first(&mut self.bins);
            }
            let count = self.unmeasured.len().min(u64::BITS as usize);
            (self.measured, self.unmeasured) = self.unmeasured.split_at(count);
            self.hits = self.measured.iter().rev().fold(0, |hits, entry| {
                let is_near = P::length_squared(self.offset(entry.point)) <= self.radius_squared;
                hits << 1 | u64::from(is_near & (entry.member.id() != self.but))
            });
        }
        let Entry { point, member, .. } = self.measured[self.hits.trailing_zeros() as usize];
        self.hits &= self.hits - 1;
        Some(Neighbour { member, point, offset: self.offset(point), carried: &() })
    }
}
