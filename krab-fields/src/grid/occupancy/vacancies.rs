//! A random empty cell, in constant expected time however full the grid is.

use krab_core::Kinds;
use krab_core::plugin::memory::FixedMap;
use krab_core::plugin::random::below;
use rand::Rng;

use super::occupants::Occupants;
use crate::grid::geometry::Cell;

/// With fewer empty cells than one in this many, listing them beats trying cells at random.
const MAX_TRIES: u64 = 16;

/// The empty cells: sorted when first listed, and then in an order that follows from the moves.
#[derive(Default)]
pub(super) struct Vacancies {
    cells: Vec<Cell>,
    /// Each cell's index in `cells`. Only a scene needs this map, so it is filled at the first
    /// change.
    places: FixedMap<Cell, usize>,
}

impl Vacancies {
    #[cold]
    pub(super) fn insert(&mut self, cell: Cell) {
        self.index();
        self.places.insert(cell, self.cells.len());
        self.cells.push(cell);
    }

    #[cold]
    pub(super) fn remove(&mut self, cell: Cell) {
        self.index();
        let place = self.places.remove(&cell).expect("the cell was empty");
        self.cells.swap_remove(place);
        if let Some(&moved) = self.cells.get(place) {
            self.places.insert(moved, place);
        }
    }

    fn index(&mut self) {
        if self.places.len() < self.cells.len() {
            self.places.extend(self.cells.iter().copied().zip(0..));
        }
    }
}

impl<Ks: Kinds> Occupants<Ks> {
    /// Any empty cell, each with the same chance; `None` if the grid is full.
    ///
    /// It takes constant expected time. Where over 15 in 16 cells are occupied, the first call of a
    /// phase lists the empty cells.
    #[doc(alias("move_to_empty", "select_random_empty_cell"))]
    #[inline]
    pub fn random_empty(&self, rng: &mut impl Rng) -> Option<Cell> {
        if self.empty_count() * MAX_TRIES >= self.grid.cell_count() {
            let mut tries = std::iter::repeat_with(|| self.grid.random_cell(rng));
            return tries.find(|&cell| self.find(cell).is_none());
        }
        let count = usize::try_from(self.empty_count()).ok().filter(|&count| count > 0)?;
        Some(self.vacancies.get_or_init(|| self.list_vacancies()).cells[below(rng, count)])
    }

    #[cold]
    fn list_vacancies(&self) -> Vacancies {
        let mut cells = if self.dense.is_empty() {
            self.grid.cells().filter(|&cell| self.find(cell).is_none()).collect()
        } else {
            self.occupied.empty_cells(self.grid)
        };
        cells.sort_unstable();
        Vacancies { cells, places: FixedMap::default() }
    }

    /// Drops the list of empty cells. Its order must not outlast a phase, because a rebuild would
    /// give another order.
    pub(super) fn forget_vacancies(&mut self) {
        self.vacancies.take();
    }
}
