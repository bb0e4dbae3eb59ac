//! The newborns of a parallel round. The tables cannot grow while tasks use them, so each newborn
//! waits in a box, under a *provisional* row, until the tasks have ended.
#![expect(
    unsafe_code,
    reason = "a `Box` would invalidate the addresses of components whenever it moves"
)]

use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::column_cache::StagedRows;
use super::id::{AgentId, Member};
use super::kind::Kind;
use super::kind_table::KindTable;
use crate::base::{Error, fail};

/// Provisional rows count up from here, in each task. It is above the limit on the agents of one kind.
pub const FIRST_PROVISIONAL_ROW: u32 = 3 << 29;

/// A newborn of any kind, whose birth hooks have run.
pub(crate) struct BoxedNewborn {
    member: Member,
    /// From a leaked `Box`.
    components: NonNull<dyn AnyComponents>,
}

// SAFETY: it owns the components, which are `Send`.
unsafe impl Send for BoxedNewborn {}

impl Drop for BoxedNewborn {
    fn drop(&mut self) {
        // SAFETY: the box has not been taken back, as `stage` does not drop `self`.
        drop(unsafe { Box::from_raw(self.components.as_ptr()) });
    }
}

#[repr(transparent)]
struct ComponentsOf<K: Kind>(K::Components);

trait AnyComponents: Send {
    fn stage(self: Box<Self>, kind_table: &mut KindTable, id: AgentId) -> StagedRows;
}

impl<K: Kind> AnyComponents for ComponentsOf<K> {
    fn stage(self: Box<Self>, kind_table: &mut KindTable, id: AgentId) -> StagedRows {
        kind_table.stage_components::<K>(self.0, id)
    }
}

impl BoxedNewborn {
    /// The `nth` newborn of a task. Panics unless `kind_table` is the table of `K`.
    pub(crate) fn new<K: Kind>(
        mut newborn: K,
        kind_table: &KindTable,
        nth: usize,
        id: AgentId,
        parent: AgentId,
    ) -> Self {
        kind_table.birth_hooks().iter().for_each(|hook| hook(&mut newborn, id, Some(parent)));
        Self {
            member: Member { id, kind: kind_table.index, row: FIRST_PROVISIONAL_ROW + nth as u32 },
            components: NonNull::from(Box::leak(Box::new(ComponentsOf::<K>(
                newborn.into_components(),
            )))),
        }
    }

    #[inline]
    pub(crate) fn member(&self) -> Member {
        self.member
    }

    /// The address of its tuple of components.
    #[inline]
    pub(super) fn start(&self) -> *mut u8 {
        self.components.as_ptr().cast()
    }

    pub(super) fn stage(self, kind_table: &mut KindTable) -> StagedRows {
        let this = ManuallyDrop::new(self);
        // SAFETY: the pointer is from a box, and `drop` will not run.
        unsafe { Box::from_raw(this.components.as_ptr()) }.stage(kind_table, this.member.id)
    }
}

#[cold]
pub(crate) fn fail_outlived_turn() -> ! {
    fail(Error::model(
        "a `Member` has outlived its phase, or the turn in a parallel round that gave it out; keep its `id()`",
    ))
}
