//! The spaces, against brute force and known answers.

mod bags;
mod grid;
mod layers;
mod meetings;
mod plane;
mod space;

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

/// Runs `test` with a seeded generator.
fn with_rng(test: fn(&mut ModelRng)) {
    run(
        Model::new("draws", move |sim, _| {
            _ = sim.phase("test", move |mut rng: ModelRng| test(&mut rng))
        }),
        1,
    );
}
