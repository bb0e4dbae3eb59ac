//! Networks and groups, whose nodes are agents of any kind.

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
