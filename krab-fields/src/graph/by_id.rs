//! A list for each agent id: in an array while the ids are dense, and otherwise in a hash map.

use krab_core::AgentId;
use krab_core::plugin::memory::FixedMap;
use rayon::prelude::*;

/// The array may have at most this many slots for each list in use.
const MAX_SLOTS_PER_LIST: usize = 4;
const FIRST_GROWTH_CHECK: usize = 64;

/// How many lists one parallel task handles.
const LISTS_PER_TASK: usize = 512;

/// Whether a list is in `dense` or in `sparse` depends on earlier changes, and must not affect
/// results.
pub(super) struct ListsById<T> {
    dense: Vec<Vec<T>>,
    /// The lists of the ids beyond the end of `dense`.
    sparse: FixedMap<AgentId, Vec<T>>,
    /// The size of `sparse` at which to see whether `dense` should grow.
    next_growth_check: usize,
}

impl<T> Default for ListsById<T> {
    fn default() -> Self {
        Self {
            dense: Vec::new(),
            sparse: FixedMap::default(),
            next_growth_check: FIRST_GROWTH_CHECK,
        }
    }
}

impl<T: Send + Sync> ListsById<T> {
    #[inline]
    pub(super) fn get(&self, id: AgentId) -> &[T] {
        self.dense
            .get(id.get() as usize)
            .or_else(|| self.sparse.get(&id))
            .map_or(&[], Vec::as_slice)
    }

    /// The list of `id`, to add to.
    #[inline]
    pub(super) fn entry(&mut self, id: AgentId) -> &mut Vec<T> {
        if self.sparse.len() >= self.next_growth_check {
            self.try_grow_dense();
        }
        match self.dense.get_mut(id.get() as usize) {
            Some(list) => list,
            None => self.sparse.entry(id).or_default(),
        }
    }

    /// Applies `change` to the list of `id`, if there is one, and frees the list if it becomes
    /// empty.
    pub(super) fn shrink<R>(
        &mut self,
        id: AgentId,
        change: impl FnOnce(&mut Vec<T>) -> R,
    ) -> Option<R> {
        let list = self.dense.get_mut(id.get() as usize).or_else(|| self.sparse.get_mut(&id))?;
        let outcome = change(list);
        if list.is_empty() {
            *list = Vec::new();
            self.sparse.remove(&id);
        }
        Some(outcome)
    }

    pub(super) fn take(&mut self, id: AgentId) -> Vec<T> {
        self.shrink(id, std::mem::take).unwrap_or_default()
    }

    /// An upper bound on the number of lists.
    pub(super) fn slot_count(&self) -> usize {
        self.dense.len() + self.sparse.len()
    }

    /// The lists that hold anything, in order of id.
    pub(super) fn iter(&self) -> impl Iterator<Item = (AgentId, &[T])> {
        let mut sparse: Vec<_> = self.sparse.iter().map(|(&id, list)| (id, list)).collect();
        sparse.sort_unstable_by_key(|&(id, _)| id);
        let all = (0..).map(AgentId::new).zip(&self.dense).chain(sparse);
        all.filter(|(_, list)| !list.is_empty()).map(|(id, list)| (id, &list[..]))
    }

    /// All lists, cut into parallel tasks. The order is arbitrary, but the same as in
    /// [`tasks_mut`](Self::tasks_mut).
    pub(super) fn tasks(&self) -> impl IndexedParallelIterator<Item = Vec<(AgentId, &Vec<T>)>> {
        let sparse = self.sparse.iter().map(|(&id, list)| (id, list));
        let all: Vec<_> = (0..).map(AgentId::new).zip(&self.dense).chain(sparse).collect();
        all.into_par_iter().chunks(LISTS_PER_TASK)
    }

    pub(super) fn tasks_mut(
        &mut self,
    ) -> impl IndexedParallelIterator<Item = Vec<(AgentId, &mut Vec<T>)>> {
        let sparse = self.sparse.iter_mut().map(|(&id, list)| (id, list));
        let all: Vec<_> = (0..).map(AgentId::new).zip(&mut self.dense).chain(sparse).collect();
        all.into_par_iter().chunks(LISTS_PER_TASK)
    }

    /// Moves all sparse lists into the array, unless too much of the array would be unused.
    #[cold]
    fn try_grow_dense(&mut self) {
        let in_use = self.sparse.len() + self.dense.iter().filter(|list| !list.is_empty()).count();
        let needed = self.sparse.keys().map(|id| id.get().saturating_add(1)).max().unwrap_or(0);
        self.next_growth_check *= 2;
        if needed <= (MAX_SLOTS_PER_LIST * in_use) as u64 {
            self.dense.resize_with(needed as usize, Vec::new);
            std::mem::take(&mut self.sparse)
                .into_iter()
                .for_each(|(id, list)| self.dense[id.get() as usize] = list);
            self.next_growth_check = FIRST_GROWTH_CHECK.max(self.dense.len() / 16);
        }
    }
}
