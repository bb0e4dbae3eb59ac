//! The Rust types that a parameter can have.

use std::ops::Bound::Unbounded;
use std::path::PathBuf;

use super::value::{ParamShape, ParamValue, limit};
use crate::base::Date;

/// A type that a parameter can have.
#[diagnostic::on_unimplemented(
    message = "a parameter cannot be a `{Self}`",
    note = "use a number, a bool, a String, a Date, a PathBuf, an enum with `#[derive(Choice)]`, a Vec of one of these, or an Option of a Date or a PathBuf"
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

impl ParamType for String {
    fn shape() -> ParamShape {
        ParamShape::Text
    }

    fn to_value(&self) -> ParamValue {
        ParamValue::Text(self.clone())
    }

    fn from_value(value: &ParamValue) -> Option<Self> {
        if let ParamValue::Text(text) = value { Some(text.clone()) } else { None }
    }
}

impl ParamType for Date {
    fn shape() -> ParamShape {
        ParamShape::Date
    }

    fn to_value(&self) -> ParamValue {
        ParamValue::Date(*self)
    }

    fn from_value(value: &ParamValue) -> Option<Self> {
        if let ParamValue::Date(date) = value { Some(*date) } else { None }
    }
}

impl ParamType for PathBuf {
    fn shape() -> ParamShape {
        ParamShape::File
    }

    fn to_value(&self) -> ParamValue {
        ParamValue::File(self.display().to_string())
    }

    fn from_value(value: &ParamValue) -> Option<Self> {
        if let ParamValue::File(path) = value { Some(path.into()) } else { None }
    }
}

// Not for every type, as `none` may be a text or a choice.
macro_rules! optionals {
    ($($inner:ty),*) => {$(
        impl ParamType for Option<$inner> {
            fn shape() -> ParamShape {
                ParamShape::Optional(Box::new(<$inner>::shape()))
            }

            fn to_value(&self) -> ParamValue {
                self.as_ref().map_or(ParamValue::None, ParamType::to_value)
            }

            fn from_value(value: &ParamValue) -> Option<Self> {
                if *value == ParamValue::None { Some(None) } else { <$inner>::from_value(value).map(Some) }
            }
        }
    )*};
}

optionals!(Date, PathBuf);

/// The default of the parameter `name`, where the model has written it as a string.
pub fn parse_default<T: ParamType>(name: &str, text: &str) -> T {
    let (shape, value) = (T::shape(), T::shape().parse(text));
    value.and_then(|value| T::from_value(&value)).unwrap_or_else(|| {
        panic!(
            "the default of `{name}` cannot be `{text}`; give {}",
            shape.describe((Unbounded, Unbounded))
        )
    })
}
