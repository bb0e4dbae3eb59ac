//! Axelrod's dissemination of culture, with one villager in each cell.

use krab::prelude::*;
use krab::{Bins, Counter};

pub const FEATURES: usize = 5;

#[derive(Choice, Clone, Copy)]
pub enum Schedule {
    Plain,
    Parallel,
}

#[derive(Parameters, Clone)]
pub struct Params {
    /// How many traits each feature can have.
    #[param(default = 10, range = 1..=255)]
    pub traits: u8,
    /// How the turns are run.
    #[param(default = Schedule::Plain)]
    pub schedule: Schedule,
}

#[derive(Component, Clone, Copy, PartialEq)]
pub struct Culture(pub [u8; FEATURES]);

#[derive(Kind)]
pub struct Villager(Cell, Culture);

#[derive(Data, PartialEq, Eq, PartialOrd, Ord)]
pub struct Copying {
    pub shared: u8,
}

fn shared(a: &Culture, b: &Culture) -> usize {
    a.0.iter().zip(b.0).filter(|&(&a, b)| a == b).count()
}

fn populate(mut spawner: Spawner, grid: Res<Grid>, params: Res<Params>) {
    let width = grid.width() as usize;
    spawner.spawn_n(width * grid.height() as usize, |me| {
        let cell = Cell::new((me.index() % width) as i32, (me.index() / width) as i32);
        Villager(cell, Culture(std::array::from_fn(|_| me.rng().random_range(0..params.traits))))
    });
}

fn turn(
    scene: &mut Scene<impl SceneAccess>,
    me: Member,
    rng: &mut Stream,
    copies: &Counter<Copying>,
) {
    let other =
        scene.occupancy::<Villager>().neighbours(*scene.read(me), VonNeumann(1)).random_one(rng);
    let Some(other) = other else { return };
    let (mine, theirs) = (*scene.read::<Culture>(me), *scene.read::<Culture>(other));
    let alike = shared(&mine, &theirs);
    if rng.random_range(0..FEATURES) < alike
        && let Some(feature) = (0..FEATURES).filter(|&f| mine.0[f] != theirs.0[f]).random_one(rng)
    {
        scene.write::<Culture>(me).0[feature] = theirs.0[feature];
        copies.add(Copying { shared: alike as u8 });
    }
}

fn talk(mut scene: Scene, grid: Res<Grid>, params: Res<Params>, copies: Counter<Copying>) {
    match params.schedule {
        Schedule::Plain => {
            scene.each_shuffled::<Villager>(|scene, me, rng| turn(scene, me, rng, &copies))
        }
        Schedule::Parallel => scene
            .par_each_shuffled::<Villager>(grid.reach(1), |scene, me, rng| {
                turn(scene, me, rng, &copies)
            }),
    }
}

type Villagers<'w> = Agents<'w, Villager, (&'static Cell, &'static Culture)>;

/// The features shared with each neighbour.
fn overlaps(
    all: &Villagers,
    homes: &Occupancy<Villager>,
    cell: Cell,
    mine: &Culture,
) -> impl Iterator<Item = usize> {
    homes
        .neighbours(cell, VonNeumann(1))
        .filter_map(|other| all.get(other))
        .map(|(_, theirs)| shared(mine, theirs))
}

fn unsettled(all: Villagers, homes: Occupancy<Villager>) -> usize {
    all.count(|(&cell, mine)| overlaps(&all, &homes, cell, mine).any(|n| 0 < n && n < FEATURES))
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Bounded).agents::<Villager>("villagers").occupancy::<Villager>();
    sim.counter::<Copying>("copies").setup("populate", populate).phase("talk", talk);
    sim.metric("unsettled", unsettled);
    sim.histogram("twins", |all: Villagers, homes: Occupancy<Villager>| {
        all.histogram(&Bins::whole(0..=4), |(&cell, mine)| {
            overlaps(&all, &homes, cell, mine).filter(|&n| n == FEATURES).count()
        })
    });
}

fn looks(looks: &mut Looks) {
    looks
        .agents::<Villager>()
        .glyph(Glyph::Square)
        .colour_by("culture", |culture: &Culture| culture.0);
}

pub fn model() -> Model<Params> {
    Model::new("culture", build).looks(looks).dim(40).steps(1000)
}
