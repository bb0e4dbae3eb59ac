//! What the tasks of one batch share, and what each leaves behind.

use std::sync::Arc;

use super::positions::Positions;
use super::random_agent::RoundLists;
use crate::access::reach::Reach;
use crate::access::scene::SceneIndexes;
use crate::base::Streams;
use crate::context::Context;
use crate::lifecycle::RequestQueues;
use crate::storage::{BoxedNewborn, SharedAccess};

/// The world as the tasks of one batch see it.
///
/// A batch is made of *lanes*, each a series of turns that one task runs in order. Which turns share a
/// lane does not depend on threads. So a newborn can get its id at once: the lanes take the ids from
/// `first_id` on in rotation, and those that a lane does not need stay unused.
pub(super) struct Batch<'b> {
    pub(super) agents: SharedAccess<'b>,
    pub(super) context: &'b Arc<Context>,
    pub(super) requests: &'b RequestQueues,
    pub(super) declared_indexes: &'b SceneIndexes,
    pub(super) streams: Streams,
    /// `None` in a round with partners.
    pub(super) reach: Option<&'b Reach>,
    pub(super) positions: &'b Positions,
    pub(super) lists: &'b RoundLists,
    /// The deaths in the earlier batches of the round.
    pub(super) deaths_before: usize,
    pub(super) first_id: u64,
    pub(super) lanes: u64,
}

/// An agent that was born in this batch.
pub(super) struct Newborn {
    pub(super) boxed: BoxedNewborn,
    /// Its packed position, if it has the round's.
    pub(super) position: Option<u64>,
    pub(super) is_dead: bool,
    pub(super) is_asleep: bool,
}

/// What one task has done that the round must finish on one thread.
#[derive(Default)]
pub(super) struct TaskOutcome {
    pub(super) newborns: Vec<Newborn>,
    pub(super) deaths: usize,
}
