//! The spaces of the krab simulation framework: bag grids, value layers and continuous space.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab`.

// The derives name the framework `krab`.
extern crate krab_core as krab;

mod bags;
mod continuous;
mod declare;
mod edges;
mod grid;
mod layer;

pub use self::bags::{BagGrid, Candidates, Lot};
pub use self::continuous::{
    Lanes, Mask, Near, Neighbour, NeighbourSum, Plane, Point, Space, Terms, Vec2,
};
pub use self::declare::Fields;
pub use self::edges::Edges;
pub use self::grid::{Cell, Grid, MAX_CELLS};
pub use self::layer::{Deposits, Layer, Patch};
