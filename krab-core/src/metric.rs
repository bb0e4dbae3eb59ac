//! The numbers a model reports.

use std::any::TypeId;
use std::fmt;

/// The value of a metric. A metric's system may return any number, a `bool`, or an `Option` of one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Metric {
    /// A count or another whole number.
    Integer(i128),
    /// Any other finite number.
    Real(f64),
    /// No value: `None`, or a float that is not finite, such as the mean of nobody.
    Undefined,
}

impl Metric {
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

macro_rules! from_integers {
    ($($integer:ty),*) => {
        impl Metric {
            /// Whether a `T` never gives a fraction, so that a table knows its column's type at once.
            pub(crate) fn is_whole<T: 'static>() -> bool {
                [$(TypeId::of::<$integer>(), TypeId::of::<Option<$integer>>()),*]
                    .contains(&TypeId::of::<T>())
            }
        }
    $(
        impl From<$integer> for Metric {
            fn from(integer: $integer) -> Self {
                Self::Integer(integer as i128)
            }
        }
    )*};
}

from_integers!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl From<f64> for Metric {
    fn from(real: f64) -> Self {
        if real.is_finite() { Self::Real(real) } else { Self::Undefined }
    }
}

impl From<f32> for Metric {
    fn from(real: f32) -> Self {
        f64::from(real).into()
    }
}

impl<T: Into<Metric>> From<Option<T>> for Metric {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Undefined, T::into)
    }
}
