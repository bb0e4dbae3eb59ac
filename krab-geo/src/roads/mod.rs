//! Road networks: their graph, the state of each road, routes, and travel along them.

mod network;
mod route;
mod routing;
mod rules;
mod stored;
mod traffic;
mod travel;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use krab_core::plugin::errors::fail;
use krab_core::{Data, Error, ErrorKind};
use krab_fields::Point;
use rand::{Rng, RngExt};

pub(crate) use self::network::RoadNetwork;
use self::network::metres;
pub use self::route::{RoadId, RoadPlace, Route};
use self::routing::Metrics;
pub use self::rules::Travel;
pub use self::traffic::Traffic;
pub(crate) use self::traffic::declare_traffic;
use crate::geometry::Xy;

/// The most that a road's cost can be multiplied by.
const MAX_COST_FACTOR: f64 = 1e6;

/// A road network, with a `T` for each road. [`Maps::roads`](crate::Maps::roads) declares it, and phases read it as
/// `Res<Roads<T>>`.
///
/// A *road* leads from one junction to the next, so a line of a file may give several roads. Lengths are in metres, times
/// in seconds and speeds in metres per second. `roads[road]` is a road's `T`.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Data, Clone)]
/// struct Street;
///
/// let mut sim = Model::new("corner", |sim, _: &NoParams| {
///     sim.map_or_sketch(|town| _ = town.line("streets", [[0.0, 0.0], [300.0, 0.0], [300.0, 400.0]], &[]));
///     sim.roads::<Street>("streets", Travel::Walking);
/// })
/// .build()?;
/// let after_400_metres = sim.inspect(|roads: Res<Roads<Street>>| {
///     let (mut point, work) = (Point::new(0.0, 0.0), Point::new(310.0, 400.0));
///     let mut route = roads.shortest_route(roads.nearest(point)?, roads.nearest(work)?)?;
///     roads.advance_by(&mut route, &mut point, 400.0);
///     Some((point, roads.remaining_length(&route)))
/// })?;
/// assert_eq!(after_400_metres, Some((Point::new(300.0, 100.0), 300.0)));
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("streets", "graph", "RoadNetwork"))]
#[derive(bevy_ecs::resource::Resource)]
pub struct Roads<T: Data> {
    pub(crate) state: RoadsState,
    pub(crate) data: Vec<T>,
}

/// All of [`Roads`] that does not depend on the model's type.
pub(crate) struct RoadsState {
    network: Arc<RoadNetwork>,
    conditions: Vec<Condition>,
    metrics: Metrics,
}

/// What a model can change about a road.
#[derive(Data, Clone, Copy, PartialEq)]
struct Condition {
    speed: f64,
    cost_factor: f64,
    closed: bool,
}

impl RoadsState {
    /// The index of a road that must be in the network.
    #[inline]
    fn index(&self, road: RoadId) -> usize {
        if road.index() >= self.conditions.len() {
            self.fail_unknown(road);
        }
        road.index()
    }

    #[cold]
    fn fail_unknown(&self, road: RoadId) -> ! {
        let message = format!(
            "there is no road {road} among {}; use each route and place with the roads that gave it",
            self.conditions.len()
        );
        fail(Error::new(ErrorKind::Model, message))
    }

    fn change(&mut self, road: RoadId, change: impl FnOnce(&mut Condition)) {
        let index = self.index(road);
        let before = self.conditions[index];
        change(&mut self.conditions[index]);
        if self.conditions[index] != before {
            self.metrics.invalidate();
        }
    }

    fn nearest(
        &self,
        Point { x, y }: Point,
        is_allowed: &dyn Fn(usize) -> bool,
    ) -> Option<RoadPlace> {
        let (road, offset) = self.network.nearest([x.into(), y.into()], &|road| {
            !self.conditions[road].closed && is_allowed(road)
        })?;
        Some(RoadPlace { road: RoadId::new(road), offset: metres(offset) })
    }
}

#[inline]
fn to_point([x, y]: Xy) -> Point {
    Point::new(x as f32, y as f32)
}

impl<T: Data> Roads<T> {
    pub(crate) fn new(
        network: Arc<RoadNetwork>,
        data: Vec<T>,
        context: Arc<krab_core::plugin::space::Context>,
    ) -> Self {
        let conditions = network
            .speeds
            .iter()
            .map(|&speed| Condition { speed, cost_factor: 1.0, closed: false })
            .collect();
        Self { state: RoadsState { network, conditions, metrics: Metrics::new(context) }, data }
    }

    /// The number of roads.
    pub fn len(&self) -> usize {
        self.data.len()
    }

    /// Whether there are no roads.
    pub fn is_empty(&self) -> bool {
        self.data.is_empty()
    }

    /// All roads, in the order of their file.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = RoadId> + Clone + use<T> {
        (0..self.len()).map(RoadId::new)
    }

    /// A road's length along its bends.
    #[inline]
    pub fn length(&self, road: RoadId) -> f64 {
        metres(self.state.network.roads[self.state.index(road)].length)
    }

    /// Whether a road may only be travelled from its start to its end.
    pub fn is_one_way(&self, road: RoadId) -> bool {
        self.state.network.roads[self.state.index(road)].is_one_way
    }

    /// Whether a road is in the main network: the largest part in which every road leads to every other, while all are open.
    pub fn is_in_main_network(&self, road: RoadId) -> bool {
        self.state.network.is_in_main_network[self.state.index(road)]
    }

    /// The line that a road is part of: its row in the file from 0, or the id of its way in OpenStreetMap.
    pub fn feature_id(&self, road: RoadId) -> i64 {
        self.state.network.feature_of(self.state.index(road)).number
    }

    /// The speed at which a road is travelled.
    #[inline]
    pub fn speed(&self, road: RoadId) -> f64 {
        self.state.conditions[self.state.index(road)].speed
    }

    /// Changes the speed of travel on a road, and so the quickest routes. It must be above 0.
    pub fn set_speed(&mut self, road: RoadId, speed: f64) {
        if !(speed > 0.0 && speed.is_finite()) {
            fail(Error::new(
                ErrorKind::Model,
                format!(
                    "road {road} cannot have the speed {speed}; give more than 0, or close the road"
                ),
            ));
        }
        self.state.change(road, |condition| condition.speed = speed);
    }

    /// The number by which routing multiplies a road's length or time. It starts at 1.
    pub fn cost_factor(&self, road: RoadId) -> f64 {
        self.state.conditions[self.state.index(road)].cost_factor
    }

    /// Makes later routes avoid or prefer a road, as a toll would. It does not change travel on the road.
    #[doc(alias("weight", "toll"))]
    pub fn set_cost_factor(&mut self, road: RoadId, factor: f64) {
        if !(0.0..=MAX_COST_FACTOR).contains(&factor) {
            fail(Error::new(
                ErrorKind::Model,
                format!(
                    "road {road} cannot have the cost factor {factor}; give 0 to {MAX_COST_FACTOR}, or close the road"
                ),
            ));
        }
        self.state.change(road, |condition| condition.cost_factor = factor);
    }

    /// Whether a road is closed.
    pub fn is_closed(&self, road: RoadId) -> bool {
        self.state.conditions[self.state.index(road)].closed
    }

    /// Closes a road in both directions. Later routes avoid it, and travellers wait in front of it. Those on it may leave it.
    pub fn close(&mut self, road: RoadId) {
        self.state.change(road, |condition| condition.closed = true);
    }

    /// Opens a closed road again.
    pub fn open(&mut self, road: RoadId) {
        self.state.change(road, |condition| condition.closed = false);
    }

    /// The nearest place on an open road; `None` if there is no such road. Of two that are equally near, it is on the lower road.
    #[doc(alias = "snap")]
    pub fn nearest(&self, point: Point) -> Option<RoadPlace> {
        self.state.nearest(point, &|_| true)
    }

    /// Like [`nearest`](Self::nearest), among the roads of the [main network](Self::is_in_main_network).
    pub fn nearest_in_main_network(&self, point: Point) -> Option<RoadPlace> {
        self.state.nearest(point, &|road| self.state.network.is_in_main_network[road])
    }

    /// A place drawn uniformly along all roads; `None` if there are none.
    pub fn random_place(&self, rng: &mut impl Rng) -> Option<RoadPlace> {
        let before = &self.state.network.length_before;
        let along = rng.random_range(0..Some(before[self.len()]).filter(|&total| total > 0)?);
        let road = before.partition_point(|&start| start <= along) - 1;
        Some(RoadPlace { road: RoadId::new(road), offset: metres(along - before[road]) })
    }

    /// Where a place on a road lies in the world.
    pub fn point(&self, place: RoadPlace) -> Point {
        let (road, offset) = self.state.checked(place);
        to_point(self.state.network.point_at(road, offset))
    }
}

impl<T: Data> Index<RoadId> for Roads<T> {
    type Output = T;

    fn index(&self, road: RoadId) -> &T {
        &self.data[self.state.index(road)]
    }
}

impl<T: Data> IndexMut<RoadId> for Roads<T> {
    fn index_mut(&mut self, road: RoadId) -> &mut T {
        &mut self.data[self.state.index(road)]
    }
}
