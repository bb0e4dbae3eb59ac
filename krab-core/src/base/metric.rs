//! The numbers a model reports.

use std::fmt;

use super::number::Number;

/// The value of a metric: a number that a model reports. A metric's function may return any
/// [`Number`]. A `Metric` can be compared with an `i64` or an `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Metric {
    /// A count or another whole number.
    Integer(i128),
    /// Any other finite number.
    Real(f64),
    /// No value: `None`, or a float that is not finite, such as the mean over no agents.
    Undefined,
}

impl Metric {
    pub(crate) fn of<N: Number>(number: N) -> Self {
        let value = match N::IS_WHOLE {
            true => number.rank().map(Self::Integer),
            false => number.to_f64().filter(|real| real.is_finite()).map(Self::Real),
        };
        value.unwrap_or(Self::Undefined)
    }

    /// The value as a float, if there is one.
    pub fn to_f64(self) -> Option<f64> {
        match self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Real(real) => Some(real),
            Self::Undefined => None,
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(out),
            Self::Real(real) => real.fmt(out),
            Self::Undefined => out.write_str("undefined"),
        }
    }
}

// Only `i64`: with a second integer type, the type of a literal in a model's comparison could no
// longer be inferred.
impl PartialEq<i64> for Metric {
    fn eq(&self, &integer: &i64) -> bool {
        *self == Self::Integer(integer.into()) || *self == Self::Real(integer as f64)
    }
}

impl PartialEq<f64> for Metric {
    fn eq(&self, &real: &f64) -> bool {
        self.to_f64() == Some(real)
    }
}
