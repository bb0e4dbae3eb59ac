//! A deserializer that follows a path into a type, and reports what the type asks for there.
//!
//! The serde-reflection crate does not serve here: it needs a sample of each type that validates
//! its values, and each nested enum by name.

use std::any::type_name;
use std::fmt;
use std::iter::{once, repeat_n};

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

use super::shape::Shape;

/// The deepest nesting of a dummy value. Without a limit, a dummy of a recursive type would never
/// end.
const MAX_DUMMY_DEPTH: u8 = 16;

/// One step of a path into a type.
#[derive(Clone)]
pub(crate) enum PathStep {
    /// Into an option, a list or a tuple. For a map, 0 is a key and 1 a value.
    Item(usize),
    /// Into a field or a variant.
    Named(&'static str),
    /// Gives a struct only these fields, to see whether it accepts them.
    WithFields(Vec<&'static str>),
}

/// What a type asks the deserializer for at the end of a path.
#[derive(Debug)]
pub(crate) enum Node {
    /// The content of a variant that has none.
    Nothing,
    Leaf(Shape),
    Optional,
    List,
    Map,
    Tuple(usize),
    Struct(&'static [&'static str]),
    Enum(&'static [&'static str]),
}

#[derive(Debug)]
pub(crate) struct Found {
    pub(crate) node: Node,
    /// The names of the visitor and its value, which together tell one type from another.
    pub(crate) types: [&'static str; 2],
}

/// How a probe ends: always as an error, so that no value need be made.
#[derive(Debug)]
pub(crate) enum ProbeEnd {
    Found(Found),
    /// The struct has accepted the fields of a [`PathStep::WithFields`].
    Accepted,
    /// The struct was given this field twice.
    DuplicateField(&'static str),
    Failed,
}

impl fmt::Display for ProbeEnd {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

impl std::error::Error for ProbeEnd {}

impl de::Error for ProbeEnd {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Failed
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::DuplicateField(name)
    }
}

/// The deserializer.
#[derive(Clone, Copy)]
pub(crate) enum Probe<'a> {
    /// Follows the rest of a path, and reports what it finds at the end.
    Path(&'a [PathStep]),
    /// Makes up a value that is not on the path, to get past it. The number is the nesting depth.
    Dummy(u8),
}

const DUMMY: Probe<'_> = Probe::Dummy(0);

fn found<'de, V: Visitor<'de>>(node: Node) -> Result<V::Value, ProbeEnd> {
    Err(ProbeEnd::Found(Found { node, types: [type_name::<V>(), type_name::<V::Value>()] }))
}

fn deeper<'a>(depth: u8) -> Result<Probe<'a>, ProbeEnd> {
    if depth < MAX_DUMMY_DEPTH { Ok(Probe::Dummy(depth + 1)) } else { Err(ProbeEnd::Failed) }
}

fn items<'a>(all: impl Iterator<Item = Probe<'a>>) -> SeqDeserializer<Items<'a>, ProbeEnd> {
    SeqDeserializer::new(all.collect::<Vec<_>>().into_iter())
}

/// The one iterator type of all sequences, so that each visitor is compiled once.
type Items<'a> = std::vec::IntoIter<Probe<'a>>;

macro_rules! leaves {
    ($($method:ident: $shape:expr => $visit:ident($($dummy:expr)?),)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ProbeEnd> {
            match self {
                Self::Path(_) => found::<V>(Node::Leaf($shape)),
                Self::Dummy(_) => visitor.$visit($($dummy)?),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = ProbeEnd;

    leaves! {
        deserialize_any: Shape::Any => visit_unit(),
        deserialize_ignored_any: Shape::Any => visit_unit(),
        deserialize_identifier: Shape::Any => visit_u64(0),
        deserialize_bytes: Shape::Any => visit_bytes(&[]),
        deserialize_byte_buf: Shape::Any => visit_bytes(&[]),
        deserialize_unit: Shape::Unit => visit_unit(),
        deserialize_bool: Shape::Flag => visit_bool(false),
        deserialize_i8: Shape::Integer { bits: 8, signed: true } => visit_i8(1),
        deserialize_i16: Shape::Integer { bits: 16, signed: true } => visit_i16(1),
        deserialize_i32: Shape::Integer { bits: 32, signed: true } => visit_i32(1),
        deserialize_i64: Shape::Integer { bits: 64, signed: true } => visit_i64(1),
        deserialize_i128: Shape::Integer { bits: 128, signed: true } => visit_i128(1),
        deserialize_u8: Shape::Integer { bits: 8, signed: false } => visit_u8(1),
        deserialize_u16: Shape::Integer { bits: 16, signed: false } => visit_u16(1),
        deserialize_u32: Shape::Integer { bits: 32, signed: false } => visit_u32(1),
        deserialize_u64: Shape::Integer { bits: 64, signed: false } => visit_u64(1),
        deserialize_u128: Shape::Integer { bits: 128, signed: false } => visit_u128(1),
        deserialize_f32: Shape::F32 => visit_f32(1.0),
        deserialize_f64: Shape::F64 => visit_f64(1.0),
        deserialize_char: Shape::Text => visit_char('a'),
        deserialize_str: Shape::Text => visit_str("a"),
        deserialize_string: Shape::Text => visit_str("a"),
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, ProbeEnd> {
        match self {
            Self::Path(_) => found::<V>(Node::Leaf(Shape::Marker)),
            Self::Dummy(_) => visitor.visit_unit(),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, ProbeEnd> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ProbeEnd> {
        match self {
            Self::Path([]) => found::<V>(Node::Optional),
            Self::Path([_, rest @ ..]) => visitor.visit_some(Self::Path(rest)),
            Self::Dummy(_) => visitor.visit_none(),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ProbeEnd> {
        let item = match self {
            Self::Path([]) => return found::<V>(Node::List),
            Self::Path([_, rest @ ..]) => Some(Self::Path(rest)),
            Self::Dummy(_) => None,
        };
        visitor.visit_seq(items(item.into_iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ProbeEnd> {
        let entry = match self {
            Self::Path([]) => return found::<V>(Node::Map),
            Self::Path([PathStep::Item(0), rest @ ..]) => Some((Self::Path(rest), DUMMY)),
            Self::Path([_, rest @ ..]) => Some((DUMMY, Self::Path(rest))),
            Self::Dummy(_) => None,
        };
        visitor.visit_map(MapDeserializer::new(entry.into_iter()))
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, ProbeEnd> {
        visitor.visit_seq(match self {
            Self::Path([PathStep::Item(index), rest @ ..]) => {
                items(repeat_n(DUMMY, *index).chain(once(Self::Path(rest))))
            }
            Self::Path(_) => return found::<V>(Node::Tuple(len)),
            Self::Dummy(depth) => items(repeat_n(deeper(depth)?, len)),
        })
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, ProbeEnd> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ProbeEnd> {
        let entries = match self {
            Self::Path([PathStep::Named(name), rest @ ..]) => vec![(*name, Self::Path(rest))],
            Self::Path([PathStep::WithFields(names)]) => {
                names.iter().map(|&name| (name, DUMMY)).collect()
            }
            Self::Path(_) => return found::<V>(Node::Struct(names)),
            Self::Dummy(_) => return self.deserialize_tuple(names.len(), visitor),
        };
        visitor.visit_map(MapDeserializer::new(entries.into_iter())).and(Err(ProbeEnd::Accepted))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ProbeEnd> {
        visitor.visit_enum(match self {
            Self::Path([PathStep::Named(name), rest @ ..]) => Variant(name, Self::Path(rest)),
            Self::Path(_) => return found::<V>(Node::Enum(names)),
            Self::Dummy(depth) => Variant(names.first().ok_or(ProbeEnd::Failed)?, deeper(depth)?),
        })
    }
}

impl IntoDeserializer<'_, ProbeEnd> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Variant<'a>(&'static str, Probe<'a>);

impl<'de, 'a> de::EnumAccess<'de> for Variant<'a> {
    type Error = ProbeEnd;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Probe<'a>), ProbeEnd> {
        Ok((seed.deserialize(self.0.into_deserializer())?, self.1))
    }
}

impl<'de> de::VariantAccess<'de> for Probe<'_> {
    type Error = ProbeEnd;

    fn unit_variant(self) -> Result<(), ProbeEnd> {
        match self {
            Self::Path(_) => Err(ProbeEnd::Found(Found { node: Node::Nothing, types: [""; 2] })),
            Self::Dummy(_) => Ok(()),
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, ProbeEnd> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, ProbeEnd> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ProbeEnd> {
        self.deserialize_struct("", names, visitor)
    }
}
