//! A model's parameters: declared once, with a default, a range and a line of help each.

mod value;

use std::ops::{Bound, RangeBounds};

use bevy_ecs::component::Immutable;
use bevy_ecs::resource::Resource;

pub use self::value::{ParamShape, ParamType, ParamValue, split_list};
use crate::base::{Error, suggest};

/// A model's parameters. Derive it; phases read them as `Res<Params>`.
///
/// A parameter is a number, a `bool`, an enum that derives `Choice`, or a `Vec` of one of these.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Parameters, Clone)]
/// struct Params {
///     /// The chance to infect a contact.
///     #[param(default = 0.1, range = 0.0..=1.0)]
///     contagion: f64,
/// }
///
/// let mut params = Params::default();
/// params.set("contagion", "0.3")?;
/// assert_eq!(params.contagion, 0.3);
/// assert!(params.set("contagion", "1.5").is_err());
/// # Ok::<(), krab::Error>(())
/// ```
pub trait Parameters: Resource<Mutability = Immutable> + Clone + Default {
    /// Each parameter, in the order written.
    #[doc(hidden)]
    fn declared() -> Vec<Param<Self>>;

    /// Sets a parameter from text, as `--set NAME=TEXT` does.
    fn set(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let declared = Self::declared();
        let Some(param) = declared.iter().find(|param| param.name == name) else {
            let hint = suggest(name, declared.iter().map(|param| param.name));
            return Err(Error::input(format!("there is no parameter `{name}`; {hint}")));
        };
        let value = param.shape.parse(text).filter(|value| param.admits(value));
        value.and_then(|value| (param.write)(self, &value)).ok_or_else(|| param.refusal(text))
    }
}

/// The parameters of a model that has none.
#[derive(krab_macros::Parameters, Clone, Debug)]
pub struct NoParams {}

/// One of the parameters in `P`.
pub struct Param<P> {
    name: &'static str,
    help: &'static str,
    shape: ParamShape,
    range: (Bound<f64>, Bound<f64>),
    read: Box<dyn Fn(&P) -> ParamValue>,
    write: Box<dyn Fn(&mut P, &ParamValue) -> Option<()>>,
}

impl<P: 'static> Param<P> {
    #[doc(hidden)]
    pub fn new<T: ParamType>(
        name: &'static str,
        help: &'static str,
        range: (Bound<f64>, Bound<f64>),
        field: fn(&P) -> &T,
        field_mut: fn(&mut P) -> &mut T,
    ) -> Self {
        Self {
            name,
            help,
            shape: T::shape(),
            range,
            read: Box::new(move |all| field(all).to_value()),
            write: Box::new(move |all, value| T::from_value(value).map(|v| *field_mut(all) = v)),
        }
    }

    /// Its name, as `--set` takes it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its doc comment.
    pub fn help(&self) -> &'static str {
        self.help
    }

    /// The sort of value it holds.
    pub fn shape(&self) -> &ParamShape {
        &self.shape
    }

    /// The ends of its declared range.
    pub fn range(&self) -> (Bound<f64>, Bound<f64>) {
        self.range
    }

    /// Its value in `params`.
    pub fn value(&self, params: &P) -> ParamValue {
        (self.read)(params)
    }

    /// The values it takes, in words: "a number from 0 to 1".
    pub fn accepted(&self) -> String {
        self.shape.describe(self.range)
    }

    /// Refuses a value that code, which can write the field directly, has put out of range.
    pub(crate) fn check(&self, params: &P) -> Result<(), Error> {
        let value = self.value(params);
        if self.admits(&value) { Ok(()) } else { Err(self.refusal(&value.to_string())) }
    }

    fn admits(&self, value: &ParamValue) -> bool {
        match value {
            ParamValue::Integer(integer) => self.range.contains(&(*integer as f64)),
            ParamValue::Real(real) => real.is_finite() && self.range.contains(real),
            ParamValue::List(items) => items.iter().all(|item| self.admits(item)),
            ParamValue::Flag(_) | ParamValue::Choice(_) => true,
        }
    }

    fn refusal(&self, text: &str) -> Error {
        Error::input(format!("`{}` cannot be `{text}`; give {}", self.name, self.accepted()))
    }
}

/// An end of a declared range as the decimal it was written as, whatever its type.
pub fn limit(end: impl std::fmt::Display) -> f64 {
    end.to_string().parse().expect("the ends of a parameter's range are numbers")
}
