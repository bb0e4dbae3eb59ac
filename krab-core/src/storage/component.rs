//! The parts that agents are made of.

use std::marker::PhantomData;

use bevy_ecs::component::Mutable;

use super::placement::Placement;
use crate::base::Data;

/// A part of an agent. Derive it.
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

    /// How readers and pictures find the agent, if this component is a position.
    #[doc(hidden)]
    fn placement() -> Option<Placement> {
        None
    }
}

/// Finds out whether a `T` has a `Default`: its own method wins over the trait's where it applies.
pub struct Fallback<T>(pub PhantomData<T>);

impl<T: Default> Fallback<T> {
    /// The default.
    pub fn get(&self) -> Option<T> {
        Some(T::default())
    }
}

/// The other half of [`Fallback`].
pub trait NoFallback<T> {
    /// No default.
    fn get(&self) -> Option<T> {
        None
    }
}

impl<T> NoFallback<T> for Fallback<T> {}
