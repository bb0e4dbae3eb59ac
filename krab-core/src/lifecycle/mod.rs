//! Deferred changes to agents. Births, deaths and other requests wait in buffers while a phase
//! runs, and this layer applies them to the tables in a fixed order.

mod buffer;
mod effects;
mod newborns;
mod numbering;
mod optional;
mod pending;
mod population;
mod ranks;
mod raw_changes;
mod reorder;
mod requests;
mod settle;

pub(crate) use self::buffer::BufferSource;
pub use self::buffer::TaskBuffer;
pub use self::effects::PhaseEffects;
pub(crate) use self::optional::ComponentChange;
pub(crate) use self::population::{
    KindCounts, Population, PopulationResource, Turnover, scene_conflict,
};
pub(crate) use self::reorder::Reorderer;
pub(crate) use self::requests::RequestQueues;
pub use self::requests::{Request, RequestBody, sort_requests};
pub(crate) use self::settle::Settler;
