//! Agent-based simulation: write a model as a few plain functions, and it runs on every core, with
//! one result for one seed on any number of threads.
//!
//! This is the one crate a model depends on. Start from [`Model`] and [`Builder`]; phases use
//! [`Agents`], [`Spawner`], [`BagGrid`], [`Layer`] and [`Space`]; [`run`] is the command line.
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
    __derive, AgentId, Agents, Amount, Builder, Carried, Census, Check, Choice, Clock, Component,
    Constant, Data, Error, ErrorKind, Fetch, Is, Kind, Lookup, MAX_AGENTS, MAX_DIM, MAX_THREADS,
    Me, Member, Metric, Model, ModelRng, Newcomer, NoParams, Param, ParamShape, ParamType,
    ParamValue, Parameters, Past, PhaseOptions, Resource, Settings, Simulation, Size, Spawner,
    StateHash, Stream, Summable, VectorWidth,
};
pub use krab_fields::*;
/// The traits that random streams implement.
pub use rand;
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

    pub use crate::{
        AgentId, Agents, BagGrid, Builder, Cell, Census, Choice, Clock, Component, Constant, Data,
        Edges, Fields, Grid, Is, Kind, Lanes, Layer, Me, Model, ModelRng, Newcomer, NoParams,
        Parameters, Past, Plane, Point, Resource, Simulation, Size, Space, Spawner, Vec2,
    };
}
