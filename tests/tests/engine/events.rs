use std::cmp::Reverse;

use krab::prelude::*;

use crate::{
    Ant, Log, Value, ants, assert_mentions, assert_reproducible, failure, log, run, values,
};

#[derive(Data, Clone)]
struct Ring(u64);

fn note(event: Event<Ring>, mut log: ResMut<Log>) {
    log.0.push(event.0);
}

/// Ants, and a log of the rings that `plan` schedules in set-up.
fn bells(count: usize, plan: fn(&mut Agenda)) -> Model {
    ants(count, move |sim| {
        sim.event("ring", note).setup("plan", move |mut agenda: Agenda| plan(&mut agenda));
    })
}

#[test]
fn events_come_by_time_then_priority_then_as_scheduled() {
    let model = bells(0, |agenda| {
        for (time, tag) in [(9.0, 9), (2.0, 2), (7.0, 7), (4.0, 41), (4.0, 42)] {
            agenda.schedule(When::at(time), Ring(tag));
        }
        agenda.schedule(When::at(4.0).priority(1), Ring(40));
        agenda.schedule(When::at(-0.0), Ring(0));
    });
    assert_eq!(log(&mut run(model, 9)), [0, 2, 40, 41, 42, 7, 9]);
}

#[test]
fn random_events_and_cancellations_agree_with_a_sorted_list() {
    #[derive(Resource, Default)]
    struct Expected(Vec<u64>);

    let plan = |mut agenda: Agenda, mut expected: ResMut<Expected>, mut rng: ModelRng| {
        let mut all = Vec::new();
        for tag in 0..3000 {
            let (quarters, priority) = (rng.random_range(0..50u32), rng.random_range(-1..2));
            let when = When::at(f64::from(quarters) / 4.0).priority(priority);
            all.push(((quarters, Reverse(priority), tag), agenda.schedule(when, Ring(tag))));
            if rng.random_bool(0.7) {
                agenda.cancel(all.swap_remove(rng.random_range(0..all.len())).1);
            }
        }
        all.sort_by_key(|&(rank, _)| rank);
        expected.0 = all.iter().filter(|one| one.0.0 <= 40).map(|one| one.0.2).collect();
    };
    let model = ants(0, move |sim| {
        sim.resource("expected", Expected::default()).event("ring", note).setup("plan", plan);
    });
    let mut sim = run(model, 10);
    assert_eq!(Ok(log(&mut sim)), sim.inspect(|expected: Res<Expected>| expected.0.clone()));
}

#[test]
fn a_step_covers_the_times_up_to_its_number_before_its_phases() {
    let tenths = |clock: &Clock| clock.step() * 100 + (clock.time() * 10.0).round() as u64;
    let model = ants(0, move |sim| {
        sim.event("ring", move |_: Event<Ring>, clock: Res<Clock>, mut log: ResMut<Log>| {
            log.0.push(tenths(&clock));
        });
        sim.setup("plan", |mut agenda: Agenda| {
            for time in [0.5, 1.0, 1.1, 2.5] {
                agenda.schedule(When::at(time), Ring(0));
            }
        });
        sim.phase("tick", move |clock: Res<Clock>, mut log: ResMut<Log>| {
            log.0.push(9000 + tenths(&clock));
        });
    });
    assert_eq!(log(&mut run(model, 2)), [105, 110, 9110, 211, 9220]);
}

#[test]
fn a_repeat_does_not_drift_and_can_cancel_itself() {
    let tenths = bells(0, |agenda| _ = agenda.schedule(When::at(0.0).every(0.1), Ring(1)));
    assert_eq!(log(&mut run(tenths, 1000)).len(), 10_001);

    let thrice = |event: Event<Ring>, mut agenda: Agenda, mut log: ResMut<Log>| {
        log.0.push(event.0);
        if log.0.len() == 3 {
            agenda.cancel(event.id());
        }
    };
    let model = ants(0, move |sim| {
        let plan = |mut agenda: Agenda| _ = agenda.schedule(When::after(0.3).every(0.5), Ring(7));
        sim.event("ring", thrice).setup("plan", plan);
    });
    assert_eq!(log(&mut run(model, 9)), [7, 7, 7]);
}

#[test]
fn events_for_the_dead_are_dropped() {
    let model = ants(3, |sim| {
        sim.event("ring", |event: Event<Ring>, mut scene: Scene, mut log: ResMut<Log>| {
            log.0.push(event.agent().get());
            scene.kill(AgentId::new(event.0));
        });
        sim.setup("plan", |mut ants: Agents<Ant>| {
            ants.par_each(|me, ()| _ = me.schedule(When::at(1.0).every(1.0), Ring(1)));
        });
        sim.phase("cull", |mut ants: Agents<Ant>| _ = ants.kill(AgentId::new(2))).every(2);
    });
    assert_eq!(log(&mut run(model, 3)), [0, 2, 0, 2, 0]);
}

#[test]
fn passes_schedule_in_the_order_of_pass_id_and_call_and_can_cancel() {
    let plan = |mut ants: Agents<Ant>| {
        for pass in 0..2 {
            ants.par_each(|me, ()| {
                let tag = pass * 100_000 + me.id().get() * 10;
                let ids = [0, 1, 2].map(|call| me.schedule(When::after(0.5), Ring(tag + call)));
                me.cancel(ids[1]);
            });
        }
    };
    let model = ants(10_000, move |sim| _ = sim.event("ring", note).phase("plan", plan));
    let expected = (0..20_000).flat_map(|turn| [turn * 10, turn * 10 + 2]);
    assert!(log(&mut run(model.threads(3), 2)).into_iter().eq(expected));
}

#[test]
fn a_poisson_process_has_its_mean_and_variance_on_any_threads() {
    #[derive(Component, Clone, Copy)]
    struct Alarm(EventId);

    let wait = |unit: f64| When::after(-(1.0 - unit).ln() / 0.5);
    let model = ants(4000, move |sim| {
        sim.optional::<Alarm>("alarm").setup("plan", move |mut ants: Agents<Ant, &mut Value>| {
            ants.par_each(|me, count| {
                let when = wait(me.rng().random());
                me.schedule(when, Ring(1));
                let alarm = Alarm(me.schedule(When::at(3.0), Ring(1000)));
                me.insert(alarm);
                count.0 = 0;
            });
        });
        sim.phase("snooze", |mut ants: Agents<Ant, Option<&Alarm>>| {
            ants.par_each(|me, alarm| me.cancel(alarm.unwrap().0));
        });
        let ring =
            move |event: Event<Ring>, mut scene: Scene, mut agenda: Agenda, mut rng: ModelRng| {
                scene.write::<Value>(event.agent()).0 += event.0;
                agenda.schedule_for(event.agent(), wait(rng.random()), Ring(1));
            };
        sim.event("ring", ring);
    });
    let counts = values::<Ant>(&mut run(model.clone(), 10));
    let moment =
        |power| counts.iter().map(|one| (one.1 as f64 - 5.0).powi(power)).sum::<f64>() / 4e3;
    assert!(moment(1).abs() < 0.15 && (moment(2) - 5.0).abs() < 0.5, "{}", moment(2));
    assert_reproducible(model, 4);
}

#[test]
fn waiting_events_are_part_of_the_state() {
    let plans: [fn(&mut Agenda); 5] = [
        |agenda| _ = agenda.schedule(When::at(5.0), Ring(0)),
        |agenda| _ = agenda.schedule(When::at(5.0), Ring(1)),
        |agenda| _ = agenda.schedule(When::at(6.0), Ring(0)),
        |agenda| _ = agenda.schedule(When::at(5.0).every(1.0), Ring(0)),
        |agenda| _ = agenda.schedule_for(AgentId::new(0), When::at(5.0), Ring(0)),
    ];
    let hashes = plans.map(|plan| run(bells(1, plan), 1).state_hash().unwrap());
    assert!((0..5).all(|i| !hashes[..i].contains(&hashes[i])), "{hashes:?}");
}

#[test]
fn an_endless_chain_without_delay_is_an_error_and_a_long_one_is_not() {
    let chain = |length| {
        ants(0, move |sim| {
            sim.event("echo", |event: Event<Ring>, mut agenda: Agenda| {
                (event.0 > 0).then(|| agenda.schedule(When::after(0.0), Ring(event.0 - 1)));
            });
            sim.setup("plan", move |mut all: Agenda| _ = all.schedule(When::at(0.5), Ring(length)));
        })
    };
    assert_eq!(run(chain(50_000), 1).steps_done(), 1);
    assert_mentions(&failure(chain(u64::MAX)), &["stands still at 0.5", "`echo`", "delay"]);
}

#[test]
fn mistakes_name_the_cause_and_the_remedy() {
    #[derive(Data, Clone)]
    struct Knock;

    let cases: &[(fn(&mut Agenda), &[&str])] = &[
        (|agenda| _ = agenda.schedule(When::after(-1.0), Ring(0)), &["`ring`", "delay -1"]),
        (|agenda| _ = agenda.schedule(When::at(f64::NAN), Ring(0)), &["time NaN"]),
        (|agenda| _ = agenda.schedule(When::at(1.0).every(0.0), Ring(0)), &["every 0", "above 0"]),
        (|agenda| _ = agenda.schedule(When::at(1.0), Knock), &["`Event<Knock>`", "sim.event("]),
    ];
    cases.iter().for_each(|&(plan, words)| assert_mentions(&failure(bells(0, plan)), words));

    let cases: &[(fn(&mut Builder), &[&str])] = &[
        (|sim| _ = sim.phase("a", |_: Agenda| {}), &["`Agenda`", "sim.event("]),
        (|sim| _ = sim.event("a", note).event("b", note), &["`Ring` is declared twice"]),
        (
            |sim| {
                sim.phase("a", |mut ants: Agents<Ant>| {
                    ants.par_each(|me, ()| _ = me.schedule(When::at(5.0), Knock));
                });
            },
            &["phase `a`", "sim.event("],
        ),
        (
            |sim| {
                let late = |mut agenda: Agenda| _ = agenda.schedule(When::at(1.5), Ring(0));
                sim.event("ring", note).phase("late", late);
            },
            &["phase `late` at step 2", "time 1.5", "2 or more"],
        ),
        (
            |sim| {
                sim.event("ring", |event: Event<Ring>| _ = event.agent());
                sim.setup("plan", |mut all: Agenda| _ = all.schedule(When::at(0.25), Ring(0)));
            },
            &["event `ring` at time 0.25", "schedule_for"],
        ),
    ];
    cases.iter().for_each(|&(declare, words)| assert_mentions(&failure(ants(1, declare)), words));
}

#[test]
fn an_events_own_draws_do_not_depend_on_other_events() {
    let draws = |extra_events: u64, seed| {
        let model = ants(200, move |sim| {
            sim.event("ring", |event: Event<Ring>, mut rng: EventRng, mut log: ResMut<Log>| {
                let drawn = [(); 2].map(|()| rng.random::<u64>());
                log.0.extend(drawn.into_iter().filter(|_| event.agent().get() > 0));
            });
            sim.setup("plan", move |mut ants: Agents<Ant>, mut agenda: Agenda| {
                (0..extra_events)
                    .for_each(|_| _ = agenda.schedule_for(AgentId::new(0), When::at(0.1), Ring(0)));
                ants.par_each(|me, ()| _ = me.schedule(When::at(0.5).every(0.5), Ring(0)));
            });
        });
        log(&mut run(model.seed(seed), 2))
    };
    assert_eq!(draws(0, 1), draws(3, 1));
    let mut all = [draws(0, 1), draws(0, 2)].concat();
    let mean =
        all.iter().map(|&bits| bits as f64 / u64::MAX as f64).sum::<f64>() / all.len() as f64;
    assert!((mean - 0.5).abs() < 0.02, "{mean}");
    all.sort();
    all.dedup();
    assert_eq!(all.len(), 2 * 199 * 4 * 2, "each agent, event, step and seed has its own stream");

    let outside = ants(0, |sim| {
        _ = sim.event("ring", note).phase("draw", |mut rng: EventRng| _ = rng.random::<u8>())
    });
    assert_mentions(&failure(outside), &["phase `draw`", "`EventRng`", "use `ModelRng`"]);
    assert_mentions(
        &failure(ants(0, |sim| _ = sim.phase("a", |_: EventRng| {}))),
        &["`EventRng`", "sim.event("],
    );
}

#[test]
fn what_one_event_leaves_for_the_end_of_its_phase_is_done_before_the_next() {
    #[derive(Data, Clone)]
    struct Tie;

    let ring = |event: Event<Ring>,
                mut scene: Scene,
                mail: Mail<Tie>,
                mut ties: ResMut<Network<Tie>>,
                mut groups: ResMut<Groups<Tie>>,
                mut log: ResMut<Log>| {
        let ([first, second, third], group) = ([0, 1, 2].map(AgentId::new), GroupId::new(0));
        log.0.push(
            (100 * mail.waiting() + 10 * ties.edge_count() + groups.members(group).len()) as u64,
        );
        match event.0 {
            0 => scene.send(first, first, Tie),
            1 => _ = mail.read(first),
            2 => _ = (ties.link(first, second, Tie), groups.create([first, second], Tie)),
            3 => _ = scene.kill(second),
            4 => _ = ties.link(third, second, Tie),
            5 => _ = groups.join(second, group),
            _ => {}
        }
    };
    let model = ants(3, move |sim| {
        sim.mail::<Tie>("mail")
            .network::<Tie>("ties", Direction::Directed)
            .groups::<Tie>("groups")
            .event("ring", ring);
        sim.setup("plan", |mut agenda: Agenda| {
            (0..7).for_each(|nth| _ = agenda.schedule(When::at(0.5), Ring(nth)))
        });
    });
    assert_eq!(log(&mut run(model, 1)), [0, 100, 0, 12, 1, 1, 1]);
}

#[test]
fn the_rows_that_events_log_come_in_their_order() {
    let ring = |event: Event<Ring>, mut ants: Agents<Ant>, mut rows: krab::Log<u64>| {
        rows.push(3 * event.0);
        if event.0 % 2500 == 7 {
            ants.par_each(|me, ()| me.log(3 * event.0 + 1));
            rows.push(3 * event.0 + 2);
        }
    };
    let model = ants(1, move |sim| {
        sim.log::<u64>("rows").event("ring", ring);
        sim.setup("plan", |mut agenda: Agenda| {
            (0..6000).for_each(|nth| _ = agenda.schedule(When::at(0.5), Ring(nth)))
        });
    });
    let mut sim = model.build().unwrap();
    sim.keep_logs().unwrap();
    sim.step().unwrap();
    let expected = (0..18_000).filter(|row| row % 3 == 0 || row / 3 % 2500 == 7);
    assert!(sim.logged::<u64>().unwrap().copied().eq(expected));
}

#[test]
fn repeats_at_a_plain_fraction_come_equally_often_in_each_step() {
    for per_step in [3, 7, 10, 24, 49, 100, 365, 1440] {
        let interval = 1.0 / f64::from(per_step);
        let count = |_: Event<Ring>, clock: Res<Clock>, mut log: ResMut<Log>| {
            log.0.resize(clock.step() as usize, 0);
            log.0[clock.step() as usize - 1] += 1;
        };
        let plan = move |mut agenda: Agenda| {
            _ = agenda.schedule(When::after(interval).every(interval), Ring(0))
        };
        let model = ants(0, move |sim| {
            sim.event("ring", count).setup("plan", plan).phase("again", plan).at(7);
        });
        let (once, twice) = (per_step as u64, 2 * per_step as u64);
        assert_eq!(
            log(&mut run(model, 20)),
            [[once; 7].as_slice(), &[twice; 13]].concat(),
            "{per_step}"
        );
    }
}

#[test]
fn a_repeat_keeps_its_priority_at_a_time_that_floats_would_miss() {
    let model = bells(0, |agenda| {
        agenda.schedule(When::at(0.1).every(0.1).priority(1), Ring(1));
        agenda.schedule(When::at(0.3), Ring(0));
    });
    assert_eq!(log(&mut run(model, 1))[..5], [1, 1, 1, 0, 1]);
}

#[test]
fn repeats_from_any_other_time_are_plain_sums() {
    let first = std::f64::consts::FRAC_1_PI;
    let note = |_: Event<Ring>, clock: Res<Clock>, mut log: ResMut<Log>| {
        log.0.push(clock.time().to_bits())
    };
    let plan = move |mut agenda: Agenda| _ = agenda.schedule(When::at(first).every(0.1), Ring(0));
    let times =
        log(&mut run(ants(0, move |sim| _ = sim.event("ring", note).setup("plan", plan)), 3));
    assert_eq!(times, Vec::from_iter((0..27).map(|nth| (first + f64::from(nth) * 0.1).to_bits())));
}

#[test]
fn cancelling_an_id_of_another_run_spares_the_event_that_later_gets_it() {
    #[derive(Resource)]
    struct Alarm(Option<EventId>);

    let model = |stale: Option<EventId>| {
        let set = |mut ants: Agents<Ant>, mut alarm: ResMut<Alarm>| {
            let id = std::sync::OnceLock::new();
            ants.par_each(|me, ()| _ = id.set(me.schedule(When::after(1.0), Ring(7))));
            alarm.0 = id.into_inner();
        };
        ants(1, move |sim| {
            sim.event("ring", note).resource("alarm", Alarm(None)).phase("set", set).at(2);
            sim.setup("cancel", move |mut agenda: Agenda| {
                stale.into_iter().for_each(|id| agenda.cancel(id))
            });
        })
    };
    let stale = run(model(None), 2).inspect(|alarm: Res<Alarm>| alarm.0).unwrap();
    assert_eq!((stale.is_some(), log(&mut run(model(stale), 3))), (true, vec![7]));
}
