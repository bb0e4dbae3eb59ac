//! Maps a model's types to the columns of a table. It converts both ways between a row's cells and
//! its packed (MessagePack) values.

mod date;
mod escape;
mod json;
mod pack;
mod scalar;
mod slots;
mod unpack;

use std::ops::Range;

use krab_core::plugin::state::{Part, PartKind, Shape, Token};

pub(crate) use self::date::DateUnit;
pub use self::date::{DATE_COLUMNS, StepDate};
pub(crate) use self::escape::escaped;
pub use self::escape::{is_blank, unescaped};
pub(crate) use self::pack::RowPacker;
pub use self::scalar::whole_number;
pub(crate) use self::scalar::{DecimalMarks, is_number};
pub use self::unpack::Datum;
pub(crate) use self::unpack::RowUnpacker;

/// One column of a table.
#[derive(Clone)]
pub struct Column {
    pub(crate) name: String,
    /// Other names that it is read under.
    pub(crate) aliases: Vec<String>,
    /// The shape of its values. Anything but a flag, number, text or plain variant is written as
    /// JSON.
    pub(crate) shape: Shape,
    /// Whether an empty cell means `None`.
    pub(crate) is_optional: bool,
    /// `None` unless it holds the dates of steps.
    pub(crate) date_unit: Option<DateUnit>,
}

impl Column {
    /// A column that has a value in every row.
    pub fn new(name: &str, shape: Shape) -> Self {
        Self {
            name: name.to_owned(),
            aliases: Vec::new(),
            shape,
            is_optional: false,
            date_unit: None,
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same column under another name.
    pub fn renamed(&self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self.clone() }
    }

    /// Whether `name` in a file's header means this column. Letter case and punctuation are
    /// ignored.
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
    kind: NodeKind,
}

#[derive(Clone)]
enum NodeKind {
    /// Always these bytes, and in no column.
    Constant(Vec<u8>),
    /// A value in one column.
    Leaf,
    /// A flag column that says whether an optional value without columns of its own is there.
    /// `with` and `without` are the packed values for the two cases.
    Presence {
        with: Vec<u8>,
        without: Vec<u8>,
    },
    /// An optional value, whose cells are all empty if it is absent. An optional component is
    /// packed `as_list`, with one item or none.
    Optional {
        as_list: bool,
        inner: Box<Node>,
    },
    Tuple(Vec<Node>),
    Struct(Vec<StructField>),
}

#[derive(Clone)]
struct StructField {
    name: &'static str,
    has_default: bool,
    node: Node,
}

/// The columns of a table, and how the values of its parts spread over them.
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
                (PartKind::Optional, _) => layout.optional(&name, &shape, true),
                (_, Shape::Struct(_)) => layout.node("", &shape),
                _ => layout.node(&name, &shape),
            };
            layout.nodes.push(node);
            layout.make_names_unique(start, &name);
        }
        layout
    }

    pub(crate) fn part_count(&self) -> usize {
        self.nodes.len()
    }

    /// The columns of the part at this index.
    pub(crate) fn columns_of(&self, part: usize) -> Range<usize> {
        self.nodes[part].columns.clone()
    }

    fn node(&mut self, name: &str, shape: &Shape) -> Node {
        let start = self.columns.len();
        let inside = |inner: &str| [name, inner].join(if name.is_empty() { "" } else { "_" });
        let kind = match shape {
            Shape::Unit => NodeKind::Constant(packed(Token::Nil)),
            Shape::Marker => NodeKind::Constant(packed(Token::List(0))),
            Shape::Optional(inner) => return self.optional(name, inner, false),
            Shape::Tuple(items) => {
                let item = |(index, item): (usize, _)| self.node(&inside(&index.to_string()), item);
                NodeKind::Tuple(items.iter().enumerate().map(item).collect())
            }
            Shape::Struct(fields) => {
                let struct_fields = fields.iter().map(|field| {
                    let node = self.node(&inside(field.name), &field.shape);
                    if let [only] = &mut self.columns[node.columns.clone()] {
                        only.aliases.extend(field.aliases.iter().map(|alias| inside(alias)));
                    }
                    StructField { name: field.name, has_default: field.has_default, node }
                });
                NodeKind::Struct(struct_fields.collect())
            }
            _ => return self.leaf(name, shape.clone(), NodeKind::Leaf),
        };
        Node { columns: start..self.columns.len(), kind }
    }

    fn leaf(&mut self, name: &str, shape: Shape, kind: NodeKind) -> Node {
        self.columns.push(Column::new(name, shape));
        Node { columns: self.columns.len() - 1..self.columns.len(), kind }
    }

    fn optional(&mut self, name: &str, shape: &Shape, as_list: bool) -> Node {
        let start = self.columns.len();
        let mut inner = self.node(name, shape);
        if let NodeKind::Constant(value) = inner.kind {
            let with = if as_list { [packed(Token::List(1)), value].concat() } else { value };
            return self.leaf(
                name,
                Shape::Flag,
                NodeKind::Presence { with, without: none(as_list) },
            );
        }
        // If the inner value can have all its cells empty too, it goes into one JSON cell, so that
        // empty cells mean one thing.
        if self.columns[start..].iter().all(|column| column.is_optional) {
            self.columns.truncate(start);
            inner = self.leaf(name, shape.clone(), NodeKind::Leaf);
        }
        self.columns[start..].iter_mut().for_each(|column| column.is_optional = true);
        Node {
            columns: inner.columns.clone(),
            kind: NodeKind::Optional { as_list, inner: inner.into() },
        }
    }

    /// Prefixes `owner` to each column from `start` on whose name an earlier column has taken.
    fn make_names_unique(&mut self, start: usize, owner: &str) {
        for index in start..self.columns.len() {
            let (earlier, [column, ..]) = self.columns.split_at_mut(index) else { return };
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

fn none(as_list: bool) -> Vec<u8> {
    packed(if as_list { Token::List(0) } else { Token::Nil })
}

/// `HouseholdId` gives `household_id`. A standard type, such as `f64` or `Vec`, gives `value`.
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
    for (index, letter) in name.iter().enumerate() {
        let is_lower = |index: usize| name.get(index).is_some_and(|c| c.is_lowercase());
        if index > 0 && letter.is_uppercase() && (is_lower(index - 1) || is_lower(index + 1)) {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}
