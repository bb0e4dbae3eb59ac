//! The model's reference figures, from an independent program with a uniform shuffle and from Mesa.

mod passes;

use civilviolence::{Params, Schedule, model};
use krab::{Model, Simulation};

fn count(sim: &mut Simulation, metric: &str) -> f64 {
    sim.metric(metric).unwrap().to_f64().unwrap()
}

/// For each seed, the means of `active` and `jailed` over these steps, and `jailed` after the last.
fn runs(model: &Model<Params>, seeds: u64, steps: std::ops::RangeInclusive<u64>) -> Vec<[f64; 3]> {
    let run = |seed| {
        let (mut sim, mut figures) = (model.clone().seed(seed).build().unwrap(), [0.0; 3]);
        sim.run(steps.start() - 1).unwrap();
        for _ in steps.clone() {
            sim.step().unwrap();
            let (jailed, weight) = (count(&mut sim, "jailed"), 1.0 / steps.clone().count() as f64);
            figures = [
                figures[0] + weight * count(&mut sim, "active"),
                figures[1] + weight * jailed,
                jailed,
            ];
        }
        figures
    };
    (0..seeds).map(run).collect()
}

fn mean(runs: &[[f64; 3]], figure: usize) -> f64 {
    runs.iter().map(|run| run[figure]).sum::<f64>() / runs.len() as f64
}

/// The reference has this standard deviation between seeds, and its mean is of this many seeds.
#[track_caller]
fn assert_near(runs: &[[f64; 3]], figure: usize, (expected, deviation, seeds): (f64, f64, f64)) {
    let (mean, error) =
        (mean(runs, figure), deviation * (1.0 / runs.len() as f64 + 1.0 / seeds).sqrt());
    assert!((mean - expected).abs() < 3.0 * error, "{mean} is not {expected} ± {error}");
}

fn restless(dim: u32) -> Model<Params> {
    model().dim(dim).params(Params {
        cop_density: 0.04,
        legitimacy: 0.82,
        max_jail_term: 30,
        ..Params::default()
    })
}

#[test]
fn the_first_steps_match_under_both_schedules() {
    for (schedule, seeds) in [(Schedule::Parallel, 8), (Schedule::Shuffled, 3)] {
        let runs =
            runs(&model().dim(256).params(Params { schedule, ..Params::default() }), seeds, 1..=3);
        assert_near(&runs, 0, (74.0, 18.4, 200.0));
        assert_near(&runs, 2, (1216.0, 51.0, 200.0));
    }
}

#[test]
fn a_restless_town_matches_in_the_long_run() {
    let runs = runs(&restless(128), 2, 50..=200);
    assert_near(&runs, 0, (178.0, 20.0, 20.0));
    assert_near(&runs, 1, (2266.0, 162.0, 20.0));
}

#[test]
fn a_small_one_matches_mesa_and_the_same_rules_as_passes_do_not() {
    let in_turns = runs(&restless(40), 8, 50..=200);
    // Mesa's figures have standard errors of 1.1 and 10.
    assert_near(&in_turns, 0, (15.5, 1.1 * 20f64.sqrt(), 20.0));
    assert_near(&in_turns, 1, (223.0, 10.0 * 20f64.sqrt(), 20.0));
    let at_once =
        runs(&passes::model().params(restless(40).settings().params.clone()), 8, 50..=200);
    assert!(mean(&at_once, 0) > 1.5 * mean(&in_turns, 0), "{at_once:?}");
}

#[test]
fn no_result_depends_on_threads_or_rows() {
    let hash = |threads| {
        let mut sim = model().dim(260).threads(threads).build().unwrap();
        sim.step().unwrap();
        sim.state_hash().unwrap()
    };
    assert_eq!([2, 3, 8].map(hash), [hash(1); 3]);
    assert_eq!(model().dim(260).steps(1).check().unwrap().differs_after, None);
}
