//! One rank's part of a layer: its band, and a copy of the rows around it.
//!
//! In a pass, agents read the band and the halo. Outside a pass, all ranks make the same calls, so
//! the rank that owns a cell sends its value to the others.

use std::ops::Range;

use bevy_ecs::world::World;
use krab_core::plugin::errors::fail;
use krab_core::plugin::memory::Reservation;
use krab_core::plugin::ranks::{Bands, Ranks, Topic, diverged};
use krab_core::plugin::state::{Block, pack};
use krab_core::plugin::tasks::lock;
use krab_core::{Amount, Data};

use super::Layer;
use super::deposit::DepositLists;
use crate::base::beyond_the_halo;
use crate::grid::geometry::{Band, Cell, halo_rows, halo_width, rows_for_halos};

pub(super) struct LayerHalo<T> {
    /// The rows of the halo, ascending.
    pub(super) rows: Vec<u32>,
    /// Their values, row by row.
    pub(super) values: Vec<T>,
    /// Values fetched outside a pass, kept so that `get` can return references to them.
    fetched: boxcar::Vec<T>,
    /// A fetched value that `get_mut` returned for a cell this rank does not hold. Changes to it
    /// have no effect.
    discarded: Option<T>,
    reservation: Reservation,
}

impl<T> LayerHalo<T> {
    fn new(rows: Vec<u32>, values: Vec<T>) -> Box<Self> {
        Box::new(Self {
            rows,
            values,
            fetched: boxcar::Vec::new(),
            discarded: None,
            reservation: Reservation::default(),
        })
    }

    /// An empty halo, or `None` if one rank holds the whole world.
    pub(super) fn if_split(ranks: &Ranks) -> Option<Box<Self>> {
        ranks.is_split().then(|| Self::new(Vec::new(), Vec::new()))
    }

    pub(super) fn copy(&self) -> Box<Self>
    where
        T: Clone,
    {
        Self::new(self.rows.clone(), self.values.clone())
    }
}

fn block_of<'a, T: Data>(values: impl Iterator<Item = &'a T>) -> Block {
    let mut rows = 0;
    let parts = vec![pack(values.inspect(|_| rows += 1))];
    Block { rows, parts }
}

impl<T: Data> Layer<T> {
    fn ranks_and_halo(&self) -> (&Ranks, &LayerHalo<T>) {
        (self.context.ranks(), self.halo_cells.as_deref().expect("the layer is split"))
    }

    /// The index of a cell of the grid among the values of the halo.
    pub(super) fn halo_index(&self, cell: Cell) -> Option<usize> {
        let row = self.halo_cells.as_ref()?.rows.binary_search(&(cell.y as u32)).ok()?;
        Some(row * self.band.grid.width() as usize + cell.x as usize)
    }

    /// The owner's value of a cell of the grid, on every rank.
    fn fetch(&self, cell: Cell) -> T {
        let ranks = self.ranks_and_halo().0;
        let own = Vec::from_iter(self.band.index(cell).map(|index| &self.values[index]));
        let all: Vec<(Cell, Vec<T>)> =
            ranks.all_to_all(Topic::Cells, std::iter::repeat_n((cell, own), ranks.count()));
        if all.iter().any(|theirs| theirs.0 != cell) {
            fail(diverged());
        }
        all.into_iter().flat_map(|theirs| theirs.1).next().expect("every cell has an owner")
    }

    #[inline(never)]
    pub(super) fn get_if_split(&self, cell: Cell) -> Option<&T> {
        let (ranks, halo_cells) = self.ranks_and_halo();
        if !self.band.grid.contains(cell) {
            None
        } else if !ranks.is_in_pass() {
            halo_cells.fetched.get(halo_cells.fetched.push(self.fetch(cell)))
        } else if let Some(index) = self.band.index(cell) {
            self.values.get(index)
        } else {
            halo_cells
                .values
                .get(self.halo_index(cell).unwrap_or_else(|| beyond_the_halo("a layer")))
        }
    }

    /// Each rank that holds the cell, or a copy of it, makes the same change.
    #[cold]
    pub(super) fn get_mut_if_split(&mut self, cell: Cell) -> Option<&mut T> {
        let value = self.band.grid.contains(cell).then(|| self.fetch(cell))?;
        let (in_halo, halo_cells) = (self.halo_index(cell), self.halo_cells.as_mut()?);
        match (self.band.index(cell), in_halo) {
            (Some(index), _) => self.values.get_mut(index),
            (_, Some(index)) => halo_cells.values.get_mut(index),
            _ => Some(halo_cells.discarded.insert(value)),
        }
    }

    /// Fails unless the halo is `radius` rows wide, or there is no other rank.
    pub(super) fn require_halo(&self, radius: i64, what: &str) {
        if self.halo_cells.is_some() && i64::from(halo_width(self.context.ranks())) < radius {
            beyond_the_halo(what);
        }
    }

    /// Updates the halo. Call it after anything that may have changed the values.
    #[inline]
    pub(super) fn refresh_halo(&mut self) {
        if self.halo_cells.is_some() {
            self.swap_halos();
        }
    }

    #[inline(never)]
    fn swap_halos(&mut self) {
        let (ranks, grid) = (self.ranks_and_halo().0, self.band.grid);
        let values = |rows: Vec<u32>| {
            block_of(rows.into_iter().flat_map(|row| &self.values[self.indices(row..row + 1)]))
        };
        let incoming: Vec<Block> =
            ranks.all_to_all(Topic::Halo, rows_for_halos(grid, ranks).into_iter().map(values));
        let rows = halo_rows(grid, ranks, &ranks.bands(), ranks.rank());
        let halo_cells = self.halo_cells.as_mut().expect("the layer is split");
        halo_cells.rows = rows;
        halo_cells.values.clear();
        halo_cells.values.extend(incoming.iter().flat_map(|block| block.unpack::<T>(0)));
        halo_cells.fetched.clear();
    }

    /// The indices of the values in `rows`, clipped to the band.
    fn indices(&self, rows: Range<u32>) -> Range<usize> {
        let own = self.band.own;
        let index = |row: u32| {
            row.saturating_sub(self.band.first_row).min(own.height()) as usize
                * own.width() as usize
        };
        index(rows.start)..index(rows.end)
    }

    /// After the bands have moved, sends away the rows that other ranks now hold, and receives this
    /// rank's new rows.
    pub(super) fn fit_to_bands(world: &mut World, earlier: &Bands) {
        let layer = world.resource_mut::<Self>().into_inner();
        let context = layer.context.clone();
        let ranks = context.ranks();
        let (bands, rank) = (ranks.bands(), ranks.rank());
        if bands != *earlier {
            let leaving = |to: usize| {
                if to == rank { &[][..] } else { &layer.values[layer.indices(bands.of(to))] }
            };
            let incoming: Vec<Block> = ranks.all_to_all(
                Topic::Cells,
                (0..ranks.count()).map(|to| block_of(leaving(to).iter())),
            );
            let (kept, band) = (layer.indices(bands.of(rank)), Band::of(layer.band.grid, &context));
            let growth = (band.own.cell_count() as usize).saturating_sub(layer.values.len());
            let reservation =
                &mut layer.halo_cells.as_mut().expect("the layer is split").reservation;
            reservation.cover(context.memory(), growth, size_of::<T>(), "more cells of a layer");
            let of = |blocks: &[Block]| {
                Vec::from_iter(blocks.iter().flat_map(|block| block.unpack::<T>(0)))
            };
            layer.values.truncate(kept.end);
            layer.values.splice(..kept.start, of(&incoming[..rank]));
            layer.values.extend(of(&incoming[rank..]));
            layer.values.shrink_to_fit();
            layer.band = band;
        }
        layer.refresh_halo();
    }
}

impl<A: Amount> DepositLists<A> {
    /// Sends each amount to the rank that holds its cell.
    pub(super) fn send_to_owners(&mut self, ranks: &Ranks) {
        if !ranks.is_split() {
            return;
        }
        let (bands, mut outgoing) = (ranks.bands(), vec![Vec::new(); ranks.count()]);
        let own = bands.of(ranks.rank());
        for list in &self.0 {
            let mut list = lock(&list.0);
            let foreign = list.extract_if(.., |(cell, _)| !own.contains(&(cell.y as u32)));
            foreign.for_each(|deposit| outgoing[bands.owner(deposit.0.y as u32)].push(deposit));
        }
        let incoming: Vec<Vec<(Cell, A)>> = ranks.all_to_all(Topic::Cells, outgoing);
        lock(&self.0[0].0).extend(incoming.into_iter().flatten());
    }
}
