//! How far each cell of a layer is from the nearest goal.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use krab_core::Data;

use super::Layer;
use crate::base::misuse;
use crate::grid::geometry::{Cell, Neighbourhood};

impl<T: Data> Layer<T> {
    /// Writes in `part` of each cell the fewest moves from it to any of `goals`, or `None` if there
    /// is no path. A move goes to a cell in `shape`, and only cells that are open take part.
    ///
    /// An agent then finds its way by stepping to the neighbour with the least distance.
    ///
    /// # Panics
    /// If a goal is outside the grid.
    #[track_caller]
    pub fn fill_distances(
        &mut self,
        part: impl Fn(&mut T) -> &mut Option<u32>,
        goals: impl IntoIterator<Item = Cell>,
        shape: Neighbourhood,
        is_open: impl Fn(Cell, &T) -> bool,
    ) {
        self.context
            .ranks()
            .require_single_process("`fill_distances`, which searches the whole layer", "");
        self.values.iter_mut().for_each(|value| *part(value) = None);
        let (grid, mut moves) = (self.band.grid, 0);
        let mut reaches = |cell: Cell, moves| {
            let value = &mut self[cell];
            let is_new = part(value).is_none() && is_open(cell, value);
            *part(value) = part(value).or(is_new.then_some(moves));
            is_new
        };
        let mut frontier: Vec<_> = goals.into_iter().filter(|&goal| reaches(goal, 0)).collect();
        while !frontier.is_empty() {
            moves += 1;
            let around = frontier.into_iter().flat_map(|cell| grid.neighbours(cell, shape));
            frontier = around.filter(|&cell| reaches(cell, moves)).collect();
        }
    }

    /// Like [`fill_distances`](Self::fill_distances) where moves differ in cost, as on diagonals or
    /// rough ground. `cost` gives the cost of a move from one cell to the next, or `None` if it is
    /// barred.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// #[derive(Data, Default)]
    /// struct Effort(Option<f64>);
    ///
    /// fn survey(mut field: ResMut<Layer<Effort>>) {
    ///     let length = |from: Cell, to: Cell| Some(if from.x == to.x || from.y == to.y { 1.0 } else { 1.5 });
    ///     field.fill_costs(|effort| &mut effort.0, [Cell::new(0, 0)], Moore(1), length);
    /// }
    /// # let mut sim = Model::new("room", |sim, _: &NoParams| {
    /// #     sim.grid(Edges::Bounded).layer::<Effort>("effort").setup("survey", survey);
    /// # }).build()?;
    /// assert_eq!(sim.inspect(|field: Res<Layer<Effort>>| field[Cell::new(5, 2)].0)?, Some(6.0));
    /// # Ok::<(), krab::Error>(())
    /// ```
    ///
    /// # Panics
    /// If a goal is outside the grid.
    #[track_caller]
    pub fn fill_costs(
        &mut self,
        part: impl Fn(&mut T) -> &mut Option<f64>,
        goals: impl IntoIterator<Item = Cell>,
        shape: Neighbourhood,
        cost: impl Fn(Cell, Cell) -> Option<f64>,
    ) {
        self.context
            .ranks()
            .require_single_process("`fill_costs`, which searches the whole layer", "");
        self.values.iter_mut().for_each(|value| *part(value) = None);
        // Dijkstra's search. The bits of floats from 0 up are in the order of the floats.
        let mut frontier = BinaryHeap::new();
        for goal in goals {
            *part(&mut self[goal]) = Some(0.0);
            frontier.push(Reverse((0, goal)));
        }
        while let Some(Reverse((bits, to))) = frontier.pop() {
            let onward = f64::from_bits(bits);
            if *part(&mut self[to]) != Some(onward) {
                continue;
            }
            for from in self.band.grid.neighbours(to, shape) {
                let Some(cost) = cost(from, to) else { continue };
                if !(0.0..f64::INFINITY).contains(&cost) {
                    misuse(format!(
                        "the move from {from} to {to} cannot cost {cost}; give 0 or more, or `None`"
                    ));
                }
                let (total, known) = (onward + cost, part(&mut self[from]));
                if known.is_none_or(|known| total < known) {
                    *known = Some(total);
                    frontier.push(Reverse((total.to_bits(), from)));
                }
            }
        }
    }
}
