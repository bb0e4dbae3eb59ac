//! Points, lines and polygons in a plane, whatever its coordinate system.

mod noding;
mod rings;
mod shape;
mod slabs;

pub(crate) use self::noding::{Junctions, insert_junctions};
pub(crate) use self::rings::{nest, repaired};
pub(crate) use self::shape::{Bounds, Shape, Xy, bits_of, distance, nearest_on, on_segment};
pub(crate) use self::slabs::{Location, Slabs};
