//! Routes against Dijkstra's method on the lines as they were drawn, and travel along them.

use std::collections::{BTreeMap, BTreeSet};

use krab::prelude::*;
use krab_core::plugin::random::stream;

use crate::{Street, assert_mentions, assert_near, distance};

type Line = (Vec<[f64; 2]>, Vec<(&'static str, &'static str)>);

fn drawn(lines: Vec<Line>) -> Model {
    Model::new("drawn", move |sim, _| {
        sim.map_or_sketch(|map| {
            lines.iter().for_each(|(points, tags)| _ = map.line("roads", points.clone(), tags))
        });
        sim.roads::<Street>("roads", Travel::Driving);
    })
}

/// A grid with gaps, bends, one-way streets and a few bridges. Each line is one road.
fn town(side: i32, seed: u64) -> Vec<Line> {
    let (mut rng, mut lines) = (stream(seed, "town", 0), Vec::new());
    for (x, y, along) in (0..side * side).flat_map(|node| {
        [[1, 0], [0, 1], [1, 0], [3, 2]].map(|along| (node % side, node / side, along))
    }) {
        if rng.random_bool(if along == [3, 2] { 0.02 } else { 0.62 }) {
            let [from, to] =
                [[x, y], [x + along[0], y + along[1]]].map(|end| end.map(|at| f64::from(100 * at)));
            let bend =
                [0, 1].map(|axis| from[axis].midpoint(to[axis]) + rng.random_range(5.0..30.0));
            let tags =
                [("oneway", ["no", "no", "yes", "-1"]), ("maxspeed", ["18", "36", "36", "90"])]
                    .map(|(name, values)| (name, *values.choose(&mut rng).unwrap()));
            lines.push((vec![from, bend, to], tags.to_vec()));
        }
    }
    lines
}

/// The least cost between two places, by a search over all junctions. `cost` is for a metre of a road.
fn least_cost(
    roads: &Roads<Street>,
    from: RoadPlace,
    to: RoadPlace,
    cost: &dyn Fn(RoadId) -> f64,
) -> Option<f64> {
    let junction = |road: RoadId, offset: f64| {
        Some(roads.point(RoadPlace { road, offset }))
            .map(|point| (point.x as i32, point.y as i32))
            .unwrap()
    };
    let mut arcs = BTreeMap::<_, Vec<_>>::new();
    for road in roads.ids() {
        let mut stops =
            vec![(0.0, junction(road, 0.0)), (roads.length(road), junction(road, f64::MAX))];
        for (place, name) in
            [(from, (-1, 0)), (to, (-2, 0))].into_iter().filter(|one| one.0.road == road)
        {
            match stops.iter().find(|stop| stop.0 == place.offset) {
                Some(&(_, same)) => [(name, same), (same, name)]
                    .into_iter()
                    .for_each(|(a, b)| arcs.entry(a).or_default().push((b, 0.0))),
                None => stops.push((place.offset, name)),
            }
        }
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &[first, second] in stops.array_windows() {
            for (a, b) in [(first, second), (second, first)]
                .into_iter()
                .take(if roads.is_one_way(road) { 1 } else { 2 })
            {
                // A closed road can only be left.
                if !roads.is_closed(road) || a.1.0 < 0 {
                    arcs.entry(a.1).or_default().push((b.1, (a.0 - b.0).abs() * cost(road)));
                }
            }
        }
    }
    // Costs are not negative, so their bits sort as they do.
    let mut queue = BTreeSet::from([(0, (-1, 0))]);
    while let Some((bits, node)) = queue.pop_first() {
        if node == (-2, 0) {
            return Some(f64::from_bits(bits));
        }
        queue.extend(
            arcs.remove(&node)
                .into_iter()
                .flatten()
                .map(|(next, weight)| ((f64::from_bits(bits) + weight).to_bits(), next)),
        );
    }
    None
}

/// Gives how many of the routes exist.
fn check_routes(roads: &Roads<Street>, rng: &mut Stream, count: usize) -> usize {
    let place = |rng: &mut Stream, near: Option<RoadPlace>| {
        let road = near
            .filter(|_| rng.random_bool(0.2))
            .unwrap_or_else(|| roads.random_place(rng).unwrap())
            .road;
        let share = [0.0, 1.0, rng.random(), rng.random()][rng.random_range(0..4)];
        RoadPlace {
            road,
            offset: if share == 1.0 {
                roads.length(road)
            } else {
                (share * roads.length(road)).floor()
            },
        }
    };
    let mut found = 0;
    for _ in 0..count {
        let from = place(rng, None);
        let to = place(rng, Some(from));
        let per_metre: [&dyn Fn(RoadId) -> f64; 2] =
            [&|road| roads.cost_factor(road), &|road| roads.cost_factor(road) / roads.speed(road)];
        for (route, cost) in [roads.shortest_route(from, to), roads.quickest_route(from, to)]
            .into_iter()
            .zip(per_metre)
        {
            let expected = least_cost(roads, from, to, cost);
            assert_eq!(route.is_some(), expected.is_some(), "{from:?} to {to:?}");
            let Some((mut route, expected)) = route.zip(expected) else { continue };
            // Each metre takes a second for each unit of its cost.
            let (mut point, length, speed) =
                (roads.point(from), roads.remaining_length(&route), |road| 1.0 / cost(road));
            let first_part = roads.advance_for_at_speed(
                &mut route,
                &mut point,
                (expected - 0.001).max(0.0),
                speed,
            );
            assert!(expected == 0.0 || !route.is_finished(), "{from:?} to {to:?} is too cheap");
            assert_near(
                first_part + roads.advance_for_at_speed(&mut route, &mut point, 0.1, speed),
                length,
                1e-5,
            );
            assert!(
                route.is_finished() && distance(point, roads.point(to)) < 1e-3,
                "{from:?} to {to:?}"
            );
            found += 1;
        }
    }
    found
}

/// Changes some roads in each step.
fn with_roadworks(lines: Vec<Line>) -> Model {
    Model::new("roadworks", move |sim, _| {
        sim.map_or_sketch(|map| {
            lines.iter().for_each(|(points, tags)| _ = map.line("roads", points.clone(), tags))
        });
        sim.roads::<Street>("roads", Travel::Driving).phase(
            "dig",
            |mut roads: ResMut<Roads<Street>>, mut rng: ModelRng| {
                for _ in 0..rng.random_range(1..=roads.len() / 5) {
                    let road = RoadId::new(rng.random_range(0..roads.len()));
                    match rng.random_range(0..4) {
                        0 => roads.close(road),
                        1 => roads.open(road),
                        2 => roads.set_speed(road, rng.random_range(1.0..40.0)),
                        _ => roads.set_cost_factor(road, rng.random_range(0.2..5.0)),
                    }
                }
            },
        );
    })
}

#[test]
fn routes_have_the_least_cost_also_after_changes() {
    // The largest is prepared in parallel.
    for (side, steps, routes) in [(3, 6, 60), (6, 6, 60), (14, 4, 25), (70, 2, 4)] {
        let (mut sim, mut found) = (with_roadworks(town(side, 1)).threads(3).build().unwrap(), 0);
        for step in 0..steps {
            found += sim
                .inspect(move |roads: Res<Roads<Street>>| {
                    check_routes(&roads, &mut stream(step, "routes", 0), routes)
                })
                .unwrap();
            sim.step().unwrap();
        }
        assert!(found > steps as usize * routes / 2, "only {found} routes on a side of {side}");
    }
}

#[test]
fn the_nearest_place_is_on_the_nearest_open_road() {
    let lines = town(8, 2);
    let (segments, mut sim) = (lines.clone(), with_roadworks(lines).build().unwrap());
    sim.run(3).unwrap();
    let check = move |roads: Res<Roads<Street>>, plane: Res<Plane>| {
        let mut rng = stream(0, "points", 0);
        for point in (0..300).map(|_| plane.random_point(&mut rng)) {
            let open = roads.ids().filter(|&road| !roads.is_closed(road)).map(|road| {
                geo::LineString::from(segments[roads.feature_id(road) as usize].0.clone())
            });
            let least = open.map(|line| {
                geo::Distance::distance(
                    &geo::Euclidean,
                    &line,
                    &geo::Point::new(f64::from(point.x), point.y.into()),
                )
            });
            assert_near(
                distance(point, roads.point(roads.nearest(point).unwrap())),
                least.fold(f64::MAX, f64::min),
                1e-3,
            );
        }
    };
    sim.inspect(check).unwrap();
}

#[test]
fn one_long_move_and_many_short_ones_end_at_the_same_place() {
    let zigzag = |nth: i32| [f64::from(nth) * 7.3, f64::from(nth % 2) * 21.1];
    // Every other road is drawn backwards.
    let road = |first: i32| {
        (
            Vec::from_iter(
                (0..=5).map(|nth| zigzag(5 * first + if first % 2 == 0 { nth } else { 5 - nth })),
            ),
            Vec::new(),
        )
    };
    let check = |roads: Res<Roads<Street>>| {
        let start = Point::new(0.0, 0.0);
        let route = roads
            .shortest_route(
                roads.nearest(start).unwrap(),
                roads.nearest(Point::new(1e6, 0.0)).unwrap(),
            )
            .unwrap();
        let after = |moves: u32, metres: f64| {
            let (mut route, mut point) = (route.clone(), start);
            (0..moves)
                .for_each(|_| assert_eq!(roads.advance_by(&mut route, &mut point, metres), metres));
            (route, point)
        };
        assert_eq!(after(1, 100_000.0), after(10_000, 10.0));
        assert_eq!(after(1, 1000.0), after(10_000, 0.1));
        assert_near(after(1, 100_000.0).1.x.into(), 100_000.0 * 7.3 / 7.3_f64.hypot(21.1), 0.01);
    };
    drawn((0..1000).map(road).collect()).build().unwrap().inspect(check).unwrap();
}

#[test]
fn lines_meet_at_common_vertices_and_loose_ends_but_not_on_bridges() {
    let (main, bridge, side) = (
        vec![[0.0, 0.0], [100.0, 0.0]],
        vec![[20.0, -10.0], [20.0, 10.0]],
        vec![[60.0, 0.05], [60.0, 30.0]],
    );
    let circle = vec![[100.0, 0.0], [130.0, 0.0], [130.0, 40.0], [100.0, 0.0]];
    let mut sim =
        drawn([main, bridge, side, circle].map(|line| (line, Vec::new())).into()).build().unwrap();
    assert_mentions(
        &sim.warnings()[0],
        &["1 of 6 roads, the first in feature 1, cannot be reached"],
    );
    let lengths = |roads: Res<Roads<Street>>| {
        let start = roads.nearest(Point::new(0.0, 0.0)).unwrap();
        assert_eq!(
            roads.feature_id(roads.nearest_in_main_network(Point::new(20.0, 10.0)).unwrap().road),
            0
        );
        let route = |(x, y)| roads.shortest_route(start, roads.nearest(Point::new(x, y))?);
        [(20.0, 10.0), (60.0, 30.0), (130.0, 35.0)]
            .map(|to| route(to).map(|route| roads.remaining_length(&route).round()))
    };
    assert_eq!(sim.inspect(lengths).unwrap(), [None, Some(90.0), Some(155.0)]);
}

/// The rule decides users' results, so the route is pinned.
#[test]
fn ties_go_by_a_fixed_number_of_each_road() {
    let straight = |nth: i32| {
        [true, false].map(|is_row| {
            (
                Vec::from_iter((0..6).map(|along| {
                    if is_row { [along, nth] } else { [nth, along] }.map(|at| f64::from(100 * at))
                })),
                Vec::new(),
            )
        })
    };
    let route = |roads: Res<Roads<Street>>| {
        let [from, to] = [0.0, 500.0].map(|at| roads.nearest(Point::new(at, at)).unwrap());
        Vec::from_iter(roads.shortest_route(from, to).unwrap().roads_ahead().map(RoadId::index))
    };
    assert_eq!(
        drawn((0..6).flat_map(straight).collect()).build().unwrap().inspect(route).unwrap(),
        [0, 15, 16, 21, 27, 28, 42, 43, 44, 59]
    );
}

#[test]
fn travellers_wait_at_a_closed_road_and_are_counted_and_found() {
    #[derive(Kind)]
    struct Car(Point, Route);

    let mut sim = Model::new("queue", |sim, _: &NoParams| {
        sim.map_or_sketch(|map| {
            (0..3).for_each(|nth| {
                _ = map.line(
                    "roads",
                    [nth, nth + 1].map(|at| [f64::from(100 * at), 0.0]),
                    &[("maxspeed", "36")],
                )
            })
        });
        sim.roads::<Street>("roads", Travel::Driving)
            .agents::<Car>("cars")
            .traffic::<Car, Street>()
            .space::<Car, ()>(1.0);
        sim.setup("start", |mut new: Spawner, roads: Res<Roads<Street>>| {
            let place = |x: f32| roads.nearest(Point::new(x, 0.0)).unwrap();
            new.spawn_n(3, |me| {
                Some(10.0 + 60.0 * me.index() as f32)
                    .map(|x| {
                        Car(
                            Point::new(x, 0.0),
                            roads.quickest_route(place(x), place(250.0)).unwrap(),
                        )
                    })
                    .unwrap()
            });
        });
        sim.phase("close", |mut roads: ResMut<Roads<Street>>, clock: Res<Clock>| {
            if clock.step() < 3 { roads.close(RoadId::new(1)) } else { roads.open(RoadId::new(1)) }
        });
        sim.phase(
            "drive",
            |mut cars: Agents<Car, (&mut Point, &mut Route)>, roads: Res<Roads<Street>>| {
                cars.par_each(|_, (point, route)| _ = roads.advance_for(route, point, 7.0));
            },
        );
    })
    .build()
    .unwrap();
    let look = |cars: Agents<Car, (&Point, &Route)>,
                roads: Res<Roads<Street>>,
                traffic: Traffic<Car>,
                space: Space<Car>| {
        let places = Vec::from_iter(
            cars.iter().map(|(_, (point, route))| (point.x, roads.is_blocked(route))),
        );
        (
            places,
            Vec::from_iter(roads.ids().map(|road| traffic.count(road))),
            space.within(Point::new(100.0, 0.0), 1.0).count(),
        )
    };
    let seen = BTreeMap::from_iter(
        (1..=3).map(|step| (step, sim.step().and_then(|_| sim.inspect(look)).unwrap())),
    );
    assert_eq!(seen[&2], (vec![(100.0, true), (100.0, true), (250.0, false)], vec![2, 0, 0], 2));
    assert_eq!(seen[&3], (vec![(170.0, false), (170.0, false), (250.0, false)], vec![0, 2, 0], 0));
}
