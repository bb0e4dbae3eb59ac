//! Sobol indices: first-order by Saltelli's estimator of 2010, and total by Jansen's.
//!
//! A sample is a point A, then A with each factor in turn taken from B, and then B.

use krab_core::Error;
use krab_core::plugin::random::stream;
use krab_io::plugin::errors::input_error;
use rand::Rng;

use super::Method;

/// The length of the Sobol sequence.
const MAX_SAMPLES: u64 = 1 << 16;
const MAX_PARAMETERS: usize = sobol_burley::NUM_DIMENSIONS as usize / 2;

pub(super) struct Sobol {
    parameters: usize,
    scramble: u32,
}

impl Sobol {
    pub(super) fn new(parameters: usize, samples: u64, seed: u64) -> Result<Self, Error> {
        if samples > MAX_SAMPLES || parameters > MAX_PARAMETERS {
            return Err(input_error(format!(
                "Sobol's method takes up to {MAX_SAMPLES} samples of {MAX_PARAMETERS} parameters, not {samples} of {parameters}; give fewer"
            )));
        }
        Ok(Self { parameters, scramble: stream(seed, "scramble", 0).next_u32() })
    }
}

impl Method for Sobol {
    fn name(&self) -> &'static str {
        "sobol"
    }

    fn index_names(&self) -> &'static [&'static str] {
        &["first_order", "total"]
    }

    fn points_per_sample(&self) -> usize {
        self.parameters + 3
    }

    fn point(&self, sample: u64, nth: usize) -> (Vec<f64>, bool) {
        let is_from_b = |factor: usize| nth == factor + 1 || nth == self.parameters + 2;
        let coordinate = |factor: usize| {
            let dimension = factor + usize::from(is_from_b(factor)) * self.parameters;
            f64::from(sobol_burley::sample(sample as u32, dimension as u32, self.scramble))
        };
        ((0..self.parameters).map(coordinate).collect(), is_from_b(self.parameters))
    }

    fn variance_points_and_seed_pair(&self, outputs: &[f64]) -> (Vec<f64>, [f64; 2]) {
        (vec![outputs[0], outputs[self.parameters + 2]], [outputs[0], outputs[self.parameters + 1]])
    }

    fn terms(&self, _: u64, outputs: &[f64]) -> Vec<f64> {
        let [a, mixed @ .., b] = outputs else { unreachable!("a sample has both A and B") };
        mixed.iter().flat_map(|mixed| [b * (mixed - a), (mixed - a) * (mixed - a) / 2.0]).collect()
    }

    fn indices(&self, means: &[f64], variance: f64, _: f64) -> Vec<f64> {
        means.iter().map(|mean| mean / variance).collect()
    }
}
