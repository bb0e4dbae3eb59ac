//! The parameters through which a phase reads and changes agents: all at once in parallel passes
//! with [`Agents`], or one at a time in a [`Scene`], whose parallel rounds are in `round`.

mod agents;
mod id_list;
mod reach;
mod round;
mod scene;
mod source;

pub(crate) use self::agents::DoubleBuffer;
pub use self::agents::{
    Agents, Census, JoinedRows, Me, Newcomer, PassRows, Past, RowNumbering, Spawner, member_of,
    pass, request, row_of, rows, upcoming_after,
};
pub use self::reach::{Extent, Reach, ReachShape, TurnArea, reach_of, require_same_world};
pub use self::round::{
    Partners, PrefetchStage, ReadAccess, Shareable, Turn, TurnAccess, TurnLimits,
};
pub use self::scene::{FullAccess, IncrementalIndex, Scene, SceneAccess, incremental_index};
pub(crate) use self::scene::{IndexSlot, SceneState};
pub use self::source::AgentSource;
