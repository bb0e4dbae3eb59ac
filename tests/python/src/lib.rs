//! A model with every sort of parameter and table, which can be made slow or faulty.

use std::path::PathBuf;
use std::time::Duration;

use krab::prelude::*;
use krab::{Bins, Counter, Date};

#[derive(Parameters, Clone)]
struct Params {
    /// What each villager earns in a step.
    #[param(default = 1.5, range = 0.0..=100.0)]
    wage: f64,
    /// The chance to fall ill in a step. Python reserves its name.
    #[param(default = 0.25, range = 0.0..=1.0)]
    lambda: f32,
    /// The steps between two markets. An option has its name too.
    #[param(default = 2, range = 1..)]
    every: u64,
    /// Whether to stop at step 4.
    #[param(default = false)]
    stops: bool,
    /// What the villagers are called, in turn.
    #[param(default = vec!["Ada".to_owned()])]
    names: Vec<String>,
    /// Any "text".
    #[param(default = String::new())]
    motto: String,
    /// The day of the fair.
    #[param(default = None)]
    fair: Option<Date>,
    /// A matrix whose sum is a metric.
    #[param(default = None)]
    prices: Option<PathBuf>,
    /// The milliseconds that each step sleeps.
    #[param(default = 0)]
    delay: u64,
    /// What goes wrong from step 3 on.
    #[param(default = Fault::None)]
    fault: Fault,
}

#[derive(Choice, Clone, Copy, PartialEq)]
enum Fault {
    None,
    Panics,
    Explodes,
}

#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Health {
    Well,
    Ill,
    Immune,
}

#[derive(Component, Clone)]
struct Profile {
    name: String,
    wealth: f64,
    height: f32,
    is_adult: bool,
    rank: Option<i8>,
    nickname: Option<String>,
    token: u64,
    gifts: Vec<u16>,
}

#[derive(Component, Clone)]
enum Errand {
    Idle,
    Fetching { litres: u8 },
}

#[derive(Kind)]
struct Villager(Cell, Health, Profile, Errand);

#[derive(Kind)]
struct Goat(Cell);

#[derive(Data, Default)]
struct Grain(u16);

#[derive(Data, Default)]
struct Soil {
    water: f32,
    is_fenced: bool,
}

#[derive(Data, Default)]
struct Litter(i32);

#[derive(Data, Clone, Default)]
struct Trust {
    #[serde(default)]
    weight: f64,
}

#[derive(Data)]
struct Club {
    row: i32,
}

#[derive(Data)]
struct Sale {
    seller: AgentId,
    name: String,
}

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
struct Change {
    health: Health,
}

fn model() -> Model<Params> {
    Model::new("village", build).agents(30).dim(8).steps(6).memory_limit(256 << 20)
}

krab::python_module!(model());

fn build(sim: &mut Builder, params: &Params) {
    sim.grid(Edges::Torus).agents::<Villager>("villagers").agents::<Goat>("goats");
    sim.bag_grid::<Villager>().bag_grid::<Goat>();
    sim.layer::<Grain>("grain").layer::<Soil>("soil").sparse_layer::<Litter>("litter");
    sim.network::<Trust>("trust", Direction::Directed).groups::<Club>("clubs");
    sim.log::<Sale>("sales").counter::<Change>("changes");
    sim.setup("populate", populate).setup("connect", connect).setup("sow", sow);
    sim.setup("drop_litter", |mut litter: ResMut<SparseLayer<Litter>>| {
        litter[Cell::new(1, 0)].0 = -4
    });
    sim.phase("live", live).phase("misbehave", misbehave);
    sim.stop_when(|clock: Res<Clock>, params: Res<Params>| params.stops && clock.step() == 4);

    sim.metric("wealth", |all: Agents<Villager, &Profile>| all.mean(|profile| profile.wealth));
    sim.metric("ill", |all: Agents<Villager, &Health>| all.count(|&health| health == Health::Ill));
    sim.metric("grain_at_2_1", |grain: Res<Layer<Grain>>| grain[Cell::new(2, 1)].0);
    sim.metric("ties", |trust: Res<Network<Trust>>| trust.edge_count());
    sim.histogram("columns", |all: Agents<Villager, &Cell>| {
        all.histogram(&Bins::whole(0..=7), |cell| cell.x)
    });
    if let Some(path) = &params.prices {
        let total: f64 = sim.read_matrix(path).iter().flatten().sum();
        sim.metric("prices", move || total);
    }
}

fn populate(mut spawner: Spawner, grid: Res<Grid>, size: Res<Size>, params: Res<Params>) {
    spawner.spawn_n(size.agents, |me| {
        let index = me.index();
        let name = params.names[index % params.names.len()].clone();
        let profile = Profile {
            nickname: (index % 2 == 1).then(|| name.clone()),
            name,
            wealth: me.rng().random(),
            height: me.rng().random(),
            is_adult: index % 3 > 0,
            rank: (index % 2 == 0).then_some(-1),
            token: me.rng().random(),
            gifts: vec![7; index % 3],
        };
        let errand = if index % 2 == 0 { Errand::Idle } else { Errand::Fetching { litres: 3 } };
        Villager(grid.random_cell(me.rng()), Health::Well, profile, errand)
    });
    spawner.spawn_n(2, |me| Goat(grid.random_cell(me.rng())));
}

fn connect(
    all: Agents<Villager, &Cell>,
    (mut trust, mut clubs): (ResMut<Network<Trust>>, ResMut<Groups<Club>>),
    mut rng: ModelRng,
) {
    if all.ids().len() > 2 {
        trust.generate(&all.ids(), Topology::BarabasiAlbert { edges: 2 }, &mut rng);
    }
    clubs.create_by_key(all.iter().map(|(id, cell)| (id, cell.y)), |&row| Club { row });
}

fn sow(mut grain: ResMut<Layer<Grain>>, grid: Res<Grid>) {
    for cell in grid.cells() {
        grain[cell].0 = (100 * (cell.y % 100) + cell.x % 100) as u16;
    }
}

fn live(
    mut all: Agents<Villager, (&mut Cell, &mut Health, &mut Profile)>,
    changes: Counter<Change>,
    (grid, clock, params): (Res<Grid>, Res<Clock>, Res<Params>),
) {
    all.par_each(|me, (cell, health, profile)| {
        *cell = grid.random_nearby(*cell, 1, me.rng());
        profile.wealth += params.wage;
        if *health == Health::Well && me.rng().random_bool(params.lambda.into()) {
            *health = Health::Ill;
            changes.add(Change { health: *health });
        }
        if clock.step().is_multiple_of(params.every) {
            me.log(Sale { seller: me.id(), name: profile.name.clone() });
        }
    });
}

fn misbehave(mut goats: Agents<Goat, &Cell>, clock: Res<Clock>, params: Res<Params>) {
    std::thread::sleep(Duration::from_millis(params.delay));
    if clock.step() >= 3 {
        goats.par_each(|me, &cell| match params.fault {
            Fault::None => {}
            Fault::Panics => panic!("a goat has tripped"),
            Fault::Explodes => (0..30).for_each(|_| me.spawn(Goat(cell))),
        });
    }
}
