//! The scheduled events as tables: one for each type of event, and one without rows for the queue's
//! counter.

use std::any::Any;
use std::cmp::Reverse;
use std::marker::PhantomData;

use bevy_ecs::world::World;
use serde::{Deserialize, Serialize};

use super::EventId;
use super::queue::{HeapEntry, Queue, Repeat, ScheduledEvent};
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
        let hash_entry = |entry: &HeapEntry| {
            let ScheduledEvent { handler, agent, repeat, event } = self.waiting.get(&entry.id())?;
            let repeat = repeat.as_ref().map(|repeat| (repeat.first, repeat.interval, repeat.done));
            let mut hasher = Hasher::new(entry.sequence.0);
            hasher.add(&(entry.time.0, entry.priority, entry.id, agent, repeat));
            hasher.add(&self.handlers[*handler].1);
            (**event).add_to(&mut hasher);
            Some(hasher.finish())
        };
        self.heap.iter().filter_map(hash_entry).fold(self.next_sequence, u64::wrapping_add)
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
        let events = world.resource::<Queue>().waiting_for(self.handler);
        pack_rows(sink, events.into_iter(), |events| {
            let values = events.iter().map(|(_, waiting)| {
                (&*waiting.event as &dyn Any).downcast_ref::<E>().expect("they are filed by type")
            });
            vec![pack(events.iter().map(|(entry, waiting)| slot(entry, waiting))), pack(values)]
        });
    }

    fn load(&self, world: &mut World, _: &Attributes, blocks: &mut Blocks<'_>) {
        let mut queue = world.resource_mut::<Queue>();
        for block in blocks {
            for (slot, event) in block.unpack::<Slot>(0).zip(block.unpack::<E>(1)) {
                let (agent, repeat) = (slot.agent, slot.repeat.map(Box::new));
                let waiting =
                    ScheduledEvent { handler: self.handler, agent, repeat, event: Box::new(event) };
                queue.restore(&slot, waiting);
            }
        }
    }
}

fn slot(entry: &HeapEntry, waiting: &ScheduledEvent) -> Slot {
    Slot {
        time: f64::from_bits(entry.time.0),
        priority: entry.priority,
        sequence: entry.sequence.0,
        id: entry.id(),
        agent: waiting.agent,
        repeat: waiting.repeat.as_deref().copied(),
    }
}

impl Queue {
    /// The scheduled events of one handler, in the order they were scheduled.
    fn waiting_for(&self, handler: usize) -> Vec<(&HeapEntry, &ScheduledEvent)> {
        let all =
            self.heap.iter().filter_map(|entry| Some((entry, self.waiting.get(&entry.id())?)));
        let mut ours: Vec<_> = all.filter(|(_, waiting)| waiting.handler == handler).collect();
        ours.sort_unstable_by_key(|(entry, _)| entry.sequence.0);
        ours
    }

    fn restore(&mut self, slot: &Slot, waiting: ScheduledEvent) {
        let &Slot { time, priority, sequence, id, repeat, .. } = slot;
        let is_consistent = |Repeat { first, interval, done }| {
            interval > 0.0 && done < 1 << 62 && first + done as f64 * interval == time
        };
        if !(time >= self.context.time() && repeat.is_none_or(is_consistent)) {
            damaged("an event is due at an impossible time");
        }
        self.make_room();
        let (time, sequence) = (Reverse(time.to_bits()), Reverse(sequence));
        self.heap.push(HeapEntry { time, priority, sequence, id: (id.0, id.1) });
        if self.waiting.insert(id, waiting).is_some() {
            damaged("two events have one id");
        }
    }
}
