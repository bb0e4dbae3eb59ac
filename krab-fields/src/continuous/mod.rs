//! Continuous space in two and three dimensions: positions, regions and neighbour queries.
//!
//! A region is cut into `bins`. Passes query a `Space`, a sorted copy of the agents (`packed`).
//! Scenes query a `LiveSpace`, which follows every move (`buckets`, `scan`). `sums`, `kernel`,
//! `lanes` and `terms` make up the vectorised sum over neighbours.

mod bins;
mod buckets;
mod halo;
mod kd_tree;
mod kernel;
mod lanes;
mod live;
mod packed;
mod placement;
mod point;
mod query;
mod reach;
mod region;
mod scan;
mod space;
mod sums;
mod terms;
mod vector;

pub use self::kernel::Near;
pub use self::lanes::{Lanes, Mask};
pub use self::live::LiveSpace;
pub use self::point::{Point, Point3, Position};
pub use self::query::Neighbour;
pub use self::region::{Plane, Region};
pub use self::space::Space;
pub(crate) use self::space::declare_space;
pub use self::sums::NeighbourSum;
pub use self::terms::Terms;
pub use self::vector::{Vec2, Vec3};
