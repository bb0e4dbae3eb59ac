//! The lists of all agents, as one task of a parallel round has them. This is all that rounds need of
//! how lists are stored: a task can change the list of one agent without touching any other.
#![expect(unsafe_code, reason = "tasks change different lists of one array")]

use krab_core::AgentId;
use krab_core::plugin::memory::FixedMap;
use krab_core::plugin::rounds::PrefetchStage;

use super::by_id::ListsById;
use super::packed_lists::{ListMut, PackedLists};
use super::sorted_list::{ListItem, ListRef, SortedList};
use crate::base::AliasedVec;

pub(super) struct ListsView<T> {
    dense: PackedLists<T>,
    /// An alias of one item: the map, which no view changes.
    sparse: AliasedVec<FixedMap<AgentId, SortedList<T>>>,
    /// Copies of the sparse lists that this view has changed.
    copies: FixedMap<AgentId, SortedList<T>>,
}

impl<T: ListItem> ListsView<T> {
    /// # Safety
    /// `lists` is not used, moved or dropped while the view or any alias of it is used.
    pub(super) unsafe fn new(lists: &mut ListsById<T>) -> Self {
        // SAFETY: passed on to the caller.
        let (dense, sparse) = unsafe {
            (lists.dense.alias(), AliasedVec::alias_of(std::slice::from_mut(&mut lists.sparse)))
        };
        Self { dense, sparse, copies: FixedMap::default() }
    }

    /// # Safety
    /// No list that one alias changes is used through another.
    pub(super) unsafe fn alias(&self) -> Self {
        // SAFETY: passed on to the caller.
        unsafe {
            Self {
                dense: self.dense.alias(),
                sparse: self.sparse.alias(),
                copies: FixedMap::default(),
            }
        }
    }

    #[inline]
    pub(super) fn get(&self, id: AgentId) -> ListRef<'_, T> {
        let in_map = || self.copies.get(&id).or_else(|| self.sparse[0].get(&id));
        self.dense
            .get(id.get() as usize)
            .unwrap_or_else(|| in_map().map_or(ListRef::EMPTY, SortedList::get))
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: AgentId) -> ListMut<'_, T> {
        let copy = || {
            SortedList::Short(
                self.sparse[0].get(&id).map_or(Vec::new(), |list| list.get().as_slice().to_vec()),
            )
        };
        self.dense
            .get_mut(id.get() as usize)
            .unwrap_or_else(|| self.copies.entry(id).or_insert_with(copy).into())
    }

    #[inline]
    pub(super) fn prefetch(&self, id: AgentId, stage: PrefetchStage) {
        match stage {
            PrefetchStage::First => self.dense.prefetch_slot(id.get() as usize),
            PrefetchStage::Second => self.dense.prefetch_spilled(id.get() as usize),
        }
    }

    /// The lists that the caller must store with [`ListsById::replace`].
    pub(super) fn into_copies(self) -> impl Iterator<Item = (AgentId, SortedList<T>)> {
        self.copies.into_iter()
    }
}
