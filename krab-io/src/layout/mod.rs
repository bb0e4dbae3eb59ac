//! How a model's types lie in the columns of a table, for writing and for reading.

mod escape;
mod join;
mod json;
mod scalar;
mod split;

use std::ops::Range;

use krab_core::plugin::state::{Part, PartKind, Shape, Token};

pub use self::escape::is_blank;
pub(crate) use self::escape::{guarded, unguarded};
pub(crate) use self::join::Joiner;
pub use self::scalar::whole_number;
pub(crate) use self::scalar::{Decimals, is_number};
pub use self::split::Datum;
pub(crate) use self::split::Splitter;

/// One column of a table.
#[derive(Clone)]
pub struct Column {
    pub(crate) name: String,
    /// Other names that it is read under.
    pub(crate) aliases: Vec<String>,
    /// That of its values. Whatever is no flag, number, text or plain variant is written as JSON.
    pub(crate) shape: Shape,
    /// Whether an empty cell means `None`.
    pub(crate) is_optional: bool,
}

impl Column {
    /// A column that has a value in every row.
    pub fn new(name: &str, shape: Shape) -> Self {
        Self { name: name.to_owned(), aliases: Vec::new(), shape, is_optional: false }
    }

    /// Whether a file's header means this column by `name`.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        let letters = |name: &str| -> String {
            name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
        };
        let wanted = letters(name);
        std::iter::once(&self.name).chain(&self.aliases).any(|ours| letters(ours) == wanted)
    }
}

/// A packed value, and the columns that it spreads over.
#[derive(Clone)]
struct Node {
    columns: Range<usize>,
    form: Form,
}

#[derive(Clone)]
enum Form {
    /// Always these bytes, and in no column.
    Constant(Vec<u8>),
    Leaf,
    /// A flag that says whether an optional value without columns is there. Both are packed.
    Presence {
        with: Vec<u8>,
        without: Vec<u8>,
    },
    /// With all its cells empty if there is none. An optional component is `listed`.
    Maybe {
        listed: bool,
        inner: Box<Node>,
    },
    Tuple(Vec<Node>),
    Struct(Vec<Member>),
}

#[derive(Clone)]
struct Member {
    name: &'static str,
    has_default: bool,
    node: Node,
}

/// The columns of some parts.
#[derive(Clone)]
pub struct Layout {
    pub(crate) columns: Vec<Column>,
    /// One for each part.
    nodes: Vec<Node>,
}

impl Layout {
    /// The columns `first`, which the caller fills, and then those of `parts`.
    pub fn new(first: Vec<Column>, parts: &[Part]) -> Self {
        let mut layout = Self { columns: first, nodes: Vec::new() };
        for part in parts {
            let (name, shape, start) = (column_name(part), (part.shape)(), layout.columns.len());
            let node = match (part.kind, &shape) {
                (PartKind::Bookkeeping, _) => layout.node("", &Shape::Unit),
                (PartKind::Optional, _) => layout.maybe(&name, &shape, true),
                (_, Shape::Struct(_)) => layout.node("", &shape),
                _ => layout.node(&name, &shape),
            };
            layout.nodes.push(node);
            layout.tell_apart(start, &name);
        }
        layout
    }

    /// The columns of the part at this place.
    pub(crate) fn columns_of(&self, part: usize) -> Range<usize> {
        self.nodes[part].columns.clone()
    }

    fn node(&mut self, name: &str, shape: &Shape) -> Node {
        let start = self.columns.len();
        let inside = |inner: &str| [name, inner].join(if name.is_empty() { "" } else { "_" });
        let form = match shape {
            Shape::Unit => Form::Constant(packed(Token::Nil)),
            Shape::Marker => Form::Constant(packed(Token::List(0))),
            Shape::Optional(inner) => return self.maybe(name, inner, false),
            Shape::Tuple(items) => {
                let item = |(place, item): (usize, _)| self.node(&inside(&place.to_string()), item);
                Form::Tuple(items.iter().enumerate().map(item).collect())
            }
            Shape::Struct(fields) => {
                let members = fields.iter().map(|field| {
                    let node = self.node(&inside(field.name), &field.shape);
                    if let [only] = &mut self.columns[node.columns.clone()] {
                        only.aliases.extend(field.aliases.iter().map(|alias| inside(alias)));
                    }
                    Member { name: field.name, has_default: field.has_default, node }
                });
                Form::Struct(members.collect())
            }
            _ => return self.leaf(name, shape.clone(), Form::Leaf),
        };
        Node { columns: start..self.columns.len(), form }
    }

    fn leaf(&mut self, name: &str, shape: Shape, form: Form) -> Node {
        self.columns.push(Column::new(name, shape));
        Node { columns: self.columns.len() - 1..self.columns.len(), form }
    }

    fn maybe(&mut self, name: &str, shape: &Shape, listed: bool) -> Node {
        let start = self.columns.len();
        let mut inner = self.node(name, shape);
        if let Form::Constant(value) = inner.form {
            let with = if listed { [packed(Token::List(1)), value].concat() } else { value };
            return self.leaf(name, Shape::Flag, Form::Presence { with, without: none(listed) });
        }
        // Empty cells must mean one thing.
        if self.columns[start..].iter().all(|column| column.is_optional) {
            self.columns.truncate(start);
            inner = self.leaf(name, shape.clone(), Form::Leaf);
        }
        self.columns[start..].iter_mut().for_each(|column| column.is_optional = true);
        Node { columns: inner.columns.clone(), form: Form::Maybe { listed, inner: inner.into() } }
    }

    /// Puts `owner` before the names from `start` on that are taken.
    fn tell_apart(&mut self, start: usize, owner: &str) {
        for place in start..self.columns.len() {
            let (earlier, [column, ..]) = self.columns.split_at_mut(place) else { return };
            while earlier.iter().any(|other| other.is_called(&column.name)) {
                column.name = format!("{owner}_{}", column.name);
            }
        }
    }
}

fn packed(token: Token<'_>) -> Vec<u8> {
    let mut bytes = Vec::new();
    token.put(&mut bytes);
    bytes
}

fn none(listed: bool) -> Vec<u8> {
    packed(if listed { Token::List(0) } else { Token::Nil })
}

/// `HouseholdId` gives `household_id`, and a type that is not the model's own `value`.
fn column_name(part: &Part) -> String {
    if part.kind != PartKind::Value {
        return part.name.clone();
    }
    let name: Vec<_> = part.name.chars().take_while(|&c| c != '<').collect();
    let is_standard = ["Option", "Vec", "String"].contains(&&*String::from_iter(&name));
    if is_standard || !name.first().is_some_and(|first| first.is_uppercase()) {
        return "value".to_owned();
    }
    let mut snake = String::new();
    for (place, letter) in name.iter().enumerate() {
        let is_lower = |place: usize| name.get(place).is_some_and(|c| c.is_lowercase());
        if place > 0 && letter.is_uppercase() && (is_lower(place - 1) || is_lower(place + 1)) {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}
