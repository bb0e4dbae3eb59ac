//! What the turns of a parallel round can change besides agents.
#![expect(unsafe_code, reason = "the views of all tasks point to one resource")]

use bevy_ecs::component::Mutable;
use bevy_ecs::resource::Resource;
use bevy_ecs::system::ResMut;

use super::limits::TurnLimits;
use crate::access::reach::Reach;
use crate::base::Seal;
use crate::storage::AgentId;

/// Something that the turns of a parallel round can change together: `&mut` to a layer, a network, a
/// [`Log`](crate::Log) or the [`Agenda`](crate::Agenda), or a tuple of these.
///
/// What turns only read needs no sharing. Take it as `Res<…>`, and use it in the closure.
#[diagnostic::on_unimplemented(
    message = "the turns of a parallel round cannot share `{Self}`",
    note = "give `&mut` to a layer, a network, a `Log` or the `Agenda`, or a tuple of these; use anything else read-only in the closure"
)]
pub trait Shareable: Sync {
    /// What a turn gets in its place.
    type View<'t>;

    #[doc(hidden)]
    const SEAL: Seal;
    /// What the views of one batch are made from.
    #[doc(hidden)]
    type Source: Sync + 'static;
    /// What a view has left to do when its task ends.
    #[doc(hidden)]
    type Changes: Send;

    /// Called before each batch. There is no `reach` in a round with partners.
    #[doc(hidden)]
    fn share(&mut self, reach: Option<&Reach>) -> Self::Source;
    /// # Safety
    /// The value that gave `source` is not used, moved or dropped while the view lives. At any time,
    /// no two views of it have `limits` that allow the same agent or place, unless both only read.
    #[doc(hidden)]
    unsafe fn view<'t>(source: &'t Self::Source, limits: &'t TurnLimits<'t>) -> Self::View<'t>;
    #[doc(hidden)]
    fn finish(view: Self::View<'_>) -> Self::Changes;
    /// Called after each batch, for each task in the order of their turns.
    #[doc(hidden)]
    fn apply(&mut self, changes: Self::Changes);
    /// Asks for what is stored about an agent to be brought into the cache.
    ///
    /// # Safety
    /// In the second stage, no other task may be changing that agent.
    #[doc(hidden)]
    #[inline]
    unsafe fn prefetch(_view: &Self::View<'_>, _agent: AgentId, _stage: PrefetchStage) {}
}

/// Data that lies behind a pointer is prefetched in two stages, some time apart.
#[derive(Clone, Copy)]
pub enum PrefetchStage {
    /// What the agent's id leads to directly.
    First,
    /// What that points to.
    Second,
}

macro_rules! pointer {
    ($pointer:ty $(, $bound:path)?) => {
        impl<S: Shareable $(+ $bound)?> Shareable for $pointer {
            type View<'t> = S::View<'t>;
            const SEAL: Seal = Seal;
            type Source = S::Source;
            type Changes = S::Changes;

            fn share(&mut self, reach: Option<&Reach>) -> S::Source {
                S::share(self, reach)
            }

            unsafe fn view<'t>(source: &'t S::Source, limits: &'t TurnLimits<'t>) -> S::View<'t> {
                // SAFETY: passed on to the caller.
                unsafe { S::view(source, limits) }
            }

            fn finish(view: S::View<'_>) -> S::Changes {
                S::finish(view)
            }

            fn apply(&mut self, changes: S::Changes) {
                S::apply(self, changes);
            }

            #[inline]
            unsafe fn prefetch(view: &S::View<'_>, agent: AgentId, stage: PrefetchStage) {
                // SAFETY: passed on to the caller.
                unsafe { S::prefetch(view, agent, stage) };
            }
        }
    };
}

pointer!(&mut S);
pointer!(ResMut<'_, S>, Resource<Mutability = Mutable>);

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple has no parts")]
        impl<$($part: Shareable),*> Shareable for ($($part,)*) {
            type View<'t> = ($($part::View<'t>,)*);
            const SEAL: Seal = Seal;
            type Source = ($($part::Source,)*);
            type Changes = ($($part::Changes,)*);

            fn share(&mut self, reach: Option<&Reach>) -> Self::Source {
                ($(self.$i.share(reach),)*)
            }

            unsafe fn view<'t>(source: &'t Self::Source, limits: &'t TurnLimits<'t>) -> Self::View<'t> {
                ($(
                    // SAFETY: passed on to the caller.
                    unsafe { $part::view(&source.$i, limits) },
                )*)
            }

            fn finish(view: Self::View<'_>) -> Self::Changes {
                ($($part::finish(view.$i),)*)
            }

            fn apply(&mut self, changes: Self::Changes) {
                $(self.$i.apply(changes.$i);)*
            }

            #[inline]
            unsafe fn prefetch(view: &Self::View<'_>, agent: AgentId, stage: PrefetchStage) {
                $(
                    // SAFETY: passed on to the caller.
                    unsafe { $part::prefetch(&view.$i, agent, stage) };
                )*
            }
        }
    };
}

for_each_tuple!(tuple);
