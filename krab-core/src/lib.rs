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

mod aftermath;
mod agents;
mod builder;
mod check;
mod context;
mod data;
mod error;
mod events;
mod exact_sum;
#[doc(hidden)]
pub mod extend;
mod latency;
mod log;
mod mail;
mod memory;
mod metric;
mod model;
mod model_rng;
mod number;
mod pages;
mod parallel;
mod params;
mod pool;
mod radix;
mod random;
mod requests;
mod rule;
mod scene;
mod schedule;
mod seal;
mod settle;
mod simulation;
mod split;
mod state;
mod store;
mod sum;

pub use krab_macros::{Choice, Component, Constant, Data, Kind, Parameters, Resource};

pub use self::agents::census::Census;
pub use self::agents::fetch::{Carried, Fetch};
pub use self::agents::id::{AgentId, Lookup, Member};
pub use self::agents::kind::{Is, Kind};
pub use self::agents::kinds::Kinds;
pub use self::agents::me::Me;
pub use self::agents::param::Agents;
pub use self::agents::past::Past;
pub use self::agents::spawner::{Newcomer, Spawner};
pub use self::builder::Builder;
pub use self::check::Check;
pub use self::context::{Clock, Size};
pub use self::data::{Component, Data, StateHash};
pub use self::error::{Error, ErrorKind};
pub use self::events::{Agenda, Event, EventId, When};
pub use self::log::Log;
pub use self::mail::Mail;
pub use self::metric::Metric;
pub use self::model::{Model, Settings, VectorWidth};
pub use self::model_rng::ModelRng;
pub use self::number::Number;
pub use self::params::{NoParams, Parameters};
pub use self::random::Stream;
pub use self::rule::{Outcome, Rule};
pub use self::scene::Scene;
pub use self::schedule::PhaseOptions;
pub use self::simulation::Simulation;
pub use self::sum::{Amount, Summable};

/// What the derives' code refers to.
#[doc(hidden)]
pub mod __derive {
    pub use {bevy_ecs, serde};

    pub use crate::data::{Fallback, NoFallback, storable};
    pub use crate::params::{Param, ParamShape, ParamType, ParamValue, limit};
}
