//! The top-level API: a [`Model`] is declared on a [`Builder`], and built into a [`Simulation`]
//! that can be stepped and inspected.

mod attachments;
mod builder;
mod changes;
mod check;
mod distribution;
mod erased;
mod params;
mod settings;
mod simulation;
mod typed;

pub use self::attachments::attachment_in;
pub use self::builder::{
    Builder, PhaseOptions, attachment, context, declare_incremental_index, declare_index,
    declare_partition, declare_partitioned_resource, declare_request_handler, declare_row_order,
    declare_state, declared, warn_of_declaration,
};
pub use self::changes::{CopyState, ParamChange, continue_as};
pub use self::check::Check;
pub use self::erased::{AnyModel, BuildId, attach};
pub use self::params::{
    AnyParams, NoParams, Param, ParamShape, ParamType, ParamValue, Parameters, limit, list_item,
    parse_default, split_list,
};
pub use self::settings::{MAX_DIM, Settings, VectorWidth};
pub use self::simulation::{
    Awake, InitialState, Initializer, LookInput, Profile, Progress, Simulation, SimulationView,
    calendar_of, constants_of, declaration_version, distribution_names, distribution_rows,
    distribution_tables, follow, has_counters, metric_columns, profile_of, progress, reads_size,
    save, tables, view_of, warn, with_counters_at_zero,
};
pub use self::typed::Model;
