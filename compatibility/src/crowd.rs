//! A crowd leaves a room: a floor-field automaton after Kirchner and Schadschneider (2002).

use krab::prelude::*;
use krab::{Error, ErrorKind};

/// The room, and how people behave in it.
#[derive(Parameters, Clone)]
pub struct Params {
    /// The cells in each of the two doors, west and east. A plan from a file has its own.
    #[param(default = 3, range = 1..=10_000)]
    pub door_width: i32,
    /// Whether pillars stand in the room.
    #[param(default = true)]
    pub pillars: bool,
    /// How far people misjudge distances, in cells. Up to 1, they never take a detour.
    #[param(default = 1.5, range = 0.01..=10.0)]
    pub confusion: f32,
    /// How many cells of distance a well-trodden cell is worth.
    #[param(default = 0.5, range = 0.0..=10.0)]
    pub herding: f32,
    /// The share of the footprints that fades in a step.
    #[param(default = 0.1, range = 0.0..=1.0)]
    pub fading: f32,
}

/// A cell of the plan, under its code in a raster.
#[derive(Data, Default, Clone, Copy, PartialEq)]
pub enum Tile {
    #[default]
    #[serde(rename = "0")]
    Floor,
    #[serde(rename = "1")]
    Wall,
    /// Who steps here has left.
    #[serde(rename = "2")]
    Door,
}

/// The static floor field: the moves to the nearest door, if there is a way.
#[derive(Data, Default)]
pub struct Distance(pub Option<u32>);

/// The dynamic floor field: where others have lately walked.
#[derive(Data, Default)]
struct Footprints(f32);

/// How far the way out was, and the steps spent standing.
#[derive(Component)]
pub struct Journey {
    shortest: u32,
    waited: u32,
}

/// Someone who is still in the room.
#[derive(Kind)]
pub struct Person(Cell, Journey);

/// A row of the log, whose `step` is the exit time.
#[derive(Data)]
struct Exit {
    person: AgentId,
    door: Cell,
    shortest: u32,
    waited: u32,
}

/// No diagonals, so that nobody slips between two walls that touch at a corner.
const STRIDE: Neighbourhood = VonNeumann(1);

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("crowd", build).looks(looks).agents(600).dim(50).steps(1000)
}

fn looks(looks: &mut Looks) {
    looks.layer(|prints: &Footprints| prints.0).tint(Colour::SKY);
    looks.layer(|tile: &Tile| *tile == Tile::Wall).tint(Colour::BLACK).label("wall");
    looks.layer(|tile: &Tile| *tile == Tile::Door).tint(Colour::GREEN).label("door");
    looks.agents::<Person>().shade("steps waited", |journey: &Journey| journey.waited);
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Bounded).agents::<Person>("people").occupancy::<Person>();
    sim.layer::<Tile>("plan").layer::<Distance>("distance").layer::<Footprints>("footprints");
    sim.log::<Exit>("exits");
    sim.setup("draw_plan", draw_plan).setup("survey", survey).setup("populate", populate);
    sim.phase("walk", walk).phase("leave", leave).phase("fade", fade);
    sim.metric("flow", |people: Census<Person>| people.deaths());
    sim.metric("waited", |all: Agents<Person, &Journey>| all.mean(|journey| journey.waited));
    sim.metric("deepest", |field: Res<Layer<Distance>>| field.max(|way| way.0));
    sim.stop_when(|people: Census<Person>| people.population() == 0);
}

/// Walls all round, a door in the middle of two, and pillars. `--layer plan=FILE` replaces it.
fn draw_plan(mut plan: ResMut<Layer<Tile>>, grid: Res<Grid>, params: Res<Params>) {
    let (width, height) = (grid.width() as i32, grid.height() as i32);
    let sill = (height - params.door_width) / 2;
    plan.par_each(|patch, tile| {
        let Cell { x, y } = patch.cell();
        let (at_side, at_end) = (x == 0 || x == width - 1, y == 0 || y == height - 1);
        let in_pillar = params.pillars && (4..6).contains(&(x % 10)) && (4..6).contains(&(y % 10));
        if at_side && !at_end && (sill..sill + params.door_width).contains(&y) {
            *tile = Tile::Door;
        } else if at_side || at_end || in_pillar {
            *tile = Tile::Wall;
        }
    });
}

/// A phase of its own, so that it sees a plan from a file as well.
fn survey(mut field: ResMut<Layer<Distance>>, plan: Res<Layer<Tile>>) -> Result<(), Error> {
    if plan.count(|&tile| tile == Tile::Door) == 0 {
        return Err(Error::new(ErrorKind::Input, "the plan has no door; mark one with a 2"));
    }
    let doors = plan.iter().filter(|(_, tile)| **tile == Tile::Door).map(|(cell, _)| cell);
    field.fill_distances(|way| &mut way.0, doors, STRIDE, |cell, _| plan[cell] != Tile::Wall);
    Ok(())
}

/// People start only where there is a way out, so that the room does empty.
fn populate(
    mut spawner: Spawner,
    field: Res<Layer<Distance>>,
    grid: Res<Grid>,
    size: Res<Size>,
    mut rng: ModelRng,
) {
    let places = grid.random_cells_where(size.agents, |cell| field[cell].0 > Some(0), &mut rng);
    spawner.spawn_n(size.agents, |me| {
        let cell = places[me.index()];
        Person(cell, Journey { shortest: field[cell].0.unwrap_or(0), waited: 0 })
    });
}

/// Each wants the free cell that seems nearest a door. Who loses the lot for it waits.
fn walk(
    mut people: Agents<Person, (&mut Cell, &mut Journey)>,
    places: Occupancy<Person>,
    field: Res<Layer<Distance>>,
    mut prints: ResMut<Layer<Footprints>>,
    grid: Res<Grid>,
    params: Res<Params>,
) {
    let winners = places.contest("walk", |bids| {
        people.par_each(|me, (&mut here, _)| {
            let free = grid.neighbours(here, STRIDE).filter(|&cell| places.is_empty(cell));
            let costs = free.chain([here]).filter_map(|cell| {
                let pull = params.herding * prints[cell].0.min(1.0);
                let error = params.confusion * me.rng().random::<f32>();
                Some((cell, field[cell].0? as f32 - pull + error))
            });
            if let Some((best, _)) = costs.min_by(|a, b| a.1.total_cmp(&b.1)) {
                bids.bid(me, best);
            }
        });
    });
    prints.deposit(
        |prints| &mut prints.0,
        |trail| {
            people.par_each(|me, (cell, journey)| match winners.cell(me) {
                Some(next) => trail.add(std::mem::replace(cell, next), 1.0),
                None => journey.waited += 1,
            })
        },
    );
}

fn leave(mut people: Agents<Person, (&Cell, &Journey)>, plan: Res<Layer<Tile>>) {
    people.par_each(|me, (&door, &Journey { shortest, waited })| {
        if plan[door] == Tile::Door {
            me.log(Exit { person: me.id(), door, shortest, waited });
            me.die();
        }
    });
}

fn fade(mut prints: ResMut<Layer<Footprints>>, params: Res<Params>) {
    prints.decay(|prints| &mut prints.0, params.fading);
}
