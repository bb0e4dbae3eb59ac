//! Moves agents along their routes.

use krab_core::plugin::errors::fail;
use krab_core::{Data, Error, ErrorKind};
use krab_fields::Point;

use super::network::{metres, micrometres};
use super::route::{RoadId, Route};
use super::{Roads, RoadsState, to_point};

impl<T: Data> Roads<T> {
    /// Moves an agent so many metres along its `route`, and sets its `point`. It stops at the end of the route, or in front of
    /// a closed road. Gives the metres that it has moved.
    #[inline]
    pub fn advance_by(&self, route: &mut Route, point: &mut Point, distance: f64) -> f64 {
        require_amount("the distance", distance);
        self.state.travel(route, point, micrometres(distance) as f64, |_| 1.0)
    }

    /// Like [`advance_by`](Self::advance_by), for so many seconds at the speed of each road.
    #[inline]
    pub fn advance_for(&self, route: &mut Route, point: &mut Point, seconds: f64) -> f64 {
        self.advance_for_at_speed(route, point, seconds, |road| self.speed(road))
    }

    /// Like [`advance_for`](Self::advance_for), at the `speed` that the model gives for each road, such as one slowed by traffic.
    #[inline]
    pub fn advance_for_at_speed(
        &self,
        route: &mut Route,
        point: &mut Point,
        seconds: f64,
        speed: impl Fn(RoadId) -> f64,
    ) -> f64 {
        require_amount("the time", seconds);
        self.state
            .travel(route, point, seconds, |road| 1e6 * require_amount("the speed", speed(road)))
    }

    /// Whether the next road of a route is closed. Find another route from its [`place`](Route::place), or wait.
    pub fn is_blocked(&self, route: &Route) -> bool {
        route.roads_ahead.last().is_some_and(|&next| self.is_closed(next))
    }

    /// The metres from where the agent is to the end of its route.
    pub fn remaining_length(&self, route: &Route) -> f64 {
        metres(self.state.stretches(route).map(|(_, stretch)| stretch).sum())
    }

    /// The seconds that the rest of a route takes at the roads' present speeds.
    pub fn remaining_time(&self, route: &Route) -> f64 {
        self.state
            .stretches(route)
            .fold(0.0, |sum, (road, stretch)| sum + metres(stretch) / self.speed(road))
    }
}

#[inline]
fn require_amount(what: &str, amount: f64) -> f64 {
    #[cold]
    fn refuse(what: &str, amount: f64) -> ! {
        fail(Error::new(
            ErrorKind::Model,
            format!("{what} of a move along a route cannot be {amount}; give 0 or more"),
        ))
    }
    if amount >= 0.0 { amount } else { refuse(what, amount) }
}

/// Where a traveller is on one road of its route.
#[derive(Clone, Copy)]
struct Position {
    road: RoadId,
    offset: u64,
    backward: bool,
}

impl RoadsState {
    #[inline]
    fn position(&self, route: &Route) -> Option<Position> {
        let road = route.road?;
        Some(Position {
            road,
            offset: micrometres(route.offset).min(self.network.roads[self.index(road)].length),
            backward: route.backward,
        })
    }

    /// The offset at which the route leaves the road of `position`, or ends there if that road `is_last`.
    #[inline]
    fn goal(&self, position: Position, route: &Route, is_last: bool) -> u64 {
        let length = self.network.roads[position.road.index()].length;
        match is_last {
            true => micrometres(route.end_offset).min(length),
            false if position.backward => 0,
            false => length,
        }
    }

    /// The position on entering the `next` road.
    #[inline]
    fn turn(&self, position: Position, next: RoadId) -> Position {
        let junction =
            self.network.roads[position.road.index()].ends[usize::from(!position.backward)];
        let road = &self.network.roads[self.index(next)];
        let backward = road.ends[0] != junction;
        Position { road: next, offset: if backward { road.length } else { 0 }, backward }
    }

    /// Each road that is left of a route, and the micrometres on it.
    fn stretches(&self, route: &Route) -> impl Iterator<Item = (RoadId, u64)> {
        let mut ahead = route.roads_ahead();
        let positions = std::iter::successors(self.position(route), move |&position| {
            Some(self.turn(position, ahead.next()?))
        });
        positions.enumerate().map(|(nth, position)| {
            (
                position.road,
                self.goal(position, route, nth == route.roads_ahead.len())
                    .abs_diff(position.offset),
            )
        })
    }

    /// Spends a `budget`, of which each unit gives `rate` micrometres on a road.
    #[inline]
    fn travel(
        &self,
        route: &mut Route,
        point: &mut Point,
        mut budget: f64,
        rate: impl Fn(RoadId) -> f64,
    ) -> f64 {
        let Some(mut position) = self.position(route).filter(|_| !route.is_finished()) else {
            return 0.0;
        };
        let mut moved = 0;
        loop {
            let (goal, rate) =
                (self.goal(position, route, route.roads_ahead.is_empty()), rate(position.road));
            let (left, reach) = (goal.abs_diff(position.offset), (budget * rate + 0.5) as u64);
            if reach < left {
                position.offset = if goal < position.offset {
                    position.offset - reach
                } else {
                    position.offset + reach
                };
                moved += reach;
                break;
            }
            if left > 0 {
                (position.offset, moved, budget) =
                    (goal, moved + left, budget - left as f64 / rate);
            }
            let Some(next) =
                route.roads_ahead.pop_if(|next| !self.conditions[self.index(*next)].closed)
            else {
                if route.roads_ahead.is_empty() {
                    (route.end_offset, route.roads_ahead) = (metres(goal), Vec::new());
                }
                break;
            };
            position = self.turn(position, next);
        }
        (route.road, route.offset, route.backward) =
            (Some(position.road), metres(position.offset), position.backward);
        *point = to_point(self.network.point_at(position.road.index(), position.offset));
        metres(moved)
    }
}
