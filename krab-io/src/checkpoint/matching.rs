//! Which saved values are which of today's model, whose types may have been renamed or added.

use krab_core::plugin::state::{Block, PartKind, StateTable, Token};

use super::SavedPiece;
use crate::base::shown;

/// Where one of the model's parts comes from.
enum Source {
    /// This place among the saved parts.
    Saved(usize),
    /// This packed value, for every row.
    Filler(Vec<u8>),
}

pub(super) struct Matching(Vec<Source>);

impl Matching {
    /// Parts go by name. The types left over on both sides go in order, as they were renamed.
    pub(super) fn new(
        saved: &SavedPiece,
        piece: &StateTable,
        notes: &mut Vec<String>,
    ) -> Result<Self, String> {
        let mut free: Vec<_> = saved.parts.iter().enumerate().collect();
        let mut take = |wanted: &dyn Fn(&str, bool) -> bool| {
            let found = free.iter().position(|(_, part)| wanted(&part.name, part.is_type));
            found.map(|found| free.remove(found).0)
        };
        let by_name = piece.parts.iter().map(|part| {
            take(&|name, is_type| name == part.name && is_type == (part.kind == PartKind::Value))
        });
        let by_name: Vec<_> = by_name.collect();
        let (owner, mut sources) = (&piece.name, Vec::new());
        for (part, found) in piece.parts.iter().zip(by_name) {
            let (name, is_type) = (&part.name, part.kind == PartKind::Value);
            sources.push(if let Some(place) = found {
                Source::Saved(place)
            } else if let Some(place) = take(&|_, was_type| is_type && was_type) {
                let old = shown(&saved.parts[place].name);
                notes.push(format!("the `{old}` of `{owner}` is read as `{name}`"));
                Source::Saved(place)
            } else if part.kind == PartKind::Optional {
                let mut none = Vec::new();
                Token::List(0).put(&mut none);
                Source::Filler(none)
            } else {
                notes.push(format!(
                    "`{owner}` was saved without a `{name}`, which takes its default"
                ));
                Source::Filler((part.default)().ok_or_else(|| {
                    format!("`{owner}` was saved without a `{name}`; give that type a `Default`")
                })?)
            });
        }
        match free.first() {
            Some((_, lost)) => Err(format!(
                "`{owner}` was saved with a `{}`, which would be lost; declare it again",
                shown(&lost.name)
            )),
            None => Ok(Self(sources)),
        }
    }

    /// `block` has the saved parts.
    pub(super) fn apply(&self, Block { rows, mut parts }: Block) -> Block {
        let parts = self.0.iter().map(|source| match source {
            Source::Saved(place) => std::mem::take(&mut parts[*place]),
            Source::Filler(value) => value.repeat(rows),
        });
        Block { rows, parts: parts.collect() }
    }
}
