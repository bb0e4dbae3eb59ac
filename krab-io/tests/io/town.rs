//! A model with every sort of state. The files in `fixtures` are of it, so it must not change.

use krab::prelude::*;

#[derive(Parameters, Clone)]
pub(crate) struct Params {
    /// The chance to have a child.
    #[param(default = 0.1)]
    pub(crate) fertility: f64,
}

#[derive(Component, Clone)]
pub(crate) struct Purse {
    pub(crate) coins: u64,
    gifts: Vec<(AgentId, f32)>,
}

#[derive(Component)]
pub(crate) enum Mood {
    Calm,
    Waiting(EventId),
    Angry { since: f64 },
}

#[derive(Component)]
struct Badge(u8);

#[derive(Kind)]
pub(crate) struct Citizen(Cell, Purse, Mood);

#[derive(Kind)]
struct Pigeon(Point);

#[derive(Data, Default)]
pub(crate) struct Wear(pub(crate) u16);

#[derive(Data, Default)]
struct Soil {
    water: f32,
    owner: Option<AgentId>,
}

#[derive(Data, Default)]
struct Litter(i32);

#[derive(Data, Clone, Default)]
pub(crate) struct Trust(f64);

#[derive(Data)]
struct Club(u32);

#[derive(Data, Clone)]
struct Gift(f32);

#[derive(Data, Clone)]
struct Tantrum;

#[derive(Data, Clone)]
struct Bell(u32);

#[derive(Resource)]
struct Treasury(i128);

#[derive(Data)]
struct Birth {
    parent: AgentId,
}

pub(crate) fn model() -> Model<Params> {
    Model::new("town", build).agents(40).dim(9).dim_y(6).steps(12).seed(5)
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Torus)
        .plane(Edges::Torus)
        .agents::<Citizen>("citizens")
        .agents::<Pigeon>("pigeons");
    sim.bag_grid::<Citizen>().optional::<Badge>("badge").resource("treasury", Treasury(1 << 70));
    sim.layer::<Wear>("wear").layer::<Soil>("soil").sparse_layer::<Litter>("litter");
    sim.network::<Trust>("trust", Direction::Directed).groups::<Club>("clubs");
    sim.mail::<Gift>("gifts").log::<Birth>("births").event("tantrum", tantrum).event("bell", bell);
    sim.setup("populate", populate).setup("connect", connect);
    sim.phase("live", live).phase("tread", tread).phase("open_gifts", open_gifts).every(4);
    sim.metric("born", |all: Census<Citizen>| all.births());
    sim.metric("died", |all: Census<Citizen>| all.deaths_in("live"));
    sim.metric("awake", |all: Census<Citizen>| all.awake());
    sim.metric("letters", |mail: Mail<Gift>| mail.waiting());
    sim.metric("coins", |all: Agents<Citizen, &Purse>| all.mean(|purse| purse.coins as f64));
}

fn newborn(cell: Cell) -> Citizen {
    Citizen(cell, Purse { coins: 0, gifts: Vec::new() }, Mood::Calm)
}

fn populate(mut spawner: Spawner, (grid, plane): (Res<Grid>, Res<Plane>), size: Res<Size>) {
    spawner.spawn_n(size.agents, |me| newborn(grid.random_cell(me.rng())));
    spawner.spawn_n(3, |me| Pigeon(plane.random_point(me.rng())));
}

fn connect(
    all: Agents<Citizen, &Cell>,
    (mut trust, mut clubs): (ResMut<Network<Trust>>, ResMut<Groups<Club>>),
    mut agenda: Agenda,
    mut rng: ModelRng,
) {
    trust.generate(&all.ids(), Topology::BarabasiAlbert { edges: 2 }, &mut rng);
    clubs.create_by_key(all.iter().map(|(id, cell)| (id, cell.y)), |&y| Club(y as u32));
    clubs.dissolve(GroupId::new(5));
    agenda.schedule(When::at(0.3).every(0.7).priority(2), Bell(3));
}

fn live(
    mut all: Agents<Citizen, (&mut Cell, &mut Mood)>,
    trust: Res<Network<Trust>>,
    grid: Res<Grid>,
    params: Res<Params>,
) {
    all.par_each(|me, (cell, mood)| {
        *cell = grid.random_nearby(*cell, 1, me.rng());
        let (friend, size) = (trust.random_neighbour(me.id(), me.rng()), me.rng().random::<f32>());
        let friend = friend.map_or(AgentId::new(me.id().get() / 2), |(friend, _)| friend);
        me.send(friend, Gift(size));
        match (me.rng().random_range(0..12), &*mood) {
            (0, _) => me.die(),
            (1, _) => me.sleep(),
            (2, _) => me.wake(friend),
            (3, _) => me.insert(Badge((size * 9.0) as u8)),
            (4, _) => me.remove::<Badge>(),
            (5, _) => me.link(friend, Trust(size.into())),
            (6, _) => me.join::<Club>(GroupId::new(0)),
            (7, &Mood::Waiting(event)) => me.cancel(event),
            (7 | 8, _) => {
                *mood = Mood::Waiting(me.schedule(When::after(4.0 * f64::from(size)), Tantrum))
            }
            _ => {}
        }
        if me.rng().random_bool(params.fertility) {
            me.spawn(newborn(*cell));
            me.log(Birth { parent: me.id() });
        }
    });
}

fn tread(
    mut all: Agents<Citizen, &Cell>,
    bags: BagGrid<Citizen>,
    (mut wear, mut soil): (ResMut<Layer<Wear>>, ResMut<Layer<Soil>>),
) {
    wear.claim(&bags, &mut all, "wear", |_, _, wear| wear.0 += 1);
    soil.claim(&bags, &mut all, "soil", |me, _, soil| {
        *soil = Soil { water: me.rng().random(), owner: Some(me.id()) }
    });
}

fn open_gifts(mut all: Agents<Citizen, &mut Purse>, mail: Mail<Gift>) {
    all.par_each(|me, purse| {
        purse.gifts = mail.read(me.id()).map(|(from, gift)| (from, gift.0)).collect();
        purse.coins += purse.gifts.len() as u64;
    });
}

fn tantrum(
    event: Event<Tantrum>,
    mut scene: Scene,
    clock: Res<Clock>,
    mut litter: ResMut<SparseLayer<Litter>>,
) {
    *scene.write(event.agent()) = Mood::Angry { since: clock.time() };
    litter[*scene.read::<Cell>(event.agent())].0 -= 1;
}

fn bell(event: Event<Bell>, mut treasury: ResMut<Treasury>, mut rng: ModelRng) {
    treasury.0 += i128::from(rng.random_range(0..=event.0));
}
