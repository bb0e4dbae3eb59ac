//! What a scene does to agents, each at once.

use std::any::TypeId;

use super::Scene;
use crate::base::{Component, fail};
use crate::lifecycle::Change;
use crate::storage::{AgentId, Cradle, IdColumns, Ids, Kind, Kinds, Lookup, Member};

/// The cradle starts with room for this many, and then doubles.
const FEWEST_NEWBORNS: usize = 64;

impl Scene<'_> {
    /// The agent, if it is alive. Look an id up once, and use the [`Member`] from then on.
    #[inline]
    pub fn find(&self, agent: impl Lookup) -> Option<Member> {
        let member = agent.as_member();
        let member =
            member.or_else(|| self.population.find(IdColumns::new(self.tables), agent.agent_id()));
        member.filter(|&member| self.population.is_alive(member))
    }

    /// Whether the agent is alive and of kind `K`.
    #[inline]
    pub fn is<K: Kind>(&self, agent: impl Lookup) -> bool {
        let kind_of = |member: Member| self.population.rosters[member.kind as usize].kind;
        self.find(agent).map(kind_of) == Some(TypeId::of::<K>())
    }

    /// How many agents of these kinds are alive.
    pub fn population<Ks: Kinds>(&self) -> usize {
        let kinds = self.population.kinds::<Ks>();
        kinds.iter().map(|&kind| self.population.rosters[kind].living()).sum()
    }

    /// The living agents of these kinds, in order of id.
    pub fn members<Ks: Kinds>(&self) -> Vec<Member> {
        let mut members = Vec::with_capacity(self.population::<Ks>());
        self.each_member(&self.population.kinds::<Ks>(), false, |member| members.push(member));
        members.sort_unstable_by_key(|member| member.id);
        members
    }

    /// Creates an agent, which gets the next id. It takes no turn in a round that has begun.
    ///
    /// Its parent, for a birth hook, is the agent whose turn it is. In a grid of single occupancy,
    /// its cell must be empty.
    #[inline]
    pub fn spawn<K: Kind>(&mut self, newborn: K) -> Member {
        let kind = self.population.declared::<K>().unwrap_or_else(|error| fail(error));
        self.prepare_to_refuse(kind);
        let population = &mut *self.population;
        let (id, roster) = (AgentId(population.next_id), &mut population.rosters[kind]);
        let waiting = roster.newborn_ids.len();
        if waiting == 0 || (waiting >= FEWEST_NEWBORNS && waiting.is_power_of_two()) {
            let soon = roster.occupied() + (2 * waiting).max(FEWEST_NEWBORNS);
            roster.claim_room(soon, &population.context.memory).unwrap_or_else(|error| fail(error));
        }
        self.directory.note(kind, Cradle::<K>::of_mut(roster).push(newborn, id, self.acting));
        let row = roster.row_count() + waiting;
        roster.newborn_ids.push(id);
        roster.dead.resize(row + 1);
        roster.asleep.resize(row + 1);
        roster.this_step.births += 1;
        population.next_id += 1;
        let member = Member { id, kind: kind as u32, row: row as u32 };
        if self.has_audience(member) {
            self.announce(member, true);
        }
        member
    }

    /// Kills an agent, and says whether it was alive.
    #[inline(always)]
    pub fn kill(&mut self, agent: impl Lookup) -> bool {
        let Some(member) = self.find_to_mark(agent) else { return false };
        if self.has_audience(member) {
            self.announce(member, false);
        }
        self.has_dropouts = true;
        let roster = &mut self.population.rosters[member.kind as usize];
        roster.dead.replace(member.row as usize, true);
        roster.bury(&[member.row]);
        true
    }

    /// Puts an agent to sleep, and says whether it was awake. See [`Me::sleep`](crate::Me::sleep).
    pub fn sleep(&mut self, agent: impl Lookup) -> bool {
        self.set_asleep(agent, true) == Some(false)
    }

    /// Wakes an agent, and says whether it was asleep. It takes no turn in a round that has begun.
    pub fn wake(&mut self, agent: impl Lookup) -> bool {
        self.set_asleep(agent, false) == Some(true)
    }

    /// Whether this agent is alive and asleep.
    pub fn is_asleep(&self, agent: impl Lookup) -> bool {
        self.find(agent).is_some_and(|Member { kind, row, .. }| {
            self.population.rosters[kind as usize].asleep.contains(row as usize)
        })
    }

    /// Settling trusts the marks of the dead and the sleeping to be on rows that exist.
    #[inline(always)]
    fn find_to_mark(&self, agent: impl Lookup) -> Option<Member> {
        self.find(agent).inspect(|&Member { id, kind, row }| {
            let roster = &self.population.rosters[kind as usize];
            Ids { roster, columns: IdColumns::new(self.tables) }.require_in(row as usize, id);
        })
    }

    fn set_asleep(&mut self, agent: impl Lookup, asleep: bool) -> Option<bool> {
        let Member { kind, row, .. } = self.find_to_mark(agent)?;
        self.has_dropouts |= asleep;
        Some(self.population.rosters[kind as usize].asleep.replace(row as usize, asleep))
    }

    /// Like [`Me::insert`](crate::Me::insert): it holds when the phase ends, not at once.
    pub fn insert<C: Component>(&mut self, agent: impl Lookup, component: C) {
        self.population.request(agent.agent_id(), Change(Some(component)));
    }

    /// Like [`Me::remove`](crate::Me::remove): it holds when the phase ends, not at once.
    pub fn remove<C: Component>(&mut self, agent: impl Lookup) {
        self.population.request(agent.agent_id(), Change::<C>(None));
    }
}
