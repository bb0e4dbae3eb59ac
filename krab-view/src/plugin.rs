//! What `krab-geo` draws its maps with. Models have no use for it, `krab-sim` does not export it, and it may change in
//! any version.

pub use crate::basemap::{Basemap, DeclaredBasemap, Drawing};
pub use crate::colour::{Rgba, Scale, Span};
pub use crate::draw::reject_looks;
pub use crate::frame::{Path, Viewport};
pub use crate::looks::{extension, extension_mut};
