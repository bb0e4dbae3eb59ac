//! A turn that goes beyond what it declared ends the run, with the same error on any number of threads.

use krab::Turn;
use krab::prelude::*;
use krab::spaces::{LayerView, NetworkView};

use crate::replay::Tie;
use crate::with_partners::PEOPLE;

#[derive(Component)]
struct Age(u32);

#[derive(Kind)]
struct Ant(Cell, Age);

#[derive(Kind)]
struct Bee(Cell);

#[derive(Kind)]
struct Bird(Point, Age);

/// It has no place.
#[derive(Kind)]
struct Queen(Age);

#[derive(Data, Default)]
struct Food;

const SIDE: u32 = 200;
const ANTS: usize = 5000;
const QUEEN: AgentId = AgentId::new(2 * ANTS as u64);

/// Ants, birds and queens, in that order, with a phase called `act`.
fn world<M: 'static>(queens: usize, act: impl krab::Rule<M, Output = ()> + Clone) -> Model {
    let populate =
        move |mut spawner: Spawner, grid: Res<Grid>, plane: Res<Plane>, mut rng: ModelRng| {
            let cells = grid.random_cells(ANTS, &mut rng);
            spawner.spawn_n(ANTS, |me| Ant(cells[me.index()], Age(0)));
            spawner.spawn_n(ANTS, |me| Bird(plane.random_point(me.rng()), Age(0)));
            spawner.spawn_n(queens, |_| Queen(Age(0)));
        };
    Model::new("world", move |sim, _| {
        sim.grid(Edges::Torus)
            .plane(Edges::Torus)
            .agents::<Ant>("ants")
            .agents::<Bee>("bees")
            .agents::<Bird>("birds")
            .agents::<Queen>("queens");
        sim.occupancy::<Ant>()
            .bag_grid::<Bee>()
            .space::<Bird, ()>(2.0)
            .layer::<Food>("food")
            .network::<Tie>("ties", Direction::Undirected);
        sim.setup("populate", populate).phase("act", act.clone());
    })
    .dim(SIDE)
}

#[track_caller]
fn assert_fails(model: Model, words: &[&str]) {
    let errors = [1, 2, 8].map(|threads| {
        model.clone().threads(threads).build().unwrap().run(1).unwrap_err().to_string()
    });
    assert!(errors.iter().all(|error| *error == errors[0]), "{errors:#?}");
    for word in words.iter().chain(&["phase `act` at step 1: "]) {
        assert!(errors[0].contains(word), "`{word}` is not in: {}", errors[0]);
    }
}

/// Each ant gets the cell `dx` columns from its own.
type OnGrid =
    fn(&mut Turn<'_>, Member, &dyn Fn(i32) -> Cell, &mut LayerView<Food>, &mut NetworkView<Tie>);

/// Most ants just move, so that the others fail while agents move in other tiles.
fn on_grid(act: OnGrid) -> Model {
    world(
        1,
        move |mut scene: Scene,
              grid: Res<Grid>,
              mut food: ResMut<Layer<Food>>,
              mut ties: ResMut<Network<Tie>>| {
            scene.par_each_shuffled_with::<Ant, _>(
                grid.reach(2),
                (&mut food, &mut ties),
                |scene, me, rng, (food, ties)| {
                    let &here = scene.read(me);
                    if rng.random_bool(0.02) {
                        act(scene, me, &|dx| grid.shift(here, dx, 0).unwrap(), food, ties);
                    } else {
                        scene.move_to(me, grid.random_nearby(here, 2, rng));
                    }
                },
            );
        },
    )
}

fn other(me: Member) -> AgentId {
    AgentId::new((me.id().get() + 1) % ANTS as u64)
}

#[test]
fn whatever_lies_beyond_the_reach_on_a_grid_is_refused() {
    let cases: [(OnGrid, &str); 17] = [
        (|scene, me, _, _, _| _ = scene.read::<Age>(other(me)), "touches agent"),
        (|scene, me, _, _, _| _ = scene.get_mut::<Age>(other(me)), "touches agent"),
        (|scene, me, _, _, _| _ = scene.kill(other(me)), "touches agent"),
        (|scene, me, _, _, _| _ = scene.wake(other(me)), "touches agent"),
        (|scene, me, _, _, _| scene.remove::<Age>(other(me)), "touches agent"),
        (|scene, _, _, _, _| _ = scene.find(QUEEN), "touches agent 10000, who has no `Cell`"),
        (|scene, me, at, _, _| _ = scene.move_to(me, at(3)), "puts agent"),
        (|scene, _, at, _, _| _ = scene.spawn(Bee(at(-3))), "spawns agent"),
        (|scene, _, at, _, _| _ = scene.occupancy::<Ant>().occupant(at(3)), "touches the cell"),
        (
            |scene, _, at, _, _| _ = scene.occupancy::<Ant>().neighbours(at(1), VonNeumann(2)),
            "looks 2 cells around",
        ),
        (|scene, _, _, _, _| _ = scene.occupancy::<Ant>().empty_count(), "all empty cells"),
        (|scene, _, at, _, _| _ = scene.bag_grid::<Bee>().count(at(-3)), "touches the cell"),
        (
            |scene, _, at, _, _| _ = scene.bag_grid::<Bee>().count_neighbours(at(0), Moore(3)),
            "looks 3 cells around",
        ),
        (|scene, _, _, _, _| _ = scene.space::<Bird>(), "another type of position"),
        (|_, _, at, food, _| food[at(3)] = Food, "touches the cell"),
        (|_, _, at, food, _| _ = food.neighbours(at(2), Hex(1)), "looks 1 cells around"),
        (|_, me, _, _, ties| _ = ties.link(me, other(me), Tie(0)), "touches agent"),
    ];
    for (act, words) in cases {
        assert_fails(
            on_grid(act),
            &["step 1: agent ", words, "beyond the reach of 2 from where its turn began"],
        );
    }
}

#[test]
fn a_member_from_before_the_round_is_checked_too() {
    let act = |mut scene: Scene, grid: Res<Grid>| {
        let ants = scene.members::<Ant>();
        scene.par_each_shuffled::<Ant>(grid.reach(2), |scene, _, _| {
            scene.write::<Age>(ants[7]).0 += 1
        });
    };
    assert_fails(world(0, act), &["touches agent 7, beyond the reach of 2"]);
}

#[test]
fn an_agent_that_died_before_the_round_is_absent_wherever_it_was() {
    let act = |mut scene: Scene, grid: Res<Grid>| {
        scene.kill(AgentId::new(7));
        scene.par_each_shuffled::<Ant>(grid.reach(2), |scene, _, _| {
            assert!(scene.get::<Age>(AgentId::new(7)).is_none())
        });
    };
    assert_eq!(crate::run(world(0, act), 2).population::<Ant>(), ANTS - 1);
}

#[test]
fn continuous_space_allows_for_rounding_and_no_more() {
    let fly = |radius: f32| {
        world(0, move |mut scene: Scene, plane: Res<Plane>| {
            scene.par_each_shuffled::<Bird>(plane.reach(2.3), |scene, me, _| {
                let ahead = plane.shift(*scene.read(me), Vec2::new(0.3, -0.3));
                scene.move_to(me, ahead);
                for other in scene.space::<Bird>().within(ahead, radius).snapshot() {
                    scene.write::<Age>(other.member).0 += 1;
                }
                assert_eq!(scene.space::<Bird>().nearest(ahead, 1)[0].point, ahead);
            });
        })
    };
    assert!(
        crate::run(fly(2.0), 1)
            .inspect(|birds: Agents<Bird, &Age>| birds.sum(|age| age.0))
            .unwrap()
            > 2 * ANTS as u64
    );
    assert_fails(fly(2.01), &["looks 2.01 around", "beyond the reach of 2.3 from"]);
    let nearest = |mut scene: Scene, plane: Res<Plane>| {
        scene.par_each_shuffled::<Bird>(plane.reach(2.0), |scene, me, _| {
            _ = scene.space::<Bird>().nearest(*scene.read(me), 50)
        });
    };
    assert_fails(world(0, nearest), &["beyond the reach of 2 from"]);
}

#[test]
fn a_round_in_space_needs_agents_and_a_reach_of_the_same_world() {
    let queens = |mut scene: Scene, grid: Res<Grid>| {
        scene.par_each_shuffled::<Queen>(grid.reach(1), |_, _, _| {})
    };
    assert_fails(world(1, queens), &["a `Queen` has no `Cell`"]);
    let bounded = |mut scene: Scene| {
        scene.par_each_shuffled::<Ant>(Grid::new(SIDE, SIDE, Edges::Bounded).reach(1), |_, _, _| {})
    };
    assert_fails(world(0, bounded), &["not from the world that the occupancy of `Ant` lies in"]);
    let layer = |mut scene: Scene, plane: Res<Plane>, mut food: ResMut<Layer<Food>>| {
        scene.par_each_shuffled_with::<Bird, _>(plane.reach(1.0), &mut food, |_, _, _, _| {})
    };
    assert_fails(world(0, layer), &["not from the world that a shared layer lies in"]);
    assert_fails(
        on_grid(|scene, me, _, _, _| _ = scene.move_to(me, Cell::new(-1, 0))),
        &["at (-1, 0), which is outside the world"],
    );
    assert_fails(on_grid(|scene, me, _, _, _| scene.write::<Cell>(me).x = 0), &["use `move_to`"]);
}

#[test]
fn a_newborn_is_known_by_its_id_after_its_turn() {
    let act = |mut scene: Scene, grid: Res<Grid>| {
        let born = std::sync::Mutex::new(Vec::new());
        scene.par_each_shuffled::<Ant>(grid.reach(0), |scene, _, _| {
            born.lock().unwrap().push(scene.spawn(Queen(Age(0))))
        });
        let born = born.into_inner().unwrap();
        assert!(born.iter().all(|queen| scene.is::<Queen>(queen.id())));
        scene.find(born[0]);
    };
    assert_fails(world(0, act), &["has outlived", "keep its `id()`"]);
}

#[test]
fn an_id_that_two_tasks_could_use_is_refused() {
    const UNBORN: AgentId = AgentId::new(1 << 40);
    let words = ["agent 1099511627776, who is dead or not yet born"];
    assert_fails(on_grid(|scene, me, _, _, _| scene.send(UNBORN, me, Tie(0))), &words);
    assert_fails(on_grid(|_, me, _, _, ties| _ = ties.link(me, UNBORN, Tie(0))), &words);
    let with_partners = |mut scene: Scene, mut ties: ResMut<Network<Tie>>| {
        scene.par_each_with_partners::<Ant, _, _>(
            &mut ties,
            |_, _, _, _| UNBORN,
            |_, me, _, ties, other| _ = ties.link(me, other, Tie(0)),
        )
    };
    assert_fails(world(0, with_partners), &words);
}

type WithPartner = fn(&mut Turn<'_>, Member, &mut Stream, &mut NetworkView<Tie>);

#[test]
fn whoever_was_not_named_is_refused() {
    let cases: [(WithPartner, &str); 7] = [
        (
            |scene, _, _, _| _ = scene.read::<Age>(QUEEN),
            "touches agent 10000, beyond the reach of its turn",
        ),
        (|_, me, _, ties| _ = ties.link(me, QUEEN, Tie(0)), "touches agent 10000"),
        (|_, _, _, ties| _ = ties.degree(QUEEN), "touches agent 10000"),
        (
            |scene, _, rng, _| _ = scene.random_agent::<Queen>(rng),
            "draw its partners while it chooses",
        ),
        (|scene, _, _, _| _ = scene.kill(AgentId::new(0)), "kills a `Ant`, which is in a space"),
        (
            |scene, _, _, _| _ = scene.move_to(AgentId::new(0), Cell::new(0, 0)),
            "moves a `Ant`, which is in a space",
        ),
        (
            |scene, _, _, _| _ = scene.spawn(Bee(Cell::new(0, 0))),
            "spawns a `Bee`, which is in a space",
        ),
    ];
    for (nth, (act, words)) in cases.into_iter().enumerate() {
        let round = move |mut scene: Scene, mut ties: ResMut<Network<Tie>>| {
            // Reading an agent while choosing does not make it a partner.
            scene.par_each_with_partners::<Queen, _, _>(
                &mut ties,
                |scene, _, rng, _| {
                    rng.random_bool(0.1)
                        .then(|| scene.find(QUEEN))
                        .map(|_| (nth > 3).then_some(AgentId::new(0)))
                },
                |scene, me, rng, ties, chosen| {
                    if chosen.is_some() {
                        act(scene, me, rng, ties)
                    }
                },
            );
        };
        assert_fails(world(if nth == 0 { PEOPLE } else { 100 }, round), &["step 1: agent ", words]);
    }
    let layer = |mut scene: Scene, mut food: ResMut<Layer<Food>>| {
        scene.par_each_with_partners::<Ant, _, _>(&mut food, |_, _, _, _| (), |_, _, _, _, ()| {})
    };
    assert_fails(world(0, layer), &["cannot write the layer of `Food`"]);
}
