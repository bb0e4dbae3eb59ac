//! What can turn ids into handles.

use super::agents::{Agents, Past};
use super::scene::{Scene, SceneAccess};
use crate::base::Seal;
use crate::storage::{AgentId, Component, Fetch, Kind, Member};

/// A parameter through which agents are read: [`Agents`], [`Past`] or a [`Scene`]. Given one, a network or a set of
/// groups hands out its neighbours as [`Member`]s, whose components are read without a search. A `Past`
/// counts as alive those who were when the phase began.
pub trait AgentSource {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn member(&self, id: AgentId) -> Option<Member>;
    /// Asks for the agent's components to be brought into the cache.
    #[doc(hidden)]
    fn prefetch(&self, id: AgentId);
}

impl<K: Kind, D: Fetch> AgentSource for Agents<'_, K, D> {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn member(&self, id: AgentId) -> Option<Member> {
        self.find(id)
    }

    #[inline(always)]
    fn prefetch(&self, id: AgentId) {
        self.prefetch_components(id);
    }
}

impl<K: Kind, C: Component> AgentSource for Past<'_, K, C> {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn member(&self, id: AgentId) -> Option<Member> {
        self.find(id)
    }

    #[inline(always)]
    fn prefetch(&self, id: AgentId) {
        self.prefetch_value(id);
    }
}

impl<A: SceneAccess> AgentSource for Scene<'_, A> {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn member(&self, id: AgentId) -> Option<Member> {
        self.find(id)
    }

    /// A scene does not know which components will be read.
    #[inline(always)]
    fn prefetch(&self, _: AgentId) {}
}
