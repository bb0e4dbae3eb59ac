//! Reads and writes any component of any agent, one at a time. A scene is built on this.
#![expect(unsafe_code, reason = "columns are reached through pointers")]

use bevy_ecs::query::FilteredAccess;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::column::IdColumns;
use super::column_cache::{Directory, StagedRows};
use super::component::Component;
use super::id::{AgentId, Lookup, Member};
use super::id_index::Ids;
use super::kind::Kind;
use super::kind_table::KindTable;
use super::provisional::{BoxedNewborn, FIRST_PROVISIONAL_ROW, fail_outlived_turn};
use super::shared::SharedAccess;
use super::store::AgentStore;
use crate::base::{Error, Memory, fail, short_name};

/// Memory is first claimed for this many staged newborns, and again each time their number doubles.
const MIN_STAGED: usize = 64;

/// Exclusive access to all agents.
///
/// The directory is up to date for as long as the `DirectAccess` lives: the tables cannot change,
/// and only `add_staged` moves the staged newborns.
pub(crate) struct DirectAccess<'w> {
    store: &'w mut AgentStore,
    directory: &'w mut Directory,
    id_columns: IdColumns<'w>,
}

/// A component that may be written, and whether an index depends on it.
pub(crate) struct Writable<'a, C> {
    pub(crate) value: &'a mut C,
    pub(crate) is_indexed: bool,
}

impl<'w> DirectAccess<'w> {
    /// What a system must register to call [`new`](Self::new).
    pub(crate) fn required_access(store: &AgentStore) -> FilteredAccess {
        let mut access = FilteredAccess::default();
        access.and_without(IS_RESOURCE);
        let own = store.kinds.iter().flat_map(|kind_table| &kind_table.columns);
        own.chain(store.optional_columns())
            .for_each(|column| access.access_mut().add_write(column.id));
        access
    }

    /// # Safety
    /// `store` belongs to `world`, and `directory` has been used with no other world. The running
    /// system has registered the [required access](Self::required_access), and no `&mut World`
    /// exists during `'w`.
    #[inline]
    pub(crate) unsafe fn new(
        store: &'w mut AgentStore,
        directory: &'w mut Directory,
        world: UnsafeWorldCell<'w>,
    ) -> Self {
        // SAFETY: passed on to the caller.
        let id_columns = unsafe { IdColumns::of_system(world) };
        directory.update(store, id_columns.0);
        Self { store, directory, id_columns }
    }

    #[inline(always)]
    pub(crate) fn store(&self) -> &AgentStore {
        self.store
    }

    /// A view that many threads can use at once.
    #[inline(always)]
    pub(crate) fn shared(&self) -> SharedAccess<'_> {
        SharedAccess { store: self.store, directory: self.directory, id_columns: self.id_columns }
    }

    #[inline(always)]
    pub(crate) fn ids(&self, kind: u32) -> Ids<'_> {
        Ids { kind_table: &self.store.kinds[kind as usize], columns: self.id_columns }
    }

    /// The agent, if it is alive.
    #[inline]
    pub(crate) fn find(&self, agent: impl Lookup) -> Option<Member> {
        let member =
            agent.as_member().or_else(|| self.store.find(self.id_columns, agent.agent_id()));
        member.filter(|&member| self.store.is_alive(member))
    }

    /// The member's `C`, dead or alive.
    #[inline(always)]
    pub(crate) fn get<C: Component>(&self, member: Member) -> Option<&C> {
        // SAFETY: the address holds a `C`, and changing or moving it borrows `self` mutably.
        self.directory.find(member).map(|(address, _)| unsafe { &*address })
    }

    /// Like [`get`](Self::get), for changing it.
    #[inline(always)]
    pub(crate) fn get_mut<C: Component>(&mut self, member: Member) -> Option<Writable<'_, C>> {
        let (address, is_indexed) = self.directory.find(member)?;
        // SAFETY: the address holds a `C`, and only `self`, which stays borrowed, can reach it.
        Some(Writable { value: unsafe { &mut *address }, is_indexed })
    }

    /// Like [`get`](Self::get), and fails if the member has no `C`.
    #[inline(always)]
    pub(crate) fn require<C: Component>(&self, member: Member) -> &C {
        self.get(member).unwrap_or_else(|| {
            self.fail_missing_component(member.kind, member.row, short_name::<C>)
        })
    }

    /// Like [`get_mut`](Self::get_mut), and fails if the member has no `C`.
    #[inline(always)]
    pub(crate) fn require_mut<C: Component>(&mut self, member: Member) -> Writable<'_, C> {
        let found = self.directory.find(member);
        let (address, is_indexed) = found.unwrap_or_else(|| {
            self.fail_missing_component(member.kind, member.row, short_name::<C>)
        });
        // SAFETY: as in `get_mut`.
        Writable { value: unsafe { &mut *address }, is_indexed }
    }

    /// Looks the id up by row, so that a loop over members need not load their ids for this error.
    #[cold]
    fn fail_missing_component(&self, kind: u32, row: u32, component: fn() -> String) -> ! {
        if row >= FIRST_PROVISIONAL_ROW {
            fail_outlived_turn();
        }
        fail_missing_component(self.ids(kind).at(row as usize).unwrap_or_default(), component)
    }

    /// Gives `newborn`, whose kind has the index `kind`, the next id and a row.
    #[inline]
    pub(crate) fn spawn<K: Kind>(
        &mut self,
        kind: usize,
        newborn: K,
        parent: Option<AgentId>,
        memory: &Memory,
    ) -> Member {
        let id = AgentId(self.store.next_id);
        self.add_staged(kind, id, memory, |kind_table| kind_table.stage(newborn, id, parent))
    }

    /// Gives a row to a newborn of a parallel round. Its id must not be below the next id.
    pub(crate) fn adopt(&mut self, newborn: BoxedNewborn, memory: &Memory) -> Member {
        let Member { id, kind, .. } = newborn.member();
        self.add_staged(kind as usize, id, memory, |kind_table| newborn.stage(kind_table))
    }

    #[inline(always)]
    fn add_staged(
        &mut self,
        kind: usize,
        id: AgentId,
        memory: &Memory,
        stage: impl FnOnce(&mut KindTable) -> StagedRows,
    ) -> Member {
        let kind_table = &mut self.store.kinds[kind];
        let staged = kind_table.staged_count();
        if staged == 0 || (staged >= MIN_STAGED && staged.is_power_of_two()) {
            let needed = kind_table.occupied() + (2 * staged).max(MIN_STAGED);
            kind_table.claim_room(needed, memory).unwrap_or_else(|error| fail(error));
        }
        self.directory.set_staged_rows(kind, stage(kind_table));
        self.store.next_id = id.0 + 1;
        Member { id, kind: kind as u32, row: (kind_table.row_count() + staged) as u32 }
    }

    /// Like [`find`](Self::find), and fails for a member that was kept beyond its phase. Call it
    /// before setting a death or sleep flag, because recycling relies on flagged rows to exist.
    #[inline(always)]
    pub(crate) fn find_to_flag(&self, agent: impl Lookup) -> Option<CheckedMember> {
        let member = self.find(agent)?;
        self.ids(member.kind).require_in(member.row as usize, member.id);
        Some(CheckedMember(member))
    }

    #[inline(always)]
    pub(crate) fn kill(&mut self, CheckedMember(member): CheckedMember) {
        let kind_table = &mut self.store.kinds[member.kind as usize];
        kind_table.dead.replace(member.row as usize, true);
        kind_table.note_deaths(&[member.row]);
    }

    /// Sets or clears the sleep flag, and says whether it was set.
    pub(crate) fn set_asleep(
        &mut self,
        CheckedMember(member): CheckedMember,
        asleep: bool,
    ) -> bool {
        self.store.kinds[member.kind as usize].asleep.replace(member.row as usize, asleep)
    }
}

/// A living member that is known to be in its row.
#[derive(Clone, Copy)]
pub(crate) struct CheckedMember(Member);

impl CheckedMember {
    #[inline(always)]
    pub(crate) fn member(self) -> Member {
        self.0
    }
}

#[cold]
pub(crate) fn fail_missing_component(id: AgentId, component: fn() -> String) -> ! {
    let name = component();
    let remedy = match name.strip_suffix("<f64>") {
        Some(bare) => format!(
            "a bare number such as `1.0` is an `f64`, so if the agent has a `{bare}<f32>`, write `{bare}::<f32>::new`"
        ),
        None => "add it to the kind's struct, or use `get` for one that may have none".to_owned(),
    };
    fail(Error::model(format!("agent {id} has no `{name}`; {remedy}")))
}
