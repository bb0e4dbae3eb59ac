//! What the framework's other crates build spaces from. Models have no use for it, `krab-sim` does
//! not export it, and it may change in any version.

use std::sync::Arc;

use bevy_ecs::resource::Resource;
use bevy_ecs::system::IntoSystem;

pub use crate::agents::batch::Batch;
pub use crate::agents::dead::set_bits;
pub use crate::agents::id::member;
pub use crate::agents::me::row_of;
pub use crate::agents::param::rows;
pub use crate::agents::rows::Rows;
pub use crate::agents::visitor::{Visitor, pass};
pub use crate::context::Context;
pub use crate::data::Hasher;
pub use crate::error::{fail, short_name};
pub use crate::latency::{LOOKAHEAD, in_stages, prefetch};
pub use crate::memory::Memory;
pub use crate::pages::{make_room, prepare};
pub use crate::parallel::{CHUNK, Padded, each_task, first_of, lock, reduce_pieces, reduce_tasks};
pub use crate::radix::{DIGIT_BITS, Keyed, Sorter, bits_for};
pub use crate::random::Key;
pub use crate::sum::sum_tasks;
use crate::{Builder, Component, Kind};

/// What all parts of the simulation being built share.
pub fn context(builder: &Builder) -> Arc<Context> {
    builder.context.clone()
}

/// A resource that has been declared.
pub fn declared<R: Resource>(builder: &Builder) -> Option<&R> {
    builder.world.get_resource()
}

/// Declares a resource that is state and has its own way of being hashed.
pub fn declare_state<R: Resource>(
    builder: &mut Builder,
    name: &str,
    value: R,
    hash: fn(&R) -> u64,
) {
    builder.state(name, value, hash);
}

/// Declares a resource that follows from the agents of kind `K`, named `what` in profiles.
///
/// Before anything reads it, `rebuild` runs if rows have moved or a phase may have written what
/// `rebuild` reads; else `drop_the_dead` runs if agents have died.
pub fn declare_index<K: Kind, R: Resource, A, B>(
    builder: &mut Builder,
    what: &str,
    empty: R,
    bytes_per_agent: usize,
    rebuild: impl IntoSystem<(), (), A>,
    drop_the_dead: impl IntoSystem<(), (), B>,
) {
    builder.index::<K, R, A, B>(what, empty, bytes_per_agent, rebuild, drop_the_dead);
}

/// Declares `C` the position of kind `K`. `key` orders places, and spreads them over all of `u32`.
pub fn declare_position<K: Kind, C: Component>(
    builder: &mut Builder,
    key: impl Fn(&C) -> u32 + Send + Sync + 'static,
) {
    let kind = builder.kind::<K>();
    builder.reorderer.place(kind, key);
}
