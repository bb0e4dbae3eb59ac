//! Civil violence: citizens rebel where cops are few, and cops jail the rebels that they see.

use krab::prelude::*;

/// The town and its government.
#[derive(Parameters, Clone)]
pub struct Params {
    /// The share of the cells that start with a citizen. It takes the place of NUM_AGENTS.
    #[param(default = 0.7, range = 0.0..=1.0)]
    pub citizen_density: f64,
    /// The share of the cells that start with a cop.
    #[param(default = 0.074, range = 0.0..=1.0)]
    pub cop_density: f64,
    /// How far citizens accept the government.
    #[param(default = 0.8, range = 0.0..=1.0)]
    pub legitimacy: f32,
    /// How many cells away an agent sees and moves.
    #[param(default = 7, range = 1..=100)]
    pub vision: u32,
    /// The longest sentence, in steps.
    #[param(default = 1000)]
    pub max_jail_term: u32,
    /// How the turns are run.
    #[param(default = Schedule::Parallel)]
    pub schedule: Schedule,
}

/// Two ways to let agents act one at a time in random order.
#[derive(Choice, Clone, Copy)]
pub enum Schedule {
    /// On every core.
    Parallel,
    /// On one core.
    Shuffled,
}

#[derive(Component, Clone, Copy, PartialEq)]
enum Status {
    Cop,
    Quiet,
    Active,
    Jailed,
}

#[derive(Component)]
struct Mind {
    hardship: f32,
    aversion: f32,
    sentence: u32,
}

#[derive(Kind)]
struct Person(Cell, Status, Mind);

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("civilviolence", build).looks(looks).agents(0).dim(40).steps(200)
}

fn looks(looks: &mut Looks) {
    let people = looks.agents::<Person>().glyph(Glyph::Square).colour(Colour::GREEN).label("quiet");
    people.colour_if("cop", Colour::BLUE, |status: &Status| *status == Status::Cop);
    people.colour_if("active", Colour::RED, |status: &Status| *status == Status::Active);
    people.colour_if("jailed", Colour::GREY, |status: &Status| *status == Status::Jailed);
    looks.chart("citizens", &["quiet", "active", "jailed"]);
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Torus).agents::<Person>("people").occupancy::<Person>();
    sim.setup("populate", populate).phase("act", act);
    let count = |status| move |all: Agents<Person, &Status>| all.count(|&own| own == status);
    sim.metric("active", count(Status::Active)).metric("quiet", count(Status::Quiet));
    sim.metric("jailed", count(Status::Jailed));
}

fn populate(mut spawner: Spawner, grid: Res<Grid>, params: Res<Params>, mut rng: ModelRng) {
    let draws = grid.cells().map(|cell| (cell, rng.random::<f64>() - params.citizen_density));
    let homes: Vec<_> = draws.filter(|&(_, draw)| draw < params.cop_density).collect();
    spawner.spawn_n(homes.len(), |me| {
        let ((cell, draw), (hardship, aversion)) = (homes[me.index()], me.rng().random());
        let status = if draw < 0.0 { Status::Quiet } else { Status::Cop };
        Person(cell, status, Mind { hardship, aversion, sentence: 0 })
    });
}

fn act(mut scene: Scene, grid: Res<Grid>, params: Res<Params>) {
    let (reach, params) = (grid.reach(params.vision), &*params);
    match params.schedule {
        Schedule::Parallel => {
            scene.par_each_shuffled::<Person>(reach, |s, me, rng| turn(s, me, rng, params))
        }
        Schedule::Shuffled => scene.each_shuffled::<Person>(|s, me, rng| turn(s, me, rng, params)),
    }
}

fn turn(scene: &mut Scene<impl SceneAccess>, me: Member, rng: &mut Stream, params: &Params) {
    let &Mind { hardship, aversion, sentence } = scene.read(me);
    if sentence > 0 {
        return scene.write::<Mind>(me).sentence -= 1;
    }
    let (town, &here, vision) =
        (scene.occupancy::<Person>(), scene.read(me), VonNeumann(params.vision));
    let status = |agent| *scene.read::<Status>(agent);
    let (seen, gap) =
        (town.neighbours(here, vision), town.empty_neighbours(here, vision).random_one(rng));
    if status(me) != Status::Cop {
        let (cops, active) = seen.map(status).fold((0, 1), |(cops, active), other| {
            (cops + u32::from(other == Status::Cop), active + u32::from(other == Status::Active))
        });
        let risk = 1.0 - (-2.3 * (cops as f32 / active as f32).round_ties_even()).exp();
        let rebels = hardship * (1.0 - params.legitimacy) - aversion * risk > 0.1;
        *scene.write(me) = if rebels { Status::Active } else { Status::Quiet };
    } else if let Some(rebel) =
        seen.filter(|&other| status(other) == Status::Active).random_one(rng)
    {
        *scene.write(rebel) = Status::Jailed;
        scene.write::<Mind>(rebel).sentence = rng.random_range(0..=params.max_jail_term);
    }
    scene.move_to(me, gap.unwrap_or(here));
}
