//! Amounts that many agents add to any cells at once.

use std::ops::Range;
use std::sync::Mutex;

use krab_core::plugin::errors::short_name;
use krab_core::plugin::memory::{bits_for, grown_to};
use krab_core::plugin::ranks::Ranks;
use krab_core::plugin::tasks::{CHUNK, Keyed, Padded, Sorter, each_task, lock, reduce_pieces};
use krab_core::{Amount, Data};
use rayon::prelude::*;

use super::Layer;
use crate::base::misuse;
use crate::grid::geometry::{Cell, Grid};

type List<A> = Padded<Mutex<Vec<(Cell, A)>>>;

/// A deposit is an amount to add to a cell. This collects the deposits for a layer `L`, from any
/// thread. See [`Layer::deposit`].
pub struct Deposits<'a, L, A> {
    layer: &'a L,
    grid: Grid,
    lists: &'a [List<A>],
    ranks: &'a Ranks,
}

/// A list of deposits for each thread, so no lock is ever waited for.
#[derive(Default)]
pub(super) struct DepositLists<A>(pub(super) Vec<List<A>>);

impl<A> DepositLists<A> {
    pub(super) fn open<'a, L>(
        &'a mut self,
        layer: &'a L,
        grid: Grid,
        ranks: &'a Ranks,
    ) -> Deposits<'a, L, A> {
        Deposits { layer, grid, ranks, lists: grown_to(&mut self.0, rayon::current_num_threads()) }
    }

    pub(super) fn into_vec(self) -> Vec<(Cell, A)> {
        self.0.iter().flat_map(|list| std::mem::take(&mut *lock(&list.0))).collect()
    }
}

impl<L, A: Amount> Deposits<'_, L, A> {
    /// Adds `amount` to `cell` when the deposit ends.
    ///
    /// # Panics
    /// If the cell is outside the grid.
    #[inline]
    #[track_caller]
    pub fn add(&self, cell: Cell, amount: A) {
        self.grid.check(cell);
        if !self.ranks.counts_call() {
            return;
        }
        let list = rayon::current_thread_index().and_then(|thread| self.lists.get(thread));
        lock(&list.unwrap_or(&self.lists[0]).0).push((cell, amount));
    }

    /// The layer as it was when the deposit began.
    pub fn layer(&self) -> &L {
        self.layer
    }
}

/// Adds all of a cell's amounts to its value.
#[inline]
pub(super) fn add_up<A: Amount>(
    value: &mut A,
    amounts: impl ExactSizeIterator<Item = A>,
    cell: impl Fn() -> Cell,
) {
    *value = value.plus_all(amounts).unwrap_or_else(|| {
        let (cell, number) = (cell(), short_name::<A>());
        misuse(format!("the deposits in {cell} overflow `{number}`; use a wider number"))
    });
}

impl<T: Data> Layer<T> {
    /// Lets the passes inside `gather` add amounts to any cells, in the numeric field that `part`
    /// picks.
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
        gather: impl FnOnce(&Deposits<'_, Self, A>) -> R,
    ) -> R {
        let mut buffers: Box<(DepositLists<A>, Sorter<A>)> = self.take_scratch();
        let ((lists, by_cell), band, ranks) = (&mut *buffers, self.band, self.context.ranks());
        let outcome = gather(&lists.open(self, band.grid, ranks));
        lists.send_to_owners(ranks);
        let lists = &lists.0;

        let held =
            |threads: Range<usize>| lists[threads].iter().map(|list| lock(&list.0).len()).sum();
        let count = held(0..lists.len());
        let records = by_cell.records(count);
        let empty_into = |thread: usize, records: &mut [Keyed<A>]| {
            for (record, (cell, value)) in records.iter_mut().zip(lock(&lists[thread].0).drain(..))
            {
                *record = Keyed { key: band.index_unchecked(cell), value };
            }
        };
        reduce_pieces(
            "deposit",
            0..lists.len(),
            records,
            &|records, threads| records.split_at_mut(held(threads)),
            &empty_into,
            &|(), ()| (),
        );
        let sorted = &*by_cell.sort("deposit", 0, bits_for(self.values.len() as u64 - 1));

        let block = self.values.len().div_ceil(count / CHUNK + 1);
        each_task("deposit", self.values.par_chunks_mut(block), |nth, values| {
            let from =
                |cell: usize| sorted.partition_point(|deposit| (deposit.key as usize) < cell);
            let in_block = &sorted[from(nth * block)..from((nth + 1) * block)];
            for same_cell in in_block.chunk_by(|a, b| a.key == b.key) {
                let index = same_cell[0].key;
                let value = part(&mut values[index as usize - nth * block]);
                let amounts = same_cell.iter().map(|deposit| deposit.value);
                add_up(value, amounts, || band.cell_at(index as usize));
            }
        });
        self.scratch.push(buffers);
        self.refresh_halo();
        outcome
    }
}
