//! Random models in space, whose turns do all that a turn can.

use std::collections::BTreeMap;
use std::ops::IndexMut;

use krab::prelude::*;
use krab::spaces::{LayerView, NetworkView};
use krab_core::plugin::random::stream;

use crate::replay::{self, Alarm, Body, Orders, Tie, Took};
use crate::{mix, run};

#[derive(Kind)]
struct Ant(Cell, Point, Point3<f64>, Body);

#[derive(Kind)]
struct Bee(Cell, Point, Point3<f64>, Body);

type Both = (Ant, Bee);

#[derive(Data, Default, Clone)]
struct Trail(u64);

#[derive(Data, Clone)]
struct Note(u64);

#[derive(Clone, Copy, Debug, PartialEq)]
enum World {
    Occupancy,
    Bags,
    Plane,
    Volume,
}

#[derive(Clone, Copy, Debug)]
struct Case {
    world: World,
    edges: Edges,
    size: [u32; 2],
    /// The agents start in the first so many columns and rows.
    settled: [u32; 2],
    agents: usize,
    reach: i32,
    /// How much of the reach is for moving. The rest is for looking.
    stride: i32,
    has_births: bool,
}

/// A place in each sort of world. Only the case's own is used.
type Place = (Cell, Point, Point3<f64>);

const DEPTH: f64 = 4.0;

impl Case {
    fn new(seed: u64) -> Self {
        let rng = &mut stream(seed, "case", 0);
        let world = [World::Occupancy, World::Bags, World::Plane, World::Volume][seed as usize % 4];
        let edges =
            [Edges::Torus, Edges::Bounded, Edges::WrapX, Edges::WrapY][seed as usize / 4 % 4];
        let (agents, reach) = (rng.random_range(4500..5500), rng.random_range(0..=4));
        // Tiles are cut along one axis or both. On a vast grid the index is sparse.
        let long = rng.random_range(210..330);
        let size = match seed % 5 {
            0 => [long, 30],
            1 => [30, long],
            2 if world != World::Volume => [3000, 2000],
            _ => [long, 215],
        };
        let settled = if size[0] == 3000 { [300, 150] } else { size };
        Self {
            world,
            edges,
            size,
            settled,
            agents,
            reach,
            stride: rng.random_range(0..=reach),
            has_births: true,
        }
    }

    fn grid(self) -> Grid {
        Grid::new(self.size[0], self.size[1], self.edges)
    }

    fn plane(self) -> Plane {
        Plane::new(
            Point::new(0.0, 0.0),
            Point::new(self.size[0] as f32, self.size[1] as f32),
            self.edges,
        )
    }

    fn volume(self) -> Region<Point3<f64>> {
        Region::new(
            Point3::new(0.0, 0.0, 0.0),
            Point3::new(DEPTH, self.size[0].into(), self.size[1].into()),
            self.edges,
        )
    }

    fn is_on_grid(self) -> bool {
        matches!(self.world, World::Occupancy | World::Bags)
    }

    /// A place at most `most` away along each axis, and often exactly so far.
    fn near(self, (cell, point, point3): Place, most: i32, rng: &mut Stream) -> Place {
        let [x, y, z] =
            [(); 3].map(|()| (rng.random_range(-1.2..=1.2f32)).clamp(-1.0, 1.0) * most as f32);
        match self.world {
            World::Plane => (cell, self.plane().shift(point, Vec2::new(x, y)), point3),
            World::Volume => {
                (cell, point, self.volume().shift(point3, Vec3::new(x.into(), y.into(), z.into())))
            }
            _ => (
                self.grid().shift(cell, x.round() as i32, y.round() as i32).unwrap_or(cell),
                point,
                point3,
            ),
        }
    }

    fn put(
        self,
        scene: &mut Scene<impl SceneAccess>,
        agent: Member,
        (cell, point, point3): Place,
    ) -> bool {
        match self.world {
            World::Plane => scene.move_to(agent, point),
            World::Volume => scene.move_to(agent, point3),
            _ => scene.move_to(agent, cell),
        }
    }

    /// The others within the rest of the reach, by name.
    fn others(self, scene: &Scene<impl SceneAccess>, me: Member) -> Vec<Member> {
        let ((cell, point, point3), radius) =
            (place_of(scene, me), (self.reach - self.stride) as u32);
        let mut others: Vec<_> = match self.world {
            World::Occupancy => scene.occupancy::<Both>().neighbours(cell, Moore(radius)).collect(),
            World::Bags => {
                let (ants, bees) = (scene.bag_grid::<Ant>(), scene.bag_grid::<Bee>());
                ants.members(cell)
                    .chain(ants.neighbours(cell, Moore(radius)))
                    .chain(bees.members(cell))
                    .collect()
            }
            World::Plane => {
                scene.space::<Both>().within(point, radius as f32).map(|one| one.member).collect()
            }
            World::Volume => scene
                .space_in::<Both, Point3<f64>>()
                .within(point3, radius.into())
                .map(|one| one.member)
                .collect(),
        };
        others.retain(|&other| other != me);
        others.sort_by_cached_key(|&other| scene.read::<Body>(other).name);
        others
    }
}

fn place_of(scene: &Scene<impl SceneAccess>, agent: Member) -> Place {
    (*scene.read(agent), *scene.read(agent), *scene.read(agent))
}

/// Acts, and gives the agent's name, and an agent and a number for an alarm.
fn turn(
    case: Case,
    step: u64,
    scene: &mut Scene<impl SceneAccess>,
    me: Member,
    own_rng: &mut Stream,
    ties: &mut NetworkView<Tie>,
) -> (u64, Option<(AgentId, u64)>) {
    let (body, start) = (*scene.read::<Body>(me), place_of(scene, me));
    let rng = if case.has_births { &mut body.stream(step) } else { own_rng };
    let has_moved = case.put(scene, me, case.near(start, case.stride, rng));
    let others = case.others(scene, me);
    let value = others.iter().fold(body.value + u64::from(has_moved), |all, &other| {
        mix(all, scene.read::<Body>(other).value)
    }) >> 1;
    scene.write::<Body>(me).value = value;
    if let Some(&other) = others.choose(rng) {
        match rng.random_range(0..20) {
            0..8 => _ = case.put(scene, other, case.near(start, case.reach, rng)),
            8 => assert!(scene.kill(other.id()) && scene.find(other).is_none()),
            9 | 10 => {
                scene.sleep(other);
                scene.write::<Body>(other).lulled_at = step;
            }
            11..14 => _ = scene.wake(other),
            14 => _ = ties.link(me, other, Tie(value)),
            15 => _ = ties.unlink(other, me),
            16 => scene.send(other, me, Note(value)),
            _ => {
                let (mine, theirs) = scene.write_pair::<Body>(me, other);
                std::mem::swap(&mut mine.value, &mut theirs.value);
            }
        }
    }
    let (cell, point, point3) = case.near(start, case.reach, rng);
    if !(case.has_births && rng.random_bool(0.1))
        || (case.world == World::Occupancy && !scene.occupancy::<Both>().is_empty(cell))
    {
        return (body.name, None);
    }
    let newborn = Body::new(mix(body.name, step) >> 1);
    let child = if rng.random() {
        scene.spawn(Ant(cell, point, point3, newborn))
    } else {
        scene.spawn(Bee(cell, point, point3, newborn))
    };
    scene.write::<Body>(child.id()).value = value;
    ties.link(child, me, Tie(value));
    match rng.random_range(0..10) {
        0 => _ = scene.kill(child),
        1 => _ = scene.kill(me),
        2 => _ = scene.sleep(child),
        _ => {}
    }
    (body.name, Some((child.id(), value)))
}

fn mark(
    case: Case,
    cell: Cell,
    name: u64,
    dense: &mut LayerView<Trail>,
    sparse: &mut impl IndexMut<Cell, Output = Trail>,
) {
    let seen = dense
        .neighbours(cell, VonNeumann(case.reach as u32))
        .fold(name, |all, (_, trail)| mix(all, trail.0));
    let corner = case.grid().shift(cell, case.reach, -case.reach).unwrap_or(cell);
    dense[corner].0 = mix(seen, sparse[cell].0);
    sparse[corner].0 = seen;
}

/// The case with a parallel round or, given the `orders` of that, with plain loops.
fn model(case: Case, orders: Option<Orders>) -> Model {
    let populate = move |mut spawner: Spawner, mut rng: ModelRng| {
        let cells = Grid::new(case.settled[0], case.settled[1], case.edges)
            .random_cells(case.agents, &mut rng);
        for (name, cell) in (0..).zip(cells) {
            let (point, point3) = (
                Point::new(cell.x as f32, cell.y as f32),
                Point3::new(1.0, cell.x.into(), cell.y.into()),
            );
            if name % 3 == 0 {
                spawner.spawn(Bee(cell, point, point3, Body::new(name)))
            } else {
                spawner.spawn(Ant(cell, point, point3, Body::new(name)))
            }
        }
    };
    let act = move |mut scene: Scene,
                    clock: Res<Clock>,
                    mut ties: ResMut<Network<Tie>>,
                    mut log: Log<Took>,
                    mut agenda: Agenda,
                    mut layers: (ResMut<Layer<Trail>>, ResMut<SparseLayer<Trail>>)| {
        let (step, soon) = (clock.step(), When::after(0.5));
        // One text serves the plain loop and the parallel rounds, whose logs and agendas differ in type.
        macro_rules! take_turn {
            ($scene:ident, $me:ident, $rng:ident, $ties:expr, $log:ident, $agenda:ident) => {{
                let (name, alarm) = turn(case, step, $scene, $me, $rng, $ties);
                $log.push(Took(name));
                alarm.map(|(child, value)| $agenda.schedule_for(child, soon, Alarm(value)));
                name
            }};
        }
        if let Some(orders) = &orders {
            replay::replay::<Both>(
                &mut scene,
                &orders[step as usize - 1],
                step,
                |scene, me, rng| {
                    let &cell = scene.read(me);
                    let name =
                        take_turn!(scene, me, rng, &mut NetworkView::from(&mut *ties), log, agenda);
                    if case.is_on_grid() {
                        mark(
                            case,
                            cell,
                            name,
                            &mut LayerView::from(&mut *layers.0),
                            &mut *layers.1,
                        );
                    }
                },
            );
        } else if case.is_on_grid() {
            let shared = (&mut ties, &mut log, &mut agenda, &mut layers);
            scene.par_each_shuffled_with::<Both, _>(
                case.grid().reach(case.reach as u32),
                shared,
                |scene, me, rng, (ties, log, agenda, (dense, sparse))| {
                    let &cell = scene.read(me);
                    mark(case, cell, take_turn!(scene, me, rng, ties, log, agenda), dense, sparse);
                },
            );
        } else {
            let reach = if case.world == World::Plane {
                case.plane().reach(case.reach as f32)
            } else {
                case.volume().reach(case.reach.into())
            };
            scene.par_each_shuffled_with::<Both, _>(
                reach,
                (&mut ties, &mut log, &mut agenda),
                |scene, me, rng, (ties, log, agenda)| {
                    _ = take_turn!(scene, me, rng, ties, log, agenda)
                },
            );
        }
        // The scene goes on with the indexes that the round has left.
        if case.world == World::Occupancy {
            assert_eq!(
                scene.occupancy::<Both>().empty_count(),
                case.grid().cell_count() - scene.population::<Both>() as u64
            );
        }
        for me in scene.members::<Bee>() {
            scene.write::<Body>(me).value ^= case.others(&scene, me).len() as u64;
        }
    };
    let read_mail = |mut ants: Agents<Ant, &mut Body>, notes: Mail<Note>| {
        ants.par_each(|me, body| {
            body.value ^= notes.read(me.id()).fold(0, |all, (_, note)| all ^ note.0)
        });
    };
    Model::new("in space", move |sim, _| {
        sim.constant(case.grid())
            .constant(case.plane())
            .constant(case.volume())
            .agents::<Ant>("ants")
            .agents::<Bee>("bees");
        let radius = (case.reach - case.stride) as f32;
        match case.world {
            World::Occupancy => sim.occupancy::<Both>(),
            World::Bags => sim.bag_grid::<Ant>().bag_grid::<Bee>(),
            World::Plane => sim.space::<Both, ()>(radius),
            World::Volume => sim.space_in::<Both, (), Point3<f64>>(radius.into()),
        };
        sim.layer::<Trail>("dense").sparse_layer::<Trail>("sparse").mail::<Note>("notes");
        replay::declare(sim, Direction::Undirected);
        sim.setup("populate", populate).phase("act", act.clone()).phase("read_mail", read_mail);
    })
}

/// All of the state, without ids.
fn state(sim: &mut Simulation) -> impl PartialEq + use<> {
    type Parts<'a> = (&'a Cell, &'a Point, &'a Point3<f64>, &'a Body);
    let list = |ants: Agents<Ant, Parts>, bees: Agents<Bee, Parts>| {
        let all = ants.iter().map(|ant| (ant, true)).chain(bees.iter().map(|bee| (bee, false)));
        all.map(|((id, (cell, point, point3, body)), is_ant)| {
            (body.name, (id, (*cell, *point, *point3, *body, is_ant)))
        })
        .collect::<BTreeMap<_, _>>()
    };
    let agents = sim.inspect(list).unwrap();
    let counts = |ants: Census<Ant>, bees: Census<Bee>| {
        [ants.births(), ants.deaths(), ants.awake(), bees.births(), bees.deaths(), bees.awake()]
    };
    let trails = |dense: Res<Layer<Trail>>, sparse: Res<SparseLayer<Trail>>| {
        sparse.iter().map(|(cell, trail)| (cell, trail.0, dense[cell].0)).collect::<Vec<_>>()
    };
    let names = agents.iter().map(|(&name, &(id, _))| (id, name)).collect();
    let agents: Vec<_> = agents.into_values().map(|(_, agent)| agent).collect();
    (
        agents,
        sim.inspect(counts).unwrap(),
        sim.inspect(trails).unwrap(),
        replay::ties_and_alarms(sim, names, false),
    )
}

const STEPS: u64 = 3;

fn assert_replays(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let case = Case::new(seed);
        let (mut parallel, orders) = replay::record(model(case, None).seed(seed).threads(3), STEPS);
        let mut plain = run(model(case, Some(orders)).seed(seed).threads(1), STEPS);
        assert!(state(&mut parallel) == state(&mut plain), "{case:?}");
        let last_id =
            |sim: &mut Simulation| sim.inspect(|ants: Agents<Ant>| ants.ids().pop()).unwrap();
        let has_room_for_births = case.reach > 0 || case.world != World::Occupancy;
        assert!(
            !has_room_for_births || last_id(&mut parallel) > last_id(&mut plain),
            "unused ids show that it was cut into tiles: {case:?}"
        );
    }
}

#[test]
fn a_plain_loop_in_the_same_order_ends_in_the_same_state() {
    assert_replays(0..10);
}

#[test]
fn so_it_does_in_further_worlds() {
    assert_replays(10..20);
}

#[test]
fn without_births_even_the_ids_and_the_streams_are_the_same() {
    for seed in 20..24 {
        let case = Case { has_births: false, ..Case::new(seed) };
        let (mut parallel, orders) = replay::record(model(case, None).threads(2), 2);
        assert_eq!(
            parallel.state_hash(),
            run(model(case, Some(orders)), 2).state_hash(),
            "{case:?}"
        );
    }
}

#[test]
fn any_number_of_threads_and_any_order_of_rows_give_one_hash() {
    for seed in [3, 4, 6, 9] {
        let model = model(Case::new(seed), None).steps(2);
        let hashes = [1, 2, 3, 8].map(|threads| replay::hash_on(&model, threads, 2));
        assert_eq!(hashes, [hashes[0]; 4], "{:?}", Case::new(seed));
        assert_eq!(model.threads(2).check().unwrap().differs_after, None);
    }
}

#[test]
fn a_small_world_takes_the_order_and_the_ids_of_each_shuffled() {
    fn wander(scene: &mut Scene<impl SceneAccess>, me: Member, rng: &mut Stream, grid: &Grid) {
        let (cell, point, point3) = place_of(scene, me);
        if !scene.move_to(me, grid.random_neighbour(cell, Moore(1), rng)) {
            scene.kill(me);
        } else if rng.random_bool(0.3) {
            scene.spawn(Ant(cell, point, point3, Body::new(me.id().get())));
        }
    }
    let hash = |is_parallel: bool| {
        let act = move |mut scene: Scene, grid: Res<Grid>| match is_parallel {
            true => scene.par_each_shuffled::<Ant>(grid.reach(1), |scene, me, rng| {
                wander(scene, me, rng, &grid)
            }),
            false => scene.each_shuffled::<Ant>(|scene, me, rng| wander(scene, me, rng, &grid)),
        };
        let populate = |mut spawner: Spawner| {
            spawner.spawn_n(30, |me| {
                Ant(
                    Cell::new(me.index() as i32, 0),
                    Point::default(),
                    Point3::default(),
                    Body::new(0),
                )
            })
        };
        let model = Model::new("small", move |sim, _| {
            sim.grid(Edges::Torus)
                .agents::<Ant>("ants")
                .occupancy::<Ant>()
                .setup("populate", populate)
                .phase("act", act);
        });
        let mut sim = run(model.dim(30), 20);
        assert!(sim.population::<Ant>() > 50);
        sim.state_hash().unwrap()
    };
    assert_eq!(hash(true), hash(false));
}
