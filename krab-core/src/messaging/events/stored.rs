//! The scheduled events as tables: one for each type of event, and one without rows for the queue's
//! counter.

use std::any::Any;
use std::marker::PhantomData;

use bevy_ecs::world::World;
use serde::{Deserialize, Serialize};

use super::EventId;
use super::calendar::ScheduledEvent;
use super::queue::{AnyEvent, Queue};
use super::repeat::Repeat;
use crate::base::Data;
use crate::encoding::{Blocks, Hasher, Part, PartKind, Sink, damaged, pack, pack_rows};
use crate::snapshot::{Attributes, Role, State, StateTable, TableAdapter, attributes};
use crate::storage::AgentId;

const NEXT_SEQUENCE: &str = "next_sequence";

impl State for Queue {
    const ROLE: Role = Role::Event;

    fn parts() -> Vec<Part> {
        Vec::new()
    }

    fn attributes(&self) -> Attributes {
        attributes(&[(NEXT_SEQUENCE, self.next_sequence)])
    }

    fn hash(&self) -> u64 {
        let hash_event = |waiting: &ScheduledEvent| {
            let ScheduledEvent { time, priority, sequence, id, handler, agent, repeat, event } =
                waiting;
            let repeat = repeat.as_ref().map(|repeat| (repeat.first, repeat.interval, repeat.done));
            let mut hasher = Hasher::new(*sequence);
            hasher.add(&(time.to_bits(), priority, (id.0, id.1), agent, repeat));
            hasher.add(&self.handlers[*handler as usize].name);
            (**event).add_to(&mut hasher);
            hasher.finish()
        };
        self.waiting().map(hash_event).fold(self.next_sequence, u64::wrapping_add)
    }

    fn save(&self, _: &mut Sink<'_>) {}

    fn load(&mut self, attributes: &Attributes, _: &mut Blocks<'_>) {
        let saved = attributes.get(NEXT_SEQUENCE).filter(|&&sequence| sequence < 1 << 62);
        self.next_sequence = *saved.unwrap_or_else(|| damaged("its events are not counted"));
    }
}

/// An event's saved fields, apart from its value.
#[derive(Serialize, Deserialize)]
struct Slot {
    time: f64,
    priority: i32,
    sequence: u64,
    id: EventId,
    agent: Option<AgentId>,
    repeat: Option<Repeat>,
}

pub(crate) struct EventAdapter<E> {
    pub(crate) handler: usize,
    pub(crate) marker: PhantomData<E>,
}

impl<E: Data + Clone> TableAdapter for EventAdapter<E> {
    fn describe(&self, _: &World) -> StateTable {
        let parts = vec![Part::named::<Slot>("slot", PartKind::Bookkeeping), Part::value::<E>()];
        StateTable::new(Role::Event, parts)
    }

    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        let all = world.resource::<Queue>().waiting();
        let mut events: Vec<_> =
            all.filter(|event| event.handler as usize == self.handler).collect();
        events.sort_unstable_by_key(|event| event.sequence);
        pack_rows(sink, events.into_iter(), |events| {
            let values = events.iter().map(|waiting| {
                (&*waiting.event as &dyn Any).downcast_ref::<E>().expect("they are filed by type")
            });
            vec![pack(events.iter().map(|waiting| slot(waiting))), pack(values)]
        });
    }

    fn load(&self, world: &mut World, _: &Attributes, blocks: &mut Blocks<'_>) {
        let mut queue = world.resource_mut::<Queue>();
        for block in blocks {
            for (slot, event) in block.unpack::<Slot>(0).zip(block.unpack::<E>(1)) {
                queue.restore(slot, self.handler, Box::new(event));
            }
        }
        queue.require_distinct_ids();
    }
}

fn slot(event: &ScheduledEvent) -> Slot {
    let &ScheduledEvent { time, priority, sequence, id, agent, .. } = event;
    Slot { time, priority, sequence, id, agent, repeat: event.repeat.as_deref().copied() }
}

impl Queue {
    fn restore(&mut self, slot: Slot, handler: usize, event: Box<dyn AnyEvent>) {
        let Slot { time, priority, sequence, id, agent, repeat } = slot;
        let repeat = repeat.map(|saved| Repeat::new(saved.first, saved.interval, saved.done));
        let is_consistent = |repeat: Repeat| {
            repeat.interval > 0.0
                && repeat.done < 1 << 62
                && [repeat.time(), repeat.time_in_floats()].contains(&time)
        };
        if !(time >= self.context.time() && repeat.is_none_or(is_consistent)) {
            damaged("an event is due at an impossible time");
        }
        let (handler, repeat) = (handler as u32, repeat.map(Box::new));
        self.push(ScheduledEvent { time, priority, sequence, id, handler, agent, repeat, event });
    }

    fn require_distinct_ids(&self) {
        let mut ids: Vec<_> = self.calendar.iter().map(|event| (event.id.0, event.id.1)).collect();
        ids.sort_unstable();
        if ids.array_windows().any(|[one, next]| one == next) {
            damaged("two events have one id");
        }
    }
}
