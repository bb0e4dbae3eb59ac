//! Changes that go through bevy, which may move any agent to another row or table.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::world::World;

use super::population::Population;
use crate::base::CHUNK;
use crate::storage::{AgentId, IdColumns, Ids, Roster, RowSet};

/// Who is dead and who sleeps, by id, while rows move.
pub(crate) struct Marks {
    dead: Vec<AgentId>,
    pub(crate) asleep: Vec<AgentId>,
}

impl Marks {
    pub(crate) fn of(roster: &Roster, world: &World) -> Self {
        let (ids, rows) = (roster.ids(world), roster.row_count() + roster.newborn_ids.len());
        let list = |set: &RowSet| match set.count() {
            0 => Vec::new(),
            _ => set.among(0..rows).filter_map(|row| ids.at(row)).collect(),
        };
        Self { dead: list(&roster.dead), asleep: list(&roster.asleep) }
    }

    /// Numbers the rows afresh, and marks those that the agents now have.
    pub(crate) fn restore(self, roster: &mut Roster, world: &World) {
        roster.asleep.reset(0);
        roster.renumber(world);
        let ids = roster.ids(world);
        for (set, marked) in [(&roster.dead, self.dead), (&roster.asleep, self.asleep)] {
            if !marked.is_empty() {
                ids.index_in_parallel();
            }
            marked.into_iter().filter_map(|id| ids.find(id)).for_each(|row| _ = set.insert(row));
        }
    }
}

/// Runs `change`, in which bevy drops components. If a `Drop` panics there, bevy leaves a row half
/// dropped, and would drop it again with the world. So the world is leaked.
pub(crate) fn dropping_components(world: &mut World, change: impl FnOnce(&mut World)) {
    if let Err(cause) = catch_unwind(AssertUnwindSafe(|| change(world))) {
        std::mem::forget(std::mem::take(world));
        resume_unwind(cause);
    }
}

impl Population {
    /// Runs `change`, which may move any entity, and then finds the rows and their marks again.
    pub(crate) fn across_moves<T>(world: &mut World, change: impl FnOnce(&mut World) -> T) -> T {
        let population = Self::of(world);
        let marks: Vec<_> = population.rosters.iter().map(|kind| Marks::of(kind, world)).collect();
        // A pass in there would mark rows that are about to be numbered afresh.
        population.context.end_phase();
        let outcome = change(world);
        world.flush();
        Self::edit(world, |population, world| {
            for (kind, marks) in marks.into_iter().enumerate() {
                let rivals = population.rivals(kind);
                let roster = &mut population.rosters[kind];
                roster.find_tables(world, &rivals);
                marks.restore(roster, world);
            }
        });
        outcome
    }

    /// The same for a model's own `change`, which may also despawn agents by hand.
    pub(crate) fn across_raw_changes<T>(
        world: &mut World,
        change: impl FnOnce(&mut World) -> T,
    ) -> T {
        let all_ids = |ids: Ids<'_>| -> Vec<AgentId> {
            let chunks = 0..ids.roster.row_count().div_ceil(CHUNK);
            chunks.flat_map(|chunk| ids.in_chunk(chunk)).copied().collect()
        };
        let mourned = Self::of(world).rosters.iter().filter(|kind| kind.obituaries.is_some());
        let mut gone: Vec<_> = mourned.flat_map(|kind| all_ids(kind.ids(world))).collect();
        let outcome = Self::across_moves(world, change);
        Self::edit(world, |population, world| {
            gone.retain(|&id| {
                population.find(IdColumns::new(&world.storages().tables), id).is_none()
            });
            population.departed.append(&mut gone);
        });
        outcome
    }
}
