//! What experiments, viewers and other front ends build on. Models have no use for it, `krab-sim`
//! does not export it, and it may change in any version.

/// What decides a run, and whether two runs or two files are the same.
pub mod provenance {
    pub use crate::base::Fingerprint;
    pub use crate::checkpoint::Resumed;
    pub use crate::inputs::{command_line, job_identity, loaded_files, recipe_of};
    pub use crate::param_files::param_file;
    pub use crate::read::read_any_params;
    pub use crate::recipe::{InputFile, Recipe, params_json};
}

/// Running any model with its tables and checkpoints.
pub mod runs {
    pub use crate::checkpoint::add_changes;
    pub use crate::record::{KeepOptions, KeptTable, PreparedRun, RecordedRun, TableKeeper};
    pub use crate::steer::{SteeredRun, empty_tables};
}

/// Reading input files, and tables in their place.
pub mod inputs {
    pub use crate::memory::GivenTable;
    pub use crate::read::{FileBudget, Tag, XmlFile};
}

/// Adding maps to the inputs and the outputs.
pub mod maps {
    pub use crate::maps::{
        CellFinder, DeclaredMap, Geography, Georeference, LOCAL_CRS, MapContent, MapFile,
        MapFormats, MapRequest, MapSummary, MapSupport, PackedMap, WorldMap, pack_attributes,
        sidecar,
    };
}

/// Reading and writing tables of any columns.
pub mod tables {
    pub use crate::base::StoredNumber;
    pub use crate::layout::{
        Column, DATE_COLUMNS, Datum, Layout, StepDate, is_blank, unescaped, whole_number,
    };
    pub use crate::memory::{CellType, MemoryColumn};
    pub use crate::read::Table;
    pub use crate::write::{AtomicTable, FirstNumbers, first_row_as_text};
}

/// Folders and files that one run writes to at a time.
pub mod files {
    pub use crate::base::{Claim, OwnedFile, is_same_file};
}

/// Plots as SVG.
pub mod plots {
    pub use crate::plot::{
        COLOURS, LegendEntry, Mark, Panel, PlotAxis, Point, Series, StepAxis, Ticks, svg,
    };
}

/// Errors that name a file, and quote from it.
pub mod errors {
    pub use crate::base::{excerpt, file_error, input_error, name_list, read_error, write_error};
}
