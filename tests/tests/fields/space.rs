use krab::VectorWidth;
use krab::prelude::*;

use crate::{assert_fails, run};

#[derive(Component, Clone, Copy)]
struct Mass(f32);

#[derive(Kind)]
struct Star(Point, Mass);

fn square(min: f32, max: f32, edges: Edges) -> Plane {
    Plane::new(Point::new(min, min), Point::new(max, max), edges)
}

fn sky(plane: Plane, radius: f32, declare: impl Fn(&mut Builder) + Send + Sync + 'static) -> Model {
    Model::new("sky", move |sim, _| {
        declare(sim.constant(plane).agents::<Star>("stars").space::<Star, Mass>(radius));
    })
}

/// Each star's neighbours as a set of bits, by the iterator; the vectorised sum must agree.
fn neighbours(plane: Plane, radius: f32, points: &'static [(f32, f32)]) -> Vec<u32> {
    let model = sky(plane, radius, move |sim| {
        sim.setup("place", move |mut spawner: Spawner| {
            spawner.spawn_n(points.len(), |me| {
                Star(
                    Point::new(points[me.index()].0, points[me.index()].1),
                    Mass((1 << me.index()) as f32),
                )
            });
        });
        sim.phase(
            "look",
            |mut stars: Agents<Star, (&Point, &mut Mass)>, sky: Space<Star, Mass>| {
                sky.sum_neighbours(
                    &mut stars,
                    |near| Lanes::from(near.carried.0),
                    |me, (point, mass), sum| {
                        mass.0 = sky.neighbours(me, *point).map(|other| other.carried.0).sum();
                        assert_eq!(mass.0, sum.sum);
                    },
                );
            },
        );
    });
    run(model, 1)
        .inspect(|stars: Agents<Star, &Mass>| {
            stars.iter().map(|(_, mass)| mass.0 as u32).collect::<Vec<_>>()
        })
        .unwrap()
}

#[test]
fn known_neighbours() {
    let (torus, bounded) = (square(0.0, 100.0, Edges::Torus), square(0.0, 100.0, Edges::Bounded));
    assert_eq!(neighbours(torus, 10.0, &[(1.0, 50.0), (99.0, 50.0)]), [2, 1]);
    assert_eq!(neighbours(bounded, 10.0, &[(1.0, 50.0), (99.0, 50.0)]), [0, 0]);
    assert_eq!(neighbours(bounded, 10.0, &[(6.6, 1.0), (13.4, 1.0)]), [2, 1]);
    assert_eq!(neighbours(torus, 5.0, &[(0.0, 0.0), (97.0, 96.0), (5.001, 0.0)]), [2, 1, 0]);
    assert_eq!(
        neighbours(square(0.0, 10.0, Edges::Torus), 50.0, &[(1.0, 1.0), (6.0, 6.0), (9.0, 2.0)]),
        [6, 5, 3]
    );
    assert_eq!(neighbours(torus, 0.0, &[(5.0, 5.0), (5.0, 5.0)]), [2, 1]);
    assert_eq!(
        neighbours(square(-5.0, 5.0, Edges::Bounded), 1.0, &[(-4.5, -4.5), (-4.0, -4.5)]),
        [2, 1]
    );
    assert_eq!(neighbours(torus, 10.0, &[]), [0; 0]);
}

#[test]
fn a_query_finds_an_agent_on_its_own_point_and_none_in_an_empty_space() {
    let find = |sky: Space<Star, Mass>| sky.within(Point::new(5.0, 5.0), 1.0).count();
    let plane = square(0.0, 100.0, Edges::Torus);
    let place = |mut spawner: Spawner| spawner.spawn(Star(Point::new(5.0, 5.0), Mass(1.0)));
    assert_eq!(
        run(sky(plane, 10.0, move |sim| _ = sim.setup("place", place)), 0).inspect(find),
        Ok(1)
    );
    assert_eq!(run(sky(plane, 10.0, |_| {}), 0).inspect(find), Ok(0));
}

/// Uniform, on a lattice of half radii from either edge (for exact ties and seams), or in one clump.
fn awkward_point(plane: &Plane, radius: f32, rng: &mut krab::Stream) -> Point {
    let mut steps = || rng.random_range(-4..5) as f32 * radius.min(1e6) * 0.5;
    let on_lattice = Vec2::new(steps(), steps());
    match rng.random_range(0..8) {
        0 => plane.shift(plane.min(), on_lattice),
        1 => plane.shift(plane.max(), on_lattice),
        2 => plane.shift(plane.min(), Vec2::random_unit(rng) * radius.min(1e6)),
        _ => plane.random_point(rng),
    }
}

/// The distance in f64, by trying every image of `to`.
fn true_distance(plane: &Plane, from: Point, to: Point) -> f64 {
    let along = |from: f32, to: f32, size: f32, axis| {
        let (direct, size) = (f64::from(to) - f64::from(from), f64::from(size));
        let wrapped = (direct - size).abs().min((direct + size).abs());
        if crate::wraps(plane.edges(), axis) { direct.abs().min(wrapped) } else { direct }
    };
    along(from.x, to.x, plane.max().x - plane.min().x, "x").hypot(along(
        from.y,
        to.y,
        plane.max().y - plane.min().y,
        "y",
    ))
}

fn compare_with_brute_force(
    stars: &mut Agents<Star, (&Point, &Mass)>,
    sky: &Space<Star, Mass>,
    radius: f32,
) {
    let all: Vec<_> = stars.iter().map(|(id, (point, _))| (id, *point)).collect();
    let plane = sky.region();
    let rounding =
        1e-6 * f64::from((plane.max().x - plane.min().x).max(plane.max().y - plane.min().y));
    let brute_force = |from: Point, radius: f32| -> Vec<_> {
        let near = |&&(_, to): &&(AgentId, Point)| {
            let near = plane.offset(from, to).length_squared() <= radius * radius;
            let excess = true_distance(plane, from, to) - f64::from(radius);
            assert!(near == (excess <= 0.0) || excess.abs() <= rounding);
            near
        };
        all.iter().filter(near).map(|&(id, _)| id).collect()
    };
    let sorted = |mut ids: Vec<AgentId>| {
        ids.sort();
        ids
    };
    let sampled = stars.len().div_ceil(150).max(1) as u64;
    let visited = sky.sum_neighbours(
        stars,
        #[inline(always)]
        |near| {
            let (distance, heavier) =
                (near.distance_squared.sqrt(), near.own(|own| own.0).lt(near.carried.0));
            (
                near.offset * near.carried.0,
                heavier.select(1.0 / distance, distance.min(2.0)).min(1e9),
            )
        },
        |me, (&point, mass), vectorised| {
            // The same bits as a scalar loop over the iterator.
            let (mut pull, mut other_sum, mut ids) = (Vec2::ZERO, 0.0, Vec::new());
            for other in sky.neighbours(me, point) {
                let distance = other.offset.length();
                pull += other.offset * other.carried.0;
                other_sum +=
                    if mass.0 < other.carried.0 { 1.0 / distance } else { distance.min(2.0) }
                        .min(1e9);
                ids.push(other.id());
            }
            assert_eq!((vectorised.count as usize, vectorised.sum), (ids.len(), (pull, other_sum)));
            if me.id().get() % sampled == 0 {
                ids.push(me.id());
                assert_eq!(sorted(ids), brute_force(point, radius));
                let (probe, reach) = (
                    awkward_point(plane, radius, me.rng()),
                    radius * [0.3, 2.5, 40.0][me.rng().random_range(0..3)],
                );
                assert_eq!(
                    sorted(sky.within(probe, reach).map(|found| found.id()).collect()),
                    brute_force(probe, reach)
                );
            }
            true
        },
    );
    assert_eq!(visited, all.len());
}

#[test]
fn queries_and_sums_equal_brute_force_on_awkward_extents() {
    let worlds = [
        ((0.0, 0.0), (100.0, 100.0), 10.0, 700),
        ((0.0, 0.0), (1.0, 1.0), 10.0, 60),
        ((0.0, 0.0), (20.0, 30.0), 10.0, 200),
        ((0.0, 0.0), (21.0, 41.0), 10.0, 200),
        ((-5.0, -7.3), (5.0, 12.9), 1.0, 400),
        ((0.0, 0.0), (5000.0, 0.5), 3.0, 900),
        ((0.0, 0.0), (0.5, 5000.0), 3.0, 900),
        ((1e6, -1e6), (1.0001e6, -0.9999e6), 0.7, 300),
        ((0.0, 0.0), (1e9, 1e9), 1e-3, 100),
        ((0.0, 0.0), (1e-3, 2e-3), 1e-4, 200),
        ((0.0, 0.0), (50.0, 50.0), 0.0, 100),
        ((0.0, 0.0), (50.0, 50.0), f32::INFINITY, 40),
        ((0.0, 0.0), (400.0, 300.0), 6.67, 5000),
    ];
    let widths =
        [VectorWidth::Scalar, VectorWidth::Bits128, VectorWidth::Bits256, VectorWidth::Widest];
    for (min, max, radius, stars) in worlds {
        for (seed, edges) in
            (0..).zip([Edges::Torus, Edges::Bounded].into_iter().chain(crate::ALL_EDGES))
        {
            let plane = Plane::new(Point::new(min.0, min.1), Point::new(max.0, max.1), edges);
            let model = sky(plane, radius, move |sim| {
                sim.setup("place", move |mut spawner: Spawner| {
                    spawner.spawn_n(stars, |me| {
                        Star(awkward_point(&plane, radius, me.rng()), Mass(me.rng().random()))
                    });
                });
                sim.phase(
                    "compare",
                    move |mut stars: Agents<Star, (&Point, &Mass)>, sky: Space<Star, Mass>| {
                        compare_with_brute_force(&mut stars, &sky, radius);
                    },
                );
                // Deaths come just before the comparison, which must no longer see them.
                let live = move |mut stars: Agents<Star>| {
                    stars.par_each(|me, ()| {
                        if me.rng().random_bool(0.2) {
                            let point = awkward_point(&plane, radius, me.rng());
                            me.spawn(Star(point, Mass(0.5)));
                            me.die();
                        }
                    });
                };
                sim.phase("live", live).before("compare");
            });
            assert_eq!(
                run(
                    model.seed(seed).vector_width(widths[seed as usize % widths.len()]).threads(3),
                    2
                )
                .steps_done(),
                2
            );
        }
    }
}

#[test]
fn a_position_off_the_plane_names_the_agent_and_the_phase() {
    for (x, remedy) in [(f32::NAN, "division by zero"), (100.0, "Plane::shift")] {
        let model = sky(square(0.0, 100.0, Edges::Torus), 10.0, move |sim| {
            sim.setup("place", |mut spawner: Spawner| {
                spawner.spawn_n(9, |_| Star(Point::default(), Mass(1.0)))
            });
            sim.phase("look", |_: Space<Star, Mass>| {});
            sim.phase("jump", move |mut stars: Agents<Star, &mut Point>| {
                stars.get_mut(AgentId::new(7)).unwrap().x = x
            });
        });
        assert_fails(model, &["agent 7 of stars", "`jump`", remedy]);
    }
}

#[test]
fn a_bad_radius_is_refused() {
    for radius in [-1.0, f32::NAN] {
        let plane = square(0.0, 100.0, Edges::Torus);
        assert_fails(sky(plane, radius, |_| {}), &["radius", "0 or more"]);
        let look = move |sky: Space<Star, Mass>| _ = sky.within(Point::default(), radius);
        assert_fails(
            sky(plane, 1.0, move |sim| _ = sim.phase("look", look)),
            &["radius", "0 or more"],
        );
    }
}
