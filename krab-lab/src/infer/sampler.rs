//! Sequential Monte Carlo approximate Bayesian computation, which keeps the runs of all generations.
//!
//! A run's weight is its *fit* times the prior, over the mixture of all proposals so far. Without a
//! likelihood the fit is 1 if the loss is within the tolerance, and otherwise 0. With one it is the
//! likelihood to the power of 1 / tolerance, so that a tolerance of 1 is exact. After each generation the
//! tolerance falls as far as the wanted effective sample size allows.

use libm::{exp, log};

use super::proposal::Proposal;

/// How many kernels a proposal has.
const CENTRES: usize = 128;

/// A proposal follows the tolerance that keeps this share of the effective sample size, and at least this size.
const AIMED_SHARE: f64 = 0.25;
const LEAST_AIMED_SIZE: f64 = 20.0;

/// A run whose fit is this far below the best, in the logarithm, can never matter again.
const NEGLIGIBLE: f64 = 50.0;

/// A run that may have weight.
struct Particle {
    run: u64,
    /// Its normal scores.
    point: Vec<f64>,
    loss: f64,
    /// The sum over all generations of their runs times their density at the point, over the prior's.
    draw_density: f64,
}

pub(super) struct Sampler {
    has_likelihood: bool,
    /// Each proposal so far, with how many runs were drawn from it.
    generations: Vec<(Proposal, u64)>,
    /// By ascending loss.
    particles: Vec<Particle>,
    pub(super) tolerance: f64,
}

/// Kish's effective sample size.
pub(super) fn effective_size(weights: impl Iterator<Item = f64>) -> f64 {
    let (sum, squares) = weights
        .fold((0.0, 0.0), |(sum, squares), weight| (sum + weight, squares + weight * weight));
    if squares > 0.0 { sum * sum / squares } else { 0.0 }
}

/// The indices of `count` items at even steps through the sum of their `weights`, which is 1.
pub(super) fn resample(weights: impl Iterator<Item = f64>, count: usize) -> Vec<usize> {
    let (mut drawn, mut sum) = (Vec::new(), 0.0);
    for (index, weight) in weights.enumerate() {
        sum += weight;
        drawn.resize(((sum * count as f64).round() as usize).min(count), index);
    }
    drawn
}

impl Sampler {
    pub(super) fn new(has_likelihood: bool) -> Self {
        Self {
            has_likelihood,
            generations: Vec::new(),
            particles: Vec::new(),
            tolerance: f64::INFINITY,
        }
    }

    /// What the next generation draws from. It aims at a lower tolerance than the present one, as the
    /// earlier generations cover the rest.
    pub(super) fn proposal(&self) -> Proposal {
        let aimed_size = (AIMED_SHARE * self.effective_size()).max(LEAST_AIMED_SIZE);
        let weights = self.weights(self.least_tolerance(aimed_size));
        let mut weighted = Vec::from_iter(
            self.particles.iter().map(|one| &*one.point).zip(weights.iter().copied()),
        );
        weighted.retain(|&(_, weight)| weight > 0.0);
        // So few points do not show the shape of the posterior.
        if weighted.first().is_none_or(|(point, _)| weighted.len() < 2 * point.len() + 2) {
            return Proposal::prior();
        }
        let centres =
            resample(weights.into_iter(), CENTRES).into_iter().map(|index| &self.particles[index]);
        Proposal::around(&Vec::from_iter(centres.map(|one| (one.run, &*one.point))), &weighted)
    }

    /// Adds a generation: the number, the point and any loss of each run that was drawn from `proposal`.
    /// Then lowers the tolerance, as far as that keeps the `wanted` effective sample size.
    pub(super) fn add(
        &mut self,
        proposal: Proposal,
        runs: Vec<(u64, Vec<f64>, Option<f64>)>,
        wanted: f64,
    ) {
        let count = runs.len() as u64;
        for Particle { run, point, draw_density, .. } in &mut self.particles {
            *draw_density += count as f64 * proposal.density_over_prior(*run, point);
        }
        self.generations.push((proposal, count));
        for (run, point, loss) in runs {
            let Some(loss) = loss.filter(|&loss| self.may_matter(loss)) else { continue };
            let each = self
                .generations
                .iter()
                .map(|(proposal, count)| *count as f64 * proposal.density_over_prior(run, &point));
            self.particles.push(Particle { draw_density: each.sum(), run, point, loss });
        }
        self.particles.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        self.tolerance = self.least_tolerance(wanted);
        self.particles.truncate(self.particles.partition_point(|one| self.may_matter(one.loss)));
    }

    /// The least tolerance that keeps the `wanted` effective sample size, and at most the present one.
    fn least_tolerance(&self, wanted: f64) -> f64 {
        if self.has_likelihood { self.least_power(wanted) } else { self.least_distance(wanted) }
    }

    fn may_matter(&self, loss: f64) -> bool {
        match self.particles.first() {
            Some(best) if self.has_likelihood => loss - best.loss <= NEGLIGIBLE * self.tolerance,
            _ => self.has_likelihood || loss <= self.tolerance,
        }
    }

    fn least_distance(&self, wanted: f64) -> f64 {
        let (mut sum, mut squares) = (0.0, 0.0);
        let enough = self.particles.chunk_by(|a, b| a.loss == b.loss).find(|equals| {
            for weight in equals.iter().map(|one| 1.0 / one.draw_density) {
                (sum, squares) = (sum + weight, squares + weight * weight);
            }
            sum * sum >= wanted * squares
        });
        enough.map_or(self.tolerance, |equals| equals[0].loss)
    }

    fn least_power(&self, wanted: f64) -> f64 {
        let is_enough = |tolerance: f64| effective_size(self.raw_weights(tolerance)) >= wanted;
        if is_enough(1.0) {
            return 1.0;
        }
        let [mut low, mut high] = [1.0, self.tolerance.min(f64::MAX)].map(log);
        if !is_enough(exp(high)) {
            return self.tolerance;
        }
        for _ in 0..24 {
            let middle = low.midpoint(high);
            *(if is_enough(exp(middle)) { &mut high } else { &mut low }) = middle;
        }
        exp(high).min(self.tolerance)
    }

    fn raw_weights(&self, tolerance: f64) -> impl Iterator<Item = f64> {
        self.particles.iter().map(move |one| {
            let fit = if self.has_likelihood {
                exp((self.particles[0].loss - one.loss) / tolerance)
            } else {
                f64::from(one.loss <= tolerance)
            };
            fit / one.draw_density
        })
    }

    fn weights(&self, tolerance: f64) -> Vec<f64> {
        let total: f64 = self.raw_weights(tolerance).sum();
        self.raw_weights(tolerance).map(|weight| weight / total).collect()
    }

    pub(super) fn effective_size(&self) -> f64 {
        effective_size(self.raw_weights(self.tolerance))
    }

    /// Each run that has weight, with that weight.
    pub(super) fn sample(&self) -> impl Iterator<Item = (u64, f64)> {
        self.particles.iter().map(|one| one.run).zip(self.weights(self.tolerance))
    }
}
