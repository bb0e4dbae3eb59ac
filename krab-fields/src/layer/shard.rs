//! One rank's part of a layer: its band, and a copy of the rows around it.
//!
//! In a pass, agents read those. Outside of one, all ranks make the same calls, so a cell's owner
//! shows it to the rest.

use std::ops::Range;

use bevy_ecs::world::World;
use krab_core::Data;
use krab_core::extend::{Bands, Block, Reservation, Split, Topic, diverged, fail, pack};

use super::Layer;
use crate::Cell;
use crate::grid::{Band, beyond_the_halo, halo_rows, rows_for_halos};

pub(super) struct Shard<T> {
    /// The rows of the halo, ascending.
    pub(super) rows: Vec<u32>,
    /// Their values, row by row.
    pub(super) values: Vec<T>,
    /// The cells of other ranks that have been lent out.
    pub(super) shown: boxcar::Vec<T>,
    /// The same for one that may be changed, to no effect.
    pub(super) spare: Option<T>,
    pub(super) room: Reservation,
}

impl<T> Default for Shard<T> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            values: Vec::new(),
            shown: boxcar::Vec::new(),
            spare: None,
            room: Reservation::default(),
        }
    }
}

fn block_of<'a, T: Data>(values: impl Iterator<Item = &'a T>) -> Block {
    let mut rows = 0;
    let parts = vec![pack(values.inspect(|_| rows += 1))];
    Block { rows, parts }
}

impl<T: Data> Layer<T> {
    fn split_and_shard(&self) -> (&Split, &Shard<T>) {
        self.context.split().zip(self.shard.as_deref()).expect("the layer is split")
    }

    /// The place of a cell of the grid among the values of the halo.
    pub(super) fn halo_index(&self, cell: Cell) -> Option<usize> {
        let row = self.shard.as_ref()?.rows.binary_search(&(cell.y as u32)).ok()?;
        Some(row * self.band.grid.width() as usize + cell.x as usize)
    }

    /// The owner's value of a cell of the grid, on every rank.
    fn fetch(&self, cell: Cell) -> T {
        let split = self.split_and_shard().0;
        let own = Vec::from_iter(self.band.index(cell).map(|index| &self.values[index]));
        let all: Vec<(Cell, Vec<T>)> =
            split.swap(Topic::Cells, std::iter::repeat_n((cell, own), split.ranks()));
        if all.iter().any(|theirs| theirs.0 != cell) {
            fail(diverged());
        }
        all.into_iter().flat_map(|theirs| theirs.1).next().expect("every cell has an owner")
    }

    #[inline(never)]
    pub(super) fn get_if_split(&self, cell: Cell) -> Option<&T> {
        let (split, shard) = self.split_and_shard();
        if !self.band.grid.contains(cell) {
            None
        } else if !split.is_in_pass() {
            shard.shown.get(shard.shown.push(self.fetch(cell)))
        } else if let Some(index) = self.band.index(cell) {
            self.values.get(index)
        } else {
            shard.values.get(self.halo_index(cell).unwrap_or_else(|| beyond_the_halo("a layer")))
        }
    }

    /// Each rank that holds the cell, or a copy of it, makes the same change.
    #[cold]
    pub(super) fn get_mut_if_split(&mut self, cell: Cell) -> Option<&mut T> {
        let value = self.band.grid.contains(cell).then(|| self.fetch(cell))?;
        let (in_halo, shard) = (self.halo_index(cell), self.shard.as_mut()?);
        match (self.band.index(cell), in_halo) {
            (Some(index), _) => self.values.get_mut(index),
            (_, Some(index)) => shard.values.get_mut(index),
            _ => Some(shard.spare.insert(value)),
        }
    }

    /// Follows whatever may have changed the values.
    #[inline]
    pub(super) fn refresh_halo(&mut self) {
        if self.shard.is_some() {
            self.swap_halos();
        }
    }

    #[inline(never)]
    fn swap_halos(&mut self) {
        let (split, grid) = (self.split_and_shard().0, self.band.grid);
        let values = |rows: Vec<u32>| {
            block_of(rows.into_iter().flat_map(|row| &self.values[self.indices(row..row + 1)]))
        };
        let incoming: Vec<Block> =
            split.swap(Topic::Halo, rows_for_halos(grid, split).into_iter().map(values));
        let rows = halo_rows(grid, split, &split.bands(), split.rank());
        let shard = self.shard.as_mut().expect("the layer is split");
        shard.rows = rows;
        shard.values.clear();
        shard.values.extend(incoming.iter().flat_map(|block| block.unpack::<T>(0)));
        shard.shown.clear();
    }

    /// Where the values of some rows are, as far as the band has them.
    fn indices(&self, rows: Range<u32>) -> Range<usize> {
        let own = self.band.own;
        let index = |row: u32| {
            row.saturating_sub(self.band.first_row).min(own.height()) as usize
                * own.width() as usize
        };
        index(rows.start)..index(rows.end)
    }

    /// Hands the rows over that other ranks now hold, and takes in the new ones.
    pub(super) fn fit_to_bands(world: &mut World, earlier: &Bands) {
        let layer = world.resource_mut::<Self>().into_inner();
        let context = layer.context.clone();
        let split = context.split().expect("the layer is split");
        let (bands, rank) = (split.bands(), split.rank());
        if bands != *earlier {
            let leaving = |to: usize| {
                if to == rank { &[][..] } else { &layer.values[layer.indices(bands.of(to))] }
            };
            let incoming: Vec<Block> =
                split.swap(Topic::Cells, (0..split.ranks()).map(|to| block_of(leaving(to).iter())));
            let (kept, band) = (layer.indices(bands.of(rank)), Band::of(layer.band.grid, &context));
            let growth = (band.own.cell_count() as usize).saturating_sub(layer.values.len());
            let room = &mut layer.shard.as_mut().expect("the layer is split").room;
            room.cover(context.memory(), growth, size_of::<T>(), "more cells of a layer");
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
