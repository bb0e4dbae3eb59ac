//! Random models on a network, whose turns choose their partners by what they read.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use krab::prelude::*;
use krab::spaces::NetworkView;

use crate::replay::{self, Alarm, Body, Orders, Tie, Took};
use crate::{mix, run};

#[derive(Kind)]
struct Person(Body);

#[derive(Data)]
struct Household;

/// Just enough for the turns to be cut into windows.
pub(crate) const PEOPLE: usize = 72_000;

#[derive(Clone, Copy, Debug)]
struct Case {
    direction: Direction,
    has_turnover: bool,
    /// The share of the turns whose stranger is agent 0.
    hub_share: f64,
}

const CASES: [Case; 3] = [
    Case { direction: Direction::Undirected, has_turnover: false, hub_share: 0.01 },
    Case { direction: Direction::Directed, has_turnover: true, hub_share: 0.0 },
    Case { direction: Direction::Undirected, has_turnover: true, hub_share: 0.6 },
];

/// A neighbour, a stranger, and now and then the whole household.
type Partners = (Option<AgentId>, Option<AgentId>, Vec<AgentId>);

fn choose(
    case: Case,
    step: u64,
    scene: &Scene<impl SceneAccess>,
    me: Member,
    own_rng: &mut Stream,
    ties: &NetworkView<Tie>,
    homes: &Groups<Household>,
) -> Partners {
    let rng = if case.has_turnover { &mut scene.read::<Body>(me).stream(step) } else { own_rng };
    let living =
        ties.neighbours(me).filter_map(|(other, _)| Some((scene.get::<Body>(other)?, other)));
    let neighbour = living.max_by_key(|(body, _)| (body.value, body.name)).map(|(_, other)| other);
    let stranger = match rng.random_bool(case.hub_share) {
        true => Some(AgentId::new(0)),
        // After a death, what `random_agent` makes of a draw differs between a round and a plain loop.
        false if case.has_turnover => Some(AgentId::new(rng.random_range(0..PEOPLE as u64))),
        false => scene.random_agent::<Person>(rng),
    };
    let family = if rng.random_bool(0.02) {
        homes.neighbours(me).filter(|&id| scene.find(id).is_some()).collect()
    } else {
        Vec::new()
    };
    (neighbour, stranger.filter(|&id| scene.find(id).is_some()), family)
}

/// Acts, and gives the agent's name and a number for an alarm.
fn act(
    case: Case,
    step: u64,
    scene: &mut Scene<impl SceneAccess>,
    me: Member,
    ties: &mut NetworkView<Tie>,
    (neighbour, stranger, family): Partners,
) -> (u64, Option<u64>) {
    let body = *scene.read::<Body>(me);
    let rng = &mut body.stream(step + 1000);
    scene
        .write_many::<Body>(family)
        .into_iter()
        .for_each(|relative| relative.value = mix(relative.value, body.value));
    for other in neighbour.into_iter().chain(stranger).filter(|&other| other != me.id()) {
        let (mine, theirs) = scene.write_pair::<Body>(me, other);
        (mine.value, theirs.value) =
            (mix(mine.value, theirs.value), mix(theirs.value, ties.degree(other) as u64));
    }
    let Some(stranger) = stranger.filter(|id| id.get() > 0) else { return (body.name, None) };
    match (rng.random_range(0..40), neighbour) {
        (0..10, Some(neighbour)) => _ = ties.rewire(me, neighbour, stranger),
        (10..13, Some(neighbour)) => _ = ties.unlink(me, neighbour),
        (13..16, _) => _ = ties.link(stranger, me, Tie(body.value)),
        (16, _) => {
            scene.sleep(stranger);
            scene.write::<Body>(stranger).lulled_at = step;
        }
        (17..30, _) => _ = scene.wake(stranger),
        (30, _) if case.has_turnover => _ = scene.kill(stranger),
        (31 | 32, _) if case.has_turnover => {
            let child = scene.spawn(Person(Body::new(mix(body.name, step))));
            scene.write::<Body>(child).value = body.value;
            ties.link(stranger, child, Tie(0));
            return (body.name, Some(body.value));
        }
        _ => {}
    }
    (body.name, None)
}

fn populate(mut spawner: Spawner) {
    spawner.spawn_n(PEOPLE, |me| Person(Body::new(me.index() as u64)));
}

/// The case with a parallel round or, given the `orders` of that, with plain loops.
fn model(case: Case, orders: Option<Orders>) -> Model {
    let connect = |people: Agents<Person>,
                   mut ties: ResMut<Network<Tie>>,
                   mut homes: ResMut<Groups<Household>>,
                   mut rng: ModelRng| {
        // The last people have no place in the network's array.
        let ids = people.ids();
        ties.generate(
            &ids[..PEOPLE - 2000],
            Topology::ErdosRenyi { chance: 1.5 / PEOPLE as f64 },
            &mut rng,
        );
        ids[..12_000].chunks(12).for_each(|family| _ = homes.create(family, Household));
    };
    let meet = move |mut scene: Scene,
                     clock: Res<Clock>,
                     mut ties: ResMut<Network<Tie>>,
                     homes: Res<Groups<Household>>,
                     mut log: Log<Took>,
                     mut agenda: Agenda| {
        let (step, soon) = (clock.step(), When::after(0.5));
        let Some(orders) = &orders else {
            return scene.par_each_with_partners::<Person, _, _>(
                (&mut ties, &mut log, &mut agenda),
                |scene, me, rng, (ties, ..)| choose(case, step, scene, me, rng, ties, &homes),
                |scene, me, _, (ties, log, agenda), partners| {
                    let (name, alarm) = act(case, step, scene, me, ties, partners);
                    log.push(Took(name));
                    alarm.map(|value| agenda.schedule(soon, Alarm(value)));
                },
            );
        };
        replay::replay::<Person>(&mut scene, &orders[step as usize - 1], step, |scene, me, rng| {
            let ties = &mut NetworkView::from(&mut *ties);
            let partners = choose(case, step, scene, me, rng, ties, &homes);
            let (name, alarm) = act(case, step, scene, me, ties, partners);
            log.push(Took(name));
            alarm.map(|value| agenda.schedule(soon, Alarm(value)));
        });
    };
    Model::new("with partners", move |sim, _| {
        sim.agents::<Person>("people").groups::<Household>("households");
        replay::declare(sim, case.direction);
        sim.setup("populate", populate).setup("connect", connect).phase("meet", meet.clone());
    })
}

/// All of the state, without ids.
fn state(sim: &mut Simulation, case: Case) -> impl PartialEq + use<> {
    let list = |all: Agents<Person, &Body>| {
        all.iter().map(|(id, body)| (body.name, (id, *body))).collect::<BTreeMap<_, _>>()
    };
    let people = sim.inspect(list).unwrap();
    let counts =
        sim.inspect(|all: Census<Person>| [all.births(), all.deaths(), all.awake()]).unwrap();
    let names = people.iter().map(|(&name, &(id, _))| (id, name)).collect();
    let bodies: Vec<_> = people.into_values().map(|(_, body)| body).collect();
    (bodies, counts, replay::ties_and_alarms(sim, names, case.direction == Direction::Directed))
}

fn replay_case(case: Case) -> [Simulation; 2] {
    let (mut parallel, orders) = replay::record(model(case, None).threads(3), 2);
    let mut plain = run(model(case, Some(orders)).threads(1), 2);
    assert!(state(&mut parallel, case) == state(&mut plain, case), "{case:?}");
    [parallel, plain]
}

#[test]
fn a_plain_loop_in_the_same_order_ends_in_the_same_hash() {
    let [mut parallel, mut plain] = replay_case(CASES[0]);
    assert_eq!(parallel.state_hash(), plain.state_hash());
}

#[test]
fn with_births_and_deaths_it_ends_in_the_same_state() {
    replay_case(CASES[1]);
}

#[test]
fn so_it_does_at_a_hub() {
    replay_case(CASES[2]);
}

#[test]
fn any_number_of_threads_and_any_order_of_rows_give_one_hash() {
    let model = model(CASES[1], None).steps(1);
    let hashes = [1, 2, 3, 8].map(|threads| replay::hash_on(&model, threads, 1));
    assert_eq!(hashes, [hashes[0]; 4]);
    assert_eq!(model.threads(2).check().unwrap().differs_after, None);
}

#[derive(Kind)]
struct Fly;

#[test]
fn a_random_agent_is_alive_until_none_is_left() {
    let hash = |threads| {
        let swat = |mut scene: Scene| {
            let (flies, misses) = (scene.population::<Fly>(), AtomicUsize::new(0));
            scene.par_each_with_partners::<Person, _, _>(
                (),
                |scene, _, rng, ()| scene.random_agent::<Fly>(rng),
                |scene, me, _, (), fly| match fly {
                    Some(fly) => {
                        assert!(scene.kill(fly));
                        scene.write::<Body>(me).value = fly.get();
                    }
                    None => _ = misses.fetch_add(1, Relaxed),
                },
            );
            assert_eq!(misses.into_inner(), PEOPLE - flies);
        };
        let model = Model::new("flies", move |sim, _| {
            sim.agents::<Person>("people")
                .agents::<Fly>("flies")
                .setup("populate", populate)
                .phase("swat", swat);
            sim.setup("hatch", |mut spawner: Spawner| spawner.spawn_n(60_000, |_| Fly));
        });
        replay::hash_on(&model, threads, 1)
    };
    assert_eq!(hash(1), hash(3));
}

#[derive(Kind)]
struct Trader(Point, Body);

#[test]
fn partners_can_be_found_in_a_space() {
    fn choose(scene: &Scene<impl SceneAccess>, me: Member, rng: &mut Stream) -> Option<Member> {
        scene
            .space::<Trader>()
            .neighbours(me, *scene.read(me))
            .random_one(rng)
            .map(|other| other.member)
    }
    fn trade(scene: &mut Scene<impl SceneAccess>, me: Member, other: Option<Member>) -> Took {
        if let Some(other) = other {
            let (mine, theirs) = scene.write_pair::<Body>(me, other);
            (mine.value, theirs.value) = (theirs.value, mix(mine.value, theirs.value));
        }
        Took(me.id().get())
    }
    let model = |orders: Option<Orders>| {
        let round = move |mut scene: Scene, mut log: Log<Took>| match &orders {
            None => scene.par_each_with_partners::<Trader, _, _>(
                &mut log,
                |scene, me, rng, _| choose(scene, me, rng),
                |scene, me, _, log, other| log.push(trade(scene, me, other)),
            ),
            Some(orders) => {
                replay::replay::<Trader>(&mut scene, &orders[0], 1, |scene, me, rng| {
                    let other = choose(scene, me, rng);
                    trade(scene, me, other);
                })
            }
        };
        let populate = |mut spawner: Spawner, plane: Res<Plane>| {
            spawner.spawn_n(PEOPLE, |me| {
                Trader(plane.random_point(me.rng()), Body::new(me.index() as u64))
            })
        };
        Model::new("market", move |sim, _| {
            sim.plane(Edges::Torus)
                .agents::<Trader>("traders")
                .space::<Trader, ()>(1.0)
                .log::<Took>("turns");
            sim.setup("populate", populate).phase("trade", round.clone());
        })
        .dim(300)
    };
    let (mut parallel, orders) = replay::record(model(None).threads(2), 1);
    assert_eq!(parallel.state_hash(), run(model(Some(orders)), 1).state_hash());
}
