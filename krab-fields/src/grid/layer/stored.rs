//! How layers are saved, loaded and hashed. A dense layer saves every value, from (0, 0) along x. A
//! sparse layer saves its stored cells with their values, in the same order.

use std::ops::Range;

use krab_core::plugin::errors::fail;
use krab_core::plugin::state::{
    Attributes, Blocks, Hasher, Part, PartKind, Role, Sink, State, attributes, damaged, pack,
    pack_rows,
};
use krab_core::plugin::tasks::reduce_tasks;
use krab_core::{Data, Error, ErrorKind};
use rayon::prelude::*;

use super::sparse::SparseLayer;
use super::{CELLS_PER_TASK, Layer};
use crate::grid::geometry::{Cell, Grid};

fn size(grid: Grid) -> Attributes {
    attributes(&[("width", grid.width().into()), ("height", grid.height().into())])
}

fn require_size(grid: Grid, attributes: &Attributes) {
    if *attributes != size(grid) {
        let side = |name| attributes.get(name).copied().unwrap_or(0);
        let message = format!(
            "it has {} by {} cells, and the model's grid {} by {}; give both one size",
            side("width"),
            side("height"),
            grid.width(),
            grid.height()
        );
        fail(Error::new(ErrorKind::Input, message));
    }
}

#[doc(hidden)]
impl<T: Data + Default> State for Layer<T> {
    const ROLE: Role = Role::Layer;

    fn parts() -> Vec<Part> {
        vec![Part::value_or_default::<T>()]
    }

    fn attributes(&self) -> Attributes {
        size(self.band.grid)
    }

    fn hash(&self) -> u64 {
        let hash_block = |block, values: &[T]| {
            let cells = ((self.band.first_index() + block * CELLS_PER_TASK) as u64..).zip(values);
            cells.map(|(index, value)| Hasher::of(index, value)).fold(0, u64::wrapping_add)
        };
        let own = reduce_tasks(
            "hash",
            self.values.par_chunks(CELLS_PER_TASK),
            hash_block,
            u64::wrapping_add,
        );
        self.context.ranks().add_hashes(own)
    }

    fn save(&self, sink: &mut Sink<'_>) {
        let parts = |cells: Range<usize>| vec![pack(&self.values[cells])];
        self.context.ranks().save_in_rank_order(sink, self.values.len(), &parts);
    }

    fn load(&mut self, attributes: &Attributes, blocks: &mut Blocks<'_>) {
        require_size(self.band.grid, attributes);
        let (first, mut count) = (self.band.first_index(), 0);
        for block in blocks {
            let own = self.values.iter_mut().skip(usize::saturating_sub(count, first));
            let skipped = first.saturating_sub(count);
            if skipped < block.rows {
                own.zip(block.unpack(0).skip(skipped)).for_each(|(cell, value)| *cell = value);
            }
            count += block.rows;
        }
        if count as u64 != self.band.grid.cell_count() {
            damaged("a layer has too many cells, or too few");
        }
        self.refresh_halo();
    }
}

#[doc(hidden)]
impl<T: Data + Default> State for SparseLayer<T> {
    const ROLE: Role = Role::SparseLayer;

    fn parts() -> Vec<Part> {
        vec![Part::named::<Cell>("cell", PartKind::Key), Part::value_or_default::<T>()]
    }

    fn attributes(&self) -> Attributes {
        size(self.grid)
    }

    fn hash(&self) -> u64 {
        let stored = self.cells.iter().zip(&self.values);
        stored.map(|entry| Hasher::of(0, &entry)).fold(0, u64::wrapping_add)
    }

    fn save(&self, sink: &mut Sink<'_>) {
        pack_rows(sink, self.iter(), |all| {
            vec![pack(all.iter().map(|(cell, _)| cell)), pack(all.iter().map(|&(_, value)| value))]
        });
    }

    fn load(&mut self, attributes: &Attributes, blocks: &mut Blocks<'_>) {
        require_size(self.grid, attributes);
        self.retain(|_, _| false);
        for block in blocks {
            for (cell, value) in block.unpack(0).zip(block.unpack(1)) {
                *self.get_mut(cell).unwrap_or_else(|| damaged("a cell is off the grid")) = value;
            }
        }
    }
}
