//! The two ways to refer to an agent: a permanent id, and a handle that lasts one phase.

use std::fmt;

use krab_macros::Data;

use crate::base::Seal;

/// An agent's identity for life. Ids count up from 0, are unique across kinds and are never reused.
#[doc(alias("unique_id", "who"))]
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

/// The highest row of a local agent. A member with a higher row is a ghost: a copy of an agent on
/// another rank.
pub(crate) const MAX_ROWS: u32 = i32::MAX as u32;

/// The row that a space gives a ghost: a copy of an agent on another rank. It stays above every
/// real row when a kind's first row is subtracted from it.
pub const GHOST_ROW: u32 = u32::MAX;

/// A handle to an agent, as a space or a [`Scene`](crate::Scene) gives it out.
///
/// A look-up by `Member` is quicker than by [`AgentId`]. But a `Member` is valid only until the
/// phase ends, and so cannot be stored.
#[doc(alias = "agent handle")]
#[derive(Clone, Copy)]
pub struct Member {
    pub(crate) id: AgentId,
    /// The index of its kind among the model's.
    pub(crate) kind: u32,
    pub(crate) row: u32,
}

/// A dummy member, to fill a slot that is about to be overwritten.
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

/// The index of the member's kind among the model's kinds.
#[inline(always)]
pub fn kind_of_member(member: Member) -> u32 {
    member.kind
}

/// Builds a member from its parts. Where a space has only one kind, passing that `kind` here lets
/// the compiler lift all that depends on the kind out of a loop over the members.
#[inline(always)]
pub fn member_from_parts(id: AgentId, kind: u32, row: u32) -> Member {
    Member { id, kind, row }
}

/// Anything that identifies an agent: its [`AgentId`], a [`Member`], or a reference to either.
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
