//! Whole columns of a bevy table, for the work between phases: hashing and moving rows.
#![expect(unsafe_code, reason = "bevy hands out table columns only as cells")]

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;

use crate::base::make_room;
use bevy_ecs::component::{Component, ComponentId};
use bevy_ecs::storage::{Table, TableId, Tables};
use bevy_ecs::world::World;
use rayon::prelude::*;

use super::fetch::ColumnPtr;
use super::id::AgentId;
use super::kind::{Is, Kind};
use super::kind_table::{Roster, Span};
use super::packing::Packing;
use crate::base::{CHUNK, Hasher, Keyed, each_task};

/// What can be done to a component's column without knowing its type.
pub struct Column {
    pub(crate) id: ComponentId,
    pub(crate) type_id: TypeId,
    pub(crate) bytes: usize,
    start: unsafe fn(&Table, ComponentId) -> Option<ColumnPtr<u8>>,
    pub(crate) hash: HashRows,
    pub(crate) swap: fn(&mut World, TableId, &[(u32, u32)]),
    pub(crate) gather: unsafe fn(&mut World, TableId, &[Keyed<u32>], &mut GatherSpace),
    /// `None` for the ids.
    pub(crate) packing: Option<Packing>,
}

/// Adds the values from a row onward to one hasher each.
type HashRows = fn(&World, TableId, usize, &mut [Hasher]);

/// Where a column's values wait while they change rows.
pub(crate) type GatherSpace = Vec<MaybeUninit<u8>>;

impl Column {
    pub(crate) fn of<C: crate::Component>(world: &mut World) -> Self {
        let column = Self::with_hash::<C>(world, |world, table, first, hashers| {
            let values = &values::<C>(world, table)[first..];
            hashers.iter_mut().zip(values).for_each(|(hasher, value)| hasher.add(value));
        });
        Self { packing: Some(Packing::of::<C>()), ..column }
    }

    /// The column of a kind's ids, with which the hash of each agent starts.
    pub(crate) fn of_ids<K: Kind>(world: &mut World) -> Self {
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
            gather: gather::<C>,
            packing: None,
        }
    }

    /// Where the column's values start in a table of its own world, if the table has it.
    pub(crate) fn start_in(&self, table: &Table) -> Option<ColumnPtr<u8>> {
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

/// The table's values of `C`; none if it has no such column.
pub(crate) fn values<C: Component>(world: &World, table: TableId) -> &[C] {
    let cells = cells::<C>(world, table);
    // SAFETY: a cell has the layout of its content, and nothing writes while the world is shared.
    unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
}

/// The ids in a world's tables, and nothing else of them.
#[derive(Clone, Copy)]
pub(crate) struct IdColumns<'w>(&'w Tables);

// SAFETY: it only reads ids, which are plain numbers.
unsafe impl Sync for IdColumns<'_> {}

impl<'w> IdColumns<'w> {
    pub(crate) fn new(tables: &'w Tables) -> Self {
        Self(tables)
    }

    /// Those in one of a kind's tables.
    #[inline]
    pub(crate) fn of(self, roster: &Roster, span: Span) -> &'w [AgentId] {
        // SAFETY: the column is that of `Is<K>`, which has the layout of an `AgentId`.
        let cells =
            unsafe { self.0[span.table].get_data_slice_for::<AgentId>(roster.id_column.id) };
        let cells = cells.expect("a roster lists only tables with ids");
        // SAFETY: a cell has the layout of its content, and `Is<K>` is immutable: only `&mut World`
        // can write it, which the borrow of the tables rules out.
        unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
    }
}

fn values_mut<C: Component>(world: &mut World, table: TableId) -> &mut [C] {
    let cells = cells::<C>(world, table);
    // SAFETY: cells may be written through, and the world is borrowed exclusively meanwhile.
    unsafe { std::slice::from_raw_parts_mut(UnsafeCell::raw_get(cells.as_ptr()), cells.len()) }
}

/// Moves the value in row `order[i].value` to row `i`.
///
/// # Safety
/// The values of `order` must be the rows of the table, each once.
unsafe fn gather<C: Component>(
    world: &mut World,
    table: TableId,
    order: &[Keyed<u32>],
    space: &mut GatherSpace,
) {
    let values = values_mut::<C>(world, table);
    assert_eq!(values.len(), order.len());
    let bytes = size_of::<C>();
    if bytes == 0 {
        return;
    }
    make_room(space, size_of_val(values));
    space.resize(space.len().max(size_of_val(values)), MaybeUninit::uninit());
    let source = ColumnPtr::new(values.as_mut_ptr());
    let chunks = (order.par_chunks(4 * CHUNK), space.par_chunks_mut(4 * CHUNK * bytes));
    each_task("sort", chunks, |_, (order, space)| {
        let waiting = space.as_mut_ptr();
        for (i, from) in order.iter().enumerate() {
            // SAFETY: the caller vouches for the row, and `space` has room for this chunk. The
            // copy is only bytes: the column still owns the value, also if a panic ends here.
            unsafe {
                let value = source.at(from.value as usize).cast();
                waiting.add(i * size_of::<C>()).copy_from_nonoverlapping(value, size_of::<C>());
            }
        }
    });
    // Unwinding now would leave some values in two rows. Only a tracing subscriber could panic.
    let abort_on_unwind = AbortOnDrop;
    let chunks = (values.par_chunks_mut(4 * CHUNK), space.par_chunks(4 * CHUNK * bytes));
    each_task("sort", chunks, |_, (values, space)| {
        // SAFETY: these bytes were written above. As `order` is a permutation, each value ends up
        // in exactly one row, so none is dropped twice or never.
        unsafe {
            space.as_ptr().copy_to_nonoverlapping(values.as_mut_ptr().cast(), size_of_val(values))
        };
    });
    std::mem::forget(abort_on_unwind);
}

struct AbortOnDrop;

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        std::process::abort();
    }
}
