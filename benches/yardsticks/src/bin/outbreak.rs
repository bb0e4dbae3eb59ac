//! The example `outbreak` with its defaults. DIM_X is unused. Switch: BETA.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use yardsticks::{Args, below, mix, switch, unit};

// A person's stage goes up by one at each change.
const SUSCEPTIBLE: u8 = 0;
const EXPOSED: u8 = 1;
const INFECTIOUS: u8 = 2;

const WORKPLACE: usize = 20;
const STRANGERS: usize = 20;
const CHUNK: usize = 4096;

struct Region {
    beta: f32,
    /// Each person's household.
    homes: Vec<Range<u32>>,
    /// The people of each workplace, one workplace after the other.
    staff: Vec<u32>,
    workplace_of: Vec<u32>,
    /// Who has been exposed today.
    is_hit: Vec<AtomicBool>,
}

impl Region {
    fn new(people: usize, seed: u64) -> Self {
        let mut homes = Vec::with_capacity(people);
        while homes.len() < people {
            let first = homes.len();
            let end = people.min(first + 1 + below(mix(mix(seed, 1), first as u64), 5));
            homes.resize(end, first as u32..end as u32);
        }
        let mut staff: Vec<u32> = (0..people as u32).collect();
        for last in (1..people).rev() {
            staff.swap(last, below(mix(mix(seed, 2), last as u64), last + 1));
        }
        let mut workplace_of = vec![0; people];
        for (place, &person) in staff.iter().enumerate() {
            workplace_of[person as usize] = (place / WORKPLACE) as u32;
        }
        let is_hit = (0..people).map(|_| AtomicBool::new(false)).collect();
        Self { beta: switch("BETA", 0.01), homes, staff, workplace_of, is_hit }
    }

    /// The day of a person who is exposed or infectious.
    #[inline(always)]
    fn live(&self, me: usize, stage: &mut u8, key: u64) {
        let (beta, mut state) = (self.beta, mix(key, me as u64));
        let mut draw = || {
            state = state.wrapping_add(1);
            mix(key, state)
        };
        *stage += u8::from(unit(draw()) < if *stage == EXPOSED { 0.25 } else { 0.125 });
        if *stage != INFECTIOUS {
            return;
        }
        let hit = |other: usize| self.is_hit[other].store(true, Relaxed);
        let colleagues =
            self.staff.chunks(WORKPLACE).nth(self.workplace_of[me] as usize).unwrap_or_default();
        self.homes[me]
            .clone()
            .filter(|_| unit(draw()) < 5.0 * beta)
            .for_each(|other| hit(other as usize));
        colleagues
            .iter()
            .filter(|_| unit(draw()) < 0.6 * beta)
            .for_each(|&other| hit(other as usize));
        let strangers = (0..STRANGERS).map(|_| draw()).filter(|&bits| unit(bits) < 0.3 * beta);
        strangers.for_each(|bits| hit(below(bits, self.is_hit.len())));
    }

    /// Gives the day's new infections.
    fn day(&self, stages: &mut [u8], key: u64) -> usize {
        stages.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, stages)| {
            let ill = (chunk * CHUNK..)
                .zip(stages)
                .filter(|(_, stage)| matches!(**stage, EXPOSED | INFECTIOUS));
            for (me, stage) in ill {
                self.live(me, stage, key);
            }
        });
        let infect = |(stage, is_hit): (&mut u8, &AtomicBool)| {
            let is_infected = is_hit.load(Relaxed) && {
                is_hit.store(false, Relaxed);
                *stage == SUSCEPTIBLE
            };
            *stage += u8::from(is_infected);
            usize::from(is_infected)
        };
        let chunks = stages.par_chunks_mut(CHUNK).zip(self.is_hit.par_chunks(CHUNK));
        chunks.map(|(stages, hits)| stages.iter_mut().zip(hits).map(infect).sum::<usize>()).sum()
    }
}

fn main() {
    let Args { agents, steps, seed, .. } = Args::read();
    let region = Region::new(agents, seed);
    let mut stages: Vec<u8> =
        (0..agents as u64).map(|id| u8::from(unit(mix(mix(seed, 3), id)) < 0.001)).collect();
    let days = (1..=steps).map(|day| (region.day(&mut stages, mix(seed, day + 100)), day));
    let (peak, peak_day) = days.max().unwrap_or_default();
    let attack_rate =
        stages.iter().filter(|&&stage| stage != SUSCEPTIBLE).count() as f64 / agents as f64;
    println!("attack_rate={attack_rate:.4} peak={peak} peak_day={peak_day}");
}
