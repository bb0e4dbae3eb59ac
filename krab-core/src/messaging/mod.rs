//! What agents request in one phase and get in a later one: mail, events and log rows.

mod events;
mod log;
mod mail;

pub use self::events::{Agenda, Event, EventId, When};
pub(crate) use self::events::{Due, next_due};
pub use self::log::Log;
pub(crate) use self::log::last_rows;
pub use self::mail::Mail;
