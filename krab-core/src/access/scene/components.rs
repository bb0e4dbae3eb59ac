//! How a scene reads and writes components.

use super::Scene;
use crate::base::{Error, fail, short_name};
use crate::storage::{Component, Lookup, Member, Writable};

impl Scene<'_> {
    /// One agent's component; `None` if the agent is dead or has no `C`.
    #[inline]
    pub fn get<C: Component>(&self, agent: impl Lookup) -> Option<&C> {
        self.agents.get(self.find(agent)?)
    }

    /// Like [`get`](Self::get), for changing it. For a position, use [`move_to`](Self::move_to).
    #[inline]
    pub fn get_mut<C: Component>(&mut self, agent: impl Lookup) -> Option<&mut C> {
        let member = self.find(agent)?;
        self.agents.get_mut(member).map(unless_indexed)
    }

    /// Like [`get`](Self::get) for an agent that must have a `C`; otherwise the run ends with an
    /// error. The [`Member`] of an agent that has just died still shows its last state.
    #[inline(always)]
    pub fn read<C: Component>(&self, agent: impl Lookup) -> &C {
        self.agents.require(self.require_member(agent))
    }

    /// Like [`read`](Self::read), for changing it. For a position, use [`move_to`](Self::move_to).
    #[inline(always)]
    pub fn write<C: Component>(&mut self, agent: impl Lookup) -> &mut C {
        let member = self.require_member(agent);
        unless_indexed(self.agents.require_mut(member))
    }

    /// Moves an agent to a `Cell` or a point, and says whether it moved. The agent stays if it is
    /// dead, or if another agent has that cell in a grid of single occupancy.
    #[doc(alias("move-to", "setxy", "move_agent", "setObjectLocation"))]
    #[inline(always)]
    pub fn move_to<P: Component + Copy>(&mut self, agent: impl Lookup, place: P) -> bool {
        let Some(member) = self.find(agent) else { return false };
        let is_indexed = self.indexes.need_updates(member);
        if is_indexed {
            self.indexes.build_refusing_index(&self.agents, member.kind as usize);
        }
        let position = self.agents.require_mut::<P>(member).value;
        let is_allowed = !is_indexed || self.indexes.note_move(member, *position, place);
        if is_allowed {
            *position = place;
        }
        is_allowed
    }

    #[inline(always)]
    fn require_member(&self, agent: impl Lookup) -> Member {
        agent.as_member().or_else(|| self.find(agent)).unwrap_or_else(|| {
            let id = agent.agent_id();
            fail(Error::model(format!(
                "agent {id} is not alive; use `get` for one that may not be"
            )))
        })
    }
}

#[inline(always)]
fn unless_indexed<C>(component: Writable<'_, C>) -> &mut C {
    #[cold]
    fn refuse(component: fn() -> String) -> ! {
        let name = component();
        fail(Error::model(format!(
            "a space follows each `{name}`, so it cannot be written in a scene; use `move_to`"
        )))
    }
    if component.is_indexed { refuse(short_name::<C>) } else { component.value }
}
