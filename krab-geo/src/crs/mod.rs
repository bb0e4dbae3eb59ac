//! Coordinate reference systems (CRS), and the one plane in metres that all files are brought into.

mod checks;
mod choice;
mod frame;
mod system;

pub(crate) use self::checks::{Extent, require_overlap};
pub(crate) use self::choice::choose;
pub(crate) use self::frame::{Converter, Frame, StoredFrame};
pub(crate) use self::system::Crs;
