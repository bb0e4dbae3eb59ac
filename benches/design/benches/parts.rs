//! What networks, groups, neighbours, sparse grids, sleep, states, reports, mail, events and scenes cost, on one thread.
//!
//! `cargo bench -p design-benches --bench parts`

use divan::counter::ItemsCount;
use divan::{Bencher, bench};
use krab::prelude::*;
use krab::{Bins, Counter};

const MILLION: usize = 1_000_000;

fn main() {
    // Inside the pool, so that no step pays for entering it.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    pool.expect("a thread can start").install(divan::main);
}

#[derive(Component, Clone, Copy, PartialEq)]
struct Tally(u64);

#[derive(Kind)]
struct Thing(Cell, Tally);

#[derive(Data, Clone, Default)]
struct Token(u64);

/// `count` things on a torus, and what else `declare` adds.
fn things(
    count: usize,
    side: u32,
    declare: impl Fn(&mut Builder) + Send + Sync + 'static,
) -> Simulation {
    let model = Model::new("things", move |sim, _: &NoParams| {
        sim.grid(Edges::Torus).agents::<Thing>("things");
        sim.setup("populate", move |mut spawner: Spawner, grid: Res<Grid>| {
            spawner.spawn_n(count, |me| Thing(grid.random_cell(me.rng()), Tally(0)));
        });
        declare(sim);
    });
    model.dim(side).build().expect("the model is sound")
}

fn step(sim: &mut Simulation) {
    sim.step().expect("the model is sound");
}

/// Times steps after the first, each of which handles `items`.
fn steady(bencher: Bencher, items: usize, mut sim: Simulation) {
    step(&mut sim);
    bencher.counter(ItemsCount::new(items)).bench_local(|| step(&mut sim));
}

fn link(
    topology: Topology,
) -> impl Fn(Agents<Thing>, ResMut<Network<Token>>, ModelRng) + Send + Sync + 'static {
    move |all, mut network, mut rng| network.generate(&all.ids(), topology, &mut rng)
}

const TEN_MILLION_EDGES: [Topology; 3] = [
    Topology::ErdosRenyi { chance: 20.0 / MILLION as f64 },
    Topology::WattsStrogatz { degree: 20, rewire: 0.2 },
    Topology::BarabasiAlbert { edges: 10 },
];

#[bench(args = TEN_MILLION_EDGES, sample_count = 3, sample_size = 1)]
fn network_generate(bencher: Bencher, topology: Topology) {
    let declare = move |sim: &mut Builder| {
        sim.network::<Token>("links", Direction::Undirected).phase("link", link(topology));
    };
    bencher.with_inputs(|| things(MILLION, 1000, declare)).bench_local_refs(step);
}

#[bench(sample_count = 9, sample_size = 1)]
fn network_read(bencher: Bencher) {
    let read = |mut all: Agents<Thing, &mut Tally>, links: Res<Network<Token>>| {
        all.par_each(|me, tally| tally.0 = links.neighbours(me.id()).map(|(_, edge)| edge.0).sum());
    };
    let sim = things(MILLION, 1000, move |sim| {
        sim.network::<Token>("links", Direction::Undirected);
        sim.setup("link", link(TEN_MILLION_EDGES[0])).phase("read", read);
    });
    steady(bencher, 20 * MILLION, sim);
}

/// Rows are sorted by place here, so that an id does not tell its row.
#[bench(args = ["by id", "as members"], sample_count = 5, sample_size = 1)]
fn neighbours_states(bencher: Bencher, how: &'static str) {
    let read = move |mut all: Agents<Thing, &mut Tally>,
                     places: Agents<Thing, &Cell>,
                     links: Res<Network<Token>>| {
        let by_id = how == "by id";
        all.par_each(|me, tally| {
            let mut meet = |place: Option<&Cell>, rng: &mut Stream| {
                if place.is_some_and(|place| place.x < 500) {
                    tally.0 += u64::from(rng.random_bool(0.1));
                }
            };
            if by_id {
                links.neighbours(me.id()).for_each(|(other, _)| meet(places.get(other), me.rng()));
            } else {
                links
                    .neighbours_among(me.id(), &places)
                    .for_each(|(other, _)| meet(places.get(other), me.rng()));
            }
        });
    };
    let sim = things(MILLION, 1000, move |sim| {
        sim.network::<Token>("links", Direction::Undirected).bag_grid::<Thing>();
        sim.setup("link", link(TEN_MILLION_EDGES[0])).phase("read", read);
    });
    steady(bencher, 20 * MILLION, sim);
}

/// All link to one agent and join one group, in random order and one at a time, and then leave again.
#[bench(args = [30_000, 300_000], sample_count = 5, sample_size = 1)]
fn hub(bencher: Bencher, count: usize) {
    let change = |mut all: Agents<Thing>,
                  mut links: ResMut<Network<Token>>,
                  mut groups: ResMut<Groups<Token>>| {
        let (hub, group) = (AgentId::new(0), groups.create(None::<AgentId>, Token(0)));
        for id in all.sample(usize::MAX) {
            links.link(id, hub, Token(0));
            groups.join(id, group);
        }
        for id in all.sample(usize::MAX) {
            links.unlink(id, hub);
            groups.leave(id, group);
        }
    };
    let sim = things(count, 1000, move |sim| {
        sim.network::<Token>("links", Direction::Undirected)
            .groups::<Token>("groups")
            .phase("change", change);
    });
    steady(bencher, 4 * count, sim);
}

/// Those in a state are spread evenly among a million.
#[bench(args = [0, 1000, 100_000])]
fn in_a_state(bencher: Bencher, count: u64) {
    let mark = move |mut all: Agents<Thing, &mut Tally>| {
        all.par_each(|me, tally| {
            tally.0 = u64::from(me.rng().random_bool(count as f64 / MILLION as f64))
        });
    };
    let act = |mut all: Agents<Thing, (&mut Tally, &mut Cell)>| {
        all.par_each_in(Tally(1), |_, (_, cell)| cell.x ^= 1)
    };
    steady(
        bencher,
        count as usize,
        things(MILLION, 1000, move |sim| _ = sim.setup("mark", mark).phase("act", act)),
    );
}

#[bench]
fn count_a_million(bencher: Bencher) {
    let count =
        |all: Agents<Thing, &Cell>| _ = std::hint::black_box(all.count(|cell| cell.x < 500));
    steady(bencher, MILLION, things(MILLION, 1000, move |sim| _ = sim.phase("count", count)));
}

/// Each of a million adds to a counter with so many keys.
#[bench(args = [1, 9, 1000], sample_count = 15)]
fn counter(bencher: Bencher, keys: i32) {
    #[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
    struct Column(i32);

    let add = move |mut all: Agents<Thing, &Cell>, visits: Counter<Column>| {
        all.par_each(|me, _| visits.add(Column(me.rng().random_range(0..keys))));
    };
    let sim =
        things(MILLION, 1000, move |sim| _ = sim.counter::<Column>("visits").phase("add", add));
    steady(bencher, MILLION, sim);
}

#[bench(sample_count = 15)]
fn histogram_of_a_million(bencher: Bencher) {
    let bin = |all: Agents<Thing, &Cell>| {
        divan::black_box(all.histogram(&Bins::even(0.0..1000.0, 50), |cell| cell.x));
    };
    steady(bencher, MILLION, things(MILLION, 1000, move |sim| _ = sim.phase("bin", bin)));
}

#[bench(sample_count = 15)]
fn five_quantiles_of_a_million(bencher: Bencher) {
    let rank = |all: Agents<Thing, &Cell>| {
        divan::black_box(
            all.quantiles(&[0.05, 0.25, 0.5, 0.75, 0.95], |cell| cell.x * 1000 + cell.y),
        );
    };
    steady(bencher, MILLION, things(MILLION, 1000, move |sim| _ = sim.phase("rank", rank)));
}

/// In each step a thousand of a million are replaced, so that the list to draw from is made anew.
#[bench(sample_count = 15)]
fn random_agent_after_deaths(bencher: Bencher) {
    let replace = |mut all: Agents<Thing>,
                   everyone: Census<Thing>,
                   mut spawner: Spawner,
                   mut rng: ModelRng| {
        (0..1000).filter_map(|_| everyone.random_agent(&mut rng)).for_each(|id| _ = all.kill(id));
        spawner.spawn_n(1000, |_| Thing(Cell::new(0, 0), Tally(0)));
    };
    steady(bencher, 1000, things(MILLION, 1000, move |sim| _ = sim.phase("replace", replace)));
}

#[bench(args = [1000, 1_000_000])]
fn thousand_in_bags(bencher: Bencher, side: u32) {
    let walk =
        |mut all: Agents<Thing, (&mut Cell, &mut Tally)>, bags: BagGrid<Thing>, grid: Res<Grid>| {
            all.par_each(|me, (cell, tally)| {
                tally.0 += bags.count(*cell) as u64;
                *cell = grid.random_nearby(*cell, 1, me.rng());
            });
        };
    let sim = things(1000, side, move |sim| _ = sim.bag_grid::<Thing>().phase("walk", walk));
    steady(bencher, 1000, sim);
}

#[bench(args = [0, 1000, MILLION as u64])]
fn awake_of_a_million(bencher: Bencher, awake: u64) {
    let lull = move |mut all: Agents<Thing>| {
        all.par_each(|me, ()| {
            if me.id().get() >= awake {
                me.sleep();
            }
        });
    };
    let act = |mut all: Agents<Thing, &mut Tally>| {
        all.par_each(|me, tally| tally.0 ^= me.rng().random::<u64>());
    };
    let mut sim = things(MILLION, 1000, move |sim| _ = sim.setup("lull", lull).phase("act", act));
    bencher.bench_local(|| step(&mut sim));
}

#[bench(args = [Moore(1), VonNeumann(1), Moore(2)], sample_count = 15)]
fn neighbouring_cells(bencher: Bencher, shape: Neighbourhood) {
    let look = move |mut all: Agents<Thing, (&Cell, &mut Tally)>,
                     grid: Res<Grid>,
                     soil: Res<Layer<Token>>| {
        all.par_each(|_, (cell, tally)| {
            tally.0 += grid.neighbours(*cell, shape).map(|near| soil[near].0).sum::<u64>();
        });
    };
    let sim = things(100_000, 200, move |sim| _ = sim.layer::<Token>("soil").phase("look", look));
    steady(bencher, 100_000, sim);
}

#[bench(args = [1000, MILLION], sample_count = 15)]
fn mail(bencher: Bencher, count: usize) {
    let send = |mut all: Agents<Thing>, everyone: Census<Thing>| {
        all.par_each(|me, ()| {
            let other = everyone.random_agent(me.rng()).expect("there are some");
            me.send(other, Token(1));
        });
    };
    let read = |mut all: Agents<Thing, &mut Tally>, mail: Mail<Token>| {
        all.par_each(|me, tally| tally.0 += mail.read(me.id()).len() as u64);
    };
    let sim = things(count, 1000, move |sim| {
        sim.mail::<Token>("tokens").phase("send", send).phase("read", read);
    });
    steady(bencher, count, sim);
}

#[bench(args = [1000, MILLION], sample_count = 5)]
fn events(bencher: Bencher, count: usize) {
    let book = |mut all: Agents<Thing>| {
        all.par_each(|me, ()| {
            let when = When::after(me.rng().random()).every(1.0);
            me.schedule(when, Token(1));
        });
    };
    let handle = |event: Event<Token>, mut scene: Scene| {
        scene.write::<Tally>(event.agent()).0 += event.0;
    };
    let sim = things(count, 1000, move |sim| _ = sim.setup("book", book).event("handle", handle));
    steady(bencher, count, sim);
}

#[bench(args = [1000, MILLION], sample_count = 15)]
fn shuffled_turns(bencher: Bencher, count: usize) {
    let act = |mut scene: Scene| {
        scene.each_shuffled::<Thing>(|scene, me, _| scene.write::<Tally>(me).0 += 1);
    };
    steady(bencher, count, things(count, 1000, move |sim| _ = sim.phase("act", act)));
}

/// The five nearest of each of 20,000 agents, who fill a square of this side in a world of 1,000.
#[bench(args = [1000.0, 0.01, 0.0], sample_count = 5)]
fn nearest_in_a_crowd(bencher: Bencher, side: f32) {
    #[derive(Kind)]
    struct Bird(Point);

    const BIRDS: usize = 20_000;
    let model = Model::new("crowd", move |sim, _: &NoParams| {
        sim.plane(Edges::Torus).agents::<Bird>("birds").space::<Bird, ()>(10.0);
        sim.setup("gather", move |mut spawner: Spawner| {
            spawner.spawn_n(BIRDS, |me| {
                Bird(Point::new(side * me.rng().random::<f32>(), side * me.rng().random::<f32>()))
            });
        });
        // With `&mut`, the space is rebuilt in each step.
        sim.phase("look", |mut birds: Agents<Bird, &mut Point>, sky: Space<Bird>| {
            birds.par_each(|me, point| _ = divan::black_box(sky.nearest_neighbours(me, *point, 5)));
        });
    });
    let mut sim = model.dim(1000).build().expect("the model is sound");
    bencher.counter(ItemsCount::new(BIRDS)).bench_local(|| sim.step());
}
