//! A packed copy of each agent's position, by which a round in space knows who is within reach.
#![expect(unsafe_code, reason = "the type of the position is erased")]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::packed::Packing;
use crate::access::reach::Reach;
use crate::base::{CHUNK, Error, fail, grown_to, prefetch, reduce_tasks};
use crate::storage::{DirectAccess, Member, RowSet};

/// Packing takes so little time that a small population should not wake another thread.
const CHUNKS_PER_TASK: usize = 4;

#[derive(Default)]
pub(super) struct Positions {
    pub(super) packing: Packing,
    /// For each kind, the position in each row, dead or alive. Empty for a kind without that position.
    pub(super) by_kind: Vec<Vec<AtomicU64>>,
    /// For each kind, who was dead when the round began.
    dead_before: Vec<RowSet>,
}

impl Positions {
    /// Fails if a living agent is outside the world.
    pub(super) fn fill(&mut self, agents: &DirectAccess<'_>, reach: &Reach) {
        let (agents, name) = (agents.shared(), reach.position_name);
        if agents.store().is_optional(reach.position.type_id) {
            let name = name();
            fail(Error::model(format!(
                "a round in space cannot go by `{name}`, which is optional; list it in the kinds that have it"
            )));
        }
        let (kind_tables, packing) = (agents.store().kinds(), Packing::new(reach.shape));
        self.packing = packing;
        self.by_kind.resize_with(kind_tables.len(), Vec::new);
        self.dead_before.resize_with(kind_tables.len(), RowSet::default);
        for ((kind_table, positions), dead_before) in
            kind_tables.iter().zip(&mut self.by_kind).zip(&mut self.dead_before)
        {
            dead_before.copy_from(kind_table.dead());
            let rows = if kind_table.has_component(reach.position.type_id) {
                kind_table.row_end()
            } else {
                0
            };
            positions.truncate(rows);
            // Gives the lowest id that is outside, whatever the order of rows.
            let pack_task = |task: usize, positions: &mut [AtomicU64]| {
                let mut outside = None;
                let members =
                    (task * CHUNKS_PER_TASK..).flat_map(|chunk| agents.in_chunk(kind_table, chunk));
                for (position, member) in positions.iter_mut().zip(members) {
                    let Some(member) = member else { continue };
                    let (address, _) =
                        agents.erased_address(member, reach.position).expect("the kind has it");
                    // SAFETY: the address holds a position, and nothing writes while the agents are borrowed.
                    let place = unsafe { reach.coordinates(address) };
                    *position.get_mut() = packing.pack(place);
                    if !reach.shape.extent.contains(place) && agents.store().is_alive(member) {
                        outside = lowest(outside, Some(member.id));
                    }
                }
                outside
            };
            if let Some(id) = reduce_tasks(
                "order turns",
                grown_to(positions, rows).par_chunks_mut(CHUNKS_PER_TASK * CHUNK),
                pack_task,
                lowest,
            ) {
                let name = name();
                fail(Error::model(format!(
                    "the `{name}` of agent {id} is outside the world of the round's reach; move agents with `shift`"
                )));
            }
        }
    }

    /// The position of an agent that has a row in the tables.
    #[inline(always)]
    pub(super) fn get(&self, member: Member) -> Option<&AtomicU64> {
        self.by_kind.get(member.kind as usize)?.get(member.row as usize)
    }

    /// Like [`get`](Self::get), for an agent that has a position.
    #[inline]
    pub(super) fn of(&self, member: Member) -> u64 {
        self.by_kind[member.kind as usize][member.row as usize].load(Relaxed)
    }

    #[inline]
    pub(super) fn prefetch(&self, member: Member) {
        // Rows are sorted by place, so the next cache line holds neighbours.
        for row in [member.row, member.row + 8] {
            prefetch(&self.by_kind[member.kind as usize], row as usize);
        }
    }

    pub(super) fn was_dead(&self, member: Member) -> bool {
        self.dead_before[member.kind as usize].get(member.row as usize) == Some(true)
    }
}

fn lowest<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}
