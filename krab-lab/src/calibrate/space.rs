//! The unit cube that all methods search, and random search in it.

use krab_core::Stream;
use krab_core::plugin::random::stream;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::axis::Axis;
use crate::statistics::shuffled;

/// Random search waits for no result, so its batches only need to keep the cores busy.
const RANDOM_BATCH: u64 = 4096;

/// A point of the cube. One whose runs failed has an infinite loss.
pub(super) struct Tried {
    pub(super) shares: Vec<f64>,
    pub(super) loss: f64,
}

/// What it proposes must not depend on the budget, so that a larger one goes on from a smaller.
pub(super) trait Searcher: Send {
    /// The next batch, after all that it has proposed has been tried.
    fn propose(&mut self, tried: &[Tried]) -> Vec<Vec<f64>>;
}

#[derive(Clone, Copy)]
pub(super) struct Space<'a> {
    pub(super) axes: &'a [Axis],
    pub(super) seed: u64,
}

impl Space<'_> {
    /// The stream of the point, or the batch, that comes after `earlier` ones.
    pub(super) fn rng(&self, earlier: usize) -> Stream {
        stream(self.seed, "search", earlier as u64)
    }

    /// Mirrors a point into the cube, and gives those that mean the same values one place.
    pub(super) fn settled(&self, point: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let share = |(axis, anywhere): (&Axis, f64)| {
            let share = 1.0 - (1.0 - anywhere.rem_euclid(2.0)).abs();
            axis.bin(share)
                .zip(axis.count())
                .map_or(share, |(bin, count)| (bin as f64 + 0.5) / count as f64)
        };
        self.axes.iter().zip(point).map(share).collect()
    }

    pub(super) fn anywhere(&self, rng: &mut Stream) -> Vec<f64> {
        self.settled(std::iter::repeat_with(|| rng.random()))
    }

    /// A Latin hypercube.
    pub(super) fn spread(&self, count: usize, rng: &mut Stream) -> Vec<Vec<f64>> {
        let parts: Vec<_> = self.axes.iter().map(|_| shuffled(count, rng)).collect();
        let mut point = |nth: usize| {
            self.settled(
                parts
                    .iter()
                    .map(|parts| (f64::from(parts[nth]) + rng.random::<f64>()) / count as f64),
            )
        };
        (0..count).map(&mut point).collect()
    }
}

/// A `share` along `axis` after a step of about `size`. A choice has no near and far.
pub(super) fn nudged(axis: &Axis, share: f64, size: f64, rng: &mut Stream) -> f64 {
    let size = axis.count().map_or(size, |count| size.max(0.5 / count as f64));
    if axis.factor.is_number() {
        share + size * rng.sample::<f64, _>(StandardNormal)
    } else {
        rng.random()
    }
}

/// The distinct points, from the best on.
pub(super) fn ranked(tried: &[Tried]) -> Vec<&Tried> {
    let mut all: Vec<_> = tried.iter().collect();
    all.sort_by(|a, b| {
        a.loss.total_cmp(&b.loss).then(a.shares.partial_cmp(&b.shares).expect("shares are numbers"))
    });
    all.dedup_by(|a, b| a.shares == b.shares);
    all
}

impl Searcher for Space<'_> {
    fn propose(&mut self, tried: &[Tried]) -> Vec<Vec<f64>> {
        let mut rng = self.rng(tried.len());
        (0..RANDOM_BATCH).map(|_| self.anywhere(&mut rng)).collect()
    }
}
