//! The spaces, against brute force and known answers.

mod around;
mod bags;
mod crowds;
mod distributions;
mod flow;
mod grid;
mod groups;
mod hubs;
mod layers;
mod many_edges;
mod measures;
mod meetings;
mod neighbourhoods;
mod network;
mod occupancy;
mod plane;
mod queries;
mod remedies;
mod space;
mod sparse;
mod topologies;

use std::collections::BTreeMap;
use std::fmt::Debug;

use krab::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Score(i64);

#[derive(Kind)]
struct Hare(Cell, Score);

#[derive(Kind)]
struct Fox(Cell, Score);

/// Hares and foxes at random cells of a bounded grid, hares first, and whatever `declare` adds.
fn meadow(
    hares: usize,
    foxes: usize,
    declare: impl Fn(&mut Builder) + Send + Sync + 'static,
) -> Model {
    Model::new("meadow", move |sim, _| {
        sim.grid(Edges::Bounded).agents::<Hare>("hares").agents::<Fox>("foxes");
        sim.bag_grid::<Hare>().bag_grid::<Fox>();
        sim.setup("populate", move |mut spawner: Spawner, grid: Res<Grid>| {
            spawner.spawn_n(hares, |me| Hare(grid.random_cell(me.rng()), Score(-1)));
            spawner.spawn_n(foxes, |me| Fox(grid.random_cell(me.rng()), Score(-1)));
        });
        declare(sim);
    })
}

const ALL_EDGES: [Edges; 4] = [Edges::Torus, Edges::Bounded, Edges::WrapX, Edges::WrapY];

/// Whether a world wraps along the axis of this name.
fn wraps(edges: Edges, axis: &str) -> bool {
    matches!((edges, axis), (Edges::Torus, _) | (Edges::WrapX, "x") | (Edges::WrapY, "y"))
}

fn run(model: Model, steps: u64) -> Simulation {
    let mut sim = model.build().unwrap();
    sim.run(steps).unwrap();
    sim
}

/// The id, cell and score of each `K`, in order of id.
fn animals<K: Kind>(sim: &mut Simulation) -> Vec<(i64, Cell, i64)> {
    let list = |all: Agents<K, (&Cell, &Score)>| -> Vec<_> {
        all.iter().map(|(id, (cell, score))| (id.get() as i64, *cell, score.0)).collect()
    };
    sim.inspect(list).unwrap()
}

#[track_caller]
fn assert_fails(model: Model, words: &[&str]) {
    let error = model.build().and_then(|mut sim| sim.run(5)).unwrap_err().to_string();
    for word in words {
        assert!(error.contains(word), "`{word}` is not in: {error}");
    }
}

/// Runs the model on one thread, and on several with shuffled rows.
#[track_caller]
fn assert_reproducible(model: Model, steps: u64) {
    assert_eq!(model.threads(3).steps(steps).check().unwrap().differs_after, None);
}

/// Fails unless `draw` gives exactly the `expected`, each about as often.
#[track_caller]
fn assert_uniform<T: Ord + Debug + Copy>(expected: &[T], mut draw: impl FnMut() -> T) {
    let mut counts = BTreeMap::new();
    (0..400 * expected.len()).for_each(|_| *counts.entry(draw()).or_insert(0u32) += 1);
    assert_eq!(counts.keys().copied().collect::<Vec<_>>(), sorted(expected.iter().copied()));
    assert!(counts.values().all(|count| count.abs_diff(400) < 100), "{counts:?}");
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

/// Runs `test` with a seeded generator.
fn with_rng(test: fn(&mut ModelRng)) {
    run(
        Model::new("draws", move |sim, _| {
            _ = sim.phase("test", move |mut rng: ModelRng| test(&mut rng))
        }),
        1,
    );
}
