//! The queue of scheduled events, in order of time.

use std::any::{Any, TypeId};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use bevy_ecs::system::ResMut;
use bevy_ecs::world::World;

use super::when::When;
use super::{Event, EventId};
use crate::base::{Data, Error, FixedMap, Reservation, fail, short_name};
use crate::context::Context;
use crate::encoding::Hasher;
use crate::lifecycle::{PhaseEffects, sort_requests};
use crate::storage::AgentId;

/// The limit on events that are scheduled and handled without time moving on: `MAX_CHAIN`, plus
/// `CHAIN_PER_AGENT` for each agent. It stops an endless chain of events without delay.
const MAX_CHAIN: usize = 1_000_000;
const CHAIN_PER_AGENT: usize = 100;

/// The memory of one event: entries in the binary heap and the hash map, both of which grow by
/// doubling, and a small boxed value.
const BYTES_PER_EVENT: usize =
    2 * size_of::<HeapEntry>() + 2 * size_of::<(EventId, ScheduledEvent)>() + 32;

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

/// An event's sort key in the heap. The greatest entry is handled first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HeapEntry {
    /// The bits of the time. For floats from +0 up, the bits sort as the floats do.
    pub(super) time: Reverse<u64>,
    pub(super) priority: i32,
    pub(super) sequence: Reverse<u64>,
    pub(super) id: (u64, u64),
}

/// An event in the queue, apart from its sort key.
pub(super) struct ScheduledEvent {
    pub(super) handler: usize,
    pub(super) agent: Option<AgentId>,
    pub(super) repeat: Option<Box<Repeat>>,
    pub(super) event: Box<dyn AnyEvent>,
}

/// The state of a repeating event. Each time is computed from the first, so that rounding errors do
/// not add up.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct Repeat {
    pub(super) first: f64,
    pub(super) interval: f64,
    pub(super) done: u64,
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
    /// The type and name of each handler.
    pub(super) handlers: Vec<(TypeId, String)>,
    /// The order of the events. Entries of cancelled events stay until they make up half of the
    /// heap.
    pub(super) heap: BinaryHeap<HeapEntry>,
    pub(super) waiting: FixedMap<EventId, ScheduledEvent>,
    pub(super) next_sequence: u64,
    /// Ids that were cancelled in this phase but not found. They are tried again when the phase
    /// ends, as a pass of this phase may have scheduled them.
    unmatched_cancellations: Vec<EventId>,
    due: Option<Event<Box<dyn AnyEvent>>>,
    same_time: SameTimeChain,
    reservation: Reservation,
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
            heap: BinaryHeap::new(),
            waiting: FixedMap::default(),
            next_sequence: 0,
            unmatched_cancellations: Vec::new(),
            due: None,
            same_time: SameTimeChain::default(),
            reservation: Reservation::default(),
        }
    }

    /// Adds a handler, and says whether the type is new.
    pub(crate) fn declare<E: 'static>(&mut self, name: &str) -> bool {
        let is_new = self.handlers.iter().all(|&(known, _)| known != TypeId::of::<E>());
        self.handlers.push((TypeId::of::<E>(), name.to_owned()));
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
        let Some(handler) = self.handlers.iter().position(|&(known, _)| known == type_id) else {
            let name = (*event).type_name();
            fail(Error::model(format!(
                "a `{name}` is scheduled, and nothing handles it; declare \
                 `sim.event(\"name\", handler)`, where the handler first takes an `Event<{name}>`"
            )));
        };
        let first = when.first_time(self.context.time(), &self.handlers[handler].1);
        let repeat = when.interval.map(|interval| Box::new(Repeat { first, interval, done: 0 }));
        self.make_room();
        self.push(id, first, when.priority, ScheduledEvent { handler, agent, repeat, event });
    }

    pub(super) fn make_room(&mut self) {
        let count = self.heap.len() + 1;
        self.reservation.cover(self.context.memory(), count, BYTES_PER_EVENT, "events to come");
    }

    fn push(&mut self, id: EventId, time: f64, priority: i32, waiting: ScheduledEvent) {
        let (time, sequence) = (Reverse(time.to_bits()), Reverse(self.next_sequence));
        self.next_sequence += 1;
        self.heap.push(HeapEntry { time, priority, sequence, id: (id.0, id.1) });
        self.waiting.insert(id, waiting);
    }

    pub(crate) fn cancel(&mut self, id: EventId) {
        if self.waiting.remove(&id).is_none() {
            self.unmatched_cancellations.push(id);
        } else if self.heap.len() > 2 * self.waiting.len() + 64 {
            self.heap.retain(|entry| self.waiting.contains_key(&entry.id()));
        }
    }

    /// The input of a handler: the event that [`next_due`] has found.
    pub(crate) fn take_due<E: 'static>(world: &mut World) -> Event<E> {
        let due = world.resource_mut::<Self>().due.take();
        let Event { id, agent, value } = due.expect("a handler runs when one is due");
        let value = (value as Box<dyn Any>).downcast().expect("handlers are filed by type");
        Event { id, agent, value: *value }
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
            let (name, count) = (&self.handlers[handler].1, same_time.max_length);
            fail(Error::model(format!(
                "time stands still at {time}: over {count} events, the last a `{name}`, have \
                 scheduled each other without delay; give one of them a delay, or end the chain"
            )));
        }
    }
}

impl HeapEntry {
    pub(super) fn id(&self) -> EventId {
        EventId(self.id.0, self.id.1)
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
    phase.requests::<EventId, _>(|all| {
        queue.unmatched_cancellations.extend(all.drain(..).map(|one| one.body))
    });
    let mut cancelled = std::mem::take(&mut queue.unmatched_cancellations);
    cancelled.drain(..).for_each(|id| queue.cancel(id));
    queue.unmatched_cancellations = cancelled;
}

/// Moves time on to the next event of this step, if there is one, and readies it for its handler.
pub(crate) fn next_due(mut queue: ResMut<Queue>, phase: PhaseEffects) -> Option<DueEvent> {
    let end = (queue.context.step() as f64).to_bits();
    while queue.heap.peek()?.time.0 <= end {
        let entry = queue.heap.pop()?;
        let waiting = queue.waiting.remove(&entry.id());
        let is_for_living_agent =
            |one: &ScheduledEvent| one.agent.is_none_or(|agent| phase.is_alive(agent));
        let Some(ScheduledEvent { handler, agent, repeat, event }) =
            waiting.filter(is_for_living_agent)
        else {
            continue;
        };
        let (id, time, sequence) = (entry.id(), f64::from_bits(entry.time.0), entry.sequence.0);
        queue.context.set_time(time);
        queue.check_same_time_chain(time, sequence, handler, || phase.population.all_living());
        if let Some(mut repeat) = repeat {
            repeat.done += 1;
            let next = repeat.first + repeat.done as f64 * repeat.interval;
            let again = ScheduledEvent {
                handler,
                agent,
                repeat: Some(repeat),
                event: (*event).duplicate(),
            };
            queue.push(id, next, entry.priority, again);
        }
        queue.due = Some(Event { id, agent, value: event });
        return Some(DueEvent { handler, sequence });
    }
    None
}
