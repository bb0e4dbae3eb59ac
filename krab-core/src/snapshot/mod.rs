//! A uniform view of all declared state, as tables of packed rows. Output files, checkpoints and
//! the state hash are made from this view.

mod agents;
mod registry;
mod table;

pub(crate) use self::agents::KindAdapter;
pub(crate) use self::registry::{HashResource, StateRegistry};
pub use self::table::{Attributes, Role, State, StateTable, attributes};
pub(crate) use self::table::{ResourceAdapter, StateAdapter, TableAdapter};
