use std::collections::{BTreeMap, BTreeSet};

use krab::bevy_ecs::prelude::Query;
use krab::prelude::*;

use crate::{
    Ant, Bee, Log, Value, ants, assert_mentions, assert_reproducible, failure, log, run, values,
};

fn note_shuffled(mut scene: Scene, mut log: ResMut<Log>) {
    scene.each_shuffled::<(Ant, Bee)>(|_, me, _| log.0.push(me.id().get()));
}

#[test]
fn each_of_the_six_orders_is_as_likely_also_across_kinds() {
    for bees in [0, 1] {
        let model = ants(3 - bees, move |sim| {
            sim.setup("bees", move |mut s: Spawner| s.spawn_n(bees, |_| Bee(Value(0))));
            sim.phase("act", note_shuffled);
        });
        let (turns, mut counts) = (log(&mut run(model, 6000)), BTreeMap::new());
        turns.chunks(3).for_each(|order| *counts.entry(order).or_insert(0) += 1);
        assert_eq!(counts.len(), 6);
        assert!(counts.values().all(|count| (850..=1150).contains(count)), "{counts:?}");
    }
}

#[test]
fn each_round_of_a_phase_has_its_own_order_and_draws() {
    let twice = |mut scene: Scene, mut log: ResMut<Log>| {
        for _ in 0..2 {
            scene.each_shuffled::<Ant>(|_, me, rng| log.0.extend([me.id().get(), rng.random()]));
        }
    };
    let log = log(&mut run(ants(20, move |sim| _ = sim.phase("act", twice)), 1));
    let order = |round: &[u64]| round.iter().step_by(2).copied().collect::<Vec<_>>();
    assert_ne!(order(&log[..40]), order(&log[40..]));
    assert_eq!(log.iter().skip(1).step_by(2).collect::<BTreeSet<_>>().len(), 40);
}

#[test]
fn one_who_is_killed_before_its_turn_does_not_act() {
    let act = |mut scene: Scene, mut log: ResMut<Log>| {
        scene.each_by_id::<Ant>(|scene, me, _| {
            log.0.push(me.id().get());
            assert_eq!(scene.kill(AgentId::new(1)), me.id().get() == 0);
        });
    };
    let mut sim = run(ants(3, move |sim| _ = sim.phase("act", act)), 1);
    assert_eq!(log(&mut sim), [0, 2]);
    assert_eq!(sim.inspect(|ants: Census<Ant>| ants.deaths_in("act")), Ok(1));
}

#[test]
fn each_sees_what_earlier_ones_did() {
    let add_up = |mut scene: Scene| {
        scene.each_by_id::<Ant>(|scene, me, _| {
            let before = scene.get::<Value>(AgentId::new(me.id().get().wrapping_sub(1)));
            scene.write::<Value>(me).0 += before.map_or(0, |value| value.0);
        });
    };
    let mut sim = run(ants(5000, move |sim| _ = sim.phase("add_up", add_up)), 1);
    assert!(values::<Ant>(&mut sim).into_iter().eq((0..5000).map(|n| (n, n * (n + 1) / 2))));
}

#[test]
fn keys_order_the_turns_and_ties_go_by_lot() {
    let act = |mut scene: Scene, mut log: ResMut<Log>| {
        let key = |scene: &Scene, me| -((scene.read::<Value>(me).0 / 2) as f64);
        scene.each_by_key::<Ant, _>(key, |_, me, _| log.0.push(me.id().get()));
    };
    let turns = log(&mut run(ants(6, move |sim| _ = sim.phase("act", act)), 1000));
    assert!(turns.chunks(6).all(|order| order.iter().map(|id| id / 2).eq([2, 2, 1, 1, 0, 0])));
    let lower_first = turns.chunks(2).filter(|pair| pair[0] < pair[1]).count();
    assert!(lower_first.abs_diff(1500) < 120, "{lower_first}");
}

#[test]
fn a_newborn_exists_at_once_and_acts_from_the_next_round() {
    let breed = |mut scene: Scene, mut log: ResMut<Log>| {
        for _ in 0..2 {
            scene.each_by_id::<(Ant, Bee)>(|scene, me, _| {
                log.0.push(me.id().get());
                let child = scene.spawn(Bee(Value(0)));
                assert!(scene.is::<Bee>(child.id()) && !scene.is::<Ant>(child));
                assert_eq!(scene.read::<Value>(child.id()).0, me.id().get());
            });
        }
    };
    let model = ants(2, move |sim| {
        sim.on_birth(|bee: &mut Bee, _, parent| bee.0.0 = parent.unwrap().get());
        sim.phase("breed", breed);
    });
    let mut sim = run(model, 1);
    assert_eq!(log(&mut sim), [0, 1, 0, 1, 2, 3]);
    assert_eq!(values::<Bee>(&mut sim), [(2, 0), (3, 1), (4, 0), (5, 1), (6, 2), (7, 3)]);
    assert_eq!(sim.inspect(|bees: Census<Bee>| bees.births()), Ok(6));
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Badge(u64);

/// Each living agent's value, whether it is a bee, whether it sleeps, and its badge.
#[derive(Resource, Default)]
struct Ledger(BTreeMap<AgentId, (u64, bool, bool, Option<u64>)>);

/// Does everything a scene can at random, and the same to the ledger.
fn meddle(mut scene: Scene, mut ledger: ResMut<Ledger>) {
    for (ant, value) in
        scene.members::<Ant>().into_iter().map(|ant| (ant, scene.read::<Value>(ant)))
    {
        ledger.0.entry(ant.id()).or_insert((value.0, false, false, None));
    }
    let ledger = &mut ledger.0;
    scene.each_shuffled::<(Ant, Bee)>(|scene, me, rng| {
        assert!(!ledger[&me.id()].2);
        let (newest, value) = (ledger.last_key_value().unwrap().0.get(), rng.random());
        let other =
            AgentId::new(newest.saturating_sub(rng.random_range(0..2 * ledger.len() as u64)));
        assert_eq!(scene.get::<Value>(other).map(|v| v.0), ledger.get(&other).map(|one| one.0));
        let (action, mut entry) = (rng.random_range(0..12), ledger.get_mut(&other));
        let mut was_asleep = |now| entry.as_mut().map(|one| std::mem::replace(&mut one.2, now));
        match action {
            0..4 => assert_eq!(scene.kill(other), ledger.remove(&other).is_some()),
            4 => {
                _ = ledger.insert(scene.spawn(Ant(Value(value))).id(), (value, false, false, None))
            }
            5 => _ = ledger.insert(scene.spawn(Bee(Value(value))).id(), (value, true, false, None)),
            6 => assert_eq!(scene.sleep(other), was_asleep(true) == Some(false)),
            7 | 8 => assert_eq!(scene.wake(other), was_asleep(false) == Some(true)),
            9 if newest % 3 == 0 => {
                entry.into_iter().for_each(|one| one.3 = Some(value));
                scene.insert(other, Badge(value));
            }
            10 => {
                entry.into_iter().for_each(|one| one.3 = None);
                scene.remove::<Badge>(other);
            }
            _ => {
                entry.into_iter().for_each(|one| one.0 = value);
                scene.get_mut(other).into_iter().for_each(|own: &mut Value| own.0 = value);
            }
        }
        assert_eq!(scene.population::<(Ant, Bee)>(), ledger.len());
    });
}

fn audit(
    ants: Agents<Ant, (&Value, Option<&Badge>)>,
    bees: Agents<Bee, (&Value, Option<&Badge>)>,
    ledger: Res<Ledger>,
) {
    let entry = |is_bee, (id, (value, badge)): (AgentId, (&Value, Option<&Badge>))| {
        let sleeps = ants.is_asleep(id) || bees.is_asleep(id);
        (id, (value.0, is_bee, sleeps, badge.map(|badge| badge.0)))
    };
    let all =
        ants.iter().map(|ant| entry(false, ant)).chain(bees.iter().map(|bee| entry(true, bee)));
    assert_eq!(all.collect::<BTreeMap<_, _>>(), ledger.0);
}

#[test]
fn random_changes_agree_with_a_plain_ledger_on_any_rows() {
    for (seed, count) in (0..).zip([1, 7, 70, 300, 5000]) {
        let model = ants(count, |sim| {
            sim.optional::<Badge>("badge").resource("ledger", Ledger::default());
            sim.phase("meddle", meddle).phase("again", meddle).phase("audit", audit).every(2);
        });
        let mut sim = run(model.clone().seed(seed), 9);
        assert_eq!(sim.inspect(audit), Ok(()));
        assert_reproducible(model.seed(seed), 6);
    }
}

#[test]
fn newborns_of_scenes_and_of_passes_share_one_count_of_ids() {
    let model = ants(2, |sim| {
        sim.phase("pass", |mut ants: Agents<Ant>| ants.par_each(|me, ()| me.spawn(Bee(Value(1)))));
        sim.phase("scene", |mut scene: Scene| _ = scene.spawn(Bee(Value(2))));
    });
    let expected = [(2, 2), (3, 1), (4, 1), (5, 2), (6, 1), (7, 1)];
    assert_eq!(values::<Bee>(&mut run(model, 2)), expected);
}

#[test]
fn mistakes_name_the_cause_and_the_remedy() {
    #[derive(Kind)]
    struct Moth;

    let cases: &[(fn(&mut Scene), &[&str])] = &[
        (|scene| _ = scene.spawn(Moth), &["phase `a`", "sim.agents::<Moth>"]),
        (|scene| scene.each_by_id::<(Ant, Moth)>(|_, _, _| {}), &["sim.agents::<Moth>"]),
        (|scene| scene.each_by_id::<(Ant, Ant)>(|_, _, _| {}), &["`Ant` twice"]),
        (|scene| _ = scene.read::<Badge>(AgentId::new(0)), &["agent 0 has no `Badge`", "`get`"]),
        (|scene| _ = scene.read::<Value>(AgentId::new(9)), &["agent 9 is not alive", "`get`"]),
        (|scene| scene.insert(AgentId::new(0), Badge(0)), &["sim.optional::<Badge>"]),
        (|scene| scene.each_by_key::<Ant, _>(|_, _| f64::NAN, |_, _, _| {}), &["agent 0", "NaN"]),
    ];
    for &(act, words) in cases {
        let model = ants(1, move |sim| _ = sim.phase("a", move |mut scene: Scene| act(&mut scene)));
        assert_mentions(&failure(model), words);
    }
    let conflicts: [fn(&mut Builder); 4] = [
        |sim| _ = sim.phase("a", |_: Scene, _: Agents<Ant, &Value>| {}),
        |sim| _ = sim.phase("a", |_: Agents<Ant>, _: Scene| {}),
        |sim| _ = sim.phase("a", |_: Spawner, _: Scene| {}),
        |sim| _ = sim.phase("a", |_: Query<&Value>, _: Scene| {}),
    ];
    for declare in conflicts {
        assert_mentions(&failure(ants(1, declare)), &["phase `a`", "the scene's own"]);
    }
    let looks = ants(1, |sim| _ = sim.metric("m", |scene: Scene| scene.population::<Ant>()));
    assert_mentions(&failure(looks), &["metric `m`", "only read"]);
}

#[test]
fn endless_breeding_in_a_scene_ends_at_the_memory_limit() {
    let breed = |mut scene: Scene| (0..u32::MAX).for_each(|_| _ = scene.spawn(Ant(Value(0))));
    let model = ants(1, move |sim| _ = sim.phase("breed", breed)).memory_limit(20 << 20);
    assert_mentions(&failure(model), &["phase `breed`", "not enough memory"]);
}
