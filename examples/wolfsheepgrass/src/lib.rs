//! WolfSheepGrass: wolves eat sheep, sheep eat grass, and grass grows back.

use krab::prelude::*;

/// The rates of eating, breeding and growing.
#[derive(Parameters, Clone)]
pub struct Params {
    /// The share of the first animals that are sheep.
    #[param(default = 0.6, range = 0.0..=1.0)]
    pub sheep_share: f64,
    /// The chance that an animal keeps its heading.
    #[param(default = 0.8, range = 0.0..=1.0)]
    pub momentum: f64,
    /// The energy that each step costs.
    #[param(default = 1.0, range = 0.0..=1e9)]
    pub energy_cost: f32,
    /// The energy a sheep gets from a cell of grass.
    #[param(default = 4.0, range = 0.0..=1e9)]
    pub sheep_gain: f32,
    /// The energy a wolf gets from a sheep.
    #[param(default = 20.0, range = 0.0..=1e9)]
    pub wolf_gain: f32,
    /// A sheep's chance to breed in a step.
    #[param(default = 0.2, range = 0.0..=1.0)]
    pub sheep_reproduce: f64,
    /// A wolf's chance to breed in a step.
    #[param(default = 0.1, range = 0.0..=1.0)]
    pub wolf_reproduce: f64,
    /// The steps that grass takes to grow back.
    #[param(default = 20, range = 1..=60_000)]
    pub regrowth: u16,
    /// How wolves meet sheep. Both ways give the same run.
    #[param(default = Hunt::Pairs)]
    pub hunt: Hunt,
}

/// How wolves meet sheep.
#[derive(Choice, Clone, Copy)]
pub enum Hunt {
    /// Each wolf takes a sheep, and could be made to choose which.
    Pairs,
    /// Each animal compares its place in the lot with how many of the other kind are there.
    Counts,
}

/// An animal's last move, if it has made one.
#[derive(Component)]
pub struct Heading(pub Option<(i8, i8)>);

/// What an animal lives on.
#[derive(Component, Clone, Copy)]
pub struct Energy(pub f32);

/// How many steps a cell's grass has grown, up to `regrowth`.
#[derive(Data, Default)]
pub struct Grass(pub u16);

/// The prey.
#[derive(Kind)]
pub struct Sheep(Cell, Heading, Energy);

/// The predator.
#[derive(Kind)]
pub struct Wolf(Cell, Heading, Energy);

/// What sheep and wolves have in common.
pub trait Animal: Kind<Components = (Cell, Heading, Energy)> {
    /// Its chance to breed in a step.
    fn fertility(params: &Params) -> f64;

    /// One that has not moved yet.
    fn newborn(cell: Cell, energy: Energy) -> Self {
        Self::from_components((cell, Heading(None), energy))
    }
}

impl Animal for Sheep {
    fn fertility(params: &Params) -> f64 {
        params.sheep_reproduce
    }
}

impl Animal for Wolf {
    fn fertility(params: &Params) -> f64 {
        params.wolf_reproduce
    }
}

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("wolfsheepgrass", build).looks(looks).agents(32_000).dim(565).steps(200)
}

krab::python_module!(model());

fn looks(looks: &mut Looks) {
    looks.layer(|grass: &Grass| grass.0).tint(Colour::rgb(140, 200, 130));
    looks.agents::<Sheep>().colour(Colour::BLUE);
    looks.agents::<Wolf>().colour(Colour::RED).glyph(Glyph::Triangle);
    looks.chart("animals", &["sheep", "wolves"]);
}

fn build(sim: &mut Builder, params: &Params) {
    sim.agents::<Sheep>("sheep").agents::<Wolf>("wolves");
    sim.grid(Edges::Bounded).bag_grid::<Sheep>().bag_grid::<Wolf>().layer::<Grass>("grass");
    sim.setup("populate", populate).setup("sow", sow);

    sim.phase("sheep_walk", walk::<Sheep>).phase("wolves_walk", walk::<Wolf>);
    sim.phase("graze", graze).phase("sheep_live", live::<Sheep>);
    match params.hunt {
        Hunt::Pairs => sim.phase("hunt", hunt_in_pairs),
        Hunt::Counts => sim.phase("hunt", hunt_by_counts),
    };
    sim.phase("wolves_live", live::<Wolf>).phase("regrow", regrow);

    sim.metric("grass", grown_grass);
    sim.metric("sheep_born", |sheep: Census<Sheep>| sheep.births());
    sim.metric("sheep_eaten", |sheep: Census<Sheep>| sheep.deaths_in("hunt"));
    sim.metric("sheep_starved", |sheep: Census<Sheep>| sheep.deaths_in("sheep_live"));
    sim.metric("wolves_born", |wolves: Census<Wolf>| wolves.births());
    sim.metric("wolves_starved", |wolves: Census<Wolf>| wolves.deaths());
}

/// Scatters the first animals.
pub fn populate(mut spawner: Spawner, grid: Res<Grid>, size: Res<Size>, params: Res<Params>) {
    // The nudge keeps 100 × 0.29 from rounding down to 28.
    let sheep = (size.agents as f64 * params.sheep_share + 1e-6) as usize;
    let energy = |me: &mut Newcomer, gain: f32| Energy(me.rng().random_range(0.0..=2.0 * gain));
    spawner.spawn_n(sheep, |me| {
        Sheep::newborn(grid.random_cell(me.rng()), energy(me, params.sheep_gain))
    });
    spawner.spawn_n(size.agents - sheep, |me| {
        Wolf::newborn(grid.random_cell(me.rng()), energy(me, params.wolf_gain))
    });
}

/// Half of the grass starts fully grown, and the rest at any stage.
pub fn sow(mut grass: ResMut<Layer<Grass>>, params: Res<Params>) {
    grass.par_each(|patch, grass| {
        let growth = patch.rng().random_range(0..=params.regrowth);
        grass.0 = if patch.rng().random_bool(0.5) { params.regrowth } else { growth };
    });
}

/// Each animal goes straight on, or else to any cell around it.
pub fn walk<K: Animal>(
    mut animals: Agents<K, (&mut Cell, &mut Heading)>,
    grid: Res<Grid>,
    params: Res<Params>,
) {
    animals.par_each(|me, (cell, heading)| {
        let ahead = heading.0.and_then(|(dx, dy)| grid.shift(*cell, dx.into(), dy.into()));
        let ahead = ahead.filter(|_| me.rng().random_bool(params.momentum));
        let next = ahead.unwrap_or_else(|| grid.random_nearby(*cell, 1, me.rng()));
        heading.0 = Some(((next.x - cell.x) as i8, (next.y - cell.y) as i8));
        *cell = next;
    });
}

/// The first sheep on fully grown grass eats it.
pub fn graze(
    mut sheep: Agents<Sheep, &mut Energy>,
    flock: BagGrid<Sheep>,
    mut grass: ResMut<Layer<Grass>>,
    params: Res<Params>,
) {
    grass.claim(&flock, &mut sheep, "graze", |_, energy, grass| {
        if grass.0 == params.regrowth {
            energy.0 += params.sheep_gain;
            grass.0 = 0;
        }
    });
}

/// Each animal spends energy, and then starves or may breed.
pub fn live<K: Animal>(mut animals: Agents<K, (&Cell, &mut Energy)>, params: Res<Params>) {
    animals.par_each(|me, (cell, energy)| {
        energy.0 -= params.energy_cost;
        if energy.0 <= 0.0 {
            me.die();
        } else if me.rng().random_bool(K::fertility(&params)) {
            energy.0 /= 2.0;
            me.spawn(K::newborn(*cell, *energy));
        }
    });
}

/// Each wolf eats a sheep of its cell, while any is left.
pub fn hunt_in_pairs(
    mut wolves: Agents<Wolf, (&Cell, &mut Energy)>,
    mut sheep: Agents<Sheep>,
    flock: BagGrid<Sheep>,
    params: Res<Params>,
) {
    flock.pair(&mut wolves, &mut sheep, "hunt", |_, (_, energy), prey| {
        if let Some((mut sheep, ())) = prey.take_first() {
            sheep.die();
            energy.0 += params.wolf_gain;
        }
    });
}

/// The same hunt: those early enough in the lot have a partner.
pub fn hunt_by_counts(
    mut wolves: Agents<Wolf, (&Cell, &mut Energy)>,
    mut sheep: Agents<Sheep, &Cell>,
    (pack, flock): (BagGrid<Wolf>, BagGrid<Sheep>),
    params: Res<Params>,
) {
    let (wolf_lot, sheep_lot) = (pack.lot("hunt"), flock.lot("hunt"));
    wolves.par_each(|me, (cell, energy)| {
        if wolf_lot.place(me) < flock.count(*cell) {
            energy.0 += params.wolf_gain;
        }
    });
    sheep.par_each(|me, cell| {
        if sheep_lot.place(me) < pack.count(*cell) {
            me.die();
        }
    });
}

/// Grass grows by one stage.
pub fn regrow(mut grass: ResMut<Layer<Grass>>, params: Res<Params>) {
    let grown = params.regrowth;
    grass.par_each(|_, grass| grass.0 = grown.min(grass.0 + 1));
}

fn grown_grass(grass: Res<Layer<Grass>>, params: Res<Params>) -> usize {
    grass.count(|grass| grass.0 == params.regrowth)
}
