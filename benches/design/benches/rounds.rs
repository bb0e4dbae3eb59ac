//! Neighbourhood queries, and parallel rounds beside `each_shuffled` where the examples do not go: light
//! turns with births, continuous space, small worlds and hubs. `cargo bench -p design-benches --bench rounds`

use divan::{Bencher, bench, black_box};
use krab::prelude::*;
use krab::spaces::LayerView;

fn main() {
    divan::main();
}

#[derive(Component, Clone, Copy)]
struct Mark(u8);

#[derive(Kind)]
struct Thing(Cell, Mark);

#[derive(Kind)]
struct Bird(Point, Mark);

#[derive(Data, Default)]
struct Grass(u8);

fn step(sim: &mut Simulation) {
    sim.step().expect("the model is sound");
}

fn time_steps(bencher: Bencher, items: usize, model: Model<NoParams>) {
    let mut sim = model.agents(items).build().expect("the model is sound");
    step(&mut sim);
    bencher.counter(items).bench_local(|| step(&mut sim));
}

#[derive(Clone, Copy, Debug)]
enum Query {
    RowSlices,
    Layer,
    CountOccupants,
    ReadOccupants,
    RandomEmptyCell,
}

/// `VonNeumann(7)` around each of 50,000 agents on 256 by 256 cells, in a pass on one thread.
#[bench(args = [Query::RowSlices, Query::Layer, Query::CountOccupants, Query::ReadOccupants, Query::RandomEmptyCell], sample_count = 25)]
fn neighbourhood(bencher: Bencher, query: Query) {
    const SIDE: i32 = 256;
    let plain: Vec<_> = (0..(SIDE + 14) * (SIDE + 14)).map(|index| index as u8 % 3).collect();
    let look = move |mut all: Agents<Thing, &Cell>,
                     marks: Agents<Thing, &Mark>,
                     town: Occupancy<Thing>,
                     grass: Res<Layer<Grass>>| {
        let (shape, radius) = black_box((VonNeumann(7), 7));
        black_box(match query {
            Query::RowSlices => all.par_each(|_, cell| {
                let row = |dy: i32| {
                    let (centre, half) =
                        ((cell.y + dy + 7) * (SIDE + 14) + cell.x + 7, radius - dy.abs());
                    plain[(centre - half) as usize..=(centre + half) as usize]
                        .iter()
                        .filter(|&&value| value == 1)
                        .count()
                };
                (-radius..=radius).map(row).sum::<usize>()
            }),
            Query::Layer => all.par_each(|_, &cell| {
                grass.neighbours(cell, shape).filter(|(_, grass)| grass.0 == 1).count()
            }),
            Query::CountOccupants => all.par_each(|_, &cell| town.neighbours(cell, shape).count()),
            Query::ReadOccupants => all.par_each(|_, &cell| {
                town.neighbours(cell, shape)
                    .filter(|&other| marks.get(other).is_some_and(|mark| mark.0 == 1))
                    .count()
            }),
            Query::RandomEmptyCell => all.par_each(|me, &cell| {
                town.empty_neighbours(cell, shape)
                    .random_one(me.rng())
                    .map_or(0, |gap| gap.x as usize)
            }),
        });
    };
    let model = Model::new("look", move |sim, _: &NoParams| {
        sim.grid(Edges::Torus)
            .agents::<Thing>("things")
            .occupancy::<Thing>()
            .layer::<Grass>("grass");
        sim.setup("populate", |mut spawner: Spawner, grid: Res<Grid>, mut rng: ModelRng| {
            let cells = grid.random_cells(50_000, &mut rng);
            spawner.spawn_n(cells.len(), |me| Thing(cells[me.index()], Mark(me.index() as u8 % 3)));
        });
        sim.phase("look", look.clone());
    });
    time_steps(bencher, 50_000, model.dim(SIDE as u32).threads(1));
}

#[derive(Clone, Copy, Debug)]
enum Round {
    Shuffled(usize),
    Parallel(usize),
}

use Round::{Parallel, Shuffled};

const ROUNDS: [Round; 4] =
    [Shuffled(2000), Parallel(2000), Shuffled(1_000_000), Parallel(1_000_000)];

impl Round {
    fn time(self, bencher: Bencher, cells_each: f64, model: Model<NoParams>) {
        let (Shuffled(agents) | Parallel(agents)) = self;
        time_steps(bencher, agents, model.dim((cells_each * agents as f64).sqrt() as u32));
    }
}

fn scatter(mut spawner: Spawner, grid: Res<Grid>, size: Res<Size>) {
    spawner.spawn_n(size.agents, |me| Thing(grid.random_cell(me.rng()), Mark(0)));
}

/// Animals in bags walk and graze, and one in twenty is replaced by its offspring.
#[bench(args = ROUNDS, sample_count = 15, sample_size = 1)]
fn grazing(bencher: Bencher, round: Round) {
    fn turn(
        scene: &mut Scene<impl SceneAccess>,
        me: Member,
        rng: &mut Stream,
        grass: &mut LayerView<Grass>,
        grid: &Grid,
    ) {
        let cell = grid.random_neighbour(*scene.read(me), Moore(1), rng);
        scene.move_to(me, cell);
        grass[cell].0 ^= scene.bag_grid::<Thing>().count(cell) as u8;
        scene.write::<Mark>(me).0 ^= grass[cell].0;
        if rng.random_bool(0.05) {
            scene.spawn(Thing(cell, Mark(0)));
            scene.kill(me);
        }
    }
    let graze =
        move |mut scene: Scene, grid: Res<Grid>, mut grass: ResMut<Layer<Grass>>| match round {
            Shuffled(_) => {
                let grass = &mut LayerView::from(&mut *grass);
                scene.each_shuffled::<Thing>(|scene, me, rng| turn(scene, me, rng, grass, &grid));
            }
            Parallel(_) => scene.par_each_shuffled_with::<Thing, _>(
                grid.reach(1),
                &mut grass,
                |scene, me, rng, grass| turn(scene, me, rng, grass, &grid),
            ),
        };
    round.time(
        bencher,
        4.0,
        Model::new("grazing", move |sim, _: &NoParams| {
            sim.grid(Edges::Torus)
                .agents::<Thing>("things")
                .bag_grid::<Thing>()
                .layer::<Grass>("grass");
            sim.setup("scatter", scatter).phase("graze", graze);
        }),
    );
}

/// Birds read about eight neighbours, and then fly.
#[bench(args = ROUNDS, sample_count = 9, sample_size = 1)]
fn flying(bencher: Bencher, round: Round) {
    fn turn(scene: &mut Scene<impl SceneAccess>, me: Member, rng: &mut Stream, plane: &Plane) {
        let &here = scene.read::<Point>(me);
        let marks = scene
            .space::<Bird>()
            .neighbours(me, here)
            .fold(1, |all, other| all ^ scene.read::<Mark>(other.member).0);
        scene.write::<Mark>(me).0 = marks;
        scene.move_to(
            me,
            plane.shift(here, Vec2::new(rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0))),
        );
    }
    let fly = move |mut scene: Scene, plane: Res<Plane>| match round {
        Shuffled(_) => scene.each_shuffled::<Bird>(|scene, me, rng| turn(scene, me, rng, &plane)),
        Parallel(_) => scene.par_each_shuffled::<Bird>(plane.reach(5.0), |scene, me, rng| {
            turn(scene, me, rng, &plane)
        }),
    };
    round.time(
        bencher,
        10.0,
        Model::new("flying", move |sim, _: &NoParams| {
            sim.plane(Edges::Torus)
                .agents::<Bird>("birds")
                .space::<Bird, ()>(5.0)
                .phase("fly", fly);
            sim.setup("scatter", |mut spawner: Spawner, plane: Res<Plane>, size: Res<Size>| {
                spawner.spawn_n(size.agents, |me| Bird(plane.random_point(me.rng()), Mark(0)));
            });
        }),
    );
}

/// Each agent swaps marks with one at random.
#[bench(args = ROUNDS, sample_count = 15, sample_size = 1)]
fn swapping(bencher: Bencher, round: Round) {
    swap(bencher, round, false);
}

/// Each agent swaps marks with the same one.
#[bench(args = ROUNDS, sample_count = 15, sample_size = 1)]
fn swapping_with_a_hub(bencher: Bencher, round: Round) {
    swap(bencher, round, true);
}

fn swap(bencher: Bencher, round: Round, has_hub: bool) {
    fn choose(
        scene: &Scene<impl SceneAccess>,
        me: Member,
        rng: &mut Stream,
        has_hub: bool,
    ) -> Option<AgentId> {
        if has_hub { Some(AgentId::new(0)) } else { scene.random_agent::<Thing>(rng) }
            .filter(|&other| other != me.id())
    }
    fn act(scene: &mut Scene<impl SceneAccess>, me: Member, other: Option<AgentId>) {
        if let Some(other) = other {
            let (mine, theirs) = scene.write_pair::<Mark>(me, other);
            std::mem::swap(mine, theirs);
        }
    }
    let swap = move |mut scene: Scene| match round {
        Shuffled(_) => scene.each_shuffled::<Thing>(|scene, me, rng| {
            let other = choose(scene, me, rng, has_hub);
            act(scene, me, other);
        }),
        Parallel(_) => scene.par_each_with_partners::<Thing, _, _>(
            (),
            |scene, me, rng, ()| choose(scene, me, rng, has_hub),
            |scene, me, _, (), other| act(scene, me, other),
        ),
    };
    round.time(
        bencher,
        1.0,
        Model::new("swapping", move |sim, _: &NoParams| {
            sim.grid(Edges::Torus)
                .agents::<Thing>("things")
                .setup("scatter", scatter)
                .phase("swap", swap);
        }),
    );
}
