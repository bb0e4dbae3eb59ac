//! A model's parameters without the type of their struct.

use std::any::Any;
use std::sync::Arc;

use super::Parameters;
use super::param::{Param, set_by_name};
use super::value::ParamValue;
use crate::base::Error;
use crate::model::builder::Builder;

/// The values of all of a model's parameters, which are read and set by name.
pub struct AnyParams {
    declared: Arc<[Param]>,
    values: Box<dyn Values>,
}

/// The operations that need the type of the model's parameter struct.
trait Values: Any + Send + Sync {
    fn boxed_clone(&self) -> Box<dyn Values>;
    fn declare(&self, builder: &mut Builder);
}

impl<P: Parameters> Values for P {
    fn boxed_clone(&self) -> Box<dyn Values> {
        Box::new(self.clone())
    }

    fn declare(&self, builder: &mut Builder) {
        builder.constant(self.clone());
    }
}

impl Clone for AnyParams {
    fn clone(&self) -> Self {
        Self { declared: self.declared.clone(), values: self.values.boxed_clone() }
    }
}

impl AnyParams {
    /// Erases the type of `params`.
    pub fn new<P: Parameters>(params: P) -> Self {
        Self::with(P::declared(), Box::new(params))
    }

    fn with(declared: Vec<Param>, values: Box<dyn Values>) -> Self {
        Self { declared: declared.into(), values }
    }

    /// The struct that [`new`](Self::new) was given, with the values that have been set since.
    ///
    /// # Panics
    /// If that struct was not of type `P`.
    pub fn into_typed<P: Parameters>(self) -> P {
        *(self.values as Box<dyn Any>).downcast().expect("the parameters are of this type")
    }

    /// Each parameter, in the order written.
    pub fn declared(&self) -> &[Param] {
        &self.declared
    }

    /// Each parameter with its value, in the order written.
    pub fn values(&self) -> impl Iterator<Item = (&Param, ParamValue)> {
        self.declared.iter().map(|param| (param, param.value(self.as_any())))
    }

    /// The name of each parameter that names a file, with that path. A list gives one for each item.
    pub fn files(&self) -> Vec<(&'static str, String)> {
        fn add(name: &'static str, value: ParamValue, all: &mut Vec<(&'static str, String)>) {
            match value {
                ParamValue::File(path) => all.push((name, path)),
                ParamValue::List(items) => items.into_iter().for_each(|item| add(name, item, all)),
                _ => {}
            }
        }
        let mut all = Vec::new();
        self.values().for_each(|(param, value)| add(param.name(), value, &mut all));
        all
    }

    /// Sets a parameter from text, as `--set NAME=TEXT` does.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), Error> {
        set_by_name(&self.declared, &mut *self.values, name, text)
    }

    /// An error if a value is out of its range.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.declared.iter().try_for_each(|param| param.check(self.as_any()))
    }

    /// Lets the model's phases read the struct as a constant.
    pub(crate) fn declare(&self, builder: &mut Builder) {
        self.values.declare(builder);
    }

    /// The model's struct.
    pub(crate) fn as_any(&self) -> &dyn Any {
        &*self.values
    }
}
