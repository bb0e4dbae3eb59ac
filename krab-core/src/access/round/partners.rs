//! The ways in which a turn can name its partners.

use crate::base::Seal;
use crate::storage::{AgentId, Member};

/// The agents that a turn will change: an [`AgentId`] or a [`Member`], or any `Option`, tuple, array
/// or `Vec` of partners. See [`Scene::par_each_with_partners`](crate::Scene::par_each_with_partners).
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name the partners of a turn",
    note = "return an `AgentId` or a `Member`, or an `Option`, a tuple, an array or a `Vec` of them"
)]
pub trait Partners: Send {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn list(&self, ids: &mut Vec<AgentId>);
}

impl Partners for AgentId {
    const SEAL: Seal = Seal;

    #[inline]
    fn list(&self, ids: &mut Vec<AgentId>) {
        ids.push(*self);
    }
}

impl Partners for Member {
    const SEAL: Seal = Seal;

    #[inline]
    fn list(&self, ids: &mut Vec<AgentId>) {
        ids.push(self.id);
    }
}

macro_rules! collection {
    ($([$($generics:tt)*] $collection:ty),*) => {$(
        impl<P: Partners, $($generics)*> Partners for $collection {
            const SEAL: Seal = Seal;

            #[inline]
            fn list(&self, ids: &mut Vec<AgentId>) {
                self.iter().for_each(|partners| partners.list(ids));
            }
        }
    )*};
}

collection!([] Option<P>, [] Vec<P>, [const N: usize] [P; N]);

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        #[allow(unused_variables, reason = "the empty tuple uses none")]
        impl<$($part: Partners),*> Partners for ($($part,)*) {
            const SEAL: Seal = Seal;

            #[inline]
            fn list(&self, ids: &mut Vec<AgentId>) {
                $(self.$i.list(ids);)*
            }
        }
    };
}

for_each_tuple!(tuple);
