//! Shapes, against brute force and known measures.

use geo::{Area, Centroid, Distance, Euclidean, Intersects, Polygon};
use krab::files::Inputs;
use krab::prelude::*;
use krab_core::plugin::random::stream;
use serde_json::json;

use crate::{
    Plain, Scratch, any_maps, areas, assert_mentions, assert_near, build, fixture, rectangle, ring,
};

/// Stars of whole coordinates, which overlap and often touch.
fn stars(seed: u64) -> Vec<Vec<[f64; 2]>> {
    let mut rng = stream(seed, "stars", 0);
    let rays =
        [[1, 0], [2, 1], [1, 1], [0, 1], [-1, 2], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
    let mut star = |_| {
        let [x, y] = [(); 2].map(|()| rng.random_range(0..40));
        rays.map(|[dx, dy]| (rng.random_range(1..6), dx, dy))
            .map(|(far, dx, dy)| [f64::from(x + far * dx), f64::from(y + far * dy)])
            .to_vec()
    };
    (0..25).map(&mut star).collect()
}

fn drawn(polygons: Vec<Vec<[f64; 2]>>) -> Simulation {
    let declare = move |sim: &mut Builder, _: &NoParams| {
        sim.map_or_sketch(|map| {
            polygons.iter().for_each(|corners| _ = map.polygon("zones", corners.clone(), &[]))
        })
        .regions::<Plain>("zones");
    };
    Model::new("drawn", declare).build().unwrap()
}

#[test]
fn queries_agree_with_a_test_of_each_polygon() {
    for seed in 0..4 {
        let all = Vec::from_iter(
            stars(seed).into_iter().map(|corners| Polygon::new(corners.into(), Vec::new())),
        );
        let check = move |zones: Res<Shapes<Plain>>| {
            let those = |test: &dyn Fn(usize) -> bool| {
                Vec::from_iter((0..all.len()).filter(|&index| test(index)).map(ShapeId::new))
            };
            for (x, y) in (-10..100).flat_map(|x| {
                (-10..100).step_by(3).map(move |y| (f64::from(x) / 2.0, f64::from(y) / 2.0))
            }) {
                let (point, theirs) = (Point::new(x as f32, y as f32), geo::Point::new(x, y));
                let distances =
                    Vec::from_iter(all.iter().map(|polygon| Euclidean.distance(polygon, &theirs)));
                assert_eq!(
                    zones.containing(point),
                    those(&|index| all[index].intersects(&theirs)).first().copied(),
                    "{point}"
                );
                assert_eq!(zones.within(point, 2.345), those(&|index| distances[index] <= 2.345));
                assert_near(
                    zones.distance(zones.nearest(point).unwrap(), point),
                    distances.iter().copied().fold(f64::MAX, f64::min),
                    1e-9,
                );
            }
            for (zone, polygon) in zones.ids().zip(&all) {
                let touches = |index: usize| {
                    index != zone.index() && all[index].exterior().intersects(polygon.exterior())
                };
                assert_eq!(Vec::from_iter(zones.neighbours(zone)), those(&touches));
                assert_near(zones.area(zone), polygon.unsigned_area(), 1e-9);
                assert_near(zones.centroid(zone).x.into(), polygon.centroid().unwrap().x(), 1e-4);
                assert_near(zones.centroid(zone).y.into(), polygon.centroid().unwrap().y(), 1e-4);
            }
        };
        drawn(stars(seed)).inspect(check).unwrap();
    }
}

#[test]
fn holes_and_islands_belong_to_the_right_region() {
    let mut sim = build(
        Inputs::new().map("zones", fixture("village.gpkg")).map_select("zones", "districts"),
        any_maps(),
    );
    assert_eq!(areas(&mut sim), [150_000.0, 42_500.0, 40_000.0]);
    let check = |zones: Res<Shapes<Plain>>| {
        // The world begins 18 m before the village.
        let at =
            |x: f32, y: f32| zones.containing(Point::new(x + 18.0, y + 18.0)).map(ShapeId::index);
        assert_eq!(
            [at(50.0, 50.0), at(110.0, 110.0), at(150.0, 150.0), at(500.0, 100.0), at(601.0, 1.0)],
            [Some(0), None, Some(1), Some(1), None]
        );
        assert_eq!(
            [at(400.0, 200.0), at(500.0, 200.0), at(600.0, 400.0)],
            [Some(0), Some(1), Some(2)]
        );
        let [first, second, third] = [0, 1, 2].map(ShapeId::new);
        assert_eq!(
            [
                zones.shared_border(first, second),
                zones.shared_border(third, second),
                zones.length(first)
            ],
            [200.0, 200.0, 2000.0]
        );
    };
    sim.inspect(check).unwrap();
}

#[test]
fn corners_touch_and_distance_joins_more() {
    let square = |x: f64, y: f64| vec![[x, y], [x + 10.0, y], [x + 10.0, y + 10.0], [x, y + 10.0]];
    let check = |zones: Res<Shapes<Plain>>| {
        let [first, corner, apart] = [0, 1, 2].map(ShapeId::new);
        assert_eq!(
            (Vec::from_iter(zones.neighbours(first)), zones.shared_border(first, corner)),
            (vec![corner], 0.0)
        );
        assert_eq!(
            (zones.neighbours_within(first, 4.9), zones.neighbours_within(first, 5.0)),
            (vec![corner], vec![corner, apart])
        );
    };
    drawn(vec![square(0.0, 0.0), square(10.0, 10.0), square(-13.0, -14.0)]).inspect(check).unwrap();
}

/// The long edge of the southern region has no vertex where the two northern ones meet, and is curved in the world.
#[test]
fn a_border_has_no_gap_after_projection() {
    let scratch = Scratch::new();
    let zones = scratch.geojson(
        "zones.geojson",
        [[10.0, 59.9, 10.4, 60.0], [10.0, 60.0, 10.13, 60.1], [10.13, 60.0, 10.4, 60.1]]
            .map(rectangle),
    );
    let check = |zones: Res<Shapes<Plain>>, map: Res<Map>| {
        for nth in 1..400 {
            let on_border = map.point_at(10.0 + f64::from(nth) / 1000.0, 60.0).unwrap();
            let across = |metres: f32| {
                zones.containing(Point::new(on_border.x, on_border.y + metres)).map(ShapeId::index)
            };
            assert!((-50..50).all(|centimetres| across(centimetres as f32 / 100.0).is_some()));
            assert!(across(-3.0) == Some(0) && across(3.0) > Some(0));
        }
        assert_eq!(zones.neighbours(ShapeId::new(0)).len(), 2);
    };
    build(Inputs::new().map("zones", zones), any_maps()).inspect(check).unwrap();
}

#[test]
fn random_points_are_uniform() {
    let scratch = Scratch::new();
    let triangle = json!([[[900, 0], [940, 0], [900, 40], [900, 0]]]);
    let region = json!({ "type": "MultiPolygon", "coordinates": [[ring([0.0, 0.0, 40.0, 40.0]), ring([10.0, 10.0, 30.0, 30.0])], triangle] });
    let inputs = Inputs::new()
        .map("zones", scratch.geojson("zones.geojson", [region]))
        .map_crs("zones", "local");
    let draw = |zones: Res<Shapes<Plain>>| {
        let (mut rng, mut counts) = (stream(1, "points", 0), std::collections::BTreeMap::new());
        for point in (0..100_000).map(|_| zones.random_point(ShapeId::new(0), &mut rng)) {
            assert!(zones.containing(point).is_some());
            *counts
                .entry([point.x, point.y].map(|along| ((along - 29.0) / 10.0) as u32))
                .or_insert(0.0) += 1.0;
        }
        counts
    };
    let counts = build(inputs, any_maps()).inspect(draw).unwrap();
    // The area is 2,000 m², so a whole square of 10 m gets a twentieth.
    let expected = |[x, y]: [u32; 2]| if x >= 90 && x - 90 + y == 3 { 2500.0 } else { 5000.0 };
    let chi_squared: f64 = counts
        .iter()
        .map(|(&square, count)| {
            (count - expected(square)) * (count - expected(square)) / expected(square)
        })
        .sum();
    assert!(counts.len() == 22 && chi_squared < 47.0, "{counts:?}");
}

#[test]
fn bad_shapes_are_repaired_or_left_out_and_counted() {
    let scratch = Scratch::new();
    let bow_tie =
        json!({ "type": "Polygon", "coordinates": [[[0, 0], [10, 10], [10, 0], [0, 10], [0, 0]]] });
    let unclosed = json!({ "type": "Polygon", "coordinates": [[[20, 0], [20, 4], [23, 0]]] });
    let (empty, point) = (
        json!({ "type": "Polygon", "coordinates": [] }),
        json!({ "type": "Point", "coordinates": [1, 2] }),
    );
    let zones = scratch.geojson("zones.geojson", [json!(null), bow_tie, empty, point, unclosed]);
    let mut sim = build(Inputs::new().map("zones", zones).map_crs("zones", "local"), any_maps());
    assert_eq!(areas(&mut sim), [50.0, 6.0]);
    assert_eq!(
        sim.inspect(|zones: Res<Shapes<Plain>>| zones.feature_id(ShapeId::new(1))).unwrap(),
        4
    );
    let expected = [
        "feature 1 is an invalid polygon",
        "feature 0 has an empty shape, and is the first of 2",
        "feature 3 has no polygons",
    ];
    assert_mentions(&sim.warnings().join("\n"), &expected);
}

#[test]
fn agents_are_listed_by_region_as_they_move_and_die() {
    #[derive(Kind)]
    struct Walker(Point);
    #[derive(Kind)]
    struct District(ShapeId);

    let mut sim = Model::new("walkers", |sim, _: &NoParams| {
        sim.map_or_sketch(|map| {
            stars(9).into_iter().for_each(|corners| _ = map.polygon("zones", corners, &[]))
        })
        .regions::<Plain>("zones");
        sim.agents::<Walker>("walkers")
            .agents_in::<Walker, Plain>()
            .agents::<District>("districts")
            .shapes_as_agents::<District, Plain>();
        sim.setup("start", |mut new: Spawner, plane: Res<Plane>, zones: Res<Shapes<Plain>>| {
            new.spawn_n(zones.len(), |me| District(ShapeId::new(me.index())));
            new.spawn_n(6000, |me| Walker(plane.random_point(me.rng())));
        });
        sim.phase("walk", |mut all: Agents<Walker, &mut Point>, plane: Res<Plane>| {
            all.par_each(|me, point| {
                if me.rng().random_bool(0.1) {
                    me.die()
                } else {
                    *point = plane.random_point(me.rng())
                }
            });
        });
    })
    .build()
    .unwrap();
    for _ in 0..3 {
        let check = |inside: ByShape<Walker, Plain>,
                     districts: ByShape<District, Plain>,
                     all: Agents<Walker, &Point>,
                     zones: Res<Shapes<Plain>>| {
            for zone in zones.ids() {
                assert_eq!(
                    inside.agents(zone),
                    all.collect(|id, &point| (zones.containing(point) == Some(zone)).then_some(id))
                );
                assert_eq!(districts.agents(zone)[0].get(), zone.index() as u64);
            }
            zones.ids().map(|zone| inside.count(zone)).sum::<usize>()
        };
        assert!(sim.inspect(check).unwrap() > 500);
        sim.step().unwrap();
    }
}
