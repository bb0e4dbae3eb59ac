//! Flockers on the plain neighbour iterator. It adds in the same order, and so gives the same bits.

use flockers::Params;
use krab::prelude::*;

#[derive(Component, Clone, Copy)]
struct Velocity(Vec2);

#[derive(Kind)]
struct Bird(Point, Velocity);

#[derive(Resource)]
struct Seen(Option<f64>);

pub(crate) fn model() -> Model<Params> {
    Model::new("flockers", |sim, params: &Params| {
        sim.plane(Edges::Torus).agents::<Bird>("birds").space::<Bird, Velocity>(params.radius);
        sim.setup("populate", |mut spawner: Spawner, plane: Res<Plane>, size: Res<Size>| {
            spawner.spawn_n(size.agents, |me| {
                Bird(plane.random_point(me.rng()), Velocity(Vec2::ZERO))
            });
        });
        sim.resource("seen", Seen(None)).phase("fly", fly);
    })
}

fn fly(
    mut birds: Agents<Bird, (&mut Point, &mut Velocity)>,
    sky: Space<Bird, Velocity>,
    params: Res<Params>,
    mut seen: ResMut<Seen>,
) {
    let sightings = birds.par_each(|me, (point, velocity)| {
        let (mut sums, mut count) = ([Vec2::ZERO; 3], 0u32);
        sky.neighbours(me, *point).for_each(|other| {
            let squared = other.offset.length_squared();
            sums[0] += other.offset * (1.0 / (squared * squared + 1.0));
            sums[1] += other.offset;
            sums[2] += other.carried.0;
            count += 1;
        });
        let means = sums.map(|sum| sum * (1.0 / count.max(1) as f32));
        velocity.0 = flockers::steer(&params, means, velocity.0, me);
        *point = sky.region().shift(*point, velocity.0);
        count
    });
    seen.0 = Some(sightings as f64 / birds.len() as f64);
}
