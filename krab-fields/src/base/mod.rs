//! What all spaces share: the edges of a world, the float types, common errors, what to do with the
//! result of a query, and arrays for parallel writes.

mod aliased_vec;
mod edges;
mod errors;
mod queries;
mod real;
mod shared_slice;

pub(crate) use self::aliased_vec::AliasedVec;
pub use self::edges::Edges;
pub(crate) use self::errors::{MISPLACED_REMEDY, beyond_the_halo, misuse};
pub use self::queries::{QueryResults, Snapshot};
pub(crate) use self::real::Float;
pub use self::real::Real;
pub(crate) use self::shared_slice::SharedSlice;
