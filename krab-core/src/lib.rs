//! The heart of the krab simulation framework: agents on `bevy_ecs`, the scheduler, parallel
//! passes, scenes, events, mail, random streams and spawn buffers.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab`.

// The derives name the framework `krab`.
extern crate self as krab;

/// Calls a macro for each length of tuple from 0 to 12, with a type name and an index per element.
macro_rules! for_each_tuple {
    ($each:ident) => {
        for_each_tuple!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($each:ident [$($done:tt)*]) => {
        $each!($($done)*);
    };
    ($each:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $each!($($done)*);
        for_each_tuple!($each [$($done)* $name $index] $($rest)*);
    };
}

mod access;
mod base;
mod context;
mod distributed;
mod encoding;
mod lifecycle;
mod messaging;
mod model;
pub mod plugin;
mod schedule;
mod snapshot;
mod storage;

pub use krab_macros::{Choice, Component, Constant, Data, Kind, Parameters, Resource};

pub use self::access::{Agents, Census, Me, Newcomer, Past, Scene, Spawner};
pub use self::base::{Amount, Data, Error, ErrorKind, Metric, Number, Stream, Summable};
pub use self::context::{Clock, ModelRng, Size};
pub use self::encoding::StateHash;
pub use self::messaging::{Agenda, Event, EventId, Log, Mail, When};
pub use self::model::{
    Builder, Check, Model, NoParams, Parameters, PhaseOptions, Settings, Simulation, VectorWidth,
};
pub use self::schedule::{Outcome, Rule};
pub use self::storage::{AgentId, Carried, Component, Fetch, Is, Kind, Kinds, Lookup, Member};

/// What the derives' code refers to.
#[doc(hidden)]
pub mod __derive {
    pub use bevy_ecs;
    pub use serde;

    pub use crate::base::storable;
    pub use crate::encoding::note_skipped_field;
    pub use crate::model::{Param, ParamShape, ParamType, ParamValue, limit};
    pub use crate::storage::{Fallback, NoFallback, Placement};
}
