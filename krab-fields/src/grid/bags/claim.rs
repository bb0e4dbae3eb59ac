//! A pass in which each agent also changes a value that belongs to its cell.
#![expect(unsafe_code, reason = "a task changes the agents and the values of its own bags")]

use std::sync::Arc;

use krab_core::plugin::agents::pass;
use krab_core::plugin::memory::{FixedMap, prefetch};
use krab_core::plugin::space::Context;
use krab_core::{Agents, Fetch, Kind, Me, Summable};

use super::BagGrid;
use super::lot::order_by_lot;
use super::store::{Bags, prefetch_ahead};
use crate::base::SharedSlice;
use crate::grid::geometry::Cell;

/// The index of the value that belongs to each occupied bag. No two bags have the same index.
pub(crate) struct ValueIndices(
    /// By the bag's slot; `None` if the index is the slot itself.
    Option<FixedMap<u32, usize>>,
);

impl ValueIndices {
    #[inline(always)]
    fn of(&self, slot: u32) -> usize {
        #[inline(never)]
        fn look_up(indices: &FixedMap<u32, usize>, slot: u32) -> usize {
            indices[&slot]
        }
        self.0.as_ref().map_or(slot as usize, |indices| look_up(indices, slot))
    }
}

impl Bags {
    /// # Panics
    /// If `index` gives two cells the same value.
    fn value_indices(&self, index: &mut dyn FnMut(Cell) -> usize) -> ValueIndices {
        let indices = self.map_occupied_slots(index);
        let mut sorted = Vec::from_iter(indices.values().copied());
        sorted.sort_unstable();
        assert!(sorted.is_sorted_by(|a, b| a < b), "each cell has a value of its own");
        ValueIndices(Some(indices))
    }
}

impl<K: Kind> BagGrid<'_, K> {
    pub(crate) fn belongs_to(&self, context: &Arc<Context>) -> bool {
        Arc::ptr_eq(&self.bags().context, context)
    }

    /// The indices into an array with a value for each cell of this rank's band, row by row.
    pub(crate) fn indices_in_band(&self) -> ValueIndices {
        match self.bags() {
            bags if bags.is_dense() => ValueIndices(None),
            bags => bags.value_indices(&mut |cell| bags.band.index_unchecked(cell) as usize),
        }
    }

    /// The indices into any other array. `index` is called once for each occupied cell.
    ///
    /// # Panics
    /// If `index` gives two cells the same value.
    pub(crate) fn indices_by(&self, mut index: impl FnMut(Cell) -> usize) -> ValueIndices {
        self.bags().value_indices(&mut index)
    }

    /// A pass that gives `act` each agent with the value of its cell. Agents that share a cell take
    /// turns in the order of the lot.
    #[inline]
    pub(crate) fn visit_cells<T: Send, D: Fetch, S: Summable>(
        &self,
        values: &mut [T],
        indices: &ValueIndices,
        agents: &mut Agents<'_, K, D>,
        lot: &str,
        act: impl Fn(&mut Me<'_>, D::Item<'_>, &mut T) -> S + Sync,
    ) -> S::Total {
        let bags = self.bags();
        let (values, lot) = (&SharedSlice::new(values), bags.context.lot(lot));
        // Bags share no value, and `get` checks the bounds.
        let value_of = |slot: u32| values.get(indices.of(slot));
        pass(agents, bags.chunk_count(), |rows, buffers| {
            rows.sum_tasks::<_, S>("claim", buffers, |chunk, buffer, sum| {
                let (slots, is_alone) = bags.lone_rows(chunk);

                let wanted = |offset| {
                    prefetch_ahead(values.cells(), slots, offset);
                    is_alone(offset)
                };
                // SAFETY: a row that is alone is in no shared bag, so only its chunk's task visits
                // it. No other row is in its bag, so nothing else uses the bag's value.
                unsafe {
                    rows.visit_chunk(chunk, buffer, wanted, |offset, me, item| {
                        act(me, item, &mut *value_of(slots[offset])).add_to(sum);
                    });
                }

                let mut order = std::mem::take(&mut buffer.scratch);
                let prefetch_bag = |slot, shared_rows: [usize; 2]| {
                    prefetch(values.cells(), slot);
                    shared_rows.into_iter().for_each(|row| rows.prefetch(row));
                };
                for (slot, shared_rows) in bags.shared_bags(chunk, prefetch_bag) {
                    order_by_lot(lot, shared_rows, |row| rows.id(row), &mut order);
                    for &(_, row) in &order {
                        // SAFETY: `order` has every row of the shared bag, once, and only this task
                        // handles that bag.
                        let (value, turn) = unsafe {
                            (&mut *value_of(slot as u32), rows.visit(row as usize, buffer))
                        };
                        if let Some((mut me, item)) = turn {
                            act(&mut me, item, value).add_to(sum);
                        }
                    }
                }
                buffer.scratch = order;
            })
        })
    }
}
