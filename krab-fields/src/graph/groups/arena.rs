//! Many sorted lists in one array. A list that outgrows its place moves to the end of the array, and the array is
//! compacted once half of it is unused. Long lists lie on the heap.

use krab_core::plugin::memory::prefetch;
use krab_core::plugin::tasks::each_task;
use slab::Slab;

use crate::graph::sorted_list::{ListItem, ListRef, MAX_SHORT_LEN, SortedList, search};

/// In place of a capacity: the list is on the heap.
const ON_HEAP: u16 = u16::MAX;

/// About how many items one task sorts.
const ITEMS_PER_TASK: usize = 8192;

/// Where one list lies in an [`Arena`]. The default is an empty list.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    /// An index in the array, or a key on the heap.
    start: u32,
    len: u16,
    capacity: u16,
}

impl Span {
    #[inline(always)]
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }
}

pub(super) struct Arena<T> {
    items: Vec<T>,
    /// How many of the items belong to no list's capacity.
    unused: usize,
    heap: Slab<SortedList<T>>,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self { items: Vec::new(), unused: 0, heap: Slab::new() }
    }
}

impl<T: ListItem + Copy> Arena<T> {
    #[inline(always)]
    pub(super) fn get(&self, span: Span) -> ListRef<'_, T> {
        match span.capacity {
            ON_HEAP => self.heap[span.start as usize].get(),
            _ => ListRef::Slice(&self.items[span.range()]),
        }
    }

    /// Asks for the first items of a list to be brought into the cache.
    #[inline(always)]
    pub(super) fn prefetch(&self, span: Span) {
        const ITEMS_PER_LINE: usize = 8;
        let last = usize::from(span.len).saturating_sub(1);
        for line in 0..4 {
            prefetch(&self.items, span.start as usize + last.min(line * ITEMS_PER_LINE));
        }
    }

    /// Adds a list. Unless `items` are sorted and distinct, [`sort`](Self::sort) must follow.
    #[inline]
    pub(super) fn add(&mut self, items: impl IntoIterator<Item = T>) -> Span {
        let start = self.items.len();
        self.items.extend(items);
        self.claim_end(start, self.items.len() - start)
    }

    /// Makes the items from `start` on a list, of which the first `len` are in use.
    #[inline]
    fn claim_end(&mut self, start: usize, len: usize) -> Span {
        let capacity = self.items.len() - start;
        if capacity <= MAX_SHORT_LEN && u32::try_from(self.items.len()).is_ok() {
            return Span { start: start as u32, len: len as u16, capacity: capacity as u16 };
        }
        let key = self.heap.insert(SortedList::Short(self.items[start..][..len].to_vec()));
        self.items.truncate(start);
        Span { start: key as u32, len: 0, capacity: ON_HEAP }
    }

    /// Sorts a list and removes its duplicates.
    pub(super) fn sort(&mut self, span: &mut Span) {
        if span.capacity == ON_HEAP {
            let items = self.heap[span.start as usize].as_mut_vec();
            let len = sort_distinct(items);
            items.truncate(len);
        } else {
            span.len = sort_distinct(&mut self.items[span.range()]) as u16;
        }
    }

    /// [`sort`](Self::sort) in parallel, for the lists that were added last, in the order they were added.
    pub(super) fn sort_last(&mut self, spans: &mut [Span]) {
        spans.iter_mut().filter(|span| span.capacity == ON_HEAP).for_each(|span| self.sort(span));
        let packed_len = |spans: &[Span]| {
            spans
                .iter()
                .filter(|span| span.capacity != ON_HEAP)
                .map(|span| usize::from(span.capacity))
                .sum::<usize>()
        };
        let count = packed_len(spans);
        let per_task = (spans.len() * ITEMS_PER_TASK).div_ceil(count.max(1)).max(1);
        let mut first = self.items.len() - count;
        let mut rest = &mut self.items[first..];
        let tasks = Vec::from_iter(spans.chunks_mut(per_task).map(|spans| {
            let items = rest.split_off_mut(..packed_len(spans)).expect("they were counted");
            first += items.len();
            (first - items.len(), items, spans)
        }));
        each_task("link", tasks, |_, (first, items, spans)| {
            for span in spans.iter_mut().filter(|span| span.capacity != ON_HEAP) {
                span.len =
                    sort_distinct(&mut items[span.start as usize - first..][..span.len.into()])
                        as u16;
            }
        });
    }

    /// Adds an item, and says whether it is new.
    pub(super) fn insert(&mut self, span: &mut Span, item: T) -> bool {
        if span.capacity == ON_HEAP {
            return self.heap[span.start as usize].set(item.key(), Some(item)).is_none();
        }
        let Err(place) = search(&self.items[span.range()], item.key()) else { return false };
        if span.len == span.capacity {
            let (start, len) = (self.items.len(), usize::from(span.len));
            self.items.extend_from_within(span.range());
            self.items.resize(start + (2 * len).max(2), item);
            self.unused += len;
            *span = self.claim_end(start, len);
            return self.insert(span, item);
        }
        span.len += 1;
        let items = &mut self.items[span.range()];
        items.copy_within(place..items.len() - 1, place + 1);
        items[place] = item;
        true
    }

    /// Removes an item, and says whether it was there.
    pub(super) fn remove(&mut self, span: &mut Span, item: T) -> bool {
        if span.capacity == ON_HEAP {
            return self.heap[span.start as usize].set(item.key(), None).is_some();
        }
        let items = &mut self.items[span.range()];
        let Ok(place) = search(items, item.key()) else { return false };
        items.copy_within(place + 1.., place);
        span.len -= 1;
        if span.capacity > 4 * span.len + 4 {
            self.unused += usize::from(span.capacity / 2);
            span.capacity -= span.capacity / 2;
        }
        true
    }

    /// Gives up a list's room.
    pub(super) fn free(&mut self, span: Span) {
        match span.capacity {
            ON_HEAP => _ = self.heap.remove(span.start as usize),
            capacity => self.unused += usize::from(capacity),
        }
    }

    /// Closes the gaps between the lists, if they are worth going through all `spans`, which takes `cost` steps.
    #[inline]
    pub(super) fn compact<'a>(&mut self, cost: usize, spans: impl Iterator<Item = &'a mut Span>) {
        if self.unused > (self.items.len() / 2).max(cost) {
            let mut items = Vec::with_capacity(self.items.len() - self.unused);
            for span in spans.filter(|span| span.capacity != ON_HEAP) {
                let start = std::mem::replace(&mut span.start, items.len() as u32);
                items.extend_from_slice(&self.items[start as usize..][..span.capacity.into()]);
            }
            (self.items, self.unused) = (items, 0);
        }
    }
}

/// Sorts `items`, moves one of each to the front, and gives the number of those.
fn sort_distinct<T: ListItem + Copy>(items: &mut [T]) -> usize {
    items.sort_unstable_by_key(T::key);
    let mut kept = items.len().min(1);
    for place in 1..items.len() {
        items[kept] = items[place];
        kept += usize::from(items[kept].key() != items[kept - 1].key());
    }
    kept
}
