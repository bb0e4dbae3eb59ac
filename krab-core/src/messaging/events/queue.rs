//! The queue of scheduled events, in order of time.

use std::any::{Any, TypeId};
use std::sync::Arc;

use bevy_ecs::system::ResMut;
use bevy_ecs::world::World;

use super::calendar::{Calendar, ScheduledEvent};
use super::repeat::Repeat;
use super::rng::EventStreams;
use super::when::When;
use super::{Event, EventId};
use crate::base::{Data, Error, FixedMap, Key, Reservation, fail, short_name};
use crate::context::Context;
use crate::encoding::Hasher;
use crate::lifecycle::{PhaseEffects, sort_requests};
use crate::storage::AgentId;

/// The limit on events that are scheduled and handled without time moving on: `MAX_CHAIN`, plus
/// `CHAIN_PER_AGENT` for each agent. It stops an endless chain of events without delay.
const MAX_CHAIN: usize = 1_000_000;
const CHAIN_PER_AGENT: usize = 100;

/// The memory of one event: its place in a bucket, which grows by doubling, and a small boxed value.
const BYTES_PER_EVENT: usize = 2 * size_of::<ScheduledEvent>() + 32;

pub(crate) trait AnyEvent: Any + Send + Sync {
    fn type_name(&self) -> String;
    fn duplicate(&self) -> Box<dyn AnyEvent>;
    fn add_to(&self, hasher: &mut Hasher);
}

impl<E: Data + Clone> AnyEvent for E {
    fn type_name(&self) -> String {
        short_name::<E>()
    }

    fn duplicate(&self) -> Box<dyn AnyEvent> {
        Box::new(self.clone())
    }

    fn add_to(&self, hasher: &mut Hasher) {
        hasher.add(self);
    }
}

/// An event that an agent has scheduled in a pass.
pub(crate) struct EventRequest {
    pub(crate) id: EventId,
    pub(crate) agent: AgentId,
    pub(crate) when: When,
    pub(crate) event: Box<dyn AnyEvent>,
}

/// The event that is about to be handled.
pub(crate) struct DueEvent {
    pub(crate) handler: usize,
    pub(crate) sequence: u64,
}

/// All scheduled events of a simulation.
#[derive(bevy_ecs::resource::Resource)]
pub(crate) struct Queue {
    pub(super) context: Arc<Context>,
    pub(super) handlers: Vec<Handler>,
    pub(super) calendar: Calendar,
    pub(super) next_sequence: u64,
    /// The ids of cancelled events, which stay in the calendar until they are due or are many. Some may be of
    /// events that are over. Each has the stamp of the phase that cancelled it.
    cancelled: FixedMap<EventId, u64>,
    due: Option<Event<Box<dyn AnyEvent>>>,
    same_time: SameTimeChain,
    reservation: Reservation,
    /// The warning about the first event for an id that no agent has had, until it is taken.
    pub(crate) warning: Option<String>,
    has_warned: bool,
}

/// A type of event, as it was declared.
pub(super) struct Handler {
    type_id: TypeId,
    pub(super) name: String,
    key: Key,
}

/// Counts the events that were both scheduled and handled at the current time. See [`MAX_CHAIN`].
#[derive(Default)]
struct SameTimeChain {
    step_and_time: (u64, f64),
    first_sequence: u64,
    length: usize,
    max_length: usize,
}

impl Queue {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            handlers: Vec::new(),
            calendar: Calendar::default(),
            next_sequence: 0,
            cancelled: FixedMap::default(),
            due: None,
            same_time: SameTimeChain::default(),
            reservation: Reservation::default(),
            warning: None,
            has_warned: false,
        }
    }

    /// Adds a handler, and says whether the type is new.
    pub(crate) fn declare<E: 'static>(&mut self, name: &str) -> bool {
        let (type_id, key) = (TypeId::of::<E>(), Key::new(0).then_name(name));
        let is_new = self.handlers.iter().all(|known| known.type_id != type_id);
        self.handlers.push(Handler { type_id, name: name.to_owned(), key });
        is_new
    }

    pub(crate) fn next_sequence(&self) -> u64 {
        self.next_sequence
    }

    pub(crate) fn add(
        &mut self,
        id: EventId,
        agent: Option<AgentId>,
        when: When,
        event: Box<dyn AnyEvent>,
    ) {
        let type_id = (&*event as &dyn Any).type_id();
        let Some(handler) = self.handlers.iter().position(|known| known.type_id == type_id) else {
            let name = (*event).type_name();
            fail(Error::model(format!(
                "a `{name}` is scheduled, and nothing handles it; declare \
                 `sim.event(\"name\", handler)`, where the handler first takes an `Event<{name}>`"
            )));
        };
        // An id from a file may come again in this run. Only a cancellation in its own phase is meant for it.
        if self.cancelled.get(&id).is_some_and(|&stamp| stamp != self.context.phase_stamp()) {
            self.cancelled.remove(&id);
        }
        let time = when.first_time(self.context.time(), &self.handlers[handler].name);
        let repeat = when.interval.map(|interval| Box::new(Repeat::new(time, interval, 0)));
        let (priority, sequence, handler) = (when.priority, self.take_sequence(), handler as u32);
        self.push(ScheduledEvent { time, priority, sequence, id, handler, agent, repeat, event });
    }

    fn take_sequence(&mut self) -> u64 {
        self.next_sequence += 1;
        self.next_sequence - 1
    }

    #[inline]
    pub(super) fn push(&mut self, event: ScheduledEvent) {
        let count = self.calendar.len() + 1;
        self.reservation.cover(self.context.memory(), count, BYTES_PER_EVENT, "events to come");
        self.calendar.push(event, self.context.step());
    }

    pub(crate) fn cancel(&mut self, id: EventId) {
        // An id from a file may be one that the agenda has yet to give out.
        if id.1 != u64::MAX || id.0 < self.next_sequence {
            self.cancelled.insert(id, self.context.phase_stamp());
        }
        if self.has_many_cancelled() {
            self.context.note_pending_work();
        }
    }

    fn has_many_cancelled(&self) -> bool {
        self.cancelled.len() > self.calendar.len() / 2 + 64
    }

    /// The events that have not been cancelled, in no fixed order.
    pub(super) fn waiting(&self) -> impl Iterator<Item = &ScheduledEvent> {
        self.calendar.iter().filter(|event| !self.cancelled.contains_key(&event.id))
    }

    /// The input of a handler: the event that [`next_due`] has found.
    pub(crate) fn take_due<E: 'static>(world: &mut World) -> Event<E> {
        let due = world.resource_mut::<Self>().due.take();
        let Event { id, agent, value } = due.expect("a handler runs when one is due");
        let value = (value as Box<dyn Any>).downcast().expect("handlers are filed by type");
        Event { id, agent, value: *value }
    }

    #[cold]
    fn warn_of_unborn(&mut self, agent: AgentId, handler: usize, time: f64) {
        let name = &self.handlers[handler].name;
        if !std::mem::replace(&mut self.has_warned, true) {
            self.warning = Some(format!(
                "the event `{name}` at time {time} is for agent {agent}, who has never existed, and is dropped; \
                 take ids from the agents"
            ));
        }
    }

    /// Counts an event towards the limit of [`MAX_CHAIN`], and fails if it is exceeded.
    fn check_same_time_chain(
        &mut self,
        time: f64,
        sequence: u64,
        handler: usize,
        living: impl Fn() -> usize,
    ) {
        let (same_time, step_and_time) = (&mut self.same_time, (self.context.step(), time));
        if same_time.step_and_time != step_and_time {
            let max_length = MAX_CHAIN + CHAIN_PER_AGENT * living();
            let first_sequence = self.next_sequence;
            *same_time = SameTimeChain { step_and_time, first_sequence, length: 0, max_length };
        }
        same_time.length += usize::from(sequence >= same_time.first_sequence);
        if same_time.length > same_time.max_length {
            let (name, count) = (&self.handlers[handler].name, same_time.max_length);
            fail(Error::model(format!(
                "time stands still at {time}: over {count} events, the last a `{name}`, have \
                 scheduled each other without delay; give one of them a delay, or end the chain"
            )));
        }
    }
}

/// The request handler: adds the events that the passes of a phase have scheduled, and removes
/// those they have cancelled.
pub(crate) fn schedule_requested(mut queue: ResMut<Queue>, phase: PhaseEffects) {
    phase.requests::<EventRequest, _>(|requests| {
        sort_requests(requests);
        for EventRequest { id, agent, when, event } in
            requests.drain(..).map(|request| request.body)
        {
            queue.add(id, Some(agent), when, event);
        }
    });
    phase.requests(|all| all.drain(..).for_each(|one| queue.cancel(one.body)));
    // Not before now, because an event can be cancelled in the phase whose pass schedules it.
    if queue.has_many_cancelled() {
        let cancelled = std::mem::take(&mut queue.cancelled);
        queue.calendar.retain(|event| !cancelled.contains_key(&event.id));
    }
}

/// Moves time on to the next event of this step, if there is one, and readies it for its handler.
pub(crate) fn next_due(
    queue: ResMut<Queue>,
    mut streams: ResMut<EventStreams>,
    phase: PhaseEffects,
) -> Option<DueEvent> {
    let queue = queue.into_inner();
    while let Some(next) = queue.calendar.pop(queue.context.step()) {
        let ScheduledEvent { time, sequence, id, agent, .. } = next;
        let is_cancelled = !queue.cancelled.is_empty() && queue.cancelled.remove(&id).is_some();
        if is_cancelled {
            continue;
        }
        if let Some(agent) = agent.filter(|&agent| !phase.is_alive(agent)) {
            if !phase.was_born(agent) {
                queue.warn_of_unborn(agent, next.handler as usize, time);
            }
            continue;
        }
        let handler = next.handler as usize;
        queue.context.set_time(time);
        queue.check_same_time_chain(time, sequence, handler, || phase.population.all_living());
        if let Some(mut repeat) = next.repeat {
            repeat.done += 1;
            let time = repeat.time();
            let (sequence, event) = (queue.take_sequence(), (*next.event).duplicate());
            queue.push(ScheduledEvent { time, sequence, repeat: Some(repeat), event, ..next });
        }
        queue.due = Some(Event { id, agent, value: next.event });
        streams.begin_event(queue.handlers[handler].key, agent);
        return Some(DueEvent { handler, sequence });
    }
    streams.end_step();
    None
}
