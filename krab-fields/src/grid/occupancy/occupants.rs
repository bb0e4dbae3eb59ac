//! The index from each cell to its one agent, in dense or sparse form.

use std::sync::{Arc, OnceLock};

use krab_core::plugin::agents::{PLACEHOLDER, kind_of_member};
use krab_core::plugin::errors::short_name;
use krab_core::plugin::memory::FixedMap;
use krab_core::plugin::rounds::TurnArea;
use krab_core::plugin::space::Context;
use krab_core::{Kinds, Member};

use super::bitmap::OccupiedBitmap;
use super::dense::DenseOccupants;
use super::row_bits::RowBits;
use super::vacancies::Vacancies;
use crate::base::misuse;
use crate::grid::geometry::{Cell, Grid, require_within};

/// The one agent, or none, in each cell. [`Occupancy`](crate::Occupancy) gives it to a phase, and
/// [`SceneFields::occupancy`](crate::SceneFields::occupancy) to a scene.
///
/// Each method panics for a cell outside the grid.
pub struct Occupants<Ks> {
    pub(super) grid: Grid,
    pub(super) context: Arc<Context>,
    /// In an alias, this is only the change that its task has made.
    pub(super) count: usize,
    pub(super) occupied: OccupiedBitmap,
    pub(super) row_bits: RowBits,
    /// The agent in each occupied cell. Empty until there are enough agents for a dense array.
    pub(super) dense: DenseOccupants<Ks>,
    /// Used in place of the bitmaps and `dense` until then.
    pub(super) sparse: FixedMap<Cell, Member>,
    pub(super) vacancies: OnceLock<Vacancies>,
    /// The area of the current turn, in a parallel round.
    pub(super) limit: Option<TurnArea>,
}

impl<Ks: Kinds> Occupants<Ks> {
    /// The agent in `cell`.
    #[inline(always)]
    #[track_caller]
    pub fn occupant(&self, cell: Cell) -> Option<Member> {
        self.grid.check(cell);
        require_within(self.limit.as_ref(), cell, 0);
        self.find(cell)
    }

    /// Like [`occupant`](Self::occupant), for a cell that is known to be in the grid and within reach.
    #[inline(always)]
    pub(super) fn find(&self, cell: Cell) -> Option<Member> {
        if self.dense.is_empty() {
            return self.sparse_occupant(cell).copied();
        }
        self.occupied
            .contains(cell)
            .then(|| self.dense.get_or(self.grid.index_unchecked(cell) as usize, PLACEHOLDER))
    }

    #[inline(never)]
    fn sparse_occupant(&self, cell: Cell) -> Option<&Member> {
        self.sparse.get(&cell)
    }

    /// Whether nobody is in `cell`.
    #[doc(alias = "is_cell_empty")]
    #[inline(always)]
    #[track_caller]
    pub fn is_empty(&self, cell: Cell) -> bool {
        self.occupant(cell).is_none()
    }

    /// How many cells are empty.
    #[inline]
    pub fn empty_count(&self) -> u64 {
        if let Some(area) = &self.limit {
            area.refuse(format_args!("looks at all empty cells"));
        }
        self.grid.cell_count() - self.count as u64
    }

    pub(super) fn new(grid: Grid, context: Arc<Context>) -> Self {
        let (occupied, row_bits, sparse, vacancies) = Default::default();
        Self {
            grid,
            context,
            count: 0,
            occupied,
            row_bits,
            dense: DenseOccupants::new(),
            sparse,
            vacancies,
            limit: None,
        }
    }

    /// Empties every cell, and prepares for about `agents` to be placed.
    pub(super) fn clear(&mut self, agents: usize) {
        if self.dense.is_empty() && self.grid.should_be_dense(agents, size_of::<Member>()) {
            let what = format!("the occupancy of `{}`", short_name::<Ks>());
            let cells =
                self.grid.reserve_cells(self.context.memory(), size_of::<Member>() + 1, &what);
            self.dense.grow(cells);
        }
        if !self.dense.is_empty() {
            self.occupied.reset(self.grid);
            self.row_bits.reset(self.grid);
        }
        self.sparse.clear();
        self.count = 0;
        self.forget_vacancies();
    }

    /// Puts `member` in `cell`. Ends the phase if the cell is outside the grid or occupied.
    #[inline(always)]
    pub(super) fn place_or_fail(&mut self, member: Member, cell: Cell) {
        if !self.grid.contains(cell) || self.find(cell).is_some() {
            self.fail_to_place(member, cell);
        }
        if self.dense.is_empty() {
            self.dense.only_kind = kind_of_member(member);
            self.set_sparse(cell, Some(member));
        } else {
            self.dense.set(self.grid.index_unchecked(cell) as usize, member);
            self.toggle(cell);
        }
        self.count = self.count.wrapping_add(1);
        self.vacancies.get_mut().into_iter().for_each(|vacancies| vacancies.remove(cell));
    }

    #[inline(always)]
    pub(super) fn vacate(&mut self, cell: Cell) {
        if self.dense.is_empty() {
            self.set_sparse(cell, None)
        } else {
            self.toggle(cell)
        }
        self.count = self.count.wrapping_sub(1);
        self.vacancies.get_mut().into_iter().for_each(|vacancies| vacancies.insert(cell));
    }

    #[inline(always)]
    fn toggle(&mut self, cell: Cell) {
        self.occupied.toggle(cell);
        self.row_bits.toggle(cell);
    }

    #[inline(never)]
    fn set_sparse(&mut self, cell: Cell, member: Option<Member>) {
        match member {
            Some(member) => self.sparse.insert(cell, member),
            None => self.sparse.remove(&cell),
        };
    }

    #[cold]
    fn fail_to_place(&self, member: Member, cell: Cell) -> ! {
        let kinds = format!("`{}`", short_name::<Ks>());
        if !self.grid.contains(cell) {
            self.grid.fail_outside(member.id(), &kinds, cell);
        }
        let other = self.find(cell).unwrap_or(member).id();
        let (first, second) = (other.min(member.id()), other.max(member.id()));
        misuse(format!(
            "agents {first} and {second} of {kinds} are both in {cell}, which holds one; place them \
             with `Grid::random_cells`, and move or breed them by a `contest` or in a `Scene`"
        ))
    }
}
