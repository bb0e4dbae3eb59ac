//! The components a phase asks for, as pointers into a table's columns.
#![expect(unsafe_code, reason = "tasks share columns and keep to their own rows")]

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::slice;

use bevy_ecs::component::{Component, ComponentId, Mutable, StorageType};
use bevy_ecs::storage::Table;
use bevy_ecs::world::World;

use crate::base::{Error, Seal, fail, prefetch_at, short_name};

/// The components that [`Agents`](crate::Agents) reads or writes of each agent: `&C`, `&mut C`, an
/// `Option` of either, or a tuple of these. Agents that lack a component asked for outside an
/// `Option` are skipped.
///
/// # Safety
/// Only the framework implements it. `uses` lists every column that the other methods touch.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be asked of an agent",
    note = "ask for `&C`, `&mut C`, an `Option` of either, or a tuple of these"
)]
pub unsafe trait Fetch {
    /// What a pass receives.
    type Item<'a>;
    /// Like `Item`, with `&` for each `&mut`. Look-ups and sums receive it.
    type Read<'a>;
    #[doc(hidden)]
    type Columns: Copy + Send + Sync;

    #[doc(hidden)]
    fn uses(world: &mut World, uses: &mut Vec<Use>);

    #[doc(hidden)]
    fn prefetch(columns: Self::Columns, row: usize);

    /// # Safety
    /// `uses` continues with what [`Self::uses`] listed for the table's world.
    #[doc(hidden)]
    unsafe fn columns(table: &Table, uses: &mut slice::Iter<'_, Use>) -> Option<Self::Columns>;

    /// # Safety
    /// For all of `'a` the row exists, and nothing else reads what this writes or writes what it reads.
    #[doc(hidden)]
    unsafe fn item<'a>(columns: Self::Columns, row: usize) -> Self::Item<'a>;

    /// # Safety
    /// For all of `'a` the row exists, and nothing writes what this reads.
    #[doc(hidden)]
    unsafe fn read<'a>(columns: Self::Columns, row: usize) -> Self::Read<'a>;
}

/// One component that a [`Fetch`] touches.
pub struct Use {
    pub(super) id: ComponentId,
    pub(super) type_id: TypeId,
    pub(super) type_name: String,
    pub(super) writes: bool,
    pub(super) optional: bool,
}

impl Use {
    fn of<C: Component>(world: &mut World, writes: bool) -> Self {
        Self::new(
            world.register_component::<C>(),
            TypeId::of::<C>(),
            short_name::<C>,
            C::STORAGE_TYPE,
            writes,
        )
    }

    fn new(
        id: ComponentId,
        type_id: TypeId,
        name: fn() -> String,
        storage: StorageType,
        writes: bool,
    ) -> Self {
        let type_name = name();
        if storage != StorageType::Table {
            fail(Error::model(format!(
                "`{type_name}` is a sparse set, which `Agents` cannot read; use a `Query`"
            )));
        }
        Self { id, type_id, type_name, writes, optional: false }
    }
}

/// The start of a column.
pub struct ColumnPtr<C>(*mut C);

impl<C> Clone for ColumnPtr<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for ColumnPtr<C> {}

// SAFETY: a `ColumnPtr` stands for `&C` or `&mut C`, and whoever follows the pointer proves which.
unsafe impl<C: Send + Sync> Send for ColumnPtr<C> {}
// SAFETY: as for `Send`.
unsafe impl<C: Send + Sync> Sync for ColumnPtr<C> {}

impl<C> ColumnPtr<C> {
    pub(super) fn new(start: *mut C) -> Self {
        Self(start)
    }

    /// # Safety
    /// `id` is the id of `C` in the table's world.
    pub(super) unsafe fn find(table: &Table, id: ComponentId) -> Option<Self> {
        // SAFETY: passed on to the caller.
        let cells = unsafe { table.get_data_slice_for::<C>(id) }?;
        Some(Self(UnsafeCell::raw_get(cells.as_ptr())))
    }

    #[inline(always)]
    pub(super) fn at(self, row: usize) -> *mut C {
        self.0.wrapping_add(row)
    }
}

macro_rules! reference {
    ($writes:literal, [$($mutable:tt)?], $($bound:tt)*) => {
        // SAFETY: `uses` lists the one column, and marks it as written if it hands out `&mut`.
        unsafe impl<C: $($bound)*> Fetch for &$($mutable)? C {
            type Item<'a> = &'a $($mutable)? C;
            type Read<'a> = &'a C;
            type Columns = ColumnPtr<C>;

            fn uses(world: &mut World, uses: &mut Vec<Use>) {
                uses.push(Use::of::<C>(world, $writes));
            }

            #[inline(always)]
            fn prefetch(column: ColumnPtr<C>, row: usize) {
                prefetch_at(column.at(row));
            }

            unsafe fn columns(table: &Table, uses: &mut slice::Iter<'_, Use>) -> Option<ColumnPtr<C>> {
                // SAFETY: the next use is the one listed above.
                unsafe { ColumnPtr::find(table, uses.next()?.id) }
            }

            #[inline(always)]
            unsafe fn item<'a>(column: ColumnPtr<C>, row: usize) -> Self::Item<'a> {
                // SAFETY: passed on to the caller.
                unsafe { &$($mutable)? *column.at(row) }
            }

            #[inline(always)]
            unsafe fn read<'a>(column: ColumnPtr<C>, row: usize) -> &'a C {
                // SAFETY: passed on to the caller.
                unsafe { &*column.at(row) }
            }
        }
    };
}

reference!(false, [], Component);
reference!(true, [mut], Component<Mutability = Mutable>);

// SAFETY: it lists and touches what `F` does.
unsafe impl<F: Fetch> Fetch for Option<F> {
    type Item<'a> = Option<F::Item<'a>>;
    type Read<'a> = Option<F::Read<'a>>;
    type Columns = Option<F::Columns>;

    fn uses(world: &mut World, uses: &mut Vec<Use>) {
        let first = uses.len();
        F::uses(world, uses);
        uses[first..].iter_mut().for_each(|used| used.optional = true);
    }

    fn prefetch(_: Self::Columns, _: usize) {}

    unsafe fn columns(table: &Table, uses: &mut slice::Iter<'_, Use>) -> Option<Self::Columns> {
        // SAFETY: passed on to the caller.
        Some(unsafe { F::columns(table, uses) })
    }

    #[inline(always)]
    unsafe fn item<'a>(columns: Self::Columns, row: usize) -> Self::Item<'a> {
        // SAFETY: passed on to the caller.
        columns.map(|columns| unsafe { F::item(columns, row) })
    }

    #[inline(always)]
    unsafe fn read<'a>(columns: Self::Columns, row: usize) -> Self::Read<'a> {
        // SAFETY: passed on to the caller.
        columns.map(|columns| unsafe { F::read(columns, row) })
    }
}

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple uses nothing")]
        // SAFETY: it lists and touches what its parts do, in one order.
        unsafe impl<$($part: Fetch),*> Fetch for ($($part,)*) {
            type Item<'a> = ($($part::Item<'a>,)*);
            type Read<'a> = ($($part::Read<'a>,)*);
            type Columns = ($($part::Columns,)*);

            fn uses(world: &mut World, uses: &mut Vec<Use>) {
                $($part::uses(world, uses);)*
            }

            #[inline(always)]
            fn prefetch(columns: Self::Columns, row: usize) {
                $($part::prefetch(columns.$i, row);)*
            }

            unsafe fn columns(table: &Table, uses: &mut slice::Iter<'_, Use>) -> Option<Self::Columns> {
                // Every part consumes its entries of `uses`, even after a part that the table
                // lacks.
                let found = ($(
                    // SAFETY: passed on to the caller.
                    unsafe { $part::columns(table, uses) },
                )*);
                Some(($(found.$i?,)*))
            }

            #[inline(always)]
            unsafe fn item<'a>(columns: Self::Columns, row: usize) -> Self::Item<'a> {
                ($(
                    // SAFETY: passed on to the caller.
                    unsafe { $part::item(columns.$i, row) },
                )*)
            }

            #[inline(always)]
            unsafe fn read<'a>(columns: Self::Columns, row: usize) -> Self::Read<'a> {
                ($(
                    // SAFETY: passed on to the caller.
                    unsafe { $part::read(columns.$i, row) },
                )*)
            }
        }
    };
}

for_each_tuple!(tuple);

/// The components that a space copies beside each position, for neighbours to read: `()`, a `Copy`
/// component, or a tuple of these.
#[diagnostic::on_unimplemented(
    message = "a space cannot carry `{Self}`",
    note = "it carries `()`, a component that is `Copy`, or a tuple of these"
)]
pub trait Carried: crate::Data + Copy {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    type Source: Fetch + 'static;
    #[doc(hidden)]
    fn copy_from(source: <Self::Source as Fetch>::Read<'_>) -> Self;
}

impl<C: crate::Component + Copy> Carried for C {
    const SEAL: Seal = Seal;
    type Source = &'static C;

    #[inline(always)]
    fn copy_from(source: &C) -> C {
        *source
    }
}

macro_rules! carried {
    ($($part:ident $i:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple uses nothing")]
        impl<$($part: Carried),*> Carried for ($($part,)*) {
            const SEAL: Seal = Seal;
            type Source = ($($part::Source,)*);

            #[inline(always)]
            fn copy_from(source: <Self::Source as Fetch>::Read<'_>) -> Self {
                ($($part::copy_from(source.$i),)*)
            }
        }
    };
}

for_each_tuple!(carried);
