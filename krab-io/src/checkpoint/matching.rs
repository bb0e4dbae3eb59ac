//! Matches the parts of a saved table to those of the current model, whose types may have been
//! renamed or added.

use krab_core::plugin::state::{Block, PartKind, StateTable, Token};

use super::SavedTable;
use crate::base::excerpt;

/// Where one of the model's parts comes from.
enum PartSource {
    /// The saved part at this index.
    Saved(usize),
    /// This packed value, for every row.
    Constant(Vec<u8>),
}

/// The source of each of the model's parts, in order.
pub(super) struct PartMapping(Vec<PartSource>);

impl PartMapping {
    /// Parts are matched by name. The types left over on both sides are taken to have been renamed,
    /// and are matched in order.
    pub(super) fn new(
        saved: &SavedTable,
        table: &StateTable,
        notes: &mut Vec<String>,
    ) -> Result<Self, String> {
        let mut free: Vec<_> = saved.parts.iter().enumerate().collect();
        let mut take = |wanted: &dyn Fn(&str, bool) -> bool| {
            let found = free.iter().position(|(_, part)| wanted(&part.name, part.is_type));
            found.map(|found| free.remove(found).0)
        };
        let by_name = table.parts.iter().map(|part| {
            take(&|name, is_type| name == part.name && is_type == (part.kind == PartKind::Value))
        });
        let by_name: Vec<_> = by_name.collect();
        let (owner, mut sources) = (&table.name, Vec::new());
        for (part, found) in table.parts.iter().zip(by_name) {
            let (name, is_type) = (&part.name, part.kind == PartKind::Value);
            sources.push(if let Some(index) = found {
                PartSource::Saved(index)
            } else if let Some(index) = take(&|_, was_type| is_type && was_type) {
                let old = excerpt(&saved.parts[index].name);
                notes.push(format!("the `{old}` of `{owner}` is read as `{name}`"));
                PartSource::Saved(index)
            } else if part.kind == PartKind::Optional {
                let mut none = Vec::new();
                Token::List(0).put(&mut none);
                PartSource::Constant(none)
            } else {
                notes.push(format!(
                    "`{owner}` was saved without a `{name}`, which takes its default"
                ));
                PartSource::Constant((part.default)().ok_or_else(|| {
                    format!("`{owner}` was saved without a `{name}`; give that type a `Default`")
                })?)
            });
        }
        match free.first() {
            Some((_, lost)) => Err(format!(
                "`{owner}` was saved with a `{}`, which would be lost; declare it again",
                excerpt(&lost.name)
            )),
            None => Ok(Self(sources)),
        }
    }

    /// Turns a block of the saved parts into a block of the model's parts.
    pub(super) fn apply(&self, Block { rows, mut parts }: Block) -> Block {
        let parts = self.0.iter().map(|source| match source {
            PartSource::Saved(index) => std::mem::take(&mut parts[*index]),
            PartSource::Constant(value) => value.repeat(rows),
        });
        Block { rows, parts: parts.collect() }
    }
}
