//! Morris's elementary effects, on four levels.
//!
//! A sample is a walk that changes each parameter once, by two levels, and then the seed.

use krab_core::extend::{below, stream};

use super::Method;
use crate::experiment::statistics::shuffled;

const LEVELS: usize = 4;
const JUMP: usize = LEVELS / 2;

pub(super) struct Morris {
    pub(super) parameters: usize,
    pub(super) seed: u64,
}

impl Morris {
    /// The level at which each parameter starts, and the order in which they move.
    fn walk(&self, sample: u64) -> (Vec<usize>, Vec<u32>) {
        let mut rng = stream(self.seed, "walk", sample);
        let start = (0..self.parameters).map(|_| below(&mut rng, LEVELS)).collect();
        (start, shuffled(self.parameters, &mut rng))
    }
}

fn share(level: usize) -> f64 {
    level as f64 / (LEVELS - 1) as f64
}

impl Method for Morris {
    fn name(&self) -> &'static str {
        "morris"
    }

    fn index_names(&self) -> &'static [&'static str] {
        &["mu_star", "sigma", "mu"]
    }

    fn points_per_sample(&self) -> usize {
        self.parameters + 2
    }

    fn point(&self, sample: u64, nth: usize) -> (Vec<f64>, bool) {
        let (mut levels, order) = self.walk(sample);
        for &moved in order.iter().take(nth) {
            levels[moved as usize] = (levels[moved as usize] + JUMP) % LEVELS;
        }
        (levels.into_iter().map(share).collect(), nth > self.parameters)
    }

    fn spread_and_twins(&self, outputs: &[f64]) -> (Vec<f64>, [f64; 2]) {
        let last = self.parameters;
        (outputs[..=last].to_vec(), [outputs[last], outputs[last + 1]])
    }

    fn terms(&self, sample: u64, outputs: &[f64]) -> Vec<f64> {
        let (start, order) = self.walk(sample);
        let mut effects = vec![0.0; self.parameters + 1];
        let factors = order.into_iter().map(|moved| moved as usize).chain([self.parameters]);
        for (factor, pair) in factors.zip(outputs.windows(2)) {
            let goes_down = start.get(factor).is_some_and(|&level| level >= JUMP);
            effects[factor] =
                (pair[1] - pair[0]) / if goes_down { -share(JUMP) } else { share(JUMP) };
        }
        effects.into_iter().flat_map(|effect| [effect.abs(), effect * effect, effect]).collect()
    }

    fn indices(&self, means: &[f64], _: f64, samples: f64) -> Vec<f64> {
        let sigma =
            |square: f64, mu: f64| ((square - mu * mu).max(0.0) * samples / (samples - 1.0)).sqrt();
        means
            .as_chunks()
            .0
            .iter()
            .flat_map(|&[size, square, mu]| [size, sigma(square, mu), mu])
            .collect()
    }
}
