//! How a scene shows the spaces.

use krab_core::extend::{Seal, follower};
use krab_core::{Kind, Kinds, Scene};

use crate::occupancy::LiveOccupants;
use crate::{LiveBags, LiveSpace, Occupants, Point, Position};

/// The [`Scene`]'s methods for spaces. Each shows the space that the method of the same name in
/// [`Fields`](crate::Fields) has declared, with every move, birth and death so far.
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

impl SceneFields for Scene<'_> {
    const SEAL: Seal = Seal;

    #[inline]
    fn bag_grid<K: Kind>(&self) -> &LiveBags<K> {
        follower(self)
    }

    #[inline]
    fn occupancy<Ks: Kinds>(&self) -> &Occupants<Ks> {
        &follower::<LiveOccupants<Ks>>(self).0
    }

    #[inline]
    fn space_in<Ks: Kinds, P: Position>(&self) -> &LiveSpace<Ks, P> {
        follower(self)
    }
}
