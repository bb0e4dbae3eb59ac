//! Continuous space in two dimensions.

mod bins;
mod kernel;
mod lanes;
mod packed;
mod plane;
mod space;
mod sums;
mod terms;
mod vec2;

pub use self::kernel::Near;
pub use self::lanes::{Lanes, Mask};
pub use self::plane::{Plane, Point};
pub(crate) use self::space::declare;
pub use self::space::{Neighbour, Space};
pub use self::sums::NeighbourSum;
pub use self::terms::Terms;
pub use self::vec2::Vec2;
