//! The example `wolfsheepgrass` with its defaults. The world is cut into bands, each of which owns its animals and cells.
//!
//! Contests go by the order in memory and not by lot, and ids are hashed and not counted. The populations stay within 1% of
//! the example's.

use std::hint::select_unpredictable;

use rayon::prelude::*;
use yardsticks::{Args, below, exit, mix, unit};

/// The rows of cells in a band.
const BAND: usize = 32;
const REGROWTH: u16 = 20;
const SHEEP_GAIN: f32 = 4.0;
const WOLF_GAIN: f32 = 20.0;

#[derive(Clone, Copy)]
struct Animal {
    id: u64,
    energy: f32,
    x: u16,
    y: u16,
    dx: i8,
    dy: i8,
    /// `false` for a newborn.
    has_moved: bool,
}

/// The animals of one kind in a band, and those that are leaving for the bands beside it.
#[derive(Default)]
struct Herd {
    here: Vec<Animal>,
    up: Vec<Animal>,
    down: Vec<Animal>,
}

struct Band {
    top: usize,
    sheep: Herd,
    wolves: Herd,
    /// The step after which each cell's grass is fully grown.
    grown_at: Vec<u16>,
}

/// What a thread reuses from band to band.
struct Scratch {
    /// A linked list of the sheep in each cell: the first of each, and the next after each sheep. Both count from 1.
    first_sheep: Vec<u32>,
    next_sheep: Vec<u32>,
    survivors: Vec<Animal>,
}

impl Herd {
    fn walk(&mut self, top: usize, dim: i32, key: u64) {
        self.here.retain_mut(|animal| {
            let bits = mix(key, animal.id);
            let (x, y, dx, dy) = (
                i32::from(animal.x),
                i32::from(animal.y),
                i32::from(animal.dx),
                i32::from(animal.dy),
            );
            let any_way = |at: i32, bits: u16| {
                let least = -i32::from(at > 0);
                let ways = i32::from(at < dim - 1) - least + 1;
                least + ((u32::from(bits) * ways as u32) >> 16) as i32
            };
            let is_inside = |at: i32| (at as u32) < dim as u32;
            let goes_on =
                animal.has_moved & (unit(bits) < 0.8) & is_inside(x + dx) & is_inside(y + dy);
            let dx = select_unpredictable(goes_on, dx, any_way(x, (bits >> 32) as u16));
            let dy = select_unpredictable(goes_on, dy, any_way(y, (bits >> 48) as u16));
            *animal = Animal {
                x: (x + dx) as u16,
                y: (y + dy) as u16,
                dx: dx as i8,
                dy: dy as i8,
                has_moved: true,
                ..*animal
            };
            if usize::from(animal.y) < top {
                self.up.push(*animal);
                false
            } else if usize::from(animal.y) >= top + BAND {
                self.down.push(*animal);
                false
            } else {
                true
            }
        });
    }

    fn exchange_with_next(&mut self, next: &mut Self) {
        self.here.append(&mut next.up);
        next.here.append(&mut self.down);
    }

    /// Each animal and its newborn are written without a branch, and kept only if they live.
    fn live(&mut self, fertility: f32, key: u64, survivors: &mut Vec<Animal>) {
        survivors.clear();
        survivors.reserve(self.here.len() * 2 + 2);
        let (room, mut count) = (survivors.spare_capacity_mut(), 0);
        for animal in &self.here {
            let (bits, energy) = (mix(key, animal.id), animal.energy - 1.0);
            let is_alive = energy > 0.0;
            let breeds = is_alive & (unit(bits) < fertility);
            let energy = energy * select_unpredictable(breeds, 0.5, 1.0);
            room[count].write(Animal { energy, ..*animal });
            count += usize::from(is_alive);
            room[count].write(Animal { energy, id: mix(bits, 1), has_moved: false, ..*animal });
            count += usize::from(breeds);
        }
        // SAFETY: the first `count` items were written above.
        unsafe { survivors.set_len(count) };
        std::mem::swap(&mut self.here, survivors);
    }
}

impl Band {
    fn eat_and_live(&mut self, dim: usize, step: u64, key: u64, scratch: &mut Scratch) {
        let (Scratch { first_sheep, next_sheep, survivors }, top) = (scratch, self.top);
        let cell = |animal: &Animal| (usize::from(animal.y) - top) * dim + usize::from(animal.x);
        for sheep in &mut self.sheep.here {
            let grown_at = &mut self.grown_at[cell(sheep)];
            let eats = u64::from(*grown_at) < step;
            sheep.energy += select_unpredictable(eats, SHEEP_GAIN, 0.0);
            *grown_at = select_unpredictable(eats, step as u16 + REGROWTH - 1, *grown_at);
        }
        self.sheep.live(0.2, mix(key, 1), survivors);
        next_sheep.clear();
        for (number, sheep) in (1..).zip(&self.sheep.here) {
            // Lambs join the world at the end of the step, so no wolf can reach them yet.
            next_sheep.push(if sheep.has_moved {
                std::mem::replace(&mut first_sheep[cell(sheep)], number)
            } else {
                0
            });
        }
        for wolf in &mut self.wolves.here {
            let first = &mut first_sheep[cell(wolf)];
            if let Some(prey) = (*first as usize).checked_sub(1) {
                self.sheep.here[prey].energy = -1.0;
                *first = next_sheep[prey];
                wolf.energy += WOLF_GAIN;
            }
        }
        self.sheep.here.retain(|sheep| {
            first_sheep[cell(sheep)] = 0;
            sheep.energy > 0.0
        });
        self.wolves.live(0.1, mix(key, 2), survivors);
    }
}

fn populate(animals: usize, dim: usize, seed: u64) -> Vec<Band> {
    let grown_at = |cell: usize| match mix(mix(seed, 7), cell as u64) {
        bits if bits & 1 == 0 => 0,
        bits => REGROWTH - below(bits, usize::from(REGROWTH) + 1) as u16,
    };
    let band = |nth: usize| {
        let grown_at = (nth * BAND * dim..(nth + 1) * BAND * dim).map(grown_at).collect();
        Band { top: nth * BAND, sheep: Herd::default(), wolves: Herd::default(), grown_at }
    };
    let mut bands: Vec<_> = (0..dim.div_ceil(BAND)).into_par_iter().map(band).collect();
    for id in 0..animals as u64 {
        let place = mix(mix(seed, 8), id);
        let (x, y) = (below(place, dim), below(place << 32, dim));
        let band = &mut bands[y / BAND];
        let (herd, gain) = if (id as usize) < animals * 6 / 10 {
            (&mut band.sheep, SHEEP_GAIN)
        } else {
            (&mut band.wolves, WOLF_GAIN)
        };
        let energy = unit(mix(mix(seed, 9), id)) * (2.0 * gain);
        herd.here.push(Animal {
            id,
            energy,
            x: x as u16,
            y: y as u16,
            dx: 0,
            dy: 0,
            has_moved: false,
        });
    }
    bands
}

fn step(bands: &mut [Band], dim: usize, step: u64, key: u64) {
    bands.par_iter_mut().for_each(|band| {
        band.sheep.walk(band.top, dim as i32, key);
        band.wolves.walk(band.top, dim as i32, key);
    });
    for second in 1..bands.len() {
        let [upper, lower] = bands.get_disjoint_mut([second - 1, second]).expect("both exist");
        upper.sheep.exchange_with_next(&mut lower.sheep);
        upper.wolves.exchange_with_next(&mut lower.wolves);
    }
    let scratch = || Scratch {
        first_sheep: vec![0; BAND * dim],
        next_sheep: Vec::new(),
        survivors: Vec::new(),
    };
    bands
        .par_iter_mut()
        .with_min_len(8)
        .for_each_init(scratch, |scratch, band| band.eat_and_live(dim, step, key, scratch));
}

fn count(bands: &[Band]) -> (usize, usize) {
    bands.iter().fold((0, 0), |(sheep, wolves), band| {
        (sheep + band.sheep.here.len(), wolves + band.wolves.here.len())
    })
}

fn main() {
    let Args { agents, dim, steps, seed } = Args::read();
    if !(1..=60_000).contains(&dim) || steps > 60_000 {
        exit("give a DIM_X from 1 to 60000, and at most 60000 STEPS");
    }
    let (mut bands, mut agent_steps) = (populate(agents, dim, seed), 0);
    // Inside the pool, so that no step pays for entering it.
    rayon::scope(|_| {
        for nth in 1..=steps {
            let (sheep, wolves) = count(&bands);
            agent_steps += sheep + wolves;
            step(&mut bands, dim, nth, mix(seed, nth + 100));
        }
    });
    let (sheep, wolves) = count(&bands);
    println!("agent_steps={agent_steps} sheep={sheep} wolves={wolves}");
}
