//! How a scene finds other agents at random, and changes several at once.

use std::collections::BTreeMap;

use krab::files::{Inputs, Outputs};
use krab::prelude::*;

#[derive(Component)]
struct Coins(u64);

#[derive(Component)]
struct Badge;

#[derive(Kind)]
struct Trader(Coins, Badge);

#[derive(Kind)]
struct Guard(Coins);

fn market<M: 'static>(phase: impl krab::Rule<M, Output = ()> + Clone) -> Model {
    Model::new("market", move |sim, _| {
        sim.agents::<Trader>("traders").agents::<Guard>("guards").phase("act", phase.clone());
        sim.setup("open", |mut spawner: Spawner| {
            spawner.spawn_n(12, |me| Trader(Coins(me.index() as u64), Badge));
            spawner.spawn_n(3, |_| Guard(Coins(0)));
        });
    })
}

#[test]
fn a_random_agent_is_uniform_over_the_living_through_births_and_deaths() {
    fn assert_uniform<Ks: krab::Kinds>(scene: &Scene, rng: &mut ModelRng) {
        let (living, mut counts) = (scene.members::<Ks>(), BTreeMap::new());
        (0..400 * living.len()).for_each(|_| {
            *counts.entry(scene.random_agent::<Ks>(rng).unwrap()).or_insert(0u32) += 1
        });
        assert!(counts.keys().copied().eq(living.iter().map(|member| member.id())));
        assert!(counts.values().all(|count| count.abs_diff(400) < 100), "{counts:?}");
    }
    let act = |mut scene: Scene, mut rng: ModelRng| {
        for _ in 0..4 {
            assert_uniform::<Trader>(&scene, &mut rng);
            assert_uniform::<(Guard, Trader)>(&scene, &mut rng);
            scene.spawn(Guard(Coins(0)));
            scene.spawn(Trader(Coins(0), Badge));
            for _ in 0..3 {
                let victim = scene.random_agent::<Trader>(&mut rng);
                assert_eq!(victim.is_some_and(|victim| scene.kill(victim)), victim.is_some());
            }
        }
    };
    let mut sim = market(act).build().unwrap();
    sim.run(2).unwrap();
    assert_eq!(sim.population::<Trader>(), 0);
}

#[test]
fn its_draws_are_the_same_after_a_checkpoint() {
    let model = market(|mut scene: Scene| {
        scene.each_shuffled::<Guard>(|scene, me, rng| {
            let victim = scene.random_agent::<Trader>(rng).unwrap();
            scene.write::<Coins>(me).0 += victim.get();
            scene.kill(victim);
            scene.spawn(Trader(Coins(0), Badge));
        });
    });
    let folder = tempfile::TempDir::new().unwrap();
    let saved = folder.path().join("saved");
    Outputs::new().checkpoint(&saved).start(&model.clone().steps(1)).unwrap().run().unwrap();
    let (mut whole, mut resumed) = (
        model.build().unwrap(),
        Inputs::new().resume(&saved).apply(model).unwrap().build().unwrap(),
    );
    whole.run(6).unwrap();
    resumed.run(5).unwrap();
    assert_eq!(whole.state_hash(), resumed.state_hash());
}

#[test]
fn several_agents_are_written_at_once_across_kinds() {
    let act = |mut scene: Scene| {
        let (newborn, ids) = (scene.spawn(Guard(Coins(100))), [3, 13, 7].map(AgentId::new));
        let (mine, theirs) = scene.write_pair::<Coins>(newborn, ids[1]);
        std::mem::swap(mine, theirs);
        let mut purses = scene.write_many::<Coins>(ids);
        purses[0].0 += std::mem::take(&mut purses[1].0) + std::mem::take(&mut purses[2].0);
        assert_eq!(ids.map(|id| scene.read::<Coins>(id).0), [110, 0, 0]);
        // Components without a size all have one address.
        assert_eq!(scene.write_many::<Badge>([ids[0], ids[2]]).len(), 2);
    };
    market(act).build().unwrap().step().unwrap();
}

#[test]
fn one_agent_cannot_be_written_twice_at_once() {
    let twice: [fn(Scene); 4] = [
        |mut scene| {
            _ = scene.write_pair::<Coins>(AgentId::new(3), scene.find(AgentId::new(3)).unwrap())
        },
        |mut scene| _ = scene.write_pair::<Badge>(AgentId::new(3), AgentId::new(3)),
        |mut scene| _ = scene.write_many::<Coins>([3, 4, 3].map(AgentId::new)),
        |mut scene| _ = scene.write_many::<Badge>([3, 4, 3].map(AgentId::new)),
    ];
    for act in twice {
        let error = market(act).build().unwrap().step().unwrap_err().to_string();
        assert!(error.contains("agent 3 is named twice"), "{error}");
    }
}
