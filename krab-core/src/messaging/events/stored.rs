//! The events to come as rows: a piece for each type, and one without rows for the queue's counter.

use std::any::Any;
use std::cmp::Reverse;
use std::marker::PhantomData;

use bevy_ecs::world::World;
use serde::{Deserialize, Serialize};

use super::EventId;
use super::queue::{Queue, Repeat, Turn, Waiting};
use crate::base::{Data, Hasher};
use crate::encoding::{Blocks, Sink, pack, pack_rows};
use crate::snapshot::{Facts, Keeper, Part, Purpose, Role, State, damaged};
use crate::storage::AgentId;

const NEXT_SEQUENCE: &str = "next_sequence";

impl State for Queue {
    const ROLE: Role = Role::Event;

    fn parts() -> Vec<Part> {
        Vec::new()
    }

    fn facts(&self) -> Facts {
        [(NEXT_SEQUENCE.to_owned(), self.next_sequence)].into()
    }

    fn hash(&self) -> u64 {
        let hash_turn = |turn: &Turn| {
            let Waiting { handler, agent, repeat, event } = self.waiting.get(&turn.id())?;
            let repeat = repeat.as_ref().map(|repeat| (repeat.first, repeat.interval, repeat.done));
            let mut hasher = Hasher::new(turn.sequence.0);
            hasher.add(&(turn.time.0, turn.priority, turn.id, agent, repeat));
            hasher.add(&self.handlers[*handler].1);
            (**event).add_to(&mut hasher);
            Some(hasher.finish())
        };
        self.turns.iter().filter_map(hash_turn).fold(self.next_sequence, u64::wrapping_add)
    }

    fn save(&self, _: &mut Sink<'_>) {}

    fn load(&mut self, facts: &Facts, _: &mut Blocks<'_>) {
        let saved = facts.get(NEXT_SEQUENCE).filter(|&&sequence| sequence < 1 << 62);
        self.next_sequence = *saved.unwrap_or_else(|| damaged("its events are not counted"));
    }
}

/// All of an event but its value.
#[derive(Serialize, Deserialize)]
struct Slot {
    time: f64,
    priority: i32,
    sequence: u64,
    id: EventId,
    agent: Option<AgentId>,
    repeat: Option<Repeat>,
}

pub(crate) struct EventKeeper<E> {
    pub(crate) handler: usize,
    pub(crate) marker: PhantomData<E>,
}

impl<E: Data + Clone> Keeper for EventKeeper<E> {
    fn describe(&self, _: &World) -> (Role, Vec<Part>, Facts) {
        let parts = vec![Part::named::<Slot>("slot", Purpose::Bookkeeping), Part::value::<E>()];
        (Role::Event, parts, Facts::new())
    }

    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        let events = world.resource::<Queue>().waiting_for(self.handler);
        pack_rows(sink, events.into_iter(), |events| {
            let values = events.iter().map(|(_, waiting)| {
                (&*waiting.event as &dyn Any).downcast_ref::<E>().expect("they are filed by type")
            });
            vec![pack(events.iter().map(|(turn, waiting)| slot(turn, waiting))), pack(values)]
        });
    }

    fn load(&self, world: &mut World, _: &Facts, blocks: &mut Blocks<'_>) {
        let mut queue = world.resource_mut::<Queue>();
        for block in blocks {
            for (slot, event) in block.unpack::<Slot>(0).zip(block.unpack::<E>(1)) {
                let (agent, repeat) = (slot.agent, slot.repeat.map(Box::new));
                let waiting =
                    Waiting { handler: self.handler, agent, repeat, event: Box::new(event) };
                queue.restore(&slot, waiting);
            }
        }
    }
}

fn slot(turn: &Turn, waiting: &Waiting) -> Slot {
    Slot {
        time: f64::from_bits(turn.time.0),
        priority: turn.priority,
        sequence: turn.sequence.0,
        id: turn.id(),
        agent: waiting.agent,
        repeat: waiting.repeat.as_deref().copied(),
    }
}

impl Queue {
    /// In the order they were scheduled.
    fn waiting_for(&self, handler: usize) -> Vec<(&Turn, &Waiting)> {
        let all = self.turns.iter().filter_map(|turn| Some((turn, self.waiting.get(&turn.id())?)));
        let mut ours: Vec<_> = all.filter(|(_, waiting)| waiting.handler == handler).collect();
        ours.sort_unstable_by_key(|(turn, _)| turn.sequence.0);
        ours
    }

    fn restore(&mut self, slot: &Slot, waiting: Waiting) {
        let &Slot { time, priority, sequence, id, repeat, .. } = slot;
        let follows = |Repeat { first, interval, done }| {
            interval > 0.0 && done < 1 << 62 && first + done as f64 * interval == time
        };
        if !(time >= self.context.time() && repeat.is_none_or(follows)) {
            damaged("an event is due at an impossible time");
        }
        self.make_room();
        let (time, sequence) = (Reverse(time.to_bits()), Reverse(sequence));
        self.turns.push(Turn { time, priority, sequence, id: (id.0, id.1) });
        if self.waiting.insert(id, waiting).is_some() {
            damaged("two events have one id");
        }
    }
}
