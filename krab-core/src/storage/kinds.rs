//! Tuples of kinds, for a space or a round of turns that includes several.

use std::any::TypeId;

use super::kind::Kind;
use crate::base::{Seal, short_name};

/// One [`Kind`], or a tuple of kinds such as `(Sheep, Wolf)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a kind of agent nor a tuple of kinds",
    note = "a kind is a struct of components: `#[derive(Kind)] struct Sheep(Cell, Energy);`"
)]
pub trait Kinds: Send + Sync + 'static {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    const COUNT: usize;
    /// Calls `visit` with the type id of each kind, and a way to get its name.
    #[doc(hidden)]
    fn each(visit: &mut impl FnMut(TypeId, fn() -> String));
}

impl<K: Kind> Kinds for K {
    const SEAL: Seal = Seal;
    const COUNT: usize = 1;

    #[inline]
    fn each(visit: &mut impl FnMut(TypeId, fn() -> String)) {
        visit(TypeId::of::<K>(), short_name::<K>);
    }
}

macro_rules! tuple {
    () => {};
    ($($part:ident $i:tt)+) => {
        impl<$($part: Kind),+> Kinds for ($($part,)+) {
            const SEAL: Seal = Seal;
            const COUNT: usize = [$($i),+].len();

            fn each(visit: &mut impl FnMut(TypeId, fn() -> String)) {
                $($part::each(visit);)+
            }
        }
    };
}

for_each_tuple!(tuple);

/// The indices of a few of the model's kinds.
pub(crate) type KindList = smallvec::SmallVec<[usize; 4]>;
