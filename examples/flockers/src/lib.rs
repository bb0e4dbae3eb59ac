//! Flockers: birds that avoid, approach and align with their neighbours on a torus.

use krab::prelude::*;

/// How far birds see and fly, and how much each urge weighs.
#[derive(Parameters, Clone)]
pub struct Params {
    /// How far a bird sees.
    #[param(default = 10.0, range = 0.0..)]
    pub radius: f32,
    /// The urge to get away from close neighbours.
    #[param(default = 1.0, range = 0.0..=1e6)]
    pub avoidance: f32,
    /// The urge to fly to the middle of the neighbours.
    #[param(default = 0.8, range = 0.0..=1e6)]
    pub cohesion: f32,
    /// The urge to fly as the neighbours do.
    #[param(default = 0.7, range = 0.0..=1e6)]
    pub consistency: f32,
    /// The urge to fly anywhere.
    #[param(default = 1.1, range = 0.0..=1e6)]
    pub randomness: f32,
    /// The urge to fly straight on.
    #[param(default = 1.0, range = 0.0..=1e6)]
    pub momentum: f32,
    /// How far a bird flies in a step.
    #[param(default = 0.7, range = 0.0..=1e9)]
    pub jump: f32,
}

/// A bird's last move.
#[derive(Component, Clone, Copy, Default)]
pub struct Velocity {
    vx: f32,
    vy: f32,
}

impl Velocity {
    /// The move as a vector.
    pub fn vector(self) -> Vec2 {
        Vec2::new(self.vx, self.vy)
    }
}

/// The one kind of agent.
#[derive(Kind)]
pub struct Bird(Point, Velocity);

/// The mean number of neighbours that birds saw in the last step.
#[derive(Resource)]
struct Seen(Option<f64>);

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("flockers", build).looks(looks).agents(1000).dim(100).steps(200)
}

fn looks(looks: &mut Looks) {
    looks.agents::<Bird>().heading(|velocity: &Velocity| (velocity.vx, velocity.vy));
}

fn build(sim: &mut Builder, params: &Params) {
    sim.plane(Edges::Torus).agents::<Bird>("birds").space::<Bird, Velocity>(params.radius);
    sim.resource("seen", Seen(None));
    sim.setup("populate", populate).phase("fly", fly);
    sim.metric("neighbours", |seen: Res<Seen>| seen.0).metric("polarization", polarization);
}

fn populate(mut spawner: Spawner, plane: Res<Plane>, size: Res<Size>) {
    spawner.spawn_n(size.agents, |me| Bird(plane.random_point(me.rng()), Velocity::default()));
}

fn fly(
    mut birds: Agents<Bird, (&mut Point, &mut Velocity)>,
    sky: Space<Bird, Velocity>,
    params: Res<Params>,
    mut seen: ResMut<Seen>,
) {
    let sightings = sky.sum_neighbours(
        &mut birds,
        #[inline(always)]
        |near| {
            let closeness = 1.0 / (near.distance_squared * near.distance_squared + 1.0);
            [near.offset * closeness, near.offset, near.carried.vector().into()]
        },
        |me, (point, velocity), neighbours| {
            let step = steer(&params, neighbours.mean(), velocity.vector(), me);
            *velocity = Velocity { vx: step.x, vy: step.y };
            *point = sky.region().shift(*point, step);
            neighbours.count
        },
    );
    seen.0 = (!birds.is_empty()).then(|| sightings as f64 / birds.len() as f64);
}

/// A bird's next move, from its last and from the means over its neighbours.
#[inline]
pub fn steer(params: &Params, means: [Vec2; 3], velocity: Vec2, me: &mut Me) -> Vec2 {
    let [crowding, centre, heading] = means;
    let want = params.cohesion * 0.1 * centre - params.avoidance * 400.0 * crowding
        + params.consistency * heading
        + params.randomness * 0.05 * Vec2::random_unit(me.rng())
        + params.momentum * velocity;
    want.with_length(params.jump)
}

/// 1 when all fly the same way, and near 0 when they do not.
fn polarization(birds: Agents<Bird, &Velocity>, params: Res<Params>) -> Option<f64> {
    let (x, y) = (birds.mean(|velocity| velocity.vx)?, birds.mean(|velocity| velocity.vy)?);
    Some((x * x + y * y).sqrt() / f64::from(params.jump))
}
