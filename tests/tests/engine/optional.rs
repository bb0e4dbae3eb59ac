use krab::prelude::*;

use crate::{Ant, Value, ants, assert_mentions, assert_reproducible, failure, run, values};

#[derive(Component, Clone, Copy)]
struct Badge(u64);

fn badges(ants: Agents<Ant, Option<&Badge>>) -> Vec<Option<u64>> {
    ants.iter().map(|(_, badge)| badge.map(|badge| badge.0)).collect()
}

#[test]
fn changes_hold_when_the_phase_ends_and_the_last_counts() {
    let award = |mut ants: Agents<Ant, Option<&Badge>>| {
        ants.par_each(|me, _| me.insert(Badge(1)));
        ants.par_each(|me, badge| {
            assert!(badge.is_none());
            match me.id().get() {
                0 => me.remove::<Badge>(),
                1 => me.insert(Badge(2)),
                2 => me.die(),
                _ => me.sleep(),
            }
        });
    };
    let model = ants(4, move |sim| {
        sim.optional::<Badge>("badge").phase("award", award);
        sim.phase("look", |ants: Agents<Ant, Option<&Badge>>| {
            assert!(ants.is_asleep(AgentId::new(3)) && !ants.is_asleep(AgentId::new(1)));
            assert_eq!(badges(ants), [None, Some(2), Some(1)]);
        });
    });
    assert_eq!(run(model, 1).inspect(badges), Ok(vec![None, Some(2), Some(1)]));
}

#[test]
fn a_newborn_does_not_inherit_the_component_of_a_row() {
    let model = ants(50, |sim| {
        sim.optional::<Badge>("badge");
        sim.setup("award", |mut ants: Agents<Ant>| ants.par_each(|me, ()| me.insert(Badge(1))));
        sim.phase("replace", |mut ants: Agents<Ant>| {
            ants.par_each(|me, ()| {
                me.die();
                me.spawn(Ant(Value(0)));
            });
        });
    });
    assert_eq!(run(model, 1).inspect(badges), Ok(vec![None; 50]));
}

#[test]
fn an_unused_marker_changes_no_trajectory() {
    let walkers = |marks: bool| {
        ants(10_000, move |sim| {
            sim.optional::<Badge>("badge").phase("walk", |mut ants: Agents<Ant, &mut Value>| {
                ants.par_each(|me, value| match me.rng().random_range(0..10) {
                    0 => me.die(),
                    1 => me.spawn(Ant(*value)),
                    step => value.0 += step,
                });
            });
            sim.phase("mark", move |mut ants: Agents<Ant>, clock: Res<Clock>| {
                ants.par_each(|me, ()| match clock.step() {
                    3 if marks && me.id().get() % 2 == 1 => me.insert(Badge(0)),
                    5 => me.remove::<Badge>(),
                    _ => {}
                });
            });
        })
    };
    let (mut marked, mut plain) = (run(walkers(true), 4), run(walkers(false), 4));
    assert_eq!(values::<Ant>(&mut marked), values::<Ant>(&mut plain));
    assert_ne!(marked.state_hash(), plain.state_hash());
    assert_eq!(run(walkers(true), 8).state_hash(), run(walkers(false), 8).state_hash());
    assert_reproducible(walkers(true), 7);
}

#[test]
fn an_undeclared_component_names_the_remedy() {
    let award = |mut ants: Agents<Ant>| ants.par_each(|me, ()| me.insert(Badge(1)));
    let error = failure(ants(1, move |sim| _ = sim.phase("award", award)));
    assert_mentions(&error, &["phase `award`", "sim.optional::<Badge>("]);
}

#[test]
fn a_kind_cannot_lose_one_of_its_own_components() {
    let model = ants(1, |sim| {
        let shed = |mut ants: Agents<Ant>| ants.par_each(|me, ()| me.remove::<Value>());
        sim.optional::<Value>("value").phase("shed", shed);
    });
    assert_mentions(&failure(model), &["agent 0", "`Value`", "every `Ant`"]);
}
