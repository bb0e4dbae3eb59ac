//! Forest fire: trees sleep until a neighbour catches fire, so a step costs only the front.

use krab::prelude::*;
use krab::view::Awake;

/// How the forest stands.
#[derive(Parameters, Clone)]
pub struct Params {
    /// The share of the cells that have a tree. It takes the place of NUM_AGENTS.
    #[param(default = 0.6, range = 0.0..=1.0)]
    pub density: f64,
}

#[derive(Component, Clone, Copy, PartialEq)]
enum Condition {
    Green,
    Burned,
}

#[derive(Kind)]
struct Tree(Cell, Condition);

/// The model, with its default sizes.
pub fn model() -> Model<Params> {
    Model::new("forestfire", build).looks(looks).agents(0).dim(250).steps(100_000)
}

fn looks(looks: &mut Looks) {
    let is_burning = |tree: &(Condition, Awake)| *tree == (Condition::Green, Awake(true));
    let is_burned = |tree: &Condition| *tree == Condition::Burned;
    let trees = looks.agents::<Tree>().glyph(Glyph::Square).colour(Colour::GREEN).label("unburned");
    trees.colour_if("burning", Colour::ORANGE, is_burning).highlight_if(is_burning);
    trees.colour_if("burned", Colour::rgb(96, 72, 64), is_burned);
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Bounded).agents::<Tree>("trees").occupancy::<Tree>();
    sim.setup("plant", plant).setup("ignite", ignite).phase("burn", burn);
    sim.stop_when(|trees: Census<Tree>| trees.awake() == 0);
    sim.metric("burned_share", burned_share).metric("crossed", crossed);
}

fn plant(mut spawner: Spawner, grid: Res<Grid>, params: Res<Params>, mut rng: ModelRng) {
    let count = (params.density * grid.cell_count() as f64).round() as usize;
    let cells = grid.random_cells(count, &mut rng);
    spawner.spawn_n(count, |me| Tree(cells[me.index()], Condition::Green));
}

/// The trees of the first column stay awake, and so catch fire.
fn ignite(mut trees: Agents<Tree, &Cell>) {
    trees.par_each(|me, cell| {
        if cell.x > 0 {
            me.sleep();
        }
    });
}

/// A green tree that has been woken burns, and wakes those beside it.
fn burn(mut trees: Agents<Tree, (&Cell, &mut Condition)>, forest: Occupancy<Tree>) {
    trees.par_each(|me, (&cell, condition)| {
        if *condition == Condition::Green {
            *condition = Condition::Burned;
            forest.neighbours(cell, VonNeumann(1)).for_each(|tree| me.wake(tree));
        }
        me.sleep();
    });
}

fn burned_share(trees: Agents<Tree, &Condition>) -> Option<f64> {
    trees.mean(|&condition| u8::from(condition == Condition::Burned))
}

/// Whether the fire has reached the last column.
fn crossed(trees: Agents<Tree, (&Cell, &Condition)>, grid: Res<Grid>) -> bool {
    let last = grid.width() as i32 - 1;
    trees.count(|(cell, &condition)| cell.x == last && condition == Condition::Burned) > 0
}
