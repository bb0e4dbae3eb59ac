//! What the yardsticks share. A *yardstick* is a program for one model, on flat arrays and without a framework.
//!
//! Each takes `NUM_THREADS NUM_AGENTS DIM_X STEPS [SEED]`, and prints one line of `name=value` pairs.

use std::str::FromStr;

/// The random bits of `id` under `key`, whatever was drawn before.
#[inline(always)]
pub fn mix(key: u64, id: u64) -> u64 {
    let mut bits = key ^ id.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// A number from 0 to below 1, from the lower half of `bits`.
#[inline(always)]
pub fn unit(bits: u64) -> f32 {
    (bits as u32 >> 8) as f32 / (1 << 24) as f32
}

/// A number below `bound`, from the upper half of `bits`.
#[inline(always)]
pub fn below(bits: u64, bound: usize) -> usize {
    (((bits >> 32) * bound as u64) >> 32) as usize
}

/// The command line.
pub struct Args {
    pub agents: usize,
    pub dim: usize,
    pub steps: u64,
    pub seed: u64,
}

impl Args {
    /// Reads the command line, and starts rayon's threads.
    pub fn read() -> Self {
        let numbers: Result<Vec<u64>, _> =
            std::env::args().skip(1).map(|text| text.parse()).collect();
        let Ok(&[threads, agents, dim, steps, ref seed @ ..]) = numbers.as_deref() else {
            exit("give the whole numbers NUM_THREADS NUM_AGENTS DIM_X STEPS [SEED]")
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads as usize);
        pool.build_global().unwrap_or_else(|cause| exit(&cause.to_string()));
        Self {
            agents: agents as usize,
            dim: dim as usize,
            steps,
            seed: seed.first().copied().unwrap_or(1),
        }
    }
}

/// The number in an environment variable, or `default` if it is not set.
pub fn switch<T: FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| {
        text.parse().unwrap_or_else(|_| exit(&format!("{name} cannot be `{text}`; give a number")))
    };
    std::env::var(name).map_or(default, parse)
}

/// Ends the program because of a bad command line.
pub fn exit(message: &str) -> ! {
    eprintln!("error: {message}");
    std::process::exit(2)
}
