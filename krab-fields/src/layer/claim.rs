//! Agents that change the cell they stand on.
#![expect(unsafe_code, reason = "a task changes the cells and the agents of its own bags")]

use std::sync::Arc;

use krab_core::extend::{FixedMap, pass, prefetch, sum_over_ranks};
use krab_core::{Agents, Data, Fetch, Kind, Me, Summable};

use super::Layer;
use crate::BagGrid;
use crate::bags::{Bags, draw, prefetch_ahead};
use crate::shared_slice::SharedSlice;

impl<T: Data> Layer<T> {
    /// A pass in which each agent may change the value in its own cell.
    ///
    /// Those who share a cell take turns in the order of the lot, each seeing what the earlier
    /// ones left: the first sheep finds grass, the second none. Cells run in parallel. Gives the
    /// total of what `act` returns.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Component)] struct Energy(u32);
    /// # #[derive(Kind)] struct Sheep(Cell, Energy);
    /// # #[derive(Data, Default)] struct Grass(u32);
    /// fn graze(mut sheep: Agents<Sheep, &mut Energy>, flock: BagGrid<Sheep>, mut grass: ResMut<Layer<Grass>>) {
    ///     grass.claim(&flock, &mut sheep, "graze", |_, energy, grass| {
    ///         energy.0 += std::mem::take(&mut grass.0);
    ///     });
    /// }
    /// # let mut sim = Model::new("graze", |sim, _: &NoParams| {
    /// #     sim.grid(Edges::Torus).agents::<Sheep>("sheep").bag_grid::<Sheep>().layer::<Grass>("grass");
    /// #     sim.phase("graze", graze).setup("populate", |mut s: Spawner, mut grass: ResMut<Layer<Grass>>| {
    /// #         grass[Cell::new(1, 1)] = Grass(5);
    /// #         s.spawn_n(4, |_| Sheep(Cell::new(1, 1), Energy(0)));
    /// #     });
    /// # }).build()?;
    /// # sim.step()?;
    /// # assert_eq!(sim.inspect(|sheep: Agents<Sheep, &Energy>| sheep.count(|e| e.0 == 5))?, 1);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[inline]
    pub fn claim<K: Kind, D: Fetch, S: Summable>(
        &mut self,
        bags: &BagGrid<'_, K>,
        agents: &mut Agents<'_, K, D>,
        lot: &str,
        act: impl Fn(&mut Me<'_>, D::Item<'_>, &mut T) -> S + Sync,
    ) -> S::Total {
        let (bags, index) = (bags.bags(), |cell| self.band.index_unchecked(cell) as usize);
        assert!(Arc::ptr_eq(&self.context, &bags.context), "the layer is of another simulation");
        let places = bags.is_sparse().then(|| bags.place_cells(index));
        let total = claim(&mut self.values, places.as_ref(), bags, agents, lot, act);
        self.refresh_halo();
        total
    }
}

/// `places` say which of `values` belongs to the bag in each slot, where that is not the slot itself.
#[inline]
pub(super) fn claim<T: Send, K: Kind, D: Fetch, S: Summable>(
    values: &mut [T],
    places: Option<&FixedMap<u32, usize>>,
    bags: &Bags,
    agents: &mut Agents<'_, K, D>,
    lot: &str,
    act: impl Fn(&mut Me<'_>, D::Item<'_>, &mut T) -> S + Sync,
) -> S::Total {
    #[inline(never)]
    fn look_up(places: &FixedMap<u32, usize>, slot: u32) -> usize {
        places[&slot]
    }
    let (values, lot) = (&SharedSlice::new(values), bags.context.lot(lot));
    // The bags and the values are of one grid. Each cell has one slot and one value, so bags share no value.
    let value_of = |slot: u32| values.get(places.map_or(slot as usize, |all| look_up(all, slot)));
    pass(agents, bags.chunk_count(), |visitor, batches| {
        sum_over_ranks::<_, S>(visitor.split, "claim", batches, |chunk, batch, sum| {
            let (slots, is_alone) = bags.loners(chunk);
            // SAFETY: a row that is alone is in no crowd, so only its chunk's task visits it,
            // and no other row is in its cell.
            unsafe {
                visitor.visit_chunk(chunk, batch, is_alone, |offset, me, item| {
                    prefetch_ahead(values.cells(), slots, offset);
                    act(me, item, &mut *value_of(slots[offset])).add_to(sum);
                });
            }
            let mut order = std::mem::take(&mut batch.scratch);
            let soon = |slot, rows: [usize; 2]| {
                prefetch(values.cells(), slot);
                rows.into_iter().for_each(|row| visitor.prefetch(row));
            };
            for (slot, crowd) in bags.crowds(chunk, soon) {
                draw(lot, crowd, |row| visitor.id(row), &mut order);
                for &(_, row) in &order {
                    // SAFETY: the crowd has every row of its cell, once, and is this task's alone.
                    let (value, turn) = unsafe {
                        (&mut *value_of(slot as u32), visitor.visit(row as usize, batch))
                    };
                    if let Some((mut me, item)) = turn {
                        act(&mut me, item, value).add_to(sum);
                    }
                }
            }
            batch.scratch = order;
        })
    })
}
