//! What the queries of `Space` and `LiveSpace` share.

use krab_core::{AgentId, Member};

use super::bins::{Bins, Reach, Window};
use super::point::{Point, Position};
use super::region::{Region, is_finite};
use crate::base::Float;

/// An agent that a query has found.
#[derive(Debug)]
#[non_exhaustive]
#[doc(alias = "Neighbor")]
pub struct Neighbour<'a, C = (), P: Position = Point> {
    /// The agent's handle, for looking up its other components.
    pub member: Member,
    /// Where it is.
    pub point: P,
    /// The shortest vector from the point of the query to it.
    pub offset: P::Vector,
    /// The space's copy of the agent's components `C`.
    pub carried: &'a C,
}

impl<C, P: Position> Neighbour<'_, C, P> {
    /// Its id.
    pub fn id(&self) -> AgentId {
        self.member.id()
    }
}

/// A region cut into bins for one radius.
#[derive(Clone, Copy)]
pub(super) struct Geometry<P: Position> {
    pub(super) region: Region<P>,
    pub(super) bins: Bins<P>,
    pub(super) declared: Radius<P>,
}

/// A query's radius, as a length and in bins.
#[derive(Clone, Copy)]
pub(super) struct Radius<P: Position> {
    pub(super) length: P::Real,
    pub(super) reach: Reach,
}

impl<P: Position> Geometry<P> {
    pub(super) fn new(region: Region<P>, length: P::Real, columns_per_radius: f64) -> Self {
        let bins = Bins::new(&region, length, columns_per_radius);
        Self { region, bins, declared: Radius { length, reach: bins.reach(length) } }
    }

    /// # Panics
    /// If the length is negative or NaN.
    #[inline]
    #[track_caller]
    pub(super) fn radius(&self, length: P::Real) -> Radius<P> {
        assert!(length >= Float::ZERO, "a query cannot have the radius {length}; give 0 or more");
        if length == self.declared.length {
            return self.declared;
        }
        Radius { length, reach: self.bins.reach(length) }
    }

    /// The point to measure from, and the bins to read, for a query among this many `agents`.
    ///
    /// # Panics
    /// If the point is not finite.
    #[inline(always)]
    #[track_caller]
    pub(super) fn search_window(
        &self,
        point: P,
        radius: Radius<P>,
        agents: usize,
    ) -> (P, Window<P>) {
        assert!(is_finite(point), "a query cannot be at {point}; give a finite point");
        let nearest = self.region.enclose(point);
        let wraps = |axis| self.region.edges().wraps(axis);
        let from = P::from_fn(|axis| if wraps(axis) { nearest } else { point }.along(axis));
        (from, self.bins.around_point(nearest, radius.reach, agents))
    }

    /// The `k` nearest agents, found by calling `within` with a growing radius. The space holds at
    /// most `agents`.
    #[track_caller]
    pub(super) fn nearest<'a, C, I: Iterator<Item = Neighbour<'a, C, P>>>(
        &self,
        k: usize,
        agents: usize,
        excluded: Option<AgentId>,
        visible_radius: f64,
        within: impl Fn(Radius<P>) -> I,
    ) -> Vec<Neighbour<'a, C, P>> {
        // Any radius that holds k agents gives the same answer. Start with the radius that would
        // hold them if agents were spread evenly, but no more than the declared radius, in case
        // they are clustered.
        let sizes = (0..P::AXES).map(|axis| self.region.size.along(axis).into());
        let (volume, longest) =
            sizes.fold((1.0, 0.0), |all, size: f64| (all.0 * size, size.max(all.1)));
        let even = (volume * (k as f64 + 2.0) / (2.0 * agents as f64)).powf(1.0 / P::AXES as f64);
        let declared = Some(self.declared.length.into()).filter(|&length| length > 0.0);
        let mut length = even.min(declared.unwrap_or(even)).min(visible_radius).max(P::Real::TINY);
        let mut found = Vec::new();
        loop {
            length = if length < 2.0 * longest { length } else { f64::INFINITY };
            found.clear();
            let mut on_the_spot = 0;
            for one in within(self.radius(Float::from_f64(length)))
                .filter(|one| Some(one.id()) != excluded)
            {
                on_the_spot += usize::from(P::length_squared(one.offset) == Float::ZERO);
                found.push(one);
                // Agents on one spot come in order of id, so no later one can be among the nearest.
                if on_the_spot == k {
                    break;
                }
            }
            if found.len() >= k || length.is_infinite() {
                break;
            }
            // A rank, or a turn of a parallel round, must try all that it can see before it gives up.
            length = if length < visible_radius {
                visible_radius.min(2.0 * length)
            } else {
                2.0 * length
            };
        }
        let sort_key = |one: &Neighbour<'a, C, P>| (distance_key::<P>(one.offset), one.id());
        if found.len() > k {
            found.select_nth_unstable_by_key(k, sort_key);
            found.truncate(k);
        }
        found.sort_unstable_by_key(sort_key);
        found
    }
}

/// A number that sorts as the length of `offset` does. A square is never negative or NaN, so its bits do.
#[inline]
pub(super) fn distance_key<P: Position>(offset: P::Vector) -> u64 {
    Into::<f64>::into(P::length_squared(offset)).to_bits()
}
