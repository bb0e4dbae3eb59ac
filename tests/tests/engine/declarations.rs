use std::collections::BTreeMap;

use krab::ErrorKind;
use krab::bevy_ecs::prelude::Query;
use krab::prelude::*;

use crate::{Ant, Bee, Value, ants, assert_mentions, failure, run, values};

#[derive(Component)]
struct Wings;

#[derive(Kind)]
struct Moth(Wings);

#[derive(Resource)]
struct Rain(f32);

#[test]
fn mistakes_name_the_cause_and_the_remedy() {
    let cases: &[(fn(&mut Builder), &[&str])] = &[
        (|sim| _ = sim.phase("a", |_: Agents<Moth>| {}), &["phase `a`", "sim.agents::<Moth>"]),
        (|sim| _ = sim.phase("a", |mut s: Spawner| s.spawn(Moth(Wings))), &["sim.agents::<Moth>"]),
        (
            |sim| {
                _ = sim
                    .phase("a", |mut all: Agents<Ant>| all.par_each(|me, ()| me.spawn(Moth(Wings))))
            },
            &["phase `a`", "sim.agents::<Moth>"],
        ),
        (
            |sim| _ = sim.phase("a", |_: Agents<Ant, &Wings>| {}),
            &["`Ant` has no `Wings`", "optional"],
        ),
        (|sim| _ = sim.phase("a", |_: Res<Rain>| {}), &["`Rain`", "sim.resource("]),
        (
            |sim| _ = sim.phase("a", |_: Past<Ant, Value>| {}),
            &["sim.double_buffer::<Ant, Value>()"],
        ),
        (|sim| _ = sim.phase("a", || {}).phase("a", || {}), &["already a phase named `a`"]),
        (|sim| _ = sim.phase("settle", || {}), &["already a phase named `settle`"]),
        (|sim| _ = sim.phase("a b", || {}), &["`a b` cannot name a phase"]),
        (|sim| _ = sim.phase("a", || {}).every(0), &["every 0"]),
        (
            |sim| _ = sim.phase("graze", || {}).phase("a", || {}).after("grase"),
            &["did you mean `graze`"],
        ),
        (|sim| _ = sim.phase("a", || {}).after("b").phase("b", || {}).after("a"), &["`a`, `b`"]),
        (
            |sim| _ = sim.phase("a", || {}).phase("b", || {}).after("a").before("a"),
            &["placed twice"],
        ),
        (|sim| _ = sim.agents::<Ant>("again"), &["`Ant` is declared twice"]),
        (
            |sim| _ = sim.resource("a", Rain(0.0)).resource("b", Rain(1.0)),
            &["`Rain` is declared twice"],
        ),
        (|sim| _ = sim.metric("ants", || 1), &["named `ants`"]),
        (|sim| _ = sim.metric("m", |_: ModelRng| 1), &["metric `m`", "only read"]),
        (
            |sim| _ = sim.stop_when(|_: Agents<Ant, &mut Value>| true),
            &["stop condition", "only read"],
        ),
        (
            |sim| _ = sim.stop_when(|mut all: Agents<Ant>| all.par_each(|_, ()| true) > 0),
            &["only a phase"],
        ),
        (
            |sim| _ = sim.stop_when(|all: Census<Ant>| all.deaths_in("nap") > 0),
            &["`nap`, which is no phase"],
        ),
    ];
    for &(declare, words) in cases {
        let error = failure(ants(1, declare));
        assert_mentions(&error, words);
        assert_eq!(error.kind(), ErrorKind::Model);
    }
}

#[test]
fn conflicting_access_is_refused_when_the_model_is_built() {
    let cases: &[fn(&mut Builder)] = &[
        |sim| _ = sim.phase("a", |_: Agents<Ant, &mut Value>, _: Agents<Ant, &Value>| {}),
        |sim| _ = sim.phase("a", |_: Agents<Ant, (&mut Value, Option<&Value>)>| {}),
        |sim| _ = sim.phase("a", |_: Query<&mut Value>, _: Agents<Ant, &Value>| {}),
        |sim| _ = sim.phase("a", |_: Agents<Ant, Option<&mut Value>>, _: Query<&Value>| {}),
    ];
    for &declare in cases {
        assert_mentions(&ants(1, declare).build().err().unwrap(), &["phase `a`", "Value"]);
    }
}

#[test]
fn two_kinds_can_write_the_same_component_in_one_phase() {
    let model = ants(1, |sim| {
        sim.setup("hive", |mut spawner: Spawner| spawner.spawn(Bee(Value(10))));
        sim.phase(
            "both",
            |mut ants: Agents<Ant, &mut Value>, mut bees: Agents<Bee, &mut Value>| {
                let (ant, bee) = (AgentId::new(0), AgentId::new(1));
                assert!(ants.get(bee).is_none());
                std::mem::swap(ants.get_mut(ant).unwrap(), bees.get_mut(bee).unwrap());
            },
        );
    });
    let mut sim = run(model, 1);
    assert_eq!((values::<Ant>(&mut sim), values::<Bee>(&mut sim)), (vec![(0, 10)], vec![(1, 0)]));
}

#[test]
fn the_derives_cover_enums_generics_and_recursive_types() {
    #[derive(Data, Default, Clone)]
    enum Tree<T> {
        #[default]
        Empty,
        Leaf(T),
        Fork {
            sides: Vec<Self>,
        },
    }
    #[derive(Component, Clone)]
    struct Mind {
        #[serde(default)]
        plan: Tree<u8>,
        friends: BTreeMap<AgentId, String>,
    }
    #[derive(Kind)]
    struct Thinker {
        mind: Mind,
    }
    #[derive(Kind)]
    struct Ghost;

    let hash = |plan: Tree<u8>| {
        let model = Model::new("thinkers", move |sim, _| {
            let mind =
                Mind { plan: plan.clone(), friends: [(AgentId::new(1), "me".to_owned())].into() };
            sim.agents::<Thinker>("thinkers").agents::<Ghost>("ghosts");
            sim.setup("populate", move |mut spawner: Spawner| {
                spawner.spawn(Thinker { mind: mind.clone() });
                spawner.spawn(Ghost);
            });
        });
        run(model, 1).state_hash().unwrap()
    };
    let fork = |leaf| Tree::Fork { sides: vec![Tree::Empty, Tree::Leaf(leaf)] };
    assert_eq!(hash(fork(1)), hash(fork(1)));
    assert_ne!(hash(fork(1)), hash(fork(2)));
}
