//! Sheep and then wolves, each one at a time, on a bounded grid of grass.

use krab::prelude::*;

#[derive(Parameters, Clone)]
pub(crate) struct Params {
    /// How many sheep there are at first.
    #[param(default = 60)]
    sheep: usize,
    /// How many wolves there are at first.
    #[param(default = 40)]
    wolves: usize,
    /// The steps that grass takes to grow back.
    #[param(default = 20)]
    regrowth: u16,
    /// A sheep's chance to breed in a step.
    #[param(default = 0.2)]
    sheep_reproduce: f64,
    /// A wolf's chance to breed in a step.
    #[param(default = 0.1)]
    wolf_reproduce: f64,
}

#[derive(Component, Clone, Copy)]
struct Body {
    energy: f64,
    reproduce: f64,
    gain: f64,
}

/// The steps until it is fully grown.
#[derive(Data, Default)]
struct Grass(u16);

#[derive(Kind)]
struct Sheep(Cell, Body);

#[derive(Kind)]
struct Wolf(Cell, Body);

pub(crate) fn small() -> Model<Params> {
    Model::new("wolfsheep-small", build).dim(25).steps(100)
}

pub(crate) fn large() -> Model<Params> {
    let params = Params {
        sheep: 1000,
        wolves: 500,
        regrowth: 10,
        sheep_reproduce: 0.4,
        wolf_reproduce: 0.2,
    };
    Model::new("wolfsheep-large", build).dim(100).steps(100).params(params)
}

fn build(sim: &mut Builder, _: &Params) {
    sim.grid(Edges::Bounded).agents::<Sheep>("sheep").agents::<Wolf>("wolves");
    sim.bag_grid::<Sheep>().layer::<Grass>("grass").setup("populate", populate);
    sim.phase("graze", graze).phase("hunt", hunt).phase("regrow", regrow);
}

fn populate(
    mut spawner: Spawner,
    mut grass: ResMut<Layer<Grass>>,
    grid: Res<Grid>,
    params: Res<Params>,
) {
    let animal = |me: &mut Newcomer, reproduce, gain: f64| {
        let energy = me.rng().random_range(1.0..=2.0 * gain);
        (grid.random_cell(me.rng()), Body { energy, reproduce, gain })
    };
    spawner.spawn_n(params.sheep, |me| {
        Sheep::from_components(animal(me, params.sheep_reproduce, 5.0))
    });
    spawner.spawn_n(params.wolves, |me| {
        Wolf::from_components(animal(me, params.wolf_reproduce, 13.0))
    });
    grass.par_each(|patch, grass| {
        let countdown = patch.rng().random_range(1..=params.regrowth);
        grass.0 = if patch.rng().random_bool(0.5) { 0 } else { countdown };
    });
}

fn graze(mut scene: Scene, mut grass: ResMut<Layer<Grass>>, grid: Res<Grid>, params: Res<Params>) {
    scene.each_shuffled::<Sheep>(|scene, me, rng| {
        let cell = grid.random_neighbour(*scene.read(me), Moore(1), rng);
        scene.move_to(me, cell);
        let body = scene.write::<Body>(me);
        body.energy -= 1.0;
        if grass[cell].0 == 0 {
            body.energy += body.gain;
            grass[cell].0 = params.regrowth;
        }
        if body.energy < 1.0 {
            scene.kill(me);
        } else if rng.random_bool(body.reproduce) {
            body.energy /= 2.0;
            let lamb = Sheep(cell, *body);
            scene.spawn(lamb);
        }
    });
}

fn hunt(mut scene: Scene, grid: Res<Grid>) {
    scene.each_shuffled::<Wolf>(|scene, me, rng| {
        let cell = grid.random_neighbour(*scene.read(me), Moore(1), rng);
        scene.move_to(me, cell);
        let prey = scene.bag_grid::<Sheep>().random_member(cell, rng);
        let eats = prey.is_some_and(|prey| scene.kill(prey));
        let body = scene.write::<Body>(me);
        body.energy += if eats { body.gain - 1.0 } else { -1.0 };
        if body.energy < 0.0 {
            scene.kill(me);
        } else if rng.random_bool(body.reproduce) {
            body.energy /= 2.0;
            let cub = Wolf(cell, *body);
            scene.spawn(cub);
        }
    });
}

fn regrow(mut grass: ResMut<Layer<Grass>>) {
    grass.par_each(|_, grass| grass.0 = grass.0.saturating_sub(1));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_species_last_and_wolves_live_on_sheep() {
        let mut sim = large().build().unwrap();
        sim.run(100).unwrap();
        assert!(sim.population::<Sheep>() > 100 && sim.population::<Wolf>() > 100);
        let params = Params { sheep: 0, ..large().settings().params };
        let mut hungry = large().params(params).build().unwrap();
        hungry.run(27).unwrap();
        assert_eq!(hungry.population::<Wolf>(), 0);
    }
}
