//! Kinds of agent.

use std::marker::PhantomData;

use bevy_ecs::bundle::{Bundle, NoBundleEffect};
use bevy_ecs::world::World;

use super::column::Column;
use super::component::Component;
use super::fetch::Fetch;
use super::id::AgentId;
use crate::base::{Error, fail, short_name};
use crate::encoding::{Block, Hasher};

/// A type of agent, like a NetLogo breed or a Mesa agent class: a struct that lists the components
/// each such agent has. Derive it.
///
/// The type names the kind, as in `Agents<Sheep, _>`, and a value of the type is a *newborn*: an
/// agent that is yet to be spawned.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Component)]
/// struct Energy(f32);
///
/// #[derive(Kind)]
/// struct Sheep(Cell, Energy);
///
/// fn populate(mut spawner: Spawner) {
///     spawner.spawn_n(10, |_| Sheep(Cell::new(0, 0), Energy(4.0)));
/// }
///
/// let sim = Model::new("meadow", |sim, _: &NoParams| {
///     sim.agents::<Sheep>("sheep").setup("populate", populate);
/// })
/// .build()?;
/// assert_eq!(sim.population::<Sheep>(), 10);
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("breed", "agent class", "agent type"))]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind of agent",
    note = "a kind is a struct of components: `#[derive(Kind)] struct Sheep(Cell, Energy);`"
)]
pub trait Kind: Sized + Send + Sync + 'static {
    /// Its components as a tuple. Code that serves several kinds can require one such tuple.
    type Components: Components;

    /// A newborn with these components.
    fn from_components(components: Self::Components) -> Self;

    /// The components of this newborn.
    fn into_components(self) -> Self::Components;
}

/// The component that makes an entity an agent of kind `K`, as in a raw `Query<_, With<Is<K>>>`.
// It also holds the id, because bevy would spend eight bytes a row on a column of empty markers.
#[derive(bevy_ecs::component::Component)]
#[component(immutable)]
#[repr(transparent)]
pub struct Is<K: Kind>(AgentId, PhantomData<K>);

impl<K: Kind> Is<K> {
    pub(super) fn new(id: AgentId) -> Self {
        Self(id, PhantomData)
    }

    /// The agent's id.
    pub fn id(&self) -> AgentId {
        self.0
    }
}

/// A tuple of components.
pub trait Components: Bundle<Effect: NoBundleEffect> {
    /// Mutable access to each.
    type Slots: Fetch;

    fn names() -> Vec<String>;
    fn columns(world: &mut World) -> Vec<Column>;
    fn overwrite(self, slots: <Self::Slots as Fetch>::Item<'_>);
    fn add_to(&self, hasher: &mut Hasher);
    /// The rows of `block`, whose parts from `first` on are the components.
    fn unpack(block: &Block, first: usize) -> impl Iterator<Item = Self>;
    /// Where in the tuple each component lies, in bytes.
    fn offsets() -> Vec<usize>;
}

/// Checkpoints and tables tell a kind's components apart by the names of their types.
pub(super) fn require_distinct_names(mut names: Vec<String>, kind: fn() -> String) {
    names.sort();
    if let Some([name, _]) = names.array_windows().find(|[one, next]| one == next) {
        let kind = kind();
        fail(Error::model(format!(
            "`{kind}` has two components called `{name}`; give each a type with a name of its own"
        )));
    }
}

macro_rules! components {
    ($($part:ident $i:tt)*) => {
        #[allow(unused_variables, reason = "the empty tuple uses none")]
        impl<$($part: Component),*> Components for ($($part,)*) {
            type Slots = ($(&'static mut $part,)*);

            fn names() -> Vec<String> {
                vec![$(short_name::<$part>()),*]
            }

            fn columns(world: &mut World) -> Vec<Column> {
                vec![$(Column::of::<$part>(world)),*]
            }

            #[inline]
            fn overwrite(self, slots: <Self::Slots as Fetch>::Item<'_>) {
                $(*slots.$i = self.$i;)*
            }

            fn add_to(&self, hasher: &mut Hasher) {
                $(hasher.add(&self.$i);)*
            }

            #[allow(unused_mut, clippy::unused_unit, reason = "the empty tuple has no parts")]
            fn unpack(block: &Block, first: usize) -> impl Iterator<Item = Self> {
                let mut parts = ($(block.unpack::<$part>(first + $i),)*);
                (0..block.rows).map_while(move |_| Some(($(parts.$i.next()?,)*)))
            }

            fn offsets() -> Vec<usize> {
                vec![$(std::mem::offset_of!(Self, $i)),*]
            }
        }
    };
}

for_each_tuple!(components);
