//! Radius and nearest queries for every type of position, across kinds, in passes and in scenes.

use krab::prelude::*;

use crate::{assert_fails, assert_reproducible, sorted};

macro_rules! queries_equal_brute_force {
    ($name:ident, $place:ty, $real:ty, $($axis:ident)+) => {
        mod $name {
            use super::*;

            type Both = (Moth, Bat);
            type Near<'a> = krab::spaces::Neighbour<'a, (), $place>;

            #[derive(Kind)]
            struct Moth($place);

            #[derive(Kind)]
            struct Bat($place);

            /// Points are whole quarters, so that distances are exact and often equal.
            fn random_point(region: &Region<$place>, rng: &mut Stream) -> $place {
                let (mut point, spread) = (region.min(), if rng.random_bool(0.3) { 9.0 } else { 4e6 });
                $(let quarters = ((region.max().$axis - point.$axis) * 4.0).min(spread);
                point.$axis += rng.random_range(0..quarters as u32) as $real / 4.0;)+
                point
            }

            /// Everyone's squared distance and id, the nearest first.
            fn by_distance(region: &Region<$place>, from: $place, all: &[(AgentId, $place)]) -> Vec<($real, AgentId)> {
                let squared = |to: $place| 0.0 $(+ {
                    let direct = (to.$axis - from.$axis).abs();
                    let around = region.max().$axis - region.min().$axis - direct;
                    let way = if crate::wraps(region.edges(), stringify!($axis)) { direct.min(around) } else { direct };
                    way * way
                })+;
                let mut ranked: Vec<_> = all.iter().map(|&(id, to)| (squared(to), id)).collect();
                ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
                ranked
            }

            fn ranks<'a>(found: impl IntoIterator<Item = Near<'a>>) -> Vec<($real, AgentId)> {
                found.into_iter().map(|one| (one.offset.length_squared(), one.id())).collect()
            }

            #[track_caller]
            fn compare<'a>(found: impl Iterator<Item = Near<'a>>, ranked: &[($real, AgentId)], radius: $real) {
                let expected = ranked.iter().filter(|one| one.0 <= radius * radius).map(|one| one.1);
                let mut ids = Vec::new();
                let mut found = found.map(|one| one.id());
                // Takes one by `next`, and the rest by `fold`.
                ids.extend(found.next());
                found.for_each(|id| ids.push(id));
                assert_eq!(sorted(ids), sorted(expected));
            }

            fn look(mut moths: Agents<Moth, &$place>, bats: Agents<Bat, &$place>, sky: Space<Both, (), $place>, declared: $real) {
                let all: Vec<_> = moths.iter().chain(bats.iter()).map(|(id, &at)| (id, at)).collect();
                moths.par_each(|me, &here| {
                    let (radius, k) = (me.rng().random_range(0..40) as $real / 4.0, me.rng().random_range(0..12));
                    let mut ranked = by_distance(sky.region(), here, &all);
                    compare(sky.within(here, radius), &ranked, radius);
                    assert_eq!(ranks(sky.nearest(here, k)), ranked[..k.min(ranked.len())]);
                    assert!(sky.within(here, radius).all(|one| is_listed(&all, one)));
                    ranked.retain(|one| one.1 != me.id());
                    compare(sky.neighbours(me, here), &ranked, declared);
                    assert_eq!(ranks(sky.nearest_neighbours(me, here, k)), ranked[..k.min(ranked.len())]);
                });
            }

            fn is_listed(all: &[(AgentId, $place)], one: Near) -> bool {
                all.contains(&(one.id(), one.point))
            }

            fn stir(mut scene: Scene, region: Region<$place>, declared: $real) {
                scene.each_shuffled::<Both>(|scene, me, rng| {
                    let here = random_point(&region, rng);
                    match rng.random_range(0..6) {
                        0 => _ = scene.spawn(Moth(here)),
                        1 => _ = scene.kill(scene.space_in::<Both, $place>().nearest(here, 1)[0].member),
                        _ => assert!(scene.move_to(me, here)),
                    }
                    let all: Vec<_> = scene.members::<Both>().into_iter().map(|one| (one.id(), *scene.read(one))).collect();
                    let (sky, mut ranked) = (scene.space_in::<Both, $place>(), by_distance(&region, here, &all));
                    let (radius, k) = (rng.random_range(0..40) as $real / 4.0, rng.random_range(0..12));
                    compare(sky.within(here, radius), &ranked, radius);
                    assert_eq!(ranks(sky.nearest(here, k)), ranked[..k.min(ranked.len())]);
                    assert!(sky.within(here, radius).all(|one| *scene.read::<$place>(one.member) == one.point));
                    ranked.retain(|one| one.1 != me.id());
                    compare(sky.neighbours(me, here), &ranked, declared);
                    assert_eq!(ranks(sky.nearest_neighbours(me, here, k)), ranked[..k.min(ranked.len())]);
                });
            }

            #[test]
            fn queries_equal_brute_force() {
                let cases = [(1.0, 2.0, 1), (4.0, 50.0, 20), (9.0, 0.0, 40), (12.0, 2.5, 100), (30.0, 3.0, 100), (500.0, 1.0, 60)];
                for ((side, radius, count), edges) in cases.into_iter().flat_map(|case| crate::ALL_EDGES.map(|edges| (case, edges))) {
                    let (mut min, mut max, mut more) = (<$place>::default(), <$place>::default(), 0.0);
                    $(more += 0.75; (min.$axis, max.$axis) = (-more, side);)+
                    let region = Region::new(min, max, edges);
                    let model = Model::new("night", move |sim, _| {
                        sim.constant(region).agents::<Moth>("moths").agents::<Bat>("bats");
                        sim.space_in::<Both, (), $place>(radius).setup("populate", move |mut spawner: Spawner| {
                            spawner.spawn_n(count, |me| Moth(random_point(&region, me.rng())));
                            spawner.spawn_n(count / 2, |me| Bat(random_point(&region, me.rng())));
                        });
                        sim.phase("look", move |moths: Agents<Moth, &$place>, bats: Agents<Bat, &$place>, sky: Space<Both, (), $place>| look(moths, bats, sky, radius));
                        sim.phase("stir", move |scene: Scene| stir(scene, region, radius));
                    });
                    assert_reproducible(model, 2);
                }
            }
        }
    };
}

queries_equal_brute_force!(flat_f32, Point<f32>, f32, x y);
queries_equal_brute_force!(flat_f64, Point<f64>, f64, x y);
queries_equal_brute_force!(deep_f32, Point3<f32>, f32, x y z);
queries_equal_brute_force!(deep_f64, Point3<f64>, f64, x y z);

#[test]
fn the_least_negative_f64_wraps_to_inside() {
    let torus = Region::new(Point::new(0.0, 0.0), Point::new(1.0, 1.0), Edges::Torus);
    assert!(torus.contains(torus.shift(Point::new(0.0, 0.0), Vec2::new(-1e-17f64, 0.0))));
}

#[test]
fn a_scene_that_moves_to_nan_names_the_agent_and_the_phase() {
    #[derive(Kind)]
    struct Moth(Point);

    let model = Model::new("night", |sim, _| {
        sim.plane(Edges::Torus).agents::<Moth>("moths").space::<Moth, ()>(1.0);
        sim.phase("flutter", |mut scene: Scene| {
            let moth = scene.spawn(Moth(Point::new(0.0, 0.0)));
            scene.move_to(moth, Point::new(f32::NAN, 0.0));
            scene.space::<Moth>();
        });
    });
    assert_fails(model, &["phase `flutter`", "agent 0", "NaN"]);
}
