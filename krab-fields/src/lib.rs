//! The spaces of the krab simulation framework: grids, value layers, continuous space and networks.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab`.

// The derives name the framework `krab`.
extern crate krab_core as krab;

mod bags;
mod continuous;
mod declare;
mod edges;
mod errors;
mod grid;
mod layer;
mod network;
mod occupancy;
mod real;
mod scene;
mod shared_slice;

/// The version that [`Network::to_petgraph`] uses.
#[cfg(feature = "petgraph")]
pub use petgraph;

pub use self::bags::{BagGrid, Candidates, LiveBags, Lot};
pub use self::continuous::{
    Lanes, LiveSpace, Mask, Near, Neighbour, NeighbourSum, Plane, Point, Point3, Position, Region,
    Space, Terms, Vec2, Vec3,
};
pub use self::declare::Fields;
pub use self::edges::Edges;
pub use self::grid::{Cell, Grid, MAX_CELLS, Neighbourhood};
pub use self::layer::{Deposits, Layer, Patch, SparseLayer};
pub use self::network::{Direction, Edge, Group, GroupId, Groups, Network, Ties, Topology};
pub use self::occupancy::{Bids, Occupancy, Occupants, Winners};
pub use self::real::Real;
pub use self::scene::SceneFields;
