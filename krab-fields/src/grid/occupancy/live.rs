//! How the occupants follow a scene.
#![expect(unsafe_code, reason = "the tasks of a parallel round share the occupants")]

use krab_core::plugin::errors::short_name;
use krab_core::plugin::rounds::TurnArea;
use krab_core::plugin::space::{Coordinates, IncrementalIndex};
use krab_core::{Kinds, Member, Reach};

use super::occupants::Occupants;
use super::row_bits::LOAD_BITS;
use crate::grid::geometry::Cell;

/// The occupants as a scene sees them, updated at every move.
pub(crate) struct LiveOccupants<Ks>(pub(crate) Occupants<Ks>);

impl<Ks: Kinds> IncrementalIndex for LiveOccupants<Ks> {
    type Kinds = Ks;
    type Place = Cell;
    const CAN_REFUSE_MOVES: bool = true;

    fn undeclared() -> String {
        let kinds = short_name::<Ks>();
        format!("it reads the occupancy of `{kinds}`; declare it with `sim.occupancy::<{kinds}>()`")
    }

    fn clear(&mut self, count: usize) {
        self.0.clear(count);
    }

    fn begin_phase(&mut self) {
        self.0.forget_vacancies();
    }

    #[inline]
    fn insert(&mut self, member: Member, cell: Cell) {
        self.0.place_or_fail(member, cell);
    }

    #[inline]
    fn remove(&mut self, _: Member, cell: Cell) {
        self.0.vacate(cell);
    }

    #[inline]
    fn shift(&mut self, member: Member, from: Cell, to: Cell) -> bool {
        if self.0.grid.contains(to) && self.0.find(to).is_some() {
            return from == to;
        }
        self.0.place_or_fail(member, to);
        self.0.vacate(from);
        true
    }

    #[inline]
    fn prefetch(&self, _: Member, cell: Cell) {
        let (index, width) =
            (self.0.grid.index_unchecked(cell) as usize, self.0.grid.width() as usize);
        self.0.occupied.prefetch(cell);
        for index in [index.wrapping_sub(width), index, index + width] {
            self.0.dense.prefetch(index);
            // The turns of a tile lie close together, and so use the ids that others have asked for.
            if self.0.limit.is_some() {
                self.0.dense.ids.prefetch(index);
            }
        }
    }

    fn clearance(&self, reach: &Reach) -> Coordinates {
        self.0
            .grid
            .require_own_reach(reach, format_args!("the occupancy of `{}`", short_name::<Ks>()));
        [if self.0.dense.is_empty() { f64::INFINITY } else { LOAD_BITS.into() }; 3]
    }

    #[inline]
    fn limit(&mut self) -> &mut Option<TurnArea> {
        &mut self.0.limit
    }

    unsafe fn alias(&self) -> Self {
        let Occupants { grid, context, occupied, row_bits, dense, .. } = &self.0;
        // SAFETY: every query is checked against the limit, and the clearance is wider than the bytes that
        // the bitmaps touch around a cell. It is infinite unless the arrays are in use.
        let (occupied, row_bits, dense) =
            unsafe { (occupied.alias(), row_bits.alias(), dense.alias()) };
        Self(Occupants { occupied, row_bits, dense, ..Occupants::new(*grid, context.clone()) })
    }

    fn merge(&mut self, alias: Self) {
        self.0.count = self.0.count.wrapping_add(alias.0.count);
    }
}
