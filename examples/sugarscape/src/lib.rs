//! Sugarscape: foragers compete for sugar that grows back, and become unequal.

use krab::prelude::*;

/// The limits of what foragers are born with, and how sugar grows.
#[derive(Parameters, Clone)]
pub struct Params {
    /// The furthest that any forager sees, in cells.
    #[param(default = 6, range = 1..=1000)]
    pub vision: u16,
    /// The most sugar that any forager burns in a step.
    #[param(default = 4, range = 1..=1000)]
    pub metabolism: u16,
    /// The sugar that grows in a cell in a step.
    #[param(default = 1, range = 0..=1000)]
    pub growth: u16,
}

#[derive(Data, Default)]
struct Sugar {
    level: u16,
    capacity: u16,
}

#[derive(Component)]
struct Traits {
    vision: u16,
    metabolism: u16,
}

#[derive(Component)]
struct Wealth(f64);

#[derive(Kind)]
struct Forager(Cell, Traits, Wealth);

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("sugarscape", build).looks(looks).agents(400).dim(50).steps(200)
}

fn looks(looks: &mut Looks) {
    looks.layer(|sugar: &Sugar| sugar.level).tint(Colour::ORANGE);
    looks.agents::<Forager>().shade("wealth", |wealth: &Wealth| wealth.0);
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Torus).agents::<Forager>("foragers").layer::<Sugar>("sugar");
    sim.occupancy::<Forager>().bag_grid::<Forager>();
    sim.setup("raise_hills", raise_hills).setup("populate", populate);
    sim.phase("move", go_to_sugar).phase("eat", eat).phase("grow", grow);
    sim.metric("gini", |all: Agents<Forager, &Wealth>| all.gini(|wealth| wealth.0));
    sim.metric("vision", |all: Agents<Forager, &Traits>| all.mean(|traits| traits.vision));
    sim.metric("metabolism", |all: Agents<Forager, &Traits>| all.mean(|traits| traits.metabolism));
}

/// Two round hills on a diagonal, in terraces from 4 at the top down to 0.
fn raise_hills(mut land: ResMut<Layer<Sugar>>, grid: Res<Grid>) {
    land.par_each(|patch, sugar| {
        let share = |place: i32, side: u32| (place as f32 + 0.5) / side as f32;
        let here =
            Vec2::new(share(patch.cell().x, grid.width()), share(patch.cell().y, grid.height()));
        let to_peak = |x, y| (here - Vec2::new(x, y)).length();
        sugar.capacity = (5.0 - 10.0 * to_peak(0.3, 0.7).min(to_peak(0.7, 0.3))).min(4.0) as u16;
        sugar.level = sugar.capacity;
    });
}

fn populate(
    mut spawner: Spawner,
    grid: Res<Grid>,
    size: Res<Size>,
    params: Res<Params>,
    mut rng: ModelRng,
) {
    let cells = grid.random_cells(size.agents, &mut rng);
    spawner.spawn_n(size.agents, |me| {
        let vision = me.rng().random_range(1..=params.vision);
        let metabolism = me.rng().random_range(1..=params.metabolism);
        let wealth = Wealth(me.rng().random_range(5..=25).into());
        Forager(cells[me.index()], Traits { vision, metabolism }, wealth)
    });
}

/// Each wants the sweetest empty cell in sight, and then the nearest. Who loses the lot for it stays.
fn go_to_sugar(
    mut foragers: Agents<Forager, (&mut Cell, &Traits)>,
    places: Occupancy<Forager>,
    land: Res<Layer<Sugar>>,
    grid: Res<Grid>,
) {
    let winners = places.contest("move", |bids| {
        foragers.par_each(|me, (&mut here, traits)| {
            let (mut best, mut best_rank) = (here, (land[here].level, 0, 0));
            for steps in 1..=i32::from(traits.vision) {
                for (dx, dy) in [(steps, 0), (-steps, 0), (0, steps), (0, -steps)] {
                    let cell = grid.shift(here, dx, dy).unwrap_or(here);
                    let rank = (land[cell].level, -steps, me.rng().random::<u32>());
                    if rank > best_rank && places.is_empty(cell) {
                        (best, best_rank) = (cell, rank);
                    }
                }
            }
            bids.bid(me, best);
        });
    });
    foragers.par_each(|me, (cell, _)| *cell = winners.cell(me).unwrap_or(*cell));
}

/// Each takes its cell's sugar and burns its own, and starves if none is left.
fn eat(
    mut foragers: Agents<Forager, (&Traits, &mut Wealth)>,
    bags: BagGrid<Forager>,
    mut land: ResMut<Layer<Sugar>>,
) {
    land.claim(&bags, &mut foragers, "eat", |me, (traits, wealth), sugar| {
        wealth.0 += f64::from(std::mem::take(&mut sugar.level)) - f64::from(traits.metabolism);
        if wealth.0 <= 0.0 {
            me.die();
        }
    });
}

fn grow(mut land: ResMut<Layer<Sugar>>, params: Res<Params>) {
    land.par_each(|_, sugar| sugar.level = sugar.capacity.min(sugar.level + params.growth));
}
