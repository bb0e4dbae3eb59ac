//! The access of a whole scene: any agent, from one thread.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::sync::Arc;

use rand::Rng;

use super::incremental::IncrementalIndex;
use super::indexes::SceneIndexes;
use super::primitives::{Primitives, SceneAccess, unless_indexed};
use super::random_agent::AgentLists;
use super::turn_order::TurnOrder;
use crate::context::Context;
use crate::lifecycle::{KindCounts, RequestBody, RequestQueues};
use crate::storage::{AgentId, Component, DirectAccess, Kind, KindTable, Kinds, Lookup, Member};

/// The [`SceneAccess`] of the [`Scene`](crate::Scene) that a phase gets: the whole world.
pub struct FullAccess<'w> {
    pub(in crate::access) agents: DirectAccess<'w>,
    pub(in crate::access) counts: &'w mut [KindCounts],
    pub(in crate::access) requests: &'w RequestQueues,
    pub(in crate::access) context: &'w Arc<Context>,
    pub(in crate::access) indexes: &'w mut SceneIndexes,
    pub(in crate::access) agent_lists: &'w Cell<AgentLists>,
    pub(in crate::access) spare_buffers: &'w mut Option<Box<dyn Any + Send + Sync>>,
    pub(super) spare_order: &'w mut Option<Box<TurnOrder>>,
    /// The agent whose turn it is, which is the parent of any newborn.
    pub(super) acting: Option<AgentId>,
    /// Whether any agent has died or fallen asleep, so that its turn may have to be skipped.
    pub(in crate::access) may_skip_turns: bool,
}

impl FullAccess<'_> {
    #[inline(always)]
    pub(super) fn kind_table(&self, member: Member) -> &KindTable {
        &self.agents.store().kinds()[member.kind as usize]
    }
}

impl SceneAccess for FullAccess<'_> {}

impl Primitives for FullAccess<'_> {
    #[inline]
    fn find(&self, agent: impl Lookup) -> Option<Member> {
        self.agents.find(agent)
    }

    #[inline(always)]
    fn get<C: Component>(&self, member: Member) -> Option<&C> {
        self.agents.get(member)
    }

    #[inline(always)]
    fn get_mut<C: Component>(&mut self, member: Member) -> Option<&mut C> {
        self.agents.get_mut(member).map(unless_indexed)
    }

    #[inline(always)]
    fn read<C: Component>(&self, member: Member) -> &C {
        self.agents.require(member)
    }

    #[inline(always)]
    fn write<C: Component>(&mut self, member: Member) -> &mut C {
        unless_indexed(self.agents.require_mut(member))
    }

    #[inline(always)]
    fn move_to<P: Component + Copy>(&mut self, member: Member, place: P) -> bool {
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

    #[inline]
    fn spawn<K: Kind>(&mut self, newborn: K) -> Member {
        let kind = self.agents.store().index_of::<K>();
        self.indexes.build_refusing_index(&self.agents, kind);
        let member = self.agents.spawn(kind, newborn, self.acting, self.context.memory());
        self.counts[kind].this_step.births += 1;
        if self.indexes.need_updates(member) {
            self.indexes.note_birth_or_death(&self.agents, member, true);
        }
        member
    }

    #[inline(always)]
    fn kill(&mut self, agent: impl Lookup) -> bool {
        let Some(living) = self.agents.find_to_flag(agent) else { return false };
        if self.indexes.need_updates(living.member()) {
            self.indexes.note_birth_or_death(&self.agents, living.member(), false);
        }
        self.may_skip_turns = true;
        self.agents.kill(living);
        true
    }

    fn set_asleep(&mut self, agent: impl Lookup, asleep: bool) -> Option<bool> {
        let living = self.agents.find_to_flag(agent)?;
        self.may_skip_turns |= asleep;
        Some(self.agents.set_asleep(living, asleep))
    }

    fn is_asleep(&self, member: Member) -> bool {
        self.kind_table(member).asleep().contains(member.row as usize)
    }

    #[inline(always)]
    fn kind_of(&self, member: Member) -> TypeId {
        self.kind_table(member).type_id()
    }

    #[inline]
    fn random_agent<Ks: Kinds>(&self, rng: &mut impl Rng) -> Option<AgentId> {
        let (mut lists, agents) = (self.agent_lists.take(), self.agents.shared());
        let drawn =
            lists.draw(agents, &agents.store().indices_of::<Ks>(), self.context.step(), rng);
        self.agent_lists.set(lists);
        drawn
    }

    fn request<T: RequestBody>(&mut self, from: impl Lookup, body: T) {
        self.requests.push(self.context, from.agent_id(), body);
    }

    #[inline]
    fn index<I: IncrementalIndex>(&self) -> &I {
        self.indexes.get(&self.agents)
    }
}
