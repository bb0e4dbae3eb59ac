//! What a system that reads or writes a kind's columns must register with bevy.
#![expect(unsafe_code, reason = "bevy keeps the columns for a system that has registered them")]

use std::sync::Arc;

use bevy_ecs::component::ComponentId;
use bevy_ecs::query::FilteredAccess;
use bevy_ecs::resource::IS_RESOURCE;
use bevy_ecs::world::World;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;

use super::column::IdColumns;
use super::fetch::{Fetch, Use};
use super::rows::Rows;
use super::store::AgentStore;
use crate::base::Error;

/// Some components of one kind, as a system parameter asks for them.
pub(crate) struct RowQuery {
    kind: usize,
    uses: Arc<[Use]>,
}

/// The [`Fetch::uses`] of some components.
pub(crate) type ListUses = fn(&mut World, &mut Vec<Use>);

impl RowQuery {
    pub(crate) fn new(world: &mut World, kind: usize, list_uses: ListUses) -> Self {
        let mut uses = Vec::new();
        list_uses(world, &mut uses);
        Self { kind, uses: uses.into() }
    }

    /// An error if the query asks for a component twice, or for one that the kind cannot have.
    pub(crate) fn check(&self, store: &AgentStore) -> Result<(), Error> {
        let kind_name = store.kinds[self.kind].type_name();
        for (i, used) in self.uses.iter().enumerate() {
            let name = &used.type_name;
            if self.uses[..i]
                .iter()
                .any(|other| other.id == used.id && (other.writes || used.writes))
            {
                let message =
                    format!("it asks each `{kind_name}` for `{name}` twice; ask once, as `&mut`");
                return Err(Error::model(message));
            }
            let mut declared =
                store.kinds[self.kind].main_columns().chain(store.optional_columns());
            if !used.optional && !declared.any(|column| column.id == used.id) {
                return Err(Error::model(format!(
                    "a `{kind_name}` has no `{name}`; add it to the kind's struct, or declare it with \
                     `sim.optional::<{name}>(\"name\")` if only some agents have it"
                )));
            }
        }
        Ok(())
    }

    /// What a system must register to call [`rows`](Self::rows): the ids and each column that is
    /// used, on the tables that [`find_tables`](super::KindTable::find_tables) admits.
    ///
    /// The access excludes `marker`, which no agent has. The marker tells this access apart from
    /// the access of a raw query.
    pub(crate) fn required_access(
        &self,
        store: &AgentStore,
        marker: ComponentId,
    ) -> FilteredAccess {
        let mut access = FilteredAccess::default();
        access.add_read(store.kinds[self.kind].id_column.id);
        access.and_without(IS_RESOURCE);
        access.and_without(marker);
        store.other_kinds(self.kind).into_iter().for_each(|other| access.and_without(other));
        for used in self.uses.iter() {
            // Not `FilteredAccess::add_read`, which would claim we skip tables without the column.
            let columns = access.access_mut();
            if used.writes { columns.add_write(used.id) } else { columns.add_read(used.id) }
        }
        access
    }

    /// # Safety
    /// The query was made for `D` in `world`, to which `store` belongs. The running system has
    /// registered the [required access](Self::required_access), and no `&mut World` exists during
    /// `'w`.
    pub(crate) unsafe fn rows<'w, D: Fetch>(
        &self,
        store: &'w AgentStore,
        world: UnsafeWorldCell<'w>,
    ) -> Rows<'w, D> {
        // SAFETY: the access is registered, so bevy keeps the tables and the columns for us.
        unsafe {
            Rows::new(&store.kinds[self.kind], IdColumns::of_system(world), self.uses.clone())
        }
    }
}
