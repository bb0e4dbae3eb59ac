//! What all spaces share: the edges of a world, the float types, common errors, and a slice for
//! parallel writes.

mod edges;
mod errors;
mod real;
mod shared_slice;

pub use self::edges::Edges;
pub(crate) use self::errors::{MISPLACED_REMEDY, beyond_the_halo, misuse};
pub(crate) use self::real::Float;
pub use self::real::Real;
pub(crate) use self::shared_slice::SharedSlice;
