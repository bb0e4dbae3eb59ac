//! The nearest agents where many crowd together, against brute force.

use krab::prelude::*;

use crate::{ALL_EDGES, run};

#[derive(Kind)]
struct Bird(Point);

/// Piles on single spots, some across a seam from each other, and tight clouds around them.
fn crowded(count: usize, edges: Edges) -> impl Fn(&mut Builder) {
    move |sim| {
        sim.plane(edges).agents::<Bird>("birds").space::<Bird, ()>(10.0);
        sim.setup("gather", move |mut all: Spawner| {
            all.spawn_n(count, |me| {
                let (x, y) =
                    *[(0.0, 0.0), (99.5, 0.0), (0.5, 0.0), (50.0, 99.9)].choose(me.rng()).unwrap();
                let spread = *[0.0, 1e-4, 0.05].choose(me.rng()).unwrap();
                Bird(Point::new(
                    x + spread * me.rng().random::<f32>(),
                    y + spread * me.rng().random::<f32>(),
                ))
            });
        });
    }
}

fn brute_force(
    plane: &Plane,
    all: &[(AgentId, Point)],
    from: Point,
    k: usize,
    me: Option<AgentId>,
) -> Vec<AgentId> {
    let others = all.iter().filter(|one| Some(one.0) != me);
    let mut ranked = Vec::from_iter(
        others.map(|&(id, point)| (plane.offset(from, point).length_squared().to_bits(), id)),
    );
    ranked.sort_unstable();
    ranked.into_iter().take(k).map(|one| one.1).collect()
}

fn in_a_pass(mut birds: Agents<Bird, &Point>, sky: Space<Bird>) {
    let all = Vec::from_iter(birds.iter().map(|(id, point)| (id, *point)));
    birds.par_each(|me, &point| {
        let k = me.rng().random_range(0..8);
        let found = Vec::from_iter(sky.nearest_neighbours(me, point, k).iter().map(|one| one.id()));
        if me.id().get() % 20 == 0 {
            assert_eq!(found, brute_force(sky.region(), &all, point, k, Some(me.id())));
            let anywhere =
                Point::new(me.rng().random_range(0.0..100.0), me.rng().random_range(0.0..100.0));
            let found = Vec::from_iter(sky.nearest(anywhere, 20 * k).iter().map(|one| one.id()));
            assert_eq!(found, brute_force(sky.region(), &all, anywhere, 20 * k, None));
        }
    });
}

fn in_a_scene(scene: Scene, plane: Res<Plane>) {
    let all =
        Vec::from_iter(scene.members::<Bird>().into_iter().map(|one| (one.id(), *scene.read(one))));
    for &(id, point) in all.iter().step_by(50) {
        let found = Vec::from_iter(
            scene.space::<Bird>().nearest_neighbours(id, point, 5).iter().map(|one| one.id()),
        );
        assert_eq!(found, brute_force(&plane, &all, point, 5, Some(id)));
    }
}

#[test]
fn the_nearest_in_a_crowd_equal_brute_force() {
    for edges in ALL_EDGES {
        let gather = crowded(2000, edges);
        let model = Model::new("crowd", move |sim, _| {
            gather(sim);
            sim.phase("pass", in_a_pass).phase("scene", in_a_scene);
        });
        run(model.dim(100), 1);
    }
}
