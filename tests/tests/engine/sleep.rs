use std::collections::BTreeMap;

use krab::prelude::*;

use crate::{Ant, Value, ants, assert_reproducible, run, values};

fn doze_off_if_odd(mut ants: Agents<Ant>) {
    ants.par_each(|me, ()| {
        if me.id().get() % 2 == 1 {
            me.sleep();
        }
    });
}

#[test]
fn a_sleeper_takes_no_turn_and_keeps_its_state_and_its_place_in_counts() {
    let model = ants(4, |sim| {
        sim.setup("doze", doze_off_if_odd);
        sim.phase("pass", |mut ants: Agents<Ant, &mut Value>| {
            ants.par_each(|_, value| value.0 += 10)
        });
        sim.phase("round", |mut scene: Scene| {
            scene.each_shuffled::<Ant>(|scene, me, _| scene.write::<Value>(me).0 += 100);
        });
    });
    let mut sim = run(model, 2);
    assert_eq!(values::<Ant>(&mut sim), [(0, 220), (1, 1), (2, 222), (3, 3)]);
    let counts = |ants: Agents<Ant, &Value>, census: Census<Ant>| {
        (ants.sum(|value| value.0), census.population(), census.awake())
    };
    assert_eq!(sim.inspect(counts), Ok((446, 4, 2)));
}

#[test]
fn sleep_is_part_of_the_state() {
    let asleep = run(ants(2, |sim| _ = sim.setup("doze", doze_off_if_odd)), 0).state_hash();
    assert_ne!(asleep, run(ants(2, |_| {}), 0).state_hash());
}

/// What an ant does in a step: 0 sleeps, 1 dies, 2 breeds, 3 kills and up to 7 wakes the other.
fn deed(id: u64, step: u64) -> (u64, u64) {
    let bits = (id * 1000 + step).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = (bits ^ bits >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20;
    (
        [0, 0, 0, 1, 2, 2, 2, 3, 4, 4, 4, 4][(bits % 12) as usize],
        (id + bits / 12 % 9).saturating_sub(4),
    )
}

#[test]
fn sleep_follows_agents_through_births_deaths_and_sorting() {
    let act = |mut ants: Agents<Ant, &mut Value>, clock: Res<Clock>| {
        ants.par_each(|me, turns| {
            turns.0 += 1;
            match deed(me.id().get(), clock.step()) {
                (0, _) => me.sleep(),
                (1, _) => me.die(),
                (2, _) => me.spawn(Ant(Value(0))),
                (3, other) => me.kill(AgentId::new(other)),
                (_, other) => me.wake(AgentId::new(other)),
            }
        });
    };
    let model = ants(6000, move |sim| _ = sim.phase("act", act));

    // Each ant's turns, and whether it sleeps.
    let mut all: BTreeMap<_, _> = (0..6000).map(|id| (id, (id, false))).collect();
    let mut next_id = 6000..;
    for step in 1..=30 {
        let waking = all.iter().filter(|(_, ant)| !ant.1);
        let mut deeds: Vec<_> = waking.map(|(&id, _)| (deed(id, step), id)).collect();
        deeds.iter().for_each(|(_, id)| all.get_mut(id).unwrap().0 += 1);
        deeds.sort_by_key(|&((what, _), _)| if what == 2 { 9 } else { what });
        for ((what, other), id) in deeds {
            match what {
                0 => all.get_mut(&id).unwrap().1 = true,
                1 => _ = all.remove(&id),
                2 => _ = all.insert(next_id.next().unwrap(), (0, false)),
                3 => _ = all.remove(&other),
                _ => all.get_mut(&other).into_iter().for_each(|ant| ant.1 = false),
            }
        }
    }
    let list = |ants: Agents<Ant, &Value>| -> BTreeMap<_, _> {
        ants.iter().map(|(id, turns)| (id.get(), (turns.0, ants.is_asleep(id)))).collect()
    };
    assert_eq!(run(model.clone().threads(3), 30).inspect(list), Ok(all));
    assert_reproducible(model, 12);
}
