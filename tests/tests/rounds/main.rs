//! Parallel rounds: replayed in a plain loop, compared with a uniform shuffle, and misused.

mod errors;
mod fairness;
mod in_space;
mod replay;
mod stale_spaces;
mod with_partners;

use krab::prelude::*;

fn run(model: Model, steps: u64) -> Simulation {
    let mut sim = model.build().unwrap();
    sim.run(steps).unwrap();
    sim
}

/// Mixes two numbers, so that the result shows the order of the calls.
fn mix(one: u64, other: u64) -> u64 {
    (one.rotate_left(23) ^ other).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(1)
}
