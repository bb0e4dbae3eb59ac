use std::collections::BTreeSet;

use krab::prelude::*;

use crate::{Ant, Value, ants, assert_mentions, failure, run, values};

#[derive(Resource, Default)]
struct Log(Vec<Vec<u64>>);

fn log(sim: &mut Simulation) -> Vec<Vec<u64>> {
    sim.inspect(|log: Res<Log>| log.0.clone()).unwrap()
}

fn draw_and_log(mut ants: Agents<Ant, &mut Value>, mut rng: ModelRng, mut log: ResMut<Log>) {
    for nth in [0, 1] {
        ants.par_each(|me, value| value.0 = [me.rng().random(), me.rng().random()][nth]);
        log.0.push(ants.iter().map(|(_, value)| value.0).chain([rng.random()]).collect());
    }
}

#[test]
fn no_two_agents_steps_phases_passes_or_seeds_share_draws() {
    let model = ants(2000, |sim| {
        sim.resource("log", Log::default()).phase("a", draw_and_log).phase("b", draw_and_log);
    });
    let rows: Vec<_> = (0..3).flat_map(|seed| log(&mut run(model.clone().seed(seed), 3))).collect();
    assert_eq!(rows.iter().flatten().collect::<BTreeSet<_>>().len(), 3 * 3 * 4 * 2001);

    // Any two rows, also shifted by one agent, agree on half of their bits: 64,000 ± 179.
    for (i, a) in rows.iter().enumerate() {
        for (b, shift) in rows[..i].iter().flat_map(|b| [(b, 0), (b, 1)]).chain([(a, 1)]) {
            let differing: u32 =
                a[..2000].iter().zip(&b[shift..]).map(|(a, b)| (a ^ b).count_ones()).sum();
            assert!(differing.abs_diff(64_000) < 900, "{differing} bits differ");
        }
    }
}

#[test]
fn a_phase_draws_the_same_whatever_other_phases_do() {
    let draw =
        |mut ants: Agents<Ant, &mut Value>| ants.par_each(|me, value| value.0 = me.rng().random());
    let alone = ants(10, move |sim| _ = sim.phase("draw", draw));
    let second = ants(10, move |sim| _ = sim.phase("other", draw).phase("draw", draw));
    assert_eq!(values::<Ant>(&mut run(alone, 2)), values::<Ant>(&mut run(second, 2)));
}

#[test]
fn distributions_have_their_moments() {
    let model = ants(100_000, |sim| {
        sim.phase("draw", |mut ants: Agents<Ant>| {
            let moments = ants.par_each(|me, ()| {
                let x: f64 = me.rng().sample(krab::rand_distr::StandardNormal);
                [x, x * x, x * x * x * x].map(|power| power / 100_000.0)
            });
            for (moment, (expected, error)) in
                moments.into_iter().zip([(0.0, 0.0032), (1.0, 0.0045), (3.0, 0.031)])
            {
                assert!((moment - expected).abs() < 4.0 * error, "{moments:?}");
            }
        });
    });
    assert_eq!(run(model, 3).steps_done(), 3);
}

fn samples(
    n: usize,
    steps: u64,
    sample: fn(&mut Agents<Ant, &Value>) -> Vec<AgentId>,
) -> Vec<Vec<u64>> {
    let model = ants(n, move |sim| {
        sim.resource("log", Log::default());
        sim.phase("sample", move |mut ants: Agents<Ant, &Value>, mut log: ResMut<Log>| {
            log.0.push(sample(&mut ants).into_iter().map(AgentId::get).collect());
        });
    });
    log(&mut run(model, steps))
}

#[test]
fn samples_come_in_every_order_equally_often() {
    let orders = samples(3, 6000, |ants| ants.sample(5));
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        assert!((850..=1150).contains(&orders.iter().filter(|&drawn| *drawn == order).count()));
    }
}

#[test]
fn filtered_samples_are_distinct_and_spread_over_all_chunks() {
    let picks = samples(9000, 40, |ants| ants.sample_where(100, |value| value.0 % 3 == 0));
    for pick in &picks {
        assert_eq!(pick.iter().filter(|&id| id % 3 == 0).collect::<BTreeSet<_>>().len(), 100);
    }
    let mean = picks.iter().flatten().sum::<u64>() as f64 / 4000.0;
    assert!((mean - 4498.5).abs() < 4.0 * 41.1, "{mean}");
    assert_eq!(samples(9000, 1, |ants| ants.sample(0)), [[0; 0]]);
}

#[test]
fn weighted_samples_follow_the_weights_without_replacement() {
    let picks = samples(4, 12_000, |ants| ants.sample_weighted(2, |value| value.0 as f64 * 1e-310));
    for (first, second) in (0..4).flat_map(|first| (0..4).map(move |second| (first, second))) {
        let chance = if first == second {
            0.0
        } else {
            first as f64 / 6.0 * second as f64 / (6 - first) as f64
        };
        let seen = picks.iter().filter(|&pick| *pick == [first, second]).count() as f64;
        assert!(
            (seen - 12_000.0 * chance).abs() <= 4.0 * (12_000.0 * chance).sqrt(),
            "{first}, {second}: {seen}"
        );
    }
}

#[test]
fn a_bad_weight_names_the_agent() {
    let sample =
        |mut ants: Agents<Ant, &Value>| _ = ants.sample_weighted(1, |value| 1.0 - value.0 as f64);
    assert_mentions(
        &failure(ants(3, move |sim| _ = sim.phase("pick", sample))),
        &["agent 2", "-1", "`pick`"],
    );
}

#[test]
fn a_chance_draws_alike_through_rand_and_the_stream_itself() {
    let outcomes = |toss: fn(&mut Stream, f64) -> bool| {
        let phase = move |mut ants: Agents<Ant, &mut Value>| {
            ants.par_each(|me, value| {
                let tosses = [0.3, 1.0, 0.5, 0.0, 0.9].map(|chance| toss(me.rng(), chance));
                value.0 = tosses.into_iter().fold(0, |bits, toss| 2 * bits + u64::from(toss));
            });
        };
        crate::values::<Ant>(&mut run(ants(1000, move |sim| _ = sim.phase("toss", phase)), 1))
    };
    assert_eq!(outcomes(Stream::random_bool), outcomes(RngExt::random_bool));
}
