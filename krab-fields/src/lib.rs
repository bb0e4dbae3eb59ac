//! The spaces of the krab simulation framework: grids, value layers, continuous space and networks.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab`.
//!
//! The source is laid out as follows:
//!
//! - `base`: what all spaces share, such as edges, float types and errors.
//! - `grid`: worlds of cells, with bag grids, single occupancy and value layers.
//! - `continuous`: continuous space in two and three dimensions.
//! - `graph`: networks and groups.
//! - `declare.rs`: [`Fields`], the methods by which a model declares its spaces.
//! - `scene.rs`: [`SceneFields`], the methods by which a scene reads them.

// The derives name the framework `krab`.
extern crate krab_core as krab;

mod base;
mod continuous;
mod declare;
mod graph;
mod grid;
mod scene;

/// The version that [`Network::to_petgraph`] uses.
#[cfg(feature = "petgraph")]
pub use petgraph;

pub use self::base::{Edges, QueryResults, Real, Snapshot};
pub use self::continuous::{
    Lanes, LiveSpace, Mask, Near, Neighbour, NeighbourSum, Plane, Point, Point3, Position, Region,
    Space, Terms, Vec2, Vec3,
};
pub use self::declare::Fields;
pub use self::graph::{
    Direction, Edge, Group, GroupId, Groups, Network, NetworkView, Ties, Topology,
};
pub use self::grid::{
    BagGrid, Bids, Candidates, Cell, Deposits, Grid, Layer, LayerView, LiveBags, Lot, MAX_CELLS,
    Neighbourhood, Occupancy, Occupants, Patch, SparseLayer, SparseLayerView, Winners,
};
pub use self::scene::SceneFields;
