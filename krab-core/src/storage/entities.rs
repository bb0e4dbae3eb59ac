//! Changes that go through bevy's entities, which may move any agent to another row or table.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;

use super::column::IdColumns;
use super::component::Component;
use super::id::{AgentId, Member};
use super::kind_table::KindTable;
use super::row_set::RowSet;
use super::store::AgentStore;

/// The ids of a kind's dead and sleeping agents. Flags are stored by row, so they are saved here
/// while rows move.
pub(crate) struct SavedFlags {
    dead: Vec<AgentId>,
    pub(super) asleep: Vec<AgentId>,
}

impl SavedFlags {
    pub(super) fn of(kind_table: &KindTable, world: &World) -> Self {
        let (ids, rows) =
            (kind_table.ids(world), kind_table.row_count() + kind_table.staged_ids.len());
        let list = |set: &RowSet| match set.count() {
            0 => Vec::new(),
            _ => set.in_range(0..rows).filter_map(|row| ids.at(row)).collect(),
        };
        Self { dead: list(&kind_table.dead), asleep: list(&kind_table.asleep) }
    }

    /// Numbers the rows afresh, and flags the rows that the saved agents now have.
    pub(super) fn restore(self, kind_table: &mut KindTable, world: &World) {
        kind_table.asleep.reset(0);
        kind_table.renumber(world);
        let ids = kind_table.ids(world);
        for (set, flagged) in [(&kind_table.dead, self.dead), (&kind_table.asleep, self.asleep)] {
            if !flagged.is_empty() {
                ids.index_in_parallel();
            }
            flagged.into_iter().filter_map(|id| ids.find(id)).for_each(|row| _ = set.insert(row));
        }
    }
}

/// Runs `change`, in which bevy drops components. If a `Drop` panics there, bevy leaves a row half
/// dropped, and would drop it again with the world. So on a panic the world is leaked.
pub(crate) fn leak_world_on_panic(world: &mut World, change: impl FnOnce(&mut World)) {
    if let Err(cause) = catch_unwind(AssertUnwindSafe(|| change(world))) {
        std::mem::forget(std::mem::take(world));
        resume_unwind(cause);
    }
}

impl AgentStore {
    /// The flags of each kind, for [`restore_flags`](Self::restore_flags).
    pub(crate) fn save_flags(&self, world: &World) -> Vec<SavedFlags> {
        self.kinds.iter().map(|kind_table| SavedFlags::of(kind_table, world)).collect()
    }

    /// Finds every kind's rows again after entities have moved, and puts the flags back.
    pub(crate) fn restore_flags(&mut self, world: &World, flags: Vec<SavedFlags>) {
        flags.into_iter().enumerate().for_each(|(kind, flags)| self.rescan(world, kind, flags));
    }

    pub(super) fn rescan(&mut self, world: &World, kind: usize, flags: SavedFlags) {
        let other_kinds = self.other_kinds(kind);
        self.kinds[kind].find_tables(world, &other_kinds);
        flags.restore(&mut self.kinds[kind], world);
    }

    /// The living agent with this id, and its entity. `None` also for a staged newborn, which has
    /// no entity yet.
    pub(crate) fn find_entity(&self, world: &World, id: AgentId) -> Option<(Member, Entity)> {
        let member = self.find_living(IdColumns::new(world), id)?;
        let span = self.kinds[member.kind as usize].span_of(member.row as usize)?;
        Some((
            member,
            world.storages().tables[span.table].entities()[member.row as usize - span.start],
        ))
    }
}

/// Gives an entity a component or, for `None`, takes it away. Flags must have been saved.
pub(crate) fn set_component<C: Component>(world: &mut World, entity: Entity, component: Option<C>) {
    match component {
        Some(component) => world.entity_mut(entity).insert(component),
        None => world.entity_mut(entity).remove::<C>(),
    };
}
