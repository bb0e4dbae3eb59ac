//! How a phase reaches agents: all at once in parallel passes, or one at a time in a scene.

mod agents;
mod scene;

pub(crate) use self::agents::Turnover;
pub use self::agents::{
    Agents, Census, Joined, Me, Newcomer, Past, RowNumbering, Spawner, Visitor, member_of, pass,
    request, row_of, rows,
};
pub(crate) use self::scene::Stage;
pub use self::scene::{Follower, Scene, declare_follower, follower};
