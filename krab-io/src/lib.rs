//! Data in and out of the krab simulation framework: tables, rasters, edge lists, parameter files
//! and checkpoints, all from a model's declarations.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab`.

mod base;
mod checkpoint;
mod inputs;
mod layout;
mod plot;
pub mod plugin;
mod read;
mod recipe;
mod record;
mod write;

pub use self::inputs::Inputs;
pub use self::read::{Rows, read_matrix, read_params, read_table};
pub use self::record::{Outputs, Recording};
pub use self::write::{ColumnValues, Format, MemoryTable};
