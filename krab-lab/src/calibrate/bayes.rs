//! Bayesian optimisation on a Gaussian process from egobox, with a fitted noise.
//!
//! Each point of a batch minimises the lower confidence bound, with its own weight on exploration.

use egobox_gp::correlation_models::Matern52Corr;
use egobox_gp::mean_models::ConstantMean;
use egobox_gp::{GaussianProcess, ParamTuning};
use krab_core::Stream;
use krab_core::plugin::random::below;
use linfa::Dataset;
use linfa::traits::Fit;
use ndarray::{Array1, Array2};
use rand::RngExt;

use super::space::{SearchSpace, Searcher, Trial, perturbed, ranked};

type Process = GaussianProcess<f64, ConstantMean, Matern52Corr>;

/// A fit's time grows with the cube of its points. Beyond this many, it gets the best points and an
/// even sample of the rest.
const MAX_FITTED: usize = 150;
const CANDIDATES: usize = 1000;
/// How many of the best points have candidates near them.
const ELITES: usize = 5;
/// The weight on exploration, in standard deviations, for the last point of a batch. The first
/// point has none.
const MAX_EXPLORATION: f64 = 4.0;

pub(super) struct Bayes<'a> {
    space: SearchSpace<'a>,
    batch: usize,
}

impl<'a> Bayes<'a> {
    pub(super) fn new(space: SearchSpace<'a>, batch: Option<usize>) -> Self {
        Self { space, batch: batch.unwrap_or(4) }
    }

    /// A row for each point. A choice gets a column for each of its values.
    fn features<'p>(&self, points: impl ExactSizeIterator<Item = &'p Vec<f64>>) -> Array2<f64> {
        let (count, mut cells) = (points.len(), Vec::new());
        for (axis, &coordinate) in
            points.flat_map(|coordinates| self.space.axes.iter().zip(coordinates))
        {
            match axis.count().filter(|_| !axis.is_ordered()) {
                Some(values) => cells.extend(
                    (0..values).map(|value| f64::from(axis.bin(coordinate) == Some(value))),
                ),
                None => cells.push(coordinate),
            }
        }
        Array2::from_shape_vec((count, cells.len() / count), cells).expect("all rows are as long")
    }

    fn fit(&self, ranked: &[&Trial]) -> Option<Process> {
        let (best, rest) = ranked.split_at(ranked.len().min(MAX_FITTED / 2));
        let fitted: Vec<_> = best
            .iter()
            .chain(rest.iter().step_by(rest.len().div_ceil(MAX_FITTED / 2).max(1)))
            .collect();
        let finite = &ranked[..ranked.partition_point(|one| one.loss.is_finite())];
        let (least, middle, worst) =
            (finite.first()?.loss, finite[finite.len() / 2].loss, finite.last()?.loss);
        // A few huge losses would flatten all the rest.
        let squashed =
            |loss: f64| libm::log(loss.min(worst) - least + (middle - least).max(1e-12) / 4.0);
        let losses = Array1::from_iter(fitted.iter().map(|one| squashed(one.loss)));
        let data = Dataset::new(self.features(fitted.iter().map(|one| &one.coordinates)), losses);
        let noise = ParamTuning::Optimized { init: 1e-2, bounds: (1e-6, 1.0) };
        // With exactly one more start, egobox would draw it from the operating system.
        let options = Process::params(ConstantMean::default(), Matern52Corr::default()).n_start(2);
        options.noise_ratio(noise).fit(&data).ok()
    }

    fn near_an_elite(&self, ranked: &[&Trial], rng: &mut Stream) -> Vec<f64> {
        let elite = &ranked[below(rng, ranked.len().min(ELITES))].coordinates;
        let size = libm::pow(10.0, rng.random_range(-2.5..-0.5));
        self.space.normalised(self.space.axes.iter().zip(elite).map(|(axis, &coordinate)| {
            let moves = axis.count().is_none() || rng.random_bool(0.5);
            if moves { perturbed(axis, coordinate, size, rng) } else { coordinate }
        }))
    }

    fn most_promising(
        &self,
        process: &Process,
        exploration: f64,
        mut candidates: Vec<Vec<f64>>,
    ) -> Option<Vec<f64>> {
        candidates.first()?;
        let (means, variances) = process.predict_valvar(&self.features(candidates.iter())).ok()?;
        let bound = |nth: &usize| means[*nth] - exploration * variances[*nth].max(0.0).sqrt();
        let best = (0..candidates.len()).min_by(|a, b| bound(a).total_cmp(&bound(b)))?;
        Some(candidates.swap_remove(best))
    }
}

impl Searcher for Bayes<'_> {
    fn propose(&mut self, trials: &[Trial]) -> Vec<Vec<f64>> {
        let (mut rng, ranked) = (self.space.rng(trials.len()), ranked(trials));
        let Some(process) = (ranked.len() > 2).then(|| self.fit(&ranked)).flatten() else {
            return self.space.latin_hypercube(self.batch.max(8 * self.space.axes.len()), &mut rng);
        };
        let mut batch = Vec::new();
        for nth in 0..self.batch {
            let is_new = |point: &Vec<f64>| {
                !batch.contains(point) && ranked.iter().all(|one| one.coordinates != *point)
            };
            // Every other point draws its candidates only from the whole space, so that the first
            // local minimum does not take the whole budget.
            let candidate = |_| match nth % 2 == 0 && rng.random_bool(0.7) {
                true => self.near_an_elite(&ranked, &mut rng),
                false => self.space.random_point(&mut rng),
            };
            let candidates = (0..CANDIDATES).map(candidate).filter(is_new).collect();
            let exploration = MAX_EXPLORATION * nth as f64 / (self.batch - 1) as f64;
            batch.push(
                self.most_promising(&process, exploration, candidates)
                    .unwrap_or_else(|| self.space.random_point(&mut rng)),
            );
        }
        batch
    }
}
