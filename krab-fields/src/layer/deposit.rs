//! Amounts that many agents add to any cells at once.

use std::ops::Range;
use std::sync::Mutex;

use krab_core::extend::{
    CHUNK, Keyed, Padded, Sorter, bits_for, each_task, first_of, lock, reduce_pieces, short_name,
};
use krab_core::{Amount, Data};
use rayon::prelude::*;

use super::Layer;
use crate::Cell;
use crate::declare::misuse;

type Deposit<A> = Keyed<A>;

/// Takes amounts for the cells of a layer, from any thread. See [`Layer::deposit`].
pub struct Deposits<'a, T: Data, A> {
    layer: &'a Layer<T>,
    /// One for each thread, so no lock is ever waited for.
    lists: &'a [Padded<Mutex<Vec<Deposit<A>>>>],
}

#[derive(Default)]
struct Buffers<A> {
    lists: Vec<Padded<Mutex<Vec<Deposit<A>>>>>,
    by_cell: Sorter<A>,
}

impl<T: Data, A: Amount> Deposits<'_, T, A> {
    /// Adds `amount` to `cell` when the deposit ends.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[inline]
    #[track_caller]
    pub fn add(&self, cell: Cell, amount: A) {
        let deposit = Keyed { key: self.layer.index_of(cell) as u32, value: amount };
        let list = rayon::current_thread_index().and_then(|thread| self.lists.get(thread));
        lock(&list.unwrap_or(&self.lists[0]).0).push(deposit);
    }

    /// The layer as it was when the deposit began.
    pub fn layer(&self) -> &Layer<T> {
        self.layer
    }
}

impl<T: Data> Layer<T> {
    /// Lets the passes inside `gather` add amounts to any cells, in the number that `part` picks.
    ///
    /// A cell's old value and all its amounts are added exactly and rounded once, so their order
    /// plays no part. An integer that overflows ends the run with an error.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Kind)] struct Ant(Cell);
    /// #[derive(Data, Default)]
    /// struct Scent(f32);
    ///
    /// fn mark(mut ants: Agents<Ant, &Cell>, mut trail: ResMut<Layer<Scent>>) {
    ///     trail.deposit(|scent| &mut scent.0, |trail| ants.par_each(|_, cell| trail.add(*cell, 0.1)));
    /// }
    /// # let mut sim = Model::new("ants", |sim, _: &NoParams| {
    /// #     sim.grid(Edges::Torus).agents::<Ant>("ants").layer::<Scent>("trail").phase("mark", mark);
    /// #     sim.setup("nest", |mut s: Spawner| s.spawn_n(10_000, |_| Ant(Cell::new(1, 1))));
    /// # }).build()?;
    /// # sim.step()?;
    /// # assert_eq!(sim.inspect(|trail: Res<Layer<Scent>>| trail[Cell::new(1, 1)].0)?, 1000.0);
    /// # Ok::<(), krab::Error>(())
    /// ```
    pub fn deposit<A: Amount, R>(
        &mut self,
        part: impl Fn(&mut T) -> &mut A + Sync,
        gather: impl FnOnce(&Deposits<'_, T, A>) -> R,
    ) -> R {
        let spare = self.spare_deposits.take().and_then(|spare| spare.downcast().ok());
        let mut buffers: Box<Buffers<A>> = spare.unwrap_or_default();
        let lists = &*first_of(&mut buffers.lists, rayon::current_num_threads());
        let outcome = gather(&Deposits { layer: self, lists });

        let held =
            |threads: Range<usize>| lists[threads].iter().map(|list| lock(&list.0).len()).sum();
        let count = held(0..lists.len());
        let records = buffers.by_cell.records(count);
        let empty_into = |thread: usize, records: &mut [Deposit<A>]| {
            let mut list = lock(&lists[thread].0);
            records.copy_from_slice(&list);
            list.clear();
        };
        reduce_pieces(
            "deposit",
            0..lists.len(),
            records,
            &|records, threads| records.split_at_mut(held(threads)),
            &empty_into,
            |(), ()| (),
        );
        let sorted = &*buffers.by_cell.sort("deposit", 0, bits_for(self.values.len() as u64 - 1));

        let block = self.values.len().div_ceil(count / CHUNK + 1);
        let width = self.grid.width();
        each_task("deposit", self.values.par_chunks_mut(block), |nth, values| {
            let from =
                |cell: usize| sorted.partition_point(|deposit| (deposit.key as usize) < cell);
            let ours = &sorted[from(nth * block)..from((nth + 1) * block)];
            for same_cell in ours.chunk_by(|a, b| a.key == b.key) {
                let index = same_cell[0].key;
                let value = part(&mut values[index as usize - nth * block]);
                *value = value
                    .plus_all(same_cell.iter().map(|deposit| deposit.value))
                    .unwrap_or_else(|| {
                        let (cell, number) = (
                            Cell::new((index % width) as i32, (index / width) as i32),
                            short_name::<A>(),
                        );
                        misuse(format!(
                            "the deposits in {cell} overflow `{number}`; use a wider number"
                        ))
                    });
            }
        });
        self.spare_deposits = Some(buffers);
        outcome
    }
}
