//! Discrete events in continuous time.

mod calendar;
mod queue;
mod repeat;
mod rng;
mod stored;
mod view;
mod when;

use std::ops::Deref;

use bevy_ecs::system::{Res, ResMut, SystemInput, SystemParam};
use krab_macros::Data;

pub(crate) use self::queue::{DueEvent, EventRequest, Queue, next_due, schedule_requested};
pub use self::rng::EventRng;
pub(crate) use self::rng::EventStreams;
pub(crate) use self::stored::EventAdapter;
pub use self::view::AgendaView;
pub use self::when::When;
use crate::access::{Me, request};
use crate::base::{Data, Error, Key, fail, short_name};
use crate::context::Clock;
use crate::lifecycle::RequestBody;
use crate::storage::{AgentId, Lookup};

/// The id of a scheduled event and all its repeats, for cancelling it. It can be stored.
#[doc(alias = "Stoppable")]
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventId(u64, u64);

impl EventId {
    /// The id of an event that `agent` schedules in a pass or a parallel round. It is derived from the
    /// `last` id that the task has made, if that was in the same turn.
    #[inline]
    fn next_in_turn(pass: Key, agent: AgentId, last: Option<Self>) -> Self {
        let key = last.filter(|last| last.1 == agent.0).map_or(pass, |last| pass.then(last.0));
        Self(key.0, agent.0)
    }
}

/// An event whose time has come: the first parameter of its handler. It dereferences to the `E`.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Kind)]
/// struct Atom;
///
/// #[derive(Data, Clone)]
/// struct Decay;
///
/// fn decay(event: Event<Decay>, mut scene: Scene) {
///     scene.kill(event.agent());
/// }
///
/// let mut sim = Model::new("decay", |sim, _: &NoParams| {
///     sim.agents::<Atom>("atoms").event("decay", decay);
///     sim.setup("create", |mut spawner: Spawner| spawner.spawn_n(10, |_| Atom));
///     sim.setup("doom", |mut atoms: Agents<Atom>| {
///         atoms.par_each(|me, ()| _ = me.schedule(When::after(0.25 * me.id().get() as f64), Decay));
///     });
/// })
/// .build()?;
/// sim.step()?;
/// assert_eq!(sim.population::<Atom>(), 5);
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias = "SimulationEvent")]
pub struct Event<E> {
    id: EventId,
    agent: Option<AgentId>,
    value: E,
}

impl<E> Event<E> {
    /// Its id, with which a repeating event can cancel itself.
    pub fn id(&self) -> EventId {
        self.id
    }

    /// The agent that the event is for, which is alive. If the event was scheduled for no agent,
    /// the run ends with an error.
    pub fn agent(&self) -> AgentId {
        self.agent.unwrap_or_else(|| {
            let name = short_name::<E>();
            fail(Error::model(format!("this `{name}` is for no agent; use `schedule_for`")))
        })
    }
}

impl<E> Deref for Event<E> {
    type Target = E;

    fn deref(&self) -> &E {
        &self.value
    }
}

impl<E: 'static> SystemInput for Event<E> {
    type Param<'i> = Self;
    type Inner<'i> = Self;

    fn wrap(this: Self::Inner<'_>) -> Self::Param<'_> {
        this
    }
}

/// The event queue: schedules and cancels events from outside a pass. A phase or a handler asks for
/// it as a parameter.
///
/// Events with the same time are handled by priority, and then in the order they were scheduled.
#[doc(alias("event queue", "Schedule", "EventList", "DEVSimulator"))]
#[derive(SystemParam)]
pub struct Agenda<'w> {
    queue: ResMut<'w, Queue>,
    clock: Res<'w, Clock>,
}

impl Agenda<'_> {
    /// Schedules an event that belongs to the model, and to no agent.
    pub fn schedule<E: Data + Clone>(&mut self, when: When, event: E) -> EventId {
        self.add(None, when, event)
    }

    /// Schedules an event for an agent. The event is dropped if the agent is dead by then.
    pub fn schedule_for<E: Data + Clone>(
        &mut self,
        agent: impl Lookup,
        when: When,
        event: E,
    ) -> EventId {
        self.add(Some(agent.agent_id()), when, event)
    }

    /// Cancels an event and all its repeats. Cancelling an event that is over does nothing.
    pub fn cancel(&mut self, event: EventId) {
        self.clock.0.require_phase();
        self.queue.cancel(event);
    }

    fn add<E: Data + Clone>(&mut self, agent: Option<AgentId>, when: When, event: E) -> EventId {
        self.clock.0.require_phase();
        // An id made in a pass ends in an agent's id. No agent has `u64::MAX`, so the two sorts
        // never collide.
        let id = EventId(self.queue.next_sequence(), u64::MAX);
        self.queue.add(id, agent, when, Box::new(event));
        id
    }
}

impl Me<'_> {
    /// Schedules an event for this agent. The event is dropped if the agent is dead by then.
    ///
    /// Events from passes are scheduled when the phase ends, in the order (pass, id, call).
    pub fn schedule<E: Data + Clone>(&mut self, when: When, event: E) -> EventId {
        self.schedule_for(self.id, when, event)
    }

    /// Like [`schedule`](Self::schedule), for an agent of any kind.
    pub fn schedule_for<E: Data + Clone>(
        &mut self,
        agent: impl Lookup,
        when: When,
        event: E,
    ) -> EventId {
        let last = self.buffer.requests::<EventRequest>().last().map(|(_, request)| request.id);
        let (id, agent) = (EventId::next_in_turn(self.pass, self.id, last), agent.agent_id());
        request(self, EventRequest { id, agent, when, event: Box::new(event) });
        id
    }

    /// Cancels an event and all its repeats when the phase ends.
    pub fn cancel(&mut self, event: EventId) {
        request(self, event);
    }
}

const NO_EVENTS: &str = "an agent schedules or cancels an event, and the model declares none; \
    declare each type with `sim.event(\"name\", handler)`";

impl RequestBody for EventRequest {
    fn undeclared() -> String {
        NO_EVENTS.to_owned()
    }
}

/// An `EventId` as a request cancels that event.
#[doc(hidden)]
impl RequestBody for EventId {
    fn undeclared() -> String {
        NO_EVENTS.to_owned()
    }
}
