//! The values a parameter can hold, and how they are read from text.

use std::fmt;
use std::ops::Bound;
use std::ops::Bound::{Excluded, Included, Unbounded};

use super::param::limit;

/// From 2^53 up, a float no longer stands for one integer.
const MAX_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ParamValue {
    /// `true` or `false`.
    Flag(bool),
    /// A whole number.
    Integer(i128),
    /// Any number.
    Real(f64),
    /// The name of a variant.
    Choice(&'static str),
    /// Several values of one shape.
    List(Vec<ParamValue>),
}

/// Prints as `--set` reads it.
impl fmt::Display for ParamValue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(out, "{flag}"),
            Self::Integer(integer) => write!(out, "{integer}"),
            Self::Real(real) => write!(out, "{real:?}"),
            Self::Choice(name) => out.write_str(name),
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(Self::to_string).collect();
                write!(out, "[{}]", items.join(","))
            }
        }
    }
}

/// The sort of value a parameter holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ParamShape {
    /// `true` or `false`.
    Flag,
    /// A whole number between these limits of its type, inclusive.
    Integer(i128, i128),
    /// A finite number.
    Real,
    /// One of these names.
    Choice(&'static [&'static str]),
    /// Any number of values of this shape.
    List(Box<ParamShape>),
}

impl ParamShape {
    /// Reads a value of this shape. A whole number may be written `1e3`, `3.0` or `1_000`.
    pub fn parse(&self, text: &str) -> Option<ParamValue> {
        let text = text.trim();
        let number = text.replace('_', "");
        match self {
            Self::Flag => text.to_lowercase().parse().ok().map(ParamValue::Flag),
            Self::Integer(least, most) => {
                let whole = |real: &f64| real.fract() == 0.0 && real.abs() < MAX_EXACT;
                let via_real = || number.parse().ok().filter(whole).map(|real| real as i128);
                let integer = number.parse().ok().or_else(via_real)?;
                (*least..=*most).contains(&integer).then_some(ParamValue::Integer(integer))
            }
            Self::Real => number.parse().ok().map(ParamValue::Real),
            Self::Choice(names) => {
                let bare = text.trim_matches(['"', '\'']);
                let name = names.iter().find(|name| name.eq_ignore_ascii_case(bare))?;
                Some(ParamValue::Choice(name))
            }
            Self::List(shape) => {
                let bracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
                let items = split_list(bracketed.unwrap_or(text));
                items.map(|item| shape.parse(item)).collect::<Option<_>>().map(ParamValue::List)
            }
        }
    }

    /// For a message about a refused `text`: the limit that it breaks, if its range does not show that.
    #[doc(hidden)]
    pub fn hidden_limit(&self, text: &str) -> String {
        let number = text.trim().replace('_', "").parse::<f64>();
        match (self, number) {
            (Self::List(shape), _) => {
                let mut limits = split_list(text.trim_matches(['[', ']', ' ']))
                    .map(|item| shape.hidden_limit(item));
                limits.find(|limit| !limit.is_empty()).unwrap_or_default()
            }
            (&Self::Integer(least, most), Ok(number)) if number.abs() >= MAX_EXACT => {
                match (least as f64..most as f64).contains(&number) {
                    true if self.parse(text).is_none() => {
                        ", written in plain digits above 9e15".to_owned()
                    }
                    false if most > 1 << 32 && self.parse(text).is_none() => {
                        format!("; its type holds {least} to {most}")
                    }
                    _ => String::new(),
                }
            }
            (Self::Real, Ok(number)) if !number.is_finite() => ", and finite".to_owned(),
            _ => String::new(),
        }
    }

    pub(crate) fn describe(&self, range: (Bound<f64>, Bound<f64>)) -> String {
        match self {
            Self::Flag => "true or false".to_owned(),
            Self::Integer(least, most) => {
                // The limits of a 64-bit type would only be noise.
                let or_limit = |end, limit: i128| match end {
                    Unbounded if limit.abs() <= 1 << 32 => Included(limit as f64),
                    end => end,
                };
                let range = (or_limit(range.0, *least), or_limit(range.1, *most));
                format!("a whole number{}", describe_range(range))
            }
            Self::Real => format!("a number{}", describe_range(range)),
            Self::Choice(names) => format!("one of {}", names.join(", ")),
            Self::List(shape) => format!("a list with commas, each item {}", shape.describe(range)),
        }
    }
}

/// Splits at the commas that are outside brackets.
pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.trim().split_terminator(move |character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == ',' && depth == 0
    })
}

fn describe_range(range: (Bound<f64>, Bound<f64>)) -> String {
    match range {
        (Unbounded, Unbounded) => String::new(),
        (Unbounded, Included(most)) => format!(" up to {most}"),
        (Unbounded, Excluded(end)) => format!(" below {end}"),
        (Included(least) | Excluded(least), Unbounded) => format!(" from {least} up"),
        (Included(least) | Excluded(least), Included(most)) => format!(" from {least} to {most}"),
        (Included(least) | Excluded(least), Excluded(end)) => {
            format!(" from {least} to below {end}")
        }
    }
}

/// A type that a parameter can have.
#[diagnostic::on_unimplemented(
    message = "a parameter cannot be a `{Self}`",
    note = "use a number, a bool, an enum with `#[derive(Choice)]`, or a Vec of one of these"
)]
pub trait ParamType: Sized + 'static {
    /// The sort of value it holds.
    fn shape() -> ParamShape;
    /// This value, with its type erased.
    fn to_value(&self) -> ParamValue;
    /// `None` if the value has another shape or does not fit.
    fn from_value(value: &ParamValue) -> Option<Self>;
}

impl ParamType for bool {
    fn shape() -> ParamShape {
        ParamShape::Flag
    }

    fn to_value(&self) -> ParamValue {
        ParamValue::Flag(*self)
    }

    fn from_value(value: &ParamValue) -> Option<Self> {
        if let ParamValue::Flag(flag) = value { Some(*flag) } else { None }
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl ParamType for $integer {
            fn shape() -> ParamShape {
                ParamShape::Integer(Self::MIN as i128, Self::MAX as i128)
            }

            fn to_value(&self) -> ParamValue {
                ParamValue::Integer(*self as i128)
            }

            fn from_value(value: &ParamValue) -> Option<Self> {
                if let ParamValue::Integer(n) = value { Self::try_from(*n).ok() } else { None }
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl ParamType for $float {
            fn shape() -> ParamShape {
                ParamShape::Real
            }

            // By way of text, so that 0.7f32 stays 0.7.
            fn to_value(&self) -> ParamValue {
                ParamValue::Real(limit(self))
            }

            fn from_value(value: &ParamValue) -> Option<Self> {
                let ParamValue::Real(real) = value else { return None };
                real.to_string().parse().ok().filter(|float: &Self| float.is_finite())
            }
        }
    )*};
}

floats!(f32, f64);

impl<T: ParamType> ParamType for Vec<T> {
    fn shape() -> ParamShape {
        ParamShape::List(Box::new(T::shape()))
    }

    fn to_value(&self) -> ParamValue {
        ParamValue::List(self.iter().map(T::to_value).collect())
    }

    fn from_value(value: &ParamValue) -> Option<Self> {
        let ParamValue::List(items) = value else { return None };
        items.iter().map(T::from_value).collect()
    }
}
