//! What an agent can do in a pass.

use std::any::TypeId;

use super::batch::Batch;
use super::id::AgentId;
use super::kind::Kind;
use super::roster::Roster;
use crate::random::Stream;

/// The agent whose turn it is in a pass.
pub struct Me<'pass> {
    pub(crate) id: AgentId,
    pub(crate) row: u32,
    pub(crate) rng: Stream,
    pub(crate) dying: bool,
    pub(crate) batch: &'pass mut Batch,
    pub(crate) roster: &'pass Roster,
}

impl Me<'_> {
    /// Its id.
    #[inline(always)]
    pub fn id(&self) -> AgentId {
        self.id
    }

    /// Its own random stream, fresh in every pass.
    #[inline(always)]
    pub fn rng(&mut self) -> &mut Stream {
        &mut self.rng
    }

    /// Gives birth to an agent of any kind, which joins the world at the end of the step.
    #[inline(always)]
    pub fn spawn<K: Kind>(&mut self, newborn: K) {
        self.batch.add_birth(self.id, newborn);
    }

    /// Dies when this pass ends. Later passes and look-ups skip it, and so do spaces from the next phase on.
    #[inline(always)]
    pub fn die(&mut self) {
        if !self.dying {
            self.dying = true;
            self.batch.deaths.push(self.row);
        }
    }

    /// Kills another agent, of any kind, when this phase ends. Killing the dead does nothing.
    #[inline]
    pub fn kill(&mut self, other: AgentId) {
        self.batch.doomed.push(other);
    }
}

/// The agent's row, if it is of kind `K`.
#[inline(always)]
pub fn row_of<K: Kind>(me: &Me<'_>) -> Option<usize> {
    (me.roster.kind == TypeId::of::<K>()).then_some(me.row as usize)
}
