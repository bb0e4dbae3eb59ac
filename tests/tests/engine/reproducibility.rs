use std::sync::atomic::{AtomicU64, Ordering};

use krab::bevy_ecs::prelude::Query;
use krab::prelude::*;

use crate::{Ant, Bee, Value, ants, run, values};

#[derive(Resource)]
struct Total(f64);

/// Walkers that breed, die, read each other, get sampled and feed a float sum back into themselves.
pub(crate) fn walkers(sim: &mut Builder) {
    sim.resource("total", Total(0.0)).double_buffer::<Ant, Value>();
    sim.phase(
        "walk",
        |mut ants: Agents<Ant, &mut Value>, past: Past<Ant, Value>, mut total: ResMut<Total>| {
            let feedback = total.0.to_bits() % 3;
            total.0 = ants.par_each(|me, value| {
                let next = past.get(AgentId::new(me.id().get() + 1)).map_or(0, |next| next.0 % 5);
                value.0 += me.rng().random_range(0..10) + next + feedback;
                me.rng().random::<f64>() * 10f64.powi(me.rng().random_range(-9..9))
            });
        },
    );
    sim.phase("live", |mut ants: Agents<Ant, &Value>| {
        ants.par_each(|me, value| match me.rng().random_range(0..10) {
            0 => me.die(),
            1 => me.spawn(Ant(*value)),
            _ => {}
        });
    });
    sim.phase("cull", |mut ants: Agents<Ant, &Value>, mut rng: ModelRng| {
        for id in ants.sample_weighted(rng.random_range(0..9), |value| value.0 as f64) {
            assert!(ants.kill(id));
        }
    });
}

#[test]
fn one_seed_gives_one_state_on_any_threads() {
    let end = |threads, seed| {
        let mut sim = run(ants(10_000, walkers).threads(threads).seed(seed), 15);
        (sim.state_hash().unwrap(), values::<Ant>(&mut sim))
    };
    let expected = end(1, 0);
    for threads in [2, 3, 7, 8] {
        assert!(end(threads, 0) == expected, "{threads} threads");
    }
    assert_ne!(end(2, 1).0, expected.0);
}

#[test]
fn looking_at_a_run_does_not_change_it() {
    let mut watched = ants(5000, walkers).build().unwrap();
    for _ in 0..5 {
        watched.step().unwrap();
        watched.metrics().unwrap();
        watched.state_hash().unwrap();
        watched.inspect(|past: Past<Ant, Value>| past.get(AgentId::new(1)).copied()).unwrap();
    }
    assert_eq!(watched.state_hash(), run(ants(5000, walkers), 5).state_hash());
}

#[test]
fn simulations_share_a_process_and_a_pool() {
    use rayon::prelude::*;
    let hash = |seed| run(ants(5000, walkers).seed(seed), 5).state_hash().unwrap();
    let side_by_side: Vec<_> = (0..8).into_par_iter().map(hash).collect();
    assert_eq!(side_by_side, (0..8).map(hash).collect::<Vec<_>>());
}

#[test]
fn the_hash_covers_every_part_of_the_state() {
    let changes: [fn(&mut Builder); 7] = [
        |_| {},
        |sim| _ = sim.phase("a", |mut total: ResMut<Total>| total.0 = 1.0),
        |sim| {
            _ = sim.phase("a", |mut ants: Agents<Ant, &mut Value>| {
                ants.get_mut(AgentId::new(2)).unwrap().0 += 1
            })
        },
        |sim| {
            _ = sim.phase("a", |mut ants: Agents<Ant, &mut Value>| {
                ants.par_each(|_, value| value.0 = 2 - value.0)
            })
        },
        |sim| _ = sim.phase("a", |mut ants: Agents<Ant>| _ = ants.kill(AgentId::new(1))),
        |sim| _ = sim.phase("a", |mut spawner: Spawner| spawner.spawn(Ant(Value(3)))),
        |sim| _ = sim.phase("a", |mut spawner: Spawner| spawner.spawn(Bee(Value(3)))),
    ];
    let hash = |change: fn(&mut Builder), steps| {
        run(ants(3, move |sim| change(sim.resource("total", Total(0.0)))), steps)
            .state_hash()
            .unwrap()
    };
    let mut hashes: Vec<_> =
        changes.iter().map(|&change| hash(change, 1)).chain([hash(|_| {}, 2)]).collect();
    hashes.sort();
    hashes.dedup();
    assert_eq!(hashes.len(), 8);
}

#[test]
fn check_passes_a_sound_model() {
    let check = ants(6000, walkers).steps(6).threads(3).check().unwrap();
    assert_eq!((check.differs_after, check.step, check.threads), (None, 6, 3));
}

#[test]
fn check_names_the_first_step_and_phase_that_depend_on_order() {
    let by_query = ants(100, |sim| {
        walkers(sim);
        let number = |mut values: Query<&mut Value>| {
            (0..).zip(&mut values).for_each(|(i, mut value)| value.0 = i)
        };
        sim.phase("number", number).every(3).after("walk");
    });
    let by_counter_in_newborns = ants(100, |sim| {
        sim.phase("breed", |mut ants: Agents<Ant>| {
            let counter = AtomicU64::new(0);
            ants.par_each(|me, ()| me.spawn(Bee(Value(counter.fetch_add(1, Ordering::Relaxed)))));
        });
    });
    for (model, step, phase) in [(by_query, 3, "number"), (by_counter_in_newborns, 1, "breed")] {
        let check = model.check().unwrap();
        assert_eq!((check.step, check.differs_after.as_deref()), (step, Some(phase)));
    }
}

#[test]
fn sums_are_exact() {
    let mut sim = run(ants(9001, |_| {}).threads(3), 0);
    let sums = sim.inspect(|ants: Agents<Ant, &Value>| {
        let cancelling = ants.sum(|value| [1.0, 1e100, -1e100][value.0 as usize % 3]);
        (
            cancelling,
            ants.sum(|value| (value.0, [-1i8, 2])),
            ants.count(|value| value.0 < 7),
            ants.mean(|value| value.0 as f64),
        )
    });
    assert_eq!(sums.unwrap(), (3001.0, (9000 * 9001 / 2, [-9001, 18_002]), 7, Some(4500.0)));
    assert_eq!(
        sim.inspect(|bees: Agents<Bee, &Value>| bees.mean(|value| value.0 as f64)).unwrap(),
        None
    );
}

#[test]
fn double_buffers_give_everyone_the_same_past() {
    let model = ants(5000, |sim| {
        sim.double_buffer::<Ant, Value>();
        for name in ["rotate", "rotate_again"] {
            sim.phase(name, |mut ants: Agents<Ant, &mut Value>, past: Past<Ant, Value>| {
                ants.par_each(|me, value| {
                    *value = *past.get(AgentId::new((me.id().get() + 4999) % 5000)).unwrap()
                });
            });
        }
    });
    let expected: Vec<_> = (0..5000).map(|id| (id, (id + 5000 - 6) % 5000)).collect();
    assert_eq!(values::<Ant>(&mut run(model.threads(3), 3)), expected);
}

#[test]
fn the_past_has_those_who_were_alive_when_the_phase_began() {
    let model = ants(3, |sim| {
        sim.double_buffer::<Ant, Value>();
        sim.phase("first", |mut ants: Agents<Ant>| _ = ants.kill(AgentId::new(0)));
        for (name, victim, expected) in
            [("second", 1, [false, true, true]), ("third", 2, [false, false, true])]
        {
            sim.phase(name, move |mut ants: Agents<Ant>, past: Past<Ant, Value>| {
                assert!(ants.kill(AgentId::new(victim)));
                assert_eq!([0, 1, 2].map(|id| past.get(AgentId::new(id)).is_some()), expected);
            });
        }
    });
    assert_eq!(run(model, 1).population::<Ant>(), 0);
}
