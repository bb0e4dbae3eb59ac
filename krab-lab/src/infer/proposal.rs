//! The distribution that one generation draws its points from.
//!
//! A point is given by its *normal scores*: for each parameter, the standard normal number that has
//! the same share of its distribution below it as the value has of the prior. Every prior is then the
//! standard normal distribution, and no draw can fall outside a range.

use krab_core::Stream;
use krab_core::plugin::random::below;
use libm::{exp, log};
use rand::RngExt;
use rand_distr::StandardNormal;

/// The share of the draws that come from the prior. It bounds the weights, and keeps looking elsewhere.
const PRIOR_SHARE: f64 = 0.1;

/// Added to each variance, so that a sample on a line or a point still has a density.
const LEAST_VARIANCE: f64 = 1e-14;

/// A mixture of the prior and of normal kernels around some earlier points.
pub(super) struct Proposal {
    /// The run of each kernel's centre, and the centre in units of the kernel. Without any, it is the prior.
    centres: Vec<(u64, Vec<f64>)>,
    /// The lower triangle of the Cholesky factor of a kernel's covariance.
    factor: Vec<Vec<f64>>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The covariance of a kernel, over that of the sample. Wide kernels fill the tails, but the share of
/// their draws that land near the posterior falls steeply with the number of parameters.
fn kernel_scale(dimensions: usize) -> f64 {
    (2.0 / dimensions as f64).max(0.4)
}

impl Proposal {
    pub(super) fn prior() -> Self {
        Self { centres: Vec::new(), factor: Vec::new() }
    }

    /// The `weighted` points give the shape of the kernels. Their weights add up to 1.
    pub(super) fn around(centres: &[(u64, &[f64])], weighted: &[(&[f64], f64)]) -> Self {
        let dimensions = weighted[0].0.len();
        let average = |term: &dyn Fn(&[f64]) -> f64| {
            weighted.iter().map(|(point, weight)| weight * term(point)).sum::<f64>()
        };
        let mean = Vec::from_iter((0..dimensions).map(|row| average(&|point| point[row])));
        let mut factor: Vec<Vec<f64>> = Vec::new();
        for row in 0..dimensions {
            let covariance = |column: usize| {
                kernel_scale(dimensions)
                    * average(&|point| (point[row] - mean[row]) * (point[column] - mean[column]))
            };
            let mut own = Vec::new();
            for (column, above) in factor.iter().enumerate() {
                own.push((covariance(column) - dot(&own, above)) / above[column]);
            }
            own.push(((covariance(row) - dot(&own, &own)).max(0.0) + LEAST_VARIANCE).sqrt());
            factor.push(own);
        }
        let mut proposal = Self { centres: Vec::new(), factor };
        proposal.centres =
            centres.iter().map(|&(run, centre)| (run, proposal.in_kernel_units(centre))).collect();
        proposal
    }

    fn in_kernel_units(&self, point: &[f64]) -> Vec<f64> {
        let mut scaled = Vec::new();
        for (index, row) in self.factor.iter().enumerate() {
            scaled.push((point[index] - dot(&scaled, row)) / row[index]);
        }
        scaled
    }

    pub(super) fn draw(&self, dimensions: usize, rng: &mut Stream) -> Vec<f64> {
        let noise = Vec::from_iter((0..dimensions).map(|_| rng.sample::<f64, _>(StandardNormal)));
        if self.centres.is_empty() || rng.random_bool(PRIOR_SHARE) {
            return noise;
        }
        let centre = &self.centres[below(rng, self.centres.len())].1;
        self.factor.iter().map(|row| dot(row, centre) + dot(row, &noise)).collect()
    }

    /// Its density at the point of `run`, over the prior's.
    ///
    /// Kernels around that very point are left out. They would lower the weights of lone points in the
    /// tails, and so make the posterior too narrow.
    pub(super) fn density_over_prior(&self, run: u64, point: &[f64]) -> f64 {
        let others = self.centres.iter().filter(|centre| centre.0 != run);
        let count = others.clone().count();
        if count == 0 {
            return 1.0;
        }
        let scaled = self.in_kernel_units(point);
        let log_determinant: f64 =
            self.factor.iter().enumerate().map(|(index, row)| log(row[index])).sum();
        let offset = dot(point, point) / 2.0 - log_determinant;
        let kernels = others.map(|(_, centre)| {
            let square: f64 = centre.iter().zip(&scaled).map(|(a, b)| (a - b) * (a - b)).sum();
            exp(offset - square / 2.0)
        });
        PRIOR_SHARE + (1.0 - PRIOR_SHARE) * kernels.sum::<f64>() / count as f64
    }
}
