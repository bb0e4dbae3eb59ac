//! How far a turn of a parallel round reaches in continuous space.
#![expect(unsafe_code, reason = "a reach decides which places two threads use at once")]

use krab_core::Reach;
use krab_core::plugin::rounds::{Extent, ReachShape, reach_of};
use krab_core::plugin::space::Coordinates;

use super::point::Position;
use super::region::Region;
use crate::base::Float;

/// The least gap between the places that two threads use at once, in reaches. It leaves room for a few
/// strips of bins, and decides users' results.
const MIN_GAP: f64 = 6.0;

impl<P: Position> Region<P> {
    /// The reach of a turn that touches nothing further than `distance` along any axis from where it
    /// begins, for [`Scene::par_each_shuffled`](krab_core::Scene::par_each_shuffled).
    ///
    /// It allows for rounding, so a move of 1 and then a query of radius 2 fit a reach of 3.
    ///
    /// # Panics
    /// If the distance is negative or not finite.
    #[track_caller]
    pub fn reach(&self, distance: P::Real) -> Reach {
        let (extent, length) = (self.extent(), Into::<f64>::into(distance));
        assert!(
            (0.0..f64::INFINITY).contains(&length),
            "a turn cannot have the reach {distance}; give a finite one, 0 or more"
        );
        let largest = extent.min.into_iter().chain(extent.max).map(f64::abs).fold(0.0, f64::max);
        let tolerance = 1e-5 * length + 16.0 * P::Real::ROUNDING * largest;
        let min_gap = MIN_GAP * (length + tolerance);
        let shape = ReachShape { extent, distance: length, tolerance, min_gap };
        // SAFETY: continuous spaces check their queries with the same `coordinates`.
        unsafe { reach_of::<P>(shape, |&point| coordinates(point)) }
    }

    pub(super) fn extent(&self) -> Extent {
        let wraps = std::array::from_fn(|axis| axis < P::AXES && self.edges().wraps(axis));
        Extent { axes: P::AXES, min: coordinates(self.min()), max: coordinates(self.max()), wraps }
    }
}

#[inline]
pub(super) fn coordinates<P: Position>(point: P) -> Coordinates {
    std::array::from_fn(|axis| if axis < P::AXES { point.along(axis).into() } else { 0.0 })
}
