//! Unpacks rows of the model's values into cells.

use krab_core::plugin::state::{Block, Packed, Shape, Token};

use super::{Layout, Node, NodeKind, StepDate, json};

/// What one cell holds.
#[derive(Clone, Debug, Default)]
pub enum Datum<'a> {
    /// No value.
    #[default]
    Empty,
    /// A `bool`.
    Flag(bool),
    /// An integer of any width.
    Integer(i128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// Text, or the name of a variant.
    Text(&'a str),
    /// The date of a step.
    Date(&'a StepDate),
    /// Any other value, as JSON.
    Json(String),
}

/// Unpacks a block into cells, row by row.
pub(crate) struct RowUnpacker<'a> {
    layout: &'a Layout,
    parts: Vec<Packed<'a>>,
    cells: Vec<Datum<'a>>,
}

impl<'a> RowUnpacker<'a> {
    pub(crate) fn new(layout: &'a Layout, block: &'a Block) -> Self {
        let parts = block.parts.iter().map(|bytes| Packed(bytes)).collect();
        Self { layout, parts, cells: vec![Datum::Empty; layout.columns.len()] }
    }

    /// The next row, with the layout's first columns left to the caller. `None` if a type's
    /// `Serialize` has not written what its `Deserialize` asks for.
    pub(crate) fn next_row(&mut self) -> Option<&mut [Datum<'a>]> {
        self.cells.fill_with(Datum::default);
        for (node, source) in self.layout.nodes.iter().zip(&mut self.parts) {
            unpack(self.layout, node, source, &mut self.cells)?;
        }
        Some(&mut self.cells)
    }
}

fn unpack<'a>(
    layout: &Layout,
    node: &Node,
    source: &mut Packed<'a>,
    cells: &mut [Datum<'a>],
) -> Option<()> {
    let first = node.columns.start;
    match &node.kind {
        NodeKind::Constant(_) => _ = source.value()?,
        NodeKind::Leaf => cells[first] = datum(source, &layout.columns[first].shape)?,
        NodeKind::Presence { without, .. } => {
            cells[first] = Datum::Flag(source.value()? != without)
        }
        NodeKind::Optional { as_list, inner } => {
            let mut ahead = *source;
            let is_there = ahead.token()? != if *as_list { Token::List(0) } else { Token::Nil };
            if *as_list || !is_there {
                *source = ahead;
            }
            if is_there {
                unpack(layout, inner, source, cells)?;
            }
        }
        NodeKind::Tuple(items) => {
            source.token().filter(|&start| start == Token::List(items.len()))?;
            items.iter().try_for_each(|item| unpack(layout, item, source, cells))?;
        }
        NodeKind::Struct(struct_fields) => {
            let Token::Map(len) = source.token()? else { return None };
            for index in 0..len {
                let Token::Text(name) = source.token()? else { return None };
                // They come in order, unless some are skipped.
                let field = struct_fields.iter().skip(index).find(|field| field.name == name)?;
                unpack(layout, &field.node, source, cells)?;
            }
        }
    }
    Some(())
}

fn datum<'a>(source: &mut Packed<'a>, shape: &Shape) -> Option<Datum<'a>> {
    let start = *source;
    Some(match (source.token()?, shape) {
        (Token::Flag(flag), Shape::Flag) => Datum::Flag(flag),
        (Token::Integer(number), Shape::Integer { .. }) => Datum::Integer(number),
        (Token::F32(real), Shape::F32) => Datum::F32(real),
        (Token::F64(real), Shape::F64) => Datum::F64(real),
        (Token::Text(text), Shape::Text | Shape::Enum(_)) => Datum::Text(text),
        _ => {
            *source = start;
            let mut text = String::new();
            json::write(&mut Packed(source.value()?), shape, &mut text)?;
            Datum::Json(text)
        }
    })
}
