//! Data in and out of the krab simulation framework: tables, rasters, edge lists, parameter files
//! and checkpoints, all from a model's declarations.
//!
//! Models depend on `krab-sim`, which exports all of this as `krab`.
//!
//! The source is laid out as follows:
//!
//! - `base`: errors, the ownership of outputs, and checksums, which all other folders use.
//! - `layout`: maps a model's types to the columns of a table.
//! - `memory`: tables as typed columns in memory.
//! - `maps`: what `krab-geo` implements, so that maps can be read, saved and written.
//! - `read`: parses tables, rasters, edge lists and parameter files.
//! - `write`: writes tables and rasters, as CSV or Parquet.
//! - `recipe.rs`: the settings and files that decide a run's result.
//! - `param_files.rs`: the input files that parameters name.
//! - `checkpoint`: saves all state of a run, and resumes from it.
//! - `inputs`: starts a model from files ([`Inputs`]).
//! - `record`: records a run as it goes ([`Outputs`]).
//! - `steer`: a run that a front end steps, reads and changes.
//! - `plot`: draws plots as SVG.
//! - `plugin.rs`: what the other crates of the framework use.

// The derives name the framework `krab`.
extern crate krab_core as krab;

mod base;
mod checkpoint;
mod inputs;
mod layout;
mod maps;
mod memory;
mod param_files;
mod plot;
pub mod plugin;
mod read;
mod recipe;
mod record;
mod steer;
mod write;

pub use self::inputs::Inputs;
pub use self::memory::{ColumnValues, MemoryTable};
pub use self::read::{EdgeFormat, ReadFiles, Rows, read_matrix, read_params, read_table};
pub use self::record::{Outputs, Recording};
pub use self::write::Format;
