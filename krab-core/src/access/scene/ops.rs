//! A scene's look-ups, births, deaths and sleep, which take effect at once.

use std::any::TypeId;

use rand::Rng;

use super::{Scene, SceneAccess};
use crate::lifecycle::{ComponentChange, RequestBody};
use crate::storage::{AgentId, Component, Kind, Kinds, Lookup, Member};

impl Scene<'_> {
    /// How many agents of these kinds are alive.
    pub fn population<Ks: Kinds>(&self) -> usize {
        let store = self.access.agents.store();
        store.living(&store.indices_of::<Ks>())
    }

    /// The living agents of these kinds, in order of id.
    pub fn members<Ks: Kinds>(&self) -> Vec<Member> {
        let mut members = Vec::with_capacity(self.population::<Ks>());
        self.access.agents.shared().each_member(
            &self.access.agents.store().indices_of::<Ks>(),
            false,
            |member| members.push(member),
        );
        members.sort_unstable_by_key(|member| member.id);
        members
    }
}

impl<A: SceneAccess> Scene<'_, A> {
    /// The agent, if it is alive. Look an id up once, and use the [`Member`] from then on.
    #[inline]
    pub fn find(&self, agent: impl Lookup) -> Option<Member> {
        self.access.find(agent)
    }

    /// Any living agent of these kinds, each with the same chance; `None` if there are none. It may
    /// be the agent whose turn it is. Calls after the first of a step take constant expected time.
    ///
    /// In a parallel round it can only serve to choose partners, and never gives a newborn of that round.
    #[doc(alias = "one-of")]
    #[inline]
    pub fn random_agent<Ks: Kinds>(&self, rng: &mut impl Rng) -> Option<AgentId> {
        self.access.random_agent::<Ks>(rng)
    }

    /// Whether the agent is alive and of kind `K`.
    #[inline]
    pub fn is<K: Kind>(&self, agent: impl Lookup) -> bool {
        self.find(agent).map(|member| self.access.kind_of(member)) == Some(TypeId::of::<K>())
    }

    /// Creates an agent, which gets its id at once. The newborn takes no turn in a round that has
    /// begun.
    ///
    /// Its parent, for a birth hook, is the agent whose turn it is. In a grid of single occupancy,
    /// its cell must be empty.
    #[doc(alias = "hatch")]
    #[inline]
    pub fn spawn<K: Kind>(&mut self, newborn: K) -> Member {
        self.access.spawn(newborn)
    }

    /// Kills an agent, and says whether it was alive.
    #[doc(alias = "die")]
    #[inline(always)]
    pub fn kill(&mut self, agent: impl Lookup) -> bool {
        self.access.kill(agent)
    }

    /// Puts an agent to sleep, and says whether it was awake. See [`Me::sleep`](crate::Me::sleep).
    pub fn sleep(&mut self, agent: impl Lookup) -> bool {
        self.access.set_asleep(agent, true) == Some(false)
    }

    /// Wakes an agent, and says whether it was asleep. The agent takes no turn in a round that has
    /// begun.
    pub fn wake(&mut self, agent: impl Lookup) -> bool {
        self.access.set_asleep(agent, false) == Some(true)
    }

    /// Whether this agent is alive and asleep.
    pub fn is_asleep(&self, agent: impl Lookup) -> bool {
        self.find(agent).is_some_and(|member| self.access.is_asleep(member))
    }

    /// Queues a request on behalf of an agent, as a pass would.
    pub(crate) fn request<T: RequestBody>(&mut self, from: impl Lookup, body: T) {
        self.access.request(from, body);
    }

    /// Like [`Me::insert`](crate::Me::insert): it takes effect when the phase ends, not at once.
    pub fn insert<C: Component>(&mut self, agent: impl Lookup, component: C) {
        self.request(agent, ComponentChange(Some(component)));
    }

    /// Like [`Me::remove`](crate::Me::remove): it takes effect when the phase ends, not at once.
    pub fn remove<C: Component>(&mut self, agent: impl Lookup) {
        self.request(agent, ComponentChange::<C>(None));
    }
}
