//! How far a turn of a parallel round reaches on a grid.
#![expect(unsafe_code, reason = "a reach decides which cells two threads use at once")]

use std::fmt::Display;

use krab_core::Reach;
use krab_core::plugin::rounds::{
    Extent, ReachShape, TurnArea, TurnLimits, reach_of, require_same_world,
};
use krab_core::plugin::space::Coordinates;

use super::{Cell, Grid};

/// The least gap between the cells that two threads use at once. It decides users' results.
const MIN_GAP: f64 = 36.0;

impl Grid {
    /// The reach of a turn that touches nothing more than `cells` columns or rows from where it begins,
    /// for [`Scene::par_each_shuffled`](krab_core::Scene::par_each_shuffled).
    ///
    /// That square holds every [`Neighbourhood`](crate::Neighbourhood) of the same radius.
    pub fn reach(&self, cells: u32) -> Reach {
        let distance = f64::from(cells);
        let shape = ReachShape {
            extent: self.extent(),
            distance,
            tolerance: 0.0,
            min_gap: MIN_GAP.max(4.0 * distance),
        };
        // SAFETY: the spaces on a grid check their queries with the same `coordinates`.
        unsafe { reach_of(shape, coordinates) }
    }

    /// Fails unless `reach` is from this grid, on which `what` lies.
    pub(crate) fn require_own_reach(&self, reach: &Reach, what: impl Display) {
        require_same_world::<Cell>(reach, self.extent(), what);
    }

    fn extent(&self) -> Extent {
        let max = [self.width.into(), self.height.into(), 0.0];
        Extent {
            axes: 2,
            min: [0.0; 3],
            max,
            wraps: [self.edges.wraps(0), self.edges.wraps(1), false],
        }
    }
}

/// Fails if there is an `area`, and it does not hold all cells within `radius` of `cell`.
#[inline(always)]
pub(crate) fn require_within(area: Option<&TurnArea>, cell: Cell, radius: i64) {
    if let Some(area) = area
        && !area.allows(coordinates(&cell), radius as f64)
    {
        refuse(area, cell, radius);
    }
}

/// Like [`require_within`], for the limits that the view of a layer has.
#[inline(always)]
pub(crate) fn require_within_limits(limits: Option<&TurnLimits<'_>>, cell: Cell, radius: i64) {
    if let Some(limits) = limits
        && !limits.allows(coordinates(&cell), radius as f64)
    {
        refuse(&limits.area(), cell, radius);
    }
}

#[inline(always)]
fn coordinates(cell: &Cell) -> Coordinates {
    [cell.x.into(), cell.y.into(), 0.0]
}

#[cold]
fn refuse(area: &TurnArea, cell: Cell, radius: i64) -> ! {
    match radius {
        0 => area.refuse(format_args!("touches the cell {cell}")),
        _ => area.refuse(format_args!("looks {radius} cells around {cell}")),
    }
}
