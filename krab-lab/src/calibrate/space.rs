//! The unit cube that all methods search, and random search in it.

use krab_core::Stream;
use krab_core::plugin::random::stream;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::axis::Axis;
use crate::statistics::shuffled;

/// Random search waits for no result, so its batches only need to keep the cores busy.
const RANDOM_BATCH: u64 = 4096;

/// A point of the cube that has been tried. If one of its runs failed, its loss is infinite.
pub(super) struct Trial {
    pub(super) coordinates: Vec<f64>,
    pub(super) loss: f64,
}

/// A search method. Its proposals must not depend on the budget, so that a larger budget continues
/// the search of a smaller one.
pub(super) trait Searcher: Send {
    /// The next batch of points. `trials` holds all points proposed so far, with their losses.
    fn propose(&mut self, trials: &[Trial]) -> Vec<Vec<f64>>;
}

/// The unit cube, with a dimension for each axis. As a [`Searcher`], it is random search.
#[derive(Clone, Copy)]
pub(super) struct SearchSpace<'a> {
    pub(super) axes: &'a [Axis],
    pub(super) seed: u64,
}

impl SearchSpace<'_> {
    /// The random stream of the batch that follows this many `earlier` points.
    pub(super) fn rng(&self, earlier: usize) -> Stream {
        stream(self.seed, "search", earlier as u64)
    }

    /// Reflects a point into the cube. On a discrete axis it moves the point to the centre of its
    /// bin, so that points with the same values are equal.
    pub(super) fn normalised(&self, point: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let coordinate = |(axis, unbounded): (&Axis, f64)| {
            let coordinate = 1.0 - (1.0 - unbounded.rem_euclid(2.0)).abs();
            axis.bin(coordinate)
                .zip(axis.count())
                .map_or(coordinate, |(bin, count)| (bin as f64 + 0.5) / count as f64)
        };
        self.axes.iter().zip(point).map(coordinate).collect()
    }

    pub(super) fn random_point(&self, rng: &mut Stream) -> Vec<f64> {
        self.normalised(std::iter::repeat_with(|| rng.random()))
    }

    /// `count` points that form a Latin hypercube.
    pub(super) fn latin_hypercube(&self, count: usize, rng: &mut Stream) -> Vec<Vec<f64>> {
        let strata: Vec<_> = self.axes.iter().map(|_| shuffled(count, rng)).collect();
        let mut point = |nth: usize| {
            self.normalised(
                strata
                    .iter()
                    .map(|strata| (f64::from(strata[nth]) + rng.random::<f64>()) / count as f64),
            )
        };
        (0..count).map(&mut point).collect()
    }
}

/// `coordinate` after a random step of about `size` along `axis`. Choices have no order, so a
/// choice is drawn anew.
pub(super) fn perturbed(axis: &Axis, coordinate: f64, size: f64, rng: &mut Stream) -> f64 {
    let size = axis.count().map_or(size, |count| size.max(0.5 / count as f64));
    if axis.is_ordered() {
        coordinate + size * rng.sample::<f64, _>(StandardNormal)
    } else {
        rng.random()
    }
}

/// The distinct points, from the best on.
pub(super) fn ranked(trials: &[Trial]) -> Vec<&Trial> {
    let mut all: Vec<_> = trials.iter().collect();
    all.sort_by(|a, b| {
        a.loss
            .total_cmp(&b.loss)
            .then(a.coordinates.partial_cmp(&b.coordinates).expect("coordinates are numbers"))
    });
    all.dedup_by(|a, b| a.coordinates == b.coordinates);
    all
}

impl Searcher for SearchSpace<'_> {
    fn propose(&mut self, trials: &[Trial]) -> Vec<Vec<f64>> {
        let mut rng = self.rng(trials.len());
        (0..RANDOM_BATCH).map(|_| self.random_point(&mut rng)).collect()
    }
}
