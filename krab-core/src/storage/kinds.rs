//! Several kinds taken as one, for a space or an order of turns.

use std::any::TypeId;

use super::kind::Kind;
use crate::base::{Error, Seal, fail, short_name};
use crate::lifecycle::{Population, undeclared_kind};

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

/// The places of a few kinds among the rosters.
pub(crate) type KindList = smallvec::SmallVec<[usize; 4]>;

impl Population {
    /// The places of `Ks` among the rosters. Fails unless each is declared, and listed once.
    pub(crate) fn kinds<Ks: Kinds>(&self) -> KindList {
        let mut kinds = KindList::new();
        Ks::each(&mut |type_id, name| {
            let kind = self.position(type_id).unwrap_or_else(|| fail(undeclared_kind(&name())));
            if kinds.contains(&kind) {
                let (all, name) = (short_name::<Ks>(), name());
                fail(Error::model(format!("`{all}` lists `{name}` twice; list each kind once")));
            }
            kinds.push(kind);
        });
        kinds
    }
}
