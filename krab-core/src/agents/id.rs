//! Who an agent is, and where it can be found.

use std::fmt;
use std::marker::PhantomData;

use krab_macros::Data;

use super::kind::Kind;

/// An agent's identity for life. Ids count up from 0, are unique across kinds and are never reused.
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[serde(transparent)]
#[repr(transparent)]
pub struct AgentId(pub(crate) u64);

impl AgentId {
    /// The id with this number, whether or not an agent has it.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// An agent as a space names it. Looking it up is quicker than by id, but it lasts only the phase.
pub struct Member<'phase, K> {
    id: AgentId,
    row: u32,
    marker: PhantomData<fn() -> &'phase K>,
}

impl<K> Member<'_, K> {
    /// Its id.
    pub fn id(self) -> AgentId {
        self.id
    }
}

impl<K> Clone for Member<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Member<'_, K> {}

impl<K> fmt::Debug for Member<'_, K> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Member").field(&self.id.0).finish()
    }
}

/// The agent `id`, which is in `row` during this phase.
#[inline]
pub fn member<'phase, K>(id: AgentId, row: u32) -> Member<'phase, K> {
    Member { id, row, marker: PhantomData }
}

/// What an agent of kind `K` can be looked up by: an [`AgentId`] or a [`Member`].
pub trait Lookup<K: Kind>: Copy {
    #[doc(hidden)]
    fn id_and_row(self) -> (AgentId, Option<usize>);
}

impl<K: Kind> Lookup<K> for AgentId {
    #[inline]
    fn id_and_row(self) -> (AgentId, Option<usize>) {
        (self, None)
    }
}

impl<K: Kind> Lookup<K> for Member<'_, K> {
    #[inline]
    fn id_and_row(self) -> (AgentId, Option<usize>) {
        (self.id, Some(self.row as usize))
    }
}
