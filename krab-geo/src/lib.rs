//! Maps for the krab simulation framework: regions, roads and georeferenced rasters.
//!
//! Models depend on `krab-sim` with the feature `gis`, which exports all of this as `krab::maps`.
//!
//! Each of these uses only those before it:
//!
//! - `geometry`: points, lines and polygons in a plane.
//! - `features.rs`: shapes with their attributes.
//! - `crs`: coordinate systems, and the choice of the world's.
//! - `read`: parses GeoJSON, shapefiles, GeoPackages, OpenStreetMap and GeoTIFF.
//! - `load`: brings the files of a run into one world. `formats.rs` offers that to the readers of inputs.
//! - `place.rs`: [`Map`], between points, degrees and cells.
//! - `hierarchy`: least-cost paths in a graph.
//! - `shapes`, `roads`: [`Shapes`] and [`Roads`].
//! - `world`: declares a run's map ([`Maps`]), and writes and draws it.

// The derives name the framework `krab`.
extern crate krab_core as krab;

mod crs;
mod features;
mod formats;
mod geometry;
mod hierarchy;
mod load;
mod place;
mod read;
mod roads;
mod shapes;
mod world;

pub use self::formats::with_geotiff;
pub use self::place::Map;
pub use self::roads::{RoadId, RoadPlace, Roads, Route, Traffic, Travel};
pub use self::shapes::{ByShape, ShapeId, Shapes};
pub use self::world::{MapLook, MapLooks, Maps, Sketch};

#[cfg(doctest)]
#[doc = include_str!("../../docs/maps.md")]
struct Guide;
