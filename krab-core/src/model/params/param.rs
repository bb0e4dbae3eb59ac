//! One declared parameter.

use std::any::Any;
use std::ops::{Bound, RangeBounds};

use super::types::ParamType;
use super::value::{ParamShape, ParamValue};
use crate::base::{Error, suggest};

/// A parameter's name, help and range, and access to its field in the model's struct.
pub struct Param {
    name: &'static str,
    help: &'static str,
    shape: ParamShape,
    range: (Bound<f64>, Bound<f64>),
    field: Box<dyn Field>,
}

/// A field of a struct whose type is erased.
trait Field: Send + Sync {
    fn read(&self, params: &dyn Any) -> ParamValue;
    /// `None` if the value does not fit the field.
    fn write(&self, params: &mut dyn Any, value: &ParamValue) -> Option<()>;
}

struct Accessors<P, T>(fn(&P) -> &T, fn(&mut P) -> &mut T);

const IS_DECLARING_TYPE: &str = "a parameter is used with the struct that declares it";

impl<P: 'static, T: ParamType> Field for Accessors<P, T> {
    fn read(&self, params: &dyn Any) -> ParamValue {
        self.0(params.downcast_ref().expect(IS_DECLARING_TYPE)).to_value()
    }

    fn write(&self, params: &mut dyn Any, value: &ParamValue) -> Option<()> {
        *self.1(params.downcast_mut().expect(IS_DECLARING_TYPE)) = T::from_value(value)?;
        Some(())
    }
}

impl Param {
    #[doc(hidden)]
    pub fn new<P: 'static, T: ParamType>(
        name: &'static str,
        help: &'static str,
        range: (Bound<f64>, Bound<f64>),
        field: fn(&P) -> &T,
        field_mut: fn(&mut P) -> &mut T,
    ) -> Self {
        Self { name, help, shape: T::shape(), range, field: Box::new(Accessors(field, field_mut)) }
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

    /// The values it takes, in words: "a number from 0 to 1".
    pub fn accepted(&self) -> String {
        self.shape.describe(self.range)
    }

    /// Its value in `params`, which must be of the type that declared it.
    pub fn value(&self, params: &dyn Any) -> ParamValue {
        self.field.read(params)
    }

    /// An error if the value is out of range, as it can be when code has written the field
    /// directly.
    pub(super) fn check(&self, params: &dyn Any) -> Result<(), Error> {
        let value = self.value(params);
        if self.is_in_range(&value) { Ok(()) } else { Err(self.invalid_value(&value.to_string())) }
    }

    fn is_in_range(&self, value: &ParamValue) -> bool {
        match value {
            ParamValue::Integer(integer) => self.range.contains(&(*integer as f64)),
            ParamValue::Real(real) => real.is_finite() && self.range.contains(real),
            ParamValue::List(items) => items.iter().all(|item| self.is_in_range(item)),
            _ => true,
        }
    }

    fn invalid_value(&self, text: &str) -> Error {
        if let Some(fault) = self.shape.date_fault(text) {
            return Error::input(format!("`{}`: {fault}", self.name));
        }
        let limit = self.shape.hidden_limit(text);
        Error::input(format!("`{}` cannot be `{text}`; give {}{limit}", self.name, self.accepted()))
    }
}

/// Sets one of the `declared` parameters in the struct `params`, from text.
pub(super) fn set_by_name(
    declared: &[Param],
    params: &mut dyn Any,
    name: &str,
    text: &str,
) -> Result<(), Error> {
    let Some(param) = declared.iter().find(|param| param.name == name) else {
        let hint = suggest(name, declared.iter().map(|param| param.name));
        return Err(Error::input(format!("there is no parameter `{name}`; {hint}")));
    };
    let value = param.shape.parse(text).filter(|value| param.is_in_range(value));
    let value = value.ok_or_else(|| param.invalid_value(text))?;
    // Only an `f32` refuses a value that its shape has parsed.
    param.field.write(params, &value).ok_or_else(|| {
        Error::input(format!(
            "`{name}` cannot be `{text}`, as it is an `f32`; give a number within ±{:e}",
            f32::MAX
        ))
    })
}
