//! Grids of single occupancy: at most one agent in a cell. `occupants` is the index that both
//! passes and scenes read, and `bids` decides who gets a cell that several agents want.

mod bids;
mod bitmap;
mod blocks;
mod dense;
mod live;
mod neighbours;
mod occupants;
mod rebuild;
mod row_bits;
mod vacancies;

use std::ops::Deref;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use bevy_ecs::system::{Res, ResMut, SystemParam};
use krab_core::plugin::agents::{JoinedRows, RowNumbering};
use krab_core::plugin::space::{
    context, declare_incremental_index, declare_index, declare_row_order,
};
use krab_core::{Builder, Kinds};

use self::bids::BidTable;
pub use self::bids::{Bids, Winners};
pub(crate) use self::live::LiveOccupants;
pub use self::occupants::Occupants;
use super::geometry::{Cell, Grid};

/// An entry in the sparse table, and a contest's two slots.
const BYTES_PER_AGENT: usize = 56 + 68;

/// A grid with at most one agent in each cell: the agents of the kinds `Ks`, where they were when
/// the phase began. A phase asks for it as a parameter, once
/// [`Fields::occupancy`](crate::Fields::occupancy) has declared it.
///
/// It dereferences to [`Occupants`], which has the queries. Agents get empty cells by a
/// [`contest`](Self::contest). Two agents in one cell end the run with an error.
#[derive(SystemParam)]
#[doc(alias("SingleGrid", "ObjectGrid2D"))]
pub struct Occupancy<'w, Ks: Kinds> {
    stored: Res<'w, OccupantsOf<Ks>>,
}

#[derive(bevy_ecs::resource::Resource)]
struct OccupantsOf<Ks: Kinds> {
    occupants: Occupants<Ks>,
    numbering: RowNumbering<Ks>,
    spare_bid_table: Mutex<BidTable>,
    /// Scratch space for a rebuild.
    claimed_bits: Vec<AtomicU64>,
}

impl<Ks: Kinds> Deref for Occupancy<'_, Ks> {
    type Target = Occupants<Ks>;

    #[inline]
    fn deref(&self) -> &Occupants<Ks> {
        &self.stored.occupants
    }
}

pub(crate) fn declare_occupancy<Ks: Kinds>(builder: &mut Builder, grid: Grid) {
    context(builder).ranks().require_single_process(
        "an `Occupancy`, whose contests reach any distance",
        "use a bag grid",
    );
    let empty = || Occupants::new(grid, context(builder));
    let (live, occupants) = (LiveOccupants::<Ks>(empty()), empty());
    let stored = OccupantsOf::<Ks> {
        occupants,
        numbering: RowNumbering::default(),
        spare_bid_table: Mutex::default(),
        claimed_bits: Vec::new(),
    };
    let rebuild = |agents: JoinedRows<Ks, &Cell>, mut stored: ResMut<OccupantsOf<Ks>>| {
        let OccupantsOf { occupants, claimed_bits, numbering, .. } = &mut *stored;
        occupants.rebuild(&agents, claimed_bits);
        *numbering = agents.numbering();
    };
    declare_index::<Ks, _, _, _>(builder, "occupancy", stored, BYTES_PER_AGENT, rebuild, rebuild);
    declare_incremental_index(builder, live);
    declare_row_order::<Ks, Cell>(builder, grid.row_order_key());
}
