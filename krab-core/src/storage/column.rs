//! Whole columns of a bevy table, for the work between phases.
#![expect(unsafe_code, reason = "bevy hands out table columns only as cells")]

use std::any::TypeId;
use std::cell::UnsafeCell;

use bevy_ecs::component::{Component, ComponentId};
use bevy_ecs::storage::{Table, TableId, Tables};
use bevy_ecs::world::World;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::fetch::ColumnPtr;
use super::id::AgentId;
use super::kind::{Is, Kind};
use super::kind_table::{KindTable, TableSpan};
use super::packing::Packing;
use super::permute::Gather;
use crate::encoding::Hasher;

/// The operations on a component's column, with the component's type erased.
pub struct Column {
    pub(super) id: ComponentId,
    pub(super) type_id: TypeId,
    /// The size of one value.
    pub(super) bytes: usize,
    start: unsafe fn(&Table, ComponentId) -> Option<ColumnPtr<u8>>,
    pub(super) hash: HashRows,
    /// Swaps the values of each pair of rows.
    pub(super) swap: fn(&mut World, TableId, &[(u32, u32)]),
    pub(super) gather: Gather,
    /// How the column is saved and loaded. `None` for the column of ids.
    pub(super) packing: Option<Packing>,
}

/// A function that adds each value, from a given row onward, to the hasher of its row.
type HashRows = fn(&World, TableId, usize, &mut [Hasher]);

impl Column {
    pub(super) fn of<C: crate::Component>(world: &mut World) -> Self {
        let column = Self::with_hash::<C>(world, |world, table, first, hashers| {
            let values = &values::<C>(world, table)[first..];
            hashers.iter_mut().zip(values).for_each(|(hasher, value)| hasher.add(value));
        });
        Self { packing: Some(Packing::of::<C>()), ..column }
    }

    /// The column of a kind's ids, with which the hash of each agent starts.
    pub(super) fn of_ids<K: Kind>(world: &mut World) -> Self {
        Self::with_hash::<Is<K>>(world, |world, table, first, hashers| {
            let agents = &values::<Is<K>>(world, table)[first..];
            hashers
                .iter_mut()
                .zip(agents)
                .for_each(|(hasher, agent)| *hasher = Hasher::new(agent.id().0));
        })
    }

    fn with_hash<C: Component>(world: &mut World, hash: HashRows) -> Self {
        Self {
            id: world.register_component::<C>(),
            type_id: TypeId::of::<C>(),
            bytes: size_of::<C>(),
            start: start::<C>,
            hash,
            swap: |world, table, pairs| {
                let values = values_mut::<C>(world, table);
                pairs.iter().for_each(|&(a, b)| values.swap(a as usize, b as usize));
            },
            gather: Gather::of::<C>(),
            packing: None,
        }
    }

    /// Where the column's values start in a table of the column's own world, if the table has the
    /// column.
    pub(super) fn start_in(&self, table: &Table) -> Option<ColumnPtr<u8>> {
        // SAFETY: the function and the id were made for the same type.
        unsafe { (self.start)(table, self.id) }
    }
}

/// # Safety
/// `id` is the id of `C` in the table's world.
unsafe fn start<C>(table: &Table, id: ComponentId) -> Option<ColumnPtr<u8>> {
    // SAFETY: passed on to the caller.
    unsafe { ColumnPtr::<C>::find(table, id) }.map(|column| ColumnPtr::new(column.at(0).cast()))
}

fn cells<C: Component>(world: &World, table: TableId) -> &[UnsafeCell<C>] {
    let table = &world.storages().tables[table];
    // SAFETY: the id is `C`'s own.
    let cells = world.component_id::<C>().and_then(|id| unsafe { table.get_data_slice_for(id) });
    cells.unwrap_or_default()
}

/// The table's values of `C`; empty if it has no such column.
pub(super) fn values<C: Component>(world: &World, table: TableId) -> &[C] {
    let cells = cells::<C>(world, table);
    // SAFETY: a cell has the layout of its content, and nothing writes while the world is shared.
    unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
}

pub(super) fn values_mut<C: Component>(world: &mut World, table: TableId) -> &mut [C] {
    let cells = cells::<C>(world, table);
    // SAFETY: cells may be written through, and the world is borrowed exclusively meanwhile.
    unsafe { std::slice::from_raw_parts_mut(UnsafeCell::raw_get(cells.as_ptr()), cells.len()) }
}

/// Read access to the id columns of a world's tables, and to no other column.
#[derive(Clone, Copy)]
pub(crate) struct IdColumns<'w>(pub(super) &'w Tables);

// SAFETY: `IdColumns` itself only reads ids, which are plain numbers. Code in this folder that
// reaches other columns through it proves its own access, and components are `Send` and `Sync`.
unsafe impl Sync for IdColumns<'_> {}
// SAFETY: as for `Sync`.
unsafe impl Send for IdColumns<'_> {}

impl<'w> IdColumns<'w> {
    pub(crate) fn new(world: &'w World) -> Self {
        Self(&world.storages().tables)
    }

    /// # Safety
    /// No `&mut World` exists during `'w`. Nothing else can change an id or add a row.
    #[inline]
    pub(crate) unsafe fn of_system(world: UnsafeWorldCell<'w>) -> Self {
        // SAFETY: only ids are read, and the caller rules out that they change.
        Self(&unsafe { world.storages() }.tables)
    }

    /// The ids in one of a kind's tables.
    #[inline]
    pub(super) fn of(self, kind_table: &KindTable, span: TableSpan) -> &'w [AgentId] {
        // SAFETY: the column holds `Is<K>`, which has the layout of an `AgentId`.
        let cells =
            unsafe { self.0[span.table].get_data_slice_for::<AgentId>(kind_table.id_column.id) };
        let cells = cells.expect("each table of a kind has its ids");
        // SAFETY: a cell has the layout of its content, and `Is<K>` is immutable: only `&mut World`
        // can write it, which the borrow of the tables rules out.
        unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
    }
}
