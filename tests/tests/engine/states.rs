//! Passes over a state or over those who have mail, against full passes.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use krab::bevy_ecs::system::{Commands, ParamSet, Query};
use krab::prelude::*;
use krab::rand::SeedableRng;
use krab::rand::rngs::Xoshiro256PlusPlus;

use crate::{Ant, Value, ants, assert_mentions, assert_reproducible, failure, run};

const STATES: u64 = 24;

#[derive(Data, Clone)]
struct Nudge(u64);

#[derive(Component)]
struct Wings;

/// Changes few enough agents that the sets and the id index are updated, and not rebuilt.
fn act(me: &mut Me, value: &mut Value, ids: u64) -> u64 {
    let other = AgentId::new(me.rng().random_range(0..ids));
    match me.rng().random_range(0..12) {
        0 => me.die(),
        1 => me.spawn(Ant(Value(other.get() % STATES))),
        2 => me.sleep(),
        3 => me.wake(other),
        4..8 => (0..3).for_each(|nth| me.send(AgentId::new(other.get() / (nth + 1)), Nudge(nth))),
        _ => value.0 = other.get() % STATES,
    }
    value.0
}

/// Compares every query that is answered from an index with a scan.
fn audit(
    ants: Agents<Ant, &Value>,
    winged: Agents<Ant, (&Value, &Wings)>,
    census: Census<Ant>,
    clock: Res<Clock>,
) {
    for state in (0..STATES).step_by(5).map(Value) {
        assert_eq!(ants.count_in(state), ants.count(|value| *value == state));
        assert_eq!(winged.count_in(state), winged.count(|(value, _)| *value == state));
    }
    let all = Vec::from_iter(ants.iter());
    assert!(ants.ids().into_iter().eq(all.iter().map(|one| one.0)));
    assert!(winged.ids().into_iter().eq(winged.iter().map(|one| one.0)));
    let ids = (0..all.last().map_or(0, |last| last.0.get() + 9)).map(AgentId::new);
    assert!(ids.filter_map(|id| Some((id, ants.get(ants.find(id)?)?))).eq(all.iter().copied()));
    let [mut one, mut twin] = [(); 2].map(|()| Xoshiro256PlusPlus::seed_from_u64(clock.step()));
    let nth = (u128::from(twin.next_u64()) * all.len() as u128) >> 64;
    assert_eq!(census.random_agent(&mut one), all.get(nth as usize).map(|one| one.0));
}

/// With `is_sparse` it uses the passes under test, and otherwise full passes that skip the same agents.
fn colony(count: usize, is_sparse: bool, disturb: fn(&mut Builder)) -> Model {
    let ids = count as u64 + 50;
    let by_state =
        move |mut ants: Agents<Ant, &mut Value>, clock: Res<Clock>, mut log: ResMut<crate::Log>| {
            let state = Value(clock.step() * 5 % STATES);
            log.0.push(match is_sparse {
                true => ants.par_each_in(state, |me, value| act(me, value, ids)),
                false => {
                    ants.par_each(|me, value| if *value == state { act(me, value, ids) } else { 0 })
                }
            });
            assert_eq!(ants.count_in(state), ants.count(|value| *value == state));
        };
    let by_mail = move |mut ants: Agents<Ant, &mut Value>, mail: Mail<Nudge>| {
        let read = |value: &mut Value, inbox: &mut dyn Iterator<Item = (AgentId, &Nudge)>| {
            inbox.for_each(|(from, nudge)| value.0 = (value.0 * 7 + from.get() + nudge.0) % STATES);
        };
        match is_sparse {
            true => ants.par_each_with_mail(&mail, |_, value, mut inbox| read(value, &mut inbox)),
            false => ants.par_each(|me, value| read(value, &mut mail.read(me.id()))),
        }
    };
    let by_id = move |mut ants: Agents<Ant, &mut Value>, mut rng: ModelRng| {
        for _ in 0..20 {
            if let Some(value) = ants.get_mut(AgentId::new(rng.random_range(0..ids))) {
                value.0 = 0;
            }
        }
    };
    ants(count, move |sim| {
        sim.mail::<Nudge>("nudges").optional::<Wings>("wings");
        sim.setup("mix", |mut ants: Agents<Ant, &mut Value>| {
            ants.par_each(|_, value| value.0 %= STATES)
        });
        sim.phase("first_audit", audit)
            .phase("by_state", by_state)
            .phase("by_mail", by_mail)
            .phase("by_id", by_id);
        sim.phase("second_audit", audit);
        disturb(sim);
        sim.phase("last_audit", audit);
    })
}

fn assert_like_full_passes(count: usize, steps: u64, disturb: fn(&mut Builder)) {
    let hash =
        |is_sparse| run(colony(count, is_sparse, disturb).threads(2), steps).state_hash().unwrap();
    assert_eq!(hash(true), hash(false));
}

#[test]
fn they_equal_full_passes_among_births_deaths_and_sleep() {
    for (count, steps) in [(0, 2), (30, 60), (2500, 30), (30_000, 4)] {
        assert_like_full_passes(count, steps, |_| {});
    }
    assert_reproducible(colony(2500, true, |_| {}), 5);
}

#[test]
fn they_see_every_other_way_of_writing_a_component() {
    fn shift(value: &mut Value) {
        value.0 = (value.0 * 5 + 1) % STATES;
    }
    fn in_one_phase(mut both: ParamSet<(Query<&mut Value>, Agents<Ant, &Value>)>) {
        for _ in 0..2 {
            both.p0().iter_mut().for_each(|mut value| shift(&mut value));
            let ants = both.p1();
            assert_eq!(ants.count_in(Value(5)), ants.count(|value| value.0 == 5));
        }
        both.p0().iter_mut().for_each(|mut value| shift(&mut value));
    }
    fn in_a_scene(mut scene: Scene) {
        scene.each_by_id::<Ant>(|scene, me, _| shift(scene.write(me)));
        scene.spawn(Ant(Value(0)));
    }
    fn by_commands(mut commands: Commands) {
        commands.queue(|world: &mut krab::bevy_ecs::world::World| {
            world.query::<&mut Value>().iter_mut(world).for_each(|mut value| shift(&mut value));
        });
    }
    fn grow_wings(mut ants: Agents<Ant, &Value>) {
        ants.par_each(|me, value| {
            if value.0 % 10 == 0 {
                me.insert(Wings)
            }
        });
    }
    let ways: [fn(&mut Builder); 5] = [
        |sim| {
            _ = sim.phase("pass", |mut ants: Agents<Ant, &mut Value>| {
                ants.par_each(|_, value| shift(value))
            })
        },
        |sim| _ = sim.phase("query", in_one_phase),
        |sim| _ = sim.phase("scene", in_a_scene),
        |sim| _ = sim.phase("commands", by_commands),
        |sim| _ = sim.phase("wings", grow_wings).at(1),
    ];
    ways.into_iter().for_each(|way| assert_like_full_passes(2500, 4, way));
}

#[test]
fn their_cost_follows_the_agents_in_the_state() {
    static COMPARISONS: AtomicUsize = AtomicUsize::new(0);

    #[derive(Component, Clone, Copy)]
    struct Ill(bool);

    impl PartialEq for Ill {
        fn eq(&self, other: &Self) -> bool {
            COMPARISONS.fetch_add(1, Relaxed);
            self.0 == other.0
        }
    }

    #[derive(Kind)]
    struct Patient(Ill);

    let model = Model::new("ward", |sim, _: &NoParams| {
        sim.agents::<Patient>("patients").mail::<Nudge>("germs");
        sim.setup("admit", |mut spawner: Spawner| {
            spawner.spawn_n(50_000, |me| Patient(Ill(me.index() < 10)))
        });
        sim.phase("pass_on", |mut all: Agents<Patient, &mut Ill>| {
            all.par_each_in(Ill(true), |me, _| {
                me.send(AgentId::new(me.id().get() + 10), Nudge(0));
                me.spawn(Patient(Ill(false)));
                me.die();
            });
        });
        sim.phase("catch", |mut all: Agents<Patient, &mut Ill>, germs: Mail<Nudge>| {
            all.par_each_with_mail(&germs, |_, ill, _| ill.0 = true);
            assert_eq!((all.count_in(Ill(true)), all.count_in(Ill(false))), (10, 49_980));
        });
    });
    let mut sim = run(model, 1);
    COMPARISONS.store(0, Relaxed);
    sim.run(100).unwrap();
    assert!(COMPARISONS.load(Relaxed) < 100 * 100, "{COMPARISONS:?}");
}

#[test]
fn more_states_than_are_kept_and_counts_inside_a_pass_are_right() {
    let look = |mut ants: Agents<Ant>, values: Agents<Ant, &Value>| {
        assert_eq!(ants.par_each(|_, ()| values.count_in(Value(7))), 9000);
        assert!((0..100).chain(0..100).all(|state| values.count_in(Value(state)) == 1));
    };
    assert_eq!(
        run(ants(9000, move |sim| _ = sim.phase("look", look)).threads(3), 1).steps_done(),
        1
    );
}

#[test]
fn a_state_that_was_not_asked_for_is_an_error() {
    let model =
        ants(1, |sim| _ = sim.phase("count", |ants: Agents<Ant>| _ = ants.count_in(Value(0))));
    assert_mentions(&failure(model), &["phase `count`", "add `&Value`", "`Agents<Ant, _>`"]);
}
