//! All state of a run as tables of packed rows, from which files and the state hash follow.

mod agents;
mod registry;
mod table;

pub(crate) use self::agents::KindAdapter;
pub(crate) use self::registry::{HashResource, StateRegistry};
pub use self::table::{Attributes, Role, State, StateTable};
pub(crate) use self::table::{ResourceAdapter, StateAdapter, TableAdapter};
