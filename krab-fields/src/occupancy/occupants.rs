//! Who is in each cell, and who around it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use krab_core::Member;
use krab_core::extend::{Context, FixedMap, first_of};

use super::vacancies::Vacancies;
use crate::declare::misuse;
use crate::grid::Runs;
use crate::{Cell, Edges, Grid, Neighbourhood};

pub(super) const WORD: usize = u64::BITS as usize;

/// A neighbourhood that fits a square of this side is one word of bits.
const PATCH: usize = 8;

/// The one agent, or none, in each cell. [`Occupancy`](crate::Occupancy) shows it to a phase, and
/// [`SceneFields::occupancy`](crate::SceneFields::occupancy) to a scene.
///
/// Each method panics for a cell outside the grid.
pub struct Occupants {
    pub(super) grid: Grid,
    kinds: String,
    pub(super) context: Arc<Context>,
    pub(super) count: usize,
    /// A bit for each cell that is taken, and a spare word. Empty until the grid is worth an array.
    pub(super) taken: Vec<AtomicU64>,
    /// Who is in each of those.
    pub(super) seats: Vec<Member>,
    /// In place of the two above.
    sparse: FixedMap<Cell, Member>,
    pub(super) vacancies: OnceLock<Vacancies>,
}

impl Occupants {
    /// The agent in `cell`.
    #[inline]
    #[track_caller]
    pub fn occupant(&self, cell: Cell) -> Option<Member> {
        self.grid.check(cell);
        let index = self.grid.index_unchecked(cell) as usize;
        match self.seats.get(index) {
            Some(&member) => (self.bits_from(index) & 1 != 0).then_some(member),
            None => self.sparse.get(&cell).copied(),
        }
    }

    /// Whether nobody is in `cell`.
    #[inline]
    #[track_caller]
    pub fn is_empty(&self, cell: Cell) -> bool {
        self.occupant(cell).is_none()
    }

    /// How many cells are empty.
    pub fn empty_count(&self) -> u64 {
        self.grid.cell_count() - self.count as u64
    }

    /// The agents in the cells around `cell`, in the order of [`Grid::neighbours`].
    #[inline(always)]
    #[track_caller]
    pub fn neighbours(&self, cell: Cell, shape: Neighbourhood) -> impl Iterator<Item = Member> {
        let mut runs = self.grid.runs(cell, shape);
        let (corner, bits) = self.patch(cell, shape).inspect(|_| runs.finish()).unwrap_or_default();
        let rest = Rest { runs, run: (0, 0..0), centre: cell };
        Around { occupants: self, width: self.grid.width() as usize, corner, bits, rest }
    }

    /// The index of the first cell of a small square around `centre`, and a bit for each neighbour
    /// in it. That spares a branch on each cell, which the processor would often guess wrong.
    #[inline(always)]
    fn patch(&self, centre: Cell, shape: Neighbourhood) -> Option<(usize, u64)> {
        let (radius, x, y) = (shape.radius(), i64::from(centre.x), i64::from(centre.y));
        let (width, height) = (i64::from(self.grid.width()), i64::from(self.grid.height()));
        let is_inside = x.min(y) >= radius && x + radius < width && y + radius < height;
        let needs_no_wrap = self.grid.edges() == Edges::Bounded || is_inside;
        if 2 * radius >= PATCH as i64 || self.seats.is_empty() || !needs_no_wrap {
            return None;
        }
        let (left, top, mut bits) = ((x - radius).max(0), (y - radius).max(0), 0);
        let place = |x: i64, y: i64| (y - top) * PATCH as i64 + x - left;
        for row in top..(y + radius + 1).min(height) {
            let (first, last) = shape.reach(centre.y, row - y);
            let (first, last) = ((x + first).max(0), (x + last).min(width - 1));
            let run = self.bits_from((row * width + first) as usize) & ((2 << (last - first)) - 1);
            bits |= run << place(first, row);
        }
        Some(((top * width + left) as usize, bits & !(1 << place(x, y))))
    }

    /// The bits of the cells from `index` on.
    #[inline(always)]
    fn bits_from(&self, index: usize) -> u64 {
        let [low, high] = [0, 1].map(|i| u128::from(self.taken[index / WORD + i].load(Relaxed)));
        ((high << WORD | low) >> (index % WORD)) as u64
    }

    pub(super) fn new(grid: Grid, kinds: String, context: Arc<Context>) -> Self {
        let (taken, seats, sparse, vacancies) = Default::default();
        Self { grid, kinds, context, count: 0, taken, seats, sparse, vacancies }
    }

    /// Empties it, before about `agents` take their seats.
    pub(super) fn clear(&mut self, agents: usize) {
        if self.seats.is_empty() && self.grid.is_worth_an_array(agents, size_of::<Member>()) {
            let what = format!("the occupancy of `{}`", self.kinds);
            let cells =
                self.grid.claim_cells(self.context.memory(), size_of::<Member>() + 1, &what);
            first_of(&mut self.seats, cells);
            first_of(&mut self.taken, cells / WORD + 2);
        }
        self.taken.fill_with(AtomicU64::default);
        self.sparse.clear();
        self.count = 0;
        self.forget_vacancies();
    }

    /// Ends the phase if the cell is outside the grid or taken.
    #[inline]
    pub(super) fn seat_or_fail(&mut self, member: Member, cell: Cell) {
        if !self.grid.contains(cell) || !self.is_empty(cell) {
            self.refuse(member, cell);
        }
        let index = self.grid.index_unchecked(cell) as usize;
        if let Some(seat) = self.seats.get_mut(index) {
            *seat = member;
            *self.taken[index / WORD].get_mut() |= 1 << (index % WORD);
        } else {
            self.sparse.insert(cell, member);
        }
        self.count += 1;
        self.vacancies.get_mut().into_iter().for_each(|vacancies| vacancies.remove(cell));
    }

    #[inline]
    pub(super) fn vacate(&mut self, cell: Cell) {
        let index = self.grid.index_unchecked(cell) as usize;
        match self.taken.get_mut(index / WORD) {
            Some(word) => *word.get_mut() &= !(1 << (index % WORD)),
            None => _ = self.sparse.remove(&cell),
        }
        self.count -= 1;
        self.vacancies.get_mut().into_iter().for_each(|vacancies| vacancies.insert(cell));
    }

    #[cold]
    fn refuse(&self, member: Member, cell: Cell) -> ! {
        let kinds = format!("`{}`", self.kinds);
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

struct Around<'a> {
    occupants: &'a Occupants,
    width: usize,
    /// The neighbours in a patch that have not come yet.
    corner: usize,
    bits: u64,
    /// The cells to look at one by one, where there is no patch.
    rest: Rest,
}

struct Rest {
    runs: Runs,
    run: (i32, Range<i32>),
    centre: Cell,
}

impl Iterator for Around<'_> {
    type Item = Member;

    #[inline(always)]
    fn next(&mut self) -> Option<Member> {
        if self.bits == 0 {
            return self.rest.next(self.occupants);
        }
        let place = self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(self.occupants.seats[self.corner + place / PATCH * self.width + place % PATCH])
    }
}

impl Rest {
    #[inline]
    fn next(&mut self, occupants: &Occupants) -> Option<Member> {
        loop {
            let (y, xs) = &mut self.run;
            let mut cells = xs.map(|x| Cell::new(x, *y)).filter(|&cell| cell != self.centre);
            match cells.find_map(|cell| occupants.occupant(cell)) {
                None => self.run = self.runs.next()?,
                found => return found,
            }
        }
    }
}
