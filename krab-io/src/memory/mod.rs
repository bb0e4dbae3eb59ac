//! Tables as typed columns in memory: what a run gives in place of files, and takes in place of them.

mod column;
mod given;
mod table;

pub use self::column::{CellType, MemoryColumn};
pub use self::given::GivenTable;
pub use self::table::{ColumnValues, MemoryTable};
