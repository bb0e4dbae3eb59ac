//! Births, deaths and other changes that wait in buffers, and how they reach the tables.

mod buffer;
mod effects;
mod numbering;
mod optional;
mod population;
mod ranks;
mod raw_changes;
mod requests;
mod settle;

pub use self::buffer::Batch;
pub(crate) use self::buffer::{BATCHES_PER_TASK, BufferSource, Pending};
pub use self::effects::Aftermath;
pub(crate) use self::numbering::NewIds;
pub(crate) use self::optional::{Change, Optional};
pub(crate) use self::population::{Books, Population, scene_conflict, undeclared_kind};
pub(crate) use self::raw_changes::{Marks, dropping_components};
pub use self::requests::{Request, Requested, put_in_order};
pub(crate) use self::settle::Settler;
