//! Each thing that a model declares, seen as a table that can be described, saved and loaded.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use bevy_ecs::component::{ComponentId, Mutable};
use bevy_ecs::resource::Resource;
use bevy_ecs::world::World;

use crate::base::{Data, Error, fail, short_name};
use crate::encoding::{Block, Blocks, Hasher, Part, Sink, pack};
use crate::lifecycle::Population;
use crate::storage::Placement;

/// The description of a kind, a layer, a network or other declared data, seen as a table of rows.
#[derive(Clone)]
pub struct StateTable {
    /// The name that the model declared it with.
    pub name: String,
    /// The sort of data that it holds.
    pub role: Role,
    /// What each row holds.
    pub parts: Vec<Part>,
    /// Named numbers that belong to the whole table, and to no row.
    pub attributes: Attributes,
    /// The index of each part that is an agent's position, and its placement.
    pub placements: Vec<(usize, Placement)>,
}

impl StateTable {
    /// A table without attributes or positions. The registry gives it its name.
    pub(crate) fn new(role: Role, parts: Vec<Part>) -> Self {
        Self {
            name: String::new(),
            role,
            parts,
            attributes: Attributes::new(),
            placements: Vec::new(),
        }
    }
}

/// Numbers by name, such as a layer's `width`.
pub type Attributes = BTreeMap<String, u64>;

/// Attributes from their names and values. Collecting them would compile a sort at each call.
pub fn attributes(pairs: &[(&str, u64)]) -> Attributes {
    let mut all = Attributes::new();
    all.extend(pairs.iter().map(|&(name, value)| (name.to_owned(), value)));
    all
}

/// The sort of data that a [`StateTable`] holds. Checkpoints store the names of these variants.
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
    /// The shapes or the roads of a map.
    Map,
    /// Any other space. Its rows are written and saved as they are.
    Space,
    Mail,
    Event,
    Counter,
    /// The one role that is not state.
    Log,
}

/// A resource that is part of the state, such as a space. It is hashed, saved and written as a table.
pub trait State: Resource<Mutability = Mutable> {
    /// The sort of data that it holds.
    const ROLE: Role;

    /// What each of its rows holds.
    fn parts() -> Vec<Part>;

    /// Named numbers that belong to the whole table, and to no row.
    fn attributes(&self) -> Attributes {
        Attributes::new()
    }

    /// A hash of its content that does not depend on the order in memory.
    fn hash(&self) -> u64;

    /// Gives `sink` its rows in a fixed order.
    fn save(&self, sink: &mut Sink<'_>);

    /// Replaces its whole content, or fails. After a load, its request handler runs before anything
    /// else reads it.
    fn load(&mut self, attributes: &Attributes, blocks: &mut Blocks<'_>);
}

/// Describes, saves and loads one table, wherever in the world its rows are.
pub(crate) trait TableAdapter: Send + Sync {
    fn describe(&self, world: &World) -> StateTable;
    fn save(&self, world: &World, sink: &mut Sink<'_>);
    fn load(&self, world: &mut World, attributes: &Attributes, blocks: &mut Blocks<'_>);

    /// Whether its rows are agents.
    fn is_kind(&self) -> bool {
        false
    }

    /// The resource that holds the table, if that is a [`State`].
    fn resource_id(&self, _world: &World) -> Option<ComponentId> {
        None
    }
}

/// The table adapter of a [`State`].
pub(crate) struct StateAdapter<S>(pub(crate) PhantomData<S>);

impl<S: State> TableAdapter for StateAdapter<S> {
    fn describe(&self, world: &World) -> StateTable {
        let attributes = world.get_resource().map(S::attributes).unwrap_or_default();
        StateTable { attributes, ..StateTable::new(S::ROLE, S::parts()) }
    }

    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        require_resource::<S>(world).save(sink);
    }

    fn load(&self, world: &mut World, attributes: &Attributes, blocks: &mut Blocks<'_>) {
        world.resource_mut::<S>().load(attributes, blocks);
    }

    fn resource_id(&self, world: &World) -> Option<ComponentId> {
        world.component_id::<S>()
    }
}

/// The table adapter of a model's own resource, which is a table of one row.
pub(crate) struct ResourceAdapter<R>(pub(crate) PhantomData<R>);

impl<R: Resource<Mutability = Mutable> + Data> TableAdapter for ResourceAdapter<R> {
    fn describe(&self, _: &World) -> StateTable {
        StateTable::new(Role::Resource, vec![Part::value::<R>()])
    }

    fn save(&self, world: &World, sink: &mut Sink<'_>) {
        save_resource(pack([require_resource::<R>(world)]), world, sink);
    }

    fn load(&self, world: &mut World, _: &Attributes, blocks: &mut Blocks<'_>) {
        for block in blocks {
            block.unpack(0).for_each(|value| *world.resource_mut::<R>() = value);
        }
    }
}

fn save_resource(bytes: Vec<u8>, world: &World, sink: &mut Sink<'_>) {
    // Each rank has its own copy.
    let agreement =
        Population::of(world).context.ranks().require_agreement(&|| Hasher::of(0, &bytes));
    agreement.unwrap_or_else(|error| fail(error));
    sink(Block { rows: 1, parts: vec![bytes] });
}

fn require_resource<R: Resource>(world: &World) -> &R {
    world.get_resource().unwrap_or_else(|| {
        let name = short_name::<R>();
        fail(Error::model(format!("the `{name}` has been removed, and cannot be saved; keep it")))
    })
}
