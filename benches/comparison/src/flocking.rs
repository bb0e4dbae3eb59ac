//! Birds that steer one at a time, in `f64`, on a torus.

use krab::prelude::*;

type Place = Point<f64>;

#[derive(Parameters, Clone)]
pub(crate) struct Params {
    /// How far a bird sees.
    #[param(default = 5.0)]
    vision: f64,
}

#[derive(Component, Clone, Copy)]
struct Velocity(Vec2<f64>);

#[derive(Component, Clone, Copy)]
struct Habits {
    speed: f64,
    separation: f64,
    vision: f64,
    cohere: f64,
    separate: f64,
    align: f64,
}

#[derive(Kind)]
struct Bird(Place, Velocity, Habits);

pub(crate) fn small() -> Model<Params> {
    Model::new("flocking-small", build).agents(200).dim(100).steps(100)
}

pub(crate) fn large() -> Model<Params> {
    Model::new("flocking-large", build)
        .agents(400)
        .dim(150)
        .steps(100)
        .params(Params { vision: 15.0 })
}

fn build(sim: &mut Builder, params: &Params) {
    sim.region::<Place>(Edges::Torus).agents::<Bird>("birds");
    sim.space_in::<Bird, (), Place>(params.vision).setup("populate", populate).phase("fly", fly);
}

fn populate(mut spawner: Spawner, sky: Res<Region<Place>>, size: Res<Size>, params: Res<Params>) {
    let vision = params.vision;
    let habits =
        Habits { speed: 1.0, separation: 1.0, vision, cohere: 0.03, separate: 0.015, align: 0.05 };
    spawner.spawn_n(size.agents, |me| {
        Bird(sky.random_point(me.rng()), Velocity(Vec2::random_unit(me.rng())), habits)
    });
}

fn fly(mut scene: Scene, sky: Res<Region<Place>>) {
    scene.each_shuffled::<Bird>(|scene, me, _| {
        let (&here, &habits) = (scene.read::<Place>(me), scene.read::<Habits>(me));
        let ([mut cohere, mut separate, mut align], mut count) = ([Vec2::<f64>::ZERO; 3], 0);
        for other in scene.space_in::<Bird, Place>().within(here, habits.vision) {
            if other.member != me {
                count += 1;
                cohere += other.offset;
                if other.offset.length_squared() < habits.separation * habits.separation {
                    separate -= other.offset;
                }
                align += scene.read::<Velocity>(other.member).0;
            }
        }
        let urge = cohere * habits.cohere + separate * habits.separate + align * habits.align;
        let velocity = &mut scene.write::<Velocity>(me).0;
        *velocity = ((*velocity + urge / f64::from(count.max(1))) / 2.0).with_length(1.0);
        let next = sky.shift(here, *velocity * habits.speed);
        scene.move_to(me, next);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The declared rule, over all pairs.
    fn fly_by_brute_force(mut scene: Scene, sky: Res<Region<Place>>, params: Res<Params>) {
        scene.each_shuffled::<Bird>(|scene, me, _| {
            let here = *scene.read::<Place>(me);
            let urge_from = |&other: &Member| {
                let way = sky.offset(here, *scene.read(other));
                let pull = if way.length() < 1.0 { 0.03 - 0.015 } else { 0.03 };
                let urge = way * pull + scene.read::<Velocity>(other).0 * 0.05;
                (other != me && way.length() <= params.vision).then_some(urge)
            };
            let urges: Vec<_> = scene.members::<Bird>().iter().filter_map(urge_from).collect();
            let sum = urges.iter().fold(Vec2::<f64>::ZERO, |sum, &urge| sum + urge);
            let velocity = scene.read::<Velocity>(me).0 + sum / urges.len().max(1) as f64;
            scene.write::<Velocity>(me).0 = velocity / velocity.length();
            scene.move_to(me, sky.shift(here, velocity / velocity.length()));
        });
    }

    #[test]
    fn birds_fly_as_they_do_by_brute_force() {
        let plain = Model::new("plain", |sim, _: &Params| {
            sim.region::<Place>(Edges::Torus).agents::<Bird>("birds");
            sim.setup("populate", populate).phase("fly", fly_by_brute_force);
        });
        let places = |model: Model<Params>| {
            let mut sim = model.build().unwrap();
            sim.run(10).unwrap();
            let list =
                |all: Agents<Bird, &Place>| all.iter().map(|(_, &at)| at).collect::<Vec<_>>();
            sim.inspect(list).unwrap()
        };
        let expected = places(plain.agents(400).dim(150).params(Params { vision: 15.0 }));
        for (ours, theirs) in places(large()).into_iter().zip(expected) {
            assert!((ours.x - theirs.x).hypot(ours.y - theirs.y) < 1e-9, "{ours} and {theirs}");
        }
    }
}
