//! A scene's look-ups, births, deaths and sleep, which take effect at once.

use std::any::TypeId;

use super::Scene;
use crate::lifecycle::{ComponentChange, RequestBody};
use crate::storage::{AgentId, Component, Kind, KindTable, Kinds, Lookup, Member};

impl Scene<'_> {
    /// The agent, if it is alive. Look an id up once, and use the [`Member`] from then on.
    #[inline]
    pub fn find(&self, agent: impl Lookup) -> Option<Member> {
        self.agents.find(agent)
    }

    /// Whether the agent is alive and of kind `K`.
    #[inline]
    pub fn is<K: Kind>(&self, agent: impl Lookup) -> bool {
        let kind_of = |member: Member| self.kind_table(member).type_id();
        self.find(agent).map(kind_of) == Some(TypeId::of::<K>())
    }

    /// How many agents of these kinds are alive.
    pub fn population<Ks: Kinds>(&self) -> usize {
        let store = self.agents.store();
        store.indices_of::<Ks>().iter().map(|&kind| store.kinds()[kind].living()).sum()
    }

    /// The living agents of these kinds, in order of id.
    pub fn members<Ks: Kinds>(&self) -> Vec<Member> {
        let mut members = Vec::with_capacity(self.population::<Ks>());
        self.agents.each_member(&self.agents.store().indices_of::<Ks>(), false, |member| {
            members.push(member)
        });
        members.sort_unstable_by_key(|member| member.id);
        members
    }

    /// Creates an agent, which gets the next id. The newborn takes no turn in a round that has
    /// begun.
    ///
    /// Its parent, for a birth hook, is the agent whose turn it is. In a grid of single occupancy,
    /// its cell must be empty.
    #[doc(alias = "hatch")]
    #[inline]
    pub fn spawn<K: Kind>(&mut self, newborn: K) -> Member {
        let kind = self.agents.store().index_of::<K>();
        self.indexes.build_refusing_index(&self.agents, kind);
        let member = self.agents.spawn(kind, newborn, self.acting, self.context.memory());
        self.counts[kind].this_step.births += 1;
        if self.indexes.need_updates(member) {
            self.indexes.note_birth_or_death(&self.agents, member, true);
        }
        member
    }

    /// Kills an agent, and says whether it was alive.
    #[doc(alias = "die")]
    #[inline(always)]
    pub fn kill(&mut self, agent: impl Lookup) -> bool {
        let Some(living) = self.agents.find_to_flag(agent) else { return false };
        if self.indexes.need_updates(living.member()) {
            self.indexes.note_birth_or_death(&self.agents, living.member(), false);
        }
        self.may_skip_turns = true;
        self.agents.kill(living);
        true
    }

    /// Puts an agent to sleep, and says whether it was awake. See [`Me::sleep`](crate::Me::sleep).
    pub fn sleep(&mut self, agent: impl Lookup) -> bool {
        self.set_asleep(agent, true) == Some(false)
    }

    /// Wakes an agent, and says whether it was asleep. The agent takes no turn in a round that has
    /// begun.
    pub fn wake(&mut self, agent: impl Lookup) -> bool {
        self.set_asleep(agent, false) == Some(true)
    }

    /// Whether this agent is alive and asleep.
    pub fn is_asleep(&self, agent: impl Lookup) -> bool {
        self.find(agent)
            .is_some_and(|member| self.kind_table(member).asleep().contains(member.row as usize))
    }

    fn set_asleep(&mut self, agent: impl Lookup, asleep: bool) -> Option<bool> {
        let living = self.agents.find_to_flag(agent)?;
        self.may_skip_turns |= asleep;
        Some(self.agents.set_asleep(living, asleep))
    }

    #[inline(always)]
    pub(super) fn kind_table(&self, member: Member) -> &KindTable {
        &self.agents.store().kinds()[member.kind as usize]
    }

    /// Queues a request on behalf of an agent, as a pass would.
    pub(crate) fn request<T: RequestBody>(&self, from: AgentId, body: T) {
        self.requests.push(self.context, from, body);
    }

    /// Like [`Me::insert`](crate::Me::insert): it takes effect when the phase ends, not at once.
    pub fn insert<C: Component>(&mut self, agent: impl Lookup, component: C) {
        self.request(agent.agent_id(), ComponentChange(Some(component)));
    }

    /// Like [`Me::remove`](crate::Me::remove): it takes effect when the phase ends, not at once.
    pub fn remove<C: Component>(&mut self, agent: impl Lookup) {
        self.request(agent.agent_id(), ComponentChange::<C>(None));
    }
}
