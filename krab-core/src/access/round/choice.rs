//! The access of a turn while it chooses its partners. It may read any agent, and notes each, because the
//! choice holds only as long as no earlier turn changes them.
#![expect(unsafe_code, reason = "components are reached through pointers")]

use std::any::TypeId;

use rand::Rng;

use super::random_agent::ListInUse;
use super::turn::TurnAccess;
use crate::access::scene::{IncrementalIndex, Primitives, SceneAccess};
use crate::base::short_name;
use crate::lifecycle::RequestBody;
use crate::storage::{
    AgentId, Component, ComponentType, Kind, Kinds, Lookup, Member, fail_missing_component,
};

/// The [`SceneAccess`] of the scene in which a turn chooses its partners: any agent, for reading.
pub struct ReadAccess<'t>(pub(super) &'t TurnAccess<'t>);

impl SceneAccess for ReadAccess<'_> {}

impl Primitives for ReadAccess<'_> {
    #[inline]
    fn find(&self, agent: impl Lookup) -> Option<Member> {
        self.0.limits.locate(agent).filter(|&member| self.0.limits.is_alive(member))
    }

    #[inline]
    fn get<C: Component>(&self, member: Member) -> Option<&C> {
        let limits = self.0.limits;
        limits.has_read_components.set(true);
        let (address, _) = limits.address(limits.locate(member)?, ComponentType::of::<C>())?;
        // SAFETY: the address holds a `C`. With partners, no task writes while turns choose. In space, the
        // choice reads nothing.
        Some(unsafe { &*address.cast() })
    }

    #[inline]
    fn read<C: Component>(&self, member: Member) -> &C {
        self.get(member).unwrap_or_else(|| fail_missing_component(member.id, short_name::<C>))
    }

    fn is_asleep(&self, member: Member) -> bool {
        self.0.is_asleep(member)
    }

    #[inline]
    fn kind_of(&self, member: Member) -> TypeId {
        self.0.kind_of(member)
    }

    #[inline]
    fn random_agent<Ks: Kinds>(&self, rng: &mut impl Rng) -> Option<AgentId> {
        let (limits, batch) = (self.0.limits, self.0.limits.batch);
        let (kinds, deaths) =
            (batch.agents.store().indices_of::<Ks>(), batch.deaths_before + self.0.death_count);
        let mut list = self.0.list.borrow_mut();
        list.take_if(|list| !list.serves(&kinds, deaths));
        let ListInUse { list, deaths_before } =
            list.get_or_insert_with(|| batch.lists.get(batch.agents, &kinds, deaths));
        loop {
            let id = list.ids.draw(rng)?;
            limits.note_read(id);
            if deaths == *deaths_before
                || limits.look_up(id).is_some_and(|member| limits.is_alive(member))
            {
                return Some(id);
            }
        }
    }

    #[inline]
    fn index<I: IncrementalIndex>(&self) -> &I {
        self.0.index()
    }

    fn get_mut<C: Component>(&mut self, _: Member) -> Option<&mut C> {
        never()
    }

    fn write<C: Component>(&mut self, _: Member) -> &mut C {
        never()
    }

    fn move_to<P: Component + Copy>(&mut self, _: Member, _: P) -> bool {
        never()
    }

    fn spawn<K: Kind>(&mut self, _: K) -> Member {
        never()
    }

    fn kill(&mut self, _: impl Lookup) -> bool {
        never()
    }

    fn set_asleep(&mut self, _: impl Lookup, _: bool) -> Option<bool> {
        never()
    }

    fn request<T: RequestBody>(&mut self, _: impl Lookup, _: T) {
        never()
    }
}

fn never() -> ! {
    unreachable!("a choice gets only a shared reference to its scene")
}
