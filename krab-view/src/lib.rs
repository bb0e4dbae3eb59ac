//! Pictures of a model in the krab simulation framework: a live page, and PNG, GIF, SVG and HTML files.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab`.

mod colour;
mod draw;
mod files;
mod frame;
mod history;
mod live;
mod looks;
mod page;
mod samples;
mod thinning;

pub use self::colour::Colour;
pub use self::files::{Filming, Pictures};
pub use self::live::Viewer;
pub use self::looks::{Glyph, KindLook, LayerLook, Looks, WithLooks};
