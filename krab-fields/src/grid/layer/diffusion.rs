//! What spreads over a layer: diffusion and decay.

use krab_core::Data;
use krab_core::plugin::memory::grown_to;
use krab_core::plugin::tasks::each_task;
use rayon::prelude::*;

use super::{CELLS_PER_TASK, Layer};
use crate::base::{Real, misuse};
use crate::grid::geometry::{Cell, Neighbourhood};

/// Gives `share` back if it is from 0 to 1. Otherwise fails, naming the operation `what`.
pub(super) fn share<F: Real>(share: F, what: &str) -> F {
    if !(0.0..=1.0).contains(&share.into()) {
        misuse(format!("a layer cannot {what} by the share {share}; give one from 0 to 1"));
    }
    share
}

/// What each neighbour in `shape` gets of a cell's value, if the cell gives away `rate`.
pub(super) fn share_per_neighbour<F: Real>(rate: F, shape: Neighbourhood) -> F {
    F::from_f64(share(rate, "diffuse").into() / shape.size().max(1.0))
}

/// Flushes subnormal numbers to 0, because arithmetic on them is many times slower.
#[inline(always)]
pub(super) fn flushed<F: Real>(value: F) -> F {
    if value.abs() < F::MIN_POSITIVE { F::ZERO } else { value }
}

impl<T: Data> Layer<T> {
    /// Each cell gives the share `rate` of the number that `part` picks to the cells in `shape`, in
    /// equal parts. At an edge, a cell keeps the parts of its missing neighbours, so the total is
    /// conserved.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// #[derive(Data, Default)]
    /// struct Scent(f32);
    ///
    /// fn spread(mut trail: ResMut<Layer<Scent>>) {
    ///     trail[Cell::new(5, 5)].0 += 16.0;
    ///     trail.diffuse(|scent| &mut scent.0, 0.5, Moore(1));
    ///     trail.decay(|scent| &mut scent.0, 0.25);
    /// }
    /// # let mut sim = Model::new("scent", |sim, _: &NoParams| {
    /// #     sim.grid(Edges::Torus).layer::<Scent>("trail").phase("spread", spread);
    /// # }).build()?;
    /// # sim.step()?;
    /// # let row = |trail: Res<Layer<Scent>>| [4, 5, 6, 7].map(|x| trail[Cell::new(x, 5)].0);
    /// # assert_eq!(sim.inspect(row)?, [0.75, 6.0, 0.75, 0.0]);
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[doc(alias = "diffuse4")]
    pub fn diffuse<F: Real>(
        &mut self,
        part: impl Fn(&mut T) -> &mut F + Sync,
        rate: F,
        shape: Neighbourhood,
    ) {
        let (band, grid, each) = (self.band, self.band.grid, share_per_neighbour(rate, shape));
        let (width, cells) = (grid.width() as usize, self.values.len());
        self.require_halo(shape.radius(), "a diffusing layer");
        let mut past: Box<Vec<F>> = self.take_scratch();
        if past.is_empty() {
            band.own.reserve_cells(
                self.context.memory(),
                size_of::<F>(),
                "the copy of a diffusing layer",
            );
        }
        // The rows of the halo follow the band's own.
        let (halo_rows, halo) = self
            .halo_cells
            .as_deref_mut()
            .map(|halo_cells| (&halo_cells.rows[..], &mut halo_cells.values[..]))
            .unwrap_or_default();
        let (copies, halo_copies) = grown_to(&mut past, cells + halo.len()).split_at_mut(cells);
        halo_copies.iter_mut().zip(halo).for_each(|(copy, value)| *copy = *part(value));
        let at = |cell: Cell| {
            let in_halo =
                || halo_rows.partition_point(|&row| row < cell.y as u32) * width + cell.x as usize;
            band.index(cell).unwrap_or_else(|| cells + in_halo())
        };
        let copies = copies.par_chunks_mut(CELLS_PER_TASK);
        each_task(
            "diffuse",
            (self.values.par_chunks_mut(CELLS_PER_TASK), copies),
            |_, (values, copies)| {
                copies.iter_mut().zip(values).for_each(|(copy, value)| *copy = *part(value));
            },
        );

        // Within these columns no neighbour lies beyond the left or the right edge.
        let margin = (shape.radius() as usize).min(width);
        let inner = margin..(width - margin).max(margin);
        let rows_per_task = (CELLS_PER_TASK / width).max(1);
        each_task("diffuse", self.values.par_chunks_mut(rows_per_task * width), |task, rows| {
            let mut gains = vec![F::ZERO; width];
            for (y, values) in (task * rows_per_task..).zip(rows.chunks_mut(width)) {
                let own = &past[y * width..][..width];
                let around = |x: usize| {
                    grid.neighbours(Cell::new(x as i32, band.first_row as i32 + y as i32), shape)
                };
                gains.fill(F::ZERO);
                for x in (0..inner.start).chain(inner.end..width) {
                    gains[x] = around(x).fold(F::ZERO, |sum, cell| sum + (past[at(cell)] - own[x]));
                }
                // One direction at a time, so that the loop is vectorised.
                for first in inner.clone().take(1).flat_map(around) {
                    let (gains, own) = (&mut gains[inner.clone()], &own[inner.clone()]);
                    for ((gain, &own), &other) in gains.iter_mut().zip(own).zip(&past[at(first)..])
                    {
                        *gain = *gain + (other - own);
                    }
                }
                for ((value, &own), &gain) in values.iter_mut().zip(own).zip(&gains) {
                    *part(value) = flushed(own + each * gain);
                }
            }
        });
        self.scratch.push(past);
        self.refresh_halo();
    }

    /// Each cell loses the share `rate` of the number that `part` picks.
    pub fn decay<F: Real>(&mut self, part: impl Fn(&mut T) -> &mut F + Sync, rate: F) {
        decay(&mut self.values, part, rate);
        self.refresh_halo();
    }
}

pub(super) fn decay<T: Send, F: Real>(
    values: &mut [T],
    part: impl Fn(&mut T) -> &mut F + Sync,
    rate: F,
) {
    let kept = F::from_f64(1.0) - share(rate, "decay");
    each_task("decay", values.par_chunks_mut(CELLS_PER_TASK), |_, values| {
        values.iter_mut().map(&part).for_each(|number| *number = flushed(*number * kept));
    });
}
