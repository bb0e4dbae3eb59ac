//! Many items that wait to be added to the lists of agents.
//!
//! Tasks first sort their share of the items by *blocks* of ids. Other tasks then each gather the items of one block,
//! and fill its lists while those are in the cache.

use krab_core::AgentId;
use krab_core::plugin::memory::bits_for;

pub(super) const IDS_PER_BLOCK: usize = 1 << BLOCK_BITS;
const BLOCK_BITS: u32 = 12;

/// The shares of all tasks, in the order in which their items count as added.
pub(super) struct Additions<T>(pub(super) Vec<Share<T>>);

/// One task's items, sorted by block and otherwise in the order given.
pub(super) struct Share<T> {
    items: Vec<T>,
    /// The offset in its block of each item's id.
    offsets: Vec<u16>,
    /// Each block that has items, and where they end.
    ends: Vec<(u64, usize)>,
    last_id: u64,
}

impl<T: Clone> Share<T> {
    /// Sorts the `entries`, each an id and what `item` makes an item of; `None` if there are none.
    #[inline]
    pub(super) fn new<R>(
        entries: impl Iterator<Item = (AgentId, R)> + Clone,
        item: impl Fn(R) -> T,
    ) -> Option<Self> {
        let ids = entries.clone().map(|(id, _)| id.get());
        let (count, first_id, last_id) = ids
            .clone()
            .fold((0, u64::MAX, 0), |(count, a, b), id| (count + 1, a.min(id), b.max(id)));
        let filler = item(entries.clone().next()?.1);
        let (first_block, last_block) = (first_id >> BLOCK_BITS, last_id >> BLOCK_BITS);
        // If the ids lie far apart, only the blocks in use get a counter.
        let are_dense = bits_for(last_block - first_block) <= bits_for(count as u64);
        let mut blocks: Vec<u64> = if are_dense {
            (first_block..=last_block).collect()
        } else {
            ids.clone().map(|id| id >> BLOCK_BITS).collect()
        };
        blocks.sort_unstable();
        blocks.dedup();
        let counter = |id: u64| match are_dense {
            true => ((id >> BLOCK_BITS) - first_block) as usize,
            false => blocks.partition_point(|&block| block < id >> BLOCK_BITS),
        };

        let mut next = vec![0; blocks.len()];
        ids.for_each(|id| next[counter(id)] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let (mut items, mut offsets) = (vec![filler; count], vec![0; count]);
        entries.for_each(|(id, source)| {
            let next = &mut next[counter(id.get())];
            (items[*next], offsets[*next]) =
                (item(source), (id.get() % IDS_PER_BLOCK as u64) as u16);
            *next += 1;
        });
        let mut ends: Vec<_> = blocks.into_iter().zip(next).collect();
        ends.dedup_by_key(|&mut (_, end)| end);
        Some(Self { items, offsets, ends, last_id })
    }

    /// The offsets and items of one block.
    fn in_block(&self, block: u64) -> (&[u16], &[T]) {
        let Ok(nth) = self.ends.binary_search_by_key(&block, |&(block, _)| block) else {
            return (&[], &[]);
        };
        let range = nth.checked_sub(1).map_or(0, |before| self.ends[before].1)..self.ends[nth].1;
        (&self.offsets[range.clone()], &self.items[range])
    }
}

impl<T: Clone> Additions<T> {
    pub(super) fn len(&self) -> usize {
        self.0.iter().map(|share| share.items.len()).sum()
    }

    pub(super) fn last_id(&self) -> Option<u64> {
        self.0.iter().map(|share| share.last_id).max()
    }

    pub(super) fn any_item(&self) -> Option<&T> {
        self.0.first()?.items.first()
    }

    /// Each item with its id. The items of one id come in order.
    pub(super) fn iter(&self) -> impl Iterator<Item = (AgentId, &T)> {
        self.0.iter().flat_map(|share| {
            share.ends.iter().flat_map(|&(block, _)| {
                let (offsets, items) = share.in_block(block);
                offsets.iter().map(move |&offset| id_in_block(block, offset.into())).zip(items)
            })
        })
    }

    /// Calls `visit` with every id of a block in turn, and that id's items in order.
    #[inline]
    pub(super) fn each_id_in_block(&self, block: u64, mut visit: impl FnMut(AgentId, &[&T])) {
        let parts = Vec::from_iter(self.0.iter().map(|share| share.in_block(block)));
        let Some(filler) = parts.iter().find_map(|(_, items)| items.first()) else { return };
        let mut next = vec![0; IDS_PER_BLOCK];
        parts
            .iter()
            .flat_map(|(offsets, _)| *offsets)
            .for_each(|&offset| next[usize::from(offset)] += 1);
        let count = next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut sorted = vec![filler; count];
        for (offsets, items) in parts {
            for (&offset, item) in offsets.iter().zip(items) {
                let next = &mut next[usize::from(offset)];
                sorted[*next] = item;
                *next += 1;
            }
        }
        next.into_iter().enumerate().fold(0, |start, (offset, end)| {
            visit(id_in_block(block, offset), &sorted[start..end]);
            end
        });
    }
}

fn id_in_block(block: u64, offset: usize) -> AgentId {
    AgentId::new(block << BLOCK_BITS | offset as u64)
}
