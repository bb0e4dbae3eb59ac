//! A list for each agent id: in an array while ids lie close together, and otherwise in a table.

use krab_core::AgentId;
use krab_core::plugin::memory::FixedMap;
use rayon::prelude::*;

/// The array may be this many times as long as the lists in use.
const MAX_SLOTS_PER_LIST: usize = 4;
const FIRST_REVIEW: usize = 64;

/// Lists to a task.
const BLOCK: usize = 512;

/// Which lists are where follows from history, and must not show.
pub(super) struct ListsById<T> {
    near: Vec<Vec<T>>,
    /// Ids beyond `near`.
    far: FixedMap<AgentId, Vec<T>>,
    /// The size of `far` at which to see whether `near` should grow.
    next_review: usize,
}

impl<T> Default for ListsById<T> {
    fn default() -> Self {
        Self { near: Vec::new(), far: FixedMap::default(), next_review: FIRST_REVIEW }
    }
}

impl<T: Send + Sync> ListsById<T> {
    #[inline]
    pub(super) fn get(&self, id: AgentId) -> &[T] {
        self.near.get(id.get() as usize).or_else(|| self.far.get(&id)).map_or(&[], Vec::as_slice)
    }

    /// The list of `id`, to add to.
    #[inline]
    pub(super) fn entry(&mut self, id: AgentId) -> &mut Vec<T> {
        if self.far.len() >= self.next_review {
            self.review();
        }
        match self.near.get_mut(id.get() as usize) {
            Some(list) => list,
            None => self.far.entry(id).or_default(),
        }
    }

    /// Changes the list of `id`, if it has one, and lets it go if that empties it.
    pub(super) fn shrink<R>(
        &mut self,
        id: AgentId,
        change: impl FnOnce(&mut Vec<T>) -> R,
    ) -> Option<R> {
        let list = self.near.get_mut(id.get() as usize).or_else(|| self.far.get_mut(&id))?;
        let outcome = change(list);
        if list.is_empty() {
            *list = Vec::new();
            self.far.remove(&id);
        }
        Some(outcome)
    }

    pub(super) fn take(&mut self, id: AgentId) -> Vec<T> {
        self.shrink(id, std::mem::take).unwrap_or_default()
    }

    /// How many lists there are at most.
    pub(super) fn slot_count(&self) -> usize {
        self.near.len() + self.far.len()
    }

    /// The lists that hold anything, in order of id.
    pub(super) fn iter(&self) -> impl Iterator<Item = (AgentId, &[T])> {
        let mut far: Vec<_> = self.far.iter().map(|(&id, list)| (id, list)).collect();
        far.sort_unstable_by_key(|&(id, _)| id);
        let all = (0..).map(AgentId::new).zip(&self.near).chain(far);
        all.filter(|(_, list)| !list.is_empty()).map(|(id, list)| (id, &list[..]))
    }

    /// All lists, in tasks, in no order but the same as [`tasks_mut`](Self::tasks_mut).
    pub(super) fn tasks(&self) -> impl IndexedParallelIterator<Item = Vec<(AgentId, &Vec<T>)>> {
        let far = self.far.iter().map(|(&id, list)| (id, list));
        let all: Vec<_> = (0..).map(AgentId::new).zip(&self.near).chain(far).collect();
        all.into_par_iter().chunks(BLOCK)
    }

    pub(super) fn tasks_mut(
        &mut self,
    ) -> impl IndexedParallelIterator<Item = Vec<(AgentId, &mut Vec<T>)>> {
        let far = self.far.iter_mut().map(|(&id, list)| (id, list));
        let all: Vec<_> = (0..).map(AgentId::new).zip(&mut self.near).chain(far).collect();
        all.into_par_iter().chunks(BLOCK)
    }

    #[cold]
    fn review(&mut self) {
        let in_use = self.far.len() + self.near.iter().filter(|list| !list.is_empty()).count();
        let needed = self.far.keys().map(|id| id.get().saturating_add(1)).max().unwrap_or(0);
        self.next_review *= 2;
        if needed <= (MAX_SLOTS_PER_LIST * in_use) as u64 {
            self.near.resize_with(needed as usize, Vec::new);
            std::mem::take(&mut self.far)
                .into_iter()
                .for_each(|(id, list)| self.near[id.get() as usize] = list);
            self.next_review = FIRST_REVIEW.max(self.near.len() / 16);
        }
    }
}
