//! The parts that agents are made of.

use std::marker::PhantomData;

use bevy_ecs::component::Mutable;

use super::placement::Placement;
use crate::base::Data;

/// One variable of an agent, such as its position or its energy. Derive it.
#[doc(alias = "turtles-own")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it, or wrap it in a type of your own that has it"
)]
pub trait Component: bevy_ecs::component::Component<Mutability = Mutable> + Data {
    /// Its `Default`, if it has one.
    #[doc(hidden)]
    fn fallback() -> Option<Self> {
        None
    }

    /// How file readers and pictures locate the agent, if this component is a position.
    #[doc(hidden)]
    fn placement() -> Option<Placement> {
        None
    }
}

/// Lets a derive find out whether `T` has a `Default`. If it has, the inherent `get` applies, and
/// takes priority over [`NoFallback::get`].
pub struct Fallback<T>(pub PhantomData<T>);

impl<T: Default> Fallback<T> {
    /// The default.
    pub fn get(&self) -> Option<T> {
        Some(T::default())
    }
}

/// Gives [`Fallback`] its `get` where `T` has no `Default`.
pub trait NoFallback<T> {
    /// No default.
    fn get(&self) -> Option<T> {
        None
    }
}

impl<T> NoFallback<T> for Fallback<T> {}
