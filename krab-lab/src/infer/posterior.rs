//! A weighted sample of the posterior, its summary, and the signs that it cannot be trusted.

use krab_core::plugin::dates::Moment;

use super::prior::Prior;
use super::sampler::effective_size;
use crate::axis::Axis;

/// A lighter draw changes no digit of a summary, and is left out.
const LEAST_WEIGHT: f64 = 1e-9;

/// Below this effective sample size, the ends of an interval rest on one or two draws.
const LEAST_EFFECTIVE_SIZE: f64 = 30.0;

/// The posterior lies against an end of its range if its nearer quartile is at most this share as far
/// from that end as its farther one. A flat posterior has a third, and one that falls to 0 at the end over a half.
const NEAR_EDGE: f64 = 0.42;

/// A posterior whose median has less of the prior beyond it than this conflicts with the prior.
const FAR_TAIL: f64 = 0.005;

/// With fewer values, each end is itself much of a parameter's range.
const LEAST_VALUES_FOR_EDGES: u64 = 8;

/// The posterior of one parameter.
///
/// A date counts its days since the start of 1970. A flag, a choice or a text has one of these for
/// each value, named like `hunt=pairs`, whose `mean` is the probability of that value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Marginal {
    /// The parameter's name.
    pub name: String,
    /// Its median.
    pub median: f64,
    /// Its 5% and 95% quantiles.
    pub interval_90: [f64; 2],
    /// Its 2.5% and 97.5% quantiles.
    pub interval_95: [f64; 2],
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
    is_date: bool,
}

impl Marginal {
    /// The date that one of its numbers stands for, if the parameter is a date.
    pub fn date(&self, number: f64) -> Option<krab_core::Date> {
        Some(Moment::from_days(number.round()).filter(|_| self.is_date)?.date())
    }

    fn new(name: String, is_date: bool, values: Weighted) -> Self {
        let mean: f64 = values.0.iter().map(|(value, weight)| value * weight).sum();
        let variance: f64 =
            values.0.iter().map(|(value, weight)| (value - mean) * (value - mean) * weight).sum();
        let [interval_90, interval_95] =
            [0.05, 0.025].map(|tail| [values.quantile(tail), values.quantile(1.0 - tail)]);
        Self {
            name,
            median: values.quantile(0.5),
            interval_90,
            interval_95,
            mean,
            sd: variance.sqrt(),
            is_date,
        }
    }
}

/// Numbers, ascending, with weights that add up to 1.
pub(super) struct Weighted(pub(super) Vec<(f64, f64)>);

impl Weighted {
    /// The least number that has this `share` of the weight at or below it.
    pub(super) fn quantile(&self, share: f64) -> f64 {
        let mut sum = 0.0;
        let reached = self.0.iter().find(|(_, weight)| {
            sum += weight;
            sum >= share
        });
        reached.or(self.0.last()).expect("a posterior has a draw").0
    }
}

pub(super) struct Draw {
    pub(super) run: u64,
    /// Its place along each axis.
    pub(super) coordinates: Vec<f64>,
    pub(super) weight: f64,
}

pub(super) struct Posterior<'a> {
    pub(super) axes: &'a [Axis],
    pub(super) priors: &'a [Prior],
    /// In the order of the runs. There is at least one.
    pub(super) draws: Vec<Draw>,
}

impl<'a> Posterior<'a> {
    /// `None` without any `draws`.
    pub(super) fn new(
        axes: &'a [Axis],
        priors: &'a [Prior],
        draws: impl Iterator<Item = Draw>,
    ) -> Option<Self> {
        let mut draws = Vec::from_iter(draws.filter(|draw| draw.weight >= LEAST_WEIGHT));
        draws.sort_by_key(|draw| draw.run);
        let total: f64 = draws.iter().map(|draw| draw.weight).sum();
        draws.iter_mut().for_each(|draw| draw.weight /= total);
        (!draws.is_empty()).then_some(Self { axes, priors, draws })
    }

    pub(super) fn effective_size(&self) -> f64 {
        effective_size(self.draws.iter().map(|draw| draw.weight))
    }

    /// `number` of the coordinate of each draw along the axis with this `index`.
    pub(super) fn along(&self, index: usize, number: impl Fn(f64) -> f64) -> Weighted {
        let mut all = Vec::from_iter(
            self.draws.iter().map(|draw| (number(draw.coordinates[index]), draw.weight)),
        );
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        Weighted(all)
    }

    pub(super) fn marginals(&self) -> Vec<Marginal> {
        let mut all = Vec::new();
        for (index, axis @ Axis { factor, .. }) in self.axes.iter().enumerate() {
            if axis.is_ordered() {
                let values = self.along(index, |coordinate| {
                    factor.number(&axis.at(coordinate)).unwrap_or(f64::NAN)
                });
                all.push(Marginal::new(factor.name.to_owned(), factor.is_date(), values));
                continue;
            }
            all.extend(axis.listed().iter().map(|value| {
                let is_it = self.along(index, |coordinate| (axis.at(coordinate) == *value).into());
                Marginal::new(format!("{}={value}", factor.name), false, is_it)
            }));
        }
        all
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let size = self.effective_size();
        // A sample that was to keep just that size falls short by a rounding error.
        if size.round() < LEAST_EFFECTIVE_SIZE {
            return vec![format!(
                "the sample has collapsed to an effective size of {size:.1}, so its intervals cannot be trusted; raise --budget or --particles, or narrow the ranges to where runs have a loss"
            )];
        }
        (0..self.axes.len()).filter_map(|index| self.warning_for(index)).collect()
    }

    fn warning_for(&self, index: usize) -> Option<String> {
        let (axis, prior) = (&self.axes[index], self.priors[index]);
        if axis.ends().is_none() || axis.count().is_some_and(|count| count < LEAST_VALUES_FOR_EDGES)
        {
            return None;
        }
        let (name, coordinates) = (axis.factor.name, self.along(index, |coordinate| coordinate));
        let [least, lower, median, upper, most] =
            [0.05, 0.25, 0.5, 0.75, 0.95].map(|share| coordinates.quantile(share));
        // A prior that fades out towards an end is not cut off there.
        let is_cut_at = |end: f64| (prior.cdf((end - 0.001).abs()) - prior.cdf(end)).abs() > 1e-5;
        let is_near = [
            lower <= NEAR_EDGE * upper && is_cut_at(0.0),
            1.0 - upper <= NEAR_EDGE * (1.0 - lower) && is_cut_at(1.0),
        ];
        Some(match is_near {
            [true, true] => format!(
                "the posterior of `{name}` reaches both edges of its prior, so the data say little about it"
            ),
            [true, _] | [_, true] => {
                let end = axis.at(if is_near[0] { 0.0 } else { 1.0 });
                format!(
                    "the posterior of `{name}` lies against the edge of its prior at {end}; widen the range, unless no value beyond that is possible"
                )
            }
            _ if !prior.is_uniform()
                && !(FAR_TAIL..1.0 - FAR_TAIL).contains(&prior.cdf(median)) =>
            {
                format!(
                    "the posterior of `{name}` lies in the far tail of its prior; check the prior, or widen it"
                )
            }
            _ if axis.count().is_none() && axis.at(least) == axis.at(most) => format!(
                "the sample of `{name}` has collapsed to one value; narrow its range or, if the data are noisy, give --likelihood"
            ),
            _ => return None,
        })
    }
}
