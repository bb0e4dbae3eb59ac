//! What the values of a type look like, as its `Deserialize` tells.

use std::cell::Cell;

use serde::de::DeserializeOwned;

use super::probe::{Found, Node, PathStep, Probe, ProbeEnd};

/// The form of a type's packed values. A newtype has the shape of its content.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "they are serde's own forms")]
pub enum Shape {
    Unit,
    /// A struct without fields.
    Marker,
    Flag,
    Integer {
        bits: u8,
        signed: bool,
    },
    F32,
    F64,
    Text,
    Optional(Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>, Box<Shape>),
    Tuple(Vec<Shape>),
    Struct(Vec<Field>),
    /// Each variant's name, and its content if it has any.
    Enum(Vec<(&'static str, Option<Shape>)>),
    /// Unknown: the type does not tell its shape, or is recursive here.
    Any,
}

/// A field of a struct.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its name.
    pub name: &'static str,
    /// Other names that it is read under.
    pub aliases: Vec<&'static str>,
    /// The form of its values.
    pub shape: Shape,
    /// Whether the struct can be read without it.
    pub has_default: bool,
}

impl Shape {
    /// The shape of `T`.
    pub fn of<T: DeserializeOwned>() -> Self {
        Self::trace::<T>().0
    }

    /// Whether packing a `T` may lose something: its shape is ambiguous, or it skips a field.
    pub(crate) fn is_lossy<T: DeserializeOwned>() -> bool {
        let (shape, skips_fields) = Self::trace::<T>();
        skips_fields || shape.is_ambiguous()
    }

    /// The shape of `T`, and whether any type in it skips a field.
    fn trace<T: DeserializeOwned>() -> (Self, bool) {
        ShapeTracer::run(|path| T::deserialize(Probe::Path(path)).err().unwrap_or(ProbeEnd::Failed))
    }

    /// Whether two of its values would be packed alike, as `None` and `Some(None)` are.
    pub fn is_ambiguous(&self) -> bool {
        match self {
            Self::Optional(inner) => {
                matches!(**inner, Self::Optional(_) | Self::Unit) || inner.is_ambiguous()
            }
            Self::List(item) => item.is_ambiguous(),
            Self::Map(key, value) => key.is_ambiguous() || value.is_ambiguous(),
            Self::Tuple(items) => items.iter().any(Self::is_ambiguous),
            Self::Struct(fields) => fields.iter().any(|field| field.shape.is_ambiguous()),
            Self::Enum(variants) => variants.iter().flat_map(|one| &one.1).any(Self::is_ambiguous),
            _ => false,
        }
    }
}

/// Finds a type's shape by sending one probe to each position in the type.
struct ShapeTracer {
    probe: fn(&[PathStep]) -> ProbeEnd,
    path: Vec<PathStep>,
    /// The types along `path`, by which a recursive type is recognised.
    ancestors: Vec<[&'static str; 2]>,
}

thread_local! {
    /// serde shows a deserializer nothing of a skipped field, so derived types report it here.
    static SAW_SKIPPED_FIELD: Cell<bool> = const { Cell::new(false) };
}

/// Called by the derived `Deserialize` of each type that has a `serde(skip)` field.
#[inline]
pub fn note_skipped_field() {
    SAW_SKIPPED_FIELD.set(true);
}

impl ShapeTracer {
    fn run(probe: fn(&[PathStep]) -> ProbeEnd) -> (Shape, bool) {
        SAW_SKIPPED_FIELD.set(false);
        let shape = Self { probe, path: Vec::new(), ancestors: Vec::new() }.trace_current();
        (shape.unwrap_or(Shape::Any), SAW_SKIPPED_FIELD.get())
    }

    /// The shape at the end of `path`. `None` for the content of a variant that has none.
    fn trace_current(&mut self) -> Option<Shape> {
        let ProbeEnd::Found(Found { node, types }) = (self.probe)(&self.path) else {
            return Some(Shape::Any);
        };
        if self.ancestors.contains(&types) {
            return Some(Shape::Any);
        }
        self.ancestors.push(types);

        let mut item = |index| self.trace_child(PathStep::Item(index)).unwrap_or(Shape::Any);
        let shape = match node {
            Node::Nothing => None,
            Node::Leaf(shape) => Some(shape),
            Node::Optional => Some(Shape::Optional(item(0).into())),
            Node::List => Some(Shape::List(item(0).into())),
            Node::Map => Some(Shape::Map(item(0).into(), item(1).into())),
            Node::Tuple(len) => Some(Shape::Tuple((0..len).map(item).collect())),
            Node::Struct(names) => Some(Shape::Struct(self.fields(names))),
            Node::Enum(names) => Some(Shape::Enum(
                names.iter().map(|&name| (name, self.trace_child(PathStep::Named(name)))).collect(),
            )),
        };
        self.ancestors.pop();
        shape
    }

    fn trace_child(&mut self, step: PathStep) -> Option<Shape> {
        self.path.push(step);
        let shape = self.trace_current();
        self.path.pop();
        shape
    }

    /// The fields of the struct at the end of `path`. serde lists aliases among the `names`. Giving
    /// a name twice reveals its field, as the error for a duplicate has the field's real name.
    fn fields(&mut self, names: &[&'static str]) -> Vec<Field> {
        let own_name = |name| match self.probe_with_fields(vec![name, name]) {
            ProbeEnd::DuplicateField(own) => own,
            _ => name,
        };
        let (own, aliases): (Vec<_>, Vec<_>) =
            names.iter().map(|&name| (name, own_name(name))).partition(|(name, own)| name == own);
        let field = |&(name, _): &(&'static str, _)| {
            let others = own.iter().map(|other| other.0).filter(|&other| other != name).collect();
            Field {
                name,
                aliases: aliases.iter().filter(|one| one.1 == name).map(|one| one.0).collect(),
                has_default: matches!(self.probe_with_fields(others), ProbeEnd::Accepted),
                shape: self.trace_child(PathStep::Named(name)).unwrap_or(Shape::Any),
            }
        };
        own.iter().map(field).collect()
    }

    fn probe_with_fields(&self, fields: Vec<&'static str>) -> ProbeEnd {
        (self.probe)(&[&self.path[..], &[PathStep::WithFields(fields)]].concat())
    }
}
