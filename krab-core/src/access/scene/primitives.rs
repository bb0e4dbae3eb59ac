//! The operations that a scene's methods are built from. A whole scene and a turn of a parallel
//! round each implement them in their own way.

use std::any::TypeId;

use rand::Rng;

use super::Scene;
use super::incremental::IncrementalIndex;
use crate::base::{Error, fail, short_name};
use crate::lifecycle::RequestBody;
use crate::storage::{AgentId, Component, Kind, Kinds, Lookup, Member, Writable};

/// How much of the world a [`Scene`] holds: all of it, or what one [`Turn`](crate::Turn) of a
/// parallel round may touch.
///
/// A function that takes `&mut Scene<impl SceneAccess>` serves both, so one rule can run under either schedule.
pub trait SceneAccess: Primitives {}

/// See the methods of [`Scene`] with the same names.
pub trait Primitives {
    fn find(&self, agent: impl Lookup) -> Option<Member>;
    fn get<C: Component>(&self, member: Member) -> Option<&C>;
    fn get_mut<C: Component>(&mut self, member: Member) -> Option<&mut C>;
    fn read<C: Component>(&self, member: Member) -> &C;
    /// The component stays where it is until an agent is spawned.
    fn write<C: Component>(&mut self, member: Member) -> &mut C;
    fn move_to<P: Component + Copy>(&mut self, living: Member, place: P) -> bool;
    fn spawn<K: Kind>(&mut self, newborn: K) -> Member;
    fn kill(&mut self, agent: impl Lookup) -> bool;
    /// Says whether the agent was asleep, if it is alive.
    fn set_asleep(&mut self, agent: impl Lookup, asleep: bool) -> Option<bool>;
    fn is_asleep(&self, living: Member) -> bool;
    fn kind_of(&self, member: Member) -> TypeId;
    fn random_agent<Ks: Kinds>(&self, rng: &mut impl Rng) -> Option<AgentId>;
    /// Queues a request on behalf of an agent, as a pass would.
    fn request<T: RequestBody>(&mut self, from: impl Lookup, body: T);
    fn index<I: IncrementalIndex>(&self) -> &I;
}

/// The scene's index of this type, up to date. Fails if the model has not declared it.
#[inline]
pub fn incremental_index<'a, I: IncrementalIndex>(scene: &'a Scene<'_, impl SceneAccess>) -> &'a I {
    scene.access.index()
}

#[inline(always)]
pub(crate) fn unless_indexed<C>(component: Writable<'_, C>) -> &mut C {
    #[cold]
    fn refuse(component: fn() -> String) -> ! {
        let name = component();
        fail(Error::model(format!(
            "a space or a parallel round follows each `{name}`, so it cannot be written in a scene; use `move_to`"
        )))
    }
    if component.is_indexed { refuse(short_name::<C>) } else { component.value }
}

#[cold]
pub(crate) fn fail_not_alive(id: AgentId) -> ! {
    fail(Error::model(format!("agent {id} is not alive; use `get` for one that may not be")))
}
