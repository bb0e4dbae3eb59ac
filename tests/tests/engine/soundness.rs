//! Safe models that try to reach memory which is not theirs.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use krab::Is;
use krab::bevy_ecs::prelude::{FromWorld, Local, World};
use krab::prelude::*;

use crate::{Ant, Value, ants, assert_mentions, failure, values};

#[test]
fn a_member_that_outlives_its_phase_neither_kills_nor_lulls() {
    type Deed = fn(&mut Builder, Arc<Mutex<Option<Member>>>);
    let deeds: [Deed; 4] = [
        |sim, kept| _ = sim.phase("use", move |mut all: Agents<Ant>| _ = all.kill(held(&kept))),
        |sim, kept| _ = sim.phase("use", move |mut all: Agents<Ant>| _ = all.sleep(held(&kept))),
        |sim, kept| _ = sim.phase("use", move |mut scene: Scene| _ = scene.kill(held(&kept))),
        |sim, kept| _ = sim.phase("use", move |mut scene: Scene| _ = scene.sleep(held(&kept))),
    ];
    fn held(kept: &Mutex<Option<Member>>) -> Member {
        kept.lock().unwrap().unwrap()
    }
    // Another agent takes the row of the first. That of the last is gone.
    for (deed, victim) in deeds.into_iter().flat_map(|deed| [(deed, 0), (deed, 99)]) {
        let model = ants(100, move |sim| {
            let kept = Arc::new(Mutex::new(None));
            deed(sim, kept.clone());
            sim.setup("keep", move |mut scene: Scene| {
                let member = scene.find(AgentId::new(victim)).unwrap();
                scene.kill(member);
                *kept.lock().unwrap() = Some(member);
            });
        });
        assert_mentions(&failure(model), &[&format!("agent {victim} has outlived"), "id()"]);
    }
}

#[test]
fn a_drop_that_panics_drops_nothing_twice() {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Component)]
    struct Counted(u8);
    impl Drop for Counted {
        fn drop(&mut self) {
            DROPS.fetch_add(1, Relaxed);
        }
    }
    #[derive(Component)]
    struct Bomb(u8);
    impl Drop for Bomb {
        fn drop(&mut self) {
            assert!(std::thread::panicking(), "it went off");
        }
    }
    #[derive(Kind)]
    struct Sapper(Counted, Bomb);

    let model = Model::new("sapper", |sim, _: &NoParams| {
        sim.agents::<Sapper>("sappers");
        sim.setup("enlist", |mut spawner: Spawner| spawner.spawn(Sapper(Counted(0), Bomb(0))));
        sim.phase("die", |mut all: Agents<Sapper>| all.par_each(|me, ()| me.die()));
    });
    let mut sim = model.build().unwrap();
    assert_mentions(&sim.step().unwrap_err(), &["it went off"]);
    assert_eq!(sim.agent_count(), 0);
    drop(sim);
    assert!(DROPS.load(Relaxed) <= 1);
}

#[test]
fn a_scene_follows_a_table_that_has_moved_behind_its_back() {
    struct Growth;
    impl FromWorld for Growth {
        fn from_world(world: &mut World) -> Self {
            world.spawn_batch((0..1_000_000).filter_map(|_| None::<(Is<Ant>, Value)>));
            Self
        }
    }
    let count = |mut scene: Scene| {
        scene.each_by_id::<Ant>(|scene, me, _| scene.write::<Value>(me).0 += 10);
    };
    let mut sim = ants(2, move |sim| _ = sim.phase("count", count)).build().unwrap();
    sim.step().unwrap();
    sim.inspect(|_: Local<Growth>| ()).unwrap();
    sim.step().unwrap();
    assert_eq!(values::<Ant>(&mut sim), [(0, 20), (1, 21)]);
}

#[test]
fn components_of_one_name_are_refused() {
    mod other {
        #[derive(krab::Component)]
        pub(super) struct Value(u64);
    }
    #[derive(Kind)]
    struct Namesakes(Value, other::Value);

    let words = ["two components called `Value`"];
    assert_mentions(&failure(ants(1, |sim| _ = sim.agents::<Namesakes>("namesakes"))), &words);
}
