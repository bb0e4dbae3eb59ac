//! The interface for crates that add a space or a front end. Models have no use for it, `krab-sim`
//! does not export it, and it may change in any version.
//!
//! # Adding a space
//!
//! A space is declared by a function that takes the model's [`Builder`](crate::Builder). That
//! function tells the framework up to three things. Files, checkpoints and pictures then work
//! without knowing the space's types. `tests/tests/plugin.rs` in the repository is a whole example.
//!
//! | The space says how it is | With | And gets |
//! |---|---|---|
//! | Stored | [`State`](state::State) and [`declare_state`](space::declare_state) | A part in the state hash and in checkpoints, and a table with `--fields-every` |
//! | Placed and drawn | [`Place`](space::Place) on its position component | Checks of the rows of `--init`, and its agents in pictures |
//! | Searched | [`declare_index`](space::declare_index) for passes, and [`IncrementalIndex`](space::IncrementalIndex) for scenes | An index that is up to date whenever a phase reads it |
//!
//! # Adding a front end
//!
//! A front end such as the command line erases the model's parameter type with
//! [`AnyModel::new`](front_end::AnyModel::new), and works only on the resulting `AnyModel`.

/// Declaring a space, and keeping it up to date.
pub mod space {
    pub use crate::access::{IncrementalIndex, incremental_index, request};
    pub use crate::base::Seal;
    pub use crate::context::Context;
    pub use crate::lifecycle::{PhaseEffects, Request, RequestBody, sort_requests};
    pub use crate::model::{
        attachment, context, declare_incremental_index, declare_index, declare_request_handler,
        declare_row_order, declare_state, declared,
    };
    pub use crate::storage::{Coordinates, Misplaced, Place, Placement};
}

/// Letting the turns of a parallel round use a space, a layer or a network.
pub mod rounds {
    pub use crate::access::{
        Extent, PrefetchStage, ReachShape, TurnArea, TurnLimits, reach_of, require_same_world,
    };
    pub use crate::storage::FIRST_PROVISIONAL_ROW;
}

/// Reading agents by row, and passes whose tasks choose their own rows.
pub mod agents {
    pub use crate::access::{
        JoinedRows, PassRows, RowNumbering, member_of, pass, row_of, rows, upcoming_after,
    };
    pub use crate::lifecycle::TaskBuffer;
    pub use crate::storage::{
        GHOST_ROW, MAX_AGENTS, PLACEHOLDER, Rows, kind_of_member, member_from_parts, row_of_member,
    };
}

/// State as tables of packed rows, which the state hash, files and checkpoints are made from.
pub mod state {
    pub use crate::encoding::{
        BLOCK_ROWS, Block, Blocks, Cells, Field, Hasher, MAX_DEPTH, NumberType, PackRange, Packed,
        Part, PartKind, Shape, Sink, Slot, Token, damaged, pack, pack_rows, unpack_one,
    };
    pub use crate::snapshot::{Attributes, Role, State, StateTable, attributes};
}

/// A world or an experiment that is split over several processes.
pub mod ranks {
    pub use crate::context::{Bands, Ranks, Topic, diverged, fail_unsplittable};
    pub use crate::distributed::{Communicator, Transport};
    pub use crate::model::{declare_partition, declare_partitioned_resource, follow};
}

/// Running any model, giving it its first state, and looking at it between steps.
pub mod front_end {
    pub use crate::base::TimeSpent;
    pub use crate::model::{
        AnyModel, AnyParams, Awake, BuildId, CopyState, InitialState, Initializer, LookInput,
        MAX_DIM, Param, ParamChange, ParamShape, ParamValue, Profile, Progress, SimulationView,
        attach, attachment_in, constants_of, continue_as, declaration_version, distribution_names,
        distribution_rows, distribution_tables, has_counters, list_item, metric_columns,
        profile_of, progress, reads_size, save, split_list, tables, view_of, warn,
        warn_of_declaration, with_counters_at_zero,
    };
}

/// Parallel tasks that show in profiles, and sums and sorts that do not depend on threads.
pub mod tasks {
    pub use crate::base::{
        Binned, CHUNK, DIGIT_BITS, Extreme, Gathered, Keyed, MAX_THREADS, Mean, Padded, Pool,
        Sorter, each_task, histogram_from, in_parallel, lock, quantiles_from, reduce_pieces,
        reduce_tasks, sum_tasks,
    };
}

/// The dates of steps, and dates as people write them.
pub mod dates {
    pub use crate::base::{Calendar, DateOrder, Moment};
    pub use crate::model::calendar_of;
}

/// Random streams, each determined by who draws and when.
pub mod random {
    pub use crate::base::{Key, Streams, below, stream};
}

/// The memory budget, buffers, bit sets and prefetching.
pub mod memory {
    pub use crate::base::{
        FixedMap, LOOKAHEAD, Memory, Reservation, bits_for, free_memory, grown_to, in_stages,
        prefault, prefetch, prefetch_at, reserve_prefaulted, resize_in_parallel, set_bits,
    };
}

/// Ending a phase with an error, and wording the message.
pub mod errors {
    pub use crate::base::{catch, fail, short_name, suggest};
}
