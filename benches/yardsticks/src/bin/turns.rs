//! The example `civilviolence` under two schedules: a uniform shuffle on one thread and, with TILE=side SLICES=n, tiles
//! that run at once where they are too far apart to affect each other.
//!
//! NUM_AGENTS is unused. Other switches: COPS, LEGITIMACY, JAIL, and FROM, the first step of the means.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use yardsticks::{Args, below, exit, mix, switch, unit};

const VISION: i32 = 7;
/// The cells that an agent sees, with its own, and one more for a list that is written past its end.
const SEEN: usize = 114;

const EMPTY: u8 = 0;
const COP: u8 = 1;
const QUIET: u8 = 2;
const ACTIVE: u8 = 3;
const JAILED: u8 = 4;

#[derive(Clone, Copy, Default)]
struct Person {
    id: u32,
    grievance: f32,
    aversion: f32,
    sentence: u32,
    last_turn: u64,
}

/// A random ticket in the upper half, and in the lower the cell of an agent, who stays there until its turn.
type Turn = u64;

struct Town {
    dim: usize,
    max_sentence: usize,
    /// The state of the agent in each cell.
    states: Vec<AtomicU8>,
    /// The start of an array with the agent in each cell.
    people: *mut Person,
}

// SAFETY: a turn touches only people within `VISION`, and tiles that run at once are over twice that apart.
unsafe impl Sync for Town {}

impl Town {
    fn turn(&self, turn: Turn, step: u64, key: u64) {
        let here = turn as u32 as usize;
        // SAFETY: every cell has a person, and no other thread uses those within `VISION` of `here`.
        let person = |cell: usize| unsafe { &mut *self.people.add(cell) };
        let (me, mut state) = (person(here), self.states[here].load(Relaxed));
        assert!(state != EMPTY && std::mem::replace(&mut me.last_turn, step) == step - 1);
        if me.sentence > 0 {
            return me.sentence -= 1;
        }
        let dim = self.dim as i32;
        let (x, y) = (here as i32 % dim, here as i32 / dim);
        let wrap = |at: i32| {
            if at < 0 {
                at + dim
            } else if at >= dim {
                at - dim
            } else {
                at
            }
        };
        // Each cell is written to both lists, and stays in one only if that list's count goes up.
        let (mut empty, mut active) = ([0; SEEN], [0; SEEN]);
        let (mut empty_count, mut cops, mut rebels) = (0, 0, 0);
        for dy in -VISION..=VISION {
            for dx in dy.abs() - VISION..=VISION - dy.abs() {
                let cell = (wrap(y + dy) * dim + wrap(x + dx)) as usize;
                let seen = if cell == here { QUIET } else { self.states[cell].load(Relaxed) };
                (empty[empty_count], active[rebels]) = (cell as u32, cell as u32);
                empty_count += usize::from(seen == EMPTY);
                cops += usize::from(seen == COP);
                rebels += usize::from(seen == ACTIVE);
            }
        }
        let draw = |nth: u64, bound: usize| below(mix(mix(key, nth), me.id.into()), bound);
        if state != COP {
            let risk = 1.0 - (-2.3 * (cops as f32 / (rebels + 1) as f32).round_ties_even()).exp();
            state = if me.grievance - me.aversion * risk > 0.1 { ACTIVE } else { QUIET };
        } else if rebels > 0 {
            let rebel = active[draw(1, rebels)] as usize;
            self.states[rebel].store(JAILED, Relaxed);
            person(rebel).sentence = draw(2, self.max_sentence + 1) as u32;
        }
        let to = if empty_count > 0 { empty[draw(3, empty_count)] as usize } else { here };
        self.states[here].store(EMPTY, Relaxed);
        self.states[to].store(state, Relaxed);
        *person(to) = *person(here);
    }

    /// The turns of the agents in a rectangle, which is moved by `shift`, in order of ticket.
    fn turns(&self, [xs, ys]: [Range<usize>; 2], shift: [usize; 2], key: u64) -> Vec<Turn> {
        let dim = self.dim;
        let cells = ys.flat_map(|y| {
            xs.clone().map(move |x| (y + shift[1]) % dim * dim + (x + shift[0]) % dim)
        });
        let taken = cells.filter(|&cell| self.states[cell].load(Relaxed) != EMPTY);
        let mut turns: Vec<_> =
            taken.map(|cell| mix(key, cell as u64) << 32 | cell as u64).collect();
        turns.sort_unstable();
        turns
    }

    /// An even number of tiles a side, shifted at random, and coloured in a pattern of 2 by 2.
    fn step_in_tiles(&self, tile: usize, slices: u64, step: u64, key: u64) {
        let (dim, side) = (self.dim, self.dim / tile / 2 * 2);
        let shift = [u64::MAX, u64::MAX - 1].map(|axis| mix(key, axis) as usize % dim);
        let span = |nth: usize| nth * dim / side..(nth + 1) * dim / side;
        let turns_of = |tile| self.turns([span(tile % side), span(tile / side)], shift, key);
        let tiles: Vec<_> = (0..side * side).into_par_iter().map(turns_of).collect();
        for slice in 0..slices {
            let mut colours = [0, 1, 2, 3];
            colours.sort_by_key(|&colour| mix(mix(key, 100 + slice), colour as u64));
            for colour in colours {
                let of_colour = tiles
                    .par_iter()
                    .enumerate()
                    .filter(|(tile, _)| tile % 2 + tile / side % 2 * 2 == colour);
                of_colour.for_each(|(_, turns)| {
                    let first =
                        |slice| turns.partition_point(|turn| ((turn >> 32) * slices) >> 32 < slice);
                    turns[first(slice)..first(slice + 1)]
                        .iter()
                        .for_each(|&turn| self.turn(turn, step, key));
                });
            }
        }
    }

    fn count(&self, state: u8) -> usize {
        self.states.iter().filter(|cell| cell.load(Relaxed) == state).count()
    }
}

fn main() {
    let Args { dim, steps, seed, .. } = Args::read();
    let (tile, slices, from) = (switch("TILE", 0), switch("SLICES", 1), switch("FROM", 1));
    let (cops, legitimacy) = (switch("COPS", 0.074), switch("LEGITIMACY", 0.8));
    if dim <= 2 * VISION as usize
        || dim > 1 << 15
        || (tile > 0 && !(2 * VISION as usize + 1..=dim / 2).contains(&tile))
    {
        exit("give a DIM_X from 15 to 32768, and a TILE from 15 to half of DIM_X");
    }
    let draw = |nth: u64, cell: usize| unit(mix(mix(seed, nth), cell as u64));
    let person = |cell| Person {
        id: cell as u32,
        grievance: draw(1, cell) * (1.0 - legitimacy),
        aversion: draw(2, cell),
        ..Person::default()
    };
    let state = |cell| match draw(3, cell) {
        ..0.7 => QUIET,
        drawn if drawn < 0.7 + cops => COP,
        _ => EMPTY,
    };
    let mut people: Vec<_> = (0..dim * dim).map(person).collect();
    let states = (0..dim * dim).map(state).map(AtomicU8::new).collect();
    let town =
        Town { dim, max_sentence: switch("JAIL", 1000), states, people: people.as_mut_ptr() };

    let (mut active, mut jailed) = (0, 0);
    for step in 1..=steps {
        let key = mix(mix(seed, 9), step);
        if tile == 0 {
            town.turns([0..dim, 0..dim], [0, 0], key)
                .into_iter()
                .for_each(|turn| town.turn(turn, step, key));
        } else {
            town.step_in_tiles(tile, slices, step, key);
        }
        if step >= from {
            (active, jailed) = (active + town.count(ACTIVE), jailed + town.count(JAILED));
        }
    }
    let mean = |sum| sum as f64 / (steps + 1).saturating_sub(from) as f64;
    println!(
        "agents={} active={} jailed={} mean_active={:.2} mean_jailed={:.2}",
        dim * dim - town.count(EMPTY),
        town.count(ACTIVE),
        town.count(JAILED),
        mean(active),
        mean(jailed)
    );
}
