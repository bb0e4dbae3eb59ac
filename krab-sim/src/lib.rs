//! Agent-based simulation: write a model as a few plain functions, and it runs on every core, with
//! one result for one seed on any number of threads.
//!
//! This is the one crate a model depends on. Start from [`Model`] and [`Builder`]; phases use
//! [`Agents`], [`Spawner`], [`BagGrid`], [`Occupancy`], [`Layer`], [`Space`], [`Network`], [`Mail`]
//! and [`Agenda`], or a [`Scene`] to act one at a time; [`run`] is the command line, and
//! [`Inputs`] and [`Outputs`] are its files from code. [`Looks`] say how it is drawn, and an
//! [`Experiment`] runs it many times.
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

mod cli;
#[cfg(feature = "trace_tracy")]
mod tracy;

/// For the escape hatch: `Entity`, `Commands`, `World` and all else that the prelude leaves out.
pub use bevy_ecs;
pub use krab_core::{
    __derive, Agenda, AgentId, Agents, Amount, Builder, Carried, Census, Check, Choice, Clock,
    Component, Constant, Data, Error, ErrorKind, Event, EventId, Fetch, Is, Kind, Kinds, Log,
    Lookup, MAX_AGENTS, MAX_DIM, MAX_THREADS, Mail, Me, Member, Metric, Model, ModelRng, Newcomer,
    NoParams, Param, ParamShape, ParamType, ParamValue, Parameters, Past, PhaseOptions, Resource,
    Scene, Settings, Simulation, Size, Spawner, StateHash, Stream, Summable, VectorWidth, When,
};
pub use krab_fields::*;
pub use krab_lab::{
    Analysis, Calibration, Design, Estimate, Experiment, FinishedRun, Format, Goal, Influence,
    Inputs, Outputs, Recording, Rows, Search, Sensitivity, Tally, Variation, read_matrix,
    read_params, read_table,
};
pub use krab_view::*;
/// The traits that random streams implement.
pub use rand;
/// Distributions to draw from, in the version that goes with [`rand`].
pub use rand_distr;
/// For a model's own spans, which show in Tracy beside the framework's.
pub use tracing;

pub use self::cli::run;
#[cfg(feature = "trace_tracy")]
pub use self::tracy::Tracy;

/// What most models need: `use krab::prelude::*;`.
pub mod prelude {
    pub use bevy_ecs::query::{With, Without};
    pub use bevy_ecs::system::{Query, Res, ResMut};
    pub use rand::RngExt;

    pub use crate::Neighbourhood::{Hex, Moore, VonNeumann};
    pub use crate::{
        Agenda, AgentId, Agents, BagGrid, Builder, Cell, Census, Choice, Clock, Colour, Component,
        Constant, Data, Direction, Edges, Event, EventId, Fields, Glyph, Grid, GroupId, Hypergraph,
        Is, Kind, Lanes, Layer, Log, Looks, Mail, Me, Member, Model, ModelRng, Neighbourhood,
        Network, Newcomer, NoParams, Occupancy, Parameters, Past, Plane, Point, Point3, Region,
        Resource, Scene, SceneFields, Simulation, Size, Space, SparseLayer, Spawner, Stream, Ties,
        Topology, Vec2, Vec3, When, WithLooks,
    };
}
