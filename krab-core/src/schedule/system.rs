//! A bevy system behind the few methods that the scheduler calls.
//!
//! bevy's own `BoxedSystem` would compile all methods of `System` for each phase of each model.

use bevy_ecs::system::{IntoSystem, RunSystemError, System, SystemAccess, SystemIn};
use bevy_ecs::world::World;

pub(crate) trait AnySystem<Out>: Send + Sync {
    fn initialize(&mut self, world: &mut World) -> SystemAccess;
    fn run(&mut self, world: &mut World) -> Result<Out, RunSystemError>;
    /// Whether it has `Commands`, or something else that [`apply_deferred`](Self::apply_deferred) applies.
    fn has_deferred(&self) -> bool;
    fn apply_deferred(&mut self, world: &mut World);
}

pub(crate) type BoxedSystem<Out = ()> = Box<dyn AnySystem<Out>>;

/// A system, where its input comes from, and what becomes of its output.
struct Adapter<S: System, Out> {
    system: S,
    input: fn(&mut World) -> SystemIn<'static, S>,
    output: fn(S::Out) -> Out,
}

impl<S: System, Out> AnySystem<Out> for Adapter<S, Out> {
    fn initialize(&mut self, world: &mut World) -> SystemAccess {
        self.system.initialize(world)
    }

    fn run(&mut self, world: &mut World) -> Result<Out, RunSystemError> {
        let input = (self.input)(world);
        self.system.run_without_applying_deferred(input, world).map(self.output)
    }

    fn has_deferred(&self) -> bool {
        self.system.has_deferred()
    }

    fn apply_deferred(&mut self, world: &mut World) {
        self.system.apply_deferred(world);
    }
}

/// Boxes a system that takes its `input` from the world, and passes its result through `output`.
pub(crate) fn boxed_with_input<S: System, Out: 'static>(
    system: S,
    input: fn(&mut World) -> SystemIn<'static, S>,
    output: fn(S::Out) -> Out,
) -> BoxedSystem<Out> {
    Box::new(Adapter { system, input, output })
}

/// Boxes a system, and passes its result through `output`.
pub(crate) fn boxed_with<S: System<In = ()>, Out: 'static>(
    system: S,
    output: fn(S::Out) -> Out,
) -> BoxedSystem<Out> {
    fn no_input(_: &mut World) {}
    boxed_with_input(system, no_input, output)
}

/// Boxes a function whose parameters say what it uses.
pub(crate) fn boxed<Out: 'static, M>(system: impl IntoSystem<(), Out, M>) -> BoxedSystem<Out> {
    boxed_with(IntoSystem::into_system(system), std::convert::identity)
}
