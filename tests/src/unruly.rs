//! A model with every sort of parameter, which goes wrong at step 3 in the way that `fault` says.

use krab::bevy_ecs::prelude::Query;
use krab::prelude::*;

#[derive(Parameters, Clone)]
struct Params {
    /// The chance to move.
    #[param(default = 0.7, range = 0.0..=1.0)]
    restlessness: f32,
    /// How far a move goes.
    #[param(default = 1)]
    stride: u16,
    /// Whether to stop at step 4.
    #[param(default = false)]
    stops: bool,
    /// Some numbers.
    #[param(default = vec![1.0, 2.5])]
    weights: Vec<f64>,
    /// What goes wrong.
    #[param(default = Fault::None)]
    fault: Fault,
}

#[derive(Choice, Clone, Copy, PartialEq)]
enum Fault {
    None,
    Panics,
    Explodes,
    DependsOnRows,
    NeedsTies,
    IgnoresAgents,
}

#[derive(Kind)]
struct Walker(Cell);

#[derive(Data, Default)]
struct Footprints(u32);

fn build(sim: &mut Builder, params: &Params) {
    sim.require(params.stride > 0 || params.restlessness == 0.0, "walkers that move need a stride");
    sim.grid(Edges::Torus)
        .agents::<Walker>("walkers")
        .bag_grid::<Walker>()
        .layer::<Footprints>("footprints");
    if params.fault != Fault::IgnoresAgents {
        sim.setup("populate", |mut spawner: Spawner, size: Res<Size>, grid: Res<Grid>| {
            spawner.spawn_n(size.agents, |me| Walker(grid.random_cell(me.rng())));
        });
    }
    if params.fault == Fault::NeedsTies {
        sim.network::<()>("ties", Direction::Undirected).require_input("ties");
        sim.metric("ties", |ties: Res<Network<()>>| ties.edge_count());
    }
    sim.phase("wander", wander).phase("tread", tread).phase("misbehave", misbehave).every(3);
    if params.fault == Fault::DependsOnRows {
        let line_up = |mut cells: Query<&mut Cell>| {
            (0..9).zip(&mut cells).for_each(|(x, mut cell)| cell.x = x)
        };
        sim.phase("line_up", line_up).every(3).before("misbehave");
    }
    sim.stop_when(|clock: Res<Clock>, params: Res<Params>| params.stops && clock.step() == 4);
    sim.metric("mean_x", |walkers: Agents<Walker, &Cell>| walkers.mean(|cell| cell.x));
    sim.metric("cells", |grid: Res<Grid>| grid.width() * grid.height());
}

fn wander(mut walkers: Agents<Walker, &mut Cell>, grid: Res<Grid>, params: Res<Params>) {
    let _span = krab::tracing::info_span!("own_span").entered();
    walkers.par_each(|me, cell| {
        if me.rng().random_bool(params.restlessness.into()) {
            *cell = grid.random_nearby(*cell, params.stride, me.rng());
        }
    });
}

fn tread(
    mut walkers: Agents<Walker>,
    bags: BagGrid<Walker>,
    mut ground: ResMut<Layer<Footprints>>,
) {
    ground.claim(&bags, &mut walkers, "tread", |_, (), footprints| footprints.0 += 1);
}

fn misbehave(mut walkers: Agents<Walker, &Cell>, params: Res<Params>) {
    walkers.par_each(|me, cell| {
        assert!(params.fault != Fault::Panics, "a walker tripped");
        let children = if params.fault == Fault::Explodes { 20 } else { 1 };
        (0..children).for_each(|_| me.spawn(Walker(*cell)));
        me.die();
    });
}

fn main() -> std::process::ExitCode {
    krab::run(Model::new("unruly", build).agents(50).dim(10).steps(6))
}
