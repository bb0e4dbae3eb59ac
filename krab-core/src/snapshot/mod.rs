//! All state of a run as tables of packed rows, from which files and the state hash follow.

mod registry;
mod table;

pub(crate) use self::registry::{Resources, refuse_undeclared, state_hash};
pub use self::table::{Facts, Part, Piece, Purpose, Role, State, damaged};
pub(crate) use self::table::{Keeper, ResourceKeeper, StateKeeper};
