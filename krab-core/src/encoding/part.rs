//! The description of one value in each row of a table.

use std::any::TypeId;

use serde::de::DeserializeOwned;

use super::block::{pack, unpack_one};
use super::shape::Shape;
use crate::base::{Data, short_name};

/// One value in each row of a table, such as one component of an agent.
#[derive(Clone)]
pub struct Part {
    /// Its name or, for the model's own values, that of their type.
    pub name: String,
    /// Whether it belongs to the model or to the framework.
    pub kind: PartKind,
    /// The type of its values.
    pub type_id: TypeId,
    /// Their form.
    pub shape: fn() -> Shape,
    /// Whether packing one may lose something.
    pub is_lossy: fn() -> bool,
    /// Says why a packed value is not one of them.
    pub check: fn(&[u8]) -> Result<(), String>,
    /// The type's `Default`, packed, if it is known to have one.
    pub default: fn() -> Option<Vec<u8>>,
}

/// Whether a [`Part`] belongs to the model or to the framework.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    /// The framework's, and tables show it.
    Key,
    /// The framework's, and only checkpoints hold it.
    Bookkeeping,
    /// The model's.
    Value,
    /// An optional component, packed as a list of none or one.
    Optional,
}

impl Part {
    /// Values of the model's type `T`.
    pub fn value<T: DeserializeOwned + 'static>() -> Self {
        Self::named::<T>(&short_name::<T>(), PartKind::Value)
    }

    /// The same, with the default of `T`.
    pub fn value_or_default<T: Data + Default>() -> Self {
        Self { default: || Some(pack([&T::default()])), ..Self::value::<T>() }
    }

    /// Values of type `T` under this name.
    pub fn named<T: DeserializeOwned + 'static>(name: &str, kind: PartKind) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            type_id: TypeId::of::<T>(),
            shape: Shape::of::<T>,
            is_lossy: Shape::is_lossy::<T>,
            check: |bytes| unpack_one::<T>(bytes).map(drop),
            default: || None,
        }
    }
}
