//! A list of ids to draw from.

use rand::Rng;

use crate::base::below;
use crate::storage::AgentId;

/// Some ids, ascending. Ids without gaps between them take no memory.
#[derive(Clone)]
pub(crate) struct IdList {
    first: u64,
    len: usize,
    /// Empty if the ids simply count up from `first`.
    listed: Vec<AgentId>,
}

/// The least and the greatest of some ids, and their number.
pub(super) struct IdSpan {
    first: u64,
    last: u64,
    len: usize,
}

impl IdSpan {
    pub(super) const EMPTY: Self = Self { first: u64::MAX, last: 0, len: 0 };

    #[inline(always)]
    pub(super) fn add(&mut self, id: AgentId) {
        *self = Self { first: self.first.min(id.0), last: self.last.max(id.0), len: self.len + 1 };
    }
}

impl IdList {
    /// The ids of `span`. If they have gaps, `sorted` must list them.
    pub(super) fn new(
        IdSpan { first, last, len }: IdSpan,
        sorted: impl FnOnce() -> Vec<AgentId>,
    ) -> Self {
        let has_gaps = len > 0 && last - first >= len as u64;
        Self { first, len, listed: if has_gaps { sorted() } else { Vec::new() } }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Adds an id above all the others.
    pub(super) fn push(&mut self, id: AgentId) {
        if self.len == 0 {
            self.first = id.0;
        } else if !self.listed.is_empty() || id.0 != self.first + self.len as u64 {
            self.listed
                .extend((self.listed.len()..self.len).map(|nth| AgentId(self.first + nth as u64)));
            self.listed.push(id);
        }
        self.len += 1;
    }

    /// Any one of the ids, each with the same chance.
    #[inline]
    pub(super) fn draw(&self, rng: &mut impl Rng) -> Option<AgentId> {
        let nth = (self.len > 0).then(|| below(rng, self.len))?;
        Some(self.listed.get(nth).copied().unwrap_or(AgentId(self.first + nth as u64)))
    }
}
