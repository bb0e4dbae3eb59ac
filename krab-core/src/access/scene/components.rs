//! How a scene reads and writes components.
#![expect(unsafe_code, reason = "the borrow checker cannot see that two agents differ")]

use std::ptr::from_mut;

use super::Scene;
use super::primitives::{SceneAccess, fail_not_alive};
use crate::base::{Error, fail};
use crate::storage::{AgentId, Component, Lookup, Member};

impl<A: SceneAccess> Scene<'_, A> {
    /// One agent's component; `None` if the agent is dead or has no `C`.
    #[inline]
    pub fn get<C: Component>(&self, agent: impl Lookup) -> Option<&C> {
        self.access.get(self.find(agent)?)
    }

    /// Like [`get`](Self::get), for changing it. For a position, use [`move_to`](Self::move_to).
    #[inline]
    pub fn get_mut<C: Component>(&mut self, agent: impl Lookup) -> Option<&mut C> {
        let member = self.find(agent)?;
        self.access.get_mut(member)
    }

    /// Like [`get`](Self::get) for an agent that must have a `C`; otherwise the run ends with an
    /// error. The [`Member`] of an agent that has just died still shows its last state.
    #[inline(always)]
    pub fn read<C: Component>(&self, agent: impl Lookup) -> &C {
        self.access.read(self.require_member(agent))
    }

    /// Like [`read`](Self::read), for changing it. For a position, use [`move_to`](Self::move_to).
    #[inline(always)]
    pub fn write<C: Component>(&mut self, agent: impl Lookup) -> &mut C {
        let member = self.require_member(agent);
        self.access.write(member)
    }

    /// Like [`write`](Self::write), for two different agents at once.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Component)] struct Wealth(u32);
    /// fn give(scene: &mut Scene, from: Member, to: Member) {
    ///     let (mine, theirs) = scene.write_pair::<Wealth>(from, to);
    ///     theirs.0 += std::mem::take(&mut mine.0);
    /// }
    /// ```
    #[inline(always)]
    pub fn write_pair<C: Component>(
        &mut self,
        one: impl Lookup,
        other: impl Lookup,
    ) -> (&mut C, &mut C) {
        let (first, second) = (from_mut(self.write::<C>(one)), from_mut(self.write::<C>(other)));
        if one.agent_id() == other.agent_id() || (first == second && size_of::<C>() > 0) {
            fail_named_twice(one.agent_id());
        }
        // SAFETY: both may be written while `self` stays borrowed, and they do not overlap.
        unsafe { (&mut *first, &mut *second) }
    }

    /// Like [`write`](Self::write), for any number of different agents at once, such as a household.
    pub fn write_many<C: Component>(
        &mut self,
        agents: impl IntoIterator<Item: Lookup>,
    ) -> Vec<&mut C> {
        let locate = |agent: _| (from_mut(self.write::<C>(agent)), Lookup::agent_id(agent));
        let all: Vec<_> = agents.into_iter().map(locate).collect();
        let mut sorted = all.clone();
        sorted.sort_unstable();
        if let Some([one, _]) =
            sorted.array_windows().find(|[a, b]| a.1 == b.1 || (a.0 == b.0 && size_of::<C>() > 0))
        {
            fail_named_twice(one.1);
        }
        // SAFETY: as in `write_pair`.
        all.into_iter().map(|(address, _)| unsafe { &mut *address }).collect()
    }

    /// Moves an agent to a `Cell` or a point, and says whether it moved. The agent stays if it is
    /// dead, or if another agent has that cell in a grid of single occupancy.
    #[doc(alias("move-to", "setxy", "move_agent", "setObjectLocation"))]
    #[inline(always)]
    pub fn move_to<P: Component + Copy>(&mut self, agent: impl Lookup, place: P) -> bool {
        let Some(member) = self.find(agent) else { return false };
        self.access.move_to(member, place)
    }

    #[inline(always)]
    fn require_member(&self, agent: impl Lookup) -> Member {
        agent
            .as_member()
            .or_else(|| self.find(agent))
            .unwrap_or_else(|| fail_not_alive(agent.agent_id()))
    }
}

#[cold]
fn fail_named_twice(id: AgentId) -> ! {
    fail(Error::model(format!(
        "agent {id} is named twice among the agents to write at once; test that they differ"
    )))
}
