//! Who is in each cell, and who around it.

use std::sync::{Arc, OnceLock};

use krab_core::plugin::errors::short_name;
use krab_core::plugin::memory::FixedMap;
use krab_core::plugin::space::Context;
use krab_core::{Kinds, Member};

use super::bitmap::Taken;
use super::dense::Seats;
use super::vacancies::Vacancies;
use crate::base::misuse;
use crate::grid::geometry::{Cell, Grid};

/// The one agent, or none, in each cell. [`Occupancy`](crate::Occupancy) shows it to a phase, and
/// [`SceneFields::occupancy`](crate::SceneFields::occupancy) to a scene.
///
/// Each method panics for a cell outside the grid.
pub struct Occupants<Ks> {
    pub(super) grid: Grid,
    pub(super) context: Arc<Context>,
    pub(super) count: usize,
    pub(super) taken: Taken,
    /// Who is in each cell that is taken. Empty until the grid is worth an array.
    pub(super) seats: Seats<Ks>,
    /// In place of the two above.
    sparse: FixedMap<Cell, Member>,
    pub(super) vacancies: OnceLock<Vacancies>,
}

impl<Ks: Kinds> Occupants<Ks> {
    /// The agent in `cell`.
    #[inline(always)]
    #[track_caller]
    pub fn occupant(&self, cell: Cell) -> Option<Member> {
        self.grid.check(cell);
        if self.seats.is_empty() {
            return self.sparse_occupant(cell).copied();
        }
        self.taken.contains(cell).then(|| self.seats.get(self.grid.index_unchecked(cell) as usize))
    }

    #[inline(never)]
    fn sparse_occupant(&self, cell: Cell) -> Option<&Member> {
        self.sparse.get(&cell)
    }

    /// Whether nobody is in `cell`.
    #[inline(always)]
    #[track_caller]
    pub fn is_empty(&self, cell: Cell) -> bool {
        self.occupant(cell).is_none()
    }

    /// How many cells are empty.
    #[inline]
    pub fn empty_count(&self) -> u64 {
        self.grid.cell_count() - self.count as u64
    }

    pub(super) fn new(grid: Grid, context: Arc<Context>) -> Self {
        let (taken, sparse, vacancies) = Default::default();
        Self { grid, context, count: 0, taken, seats: Seats::new(), sparse, vacancies }
    }

    /// Empties it, before about `agents` take their seats.
    pub(super) fn clear(&mut self, agents: usize) {
        if self.seats.is_empty() && self.grid.is_worth_an_array(agents, size_of::<Member>()) {
            let what = format!("the occupancy of `{}`", short_name::<Ks>());
            let cells =
                self.grid.claim_cells(self.context.memory(), size_of::<Member>() + 1, &what);
            self.seats.grow(cells);
        }
        if !self.seats.is_empty() {
            self.taken.reset(self.grid);
        }
        self.sparse.clear();
        self.count = 0;
        self.forget_vacancies();
    }

    /// Ends the phase if the cell is outside the grid or taken.
    #[inline(always)]
    pub(super) fn seat_or_fail(&mut self, member: Member, cell: Cell) {
        if !self.grid.contains(cell) || !self.is_empty(cell) {
            self.refuse(member, cell);
        }
        if self.seats.is_empty() {
            self.set_sparse(cell, Some(member));
        } else {
            self.seats.set(self.grid.index_unchecked(cell) as usize, member);
            self.taken.toggle(cell);
        }
        self.count += 1;
        self.vacancies.get_mut().into_iter().for_each(|vacancies| vacancies.remove(cell));
    }

    #[inline(always)]
    pub(super) fn vacate(&mut self, cell: Cell) {
        if self.seats.is_empty() {
            self.set_sparse(cell, None)
        } else {
            self.taken.toggle(cell)
        }
        self.count -= 1;
        self.vacancies.get_mut().into_iter().for_each(|vacancies| vacancies.insert(cell));
    }

    #[inline(never)]
    fn set_sparse(&mut self, cell: Cell, member: Option<Member>) {
        match member {
            Some(member) => self.sparse.insert(cell, member),
            None => self.sparse.remove(&cell),
        };
    }

    #[cold]
    fn refuse(&self, member: Member, cell: Cell) -> ! {
        let kinds = format!("`{}`", short_name::<Ks>());
        if !self.grid.contains(cell) {
            self.grid.refuse(member.id(), &kinds, cell);
        }
        let other = self.occupant(cell).unwrap_or(member).id();
        let (first, second) = (other.min(member.id()), other.max(member.id()));
        misuse(format!(
            "agents {first} and {second} of {kinds} are both in {cell}, which holds one; place them \
             with `Grid::random_cells`, and move or breed them by a `contest` or in a `Scene`"
        ))
    }
}
