//! Finds routes between places on roads.

use std::sync::{Arc, Mutex, OnceLock};

use krab_core::Data;
use krab_core::plugin::errors::fail;
use krab_core::plugin::space::Context;
use krab_core::plugin::state::Hasher;
use krab_core::plugin::tasks::lock;
use smallvec::SmallVec;

use super::network::{metres, micrometres};
use super::route::{RoadId, RoadPlace, Route};
use super::{Roads, RoadsState};
use crate::hierarchy::{End, Metric, Path, Topology, search};

/// A weight is a whole number of these parts of a metre or a second. Sums are then exact up to 33,000 km, or a year.
const UNITS: f64 = (1 << 28) as f64;

/// Each road's weight gets a fixed random number of so many bits, which is under a millimetre or a millisecond. Routes of
/// equal cost then differ in weight, so that the choice does not depend on how the search works.
const TIE_BREAK_BITS: u32 = 18;

#[derive(Clone, Copy)]
enum Cost {
    Length,
    Time,
}

/// The metrics of one run, by [`Cost`]. Each is made when a route first needs it.
pub(super) struct Metrics {
    context: Arc<Context>,
    current: [OnceLock<Arc<Metric>>; 2],
    /// Those from before the last changes, which are quicker to update than to make anew.
    outdated: [Mutex<Option<Arc<Metric>>>; 2],
}

impl Metrics {
    pub(super) fn new(context: Arc<Context>) -> Self {
        Self { context, current: Default::default(), outdated: Default::default() }
    }

    pub(super) fn invalidate(&mut self) {
        for (current, outdated) in self.current.iter_mut().zip(&self.outdated) {
            if let Some(metric) = current.take() {
                *lock(outdated) = Some(metric);
            }
        }
    }
}

/// A place, by the index of its road and its offset in micrometres.
type Place = (usize, u64);

impl<T: Data> Roads<T> {
    /// The route of least length between two places; `None` if the open roads have none.
    ///
    /// The first route prepares the network, and so does the first after any change to a road. So make a step's changes together.
    #[doc(alias("shortest_path", "dijkstra"))]
    pub fn shortest_route(&self, from: RoadPlace, to: RoadPlace) -> Option<Route> {
        self.state.route(from, to, Cost::Length)
    }

    /// Like [`shortest_route`](Self::shortest_route), for the least time at the roads' speeds.
    #[doc(alias = "fastest")]
    pub fn quickest_route(&self, from: RoadPlace, to: RoadPlace) -> Option<Route> {
        self.state.route(from, to, Cost::Time)
    }
}

impl RoadsState {
    /// The weight of a road, as if it were open.
    fn weight(&self, road: usize, cost: Cost) -> f64 {
        let (condition, length) = (self.conditions[road], metres(self.network.roads[road].length));
        let amount = match cost {
            Cost::Length => length,
            Cost::Time => length / condition.speed,
        };
        (amount * condition.cost_factor * UNITS).round()
            + (Hasher::of(0, &(road as u64)) >> (64 - TIE_BREAK_BITS)) as f64
    }

    /// The weight of a stretch of a road.
    fn part_weight(&self, road: usize, stretch: u64, cost: Cost) -> f64 {
        (self.weight(road, cost) * (stretch as f64 / self.network.roads[road].length as f64))
            .round()
    }

    fn metric(&self, topology: &Topology, cost: Cost) -> &Metric {
        self.metrics.current[cost as usize].get_or_init(|| {
            let weights =
                Vec::from_iter(self.network.roads.iter().zip(&self.conditions).enumerate().map(
                    |(index, (road, condition))| {
                        let weight =
                            if condition.closed { f64::INFINITY } else { self.weight(index, cost) };
                        [weight, if road.is_one_way { f64::INFINITY } else { weight }]
                    },
                ));
            let first = || {
                let mut metric = Metric::default();
                metric.update(topology, weights.clone());
                Arc::new(metric)
            };
            let outdated = lock(&self.metrics.outdated[cost as usize]).take();
            let mut metric = outdated.unwrap_or_else(|| {
                self.network.first_metrics[cost as usize].get_or_init(first).clone()
            });
            if !metric.has_weights(&weights) {
                Arc::make_mut(&mut metric).update(topology, weights);
            }
            metric
        })
    }

    pub(super) fn checked(&self, place: RoadPlace) -> Place {
        let road = self.index(place.road);
        (road, micrometres(place.offset).min(self.network.roads[road].length))
    }

    /// The junctions by which a route can leave a place, or else reach it.
    fn ends(&self, (index, offset): Place, is_start: bool, cost: Cost) -> SmallVec<[End; 2]> {
        let road = &self.network.roads[index];
        let end = |side: usize| {
            let stretch = [offset, road.length - offset][side];
            let is_forward = (side == 1) == is_start;
            let is_allowed =
                (is_forward || !road.is_one_way) && (is_start || !self.conditions[index].closed);
            // From a junction, the road counts like any other.
            let is_at_junction = offset == 0 || offset == road.length;
            (stretch == 0 || (is_allowed && !is_at_junction)).then(|| End {
                node: road.ends[side],
                weight: self.part_weight(index, stretch, cost),
            })
        };
        (0..2).filter_map(end).collect()
    }

    fn route(&self, from: RoadPlace, to: RoadPlace, cost: Cost) -> Option<Route> {
        let topology = self
            .network
            .topology(self.metrics.context.memory())
            .unwrap_or_else(|error| fail(error));
        let (from @ (first, start), to @ (last, end)) = (self.checked(from), self.checked(to));
        let (sources, targets) = (self.ends(from, true, cost), self.ends(to, false, cost));
        let path = search(topology, self.metric(topology, cost), &sources, &targets);
        let [first_road, last_road] = [first, last].map(|road| &self.network.roads[road]);
        let mut route = Route {
            road: Some(RoadId::new(first)),
            offset: metres(start),
            backward: false,
            roads_ahead: Vec::new(),
            end_offset: metres(end),
        };

        let may_enter = !self.conditions[first].closed || (start > 0 && start < first_road.length);
        let is_direct = first == last
            && (start == end || (may_enter && (start < end || !first_road.is_one_way)));
        if is_direct
            && path.as_ref().is_none_or(|path| {
                self.part_weight(first, start.abs_diff(end), cost) <= path.weight
            })
        {
            return Some(route);
        }
        let Path { source, target, edges, .. } = path?;
        route.backward = sources[source].node == first_road.ends[0];
        // A route to a junction does not enter the destination's road, which may be closed.
        let ends_at_junction = end == 0 || end == last_road.length;
        route.roads_ahead = (!ends_at_junction)
            .then_some(last as u32)
            .into_iter()
            .chain(edges.into_iter().rev())
            .map(RoadId)
            .collect();
        if ends_at_junction {
            let road = route
                .roads_ahead
                .first()
                .map_or(first_road, |road| &self.network.roads[road.index()]);
            route.end_offset =
                metres(if road.ends[0] == targets[target].node { 0 } else { road.length });
        }
        Some(route)
    }
}
