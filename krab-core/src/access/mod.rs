//! The parameters through which a phase reads and changes agents: all at once in parallel passes
//! with [`Agents`], or one at a time in a [`Scene`].

mod agents;
mod scene;

pub(crate) use self::agents::DoubleBuffer;
pub use self::agents::{
    Agents, Census, JoinedRows, Me, Newcomer, PassRows, Past, RowNumbering, Spawner, member_of,
    pass, request, row_of, rows,
};
pub use self::scene::{IncrementalIndex, Scene, incremental_index};
pub(crate) use self::scene::{IndexSlot, SceneState};
