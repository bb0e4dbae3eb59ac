//! The prior of one parameter, as a distribution over the coordinate of its axis.

use krab_core::Error;
use krab_io::plugin::errors::{excerpt, input_error};
use statrs::function::gamma::gamma_lr;

use crate::axis::Axis;

/// A range that holds less of its prior than this is likely a mistake, and too little to compute with.
const LEAST_SHARE_IN_RANGE: f64 = 1e-6;

#[derive(Clone, Copy)]
enum Family {
    Normal,
    Gamma,
}

/// A distribution that is cut to the `ends` of a range.
#[derive(Clone, Copy)]
struct Truncated {
    family: Family,
    mean: f64,
    deviation: f64,
    ends: [f64; 2],
}

/// Without a distribution, it is uniform over the coordinate, and so log-uniform on a logarithmic axis.
#[derive(Clone, Copy)]
pub(super) struct Prior(Option<Truncated>);

/// The distribution function of the standard normal distribution.
pub(super) fn normal_cdf(z: f64) -> f64 {
    libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0
}

impl Truncated {
    fn parse(text: &str, axis: &Axis) -> Result<Self, &'static str> {
        let form = "give `normal:MEAN:SD` or `gamma:MEAN:SD`";
        let [family, mean, deviation] = Vec::from_iter(text.split(':').map(str::trim))[..] else {
            return Err(form);
        };
        let ends = axis
            .ends()
            .filter(|_| !axis.is_log())
            .ok_or("give the parameter a plain range, as `--vary NAME=FROM:TO`")?;
        let mean = axis.factor.number(mean).filter(|mean| mean.is_finite()).ok_or(form)?;
        let deviation = deviation.parse().ok().filter(|&size: &f64| size > 0.0 && size.is_finite());
        let deviation = deviation.ok_or("give a standard deviation above 0")?;
        let family = match family {
            "normal" => Family::Normal,
            "gamma" if mean > 0.0 && (1e-3..1e3).contains(&(mean / deviation)) => Family::Gamma,
            "gamma" => {
                return Err(
                    "give a mean above 0, and within a factor of 1,000 of the standard deviation",
                );
            }
            _ => return Err(form),
        };
        let prior = Self { family, mean, deviation, ends };
        match (prior.uncut_cdf(1.0) - prior.uncut_cdf(0.0)).abs() < LEAST_SHARE_IN_RANGE {
            true => Err("almost none of it lies in the range of --vary; change one of them"),
            false => Ok(prior),
        }
    }

    fn uncut_cdf(self, coordinate: f64) -> f64 {
        let Self { mean, deviation, ends: [from, to], .. } = self;
        let value = from + (to - from) * coordinate;
        let (shape, scaled) =
            ((mean / deviation) * (mean / deviation), value / deviation * (mean / deviation));
        match self.family {
            Family::Normal => normal_cdf((value - mean) / deviation),
            Family::Gamma if scaled > 0.0 => gamma_lr(shape, scaled.min(f64::MAX)),
            Family::Gamma => 0.0,
        }
    }
}

impl Prior {
    /// One for each of `axes`, from what `--prior` was `given`.
    pub(super) fn all(axes: &[Axis], given: &[(String, String)]) -> Result<Vec<Self>, Error> {
        let mut all = vec![Self(None); axes.len()];
        for (name, text) in given {
            let refuse = |cause: &str| {
                input_error(format!("`--prior {}={}`: {cause}", excerpt(name), excerpt(text)))
            };
            let index = axes.iter().position(|axis| axis.factor.name == name);
            let index = index.ok_or_else(|| {
                refuse("that is not varied; give it a range too, as `--vary NAME=FROM:TO`")
            })?;
            if all[index].0.replace(Truncated::parse(text, &axes[index]).map_err(refuse)?).is_some()
            {
                return Err(refuse("the parameter has two priors; keep one"));
            }
        }
        Ok(all)
    }

    pub(super) fn is_uniform(self) -> bool {
        self.0.is_none()
    }

    /// The share of the prior that lies below `coordinate`.
    pub(super) fn cdf(self, coordinate: f64) -> f64 {
        let Some(prior) = self.0 else { return coordinate };
        let [least, here, most] =
            [0.0, coordinate, 1.0].map(|coordinate| prior.uncut_cdf(coordinate));
        (here - least) / (most - least)
    }

    /// The coordinate that has this `share` of the prior below it.
    pub(super) fn quantile(self, share: f64) -> f64 {
        if self.is_uniform() {
            return share;
        }
        let [mut low, mut high] = [0.0f64, 1.0];
        for _ in 0..40 {
            let middle = low.midpoint(high);
            *(if self.cdf(middle) < share { &mut low } else { &mut high }) = middle;
        }
        low.midpoint(high)
    }
}
