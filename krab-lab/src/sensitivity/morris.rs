//! Morris's elementary effects.
//!
//! A sample is a walk that changes each parameter once, and then the seed.

use krab_core::Stream;
use krab_core::plugin::random::{below, stream};

use super::Method;
use crate::axis::Axis;
use crate::statistics::shuffled;

/// A numeric axis is cut into this many levels, and a jump crosses half of them. If it has fewer
/// than twice as many values, each value is a level.
const LEVELS: usize = 4;

pub(super) struct Morris<'a> {
    pub(super) axes: &'a [Axis],
    pub(super) seed: u64,
}

/// One parameter's move.
struct Jump {
    /// The coordinates on its axis before and after the jump.
    coordinates: [f64; 2],
    /// The signed length of the jump, as a share of the whole range.
    length: f64,
}

impl Jump {
    fn draw(axis: &Axis, rng: &mut Stream) -> Self {
        let (count, is_ordered) = (axis.count().map(|count| count as usize), axis.is_ordered());
        let levels = count.filter(|&count| count < 2 * LEVELS || !is_ordered).unwrap_or(LEVELS);
        let from = below(rng, levels);
        let to = match is_ordered {
            true if from + levels / 2 < levels => from + levels / 2,
            true => from - levels / 2,
            false => (from + 1 + below(rng, levels - 1)) % levels,
        };
        let coordinates = [from, to].map(|level| level as f64 / (levels - 1).max(1) as f64);
        let [from, to] = coordinates.map(|coordinate| match axis.bin(coordinate).zip(count) {
            Some((bin, count)) => bin as f64 / (count - 1).max(1) as f64,
            None => coordinate,
        });
        // Any two choices are as far apart as any others.
        Self {
            coordinates,
            length: if is_ordered && to != from { to - from } else { (to - from).signum() },
        }
    }
}

impl Morris<'_> {
    /// The jump of each parameter, and the order in which they make them.
    fn walk(&self, sample: u64) -> (Vec<Jump>, Vec<u32>) {
        let mut rng = stream(self.seed, "walk", sample);
        let jumps = self.axes.iter().map(|axis| Jump::draw(axis, &mut rng)).collect();
        (jumps, shuffled(self.axes.len(), &mut rng))
    }
}

impl Method for Morris<'_> {
    fn name(&self) -> &'static str {
        "morris"
    }

    fn index_names(&self) -> &'static [&'static str] {
        &["mu_star", "sigma", "mu"]
    }

    fn points_per_sample(&self) -> usize {
        self.axes.len() + 2
    }

    fn point(&self, sample: u64, nth: usize) -> (Vec<f64>, bool) {
        let (jumps, sequence) = self.walk(sample);
        let mut coordinates: Vec<_> = jumps.iter().map(|jump| jump.coordinates[0]).collect();
        sequence
            .iter()
            .take(nth)
            .for_each(|&moved| coordinates[moved as usize] = jumps[moved as usize].coordinates[1]);
        (coordinates, nth > self.axes.len())
    }

    fn variance_points_and_seed_pair(&self, outputs: &[f64]) -> (Vec<f64>, [f64; 2]) {
        let last = self.axes.len();
        (outputs[..=last].to_vec(), [outputs[last], outputs[last + 1]])
    }

    fn terms(&self, sample: u64, outputs: &[f64]) -> Vec<f64> {
        let (jumps, sequence) = self.walk(sample);
        let mut effects = vec![0.0; self.axes.len() + 1];
        let factors = sequence.into_iter().map(|moved| moved as usize).chain([self.axes.len()]);
        for (factor, pair) in factors.zip(outputs.windows(2)) {
            // The seed gets the jump length of a numeric parameter, so that its indices show their
            // noise floor.
            let length = jumps
                .get(factor)
                .map_or((LEVELS / 2) as f64 / (LEVELS - 1) as f64, |jump| jump.length);
            effects[factor] = (pair[1] - pair[0]) / length;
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
