//! Places on roads, and the way that an agent has ahead of it.

use std::fmt;

use krab_core::{Component, Data};

/// The number of a road in its [`Roads`](crate::Roads), from 0.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RoadId(pub(super) u32);

impl RoadId {
    /// The road with this number.
    pub fn new(index: usize) -> Self {
        Self(index.try_into().unwrap_or(u32::MAX))
    }

    /// Its number.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for RoadId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// A place on a road.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub struct RoadPlace {
    /// The road.
    pub road: RoadId,
    /// The metres from the start of the road, along its bends.
    pub offset: f64,
}

/// Where an agent is on the roads, and the way that it has ahead. [`Roads`](crate::Roads) finds routes and moves agents
/// along them.
///
/// The default route is on no road, and is finished.
#[doc(alias("path", "trip", "itinerary"))]
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub(super) road: Option<RoadId>,
    pub(super) offset: f64,
    /// Whether it leaves `road` by its start.
    pub(super) backward: bool,
    /// The next one is last.
    pub(super) roads_ahead: Vec<RoadId>,
    /// The offset on the last road at which it ends.
    pub(super) end_offset: f64,
}

impl Route {
    /// Where the agent is now.
    #[inline]
    pub fn place(&self) -> Option<RoadPlace> {
        Some(RoadPlace { road: self.road?, offset: self.offset })
    }

    /// Where the route ends.
    pub fn destination(&self) -> Option<RoadPlace> {
        Some(RoadPlace {
            road: self.roads_ahead.first().copied().or(self.road)?,
            offset: self.end_offset,
        })
    }

    /// Whether the agent has reached the end.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.roads_ahead.is_empty() && (self.road.is_none() || self.offset == self.end_offset)
    }

    /// The roads after the present one, in the order of travel.
    pub fn roads_ahead(&self) -> impl ExactSizeIterator<Item = RoadId> {
        self.roads_ahead.iter().rev().copied()
    }
}
