//! The rows of a grid that this process holds: all, unless the world is split over ranks.

use krab_core::plugin::ranks::{Bands, Ranks, declare_partition, fail_unsplittable};
use krab_core::plugin::space::{Context, context};
use krab_core::{AgentId, Builder};

use super::{Cell, Grid};

/// A rank's rows of the grid. Its cells are numbered row by row, from the band's first cell.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Band {
    pub(crate) grid: Grid,
    /// Its own rows, as if they were a grid.
    pub(crate) own: Grid,
    pub(crate) first_row: u32,
}

impl Band {
    /// This rank's band, as the world is split at present.
    pub(crate) fn of(grid: Grid, context: &Context) -> Self {
        let rows = context.ranks().own_lines();
        Self { grid, own: Grid { height: rows.len() as u32, ..grid }, first_row: rows.start }
    }

    #[inline(always)]
    fn local(&self, cell: Cell) -> Cell {
        Cell::new(cell.x, cell.y.wrapping_sub(self.first_row as i32))
    }

    #[inline(always)]
    pub(crate) fn contains(&self, cell: Cell) -> bool {
        self.own.contains(self.local(cell))
    }

    #[inline(always)]
    pub(crate) fn index(&self, cell: Cell) -> Option<usize> {
        self.own.index(self.local(cell))
    }

    /// Like [`index`](Self::index), but gives an arbitrary number for a cell outside the band.
    #[inline(always)]
    pub(crate) fn index_unchecked(&self, cell: Cell) -> u32 {
        self.own.index_unchecked(self.local(cell))
    }

    pub(crate) fn cell_at(&self, index: usize) -> Cell {
        let Cell { x, y } = self.own.cell_at(index);
        Cell::new(x, y + self.first_row as i32)
    }

    /// Ends the phase with an error, because the agent `id` of `kind` is outside the band.
    #[cold]
    pub(crate) fn fail_outside(self, id: AgentId, kind: &str, cell: Cell) -> ! {
        if self.grid.contains(cell) {
            fail_unsplittable(
                &format!(
                    "its {kind} move and meet in one phase, or have a `Cell` only now and then"
                ),
                "move them in a phase of their own",
            );
        }
        self.grid.fail_outside(id, kind, cell)
    }

    /// The index of the band's first cell in an array of the whole grid.
    pub(crate) fn first_index(&self) -> usize {
        self.first_row as usize * self.grid.width as usize
    }
}

/// How many rows a rank sees beyond its band.
pub(crate) fn halo_width(ranks: &Ranks) -> u32 {
    ranks.halo().map_or(1, |width| width.ceil() as u32)
}

/// The rows of `grid` in the halo of `rank`, ascending.
pub(crate) fn halo_rows(grid: Grid, ranks: &Ranks, bands: &Bands, rank: usize) -> Vec<u32> {
    let (own, width, height) =
        (bands.of(rank), i64::from(halo_width(ranks)), i64::from(grid.height));
    let (start, end) = (i64::from(own.start), i64::from(own.end));
    let rows = (start - width..start).chain(end..end + width);
    let rows = rows.filter(|row| grid.edges.wraps(1) || (0..height).contains(row));
    let mut rows: Vec<_> =
        rows.map(|row| row.rem_euclid(height) as u32).filter(|row| !own.contains(row)).collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// For each rank, the rows of its halo that this rank holds.
pub(crate) fn rows_for_halos(grid: Grid, ranks: &Ranks) -> Vec<Vec<u32>> {
    let (bands, mut rows) = (ranks.bands(), vec![Vec::new(); ranks.count()]);
    for rank in bands.neighbours(ranks.rank()) {
        rows[rank] = halo_rows(grid, ranks, &bands, rank);
        rows[rank].retain(|row| bands.of(ranks.rank()).contains(row));
    }
    rows
}

/// Makes the grid's rows the lines by which a split world is cut.
pub(crate) fn cut_by_rows(builder: &mut Builder, grid: Grid) {
    let context = context(builder);
    context.ranks().set_line_count(grid.height);
    let line = |cell: &Cell, lines: u32| (cell.y.max(0) as u32).min(lines - 1);
    declare_partition(builder, line, move |_| halo_width(context.ranks()));
}
