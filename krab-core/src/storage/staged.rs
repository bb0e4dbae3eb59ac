//! Staging: the newborns of a scene wait in a side buffer until something else needs the tables.
//!
//! Moving the newborns into the tables late lets them take the rows of all agents that have died
//! meanwhile.
#![expect(unsafe_code, reason = "newborns overwrite rows of columns")]

use std::any::{Any, TypeId};

use bevy_ecs::world::World;

use super::column_cache::StagedRows;
use super::entities::SavedFlags;
use super::fetch::{ColumnPtr, Fetch, Use};
use super::grow::{AnyNewborns, spawn_rows};
use super::id::AgentId;
use super::kind::{Components, Kind};
use super::kind_table::KindTable;
use super::recycle::{MainRows, Slots};

/// A model's function that is called on each newborn, with the newborn's id and its parent's.
pub(crate) type BirthHook<K> = Box<dyn Fn(&mut K, AgentId, Option<AgentId>) + Send + Sync>;

/// A [`StagedSpawns`] without the kind's type.
pub(super) trait AnyStagedSpawns: Any + Send + Sync {
    /// Where each of the kind's components lies in a newborn, in bytes.
    fn offsets(&self) -> Vec<usize>;

    /// [`move_in`] for this kind. It is returned as a function, because it borrows the whole
    /// [`KindTable`], which owns `self`.
    fn move_in_fn(&self) -> unsafe fn(&mut World, &mut KindTable, &[u32], usize);
}

/// The components of a kind's staged newborns, and all else about births that needs the kind's type.
pub(super) struct StagedSpawns<K: Kind> {
    hooks: Vec<BirthHook<K>>,
    /// The uses of [`Slots`].
    pub(super) uses: Vec<Use>,
    newborns: Vec<K::Components>,
}

impl<K: Kind> StagedSpawns<K> {
    pub(super) fn new(world: &mut World) -> Self {
        let mut uses = Vec::new();
        Slots::<K>::uses(world, &mut uses);
        Self { hooks: Vec::new(), uses, newborns: Vec::new() }
    }

    pub(super) fn of(kind_table: &KindTable) -> &Self {
        (&*kind_table.staged as &dyn Any).downcast_ref().expect("the table is of this kind")
    }

    #[inline]
    fn of_mut(kind_table: &mut KindTable) -> &mut Self {
        assert!(kind_table.type_id == TypeId::of::<K>(), "the table is of this kind");
        // SAFETY: only `KindTable::new` sets `type_id` and `staged`, and it sets both for the same
        // kind.
        unsafe { &mut *std::ptr::from_mut(&mut *kind_table.staged).cast() }
    }
}

impl<K: Kind> AnyStagedSpawns for StagedSpawns<K> {
    fn offsets(&self) -> Vec<usize> {
        K::Components::offsets()
    }

    fn move_in_fn(&self) -> unsafe fn(&mut World, &mut KindTable, &[u32], usize) {
        move_in::<K>
    }
}

impl KindTable {
    pub(crate) fn add_birth_hook<K: Kind>(&mut self, hook: BirthHook<K>) {
        StagedSpawns::of_mut(self).hooks.push(hook);
    }

    pub(crate) fn birth_hooks<K: Kind>(&self) -> &[BirthHook<K>] {
        &StagedSpawns::of(self).hooks
    }

    /// Gives `newborn` the next row, and says where all staged newborns now lie.
    #[inline]
    pub(super) fn stage<K: Kind>(
        &mut self,
        mut newborn: K,
        id: AgentId,
        parent: Option<AgentId>,
    ) -> StagedRows {
        StagedSpawns::<K>::of_mut(self)
            .hooks
            .iter()
            .for_each(|hook| hook(&mut newborn, id, parent));
        self.stage_components::<K>(newborn.into_components(), id)
    }

    /// Like [`stage`](Self::stage), for a newborn whose birth hooks have run.
    #[inline]
    pub(super) fn stage_components<K: Kind>(
        &mut self,
        components: K::Components,
        id: AgentId,
    ) -> StagedRows {
        let newborns = &mut StagedSpawns::<K>::of_mut(self).newborns;
        newborns.push(components);
        let start = ColumnPtr::new(newborns.as_mut_ptr().cast());
        let rows = StagedRows { start, stride: size_of::<K::Components>(), len: newborns.len() };
        self.staged_ids.push(id);
        let end = self.row_count() + rows.len;
        self.dead.resize(end);
        self.asleep.resize(end);
        rows
    }

    /// Puts the living staged newborns in dead rows of the main table, and then in new ones.
    /// `holes` is scratch space.
    pub(crate) fn flush_staged(&mut self, world: &mut World, holes: &mut Vec<u32>) {
        let keeps_flags = self.is_all_in_main(world) && self.asleep.count() == 0;
        let flags = (!keeps_flags).then(|| SavedFlags::of(self, world));
        let staged = self.row_count()..self.row_count() + self.staged_count();
        let living = staged.len() - self.dead.in_range(staged.clone()).count();
        holes.clear();
        if self.rows_can_move(world) {
            holes.extend(self.dead.in_range(self.main().rows()).take(living).map(|row| row as u32));
        }
        // SAFETY: the holes were just taken from the rows of the main table.
        unsafe { self.staged.move_in_fn()(world, self, holes, living) };
        self.staged_ids.clear();
        if let Some(flags) = flags {
            return flags.restore(self, world);
        }
        holes.iter().for_each(|&row| _ = self.dead.replace(row as usize, false));
        self.dead.truncate(staged.start);
        self.renumber_keeping_flags(world);
    }
}

/// Moves the `living` staged newborns into the `holes`, and the rest to the end of the main table.
///
/// # Safety
/// The holes are rows of the main table.
unsafe fn move_in<K: Kind>(
    world: &mut World,
    kind_table: &mut KindTable,
    holes: &[u32],
    living: usize,
) {
    let mut staged = std::mem::take(&mut StagedSpawns::<K>::of_mut(kind_table).newborns);
    {
        let ids = kind_table.staged_ids.iter().copied();
        let all = (kind_table.row_count()..).zip(ids.zip(staged.drain(..)));
        let mut newborns = all.filter(|&(row, _)| !kind_table.dead.contains(row)).map(|one| one.1);
        let rows = MainRows::<K>::new(world, kind_table);
        for (&row, (id, components)) in holes.iter().zip(&mut newborns) {
            // SAFETY: the caller vouches for the row, and the world is borrowed exclusively.
            unsafe { rows.overwrite(row as usize, id, components) };
        }
        let rest: AnyNewborns<'_, K> = &mut newborns;
        spawn_rows::<K>(world, kind_table, living - holes.len(), rest);
    }
    StagedSpawns::<K>::of_mut(kind_table).newborns = staged;
}
