//! Pictures of a model in the krab simulation framework: a live page, and PNG, GIF, SVG and HTML files.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab`.
//!
//! A model's [`Looks`] say how to draw it. Each picture is first built as a frame (`frame.rs`): a
//! list of images, lines and marks that does not depend on where it is shown.
//!
//! - `looks` holds what the model says.
//! - `draw` builds a frame from a simulation and its looks.
//! - `basemap.rs` lets `krab-geo` add a map to it, through `plugin.rs`.
//! - `paint` paints a frame as pixels.
//! - `history` records the metrics of each step, for charts.
//! - `files` writes the PNG, GIF, SVG and HTML files.
//! - `live` serves the live page, and runs the model as the page commands.
//! - `page`, beside `src`, holds the page's HTML, CSS and JavaScript, which `page.rs` joins.

// The derives name the framework `krab`.
extern crate krab_core as krab;

mod basemap;
mod colour;
mod draw;
mod files;
mod frame;
mod history;
mod legend;
mod live;
mod looks;
mod page;
mod paint;
pub mod plugin;

pub use self::colour::Colour;
pub use self::files::{Filming, Pictures, png_of};
pub use self::live::Viewer;
pub use self::looks::{Glyph, KindLook, LayerLook, Looks, WithLooks};
