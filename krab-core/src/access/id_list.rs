//! A list of ids to draw from.

use std::sync::{Arc, Mutex};

use rand::Rng;

use crate::base::{below, lock};
use crate::storage::{AgentId, Ids, Threads};

/// Some ids, ascending. Ids without gaps between them take no memory.
#[derive(Clone)]
pub(crate) struct IdList {
    first: u64,
    len: usize,
    /// Empty if the ids simply count up from `first`.
    listed: Vec<AgentId>,
}

/// The list of a kind's living agents, which is kept for as long as none is born or dies.
#[derive(Default)]
pub(super) struct KeptIdList(Mutex<Option<((u64, usize), Arc<IdList>)>>);

impl KeptIdList {
    pub(super) fn of_living(&self, ids: Ids<'_>, threads: Threads) -> Arc<IdList> {
        let version = ids.version();
        let kept = lock(&self.0).take().filter(|kept| kept.0 == version);
        let list = kept.map_or_else(|| Arc::new(IdList::of_living(ids, threads)), |kept| kept.1);
        *lock(&self.0) = Some((version, list.clone()));
        list
    }
}

impl IdList {
    /// The living agents in a kind's tables.
    fn of_living(ids: Ids<'_>, threads: Threads) -> Self {
        match ids.living_range(threads) {
            Some(all) => Self { first: all.start, len: all.count(), listed: Vec::new() },
            None => Self::from_sorted(ids.living(threads)),
        }
    }

    pub(super) fn from_sorted(ids: Vec<AgentId>) -> Self {
        let (first, len) = (ids.first().map_or(0, |id| id.0), ids.len());
        let has_gaps = ids.last().is_some_and(|last| last.0 - first >= len as u64);
        Self { first, len, listed: if has_gaps { ids } else { Vec::new() } }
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
