//! Flockers on krABMaga, with the rules and the default parameters of `examples/flockers`.

use std::fmt;
use std::hash::{Hash, Hasher};

use krabmaga::engine::agent::Agent;
use krabmaga::engine::fields::field::Field;
use krabmaga::engine::fields::field_2d::{
    Field2D, Location2D, toroidal_distance, toroidal_transform,
};
use krabmaga::engine::location::Real2D;
use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;
use krabmaga::rand::{Rng, SeedableRng};
use krabmaga::rand_pcg::Pcg64Mcg;

const RADIUS: f32 = 10.0;
const JUMP: f32 = 0.7;

#[derive(Clone, Copy)]
struct Bird {
    id: u32,
    at: Real2D,
    velocity: [f32; 2],
}

struct Sky {
    birds: u32,
    dim: f32,
    bin: f32,
    field: Field2D<Bird>,
    rng: Pcg64Mcg,
    sightings: u64,
}

impl Agent for Bird {
    fn step(&mut self, state: &mut dyn State) {
        let sky: &mut Sky = state.as_any_mut().downcast_mut().expect("the state is a Sky");
        let (mut urges, mut count) = ([0.0f32; 2], 0u32);
        for other in sky.field.get_neighbors_within_relax_distance(self.at, sky.bin) {
            let away = [
                toroidal_distance(self.at.x, other.at.x, sky.dim),
                toroidal_distance(self.at.y, other.at.y, sky.dim),
            ];
            let squared = away[0] * away[0] + away[1] * away[1];
            if squared <= RADIUS * RADIUS && other.id != self.id {
                let push = 400.0 / (squared * squared + 1.0) - 0.8 / 10.0;
                urges = [0, 1].map(|k| urges[k] + push * away[k] + 0.7 * other.velocity[k]);
                count += 1;
            }
        }
        sky.sightings += u64::from(count);

        let whim: [f32; 2] = sky.rng.random_range(0.0..std::f32::consts::TAU).sin_cos().into();
        let want = [0, 1]
            .map(|k| urges[k] / count.max(1) as f32 + 1.1 * 0.05 * whim[k] + self.velocity[k]);
        let length = (want[0] * want[0] + want[1] * want[1]).sqrt().max(f32::MIN_POSITIVE);
        self.velocity = want.map(|part| JUMP * part / length);
        let wrap = |place| toroidal_transform(place, sky.dim).min(sky.dim.next_down());
        self.at =
            Real2D { x: wrap(self.at.x + self.velocity[0]), y: wrap(self.at.y + self.velocity[1]) };
        sky.field.set_object_location(*self, self.at);
    }
}

impl State for Sky {
    peers::state_casts!();

    fn init(&mut self, schedule: &mut Schedule) {
        for id in 0..self.birds {
            let at = Real2D {
                x: self.rng.random_range(0.0..self.dim),
                y: self.rng.random_range(0.0..self.dim),
            };
            let bird = Bird { id, at, velocity: [0.0; 2] };
            self.field.set_object_location(bird, at);
            schedule.schedule_repeating(Box::new(bird), 0.0, 0);
        }
    }

    fn before_step(&mut self, _: &mut Schedule) {
        self.sightings = 0;
    }

    fn update(&mut self, _: u64) {
        self.field.lazy_update();
    }
}

impl Location2D<Real2D> for Bird {
    fn get_location(self) -> Real2D {
        self.at
    }

    fn set_location(&mut self, at: Real2D) {
        self.at = at;
    }
}

impl Hash for Bird {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

impl PartialEq for Bird {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Bird {}

impl fmt::Display for Bird {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "bird {}", self.id)
    }
}

fn main() {
    let (birds, dim, steps) = peers::sizes();
    let dim = dim as f32;
    // Whole bins of at least the radius, so that three by three of them hold every neighbour.
    let bin = (dim / (dim / RADIUS).floor().max(1.0)).next_up();
    // In this version it is `toroidal: false` that makes a query wrap around.
    let field = Field2D::new(dim, dim, bin, false);
    let mut sky = Sky { birds, dim, bin, field, rng: Pcg64Mcg::seed_from_u64(0), sightings: 0 };
    peers::run(&mut sky, steps);
    let neighbours = sky.sightings as f64 / f64::from(birds.max(1));
    println!("agent_steps={} neighbours={neighbours:.2}", u64::from(birds) * u64::from(steps));
}
