//! Mail, events, logs and counters: data that agents send in one phase, and that is delivered after
//! the phase ends.

mod counter;
mod counter_keys;
mod events;
mod log;
mod mail;

pub use self::counter::Counter;
pub(crate) use self::counter::Counts;
pub use self::events::{Agenda, AgendaView, Event, EventId, EventRng, When};
pub(crate) use self::events::{
    DueEvent, EventAdapter, EventRequest, EventStreams, Queue, next_due, schedule_requested,
};
pub use self::log::{Log, LogView};
pub(crate) use self::log::{LogAdapter, LogEntry, LogRows, last_rows};
pub use self::mail::{Inbox, Mail};
pub(crate) use self::mail::{Mailbox, SendRequest};
