//! Means and their confidence intervals, and random permutations.

use krab_core::Stream;
use krab_core::plugin::random::below;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The share that lies beyond each end of an interval of 95%.
const TAIL: f64 = 0.025;
const RESAMPLES: usize = 1000;

/// A number with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

pub(super) fn mean(values: &[f64]) -> Option<f64> {
    // Sums the differences from the first value, so that the mean of equal values is exact.
    let first = values.first()?;
    Some(first + values.iter().map(|value| value - first).sum::<f64>() / values.len() as f64)
}

/// The sample standard deviation.
pub(super) fn standard_deviation(values: &[f64]) -> Option<f64> {
    let mean = mean(values).filter(|_| values.len() > 1)?;
    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    Some((squares / (values.len() - 1) as f64).sqrt())
}

/// Student's interval for the mean.
pub(super) fn interval_of_mean(values: &[f64]) -> Option<[f64; 2]> {
    let (mean, deviation, count) =
        (mean(values)?, standard_deviation(values)?, values.len() as f64);
    let quantile = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(1.0 - TAIL);
    let reach = quantile * deviation / count.sqrt();
    Some([mean - reach, mean + reach])
}

/// Applies `statistics` to the column means of `rows`. Each result gets a percentile interval from
/// resampled rows, or is `None` if it is not finite.
pub(super) fn bootstrap(
    rows: &[Vec<f64>],
    rng: &mut Stream,
    statistics: impl Fn(&[f64]) -> Vec<f64>,
) -> Vec<Option<Estimate>> {
    let of = |pick: &mut dyn FnMut(usize) -> usize| {
        let mut sums = vec![0.0; rows[0].len()];
        for nth in 0..rows.len() {
            sums.iter_mut().zip(&rows[pick(nth)]).for_each(|(sum, term)| *sum += term);
        }
        sums.iter_mut().for_each(|sum| *sum /= rows.len() as f64);
        statistics(&sums)
    };
    let resampled: Vec<_> = (0..RESAMPLES).map(|_| of(&mut |_| below(rng, rows.len()))).collect();
    let estimates = of(&mut |nth| nth).into_iter().enumerate().map(|(index, value)| {
        let mut all: Vec<_> =
            resampled.iter().map(|one| one[index]).filter(|one| one.is_finite()).collect();
        all.sort_by(f64::total_cmp);
        let beyond = (TAIL * all.len() as f64) as usize;
        let (&low, &high) = (all.get(beyond)?, all.iter().nth_back(beyond)?);
        value.is_finite().then_some(Estimate { value, low, high })
    });
    estimates.collect()
}

/// The numbers below `count`, in a random order.
pub(super) fn shuffled(count: usize, rng: &mut Stream) -> Vec<u32> {
    let mut all: Vec<_> = (0..count as u32).collect();
    (1..count).for_each(|last| all.swap(last, below(rng, last + 1)));
    all
}

/// The `nth` of a sequence from 0 to below 1, any start of which is spread evenly. Unlike taking every
/// nth item, it cannot fall in step with a pattern in the items.
pub(super) fn golden_share(nth: u64) -> f64 {
    (nth as f64 * 0.618_033_988_749_895).fract()
}
