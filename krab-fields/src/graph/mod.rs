//! Networks and groups, whose nodes are agents of any kind. Both store their data by agent id.
//! Changes that agents ask for in a pass are queued, and applied when the phase ends.

mod additions;
mod among;
mod by_id;
mod groups;
mod lists_view;
mod network;
mod packed_lists;
mod requests;
mod sorted_list;
mod ties;

pub(crate) use self::groups::declare_groups;
pub use self::groups::{Group, GroupId, Groups};
pub(crate) use self::network::declare_network;
pub use self::network::{Direction, Edge, Network, NetworkView, Topology};
pub use self::ties::Ties;
