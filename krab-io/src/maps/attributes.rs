//! Reads the attributes of a map's features into a model's own type.

use std::borrow::Cow;

use krab_core::plugin::state::{Block, Part, Shape};

use crate::base::{excerpt, name_list};
use crate::layout::{DecimalMarks, Layout, RowPacker, escaped};

/// A value of `part` for each of the `rows`, which give the index among `names` and the text of each attribute that they have.
///
/// If attributes `may_be_absent`, an optional field needs none. An error has its cause, and the index of its row if it has one.
pub fn pack_attributes(
    part: &Part,
    names: &[String],
    may_be_absent: bool,
    rows: &mut dyn ExactSizeIterator<Item = &[(u32, String)]>,
) -> Result<Block, (Option<usize>, String)> {
    let (parts, mut block) =
        (std::slice::from_ref(part), Block { rows: rows.len(), parts: vec![Vec::new()] });
    if block.rows == 0 {
        return Ok(block);
    }
    let layout = Layout::new(Vec::new(), parts);
    let sources = Vec::from_iter(layout.columns.iter().map(|column| {
        names
            .iter()
            .position(|name| *name == column.name)
            .or_else(|| names.iter().position(|name| column.is_called(name)))
    }));
    let has = |column: usize| {
        sources[column].is_some() || (may_be_absent && layout.columns[column].is_optional)
    };
    let packer = RowPacker::new(&layout, parts, has).map_err(|column| {
        let (name, found) = (&layout.columns[column].name, name_list(names.iter().map(String::as_str)));
        let among = if found.is_empty() { "or any other".to_owned() } else { format!("among {found}") };
        (None, format!("it has no attribute `{name}` {among}; add one, or give that field of `{}` `#[serde(default)]`", part.name))
    })?;
    let mut decimals = DecimalMarks::new('.');
    for (row, attributes) in rows.enumerate() {
        let cells = Vec::from_iter(layout.columns.iter().zip(&sources).map(|(column, &source)| {
            match attributes.iter().find(|one| Some(one.0 as usize) == source) {
                Some((_, text)) if matches!(column.shape, Shape::Text) => {
                    escaped(text, column.is_optional)
                }
                other => Cow::from(other.map_or("", |one| &one.1)),
            }
        }));
        packer.pack_row(&|column| &cells[column], &mut decimals, &mut block.parts).map_err(
            |(column, cause)| {
                let name =
                    sources[column].map_or(&layout.columns[column].name, |source| &names[source]);
                let optional =
                    if cells[column].is_empty() { ", or make that field an `Option`" } else { "" };
                (Some(row), format!("attribute `{}`: {cause}{optional}", excerpt(name)))
            },
        )?;
    }
    Ok(block)
}
