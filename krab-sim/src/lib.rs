//! Agent-based simulation: write a model as a few plain functions, and it runs on every core, with
//! one result for one seed on any number of threads.
//!
//! This is the one crate a model depends on, and [`prelude`] has what most models need.
//!
//! | To | See |
//! |---|---|
//! | Declare a model | [`Model`], [`Builder`], [`Kind`](trait@Kind), [`Parameters`](trait@Parameters) |
//! | Let agents act all at once | [`Agents`], [`Me`], [`Spawner`], [`Past`], [`Mail`] |
//! | Let them act one at a time | [`Scene`], its parallel rounds ([`Scene::par_each_shuffled`]), [`Agenda`] |
//! | Put them on grids, in continuous space or in networks | [`spaces`] |
//! | Put them on real maps | `maps`, with the feature `gis` |
//! | Report what happens | [`Builder::metric`], [`Counter`], [`Histogram`], [`Quantiles`], [`Log`] |
//! | Run it | [`run`] for the command line, [`Simulation`] from code |
//! | Read and write tables and checkpoints | [`files`] |
//! | Run it many times | [`experiments`] |
//! | Draw it | [`view`] |
//! | Use it from Python | [`python_module!`] |
//!
//! ```
//! use krab::prelude::*;
//!
//! #[derive(Kind)]
//! struct Walker(Cell);
//!
//! fn build(sim: &mut Builder, _: &NoParams) {
//!     sim.grid(Edges::Torus).agents::<Walker>("walkers");
//!     sim.setup("populate", populate).phase("walk", walk);
//!     sim.metric("at_home", |all: Agents<Walker, &Cell>| all.count(|cell| cell.x == 0));
//! }
//!
//! fn populate(mut spawner: Spawner, size: Res<Size>) {
//!     spawner.spawn_n(size.agents, |_| Walker(Cell::new(0, 0)));
//! }
//!
//! fn walk(mut walkers: Agents<Walker, &mut Cell>, grid: Res<Grid>) {
//!     walkers.par_each(|me, cell| *cell = grid.random_nearby(*cell, 1, me.rng()));
//! }
//!
//! let mut sim = Model::new("walkers", build).agents(9000).build()?;
//! sim.step()?;
//! let at_home = sim.metric("at_home")?.to_f64().unwrap();
//! assert!((2800.0..3200.0).contains(&at_home));
//! # Ok::<(), krab::Error>(())
//! ```

mod python;

use std::process::ExitCode;

use krab_core::plugin::front_end::AnyModel;

/// The entity-component system underneath, for direct use of `Query`, `Entity`, `Commands`, `World`
/// and all else that the prelude leaves out.
pub use bevy_ecs;
pub use krab_core::{
    __derive, Agenda, AgendaView, AgentId, AgentSource, Agents, Amount, Bins, Builder, Carried,
    Census, Check, Choice, Clock, Component, Constant, Counter, Data, Date, Error, ErrorKind,
    Event, EventId, EventRng, Fetch, FullAccess, Histogram, Inbox, Is, Kind, Kinds, Log, LogView,
    Lookup, Mail, Me, Member, Metric, Model, ModelRng, Newcomer, NoParams, Number, Outcome,
    Parameters, Partners, Past, PhaseOptions, Quantiles, Reach, ReadAccess, Resource, Rule, Scene,
    SceneAccess, Settings, Shareable, Simulation, Size, Spawner, StateHash, Stream, Summable, Turn,
    TurnAccess, VectorWidth, When,
};
/// The version of petgraph that [`Network::to_petgraph`](spaces::Network::to_petgraph) uses.
#[cfg(feature = "petgraph")]
pub use krab_fields::petgraph;
/// The traits that random streams implement.
pub use rand;
/// Distributions to draw from, in the version that goes with [`rand`].
pub use rand_distr;
/// For a model's own spans, which show in Tracy beside the framework's.
pub use tracing;

#[cfg(feature = "trace_tracy")]
pub use krab_cli::Tracy;
pub use krab_macros::python_module;
#[cfg(feature = "python")]
#[doc(hidden)]
pub use krab_python as __python;

/// Runs `model` as the program's arguments say, and prints the results. Return its value from `main`.
///
/// ```text
/// MODEL [NUM_THREADS] [NUM_AGENTS] [DIM_X] [STEPS] [OPTIONS]
/// MODEL sweep|sensitivity|calibrate|infer [OPTIONS]
/// ```
#[doc(alias = "doLoop")]
pub fn run<P: Parameters>(model: Model<P>) -> ExitCode {
    krab_cli::main(__erased(&model), &Vec::from_iter(std::env::args_os())).into()
}

/// A model as the command line and Python take it.
#[doc(hidden)]
pub fn __erased<P: Parameters>(model: &Model<P>) -> AnyModel {
    let model = AnyModel::new(model);
    #[cfg(feature = "gis")]
    let model = krab_geo::with_geotiff(model);
    model
}

/// Regions, roads and rasters on real maps. [`Maps`](maps::Maps) declares them. It needs the feature `gis`.
#[cfg(feature = "gis")]
pub mod maps {
    pub use krab_geo::{
        ByShape, Map, MapLook, MapLooks, Maps, RoadId, RoadPlace, Roads, Route, ShapeId, Shapes,
        Sketch, Traffic, Travel,
    };
}
/// Grids, layers, continuous space, networks and groups. [`Fields`](spaces::Fields) declares them.
pub mod spaces {
    pub use krab_fields::{
        BagGrid, Bids, Candidates, Cell, Deposits, Direction, Edge, Edges, Fields, Grid, Group,
        GroupId, Groups, Lanes, Layer, LayerView, LiveBags, LiveSpace, Lot, Mask, Near, Neighbour,
        NeighbourSum, Neighbourhood, Network, NetworkView, Occupancy, Occupants, Patch, Plane,
        Point, Point3, Position, QueryResults, Real, Region, SceneFields, Snapshot, Space,
        SparseLayer, SparseLayerView, Terms, Ties, Topology, Vec2, Vec3, Winners,
    };
}

/// Tables, rasters, edge lists, parameter files and checkpoints, from code.
pub mod files {
    pub use krab_io::{
        ColumnValues, EdgeFormat, Format, Inputs, MemoryTable, Outputs, ReadFiles, Recording, Rows,
        read_matrix, read_params, read_table,
    };
}

/// Sweeps, sensitivity analysis, calibration and inference, from code. Start from [`Experiment`](experiments::Experiment).
pub mod experiments {
    pub use krab_lab::{
        Analysis, Calibration, Design, Estimate, Experiment, FinishedRun, Goal, Inference,
        Influence, Likelihood, Marginal, Search, Sensitivity, Tally, Variation,
    };
}

/// How a model looks, and pictures of a run from code.
pub mod view {
    pub use krab_core::plugin::front_end::{Awake, LookInput};
    pub use krab_view::{Colour, Filming, Glyph, KindLook, LayerLook, Looks, Pictures, WithLooks};
}

/// What most models need: `use krab::prelude::*;`.
///
/// It leaves out names that a model may well import from elsewhere, such as [`Date`] and [`Counter`].
pub mod prelude {
    pub use bevy_ecs::system::{Res, ResMut};
    pub use rand::seq::{IndexedRandom, SliceRandom};
    pub use rand::{Rng, RngExt};

    pub use crate::files::ReadFiles;
    #[cfg(feature = "gis")]
    pub use crate::maps::{
        ByShape, Map, MapLooks, Maps, RoadId, RoadPlace, Roads, Route, ShapeId, Shapes, Sketch,
        Traffic, Travel,
    };
    pub use crate::spaces::Neighbourhood::{Hex, Moore, VonNeumann};
    pub use crate::spaces::{
        BagGrid, Cell, Direction, Edges, Fields, Grid, GroupId, Groups, Lanes, Layer,
        Neighbourhood, Network, Occupancy, Plane, Point, Point3, QueryResults, Region, SceneFields,
        Space, SparseLayer, Ties, Topology, Vec2, Vec3,
    };
    pub use crate::view::{Colour, Glyph, Looks, WithLooks};
    pub use crate::{
        Agenda, AgentId, Agents, Builder, Census, Choice, Clock, Component, Constant, Data, Event,
        EventId, EventRng, Kind, Log, Mail, Me, Member, Model, ModelRng, Newcomer, NoParams,
        Parameters, Past, Resource, Scene, SceneAccess, Simulation, Size, Spawner, Stream, When,
    };
}
