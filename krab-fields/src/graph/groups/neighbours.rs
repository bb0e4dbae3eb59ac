//! The agents that share a group with an agent.

use std::borrow::Cow;
use std::hint::select_unpredictable;

use krab_core::AgentId;

use super::memberships::GroupsOf;
use super::table::GroupTable;

/// Goes through a sorted list that includes `agent`, and leaves `agent` out.
#[derive(Clone)]
pub(super) struct Neighbours<'a> {
    /// The group's own list, unless the agent is in several.
    members: Cow<'a, [AgentId]>,
    next: usize,
    agent: AgentId,
}

impl<'a> Neighbours<'a> {
    #[inline(always)]
    pub(super) fn of(agent: AgentId, table: &'a GroupTable) -> Self {
        let members = match table.groups_of(agent) {
            GroupsOf::One(slot) => Cow::Borrowed(table.members_in(slot).as_slice()),
            GroupsOf::Listed([]) => Cow::Borrowed(&[][..]),
            GroupsOf::Listed(groups) => Cow::Owned(members_of_all(groups, table)),
        };
        Self { members, next: 0, agent }
    }
}

#[inline(never)]
fn members_of_all(groups: &[super::GroupId], table: &GroupTable) -> Vec<AgentId> {
    let mut all = Vec::with_capacity(groups.iter().map(|&group| table.members(group).len()).sum());
    groups.iter().for_each(|&group| all.extend_from_slice(table.members(group).as_slice()));
    all.sort_unstable();
    all.dedup();
    all
}

impl Iterator for Neighbours<'_> {
    type Item = AgentId;

    /// It has no branch on the ids, so a loop that uses few of them does not wait for the rest.
    #[inline(always)]
    fn next(&mut self) -> Option<AgentId> {
        let &[this, following] = self.members.get(self.next..)?.first_chunk()?;
        self.next += 1;
        Some(select_unpredictable(this < self.agent, this, following))
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<AgentId> {
        self.next = self.next.saturating_add(skipped);
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.members.len().saturating_sub(self.next).saturating_sub(1);
        (len, Some(len))
    }
}

impl ExactSizeIterator for Neighbours<'_> {}
