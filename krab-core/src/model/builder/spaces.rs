//! What a space declares on the builder. These are free functions, because methods of [`Builder`]
//! would be visible to models.

use std::any::Any;
use std::sync::Arc;

use bevy_ecs::resource::Resource;
use bevy_ecs::system::IntoSystem;
use bevy_ecs::world::World;

use super::Builder;
use crate::access::{IncrementalIndex, IndexSlot};
use crate::context::{Bands, Context};
use crate::lifecycle::{Population, RequestBody};
use crate::model::attachments::attachment_in;
use crate::schedule::boxed;
use crate::snapshot::State;
use crate::storage::{Component, Kinds};

/// The context of the simulation that is being built.
pub fn context(builder: &Builder) -> Arc<Context> {
    builder.context.clone()
}

/// A resource or a constant that has been declared.
pub fn declared<R: Resource>(builder: &Builder) -> Option<&R> {
    builder.world.get_resource()
}

/// The `T` that was attached to the model.
pub fn attachment<T: Any + Send + Sync>(builder: &Builder) -> Option<Arc<T>> {
    attachment_in(&builder.world)
}

/// Declares a resource that is state. It is then hashed, saved in checkpoints and written as a table.
pub fn declare_state(builder: &mut Builder, name: &str, value: impl State) {
    builder.state(name, value);
}

/// Declares an *index*: a resource that is derived from the agents of the kinds `Ks`, and so is
/// never saved. `what` names it in profiles.
///
/// Before anything reads the index, `rebuild` runs if rows have moved or if a phase may have written
/// what `rebuild` reads. Otherwise `drop_the_dead` runs if agents have died.
pub fn declare_index<Ks: Kinds, R: Resource, A, B>(
    builder: &mut Builder,
    what: &str,
    empty: R,
    bytes_per_agent: usize,
    rebuild: impl IntoSystem<(), (), A>,
    drop_the_dead: impl IntoSystem<(), (), B>,
) {
    let kinds = Population::of(&builder.world).store.indices_of::<Ks>();
    let resource = builder.world.register_component::<R>();
    builder.index(what, kinds, bytes_per_agent, resource, [boxed(rebuild), boxed(drop_the_dead)]);
    builder.insert(empty);
}

/// Lets scenes read an index that starts as `empty`. Declaring one type again does nothing.
pub fn declare_incremental_index(builder: &mut Builder, empty: impl IncrementalIndex) {
    IndexSlot::new(empty, &mut builder.world).declare(&mut builder.world);
}

/// Lets agents request `T`. After every phase, `handler` must take those requests from its
/// [`PhaseEffects`](crate::lifecycle::PhaseEffects), which also list the phase's deaths. Any other
/// work that is left for `handler` needs a call of [`Context::note_pending_work`].
///
/// `Declared` is the type that the model wrote, which errors name.
pub fn declare_request_handler<T: RequestBody, Declared, M>(
    builder: &mut Builder,
    handler: impl IntoSystem<(), (), M>,
) {
    builder.tracks_deaths = true;
    builder.request_handler::<T, Declared>(boxed(handler));
}

/// Has the rows of the kinds `Ks` sorted by their position `C` now and then, so that neighbours lie
/// together in memory. `key` orders the positions, and must spread them over all of `u32`.
pub fn declare_row_order<Ks: Kinds, C: Component>(
    builder: &mut Builder,
    key: impl Fn(&C) -> u32 + Clone + Send + Sync + 'static,
) {
    for kind in Population::of(&builder.world).store.indices_of::<Ks>() {
        builder.reorderer.add_sort_key(kind, key.clone());
    }
}

/// Declares that an agent with a `C` belongs to the rank whose band has its `line`. `halo` says how
/// many lines a rank must see beyond its band. Both get the number of lines in the world.
pub fn declare_partition<C: Component>(
    builder: &mut Builder,
    line: impl Fn(&C, u32) -> u32 + Send + Sync + 'static,
    halo: impl Fn(u32) -> u32 + Send + Sync + 'static,
) {
    builder.split_plan.add_position(&mut builder.world, line, halo);
}

/// Declares that `R` holds `width` cells for each line of this rank's band. After the bands have
/// moved, `fit` gets the earlier bands and must hand cells over.
pub fn declare_partitioned_resource<R: Resource>(
    builder: &mut Builder,
    width: u32,
    fit: fn(&mut World, &Bands),
) {
    builder.split_plan.add_layer(builder.world.register_component::<R>(), width, fit);
}
