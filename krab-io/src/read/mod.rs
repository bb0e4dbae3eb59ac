//! Parses tables, rasters, networks and parameter files as people save them. Encodings, delimiters,
//! decimal marks and headers are detected from the content.

mod array;
mod budget;
mod edge_checks;
mod edge_format;
mod edge_header;
mod edge_list;
mod given_rows;
mod graphml;
mod lines;
mod matrix;
mod matrix_header;
mod matrix_market;
mod name_list;
mod networkx;
mod packed_rows;
mod params;
#[cfg(feature = "parquet")]
mod parquet;
mod row;
mod source;
mod table;
mod table_header;
mod text_rows;
mod typed;
mod xml;

pub use self::budget::FileBudget;
pub use self::edge_format::EdgeFormat;
pub(crate) use self::edge_header::FROM;
pub(crate) use self::edge_list::{EdgeRequest, open_edges};
pub(crate) use self::matrix::Matrix;
pub(crate) use self::name_list::{DistinctNames, NameList};
pub(crate) use self::packed_rows::ReadPlan;
pub use self::params::{read_any_params, read_params};
pub(crate) use self::source::DeclaredNodes;
pub use self::table::Table;
pub use self::typed::{ReadFiles, Rows, read_matrix, read_table};
pub use self::xml::{Tag, XmlFile};
