use std::collections::BTreeMap;
use std::sync::Arc;

use krab::prelude::*;

use crate::{Ant, Bee, Value, ants, run, values};

#[derive(Resource)]
struct Count(usize);

#[test]
fn six_agents_count_once_and_die() {
    let model = ants(6, |sim| {
        sim.resource("count", Count(0));
        sim.phase("act", |mut ants: Agents<Ant>, mut count: ResMut<Count>| {
            count.0 += ants.par_each(|me, ()| {
                me.die();
                true
            });
        });
    });
    let mut sim = run(model, 3);
    assert_eq!(sim.inspect(|count: Res<Count>| count.0).unwrap(), 6);
    assert_eq!((sim.population::<Ant>(), sim.steps_done(), sim.agent_steps()), (0, 3, 6));
}

#[test]
fn population_changes_by_births_minus_deaths() {
    for (births, deaths) in [(1, 0), (0, 1), (4, 4), (0, 10), (10, 10), (10, 3)] {
        let model = ants(10, move |sim| {
            sim.phase("act", move |mut ants: Agents<Ant>| {
                ants.par_each(|me, ()| {
                    if me.id().get() < births {
                        me.spawn(Ant(Value(100 + me.id().get())));
                    }
                    if me.id().get() < deaths {
                        me.die();
                    }
                });
            });
        });
        let survivors = (deaths..10).map(|id| (id, id));
        let newborns = (0..births).map(|parent| (10 + parent, 100 + parent));
        assert_eq!(
            values::<Ant>(&mut run(model, 1)),
            survivors.chain(newborns).collect::<Vec<_>>()
        );
    }
}

#[test]
fn several_deaths_of_one_agent_count_once() {
    let model = ants(3, |sim| {
        sim.phase("act", |mut ants: Agents<Ant>| {
            ants.par_each(|me, ()| {
                me.kill(AgentId::new(0));
                me.kill(AgentId::new(1));
                me.kill(AgentId::new(99));
                if me.id().get() == 0 {
                    me.die();
                    me.die();
                }
            });
            assert!(!ants.kill(AgentId::new(0)));
        });
    });
    let mut sim = run(model, 1);
    assert_eq!(sim.inspect(|census: Census<Ant>| census.deaths_in("act")).unwrap(), 2);
    assert_eq!(values::<Ant>(&mut sim), [(2, 2)]);
}

#[test]
fn the_dead_are_skipped_and_newborns_wait_for_the_end_of_the_step() {
    let model = ants(4, |sim| {
        sim.phase("act", |mut ants: Agents<Ant, &Value>| {
            ants.par_each(|me, value| if value.0 < 2 { me.die() } else { me.spawn(Ant(Value(9))) });
            assert_eq!(ants.par_each(|_, _| true), 2);
        });
        sim.phase("look", |ants: Agents<Ant, &Value>| {
            assert_eq!((ants.len(), ants.sum(|value| value.0)), (2, 5));
            let found: Vec<_> = (0..6).map(|id| ants.get(AgentId::new(id)).is_some()).collect();
            assert_eq!(found, [false, false, true, true, false, false]);
        });
    });
    assert_eq!(values::<Ant>(&mut run(model, 1)), [(2, 2), (3, 3), (4, 9), (5, 9)]);
}

#[test]
fn a_birth_hook_receives_both_ids() {
    let model = ants(2, |sim| {
        sim.on_birth::<Bee>(|bee, id, parent| {
            bee.0.0 = 100 * id.get() + parent.map_or(99, AgentId::get)
        });
        sim.phase("immigrate", |mut spawner: Spawner| spawner.spawn(Bee(Value(0))));
        sim.phase("breed", |mut ants: Agents<Ant>| ants.par_each(|me, ()| me.spawn(Bee(Value(0)))));
    });
    assert_eq!(values::<Bee>(&mut run(model, 1)), [(2, 200), (3, 301), (4, 499)]);
}

#[test]
fn heap_data_is_dropped_exactly_once() {
    #[derive(Component)]
    struct Diary(Vec<u64>, #[serde(skip)] Arc<()>);
    #[derive(Kind)]
    struct Writer(Cell, Diary);

    let witness = Arc::new(());
    let first = witness.clone();
    let model = Model::new("writers", move |sim, _: &NoParams| {
        let first = first.clone();
        sim.grid(Edges::Torus).agents::<Writer>("writers").bag_grid::<Writer>();
        sim.setup("populate", move |mut spawner: Spawner, grid: Res<Grid>| {
            spawner.spawn_n(9000, |me| {
                Writer(grid.random_cell(me.rng()), Diary(Vec::new(), first.clone()))
            });
        });
        sim.phase("live", |mut writers: Agents<Writer, (&Cell, &mut Diary)>, clock: Res<Clock>| {
            writers.par_each(|me, (cell, diary)| {
                assert!(diary.0.iter().all(|&id| id == me.id().get()));
                diary.0.push(me.id().get());
                if me.rng().random_bool(if clock.step().is_multiple_of(2) { 0.3 } else { 0.1 }) {
                    me.spawn(Writer(*cell, Diary(Vec::new(), diary.1.clone())));
                } else if me.rng().random_bool(0.25) {
                    me.die();
                }
            });
        });
    });
    let mut sim = model.clone().threads(3).build().unwrap();
    let others = Arc::strong_count(&witness) - 9000;
    sim.run_with(30, |sim| {
        assert_eq!(Arc::strong_count(&witness), others + sim.population::<Writer>());
        Ok(std::ops::ControlFlow::Continue(()))
    })
    .unwrap();
    drop((sim, model));
    assert_eq!(Arc::strong_count(&witness), 1);
}

/// What an agent does in a pass: a scramble of who and when, so that the plain model below can know it too.
struct Fate {
    children: Vec<(bool, u64)>,
    dies: bool,
    kills: Option<u64>,
}

fn fate(id: u64, step: u64, pass: u64) -> Fate {
    let scramble = |bits: u64| (bits ^ bits >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = scramble(scramble(scramble(id) + step) + pass) >> 16;
    // Booms and busts in turn, so that tables both grow and shrink.
    let (children, mortality) =
        (if bits % 100 < 15 { 1 + bits / 100 % 2 } else { 0 }, [5, 35][step as usize / 2 % 2]);
    Fate {
        children: (0..children)
            .map(|order| (bits >> (20 + order) & 1 == 0, bits + order))
            .collect(),
        dies: (bits >> 24) % 100 < mortality,
        kills: (bits >> 32).is_multiple_of(50).then_some(id + 1),
    }
}

fn follow_fate<K: Kind>(all: &mut Agents<K>, step: u64, pass: u64) {
    all.par_each(|me, ()| {
        let fate = fate(me.id().get(), step, pass);
        for (is_ant, value) in fate.children {
            if is_ant { me.spawn(Ant(Value(value))) } else { me.spawn(Bee(Value(value))) }
        }
        if fate.dies {
            me.die();
        }
        fate.kills.into_iter().for_each(|other| me.kill(AgentId::new(other)));
    });
}

/// The same step on a map from id to (is an ant, value).
fn plain_step(all: &mut BTreeMap<u64, (bool, u64)>, next_id: &mut u64, step: u64) {
    let mut births = Vec::new();
    for phase in [&[(true, 0), (false, 1), (true, 2)][..], &[(false, 3)]] {
        let mut doomed = Vec::new();
        for &(ants, pass) in phase {
            all.retain(|&id, &mut (is_ant, _)| {
                is_ant != ants || {
                    let fate = fate(id, step, pass);
                    births.extend(
                        fate.children
                            .into_iter()
                            .enumerate()
                            .map(|(order, child)| ((id, pass, order), child)),
                    );
                    doomed.extend(fate.kills);
                    !fate.dies
                }
            });
        }
        doomed.iter().for_each(|id| _ = all.remove(id));
    }
    births.sort();
    let parentless = [(false, 7), (true, 0), (true, 1), (true, 2), (false, 8)];
    for child in births.into_iter().map(|(_, child)| child).chain(parentless) {
        all.insert(*next_id, child);
        *next_id += 1;
    }
}

#[test]
fn ids_and_rows_match_a_plain_model() {
    for (n, threads) in [(0, 1), (50, 2), (9000, 1), (9000, 3), (20_000, 8)] {
        let model = ants(n, |sim| {
            sim.phase("immigrate", |mut spawner: Spawner| {
                spawner.spawn(Bee(Value(7)));
                spawner.spawn_n(3, |me| Ant(Value(me.index() as u64)));
                spawner.spawn(Bee(Value(8)));
            });
            sim.phase(
                "first",
                |mut ants: Agents<Ant>, mut bees: Agents<Bee>, clock: Res<Clock>| {
                    follow_fate(&mut ants, clock.step(), 0);
                    follow_fate(&mut bees, clock.step(), 1);
                    follow_fate(&mut ants, clock.step(), 2);
                },
            );
            sim.phase("second", |mut bees: Agents<Bee>, clock: Res<Clock>| {
                follow_fate(&mut bees, clock.step(), 3)
            });
        });
        let mut sim = model.threads(threads).build().unwrap();
        let mut next_id = n as u64;
        let mut plain: BTreeMap<_, _> = (0..next_id).map(|id| (id, (true, id))).collect();
        for step in 1..=8 {
            let before = sim.population::<Ant>();
            sim.step().unwrap();
            plain_step(&mut plain, &mut next_id, step);
            let of_kind = |ants| -> Vec<_> {
                plain
                    .iter()
                    .filter(|(_, agent)| agent.0 == ants)
                    .map(|(&id, agent)| (id, agent.1))
                    .collect()
            };
            assert_eq!(values::<Ant>(&mut sim), of_kind(true), "{n} ants, step {step}");
            assert_eq!(values::<Bee>(&mut sim), of_kind(false), "{n} ants, step {step}");
            let (births, deaths) =
                sim.inspect(|ants: Census<Ant>| (ants.births(), ants.deaths())).unwrap();
            assert_eq!(before + births - deaths, sim.population::<Ant>());
        }
        let look_up_all = move |ants: Agents<Ant, &Value>| -> Vec<_> {
            (0..next_id + 9).filter_map(|id| Some((id, ants.get(AgentId::new(id))?.0))).collect()
        };
        assert_eq!(sim.inspect(look_up_all).unwrap(), values::<Ant>(&mut sim));
    }
}
