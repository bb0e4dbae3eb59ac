//! The traits for the functions that a model gives to the builder. They hide bevy's many system
//! traits from models.

use bevy_ecs::system::{IntoSystem, IsFunctionSystem, System, SystemInput, SystemParamFunction};

use crate::base::{Error, Seal, fail};

/// A function or a closure whose parameters say what it uses: a phase, a metric, a stop condition,
/// an inspection or, with an [`Event`](crate::Event) as `In`, a handler. `M` is always inferred.
#[diagnostic::on_unimplemented(
    message = "a model cannot run `{Self}`",
    label = "one of its parameters is nothing that a phase can ask for",
    note = "write `Res<T>` or `ResMut<T>` for parameters, resources, the grid, layers and networks, not `&T`",
    note = "the others are `Agents<Kind, &Component>`, `Spawner`, `Census`, `Scene`, `ModelRng`, `Mail`, `Agenda`, `Log` and spaces",
    note = "a closure names the type of each parameter, and only a handler starts with an `Event`"
)]
pub trait Rule<M, In: SystemInput = ()>: Send + Sync + 'static {
    /// What it returns.
    type Output: 'static;
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn system(self) -> impl System<In = In, Out = Self::Output>;
}

#[diagnostic::do_not_recommend]
impl<M: 'static, In: SystemInput + 'static, F> Rule<M, In> for F
where
    F: SystemParamFunction<M, In = In, Out: 'static>,
{
    type Output = F::Out;
    const SEAL: Seal = Seal;

    fn system(self) -> impl System<In = In, Out = F::Out> {
        <F as IntoSystem<In, F::Out, (IsFunctionSystem, M)>>::into_system(self)
    }
}

/// What a phase or a handler returns: nothing, or a `Result<(), Error>` whose error ends the run.
#[diagnostic::on_unimplemented(
    message = "a phase cannot return `{Self}`",
    note = "return nothing, or `Result<(), krab::Error>`; a pass gives a total, so end it with `;`"
)]
pub trait Outcome {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn raise_error(self);
}

impl Outcome for () {
    const SEAL: Seal = Seal;

    fn raise_error(self) {}
}

impl Outcome for Result<(), Error> {
    const SEAL: Seal = Seal;

    fn raise_error(self) {
        self.unwrap_or_else(|error| fail(error));
    }
}

/// Names the type of a closure that only panics, which stable Rust cannot spell.
pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

#[doc(hidden)]
impl Outcome for <fn() -> ! as Returns>::Output {
    const SEAL: Seal = Seal;

    fn raise_error(self) {}
}
