//! A list for each agent id: in an array while the ids are dense, and otherwise in a hash map.

use krab_core::AgentId;
use krab_core::plugin::memory::FixedMap;
use krab_core::plugin::tasks::each_task;
use rayon::prelude::*;

use super::packed_lists::{ListMut, PackedLists};

/// The array may have at most this many slots for each list in use.
const MAX_SLOTS_PER_LIST: usize = 4;
const FIRST_GROWTH_CHECK: usize = 64;

/// How many lists one parallel task handles.
const LISTS_PER_TASK: usize = 512;
const IDS_PER_BLOCK: usize = 4096;

/// Whether a list is in `dense` or in `sparse` depends on earlier changes, and must not affect
/// results. The one exception is the last draw of [`Topology::ErdosRenyi`](super::Topology).
pub(super) struct ListsById<T> {
    pub(super) dense: PackedLists<T>,
    /// The lists of the ids beyond the end of `dense`.
    pub(super) sparse: FixedMap<AgentId, Vec<T>>,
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

/// Many items that wait to be added to lists. They are kept by blocks of ids, so that the lists of one
/// block can be filled while they are in the cache.
pub(super) struct Additions<T> {
    /// The items of each block, and the offset of each item's id in the block.
    blocks: FixedMap<u64, (Vec<T>, Vec<u16>)>,
    last_id: u64,
}

impl<T> Default for Additions<T> {
    fn default() -> Self {
        Self { blocks: FixedMap::default(), last_id: 0 }
    }
}

impl<T> Additions<T> {
    #[inline]
    pub(super) fn push(&mut self, id: AgentId, item: T) {
        let (block, offset) = (id.get() / IDS_PER_BLOCK as u64, id.get() % IDS_PER_BLOCK as u64);
        self.last_id = self.last_id.max(id.get());
        let (items, offsets) = self.blocks.entry(block).or_default();
        items.push(item);
        offsets.push(offset as u16);
    }
}

impl<T: Clone + Send + Sync> ListsById<T> {
    #[inline]
    pub(super) fn get(&self, id: AgentId) -> &[T] {
        let in_map = || self.sparse.get(&id).map_or(&[][..], Vec::as_slice);
        self.dense.get(id.get() as usize).unwrap_or_else(in_map)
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

    /// Adds items to the ends of their lists in order, in parallel, and then calls `tidy` on each list that
    /// has grown. Gives the ids whose lists were empty.
    pub(super) fn add_all(
        &mut self,
        additions: Additions<T>,
        tidy: impl Fn(&mut ListMut<'_, T>) + Sync,
    ) -> Vec<AgentId> {
        let Additions { mut blocks, last_id } = additions;
        let Some(filler) = blocks.values().find_map(|(items, _)| items.first()) else {
            return Vec::new();
        };
        let item_count: usize = blocks.values().map(|(items, _)| items.len()).sum();
        let last_id = self.sparse.keys().map(|id| id.get()).fold(last_id, u64::max);
        let mut were_empty = Vec::new();
        if last_id >= (self.slot_count() + item_count) as u64 {
            // The ids are too far apart for the array.
            let mut grown = Vec::new();
            let with_ids = |(block, (items, offsets)): (u64, (Vec<T>, Vec<u16>))| {
                offsets.into_iter().map(move |offset| id_in_block(block, offset.into())).zip(items)
            };
            for (id, item) in blocks.into_iter().flat_map(with_ids) {
                let mut list = self.entry(id);
                were_empty.extend(list.is_empty().then_some(id));
                list.push(item);
                grown.push(id);
            }
            grown.sort_unstable();
            grown.dedup();
            grown.into_iter().for_each(|id| tidy(&mut self.entry(id)));
            return were_empty;
        }

        self.grow_dense(self.dense.len().max(last_id as usize + 1));
        self.dense.make_slots(item_count, filler);
        let chunks = self.dense.chunks_mut(IDS_PER_BLOCK);
        let mut tasks: Vec<_> = (0..chunks.len() as u64)
            .map(|block| (blocks.remove(&block).unwrap_or_default(), Vec::new()))
            .collect();
        each_task("link", (chunks, &mut tasks), |block, (chunk, (block_items, were_empty))| {
            let (items, offsets) = std::mem::take(block_items);
            let mut lists: Vec<_> = chunk.into_lists().map(|list| (list, 0)).collect();
            offsets.iter().for_each(|&offset| lists[usize::from(offset)].1 += 1);
            for (offset, (list, count)) in
                lists.iter_mut().enumerate().filter(|(_, (_, count))| *count > 0)
            {
                were_empty.extend(list.is_empty().then_some(id_in_block(block as u64, offset)));
                list.reserve(*count);
            }
            offsets
                .into_iter()
                .zip(items)
                .for_each(|(offset, item)| lists[usize::from(offset)].0.push(item));
            lists.iter_mut().filter(|(_, count)| *count > 0).for_each(|(list, _)| tidy(list));
        });
        were_empty.extend(tasks.into_iter().flat_map(|task| task.1));
        were_empty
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

    pub(super) fn replace(&mut self, id: AgentId, items: Vec<T>) {
        self.take(id);
        items.into_iter().for_each(|item| self.entry(id).push(item));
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
        let mut sparse: Vec<_> = self.sparse.iter().map(|(&id, list)| (id, &list[..])).collect();
        sparse.sort_unstable_by_key(|&(id, _)| id);
        self.dense_from(0).chain(sparse).filter(|(_, list)| !list.is_empty())
    }

    /// All lists, cut into parallel tasks. The order is arbitrary, but the same as in
    /// [`tasks_mut`](Self::tasks_mut).
    pub(super) fn tasks(&self) -> impl IndexedParallelIterator<Item = Vec<(AgentId, &[T])>> {
        let dense = |task| self.dense_from(task * LISTS_PER_TASK).take(LISTS_PER_TASK).collect();
        let sparse: Vec<_> = self.sparse.iter().map(|(&id, list)| (id, &list[..])).collect();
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
            self.sparse.iter_mut().map(|(&id, list)| (id, &mut list[..])).collect();
        dense.chain(sparse.into_par_iter().chunks(LISTS_PER_TASK))
    }

    fn dense_from(&self, first: usize) -> impl Iterator<Item = (AgentId, &[T])> {
        (first..).map_while(|list| Some((AgentId::new(list as u64), self.dense.get(list)?)))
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
        for (id, items) in std::mem::take(&mut self.sparse) {
            let mut list = self.dense.get_mut(id.get() as usize).expect("the array is long enough");
            list.reserve(items.len());
            items.into_iter().for_each(|item| list.push(item));
        }
        self.next_growth_check = FIRST_GROWTH_CHECK.max(len / 16);
    }
}

fn id_in_block(block: u64, offset: usize) -> AgentId {
    AgentId::new(block * IDS_PER_BLOCK as u64 + offset as u64)
}
