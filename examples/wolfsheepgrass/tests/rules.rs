//! WolfSheepGrass against an independent implementation's figures, and against its own books.

use krab::Is;
use krab::bevy_ecs::prelude::Query;
use krab::prelude::*;
use wolfsheepgrass::{Energy, Hunt, Params, Sheep, Wolf, model};

fn metrics<const N: usize>(sim: &mut Simulation, names: [&str; N]) -> [f64; N] {
    names.map(|name| sim.metric(name).unwrap().to_f64().unwrap())
}

#[test]
fn matches_the_reference_figures() {
    const SEEDS: u64 = 8;
    // Sheep, wolves and grass: the mean and standard deviation of 20 seeds.
    let reference = [
        (1, [(20_924.0, 47.0), (13_742.0, 44.0), (165_064.0, 315.0)]),
        (10, [(36_577.0, 319.0), (20_681.0, 122.0), (136_586.0, 572.0)]),
        (25, [(33_218.0, 361.0), (31_611.0, 324.0), (112_934.0, 669.0)]),
        (50, [(21_602.0, 339.0), (44_357.0, 369.0), (158_781.0, 1292.0)]),
        (100, [(24_202.0, 358.0), (40_240.0, 412.0), (154_393.0, 1437.0)]),
    ];
    let mut sims: Vec<_> = (0..SEEDS).map(|seed| model().seed(seed).build().unwrap()).collect();
    for (step, figures) in reference {
        sims.iter_mut().for_each(|sim| sim.run(step - sim.steps_done()).unwrap());
        for (name, (mean, deviation)) in ["sheep", "wolves", "grass"].into_iter().zip(figures) {
            let ours =
                sims.iter_mut().map(|sim| metrics(sim, [name])[0]).sum::<f64>() / SEEDS as f64;
            let standard_error = deviation * (1.0 / 20.0 + 1.0 / SEEDS as f64).sqrt();
            assert!(
                (ours - mean).abs() < 4.0 * standard_error,
                "{name} at step {step}: {ours} against {mean}"
            );
        }
    }
}

#[test]
fn one_seed_gives_one_hash_on_any_threads_and_by_either_hunt() {
    for (agents, dim) in [(12_000, 300), (12_000, 2)] {
        let hash = |threads, hunt| {
            let params = Params { hunt, ..Params::default() };
            let mut sim =
                model().agents(agents).dim(dim).threads(threads).params(params).build().unwrap();
            sim.run(30).unwrap();
            sim.state_hash().unwrap()
        };
        let expected = hash(1, Hunt::Pairs);
        for threads in [1, 2, 3, 8] {
            assert_eq!(
                [hash(threads, Hunt::Pairs), hash(threads, Hunt::Counts)],
                [expected; 2],
                "{threads} threads"
            );
        }
    }
    assert_eq!(model().agents(9000).dim(250).steps(15).check().unwrap().differs_after, None);
}

#[test]
fn each_step_populations_change_by_births_minus_deaths() {
    let mut sim = model().agents(9000).dim(250).build().unwrap();
    let entities = |sheep: Query<&Is<Sheep>>, wolves: Query<&Is<Wolf>>| {
        [sheep.count() as f64, wolves.count() as f64]
    };
    for _ in 0..60 {
        let [sheep, wolves] = sim.inspect(entities).unwrap();
        sim.step().unwrap();
        let [lambs, eaten, starved] =
            metrics(&mut sim, ["sheep_born", "sheep_eaten", "sheep_starved"]);
        let [pups, wolves_starved] = metrics(&mut sim, ["wolves_born", "wolves_starved"]);
        let expected = [sheep + lambs - eaten - starved, wolves + pups - wolves_starved];
        assert_eq!(sim.inspect(entities).unwrap(), expected);
        assert_eq!(metrics(&mut sim, ["sheep", "wolves"]), expected);
        assert!(lambs.min(eaten).min(starved).min(pups).min(wolves_starved) > 0.0);
    }
}

#[test]
fn each_eaten_sheep_feeds_one_wolf() {
    let params = Params { energy_cost: 0.0, wolf_reproduce: 0.0, ..Params::default() };
    let mut sim = model().agents(5000).dim(40).params(params).build().unwrap();
    let energy = |wolves: Agents<Wolf, &Energy>| wolves.sum(|energy| energy.0);
    let before = sim.inspect(energy).unwrap();
    sim.step().unwrap();
    let meals = (sim.inspect(energy).unwrap() - before) / 20.0;
    assert!(meals > 500.0 && (meals - metrics(&mut sim, ["sheep_eaten"])[0]).abs() < 0.01);
}

#[test]
fn the_share_of_sheep_is_rounded_down() {
    for (agents, sheep_share, sheep) in
        [(100, 0.29, 29.0), (9, 0.6, 5.0), (7, 1.0, 7.0), (7, 0.0, 0.0)]
    {
        let mut sim = model()
            .agents(agents)
            .dim(5)
            .params(Params { sheep_share, ..Params::default() })
            .build()
            .unwrap();
        assert_eq!(metrics(&mut sim, ["sheep", "wolves"]), [sheep, agents as f64 - sheep]);
    }
}

#[test]
fn the_smallest_runs_and_extinction_end_cleanly() {
    for (agents, dim, sheep_share) in [(0, 10, 0.6), (100, 1, 0.6), (500, 10, 0.0)] {
        let params = Params { sheep_share, ..Params::default() };
        let mut sim = model().agents(agents).dim(dim).params(params).build().unwrap();
        sim.run(200).unwrap();
        assert_eq!(
            metrics(&mut sim, ["sheep", "wolves", "grass"]),
            [0.0, 0.0, f64::from(dim * dim)]
        );
        assert_eq!(sim.steps_done(), 200);
    }
}
