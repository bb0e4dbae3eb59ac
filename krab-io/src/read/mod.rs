//! Parses tables, rasters, edge lists and parameter files as people save them. Encodings,
//! delimiters, decimal marks and headers are detected from the content.

mod edge_header;
mod lines;
mod matrix;
mod matrix_header;
mod networkx;
mod params;
#[cfg(feature = "parquet")]
mod parquet;
mod rows;
mod table;
mod table_header;
mod typed;

pub(crate) use self::edge_header::FROM;
pub(crate) use self::matrix::Matrix;
pub use self::params::{read_any_params, read_params};
pub use self::table::Table;
pub use self::typed::{Rows, read_matrix, read_table};
