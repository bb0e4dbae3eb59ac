//! Experiments, on a model whose results are known in closed form.

mod calibration;
mod ensembles;
mod folders;
mod inference;
mod inputs;
mod sensitivity;
#[path = "../../../krab-io/tests/io/support.rs"]
mod support;
mod sweeps;
mod targets;
#[path = "../../../krab-io/tests/io/town.rs"]
mod town;

use std::collections::BTreeMap;

use krab::experiments::Experiment;
use krab::prelude::*;

use self::support::{Scratch, assert_refused, resumed, run};

#[derive(Parameters, Clone)]
struct Params {
    #[param(default = 1.0)]
    a: f64,
    #[param(default = 0.0)]
    b: f64,
    #[param(default = 0.0)]
    c: f64,
    #[param(default = 0, range = 0..=50)]
    n: u8,
    #[param(default = Bend::Flat)]
    bend: Bend,
    /// The standard deviation of what the seed adds.
    #[param(default = 0.0)]
    noise: f64,
    #[param(default = 1000)]
    stop_at: u64,
    #[param(default = 1e9)]
    panic_above: f64,
    #[param(default = vec![])]
    list: Vec<u8>,
}

#[derive(Choice, Clone, Copy)]
enum Bend {
    Up,
    Down,
    Flat,
}

/// A normal draw, made at set-up.
#[derive(Resource)]
struct Luck(f64);

fn build(sim: &mut Builder, params: &Params) {
    sim.require(params.n != 49, "49 will not do").resource("luck", Luck(0.0));
    sim.setup("draw", |mut luck: ResMut<Luck>, mut rng: ModelRng, params: Res<Params>| {
        assert!(params.a <= params.panic_above, "a is too large");
        luck.0 = rng.sample(krab::rand_distr::StandardNormal);
    });
    sim.stop_when(|clock: Res<Clock>, params: Res<Params>| clock.step() == params.stop_at);
    sim.metric("curve", |p: Res<Params>, clock: Res<Clock>, luck: Res<Luck>| {
        let (time, bend) = (clock.time(), [1.0, -1.0, 0.0][p.bend as usize]);
        p.a * time + p.b + bend * (time - f64::from(p.n)).powi(2) + p.noise * luck.0
    });
    sim.metric("ishigami", |p: Res<Params>, luck: Res<Luck>| {
        p.a.sin() + 7.0 * p.b.sin().powi(2) + 0.1 * p.c.powi(4) * p.a.sin() + p.noise * luck.0
    });
    sim.metric("root", |p: Res<Params>| p.b.sqrt());
    if params.n == 50 {
        sim.metric("n", |size: Res<Size>| size.agents);
    }
}

fn model() -> Model<Params> {
    Model::new("formula", build).steps(4).threads(2)
}

fn model_with(settings: &[(&str, &str)]) -> Model<Params> {
    let mut params = Params::default();
    settings.iter().for_each(|(name, value)| params.set(name, value).unwrap());
    model().params(params)
}

/// `varied` is as on the command line, with spaces between.
fn experiment(model: &Model<Params>, scratch: &Scratch, varied: &str) -> Experiment {
    let axes = varied.split_whitespace().map(|axis| axis.split_once('=').unwrap());
    let experiment = Experiment::new(model, scratch.path("out"));
    axes.fold(experiment, |experiment, (name, values)| experiment.vary(name, values))
}

/// A table of the experiment, by the names of its columns.
fn columns(scratch: &Scratch, name: &str) -> BTreeMap<String, Vec<String>> {
    let mut table = csv::Reader::from_path(scratch.path("out").join(name)).unwrap();
    let rows: Vec<_> = table.records().map(Result::unwrap).collect();
    let column = |place: usize| rows.iter().map(|row| row[place].to_owned()).collect();
    table
        .headers()
        .unwrap()
        .iter()
        .zip(0..)
        .map(|(name, place)| (name.into(), column(place)))
        .collect()
}

fn numbers(column: &[String]) -> Vec<f64> {
    column.iter().map(|cell| cell.parse().unwrap()).collect()
}

/// All that must not depend on how the runs came about.
fn results(scratch: &Scratch) -> BTreeMap<String, String> {
    let names = [
        "runs.csv",
        "series.csv",
        "summary.csv",
        "indices.csv",
        "variance.csv",
        "best.toml",
        "plot.svg",
        "bands.csv",
        "posterior.csv",
    ];
    let read = |name: &str| std::fs::read_to_string(scratch.path("out").join(name)).ok();
    names.into_iter().filter_map(|name| Some((name.to_owned(), read(name)?))).collect()
}
