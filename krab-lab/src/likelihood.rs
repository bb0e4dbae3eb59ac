//! How data scatter around a model's values.

use std::fmt;
use std::str::FromStr;

use krab_core::{Error, Stream};
use krab_io::plugin::errors::{excerpt, input_error};
use libm::{exp, lgamma, log};
use rand::RngExt;
use rand_distr::{Gamma, Poisson, StandardNormal};

/// The least mean of a count. With a mean of 0, one stray case in the data would rule out the whole run.
const LEAST_MEAN: f64 = 0.01;

/// Fewer observations say nothing of the size of their noise.
const LEAST_TO_ESTIMATE: usize = 3;

/// The values that an unknown size of the noise may have, evenly in the logarithm: the least, the
/// greatest, and how many. A standard deviation is in units of the data's own scale.
const DEVIATIONS: (f64, f64, usize) = (1e-5, 10.0, 256);
const DISPERSIONS: (f64, f64, usize) = (0.1, 1e4, 48);

/// The distribution of each observation around the model's value, as `--likelihood` gives it.
///
/// A size of the noise that is `None` is estimated along with the parameters, for each metric.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "observation model")]
pub enum Likelihood {
    /// Normal, with this standard deviation.
    Normal(Option<f64>),
    /// Poisson, for counts whose variance is their mean.
    Poisson,
    /// Negative binomial with this dispersion k, for counts whose variance is mean + mean² / k.
    NegativeBinomial(Option<f64>),
}

/// Reads `normal`, `normal:SD`, `poisson`, `negbin` or `negbin:K`.
impl FromStr for Likelihood {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, size) =
            text.split_once(':').map_or((text, None), |(name, size)| (name, Some(size)));
        match (name.trim(), size.map(|size| size.trim().parse()).transpose()) {
            ("normal", Ok(size)) => Ok(Self::Normal(size)),
            ("poisson", Ok(None)) => Ok(Self::Poisson),
            ("negbin", Ok(size)) => Ok(Self::NegativeBinomial(size)),
            _ => Err(input_error(format!(
                "--likelihood cannot be `{}`; give `normal`, `normal:SD`, `poisson`, `negbin` or `negbin:K`",
                excerpt(text)
            ))),
        }
    }
}

impl fmt::Display for Likelihood {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())?;
        self.size().map_or(Ok(()), |size| write!(out, ":{size}"))
    }
}

impl Likelihood {
    fn name(self) -> &'static str {
        match self {
            Self::Normal(_) => "normal",
            Self::Poisson => "poisson",
            Self::NegativeBinomial(_) => "negbin",
        }
    }

    fn size(self) -> Option<f64> {
        match self {
            Self::Normal(size) | Self::NegativeBinomial(size) => size,
            Self::Poisson => None,
        }
    }

    pub(super) fn is_for_counts(self) -> bool {
        !matches!(self, Self::Normal(_))
    }

    /// The name of the size of the noise, if that is estimated.
    pub(super) fn unknown(self) -> Option<&'static str> {
        match self {
            Self::Normal(None) => Some("noise_sd"),
            Self::NegativeBinomial(None) => Some("dispersion"),
            _ => None,
        }
    }

    /// A random observation of the model's `value`. `estimate` is the size of the noise, if that is unknown.
    pub(super) fn observe(self, value: f64, estimate: Option<f64>, rng: &mut Stream) -> f64 {
        let (size, mean) = (self.size().or(estimate).unwrap_or(1.0), value.max(LEAST_MEAN));
        let mean = match self {
            Self::Normal(_) => return value + size * rng.sample::<f64, _>(StandardNormal),
            Self::Poisson => mean,
            Self::NegativeBinomial(_) => {
                Gamma::new(size, mean / size).map_or(mean, |gamma| rng.sample(gamma))
            }
        };
        Poisson::new(mean).map_or(mean.round(), |poisson| rng.sample(poisson))
    }
}

/// The likelihood of the observations of one metric.
pub(super) struct SeriesLikelihood {
    likelihood: Likelihood,
    observed: Vec<f64>,
    /// Each size that the noise may have, with the part of the log-likelihood that no run changes.
    sizes: Vec<(f64, f64)>,
}

impl SeriesLikelihood {
    /// `scale` is the usual size of the differences among the `observed` values of the metric `name`.
    pub(super) fn new(
        likelihood: Likelihood,
        name: &str,
        observed: Vec<f64>,
        scale: f64,
    ) -> Result<Self, Error> {
        let (family, count) = (likelihood.name(), observed.len());
        if likelihood.size().is_some_and(|size| !(size > 0.0 && size.is_finite())) {
            return Err(input_error(format!(
                "--likelihood cannot be `{likelihood}`; give a size above 0"
            )));
        }
        if likelihood.unknown().is_some() && count < LEAST_TO_ESTIMATE {
            let size = if likelihood.is_for_counts() { "K" } else { "SD" };
            return Err(input_error(format!(
                "the target has too few values of `{name}` to show their noise; state it, as `--likelihood {family}:{size}`"
            )));
        }
        let grid =
            |(least, most, count): (f64, f64, usize), unit: f64| {
                Vec::from_iter((0..count).map(|nth| {
                    unit * least * exp(log(most / least) * nth as f64 / (count - 1) as f64)
                }))
            };
        let sizes = match likelihood {
            Likelihood::Normal(None) => grid(DEVIATIONS, scale),
            Likelihood::NegativeBinomial(None) => grid(DISPERSIONS, 1.0),
            stated => vec![stated.size().unwrap_or(1.0)],
        };
        let constant = |size: f64| match likelihood {
            Likelihood::Normal(_) => {
                -(count as f64) * (log(size) + log(std::f64::consts::TAU) / 2.0)
            }
            Likelihood::Poisson => observed.iter().map(|y| -lgamma(y + 1.0)).sum(),
            Likelihood::NegativeBinomial(_) => observed
                .iter()
                .map(|y| lgamma(y + size) - lgamma(size) - lgamma(y + 1.0) + size * log(size))
                .sum(),
        };
        let sizes = sizes.into_iter().map(|size| (size, constant(size))).collect();
        Ok(Self { likelihood, observed, sizes })
    }

    /// The log-likelihood of the observations given the model's `values`, with an unknown size of the
    /// noise averaged out. Also gives the geometric mean of that size, given the same values.
    pub(super) fn evaluate(&self, values: &[f64]) -> (f64, f64) {
        let pairs = || self.observed.iter().zip(values);
        let counts = || pairs().map(|(&y, value)| (y, value.max(LEAST_MEAN)));
        let common: f64 = match self.likelihood {
            Likelihood::Normal(_) => pairs().map(|(y, value)| (y - value) * (y - value)).sum(),
            _ => counts().map(|(y, mean)| y * log(mean)).sum(),
        };
        let each = self.sizes.iter().map(|&(size, constant)| {
            constant
                + match self.likelihood {
                    Likelihood::Normal(_) => -common / (2.0 * size * size),
                    Likelihood::Poisson => common - counts().map(|(_, mean)| mean).sum::<f64>(),
                    Likelihood::NegativeBinomial(_) => {
                        common
                            - counts().map(|(y, mean)| (y + size) * log(size + mean)).sum::<f64>()
                    }
                }
        });
        let each = Vec::from_iter(each);
        let best = each.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let weights = || each.iter().map(|one| exp(one - best));
        let total: f64 = weights().sum();
        let log_size: f64 =
            weights().zip(&self.sizes).map(|(weight, (size, _))| weight * log(*size)).sum();
        (best + log(total / each.len() as f64), exp(log_size / total))
    }
}
