//! How a scene reads the spaces.

use krab_core::plugin::space::{Seal, incremental_index};
use krab_core::{Kind, Kinds, Scene, SceneAccess};

use crate::continuous::{LiveSpace, Point, Position};
use crate::grid::{LiveBags, LiveOccupants, Occupants};

/// The [`Scene`]'s methods for spaces. Each gives the space that the [`Fields`](crate::Fields)
/// method of the same name declared, up to date with every move, birth and death so far.
pub trait SceneFields {
    #[doc(hidden)]
    const SEAL: Seal;

    /// The agents of kind `K` in each cell.
    fn bag_grid<K: Kind>(&self) -> &LiveBags<K>;

    /// The one agent of the kinds `Ks`, or none, in each cell.
    fn occupancy<Ks: Kinds>(&self) -> &Occupants<Ks>;

    /// The agents of the kinds `Ks` on the plane.
    #[inline]
    fn space<Ks: Kinds>(&self) -> &LiveSpace<Ks> {
        self.space_in::<Ks, Point>()
    }

    /// The agents of the kinds `Ks` in the region of the position `P`.
    fn space_in<Ks: Kinds, P: Position>(&self) -> &LiveSpace<Ks, P>;
}

impl<A: SceneAccess> SceneFields for Scene<'_, A> {
    const SEAL: Seal = Seal;

    #[inline]
    fn bag_grid<K: Kind>(&self) -> &LiveBags<K> {
        incremental_index(self)
    }

    #[inline]
    fn occupancy<Ks: Kinds>(&self) -> &Occupants<Ks> {
        &incremental_index::<LiveOccupants<Ks>>(self).0
    }

    #[inline]
    fn space_in<Ks: Kinds, P: Position>(&self) -> &LiveSpace<Ks, P> {
        incremental_index(self)
    }
}
