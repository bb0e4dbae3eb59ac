//! Flockers against an independent implementation's figures, and against its rule written out plainly.

use flockers::{Bird, Params, Velocity, model};
use krab::prelude::*;
use krab::{Metric, VectorWidth};

const SEEDS: u64 = 10;

/// The mean `neighbours` and `polarization` of several seeds.
fn mean_metrics(birds: usize, dim: u32, steps: u64) -> [f64; 2] {
    let mut means = [0.0; 2];
    for seed in 0..SEEDS {
        let mut sim = model().agents(birds).dim(dim).seed(seed).build().unwrap();
        sim.run(steps).unwrap();
        for (mean, name) in means.iter_mut().zip(["neighbours", "polarization"]) {
            *mean += sim.metric(name).unwrap().to_f64().unwrap() / SEEDS as f64;
        }
    }
    means
}

#[test]
fn matches_the_reference_figures() {
    // The mean and standard deviation of 20 seeds. The last polarization is known to its rounding.
    let reference = [
        ((4000, 200, 1), [(31.44, 0.16), (0.006, 0.003)]),
        ((4000, 200, 20), [(32.82, 0.22), (0.13, 0.06)]),
        ((1000, 100, 400), [(30.71, 0.09), (0.999, 0.0005)]),
    ];
    for ((birds, dim, steps), figures) in reference {
        for (ours, (mean, deviation)) in mean_metrics(birds, dim, steps).into_iter().zip(figures) {
            let standard_error = deviation * (1.0 / 20.0 + 1.0 / SEEDS as f64).sqrt();
            assert!(
                (ours - mean).abs() < 4.0 * standard_error,
                "{ours} against {mean} after {steps} steps"
            );
        }
    }
}

/// x, y, vx and vy of each bird.
fn birds(sim: &mut Simulation) -> Vec<[f64; 4]> {
    let list = |birds: Agents<Bird, (&Point, &Velocity)>| -> Vec<_> {
        birds
            .iter()
            .map(|(_, (at, v))| [at.x, at.y, v.vector().x, v.vector().y].map(f64::from))
            .collect()
    };
    sim.inspect(list).unwrap()
}

#[test]
fn a_step_follows_the_rule() {
    let params = Params { randomness: 0.0, ..Params::default() };
    let mut sim = model().agents(300).dim(60).params(params).build().unwrap();
    sim.run(3).unwrap();
    let before = birds(&mut sim);
    sim.step().unwrap();
    let shortest = |d: f64| d - 60.0 * (d / 60.0).round();
    for (i, (bird, after)) in before.iter().zip(birds(&mut sim)).enumerate() {
        let others = before.iter().enumerate().filter(|&(j, _)| j != i);
        let seen = others.map(|(_, other)| ([0, 1].map(|k| shortest(bird[k] - other[k])), other));
        let near: Vec<_> = seen.filter(|(d, _)| d[0].hypot(d[1]) <= 10.0).collect();
        let want = [0, 1].map(|k| {
            let urges = near.iter().map(|(d, other)| {
                400.0 * d[k] / (d[0].hypot(d[1]).powi(4) + 1.0) - 0.8 * d[k] / 10.0
                    + 0.7 * other[2 + k]
            });
            urges.sum::<f64>() / near.len().max(1) as f64 + bird[2 + k]
        });
        for k in 0..2 {
            let velocity = 0.7 * want[k] / want[0].hypot(want[1]);
            assert!((after[2 + k] - velocity).abs() < 1e-4, "bird {i}");
            assert!(shortest(after[k] - bird[k] - velocity).abs() < 1e-4, "bird {i}");
        }
    }
}

#[test]
fn one_seed_gives_one_hash_on_any_threads_and_vectors() {
    let hash = |threads, width| {
        let mut sim = model()
            .agents(6000)
            .dim(260)
            .dim_y(230)
            .threads(threads)
            .vector_width(width)
            .build()
            .unwrap();
        sim.run(15).unwrap();
        sim.state_hash().unwrap()
    };
    let expected = hash(1, VectorWidth::Scalar);
    for threads in [1, 2, 3, 8] {
        for width in
            [VectorWidth::Scalar, VectorWidth::Bits128, VectorWidth::Bits256, VectorWidth::Widest]
        {
            assert_eq!(hash(threads, width), expected, "{threads} threads, {width:?}");
        }
    }
    assert_eq!(model().steps(20).check().unwrap().differs_after, None);
}

#[test]
fn the_smallest_runs_end_cleanly() {
    for (birds, dim, steps, neighbours) in [
        (0, 100, 5, Metric::Undefined),
        (10, 100, 0, Metric::Undefined),
        (1, 100, 5, Metric::Real(0.0)),
        (50, 1, 5, Metric::Real(49.0)),
    ] {
        let mut sim = model().agents(birds).dim(dim).build().unwrap();
        sim.run(steps).unwrap();
        assert_eq!(
            (sim.population::<Bird>(), sim.metric("neighbours").unwrap()),
            (birds, neighbours)
        );
        assert_eq!(sim.metric("polarization").unwrap() == Metric::Undefined, birds == 0);
    }
}
