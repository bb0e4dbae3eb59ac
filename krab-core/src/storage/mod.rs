//! The storage of agents and their components. This is the only layer that touches bevy's tables.
//!
//! Each kind has a [`KindTable`], in which a row is one agent's slot in memory. The code here adds,
//! removes and moves rows, and gives the other layers safe ways to read and write them.

mod column;
mod column_cache;
mod component;
mod direct;
mod entities;
mod fetch;
mod grow;
mod id;
mod id_index;
mod id_order;
mod kept_indexes;
mod kind;
mod kind_table;
mod kinds;
mod packing;
mod permute;
mod placement;
mod provisional;
mod query;
mod recycle;
mod row_set;
mod rows;
mod shared;
mod staged;
mod states;
mod store;

pub(crate) use self::column::IdColumns;
pub(crate) use self::column_cache::{ComponentType, Directory};
pub use self::component::{Component, Fallback, NoFallback};
pub(crate) use self::direct::{DirectAccess, Writable, fail_missing_component};
pub(crate) use self::entities::{leak_world_on_panic, set_component};
pub use self::fetch::{Carried, Fetch};
pub(crate) use self::id::MAX_ROWS;
pub use self::id::{
    AgentId, GHOST_ROW, Lookup, Member, PLACEHOLDER, kind_of_member, member_from_parts,
    row_of_member,
};
pub(crate) use self::id_index::{DirectIds, Ids, Threads};
pub(crate) use self::kind::Components;
pub use self::kind::{Is, Kind};
pub(crate) use self::kind_table::KindTable;
pub use self::kind_table::MAX_AGENTS;
pub(crate) use self::kinds::KindList;
pub use self::kinds::Kinds;
pub(crate) use self::permute::{RowSorter, WriteKeys};
pub use self::placement::{Coordinates, Misplaced, Place, Placement};
pub use self::provisional::FIRST_PROVISIONAL_ROW;
pub(crate) use self::provisional::{BoxedNewborn, fail_outlived_turn};
pub(crate) use self::query::{ListUses, RowQuery};
pub(crate) use self::recycle::{DeadRows, NewRows, Newborns, RowRecycler};
pub(crate) use self::row_set::RowSet;
pub use self::rows::Rows;
pub(crate) use self::rows::SharedRows;
pub(crate) use self::shared::SharedAccess;
pub(crate) use self::staged::BirthHook;
pub(crate) use self::store::{AgentStore, undeclared_kind};
