//! What a picture can read of an agent. It lies here, as only the crate of [`Component`] can implement one trait for
//! both components and tuples.

use std::any::TypeId;

use super::view::SimulationView;
use crate::base::{CHUNK, Seal, short_name};
use crate::storage::Component;

/// What a function in a model's looks may read of an agent: a component, [`Awake`], or a tuple of two to four of
/// those. The components in a tuple must be `Clone`.
#[diagnostic::on_unimplemented(
    message = "a look cannot read `{Self}`",
    note = "take `&Health` for one component, or `&(Health, Age)` for several, which must derive `Clone`"
)]
pub trait LookInput: Sized + 'static {
    #[doc(hidden)]
    const SEAL: Seal;

    /// The type and the name of each component that it reads.
    #[doc(hidden)]
    fn component_types() -> Vec<(TypeId, String)>;

    /// Gives `read` its value for each agent in one chunk of a kind.
    #[doc(hidden)]
    fn read_chunk(
        view: &SimulationView<'_>,
        kind: usize,
        chunk: usize,
        read: &mut dyn FnMut(&[Self]),
    );
}

/// For a look: whether the agent is awake, as all are unless the model puts them to sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Awake(pub bool);

impl<C: Component> LookInput for C {
    const SEAL: Seal = Seal;

    fn component_types() -> Vec<(TypeId, String)> {
        vec![(TypeId::of::<C>(), short_name::<C>())]
    }

    fn read_chunk(
        view: &SimulationView<'_>,
        kind: usize,
        chunk: usize,
        read: &mut dyn FnMut(&[Self]),
    ) {
        read(view.column(kind, chunk));
    }
}

impl LookInput for Awake {
    const SEAL: Seal = Seal;

    fn component_types() -> Vec<(TypeId, String)> {
        Vec::new()
    }

    fn read_chunk(
        view: &SimulationView<'_>,
        kind: usize,
        chunk: usize,
        read: &mut dyn FnMut(&[Self]),
    ) {
        let rows = (chunk * CHUNK..).take(view.ids(kind, chunk).len());
        read(&Vec::from_iter(rows.map(|row| Self(!view.is_asleep(kind, row)))));
    }
}

fn copy_of_chunk<T: LookInput + Clone>(
    view: &SimulationView<'_>,
    kind: usize,
    chunk: usize,
) -> Vec<T> {
    let mut copy = Vec::new();
    T::read_chunk(view, kind, chunk, &mut |values| copy.extend_from_slice(values));
    copy
}

macro_rules! tuple_input {
    ($($part:ident $index:tt),+) => {
        impl<$($part: LookInput + Clone),+> LookInput for ($($part,)+) {
const SEAL: Seal = Seal;

            fn component_types() -> Vec<(TypeId, String)> {
                [$($part::component_types()),+].concat()
            }

            fn read_chunk(view: &SimulationView<'_>, kind: usize, chunk: usize, read: &mut dyn FnMut(&[Self])) {
                let mut columns = ($(copy_of_chunk::<$part>(view, kind, chunk).into_iter(),)+);
                read(&Vec::from_iter(std::iter::from_fn(|| Some(($(columns.$index.next()?,)+)))));
            }
        }
    };
}

tuple_input!(A 0, B 1);
tuple_input!(A 0, B 1, C 2);
tuple_input!(A 0, B 1, C 2, D 3);
