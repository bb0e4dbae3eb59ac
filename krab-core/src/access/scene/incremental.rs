//! What a spatial index must do to follow a scene.
#![expect(unsafe_code, reason = "a checked downcast would cost a virtual call for every move")]

use std::any::Any;

use crate::access::reach::{Reach, TurnArea};
use crate::storage::{AgentId, Component, Coordinates, DirectAccess, Kinds, Member};

/// The spatial index that a scene reads, which is updated at every move, birth and death.
///
/// The results of its queries must depend only on its members' ids and positions. After
/// [`clear`](Self::clear) the members are inserted in no fixed order, so that order must not affect
/// any result.
pub trait IncrementalIndex: Sized + Send + Sync + 'static {
    /// The kinds that it holds.
    type Kinds: Kinds;
    /// The component that holds their position.
    type Place: Component + Copy;
    /// Whether it can refuse a move. Such an index is kept up to date even if nothing reads it.
    const CAN_REFUSE_MOVES: bool = false;

    /// The error for a model that has not declared it.
    fn undeclared() -> String;
    /// Empties the index, before about `count` members are inserted.
    fn clear(&mut self, count: usize);
    /// Called as each scene or parallel round begins. The order of the changes after this call is
    /// fixed, so results may depend on it.
    fn begin_phase(&mut self) {}
    /// Adds a member. Fails the phase if the member cannot be at `place`.
    fn insert(&mut self, member: Member, place: Self::Place);
    /// Removes a member.
    fn remove(&mut self, member: Member, place: Self::Place);
    /// Moves a member, or changes nothing and gives `false`.
    fn shift(&mut self, member: Member, from: Self::Place, to: Self::Place) -> bool;
    /// Asks for what the turn of a member at `place` will read to be brought into the cache.
    fn prefetch(&self, _member: Member, _place: Self::Place) {}

    /// Whether [`has_at`](Self::has_at) can be false, and so must be asked before the index is shared among tasks.
    const KEEPS_PLACES: bool = false;
    /// Whether the index has `member` at `place`. It may not, if a model has moved the agent with bevy's own means.
    fn has_at(&self, _member: Member, _place: Self::Place) -> bool {
        true
    }

    /// How far apart two places must be, along any one axis, for the index to use no memory for both.
    /// Fails if `reach` is from another world.
    fn clearance(&self, reach: &Reach) -> Coordinates;
    /// The area of the current turn, in a parallel round. While there is one, the index must refuse every
    /// query that it does not allow.
    fn limit(&mut self) -> &mut Option<TurnArea>;
    /// A second handle on the same members, for one task of a parallel round.
    ///
    /// # Safety
    /// The index [has](Self::has_at) each member at its position. Apart from `merge`, the index is not used
    /// until the last use of any alias. An alias is read and changed only within the areas of its task's turns,
    /// and the areas of two tasks are a [`clearance`](Self::clearance) apart. An alias is given only members
    /// that were in the index already, or that have provisional rows and are removed again.
    unsafe fn alias(&self) -> Self;
    /// Takes over the counts of an alias whose task has ended.
    fn merge(&mut self, alias: Self);
}

/// An [`IncrementalIndex`] without its type.
pub(super) trait AnyIndex: Any + Send + Sync {
    fn fill(&mut self, agents: &DirectAccess<'_>, kinds: &[usize]);
    fn agrees_with(&self, agents: &DirectAccess<'_>, kinds: &[usize]) -> bool;
    fn begin_phase(&mut self);
    fn insert(&mut self, agents: &DirectAccess<'_>, member: Member);
    fn remove(&mut self, agents: &DirectAccess<'_>, member: Member);
    /// # Safety
    /// Both pointers are to values of the index's `Place`.
    unsafe fn shift(&mut self, member: Member, from: *const u8, to: *const u8) -> bool;
    /// Inserts the member or, if not `is_birth`, removes it.
    ///
    /// # Safety
    /// The pointer is to a value of the index's `Place`.
    unsafe fn insert_or_remove(&mut self, member: Member, place: *const u8, is_birth: bool);
    /// # Safety
    /// As for `insert_or_remove`.
    unsafe fn prefetch(&self, member: Member, place: *const u8);
    fn clearance(&self, reach: &Reach) -> Coordinates;
    fn set_limit(&mut self, area: Option<TurnArea>);
    fn centre_limit_on(&mut self, agent: AgentId, x: f64, y: f64, z: f64);
    /// # Safety
    /// As for [`IncrementalIndex::alias`].
    unsafe fn alias(&self) -> Box<dyn AnyIndex>;
    fn merge(&mut self, alias: Box<dyn Any>);
}

impl<I: IncrementalIndex> AnyIndex for I {
    fn fill(&mut self, agents: &DirectAccess<'_>, kinds: &[usize]) {
        self.clear(agents.store().living(kinds));
        agents.shared().each_member(
            kinds,
            false,
            #[inline(always)]
            |member| AnyIndex::insert(self, agents, member),
        );
    }

    fn agrees_with(&self, agents: &DirectAccess<'_>, kinds: &[usize]) -> bool {
        let mut agrees = true;
        if I::KEEPS_PLACES {
            agents.shared().each_member(kinds, false, |member| {
                agrees &= agents.get(member).is_none_or(|&place| self.has_at(member, place))
            });
        }
        agrees
    }

    fn begin_phase(&mut self) {
        IncrementalIndex::begin_phase(self);
    }

    #[inline(always)]
    fn insert(&mut self, agents: &DirectAccess<'_>, member: Member) {
        if let Some(&place) = agents.get(member) {
            IncrementalIndex::insert(self, member, place);
        }
    }

    fn remove(&mut self, agents: &DirectAccess<'_>, member: Member) {
        if let Some(&place) = agents.get(member) {
            IncrementalIndex::remove(self, member, place);
        }
    }

    unsafe fn shift(&mut self, member: Member, from: *const u8, to: *const u8) -> bool {
        // SAFETY: passed on to the caller.
        unsafe { IncrementalIndex::shift(self, member, *from.cast(), *to.cast()) }
    }

    unsafe fn insert_or_remove(&mut self, member: Member, place: *const u8, is_birth: bool) {
        // SAFETY: passed on to the caller.
        let place = unsafe { *place.cast() };
        if is_birth {
            IncrementalIndex::insert(self, member, place)
        } else {
            IncrementalIndex::remove(self, member, place)
        }
    }

    unsafe fn prefetch(&self, member: Member, place: *const u8) {
        // SAFETY: passed on to the caller.
        IncrementalIndex::prefetch(self, member, unsafe { *place.cast() });
    }

    fn clearance(&self, reach: &Reach) -> Coordinates {
        IncrementalIndex::clearance(self, reach)
    }

    fn set_limit(&mut self, area: Option<TurnArea>) {
        *self.limit() = area;
    }

    fn centre_limit_on(&mut self, agent: AgentId, x: f64, y: f64, z: f64) {
        self.limit().as_mut().expect("the task has set a limit").centre_on(agent, x, y, z);
    }

    unsafe fn alias(&self) -> Box<dyn AnyIndex> {
        // SAFETY: passed on to the caller.
        Box::new(unsafe { IncrementalIndex::alias(self) })
    }

    fn merge(&mut self, alias: Box<dyn Any>) {
        IncrementalIndex::merge(
            self,
            *alias.downcast().expect("an alias has the type of its index"),
        );
    }
}
