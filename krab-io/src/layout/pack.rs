//! Packs a file's cells into rows of the model's values.

use krab_core::plugin::state::{Packed, Part, PartKind, Shape, Token};

use super::escape::{is_blank, unescaped};
use super::scalar::{
    DecimalMarks, accepted, hidden_limit, plain_variant, put_scalar, whole_number,
};
use super::{Column, Layout, Node, NodeKind, StructField, json, none};
use crate::base::excerpt;

/// The index of a column in the layout, and what is wrong with its cell.
pub(crate) type CellError = (usize, String);

/// Packs the parts of a layout from the columns that a file has, with defaults for the others.
pub(crate) struct RowPacker<'a> {
    columns: &'a [Column],
    parts: &'a [Part],
    nodes: Vec<Node>,
}

impl<'a> RowPacker<'a> {
    /// `has` says whether the file has a column. The error is the index of a missing column that
    /// has no default.
    pub(crate) fn new(
        layout: &'a Layout,
        parts: &'a [Part],
        has: impl Fn(usize) -> bool,
    ) -> Result<Self, usize> {
        let nodes = layout.nodes.iter().zip(parts).map(|(node, part)| match part.kind {
            PartKind::Optional => fill_in(node, None, &has),
            PartKind::Bookkeeping => Ok(constant((part.default)().unwrap_or_default())),
            _ => fill_in(node, (part.default)().as_deref(), &has),
        });
        Ok(Self { columns: &layout.columns, parts, nodes: nodes.collect::<Result<_, _>>()? })
    }

    /// Appends one row's value to each of `parts`. `cell` gives a column's text, untrimmed.
    pub(crate) fn pack_row<'r>(
        &self,
        cell: &dyn Fn(usize) -> &'r str,
        decimals: &mut DecimalMarks,
        parts: &mut [Vec<u8>],
    ) -> Result<(), CellError> {
        let mut row = CellPacker { columns: self.columns, cell, decimals };
        for ((node, part), out) in self.nodes.iter().zip(self.parts).zip(parts) {
            let start = out.len();
            row.put(node, out)?;
            let mut value = Packed(&out[start..]);
            let is_absent =
                part.kind == PartKind::Optional && value.token() == Some(Token::List(0));
            if !node.columns.is_empty() && !is_absent {
                let refused = |cause| format!("the model's `{}` refuses it ({cause})", part.name);
                (part.check)(value.0).map_err(|cause| (node.columns.start, refused(cause)))?;
            }
        }
        Ok(())
    }
}

fn constant(bytes: Vec<u8>) -> Node {
    Node { columns: 0..0, kind: NodeKind::Constant(bytes) }
}

/// `node` without the columns that the file lacks. Their values come from serde's defaults, or
/// else from the packed `default`.
fn fill_in(
    node: &Node,
    default: Option<&[u8]>,
    has: &dyn Fn(usize) -> bool,
) -> Result<Node, usize> {
    let is_missing = |node: &Node| !node.columns.is_empty() && !node.columns.clone().any(has);
    let mut inside = default.map(Packed);
    let len = match inside.as_mut().and_then(Packed::token) {
        Some(Token::Map(len) | Token::List(len)) => len,
        _ => 0,
    };
    let mut next_default = || inside.as_mut()?.value();
    let kind = match (&node.kind, default) {
        (NodeKind::Struct(struct_fields), _) => {
            let defaults: Vec<_> = (0..len).map(|_| (next_default(), next_default())).collect();
            let kept =
                struct_fields.iter().filter(|one| !(one.has_default && is_missing(&one.node)));
            let kept = kept.map(|field| {
                let is_its = |key: &[u8]| Packed(key).peek() == Some(Token::Text(field.name));
                let default = defaults.iter().find(|entry| entry.0.is_some_and(is_its));
                let node = fill_in(&field.node, default.and_then(|entry| entry.1), has)?;
                Ok(StructField { node, ..*field })
            });
            NodeKind::Struct(kept.collect::<Result<_, usize>>()?)
        }
        (NodeKind::Tuple(items), _) => {
            let items = items.iter().map(|item| fill_in(item, next_default(), has));
            NodeKind::Tuple(items.collect::<Result<_, _>>()?)
        }
        (NodeKind::Optional { as_list, inner }, _) if !is_missing(node) => {
            NodeKind::Optional { as_list: *as_list, inner: fill_in(inner, None, has)?.into() }
        }
        (kind, _) if !is_missing(node) => kind.clone(),
        (_, Some(default)) => return Ok(constant(default.to_vec())),
        (NodeKind::Optional { as_list, .. }, None) => return Ok(constant(none(*as_list))),
        (NodeKind::Presence { without, .. }, None) => return Ok(constant(without.clone())),
        (_, None) => return Err(node.columns.start),
    };
    Ok(Node { columns: node.columns.clone(), kind })
}

/// Packs the cells of one row.
struct CellPacker<'a, 'r> {
    columns: &'a [Column],
    cell: &'a dyn Fn(usize) -> &'r str,
    decimals: &'a mut DecimalMarks,
}

impl CellPacker<'_, '_> {
    fn put(&mut self, node: &Node, out: &mut Vec<u8>) -> Result<(), CellError> {
        let first = node.columns.start;
        match &node.kind {
            NodeKind::Constant(bytes) => out.extend(bytes),
            NodeKind::Leaf => self.put_leaf(first, out).map_err(|cause| (first, cause))?,
            NodeKind::Presence { without, .. } if self.is_blank(node) => out.extend(without),
            NodeKind::Presence { with, without } => {
                let mut flag = Vec::new();
                self.put_leaf(first, &mut flag).map_err(|cause| (first, cause))?;
                out.extend(if Packed(&flag).peek() == Some(Token::Flag(true)) {
                    with
                } else {
                    without
                });
            }
            NodeKind::Optional { as_list, .. } if self.is_blank(node) => out.extend(none(*as_list)),
            NodeKind::Optional { as_list, inner } => {
                if *as_list {
                    Token::List(1).put(out);
                }
                self.put(inner, out)?;
            }
            NodeKind::Tuple(items) => {
                Token::List(items.len()).put(out);
                items.iter().try_for_each(|item| self.put(item, out))?;
            }
            NodeKind::Struct(struct_fields) => {
                Token::Map(struct_fields.iter().filter(|one| !self.is_skipped(one)).count())
                    .put(out);
                for field in struct_fields {
                    if !self.is_skipped(field) {
                        Token::Text(field.name).put(out);
                        self.put(&field.node, out)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn is_blank(&self, node: &Node) -> bool {
        node.columns.clone().all(|column| is_blank((self.cell)(column).trim()))
    }

    /// Whether the field is a list or map that `skip_serializing_if` has left out.
    fn is_skipped(&self, StructField { has_default, node, .. }: &StructField) -> bool {
        let is_collection = |shape: &Shape| matches!(shape, Shape::List(_) | Shape::Map(..));
        *has_default
            && matches!(node.kind, NodeKind::Leaf)
            && is_collection(&self.columns[node.columns.start].shape)
            && self.is_blank(node)
    }

    fn put_leaf(&mut self, column: usize, out: &mut Vec<u8>) -> Result<(), String> {
        let Column { shape, is_optional, .. } = &self.columns[column];
        let text = unescaped((self.cell)(column), *is_optional);
        let packed = match shape {
            Shape::Text => Some(Token::Text(text)).map(|text| text.put(out)),
            Shape::Enum(variants) if !text.starts_with('{') => {
                plain_variant(text, variants).map(|name| Token::Text(name).put(out))
            }
            Shape::Flag | Shape::Integer { .. } | Shape::F32 | Shape::F64 => {
                put_scalar(&self.decimals.with_point(text)?, shape, out)
            }
            _ => json::put(text, shape, out),
        };
        packed.ok_or_else(|| match text {
            "" => format!("it is empty; give {}", accepted(shape)),
            _ if matches!(shape, Shape::Enum(_)) && whole_number(text).is_some() => format!(
                "it cannot be `{0}`; give {1}, or mark a variant with `#[serde(rename = \"{0}\")]`",
                excerpt(text),
                accepted(shape)
            ),
            _ => format!(
                "it cannot be `{}`; give {}{}",
                excerpt(text),
                accepted(shape),
                hidden_limit(text, shape)
            ),
        })
    }
}
