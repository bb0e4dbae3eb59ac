//! Carries a kind's id index and state sets across a few births and deaths, so that a step with little
//! turnover does not have to rebuild them from all rows.

use bevy_ecs::world::World;

use super::id_index::IdSlots;
use super::kind_table::KindTable;
use super::states::StateSet;

/// If more than one row in this many changes, a rebuild on all threads is quicker.
const ROWS_PER_CHANGE: usize = 16;

/// The indexes of a kind while its rows are being recycled.
pub(super) struct KeptIndexes {
    dead_rows: Vec<u32>,
    id_slots: Option<IdSlots>,
    state_sets: Vec<StateSet>,
}

impl KeptIndexes {
    /// Takes the indexes out of `kind_table`, if it has any and they are worth keeping.
    pub(super) fn take(kind_table: &mut KindTable, world: &World) -> Option<Self> {
        let (len, dead) = (kind_table.main_len(), &kind_table.dead);
        if !(kind_table.id_index.has_slots() || kind_table.states.are_used())
            || dead.count() * ROWS_PER_CHANGE > len
            || !kind_table.is_all_in_main(world)
        {
            return None;
        }
        let dead_rows: Vec<_> = dead.in_range(0..len).map(|row| row as u32).collect();
        let mut id_slots = kind_table.id_index.take_slots();
        if let Some(slots) = &mut id_slots {
            let ids = kind_table.ids(world);
            dead_rows
                .iter()
                .filter_map(|&row| ids.at(row as usize))
                .for_each(|id| slots.remove(id));
        }
        Some(Self { dead_rows, id_slots, state_sets: kind_table.states.take() })
    }

    /// Puts the indexes back. The rows that were dead, and those from `first_new` on, have other agents now.
    pub(super) fn restore(self, kind_table: &mut KindTable, world: &World, first_new: usize) {
        let (len, mut changed) = (kind_table.main_len(), self.dead_rows);
        if len.saturating_sub(first_new) * ROWS_PER_CHANGE > len {
            return;
        }
        changed.retain(|&row| (row as usize) < first_new);
        changed.extend(first_new as u32..len as u32);
        if let Some(mut slots) = self.id_slots {
            let ids = kind_table.ids(world);
            let mut insert = |row| ids.at(row).is_some_and(|id| slots.insert(id, row, len));
            if changed.iter().all(|&row| insert(row as usize)) {
                kind_table.id_index.restore(slots);
            }
        }
        kind_table.states.restore(self.state_sets, len, &changed);
    }
}
