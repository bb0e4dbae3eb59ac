//! The geometry of a continuous world.

use std::fmt;

use krab_core::{Component, Constant};
use rand::{Rng, RngExt};

use super::Vec2;
use crate::Edges;

/// A place on a [`Plane`]. As a component, it is where the agent is.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// Its place along x.
    pub x: f32,
    /// Its place along y.
    pub y: f32,
}

impl Point {
    /// The point with these coordinates.
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "({}, {})", self.x, self.y)
    }
}

/// The extent and edges of a continuous world. Read it as `Res<Plane>`.
///
/// It includes its lower edges and not its upper ones. Coordinates are `f32`, good to 7 digits.
///
/// ```
/// # use krab::prelude::*;
/// let torus = Plane::new(Point::new(0.0, 0.0), Point::new(20.0, 20.0), Edges::Torus);
/// assert_eq!(torus.shift(Point::new(19.0, 0.0), Vec2::new(2.0, -1.0)), Point::new(1.0, 19.0));
/// assert_eq!(torus.offset(Point::new(19.0, 0.0), Point::new(1.0, 0.0)), Vec2::new(2.0, 0.0));
/// ```
#[derive(Constant, Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    pub(super) x: Axis,
    pub(super) y: Axis,
    edges: Edges,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Axis {
    pub(super) min: f32,
    pub(super) max: f32,
    pub(super) size: f32,
}

impl Plane {
    /// The rectangle from `min` up to, but not including, `max`.
    ///
    /// # Panics
    /// Unless `min` is below `max` along both axes, and both are finite.
    #[track_caller]
    pub fn new(min: Point, max: Point, edges: Edges) -> Self {
        let axis = |min: f32, max: f32| Axis { min, max, size: max - min };
        let (x, y) = (axis(min.x, max.x), axis(min.y, max.y));
        assert!(
            [x, y].iter().all(|axis| axis.size > 0.0 && axis.size.is_finite()),
            "a plane cannot reach from {min} to {max}; give finite corners, the lower one first"
        );
        Self { x, y, edges }
    }

    /// Its lower corner, which it contains.
    pub fn min(&self) -> Point {
        Point::new(self.x.min, self.y.min)
    }

    /// Its upper corner, which it does not contain.
    pub fn max(&self) -> Point {
        Point::new(self.x.max, self.y.max)
    }

    /// What lies beyond its edges.
    pub fn edges(&self) -> Edges {
        self.edges
    }

    /// Whether `point` is on it.
    #[inline]
    pub fn contains(&self, point: Point) -> bool {
        self.x.contains(point.x) & self.y.contains(point.y)
    }

    /// `point` moved `by` a vector: around a torus, or as far as the edge of a bounded plane.
    #[inline]
    pub fn shift(&self, point: Point, by: Vec2) -> Point {
        let moved = Point::new(point.x + by.x, point.y + by.y);
        if self.contains(moved) { moved } else { self.bring_back(moved) }
    }

    #[cold]
    fn bring_back(&self, point: Point) -> Point {
        Point::new(self.x.bring_back(point.x, self.edges), self.y.bring_back(point.y, self.edges))
    }

    /// The shortest vector between two of its points. Distances are the length of this.
    #[inline]
    pub fn offset(&self, from: Point, to: Point) -> Vec2 {
        let direct = Vec2::new(to.x - from.x, to.y - from.y);
        match self.edges {
            Edges::Bounded => direct,
            Edges::Torus => Vec2::new(self.x.shortest(direct.x), self.y.shortest(direct.y)),
        }
    }

    /// A point drawn uniformly.
    #[inline]
    pub fn random_point(&self, rng: &mut impl Rng) -> Point {
        let by = Vec2::new(rng.random::<f32>() * self.x.size, rng.random::<f32>() * self.y.size);
        self.shift(self.min(), by)
    }
}

impl Axis {
    #[inline(always)]
    fn contains(self, place: f32) -> bool {
        (self.min <= place) & (place < self.max)
    }

    /// NaN stays NaN, for a space to report.
    fn bring_back(self, place: f32, edges: Edges) -> f32 {
        match edges {
            _ if self.contains(place) => place,
            Edges::Bounded => place.clamp(self.min, self.max.next_down()),
            Edges::Torus => {
                // A place just below the lower edge rounds to the upper one, which is outside.
                let wrapped = self.min + (place - self.min).rem_euclid(self.size);
                if wrapped >= self.max { self.min } else { wrapped }
            }
        }
    }

    /// The neighbour sum repeats these operations in lanes, and must get the same bits.
    #[inline(always)]
    fn shortest(self, direct: f32) -> f32 {
        let detour = if direct.abs() > 0.5 * self.size { self.size.copysign(direct) } else { 0.0 };
        direct - detour
    }
}
