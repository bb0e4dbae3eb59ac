//! The continuous space of a scene.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the space")]

use std::marker::PhantomData;

use fearless_simd::Level;
use krab_core::plugin::agents::{kind_of_member, member_from_parts, row_of_member};
use krab_core::plugin::errors::short_name;
use krab_core::plugin::memory::set_bits;
use krab_core::plugin::rounds::{TurnArea, require_same_world};
use krab_core::plugin::space::{Coordinates, IncrementalIndex};
use krab_core::{AgentId, Kinds, Lookup, Member, Reach};

use super::buckets::{BucketEntry, Buckets};
use super::point::{Point, Position};
use super::query::{Geometry, Neighbour, Radius};
use super::reach::coordinates;
use super::region::{Region, shortest};
use super::scan::{Ball, Scan};

/// Where the agents of the kinds `Ks` are at this moment of a scene.
/// [`SceneFields::space`](crate::SceneFields::space) gives it.
///
/// It has the same queries as a [`Space`](crate::Space). It keeps no copy of other components,
/// because a scene can read them directly.
#[doc(alias("ContinuousSpace", "Continuous2D", "Continuous3D"))]
pub struct LiveSpace<Ks, P: Position = Point> {
    geometry: Geometry<P>,
    buckets: Buckets<P>,

    /// The kind of the agent inserted last. If `Ks` is one kind, every agent has it.
    last_kind: u32,
    level: Level,
    /// The area of the current turn, in a parallel round.
    limit: Option<TurnArea>,
    marker: PhantomData<Ks>,
}

impl<Ks: Kinds, P: Position> LiveSpace<Ks, P> {
    pub(super) fn new(region: Region<P>, radius: P::Real, level: Level) -> Self {
        // Crossing into another bin shifts entries, so here bins are as wide as the radius.
        let geometry = Geometry::new(region, radius, 1.0);

        let buckets = Buckets::new(geometry.bins);
        Self { geometry, buckets, last_kind: 0, level, limit: None, marker: PhantomData }
    }

    /// The region it lies in.
    pub fn region(&self) -> &Region<P> {
        &self.geometry.region
    }

    /// See [`Space::neighbours`](crate::Space::neighbours).
    #[doc(alias("neighbors", "get_neighbors"))]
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
    #[doc(alias = "in-radius")]
    #[inline(always)]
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
        self.find_nearest(point, k, None)
    }

    /// See [`Space::nearest_neighbours`](crate::Space::nearest_neighbours).
    #[doc(alias = "nearest_neighbors")]
    #[track_caller]
    pub fn nearest_neighbours(
        &self,
        me: impl Lookup,
        point: P,
        k: usize,
    ) -> Vec<Neighbour<'static, (), P>> {
        self.find_nearest(point, k, Some(me.agent_id()))
    }

    #[track_caller]
    fn find_nearest(
        &self,
        point: P,
        k: usize,
        excluded: Option<AgentId>,
    ) -> Vec<Neighbour<'static, (), P>> {
        // A turn tries all of its reach before it fails. The factor keeps the radius within it after rounding.
        let room = |area: TurnArea| {
            area.room_around(coordinates(self.region().enclose(point))) * (1.0 - 1e-6)
        };
        let visible_radius = self.limit.map_or(f64::INFINITY, room);
        self.geometry.nearest(k, self.population(), excluded, visible_radius, |radius| {
            self.query(point, radius, None)
        })
    }

    /// How many agents it holds. A turn does not know, and gets a number for which no query reads all bins.
    #[inline(always)]
    fn population(&self) -> usize {
        if self.limit.is_some() { u32::MAX as usize } else { self.buckets.len() }
    }

    #[inline(always)]
    #[track_caller]
    fn query(
        &self,
        point: P,
        radius: Radius<P>,
        excluded: Option<AgentId>,
    ) -> NeighbourIter<'_, Ks, P> {
        let (from, window) = self.geometry.search_window(point, radius, self.population());
        if let Some(area) = &self.limit
            && !area.allows(coordinates(from), radius.length.into())
        {
            refuse_query(area, from, radius.length);
        }
        let ball = Ball {
            centre: from,
            radius_squared: radius.length * radius.length,
            period: self.geometry.region.period,
        };
        NeighbourIter {
            space: self,
            ball,
            wraps: window.wraps,
            excluded,
            scan: Scan::new(window),
            hits: 0,
        }
    }

    #[inline(always)]
    fn check(&self, member: Member, point: P) {
        if !self.region().contains(point) {
            self.fail_outside(member, point);
        }
    }

    #[cold]
    fn fail_outside(&self, member: Member, point: P) -> ! {
        self.region().fail_outside(member.id(), &format!("`{}`", short_name::<Ks>()), point)
    }
}

#[cold]
fn refuse_query<P: Position>(area: &TurnArea, point: P, radius: P::Real) -> ! {
    area.refuse(format_args!("looks {radius} around {point}"))
}

#[doc(hidden)]
impl<Ks: Kinds, P: Position> IncrementalIndex for LiveSpace<Ks, P> {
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
        self.buckets.clear(count);
    }

    #[inline]
    fn insert(&mut self, member: Member, point: P) {
        self.check(member, point);
        self.buckets.insert(member, point);
        self.last_kind = kind_of_member(member);
    }

    #[inline]
    fn remove(&mut self, member: Member, point: P) {
        self.buckets.remove(member, point);
    }

    #[inline]
    fn shift(&mut self, member: Member, from: P, to: P) -> bool {
        self.check(member, to);
        self.buckets.shift(member, from, to);
        true
    }

    fn clearance(&self, reach: &Reach) -> Coordinates {
        require_same_world::<P>(
            reach,
            self.region().extent(),
            format_args!("the space of `{}`", short_name::<Ks>()),
        );
        // A bucket runs along the first axis, and on into the next strip.
        std::array::from_fn(|axis| {
            if axis == P::AXES - 1 { self.buckets.clearance() } else { f64::INFINITY }
        })
    }

    #[inline]
    fn limit(&mut self) -> &mut Option<TurnArea> {
        &mut self.limit
    }

    unsafe fn alias(&self) -> Self {
        // SAFETY: every query is checked against the limit, and no bucket bridges the clearance.
        Self { buckets: unsafe { self.buckets.alias() }, ..*self }
    }

    fn merge(&mut self, alias: Self) {
        self.buckets.merge(&alias.buckets);
    }
}

/// The agents that a query finds.
struct NeighbourIter<'a, Ks, P: Position> {
    space: &'a LiveSpace<Ks, P>,
    ball: Ball<P>,
    wraps: bool,
    excluded: Option<AgentId>,
    scan: Scan<'a, P>,
    /// A bit for each of the scan's entries that is within the radius and has not been yielded yet.
    hits: u64,
}

impl<Ks: Kinds, P: Position> NeighbourIter<'_, Ks, P> {
    #[inline(always)]
    fn hit(&self, bit: usize) -> Option<Neighbour<'static, (), P>> {
        let (&BucketEntry { point, member }, Ball { centre, period, .. }) =
            (self.scan.entry(bit), self.ball);
        let kind = if Ks::COUNT == 1 { self.space.last_kind } else { kind_of_member(member) };
        let member = member_from_parts(member.id(), kind, row_of_member(member) as u32);
        let direct = |axis| point.along(axis) - centre.along(axis);
        let offset = match self.wraps {
            false => P::vector_from_fn(direct),
            true => P::vector_from_fn(|axis| shortest(direct(axis), period.along(axis))),
        };
        (Some(member.id()) != self.excluded).then_some(Neighbour {
            member,
            point,
            offset,
            carried: &(),
        })
    }
}

impl<Ks: Kinds, P: Position> Iterator for NeighbourIter<'_, Ks, P> {
    type Item = Neighbour<'static, (), P>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(bit) = set_bits(self.hits).next() {
                self.hits &= self.hits - 1;
                if let found @ Some(_) = self.hit(bit) {
                    return found;
                }
            } else if self.scan.is_done {
                return None;
            } else {
                self.hits = self.scan.measure(self.space.level, &self.space.buckets, &self.ball);
            }
        }
    }
}
