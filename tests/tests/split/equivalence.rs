//! A split run gives the same state and files as a run in one process.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use krab::files::{Inputs, Outputs};
use krab::prelude::*;
use krab::{Bins, Counter, Date, StateHash};
use tempfile::TempDir;

use crate::models::{Params, meadow, sea};
use crate::split;

/// The final hash, and the tables and rasters by name.
type Results = (StateHash, BTreeMap<String, Vec<u8>>);

fn record<P: Parameters>(ranks: usize, model: &Model<P>, folder: &Path) -> Results {
    let outputs = Outputs::new()
        .folder(folder)
        .agents_every(13)
        .fields_every(13)
        .checkpoint(folder.join("saved"));
    let hash = split(ranks, model, |model| outputs.start(model)?.run()?.state_hash());
    let files =
        [folder.to_owned(), folder.join("rasters")].into_iter().flat_map(fs::read_dir).flatten();
    let files = files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some());
    let named = files
        .map(|path| (path.file_name().unwrap().display().to_string(), fs::read(path).unwrap()));
    (hash.unwrap_or_else(|error| panic!("{} on {ranks}: {error}", model.name())), named.collect())
}

#[track_caller]
fn assert_same(found: &Results, expected: &Results, case: &str) {
    let differing = expected.1.iter().filter(|(name, bytes)| found.1.get(*name) != Some(bytes));
    assert_eq!(
        (found.0, Vec::from_iter(differing.map(|file| file.0))),
        (expected.0, vec![]),
        "{case}"
    );
}

/// Checks that `model` gives the same results on several ranks as on one, also when it is resumed
/// on another number of ranks.
fn assert_splits<P: Parameters>(model: Model<P>, steps: u64) {
    let folder = TempDir::new().unwrap();
    let (path, model) = (|name: &str| folder.path().join(name), model.steps(steps));
    let whole = record(1, &model, &path("1"));
    for ranks in [2, 3, 5] {
        assert_same(
            &record(ranks, &model, &path(&ranks.to_string())),
            &whole,
            &format!("{} on {ranks}", model.name()),
        );
    }
    record(3, &model.clone().steps(steps / 3), &path("parts"));
    let resumed = |steps| {
        Inputs::new().resume(path("parts/saved")).apply(model.clone()).unwrap().steps(steps)
    };
    record(1, &resumed(steps / 2), &path("parts"));
    let mut parts = record(4, &resumed(steps), &path("parts"));
    // `run.json` records the STEPS that the run was begun with, so it is not compared.
    parts.1.insert("run.json".to_owned(), whole.1["run.json"].clone());
    assert_same(&parts, &whole, &format!("{} resumed", model.name()));
}

#[test]
fn wolves_and_sheep() {
    for hunt in [wolfsheepgrass::Hunt::Pairs, wolfsheepgrass::Hunt::Counts] {
        let params = wolfsheepgrass::Params { hunt, ..Default::default() };
        assert_splits(wolfsheepgrass::model().params(params).agents(1500).dim(61), 30);
    }
}

#[test]
fn more_agents_than_a_wave_or_a_block() {
    let (model, folder) =
        (wolfsheepgrass::model().agents(160_000).dim(300).steps(1), TempDir::new().unwrap());
    assert_same(
        &record(2, &model, &folder.path().join("2")),
        &record(1, &model, &folder.path().join("1")),
        "",
    );
}

#[test]
fn flockers() {
    assert_splits(flockers::model().agents(600).dim(67), 30);
}

#[test]
fn ants() {
    assert_splits(antsforaging::model().dim(31), 60);
}

const VARIANTS: [Params; 3] = [
    Params { wraps: true, crowds: false },
    Params { wraps: true, crowds: true },
    Params { wraps: false, crowds: true },
];

#[test]
fn all_that_can_be_split_on_a_grid() {
    VARIANTS.into_iter().for_each(|params| assert_splits(meadow().params(params), 52));
}

#[test]
fn all_that_can_be_split_on_a_plane() {
    VARIANTS.into_iter().for_each(|params| assert_splits(sea().params(params), 52));
}

#[test]
fn worlds_that_are_empty_thin_or_vast() {
    assert_splits(wolfsheepgrass::model().agents(0).dim(9), 6);
    assert_splits(wolfsheepgrass::model().agents(3).dim(5), 30);
    assert_splits(flockers::model().agents(2).dim(51), 30);
    assert_splits(flockers::model().agents(300).dim(1_000_000).dim_y(90), 6);

    #[derive(Kind)]
    struct Nomad(Cell);
    let roam = |mut all: Agents<Nomad, &mut Cell>, bags: BagGrid<Nomad>, grid: Res<Grid>| {
        all.par_each(|me, cell| {
            let next = grid.random_nearby(*cell, 1, me.rng());
            *cell = if bags.count(next).is_multiple_of(2) { next } else { *cell };
        });
    };
    let sparse = Model::new("nomads", move |sim, _: &NoParams| {
        sim.grid(Edges::Torus).agents::<Nomad>("nomads").bag_grid::<Nomad>().phase("roam", roam);
        sim.setup("camp", |mut spawner: Spawner| spawner.spawn_n(99, |_| Nomad(Cell::new(0, 0))));
    });
    assert_splits(sparse.dim(1_000_000_000), 30);
}

#[test]
fn agents_and_layers_from_files() {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    let model = wolfsheepgrass::model().agents(900).dim(40).steps(13);
    record(1, &model, &path("first"));
    let inputs = Inputs::new()
        .init("sheep", path("first/sheep.csv"))
        .layer("grass", path("first/rasters/grass_000013.asc"));
    assert_splits(inputs.apply(model).unwrap(), 12);
}

#[test]
fn bands_follow_a_crowd() {
    #[derive(Kind)]
    struct Lemming(Cell);
    let busiest = Arc::new(AtomicUsize::new(0));
    let seen = busiest.clone();
    let model = Model::new("lemmings", move |sim, _: &NoParams| {
        sim.grid(Edges::Torus).agents::<Lemming>("lemmings").bag_grid::<Lemming>();
        sim.setup("crowd", |mut spawner: Spawner| {
            spawner.spawn_n(3000, |me| Lemming(Cell::new(0, me.index() as i32 / 100)))
        });
        sim.phase("leap", |mut all: Agents<Lemming, &mut Cell>| {
            all.par_each(|_, cell| cell.y += 5)
        });
        let seen = seen.clone();
        sim.phase("count", move |mut all: Agents<Lemming>, _: BagGrid<Lemming>| {
            let own = AtomicUsize::new(0);
            all.par_each(|_, ()| _ = own.fetch_add(1, Relaxed));
            seen.fetch_max(own.into_inner(), Relaxed);
        });
    });
    let loads = split(3, &model.dim(1000), |model| {
        let mut sim = model.build()?;
        // The hash waits for all ranks to end their step.
        let mut load_after = |steps| {
            sim.run(steps).and_then(|()| sim.state_hash()).map(|_| busiest.swap(0, Relaxed))
        };
        Ok([load_after(1)?, load_after(23)?, load_after(1)?])
    });
    // The crowd has moved on by half a band since the bands were cut.
    assert_eq!(loads.unwrap(), [1500, 3000, 1500]);
}

#[test]
fn counters_histograms_and_quantiles() {
    #[derive(Kind)]
    struct Walker(Cell);

    #[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
    struct Visit {
        row: i32,
    }

    let model = Model::new("reports", |sim, _: &NoParams| {
        sim.grid(Edges::Torus)
            .layer::<f32>("rain")
            .agents::<Walker>("walkers")
            .counter::<Visit>("visits");
        sim.setup("populate", |mut spawner: Spawner, grid: Res<Grid>, visits: Counter<Visit>| {
            spawner.spawn_n(300, |me| {
                visits.add(Visit { row: -1 });
                Walker(grid.random_cell(me.rng()))
            });
        });
        sim.phase(
            "walk",
            |mut all: Agents<Walker, &mut Cell>, grid: Res<Grid>, visits: Counter<Visit>| {
                visits.add(Visit { row: -2 });
                all.par_each(|me, cell| {
                    *cell = grid.random_nearby(*cell, 1, me.rng());
                    visits.add(Visit { row: cell.y });
                });
            },
        );
        sim.phase("rain", |mut rain: ResMut<Layer<f32>>, visits: Counter<Visit>| {
            rain.par_each(|patch, depth| {
                *depth += patch.rng().random::<f32>() * visits.count(|visit| visit.row == 3) as f32;
                visits.add(Visit { row: -3 });
            });
        });
        sim.histogram("rows", |all: Agents<Walker, &Cell>| {
            all.histogram(&Bins::whole(2..=15), |cell| cell.y)
        });
        sim.quantiles("depths", |rain: Res<Layer<f32>>| {
            rain.quantiles(&[0.1, 0.5], |depth| *depth)
        });
    });
    assert_splits(model.dim(20).start_date(Date::new(2026, 3, 1)), 9);
}
