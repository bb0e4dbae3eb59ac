//! How a model declares its mail, its logs and its events.

use std::marker::PhantomData;

use super::Builder;
use crate::base::{Data, declared_twice};
use crate::lifecycle::Population;
use crate::messaging::{
    Event, EventAdapter, EventId, EventRequest, EventStreams, LogAdapter, LogEntry, LogRows,
    Mailbox, Queue, SendRequest, schedule_requested,
};
use crate::schedule::{Outcome, Rule, boxed, boxed_with_input};

impl Builder {
    /// Declares a type of message, which agents [`send`](crate::Me::send) and read from [`Mail`](crate::Mail).
    pub fn mail<M: Data + Clone>(&mut self, name: &str) -> &mut Self {
        self.tracks_deaths = true;
        self.state(name, Mailbox::<M>::new(self.context.clone()));
        self.request_handler::<SendRequest<M>, M>(boxed(Mailbox::<M>::handle_requests))
    }

    /// Declares a log: a table with a column for each field of `T`. See [`Log`](crate::Log).
    pub fn log<T: Data>(&mut self, name: &str) -> &mut Self {
        self.check_table_name(name);
        self.registry.add_table(name, Box::new(LogAdapter::<T>(PhantomData)));
        self.request_handler::<LogEntry<T>, T>(boxed(LogRows::<T>::handle_requests));
        self.insert(LogRows::<T>::new(self.context.clone()))
    }

    /// Declares a type of event, and the function that handles each: its first parameter is an
    /// [`Event`], and the others are those of a phase. The name has the same uses as the name of a
    /// phase.
    ///
    /// Step n first handles the events of the times above n − 1 and up to n, and then runs its phases.
    pub fn event<E: Data + Clone, M>(
        &mut self,
        name: &str,
        handler: impl Rule<M, Event<E>, Output: Outcome>,
    ) -> &mut Self {
        if !self.event_queue().declare::<E>(name) {
            declared_twice::<E>();
        }
        let system = boxed_with_input(handler.system(), Queue::take_due::<E>, Outcome::raise_error);
        let plan = self.plan(name, system);
        let adapter = EventAdapter::<E> { handler: self.handlers.len(), marker: PhantomData };
        self.registry.add_table(name, Box::new(adapter));
        self.handlers.push(plan);
        self
    }

    /// The queue, which is declared along with the first type of event.
    fn event_queue(&mut self) -> &mut Queue {
        if self.handlers.is_empty() {
            self.unnamed_state("events to come", Queue::new(self.context.clone()));
            self.insert(EventStreams::default());
            Population::of_mut(&mut self.world).requests.declare::<EventId, EventId>();
            self.request_handler::<EventRequest, EventRequest>(boxed(schedule_requested));
        }
        self.world.resource_mut::<Queue>().into_inner()
    }
}
