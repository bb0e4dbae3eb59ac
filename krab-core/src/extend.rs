//! What the framework's other crates build on. Models have no use for it, `krab-sim` does
//! not export it, and it may change in any version.

use std::any::Any;
use std::sync::Arc;

use bevy_ecs::resource::Resource;
use bevy_ecs::system::IntoSystem;
use bevy_ecs::world::World;

pub use crate::access::rows;
pub use crate::access::{Follower, declare_follower, follower};
pub use crate::access::{Joined, RowNumbering};
pub use crate::access::{Visitor, pass};
pub use crate::access::{member_of, request, row_of};
pub use crate::base::Seal;
pub use crate::base::{CHUNK, Padded, each_task, first_of, lock, reduce_pieces, reduce_tasks};
use crate::base::{Component, Error, Stream};
pub use crate::base::{DIGIT_BITS, Keyed, Sorter, bits_for};
pub use crate::base::{Extreme, Mean};
pub use crate::base::{FixedMap, Hasher};
pub use crate::base::{Key, Streams, below};
pub use crate::base::{LOOKAHEAD, in_stages, prefetch};
pub use crate::base::{MAX_THREADS, Pool};
pub use crate::base::{Memory, Reservation, free_memory};
pub use crate::base::{catch, fail, short_name, suggest};
pub use crate::base::{make_room, prepare};
pub use crate::base::{sum_over_ranks, sum_tasks};
pub use crate::context::Context;
pub use crate::context::{Bands, Split, unsplittable};
pub use crate::distributed::{Link, Team, Topic, diverged};
pub use crate::encoding::{
    BLOCK_ROWS, Block, Blocks, DEEPEST, Field, Packed, Shape, Sink, Token, pack, pack_rows,
    unpack_one,
};
pub use crate::lifecycle::Aftermath;
pub use crate::lifecycle::Batch;
use crate::lifecycle::Population;
pub use crate::lifecycle::{Request, Requested, put_in_order};
pub use crate::model::MAX_DIM;
pub use crate::model::follow;
use crate::model::{Builder, Model, Parameters};
pub use crate::model::{Draft, Origin, Progress};
pub use crate::model::{Glance, glance};
pub use crate::model::{Param, ParamShape, ParamValue, split_list};
pub use crate::model::{metric_columns, pieces, progress, save, warn};
pub use crate::snapshot::{Facts, Part, Piece, Purpose, Role, State, damaged};
use crate::storage::Kinds;
pub use crate::storage::MAX_AGENTS;
pub use crate::storage::Rows;
pub use crate::storage::set_bits;
pub use crate::storage::{FILLER, FOREIGN_ROW, kind_of_member, member_from_parts, row_of_member};

/// What all parts of the simulation being built share.
pub fn context(builder: &Builder) -> Arc<Context> {
    builder.context.clone()
}

/// A resource that has been declared.
pub fn declared<R: Resource>(builder: &Builder) -> Option<&R> {
    builder.world.get_resource()
}

/// Declares a resource that is state.
pub fn declare_state(builder: &mut Builder, name: &str, value: impl State) {
    builder.state(name, value);
}

/// Declares `model` without setting it up, and lets `look` see its pieces and its resources.
pub fn outline<P: Parameters, T: Send>(
    model: &Model<P>,
    look: impl FnOnce(Vec<Piece>, &World) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    model.declare(|builder, _| {
        catch(|| look(builder.resources.pieces(&builder.world), &builder.world))
    })
}

/// The name of each of the metrics of `model`, and whether its values are whole numbers.
pub fn declared_metrics<P: Parameters>(model: &Model<P>) -> Result<Vec<(String, bool)>, Error> {
    model.declare(|builder, _| {
        Ok(builder.metrics.into_iter().map(|(name, is_whole, _)| (name, is_whole)).collect())
    })
}

/// Makes `model` run on the pool that it is built and stepped from.
pub fn in_callers_pool<P>(mut model: Model<P>) -> Model<P> {
    model.settings.threads = None;
    model
}

/// Random numbers outside of any run: those of the `nth` that draws for a `purpose`.
pub fn stream(seed: u64, purpose: &str, nth: u64) -> Stream {
    Key::new(seed).then_name(purpose).stream(nth)
}

/// What `model` starts from, if not its set-up alone.
pub fn origin<P>(model: &Model<P>) -> Option<&dyn Origin> {
    model.origin.as_deref()
}

/// Gives `model` something that only another crate understands, in place of any such.
pub fn attach<P>(mut model: Model<P>, attachment: impl Any + Send + Sync) -> Model<P> {
    model.attachment = Some(Arc::new(attachment));
    model
}

/// That, if it is a `T`.
pub fn attached<T: Any + Send + Sync, P>(model: &Model<P>) -> Option<Arc<T>> {
    model.attachment.clone()?.downcast().ok()
}

/// Makes `model` start from `origin`.
pub fn with_origin<P>(mut model: Model<P>, origin: impl Origin) -> Model<P> {
    model.origin = Some(Arc::new(origin));
    model
}

/// Splits the world of `model` over the ranks of `team`. Each builds it, and all but rank 0 then [`follow`].
pub fn split_over<P>(mut model: Model<P>, team: Arc<Team>) -> Model<P> {
    model.team = (team.ranks() > 1).then_some(team);
    model
}

/// Declares that agents with a `C` belong to the rank that holds its `line`, of so many lines, and
/// how many of those lines they see beyond a band.
pub fn declare_lines<C: Component>(
    builder: &mut Builder,
    line: impl Fn(&C, u32) -> u32 + Send + Sync + 'static,
    halo: impl Fn(u32) -> u32 + Send + Sync + 'static,
) {
    builder.plan.locate_by(&mut builder.world, line);
    builder.plan.halos.push(Box::new(halo));
}

/// Declares that `R` holds `width` cells for each line, and must `fit` itself to the bands, given the earlier ones.
pub fn declare_banded<R: Resource>(builder: &mut Builder, width: u32, fit: fn(&mut World, &Bands)) {
    builder.plan.layers.push((builder.world.register_component::<R>(), width, fit));
}

/// Declares a resource that follows from the agents of the kinds `Ks`, named `what` in profiles.
///
/// Before anything reads it, `rebuild` runs if rows have moved or a phase may have written what
/// `rebuild` reads; else `drop_the_dead` runs if agents have died.
pub fn declare_index<Ks: Kinds, R: Resource, A, B>(
    builder: &mut Builder,
    what: &str,
    empty: R,
    bytes_per_agent: usize,
    rebuild: impl IntoSystem<(), (), A>,
    drop_the_dead: impl IntoSystem<(), (), B>,
) {
    builder.index::<Ks, R, A, B>(what, empty, bytes_per_agent, rebuild, drop_the_dead);
}

/// Lets agents ask for `T`, which the model knows as `Declared`. After every phase, `clerk` must
/// take those requests from its [`Aftermath`], and is told who has died.
pub fn declare_clerk<T: Requested, Declared, M>(
    builder: &mut Builder,
    clerk: impl IntoSystem<(), (), M>,
) {
    builder.mourn().clerk::<T, Declared, M>(clerk);
}

/// Declares `C` the position of the kinds `Ks`. `key` orders places, and spreads them over all of `u32`.
pub fn declare_position<Ks: Kinds, C: Component>(
    builder: &mut Builder,
    key: impl Fn(&C) -> u32 + Clone + Send + Sync + 'static,
) {
    for kind in Population::of(&builder.world).kinds::<Ks>() {
        builder.reorderer.place(kind, key.clone());
    }
}
