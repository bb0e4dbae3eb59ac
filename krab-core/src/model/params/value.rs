//! The values a parameter can hold, and how they are read from text.

use std::fmt;
use std::ops::Bound;
use std::ops::Bound::{Excluded, Included, Unbounded};

use super::list::{list_item, split_list, unquoted};
use crate::base::Date;

/// From 2^53 up, a float no longer stands for one integer.
const MAX_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// How an optional parameter without a value is written.
const NONE: &str = "none";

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
    /// Any text.
    Text(String),
    /// A date.
    Date(Date),
    /// The path of an input file.
    File(String),
    /// No date, or no file.
    None,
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
            Self::Text(text) | Self::File(text) => out.write_str(text),
            Self::Date(date) => date.fmt(out),
            Self::None => out.write_str(NONE),
            Self::List(items) => {
                let item = |item: &Self| match item {
                    Self::Text(text) | Self::File(text) => list_item(text),
                    other => other.to_string(),
                };
                let items: Vec<_> = items.iter().map(item).collect();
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
    /// Any text.
    Text,
    /// A date.
    Date,
    /// The path of an input file.
    File,
    /// A value of this shape, or `none`.
    Optional(Box<ParamShape>),
    /// Any number of values of this shape.
    List(Box<ParamShape>),
}

impl ParamShape {
    /// Reads a value of this shape. A whole number may be written `1e3`, `3.0` or `1_000`.
    pub fn parse(&self, untrimmed: &str) -> Option<ParamValue> {
        let text = untrimmed.trim();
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
            Self::Text => Some(ParamValue::Text(untrimmed.to_owned())),
            Self::Date => text.parse().ok().map(ParamValue::Date),
            Self::File => Some(ParamValue::File(text.to_owned())),
            Self::Optional(_) if text.is_empty() || text.eq_ignore_ascii_case(NONE) => {
                Some(ParamValue::None)
            }
            Self::Optional(shape) => shape.parse(text),
            Self::List(shape) => {
                let bracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
                let items = split_list(bracketed.unwrap_or(text));
                items
                    .map(|item| shape.parse(&shape.item_text(item)))
                    .collect::<Option<_>>()
                    .map(ParamValue::List)
            }
        }
    }

    /// The text of an item that [`split_list`] has given, for [`parse`](Self::parse).
    pub fn item_text(&self, item: &str) -> String {
        match self.without_option() {
            Self::Text | Self::File | Self::Date => unquoted(item.trim()),
            _ => item.to_owned(),
        }
    }

    /// The shape that it has if it has a value.
    pub fn without_option(&self) -> &Self {
        if let Self::Optional(shape) = self { shape } else { self }
    }

    /// Why `text` is refused, if a date in it is at fault.
    pub(super) fn date_fault(&self, text: &str) -> Option<String> {
        match self.without_option() {
            Self::Date if self.parse(text).is_none() => {
                text.parse::<Date>().err().map(|error| error.to_string())
            }
            Self::List(shape) => split_list(text.trim_matches(['[', ']', ' ']))
                .find_map(|item| shape.date_fault(&shape.item_text(item))),
            _ => None,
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
            Self::Text => "any text".to_owned(),
            Self::Date => "a date such as 2026-03-04".to_owned(),
            Self::File => "the path of a file".to_owned(),
            Self::Optional(shape) => format!("{}, or {NONE}", shape.describe(range)),
            Self::List(shape) => format!("a list with commas, each item {}", shape.describe(range)),
        }
    }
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

/// Converts a bound of a declared range to `f64` by way of its decimal text, so that `0.7f32`
/// becomes `0.7`.
pub fn limit(end: impl std::fmt::Display) -> f64 {
    end.to_string().parse().expect("the ends of a parameter's range are numbers")
}
