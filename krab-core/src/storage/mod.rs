//! Where agents are stored. This is the only folder that touches bevy's tables.
//!
//! Each kind has a [`KindTable`], in which a row is one agent's slot in memory. The code here adds,
//! removes and moves rows, and gives the other folders safe ways to read and write them.

mod column;
mod directory;
mod fetch;
mod grow;
mod id;
mod id_index;
mod kind;
mod kind_table;
mod kinds;
mod packing;
mod permute;
mod recycle;
mod row_set;
mod rows;
mod staged;

pub(crate) use self::column::{Column, IdColumns, values};
pub(crate) use self::directory::{ComponentType, Directory};
pub(crate) use self::fetch::Use;
pub use self::fetch::{Carried, Fetch};
pub(crate) use self::id::MOST_ROWS;
pub use self::id::{
    AgentId, FILLER, FOREIGN_ROW, Lookup, Member, kind_of_member, member_from_parts, row_of_member,
};
pub(crate) use self::id_index::Ids;
pub(crate) use self::kind::{Components, require_distinct_names};
pub use self::kind::{Is, Kind};
pub use self::kind_table::MAX_AGENTS;
pub(crate) use self::kind_table::{Roster, Span};
pub(crate) use self::kinds::KindList;
pub use self::kinds::Kinds;
pub(crate) use self::packing::{KindKeeper, block_of, listed};
pub(crate) use self::permute::Reorderer;
pub(crate) use self::recycle::{AnyNursery, Nursery};
pub use self::row_set::set_bits;
pub(crate) use self::row_set::{RowSet, WORD};
pub use self::rows::Rows;
pub(crate) use self::staged::Cradle;
