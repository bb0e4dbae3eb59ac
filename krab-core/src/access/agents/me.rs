//! What an agent can do in a pass.

use std::any::TypeId;

use crate::base::{Key, Stream};
use crate::lifecycle::{ComponentChange, RequestBody, TaskBuffer};
use crate::storage::{AgentId, Component, Kind, KindTable, Lookup, Member};

/// The agent whose turn it is in a pass, like `self` in Mesa or NetLogo.
///
/// ```
/// # use krab::prelude::*;
/// # #[derive(Kind)] struct Ant;
/// fn divide(mut ants: Agents<Ant>) {
///     ants.par_each(|me, ()| {
///         me.spawn(Ant);
///         me.spawn(Ant);
///         me.die();
///     });
/// }
/// # let mut sim = Model::new("colony", |sim, _: &NoParams| {
/// #     sim.agents::<Ant>("ants").setup("hatch", |mut s: Spawner| s.spawn_n(1, |_| Ant));
/// #     sim.phase("divide", divide);
/// # }).build()?;
/// sim.run(10)?;
/// assert_eq!(sim.population::<Ant>(), 1024);
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("self", "turtle"))]
pub struct Me<'pass> {
    pub(crate) id: AgentId,
    pub(super) row: u32,
    pub(super) rng: Stream,
    pub(crate) pass: Key,
    pub(super) dying: bool,
    pub(crate) buffer: &'pass mut TaskBuffer,
    pub(super) kind_table: &'pass KindTable,
}

impl Me<'_> {
    /// The agent's id.
    #[doc(alias("unique_id", "who"))]
    #[inline(always)]
    pub fn id(&self) -> AgentId {
        self.id
    }

    /// The agent's own random stream, fresh in every pass.
    #[inline(always)]
    pub fn rng(&mut self) -> &mut Stream {
        &mut self.rng
    }

    /// Gives birth to an agent of any kind, which joins the world at the end of the step.
    #[doc(alias = "hatch")]
    #[inline(always)]
    pub fn spawn<K: Kind>(&mut self, newborn: K) {
        self.buffer.add_birth(self.id, newborn);
    }

    /// Removes the agent when this pass ends. Later passes and look-ups skip it, and so do spaces
    /// from the next phase on.
    #[doc(alias = "remove")]
    #[inline(always)]
    pub fn die(&mut self) {
        if !self.dying {
            self.dying = true;
            self.buffer.deaths.push(self.row);
        }
    }

    /// Kills another agent, of any kind, when this phase ends. Killing a dead agent does nothing.
    #[inline]
    pub fn kill(&mut self, other: impl Lookup) {
        self.buffer.pending_kills.push(other.agent_id());
    }

    /// Falls asleep when this pass ends, and takes no turns until it is woken.
    ///
    /// A sleeping agent keeps its components, its mail and its place in spaces, counts and sums.
    #[inline]
    pub fn sleep(&mut self) {
        self.buffer.sleepers.push(self.row);
    }

    /// Wakes an agent of any kind when this phase ends, even if that agent fell asleep in this
    /// phase.
    #[inline]
    pub fn wake(&mut self, other: impl Lookup) {
        self.buffer.pending_wakes.push(other.agent_id());
    }

    /// Gains a component, or a new value of it, when this phase ends. Declare it with
    /// [`Builder::optional`](crate::Builder::optional).
    pub fn insert<C: Component>(&mut self, component: C) {
        request(self, ComponentChange(Some(component)));
    }

    /// Loses an optional component when this phase ends, if the agent has one.
    pub fn remove<C: Component>(&mut self) {
        request(self, ComponentChange::<C>(None));
    }
}

/// Queues a request, which its handler takes when the phase ends.
#[inline]
pub fn request<T: RequestBody>(me: &mut Me<'_>, body: T) {
    me.buffer.add_request(me.id, body);
}

/// The agent's handle, as a space would give it out.
#[inline(always)]
pub fn member_of(me: &Me<'_>) -> Member {
    Member { id: me.id, kind: me.kind_table.index(), row: me.row }
}

/// The agent's row, if it is of kind `K`.
#[inline(always)]
pub fn row_of<K: Kind>(me: &Me<'_>) -> Option<usize> {
    (me.kind_table.type_id() == TypeId::of::<K>()).then_some(me.row as usize)
}
