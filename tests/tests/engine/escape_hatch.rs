use krab::bevy_ecs::prelude::{Commands, Entity, Query, With, World};
use krab::prelude::*;
use krab::{Is, bevy_ecs};

use crate::reproducibility::walkers;
use crate::{Ant, Value, ants, assert_mentions, failure, run, values};

#[derive(Component)]
struct Mark;

#[derive(bevy_ecs::component::Component)]
#[component(storage = "SparseSet")]
struct SparseMark(AgentId);

fn mark_odd_ids(all: Query<(Entity, &Is<Ant>)>, mut commands: Commands) {
    all.iter()
        .filter(|(_, ant)| ant.id().get() % 2 == 1)
        .for_each(|(entity, _)| _ = commands.entity(entity).insert(Mark));
}

#[test]
fn a_marker_that_comes_and_goes_changes_no_trajectory() {
    let marked = ants(9000, |sim| {
        walkers(sim);
        // After `live`, so that rows move while some of them are dead.
        sim.optional::<Mark>("mark").phase("mark", mark_odd_ids).every(3).after("live");
        let unmark = |all: Query<Entity, With<Mark>>, mut commands: Commands| {
            all.iter().for_each(|entity| _ = commands.entity(entity).remove::<Mark>());
        };
        sim.phase("unmark", unmark).every(5).after("live");
    });
    let (mut plain, mut marked) = (run(ants(9000, walkers), 0), run(marked.threads(3), 0));
    for step in 1..=5 {
        plain.step().unwrap();
        marked.step().unwrap();
        assert_eq!(values::<Ant>(&mut plain), values::<Ant>(&mut marked), "step {step}");
        assert_eq!(plain.state_hash() == marked.state_hash(), !(3..5).contains(&step));
    }
}

#[test]
fn a_newborn_does_not_inherit_the_extra_component_of_the_dead() {
    let model = ants(4, |sim| {
        sim.optional::<Mark>("mark").setup("mark", mark_odd_ids);
        sim.phase("replace", |mut marked: Agents<Ant, (&Mark, &Value)>| {
            assert_eq!(marked.len(), 2);
            marked.par_each(|me, (_, value)| {
                if value.0 == 1 {
                    me.spawn(Ant(Value(9)));
                    me.die();
                }
            });
            assert_eq!(marked.len(), 1);
        });
    });
    let marks = |all: Agents<Ant, Option<&Mark>>| -> Vec<_> {
        all.iter().map(|(id, mark)| (id.get(), mark.is_some())).collect()
    };
    assert_eq!(
        run(model, 1).inspect(marks).unwrap(),
        [(0, false), (2, false), (3, true), (4, false)]
    );
}

#[test]
fn a_sparse_set_component_stays_with_its_agent() {
    let model = ants(5000, |sim| {
        walkers(sim);
        sim.setup("mark", |all: Query<(Entity, &Is<Ant>)>, mut commands: Commands| {
            all.iter()
                .step_by(2)
                .for_each(|(entity, ant)| _ = commands.entity(entity).insert(SparseMark(ant.id())));
        });
    });
    let mut sim = run(model, 6);
    let stayed = |all: Query<(&Is<Ant>, &SparseMark)>| {
        all.iter().map(|(ant, mark)| ant.id() == mark.0).collect::<Vec<_>>()
    };
    let stayed = sim.inspect(stayed).unwrap();
    assert!(stayed.len() > 1000 && !stayed.contains(&false));
    assert_eq!(values::<Ant>(&mut sim), values::<Ant>(&mut run(ants(5000, walkers), 6)));
}

#[test]
fn a_raw_query_sees_the_dead_until_the_step_ends() {
    let model = ants(5, |sim| {
        sim.phase("die", |mut ants: Agents<Ant>| _ = ants.kill(AgentId::new(2)));
        sim.phase("raw", |mut all: Query<&mut Value, With<Is<Ant>>>| {
            assert_eq!(all.iter_mut().map(|mut value| value.0 += 10).count(), 5);
        });
    });
    let mut sim = run(model, 1);
    assert_eq!(sim.inspect(|all: Query<&Value>| all.iter().count()).unwrap(), 4);
    assert_eq!(values::<Ant>(&mut sim), [(0, 10), (1, 11), (3, 13), (4, 14)]);
}

#[test]
fn despawning_by_hand_counts_as_a_death() {
    let model = ants(5, |sim| {
        sim.phase("die", |mut ants: Agents<Ant>| _ = ants.kill(AgentId::new(4)));
        sim.phase("raw", |world: &mut World| {
            let mut all = world.query::<(Entity, &Is<Ant>)>();
            let (first, _) = all.iter(world).find(|(_, ant)| ant.id().get() == 0).unwrap();
            world.despawn(first);
        });
    });
    let mut sim = run(model, 1);
    assert_eq!(values::<Ant>(&mut sim), [(1, 1), (2, 2), (3, 3)]);
    assert_eq!(
        sim.inspect(|ants: Census<Ant>| (ants.deaths_in("raw"), ants.deaths())).unwrap(),
        (1, 2)
    );
}

#[test]
fn state_that_is_not_declared_is_an_error_that_names_the_type() {
    #[derive(Resource)]
    struct Secret;

    let cases: [(fn(&mut Builder), _); 3] = [
        (|sim| _ = sim.setup("a", mark_odd_ids), ["`Mark`", "sim.optional::<Mark>"]),
        (
            |sim| _ = sim.setup("a", |mut raw: Commands| raw.insert_resource(Secret)),
            ["`Secret`", "sim.resource"],
        ),
        (
            |sim| _ = sim.setup("a", |mut raw: Commands| _ = raw.spawn(Value(1))),
            ["`Value`", "declared kind"],
        ),
    ];
    for (declare, words) in cases {
        assert_mentions(&failure(ants(2, declare)), &words);
    }
}

#[test]
fn what_bevy_allows_but_agents_cannot_follow_is_refused() {
    #[derive(Component, Default)]
    struct Shadow;
    #[derive(bevy_ecs::component::Component, Data)]
    #[require(Shadow)]
    struct Body;
    impl Component for Body {}
    #[derive(Kind)]
    struct Person(Body);

    fn die(mut ants: Agents<Ant>) {
        ants.par_each(|me, ()| me.die());
    }
    let cases: [(fn(&mut Builder), _); 4] = [
        (|sim| _ = sim.agents::<Person>("people"), "requires another"),
        (|sim| _ = sim.phase("a", |_: Agents<Ant, Option<&SparseMark>>| {}), "use a `Query`"),
        (
            |sim| _ = sim.phase("a", |world: &mut World| world.run_system_cached(die).unwrap()),
            "not through",
        ),
        (|sim| _ = sim.phase("a", |mut raw: Commands| raw.run_system_cached(die)), "not through"),
    ];
    for (declare, remedy) in cases {
        assert_mentions(&failure(ants(2, declare)), &[remedy]);
    }
}
