//! The values that drawing reads from agents and layers.

use krab_core::AgentId;
use krab_core::plugin::tasks::each_task;
use krab_fields::Cell;

use crate::colour::{Colour, Span};

/// What drawing needs to know about one agent.
#[derive(Clone, Copy)]
pub(crate) struct AgentSample {
    pub(crate) id: AgentId,
    /// The agent's place in the picture, or NaN if it has no position.
    pub(crate) place: [f64; 2],
    pub(crate) heading: [f32; 2],
    /// The number for the kind's colour scale, or NaN.
    pub(crate) shade: f64,
    /// The colour of the last `colour_if` whose test is true.
    pub(crate) case: Option<Colour>,
    pub(crate) is_highlighted: bool,
}

/// What drawing needs to know about one layer.
pub(crate) struct LayerSample {
    /// A number for each sampled cell, in row order.
    pub(crate) numbers: Vec<f64>,
    /// That of the whole layer, so that a cell's colour does not depend on what else is in view.
    pub(crate) span: Span,
}

/// The cells that a picture shows: one of every `stride` along each axis.
pub(crate) struct Sampling {
    pub(crate) first: [usize; 2],
    pub(crate) counts: [usize; 2],
    pub(crate) stride: usize,
    /// Whether the span of the layer's numbers is needed.
    pub(crate) needs_span: bool,
}

impl Sampling {
    pub(crate) fn len(&self) -> usize {
        self.counts[0] * self.counts[1]
    }

    pub(crate) fn cell(&self, column: usize, row: usize) -> Cell {
        Cell::new(
            (self.first[0] + column * self.stride) as i32,
            (self.first[1] + row * self.stride) as i32,
        )
    }

    /// Calls `number` on each sampled cell, in parallel. The results are in row order.
    pub(crate) fn take(&self, number: &(dyn Fn(Cell) -> f64 + Sync)) -> Vec<f64> {
        let mut numbers = vec![0.0; self.len()];
        each_task(
            "draw",
            Vec::from_iter(numbers.chunks_mut(self.counts[0].max(1))),
            |row, numbers| {
                (0..)
                    .zip(numbers)
                    .for_each(|(column, slot)| *slot = number(self.cell(column, row)));
            },
        );
        numbers
    }

    /// Like `take`, but from a list of cells. Each sample is the greatest number in its square of
    /// `stride` by `stride` cells.
    pub(crate) fn scatter(&self, cells: &mut dyn Iterator<Item = (Cell, f64)>) -> LayerSample {
        let mut sample = self.empty_sample();
        self.scatter_into(cells, &mut sample);
        sample
    }

    pub(crate) fn empty_sample(&self) -> LayerSample {
        LayerSample { numbers: vec![f64::NAN; self.len()], span: Span::default() }
    }

    pub(crate) fn scatter_into(
        &self,
        cells: &mut dyn Iterator<Item = (Cell, f64)>,
        LayerSample { numbers, span }: &mut LayerSample,
    ) {
        for (cell, number) in cells {
            let [x, y] = [0, 1].map(|axis| {
                ([cell.x, cell.y][axis] as usize).wrapping_sub(self.first[axis]) / self.stride
            });
            if x < self.counts[0] && y < self.counts[1] {
                numbers[y * self.counts[0] + x] = number.max(numbers[y * self.counts[0] + x]);
            }
            *span = span.join(Span::of([number]));
        }
    }
}
