//! The halo of a bag grid: the other ranks' agents in the cells just beyond this rank's band.

use krab_core::AgentId;
use krab_core::plugin::ranks::Topic;

use super::store::Bags;
use crate::base::beyond_the_halo;
use crate::grid::geometry::{Cell, halo_rows, rows_for_halos};

/// Another rank's agent, as (y, x, id), which is the order of sorting.
pub(super) type GhostAgent = (i32, i32, AgentId);

#[derive(Default)]
pub(super) struct BagHalo {
    rows: Vec<u32>,
    agents: Vec<GhostAgent>,
}

impl BagHalo {
    /// Exchanges the agents near the band's borders with the neighbouring ranks. `id` gives the id
    /// of the agent in a row of the kind's table.
    pub(super) fn of(bags: &Bags, id: impl Fn(usize) -> Option<AgentId>) -> Self {
        let (grid, ranks) = (bags.band.grid, bags.context.ranks());
        if !ranks.is_split() {
            return Self::default();
        }
        let in_rows = |rows: Vec<u32>| {
            let members = |cell: Cell| bags.rows_in(bags.bag(cell)).map(move |row| (cell, row));
            let all = bags.cells_to_search(&rows).into_iter().flat_map(members);
            Vec::from_iter(all.filter_map(|(cell, row)| Some((cell.y, cell.x, id(row as usize)?))))
        };
        // Higher ranks hold higher rows of the grid, so the agents arrive sorted.
        let agents: Vec<Vec<GhostAgent>> =
            ranks.all_to_all(Topic::Halo, rows_for_halos(grid, ranks).into_iter().map(in_rows));
        Self { rows: halo_rows(grid, ranks, &ranks.bands(), ranks.rank()), agents: agents.concat() }
    }

    /// The agents in a cell of the halo, in order of id.
    #[cold]
    pub(super) fn agents_in(&self, cell: Cell) -> &[GhostAgent] {
        if !self.rows.contains(&(cell.y as u32)) {
            beyond_the_halo("a bag");
        }
        let before = |x: i32| self.agents.partition_point(|one| (one.0, one.1) < (cell.y, x));
        &self.agents[before(cell.x)..before(cell.x + 1)]
    }
}
