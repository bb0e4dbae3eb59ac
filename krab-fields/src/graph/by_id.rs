//! A list for each agent id: in an array while the ids are dense, and otherwise in a hash map.

use krab_core::AgentId;
use krab_core::plugin::agents::upcoming_after;
use krab_core::plugin::memory::FixedMap;
use krab_core::plugin::tasks::each_task;
use rayon::prelude::*;

use super::additions::{Additions, IDS_PER_BLOCK};
use super::packed_lists::{ListMut, PackedLists};
use super::sorted_list::{ListItem, ListRef, SortedList};

/// The array may have at most this many slots for each list in use.
const MAX_SLOTS_PER_LIST: usize = 4;
const FIRST_GROWTH_CHECK: usize = 64;

/// How many lists one parallel task handles.
const LISTS_PER_TASK: usize = 512;

/// Whether a list is in `dense` or in `sparse` depends on earlier changes, and must not affect
/// results. The one exception is the last draw of [`Topology::ErdosRenyi`](super::Topology).
pub(super) struct ListsById<T> {
    pub(super) dense: PackedLists<T>,
    /// The lists of the ids beyond the end of `dense`.
    pub(super) sparse: FixedMap<AgentId, SortedList<T>>,
    /// The size of `sparse` at which to see whether `dense` should grow.
    next_growth_check: usize,
}

impl<T> Default for ListsById<T> {
    fn default() -> Self {
        Self {
            dense: PackedLists::default(),
            sparse: FixedMap::default(),
            next_growth_check: FIRST_GROWTH_CHECK,
        }
    }
}

impl<T: ListItem> ListsById<T> {
    #[inline]
    pub(super) fn get(&self, id: AgentId) -> ListRef<'_, T> {
        let in_map = || self.sparse.get(&id).map_or(ListRef::EMPTY, SortedList::get);
        self.dense.get(id.get() as usize).unwrap_or_else(in_map)
    }

    /// Like [`get`](Self::get). In a pass over a few agents, it also prefetches the lists of the next ones.
    #[inline]
    pub(super) fn get_in_turn(&self, id: AgentId) -> ListRef<'_, T> {
        if let Some([first, _, third]) = upcoming_after(id) {
            self.dense.prefetch_slot(third.get() as usize);
            self.dense.prefetch_spilled(first.get() as usize);
        }
        self.get(id)
    }

    /// The list of `id`, to add to.
    #[inline]
    pub(super) fn entry(&mut self, id: AgentId) -> ListMut<'_, T> {
        if self.sparse.len() >= self.next_growth_check {
            self.try_grow_dense();
        }
        self.dense
            .get_mut(id.get() as usize)
            .unwrap_or_else(|| self.sparse.entry(id).or_default().into())
    }

    /// Inserts items into their lists in order, in parallel. The lists have `old_count` items so far. Gives the ids whose
    /// lists were empty.
    pub(super) fn add_all(&mut self, additions: Additions<T>, old_count: usize) -> Vec<AgentId> {
        let Some(last_id) = additions.last_id() else { return Vec::new() };
        let last_id = self.sparse.keys().map(|id| id.get()).fold(last_id, u64::max);
        if last_id >= (self.slot_count() + additions.len()) as u64 {
            // The ids are too far apart for the array.
            let add = |(id, item): (AgentId, &T)| {
                let mut list = self.entry(id);
                let was_empty = list.is_empty();
                list.insert(item.clone());
                was_empty.then_some(id)
            };
            return additions.iter().filter_map(add).collect();
        }

        self.grow_dense(self.dense.len().max(last_id as usize + 1));
        if let Some(slot_len) = self.dense.better_slot_len(old_count + additions.len())
            && let Some(filler) = additions.any_item()
        {
            self.dense.lengthen_slots(slot_len, filler.clone());
        }
        let chunks = self.dense.chunks_mut(IDS_PER_BLOCK);
        let mut were_empty = vec![Vec::new(); chunks.len()];
        each_task("link", (chunks, &mut were_empty), |block, (chunk, were_empty)| {
            let mut lists = chunk.into_lists();
            additions.each_id_in_block(block as u64, |id, items| {
                if let Some(mut list) = lists.next().filter(|_| !items.is_empty()) {
                    were_empty.extend(list.is_empty().then_some(id));
                    list.insert_all(items.iter().map(|&item| item.clone()));
                }
            });
        });
        were_empty.concat()
    }

    /// Packs the lists anew if they have outgrown their slots. They have `item_count` items.
    pub(super) fn repack(&mut self, item_count: usize) {
        let any_item = || self.iter().next().map(|(_, list)| list[0].clone());
        if let Some(slot_len) = self.dense.better_slot_len(item_count)
            && let Some(filler) = any_item()
        {
            self.dense.lengthen_slots(slot_len, filler);
        }
    }

    /// Applies `change` to the list of `id`, if there is one, and frees the list if it becomes
    /// empty.
    pub(super) fn shrink<R>(
        &mut self,
        id: AgentId,
        change: impl FnOnce(&mut ListMut<'_, T>) -> R,
    ) -> Option<R> {
        let mut list = self
            .dense
            .get_mut(id.get() as usize)
            .or_else(|| self.sparse.get_mut(&id).map(ListMut::from))?;
        let outcome = change(&mut list);
        if list.is_empty() {
            self.sparse.remove(&id);
        }
        Some(outcome)
    }

    pub(super) fn replace(&mut self, id: AgentId, list: SortedList<T>) {
        self.take(id);
        if list.get().len() > 0 {
            self.entry(id).assign(list);
        }
    }

    pub(super) fn take(&mut self, id: AgentId) -> Vec<T> {
        self.shrink(id, |list| list.take()).unwrap_or_default()
    }

    /// An upper bound on the number of lists.
    pub(super) fn slot_count(&self) -> usize {
        self.dense.len() + self.sparse.len()
    }

    /// The lists that hold anything, in order of id.
    pub(super) fn iter(&self) -> impl Iterator<Item = (AgentId, &[T])> {
        let mut sparse: Vec<_> =
            self.sparse.iter().map(|(&id, list)| (id, list.get().as_slice())).collect();
        sparse.sort_unstable_by_key(|&(id, _)| id);
        self.dense_from(0).chain(sparse).filter(|(_, list)| !list.is_empty())
    }

    /// All lists, cut into parallel tasks. The order is arbitrary, but the same as in
    /// [`tasks_mut`](Self::tasks_mut).
    pub(super) fn tasks(&self) -> impl IndexedParallelIterator<Item = Vec<(AgentId, &[T])>> {
        let dense = |task| self.dense_from(task * LISTS_PER_TASK).take(LISTS_PER_TASK).collect();
        let sparse: Vec<_> =
            self.sparse.iter().map(|(&id, list)| (id, list.get().as_slice())).collect();
        (0..self.dense.len().div_ceil(LISTS_PER_TASK))
            .into_par_iter()
            .map(dense)
            .chain(sparse.into_par_iter().chunks(LISTS_PER_TASK))
    }

    pub(super) fn tasks_mut(
        &mut self,
    ) -> impl IndexedParallelIterator<Item = Vec<(AgentId, &mut [T])>> {
        let dense = self.dense.chunks_mut(LISTS_PER_TASK).into_par_iter().enumerate().map(
            |(task, chunk)| {
                let ids = ((task * LISTS_PER_TASK) as u64..).map(AgentId::new);
                ids.zip(chunk.into_lists().map(ListMut::into_slice)).collect()
            },
        );
        let sparse: Vec<_> =
            self.sparse.iter_mut().map(|(&id, list)| (id, &mut list.as_mut_vec()[..])).collect();
        dense.chain(sparse.into_par_iter().chunks(LISTS_PER_TASK))
    }

    fn dense_from(&self, first: usize) -> impl Iterator<Item = (AgentId, &[T])> {
        (first..)
            .map_while(|list| Some((AgentId::new(list as u64), self.dense.get(list)?.as_slice())))
    }

    /// Moves all sparse lists into the array, unless too much of the array would be unused.
    #[cold]
    fn try_grow_dense(&mut self) {
        let in_use =
            self.sparse.len() + self.dense_from(0).filter(|(_, list)| !list.is_empty()).count();
        let needed = self.sparse.keys().map(|id| id.get().saturating_add(1)).max().unwrap_or(0);
        self.next_growth_check *= 2;
        if needed <= (MAX_SLOTS_PER_LIST * in_use) as u64 {
            self.grow_dense(needed as usize);
        }
    }

    /// Makes the array `len` long, which must be enough for all sparse lists, and moves them into it.
    fn grow_dense(&mut self, len: usize) {
        self.dense.grow(len);
        for (id, list) in std::mem::take(&mut self.sparse) {
            self.dense.get_mut(id.get() as usize).expect("the array is long enough").assign(list);
        }
        self.next_growth_check = FIRST_GROWTH_CHECK.max(len / 16);
    }
}
