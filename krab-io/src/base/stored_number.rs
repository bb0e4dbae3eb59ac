//! Numbers as stored files hold them.
//!
//! serde_json's own numbers serialize differently once any crate of a program turns on its feature
//! `arbitrary_precision`, so stored files do not use them.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

/// A finite number that is stored exactly.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredNumber {
    /// A whole number from 0 up.
    Natural(u64),
    /// A whole number below 0.
    Negative(i64),
    /// Any other number.
    Real(f64),
}

impl StoredNumber {
    /// `None` if it does not fit in 64 bits.
    pub fn whole(number: i128) -> Option<Self> {
        let natural = number.try_into().map(Self::Natural);
        natural.or_else(|_| number.try_into().map(Self::Negative)).ok()
    }

    /// `None` if it is not finite.
    pub fn real(number: f64) -> Option<Self> {
        number.is_finite().then_some(Self::Real(number))
    }

    /// `None` unless it was stored as a whole number.
    pub fn to_i128(self) -> Option<i128> {
        match self {
            Self::Natural(number) => Some(number.into()),
            Self::Negative(number) => Some(number.into()),
            Self::Real(_) => None,
        }
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Natural(number) => number as f64,
            Self::Negative(number) => number as f64,
            Self::Real(number) => number,
        }
    }
}

/// A parameter's value, which serializes its numbers as [`StoredNumber`]s.
struct StoredParam<'a>(&'a Value);

impl Serialize for StoredParam<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => out.collect_seq(items.iter().map(StoredParam)),
            Value::Number(number) => {
                let whole = number.as_i128().and_then(StoredNumber::whole);
                whole.or_else(|| StoredNumber::real(number.as_f64()?)).serialize(out)
            }
            other => other.serialize(out),
        }
    }
}

/// Serializes parameters with their numbers as [`StoredNumber`]s.
pub(crate) fn serialize_params<S: Serializer>(
    params: &Map<String, Value>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_map(params.iter().map(|(name, value)| (name, StoredParam(value))))
}
