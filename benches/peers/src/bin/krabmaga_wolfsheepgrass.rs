//! WolfSheepGrass on krABMaga, with the rules and the default parameters of
//! `examples/wolfsheepgrass`. Contests go by the order of the schedule, not by lot.

use krabmaga::engine::agent::Agent;
use krabmaga::engine::fields::dense_number_grid_2d::DenseNumberGrid2D;
use krabmaga::engine::fields::dense_object_grid_2d::DenseGrid2D;
use krabmaga::engine::fields::field::Field;
use krabmaga::engine::location::Int2D;
use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;
use krabmaga::hashbrown::HashSet;
use krabmaga::rand::{Rng, SeedableRng};
use krabmaga::rand_pcg::Pcg64Mcg;

const REGROWTH: u16 = 20;

/// In the order they are scheduled.
#[derive(Clone, Copy)]
enum Species {
    Sheep,
    Wolf,
}

impl Species {
    fn gain_and_fertility(self) -> (f32, f64) {
        match self {
            Self::Sheep => (4.0, 0.2),
            Self::Wolf => (20.0, 0.1),
        }
    }
}

#[derive(Clone, Copy)]
struct Animal {
    id: u64,
    species: Species,
    at: Int2D,
    heading: Option<(i32, i32)>,
    energy: f32,
}

struct Meadow {
    first_animals: u32,
    dim: i32,
    grass: DenseNumberGrid2D<u16>,
    /// The ids of the sheep that have lived through their part of this step.
    flock: DenseGrid2D<u64>,
    /// An eaten sheep stays in the schedule until its next turn.
    eaten: HashSet<u64>,
    newborns: Vec<Animal>,
    next_id: u64,
    agent_steps: u64,
    rng: Pcg64Mcg,
}

impl Animal {
    fn walk(&mut self, meadow: &mut Meadow) {
        let (Int2D { x, y }, dim) = (self.at, meadow.dim);
        let inside =
            |&(dx, dy): &(i32, i32)| (0..dim).contains(&(x + dx)) && (0..dim).contains(&(y + dy));
        let kept = self.heading.filter(inside).filter(|_| meadow.rng.random_bool(0.8));
        let mut turn =
            |place: i32| meadow.rng.random_range(-place.min(1)..=(dim - 1 - place).min(1));
        let (dx, dy) = kept.unwrap_or_else(|| (turn(x), turn(y)));
        (self.at, self.heading) = (Int2D { x: x + dx, y: y + dy }, Some((dx, dy)));
    }

    fn finds_food(&self, meadow: &mut Meadow) -> bool {
        match self.species {
            Species::Sheep => {
                let grazed = meadow.grass.get_value_unbuffered(&self.at).is_some();
                let grown = !grazed && meadow.grass.get_value(&self.at) == Some(REGROWTH);
                if grown {
                    meadow.grass.set_value_location(0, &self.at);
                }
                grown
            }
            Species::Wolf => {
                let here = meadow.flock.get_objects_unbuffered(&self.at).unwrap_or_default();
                here.into_iter().any(|sheep| meadow.eaten.insert(sheep))
            }
        }
    }
}

impl Agent for Animal {
    fn step(&mut self, state: &mut dyn State) {
        let meadow: &mut Meadow = state.as_any_mut().downcast_mut().expect("the state is a Meadow");
        let is_sheep = matches!(self.species, Species::Sheep);
        if is_sheep && meadow.eaten.remove(&self.id) {
            self.energy = 0.0;
            return;
        }
        meadow.agent_steps += 1;
        let (gain, fertility) = self.species.gain_and_fertility();
        self.walk(meadow);
        self.energy += if self.finds_food(meadow) { gain - 1.0 } else { -1.0 };
        if self.energy <= 0.0 {
            return;
        }
        if meadow.rng.random_bool(fertility) {
            self.energy /= 2.0;
            meadow.newborns.push(Animal { heading: None, ..*self });
        }
        if is_sheep {
            meadow.flock.set_object_location(self.id, &self.at);
        }
    }

    fn is_stopped(&mut self, _: &mut dyn State) -> bool {
        self.energy <= 0.0
    }
}

impl Meadow {
    fn cells(&self) -> impl Iterator<Item = Int2D> + use<> {
        let dim = self.dim;
        (0..dim).flat_map(move |x| (0..dim).map(move |y| Int2D { x, y }))
    }

    fn schedule_newborns(&mut self, schedule: &mut Schedule, time: f32) {
        for newborn in self.newborns.drain(..) {
            let animal = Animal { id: self.next_id, ..newborn };
            self.next_id += 1;
            schedule.schedule_repeating(Box::new(animal), time, animal.species as i32);
        }
    }
}

impl State for Meadow {
    peers::state_casts!();

    fn init(&mut self, schedule: &mut Schedule) {
        for cell in self.cells() {
            let growth =
                if self.rng.random() { REGROWTH } else { self.rng.random_range(0..=REGROWTH) };
            self.grass.set_value_location(growth, &cell);
        }
        let sheep = u64::from(self.first_animals) * 6 / 10;
        for nth in 0..self.first_animals.into() {
            let species = if nth < sheep { Species::Sheep } else { Species::Wolf };
            let at = Int2D {
                x: self.rng.random_range(0..self.dim),
                y: self.rng.random_range(0..self.dim),
            };
            let energy = self.rng.random_range(0.0..2.0 * species.gain_and_fertility().0);
            self.newborns.push(Animal { id: 0, species, at, heading: None, energy });
        }
        self.schedule_newborns(schedule, 0.0);
    }

    fn after_step(&mut self, schedule: &mut Schedule) {
        for cell in self.cells() {
            let growth =
                self.grass.get_value_unbuffered(&cell).or_else(|| self.grass.get_value(&cell));
            self.grass.set_value_location(REGROWTH.min(growth.unwrap_or(0) + 1), &cell);
        }
        let next_step = schedule.time + 1.0;
        self.schedule_newborns(schedule, next_step);
    }

    fn update(&mut self, _: u64) {
        self.grass.lazy_update();
        self.flock.lazy_update();
    }
}

fn main() {
    let (first_animals, dim, steps) = peers::sizes();
    let dim = dim as i32;
    let mut meadow = Meadow {
        first_animals,
        dim,
        grass: DenseNumberGrid2D::new(dim, dim),
        flock: DenseGrid2D::new(dim, dim),
        eaten: HashSet::new(),
        newborns: Vec::new(),
        next_id: 0,
        agent_steps: 0,
        rng: Pcg64Mcg::seed_from_u64(0),
    };
    peers::run(&mut meadow, steps);
    println!("agent_steps={}", meadow.agent_steps);
}
