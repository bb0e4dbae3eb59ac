//! Networks and groups, whose nodes are agents of any kind. Both store their data by agent id.
//! Changes that agents ask for in a pass are queued, and applied when the phase ends.

mod by_id;
mod groups;
mod network;
mod requests;
mod ties;

pub(crate) use self::groups::declare_groups;
pub use self::groups::{Group, GroupId, Groups};
pub(crate) use self::network::declare_network;
pub use self::network::{Direction, Edge, Network, Topology};
pub use self::ties::Ties;
