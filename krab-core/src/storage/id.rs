//! Who an agent is, and where it can be found.

use std::fmt;

use krab_macros::Data;

use crate::base::Seal;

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

/// A member with a higher row is on another rank.
pub(crate) const MAX_ROWS: u32 = i32::MAX as u32;

/// The row that a space gives such a member. It stays high when the start of a kind is taken from it.
pub const GHOST_ROW: u32 = u32::MAX;

/// An agent as a space or a [`Scene`](crate::Scene) names it.
///
/// Looking it up is quicker than by id, but it lasts only the phase, and so cannot be stored.
#[derive(Clone, Copy)]
pub struct Member {
    pub(crate) id: AgentId,
    /// The index of its kind among the model's.
    pub(crate) kind: u32,
    pub(crate) row: u32,
}

/// Fills a place that is about to be overwritten.
pub const PLACEHOLDER: Member = Member { id: AgentId(0), kind: 0, row: 0 };

impl Member {
    /// Its id.
    #[inline(always)]
    pub fn id(self) -> AgentId {
        self.id
    }
}

impl PartialEq for Member {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Member {}

impl fmt::Debug for Member {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Member").field(&self.id.0).finish()
    }
}

/// The row of `member` among those of its kind.
#[inline(always)]
pub fn row_of_member(member: Member) -> usize {
    member.row as usize
}

/// The place of its kind among the model's.
#[inline(always)]
pub fn kind_of_member(member: Member) -> u32 {
    member.kind
}

/// Puts a member together again. Where a space has one kind, saying so here lets the compiler lift
/// all that depends on the kind out of a loop over its members.
#[inline(always)]
pub fn member_from_parts(id: AgentId, kind: u32, row: u32) -> Member {
    Member { id, kind, row }
}

/// What an agent can be named by: its [`AgentId`], a [`Member`], or a reference to either.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name an agent",
    note = "give an `AgentId`, such as `me.id()`, or a `Member`"
)]
pub trait Lookup: Copy {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn agent_id(self) -> AgentId;
    #[doc(hidden)]
    fn as_member(self) -> Option<Member>;
}

impl Lookup for AgentId {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn agent_id(self) -> AgentId {
        self
    }

    #[inline(always)]
    fn as_member(self) -> Option<Member> {
        None
    }
}

impl<L: Lookup> Lookup for &L {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn agent_id(self) -> AgentId {
        L::agent_id(*self)
    }

    #[inline(always)]
    fn as_member(self) -> Option<Member> {
        L::as_member(*self)
    }
}

impl Lookup for Member {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn agent_id(self) -> AgentId {
        self.id
    }

    #[inline(always)]
    fn as_member(self) -> Option<Member> {
        Some(self)
    }
}
