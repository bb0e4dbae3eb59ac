//! Ants foraging: those who carry food home lay a trail that leads others to it.

use krab::prelude::*;

/// The trail and the food.
#[derive(Parameters, Clone)]
pub struct Params {
    /// The scent that an ant with food leaves in a step. With 0 there are no trails.
    #[param(default = 1.0, range = 0.0..=1e6)]
    pub pheromone: f32,
    /// The share of a cell's scent that spreads to its neighbours in a step.
    #[param(default = 0.1, range = 0.0..=1.0)]
    pub diffusion: f32,
    /// The share that evaporates in a step.
    #[param(default = 0.05, range = 0.0..=1.0)]
    pub evaporation: f32,
    /// The faintest scent that an ant follows.
    #[param(default = 0.02, range = 0.0..=1e6)]
    pub threshold: f32,
    /// The chance that a searching ant turns.
    #[param(default = 0.3, range = 0.0..=1.0)]
    pub wiggle: f64,
    /// The crumbs in each cell of a pile.
    #[param(default = 100)]
    pub crumbs: u32,
}

#[derive(Data, Default)]
struct Scent(f32);

#[derive(Data, Default)]
struct Food(u32);

#[derive(Component)]
struct Heading(i32, i32);

#[derive(Component)]
struct Laden(bool);

#[derive(Kind)]
struct Ant(Cell, Heading, Laden);

#[derive(Resource)]
struct Nest {
    cell: Cell,
    delivered: usize,
}

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("antsforaging", build).looks(looks).agents(200).dim(100).steps(1000)
}

fn looks(looks: &mut Looks) {
    looks.layer(|scent: &Scent| scent.0).tint(Colour::PINK).square_root_scale();
    looks.layer(|food: &Food| food.0).tint(Colour::GREEN);
    looks.landmarks("nest", Colour::ORANGE, |nest: &Nest| [nest.cell]);
    let ants = looks.agents::<Ant>().size(1.8).heading(|heading: &Heading| (heading.0, heading.1));
    ants.label("searching").colour_if("carrying food", Colour::RED, |laden: &Laden| laden.0);
}

fn build(sim: &mut Builder, _: &Params) {
    let middle = Cell::new(sim.size().width as i32 / 2, sim.size().height as i32 / 2);
    sim.grid(Edges::Bounded).agents::<Ant>("ants").bag_grid::<Ant>();
    sim.layer::<Scent>("scent").layer::<Food>("food");
    sim.resource("nest", Nest { cell: middle, delivered: 0 }).setup("populate", populate);
    sim.phase("walk", walk).phase("pick_up", pick_up).phase("mark", mark);
    sim.metric("delivered", |nest: Res<Nest>| nest.delivered);
    sim.metric("carried", |ants: Agents<Ant, &Laden>| ants.count(|laden| laden.0));
    sim.metric("food", |food: Res<Layer<Food>>| food.sum(|food| food.0));
}

/// The ants start in the nest, with three piles of food around it.
fn populate(
    mut spawner: Spawner,
    mut food: ResMut<Layer<Food>>,
    (grid, size, nest): (Res<Grid>, Res<Size>, Res<Nest>),
    params: Res<Params>,
) {
    spawner.spawn_n(size.agents, |_| Ant(nest.cell, Heading(0, 0), Laden(false)));
    for (x, y) in [(0.8, 0.5), (0.25, 0.25), (0.15, 0.8)] {
        let pile = Cell::new((x * size.width as f64) as i32, (y * size.height as f64) as i32);
        grid.neighbours(pile, Moore(2)).chain([pile]).for_each(|cell| food[cell].0 = params.crumbs);
    }
}

/// An ant with food goes home. Any other follows the scent away from home, or else wanders.
fn walk(
    mut ants: Agents<Ant, (&mut Cell, &mut Heading, &mut Laden)>,
    scent: Res<Layer<Scent>>,
    mut nest: ResMut<Nest>,
    grid: Res<Grid>,
    params: Res<Params>,
) {
    let home = nest.cell;
    let from_home =
        |cell: Cell| i64::from(cell.x - home.x).pow(2) + i64::from(cell.y - home.y).pow(2);
    nest.delivered += ants.par_each(|me, (cell, heading, laden)| {
        let around = grid.neighbours(*cell, Moore(1));
        let guided = if laden.0 {
            around.min_by_key(|&next| from_home(next))
        } else {
            let outward = around.filter(|&next| from_home(next) > from_home(*cell));
            let trail = outward.filter(|&next| scent[next].0 > params.threshold);
            trail.max_by(|&a, &b| scent[a].0.total_cmp(&scent[b].0))
        };
        let ahead = grid.shift(*cell, heading.0, heading.1).filter(|ahead| ahead != cell);
        let next = guided.or(ahead.filter(|_| !me.rng().random_bool(params.wiggle)));
        let next = next.unwrap_or_else(|| grid.random_neighbour(*cell, Moore(1), me.rng()));
        (*heading, *cell) = (Heading(next.x - cell.x, next.y - cell.y), next);
        next == home && std::mem::take(&mut laden.0)
    });
}

/// Ants in one cell take its crumbs in the order of a lot.
fn pick_up(mut ants: Agents<Ant, &mut Laden>, bags: BagGrid<Ant>, mut food: ResMut<Layer<Food>>) {
    food.claim(&bags, &mut ants, "pick_up", |_, laden, food| {
        if !laden.0 && food.0 > 0 {
            food.0 -= 1;
            laden.0 = true;
        }
    });
}

fn mark(
    mut ants: Agents<Ant, (&Cell, &Laden)>,
    mut scent: ResMut<Layer<Scent>>,
    params: Res<Params>,
) {
    scent.deposit(strength, |scent| {
        ants.par_each(|_, (&cell, laden)| {
            if laden.0 {
                scent.add(cell, params.pheromone);
            }
        });
    });
    scent.diffuse(strength, params.diffusion, Moore(1));
    scent.decay(strength, params.evaporation);
}

fn strength(scent: &mut Scent) -> &mut f32 {
    &mut scent.0
}
