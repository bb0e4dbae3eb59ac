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
            let mut put = |column: usize, datum| {
                self.cells[column] = datum;
                Some(())
            };
            unpack(self.layout, node, source, &mut put)?;
        }
        Some(&mut self.cells)
    }
}

impl Layout {
    /// Gives `put` the row, the column and the content of each cell of `block` that is not empty. `None` if `put` gives
    /// that, or where [`RowUnpacker::next_row`] would.
    #[inline]
    pub(crate) fn unpack_block<'a>(
        &self,
        block: &'a Block,
        mut put: impl FnMut(usize, usize, Datum<'a>) -> Option<()>,
    ) -> Option<()> {
        for (node, bytes) in
            self.nodes.iter().zip(&block.parts).filter(|(node, _)| !node.columns.is_empty())
        {
            let mut source = Packed(bytes);
            for row in 0..block.rows {
                unpack(self, node, &mut source, &mut |column, datum| put(row, column, datum))?;
            }
        }
        Some(())
    }
}

/// Most nodes are leaves, and need no call.
#[inline(always)]
fn unpack<'a>(
    layout: &Layout,
    node: &Node,
    source: &mut Packed<'a>,
    put: &mut impl FnMut(usize, Datum<'a>) -> Option<()>,
) -> Option<()> {
    let (column, start) = (node.columns.start, *source);
    let NodeKind::Leaf = node.kind else { return unpack_inner(layout, node, source, put) };
    match (source.token()?, &layout.columns[column].shape) {
        (Token::Flag(flag), Shape::Flag) => put(column, Datum::Flag(flag)),
        (Token::Integer(number), Shape::Integer { .. }) => put(column, Datum::Integer(number)),
        (Token::F32(real), Shape::F32) => put(column, Datum::F32(real)),
        (Token::F64(real), Shape::F64) => put(column, Datum::F64(real)),
        (Token::Text(text), Shape::Text | Shape::Enum(_)) => put(column, Datum::Text(text)),
        (_, shape) => {
            *source = start;
            let mut text = String::new();
            json::write(&mut Packed(source.value()?), shape, &mut text)?;
            put(column, Datum::Json(text))
        }
    }
}

fn unpack_inner<'a>(
    layout: &Layout,
    node: &Node,
    source: &mut Packed<'a>,
    put: &mut impl FnMut(usize, Datum<'a>) -> Option<()>,
) -> Option<()> {
    match &node.kind {
        NodeKind::Constant(_) => _ = source.value()?,
        NodeKind::Leaf => unreachable!("`unpack` reads the leaves"),
        NodeKind::Presence { without, .. } => {
            put(node.columns.start, Datum::Flag(source.value()? != without))?
        }
        NodeKind::Optional { as_list, inner } => {
            let mut ahead = *source;
            let is_there = ahead.token()? != if *as_list { Token::List(0) } else { Token::Nil };
            if *as_list || !is_there {
                *source = ahead;
            }
            if is_there {
                unpack(layout, inner, source, put)?;
            }
        }
        NodeKind::Tuple(items) => {
            source.token().filter(|&start| start == Token::List(items.len()))?;
            for item in items {
                unpack(layout, item, source, put)?;
            }
        }
        NodeKind::Struct(struct_fields) => {
            let Token::Map(len) = source.token()? else { return None };
            let mut fields = struct_fields.iter();
            for _ in 0..len {
                // They come in order, unless some are skipped.
                let field = fields.find(|field| source.skip_text(field.name))?;
                unpack(layout, &field.node, source, put)?;
            }
        }
    }
    Some(())
}
