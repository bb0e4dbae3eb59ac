//! The description of one value in each row of a table.

use std::any::TypeId;

use serde::de::DeserializeOwned;

use super::block::{pack, unpack_one};
use super::shape::Shape;
use crate::base::{Data, short_name};

/// A column of a packed table: one value in each row, such as one component of an agent.
#[derive(Clone)]
pub struct Part {
    /// The part's name. For the model's own values, it is the name of their type.
    pub name: String,
    /// Whether it belongs to the model or to the framework.
    pub kind: PartKind,
    /// The type of its values.
    pub type_id: TypeId,
    /// The shape of its values.
    pub shape: fn() -> Shape,
    /// Whether packing a value may lose information.
    pub is_lossy: fn() -> bool,
    /// Checks that a packed value has this part's type, and says why if it does not.
    pub check: fn(&[u8]) -> Result<(), String>,
    /// The type's `Default`, packed, if it is known to have one.
    pub default: fn() -> Option<Vec<u8>>,
}

/// Whether a [`Part`] belongs to the model or to the framework.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    /// A value of the framework that output tables show, such as an id.
    Key,
    /// A value of the framework that only checkpoints hold, such as the sleep flag.
    Bookkeeping,
    /// A value of the model.
    Value,
    /// An optional component, packed as a list of none or one.
    Optional,
}

impl Part {
    /// Values of the model's type `T`.
    pub fn value<T: DeserializeOwned + 'static>() -> Self {
        Self::named::<T>(&short_name::<T>(), PartKind::Value)
    }

    /// Like [`value`](Self::value), with the default of `T`.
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
