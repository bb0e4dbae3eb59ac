//! The engine, used as a model uses it.

mod births_and_deaths;
mod counters;
mod dates;
mod declarations;
mod escape_hatch;
mod events;
mod limits;
mod mail;
mod optional;
mod params;
mod randomness;
mod reproducibility;
mod scene_partners;
mod scenes;
mod schedule;
mod sleep;
mod soundness;
mod states;
mod statistics;
mod warnings;

use krab::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Value(u64);

#[derive(Kind)]
struct Ant(Value);

#[derive(Kind)]
struct Bee(Value);

/// What has happened, in order.
#[derive(Resource, Default)]
struct Log(Vec<u64>);

/// A model of `n` ants, each with its id as its value, and whatever `declare` adds.
fn ants(n: usize, declare: impl Fn(&mut Builder) + Send + Sync + 'static) -> Model {
    Model::new("ants", move |sim, _| {
        sim.agents::<Ant>("ants").agents::<Bee>("bees");
        sim.setup("populate", |mut spawner: Spawner, size: Res<Size>| {
            spawner.spawn_n(size.agents, |me| Ant(Value(me.index() as u64)));
        });
        declare(sim.resource("history", Log::default()));
    })
    .agents(n)
}

fn log(sim: &mut Simulation) -> Vec<u64> {
    sim.inspect(|log: Res<Log>| log.0.clone()).unwrap()
}

/// Runs the model on one thread, and on several with shuffled rows.
#[track_caller]
fn assert_reproducible(model: Model, steps: u64) {
    assert_eq!(model.threads(3).steps(steps).check().unwrap().differs_after, None);
}

fn run(model: Model, steps: u64) -> Simulation {
    let mut sim = model.build().unwrap();
    sim.run(steps).unwrap();
    sim
}

/// The id and value of each `K`, in order of id.
fn values<K: Kind>(sim: &mut Simulation) -> Vec<(u64, u64)> {
    let list = |all: Agents<K, &Value>| {
        all.iter().map(|(id, value)| (id.get(), value.0)).collect::<Vec<_>>()
    };
    sim.inspect(list).unwrap()
}

/// The error that building `model` or running it for ten steps must end in.
fn failure(model: Model) -> krab::Error {
    model.build().and_then(|mut sim| sim.run(10).and(sim.state_hash())).unwrap_err()
}

#[track_caller]
fn assert_mentions(error: &krab::Error, words: &[&str]) {
    for word in words {
        assert!(error.to_string().contains(word), "`{word}` is not in: {error}");
    }
}
