//! The geometry of a continuous world.

use krab_core::{AgentId, Constant};
use rand::Rng;

use super::point::{Point, Position};
use crate::base::{Edges, Float, Real, misuse};

/// A two-dimensional [`Region`] with `f32` coordinates, which are good to 7 digits. Read it as
/// `Res<Plane>`.
///
/// ```
/// # use krab::prelude::*;
/// let torus = Plane::new(Point::new(0.0, 0.0), Point::new(20.0, 20.0), Edges::Torus);
/// assert_eq!(torus.shift(Point::new(19.0, 0.0), Vec2::new(2.0, -1.0)), Point::new(1.0, 19.0));
/// assert_eq!(torus.offset(Point::new(19.0, 0.0), Point::new(1.0, 0.0)), Vec2::new(2.0, 0.0));
/// ```
pub type Plane = Region<Point>;

/// The extent and edges of a continuous world whose positions are `P`. Read it as `Res<Region<P>>`.
///
/// It includes its lower edges and not its upper ones.
#[derive(Constant, Clone, Copy, Debug, PartialEq)]
pub struct Region<P: Position> {
    min: P,
    max: P,
    pub(super) size: P,
    /// The distance around the world along each axis, which is infinite unless the axis wraps.
    pub(super) period: P,
    edges: Edges,
}

#[derive(Clone, Copy)]
struct Axis<T> {
    min: T,
    max: T,
    size: T,
}

impl<P: Position> Region<P> {
    /// The box from `min` up to, but not including, `max`.
    ///
    /// # Panics
    /// Unless `min` is below `max` along all axes, and both are finite.
    #[track_caller]
    pub fn new(min: P, max: P, edges: Edges) -> Self {
        let size = P::from_fn(|axis| max.along(axis) - min.along(axis));
        assert!(
            is_finite(size) && (0..P::AXES).all(|axis| size.along(axis) > Float::ZERO),
            "a region cannot reach from {min} to {max}; give finite corners, the lower one first"
        );
        let infinite = Float::from_f64(f64::INFINITY);
        let period = P::from_fn(|axis| if edges.wraps(axis) { size.along(axis) } else { infinite });
        Self { min, max, size, period, edges }
    }

    /// Its lower corner, which it contains.
    pub fn min(&self) -> P {
        self.min
    }

    /// Its upper corner, which it does not contain.
    pub fn max(&self) -> P {
        self.max
    }

    /// What lies beyond its edges.
    pub fn edges(&self) -> Edges {
        self.edges
    }

    /// Whether `point` is in it.
    #[inline]
    pub fn contains(&self, point: P) -> bool {
        (0..P::AXES).fold(true, |all, axis| all & self.axis(axis).contains(point.along(axis)))
    }

    /// `point` moved `by` a vector: around an axis that wraps, or else as far as the edge.
    #[doc(alias = "torus_adj")]
    #[inline]
    pub fn shift(&self, point: P, by: P::Vector) -> P {
        self.enclose(P::from_fn(|axis| point.along(axis) + P::vector_along(by, axis)))
    }

    /// Maps `point` into the region: by wrapping where the world wraps, and otherwise to the nearest point.
    #[inline]
    pub(super) fn enclose(&self, point: P) -> P {
        if self.contains(point) { point } else { self.wrap_or_clamp(point) }
    }

    #[cold]
    fn wrap_or_clamp(&self, point: P) -> P {
        P::from_fn(|axis| self.axis(axis).wrap_or_clamp(point.along(axis), self.edges.wraps(axis)))
    }

    /// The shortest vector between two of its points.
    #[doc(alias = "get_heading")]
    #[inline]
    pub fn offset(&self, from: P, to: P) -> P::Vector {
        let direct = |axis| to.along(axis) - from.along(axis);
        match self.edges {
            Edges::Bounded => P::vector_from_fn(direct),
            _ => P::vector_from_fn(|axis| shortest(direct(axis), self.period.along(axis))),
        }
    }

    /// The length of the [`offset`](Self::offset) between two points.
    #[doc(alias = "get_distance")]
    #[inline]
    pub fn distance(&self, from: P, to: P) -> P::Real {
        P::length_squared(self.offset(from, to)).sqrt()
    }

    /// A point drawn uniformly.
    #[doc(alias("random-xcor", "random-ycor"))]
    #[inline]
    pub fn random_point(&self, rng: &mut impl Rng) -> P {
        self.shift(self.min, P::vector_from_fn(|axis| P::Real::random(rng) * self.size.along(axis)))
    }

    #[inline(always)]
    fn axis(&self, axis: usize) -> Axis<P::Real> {
        Axis { min: self.min.along(axis), max: self.max.along(axis), size: self.size.along(axis) }
    }

    /// Ends the phase with an error, because the agent `id` of `kind` is outside the region.
    #[cold]
    pub(super) fn fail_outside(&self, id: AgentId, kind: &str, point: P) -> ! {
        let remedy = if is_finite(point) {
            "move agents with `Plane::shift` or `Region::shift`"
        } else {
            "look for a division by zero or an overflow in its move"
        };
        let Self { min, max, .. } = self;
        misuse(format!(
            "agent {id} of {kind} is at {point}, not in the region from {min} to {max}; {remedy}"
        ))
    }
}

#[inline]
pub(super) fn is_finite<P: Position>(point: P) -> bool {
    (0..P::AXES).all(|axis| point.along(axis).is_finite())
}

impl<T: Real> Axis<T> {
    #[inline(always)]
    fn contains(self, coordinate: T) -> bool {
        (self.min <= coordinate) & (coordinate < self.max)
    }

    /// NaN stays NaN, for a space to report.
    fn wrap_or_clamp(self, coordinate: T, wraps: bool) -> T {
        match wraps {
            _ if self.contains(coordinate) => coordinate,
            false => coordinate.clamp(self.min, self.max.next_down()),
            true => {
                // A coordinate just below the lower edge rounds to the upper one, which is outside.
                let wrapped = self.min + (coordinate - self.min).rem_euclid(self.size);
                if wrapped >= self.max { self.min } else { wrapped }
            }
        }
    }
}

/// The shortest offset along an axis with this `period`, given the `direct` offset. The
/// neighbour sum repeats these operations in lanes, and must get the same bits.
#[inline(always)]
pub(super) fn shortest<T: Real>(direct: T, period: T) -> T {
    let is_far = direct.abs() > T::from_f64(0.5) * period;
    direct - if is_far { period.copysign(direct) } else { T::ZERO }
}
