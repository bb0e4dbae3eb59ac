//! How each declared piece of a model describes, gives and takes its rows.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::marker::PhantomData;

use bevy_ecs::component::{ComponentId, Mutable};
use bevy_ecs::resource::Resource;
use bevy_ecs::world::World;
use serde::de::DeserializeOwned;

use crate::base::{Data, Error, Hasher, fail, short_name};
use crate::context::Split;
use crate::encoding::{Block, Blocks, Shape, Sink, pack, unpack_one};
use crate::lifecycle::Population;

/// A kind, a layer, a network or the like, seen as rows.
#[derive(Clone)]
pub struct Piece {
    /// What the model calls it.
    pub name: String,
    /// What it is.
    pub role: Role,
    /// What each row holds.
    pub parts: Vec<Part>,
    /// What else there is to it.
    pub facts: Facts,
}

/// Numbers by name, such as a layer's `width`.
pub type Facts = BTreeMap<String, u64>;

/// What a [`Piece`] is. Checkpoints hold these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is what the builder's method of that name declares")]
pub enum Role {
    Agents,
    Resource,
    Layer,
    SparseLayer,
    Network,
    Hypergraph,
    Mail,
    Event,
    /// The one role that is not state.
    Log,
}

/// One value in each row of a [`Piece`].
#[derive(Clone)]
pub struct Part {
    /// Its name or, for the model's own values, that of their type.
    pub name: String,
    /// Whose it is.
    pub purpose: Purpose,
    /// The type of its values.
    pub type_id: TypeId,
    /// Their form.
    pub shape: fn() -> Shape,
    /// Whether packing one may lose something.
    pub is_lossy: fn() -> bool,
    /// Says why a packed value is not one of them.
    pub check: fn(&[u8]) -> Result<(), String>,
    /// The type's `Default`, packed, if it is known to have one.
    pub default: fn() -> Option<Vec<u8>>,
}

/// Whose a [`Part`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The framework's, and tables show it.
    Key,
    /// The framework's, and only checkpoints hold it.
    Bookkeeping,
    /// The model's.
    Value,
    /// An optional component, packed as a list of none or one.
    Optional,
}

impl Part {
    /// Values of the model's type `T`.
    pub fn value<T: DeserializeOwned + 'static>() -> Self {
        Self::named::<T>(&short_name::<T>(), Purpose::Value)
    }

    /// The same, with the default of `T`.
    pub fn value_or_default<T: Data + Default>() -> Self {
        Self { default: || Some(pack([&T::default()])), ..Self::value::<T>() }
    }

    /// Values of type `T` under this name.
    pub fn named<T: DeserializeOwned + 'static>(name: &str, purpose: Purpose) -> Self {
        Self {
            name: name.to_owned(),
            purpose,
            type_id: TypeId::of::<T>(),
            shape: Shape::of::<T>,
            is_lossy: Shape::is_lossy::<T>,
            check: |bytes| unpack_one::<T>(bytes).map(drop),
            default: || None,
        }
    }
}

/// A resource of the framework's that is state.
pub trait State: Resource<Mutability = Mutable> {
    /// What it is.
    const ROLE: Role;

    /// What each of its rows holds.
    fn parts() -> Vec<Part>;

    /// What else there is to it.
    fn facts(&self) -> Facts {
        Facts::new()
    }

    /// Its hash, whatever the order in memory.
    fn hash(&self) -> u64;

    /// Gives its rows in a fixed order.
    fn save(&self, sink: &mut Sink<'_>);

    /// Replaces all it holds, or fails. Its clerk runs before anything else reads it.
    fn load(&mut self, facts: &Facts, blocks: &mut Blocks<'_>);
}

/// Does for any piece what [`State`] does for a resource.
pub(crate) trait Keeper: Send + Sync {
    fn describe(&self, world: &World) -> (Role, Vec<Part>, Facts);
    fn save(&self, world: &World, sink: &mut Sink<'_>);
    fn load(&self, world: &mut World, facts: &Facts, blocks: &mut Blocks<'_>);

    /// The resource that holds the piece, if that is a [`State`].
    fn field(&self, _world: &World) -> Option<ComponentId> {
        None
    }

    /// Adds agents from another rank, if it keeps the `kind` at this place.
    fn admit(&self, _world: &mut World, _kind: usize, _block: &Block) -> Option<()> {
        None
    }
}

pub(crate) struct StateKeeper<S>(pub(crate) PhantomData<S>);

impl<S: State> Keeper for StateKeeper<S> {
    fn describe(&self, world: &World) -> (Role, Vec<Part>, Facts) {
        (S::ROLE, S::parts(), world.get_resource().map(S::facts).unwrap_or_default())
    }

    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        present::<S>(world).save(sink);
    }

    fn load(&self, world: &mut World, facts: &Facts, blocks: &mut Blocks<'_>) {
        world.resource_mut::<S>().load(facts, blocks);
    }

    fn field(&self, world: &World) -> Option<ComponentId> {
        world.component_id::<S>()
    }
}

/// A model's own resource is one row.
pub(crate) struct ResourceKeeper<R>(pub(crate) PhantomData<R>);

impl<R: Resource<Mutability = Mutable> + Data> Keeper for ResourceKeeper<R> {
    fn describe(&self, _: &World) -> (Role, Vec<Part>, Facts) {
        (Role::Resource, vec![Part::value::<R>()], Facts::new())
    }

    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        let (bytes, split) = (pack([present::<R>(world)]), Population::of(world).context.split());
        // Each rank has its own copy.
        let bytes = Split::agreed(split, bytes, |bytes| Hasher::of(0, bytes))
            .unwrap_or_else(|error| fail(error));
        sink(Block { rows: 1, parts: vec![bytes] });
    }

    fn load(&self, world: &mut World, _: &Facts, blocks: &mut Blocks<'_>) {
        for block in blocks {
            block.unpack(0).for_each(|value| *world.resource_mut::<R>() = value);
        }
    }
}

fn present<R: Resource>(world: &World) -> &R {
    world.get_resource().unwrap_or_else(|| {
        let name = short_name::<R>();
        fail(Error::model(format!("the `{name}` has been removed, and cannot be saved; keep it")))
    })
}

/// Ends a load whose rows break a rule that saved ones keep.
#[cold]
pub fn damaged(what: &str) -> ! {
    fail(Error::input(format!("it is damaged: {what}")))
}
